"""Neighbouring rows have like residuals, so the rows hold less evidence than they seem to."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.findings.case import CLEAR, Case, Caveat, Rule
from linreg_cli.findings.remedies import as_options
from linreg_cli.findings.row_order import (
    ALIKE,
    LEAST_CLUSTERS,
    TargetSteps,
    is_sorted_by_target,
    neighbours_correlation,
)
from linreg_cli.findings.symptom import STILL_THERE, UNSURE, Evidence, after_any_curve
from linreg_cli.inference.diagnostics import neighbours_correlations
from linreg_cli.wording import number, quote_name, quoted, typed


def _p(correlation: Floats | float, rank: Ints | int, rows: Ints | int) -> Floats:
    """The fit biases the correlation downward, by up to rank / rows."""
    excess = np.where(correlation > 0, correlation, np.minimum(correlation + rank / rows, 0))
    return 2 * special.ndtr(-np.abs(excess) * np.sqrt(rows))


def _find(case: Case) -> Iterator[tuple[int, str]]:
    fitted, totals, rows = case.fitted, case.fitted.totals, case.fitted.problem.rows
    if fitted.covariance.kind in ("hac", "cluster"):  # its cure has been taken
        return
    sizes = neighbours_correlations(totals)
    found = (_p(sizes, fitted.estimate.rank, rows) < CLEAR) & (np.abs(sizes) >= ALIKE)
    if not found.any():
        return
    evidence = Evidence(case)
    for fit in np.flatnonzero(found).tolist():
        size, has_neighbours = sizes[fit], fitted.sample_share[fit] == 1
        if is_sorted_by_target(fitted, fit, evidence.sample(fit)):
            continue
        if evidence.has_suspects[fit] and has_neighbours and not _stays(evidence, fit, size):
            continue
        advice = after_any_curve(case, fit, _cure(case))
        if evidence.has_suspects[fit] and not has_neighbours:
            advice = f"{UNSURE} {advice}"
        message = (
            f"In the rows' order, neighbouring residuals have a correlation of {size:.2f} "
            f"(Durbin-Watson {number(2 - 2 * size, 3)}), so standard errors are likely to be "
            f"too {'small' if size > 0 else 'large'}. {advice}"
        )
        yield fit, message


def _stays(evidence: Evidence, fit: int, size: float) -> bool:
    if (trial := evidence.trial(fit)) is None:
        return False
    now = neighbours_correlation(trial.residuals)
    is_large = abs(now) >= min(ALIKE, abs(size) / 2)
    return is_large and bool(_p(now, len(trial.basis), len(trial.rows)) < STILL_THERE)


def _cure(case: Case) -> str:
    if case.in_runs is None:
        cure = "--se hac for a series in time; for rows in groups, give their column to --cluster"
    else:
        column = case.in_runs.column
        option = typed("--cluster", column)
        if case.in_runs.count < LEAST_CLUSTERS:
            option = f"adding {as_options(case, [quote_name(column)])}"
        cure = (
            f"{option} since the rows come in runs of {quoted(column)}, "
            "or --se hac if they are one series in time"
        )
    kind = case.fitted.covariance.kind
    return cure if kind == "classic" else f"{cure}, in place of {kind}"


RULE = Rule(
    "autocorrelated",
    _find,
    lambda _: [TargetSteps.of],
    least_df=2,
    caveat=Caveat(
        "neighbouring errors are alike, so intervals may be too narrow", only_for_intervals=True
    ),
)
