"""Neighbouring rows have like residuals, so the rows hold less evidence than they seem to."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.segments import Segments
from linreg_cli.findings.case import CLEAR, Case, Rule
from linreg_cli.findings.symptom import UNSURE, Symptom, after_any_curve, confirmed
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.diagnostics import DurbinWatson, ResidualPowers
from linreg_cli.residual_pass.totals import Totals
from linreg_cli.wording import number, quoted

LARGE = 0.2  # a correlation
ONE_WAY = 0.9  # the share of a column's steps that must go the same way


def _test(estimate: Estimate, totals: Totals) -> Symptom:
    """The correlation is 1 - DW / 2, which the fit biases downward by up to rank / rows."""
    rows = estimate.problem.rows
    size = 1 - totals[DurbinWatson].squared_steps / totals[ResidualPowers].second / 2
    excess = np.where(size > 0, size, (size + estimate.rank / rows).clip(max=0))
    p = 2 * special.ndtr(-np.abs(excess) * np.sqrt(rows))
    return Symptom((p < CLEAR) & (np.abs(size) >= LARGE), p, size)


def _in_row_order(values: Floats, fits: Ints, count: int) -> Flags:
    """For each fit and variable: whether it runs one way down the rows, as time does."""
    segments = Segments(fits)
    steps = np.diff(values, prepend=0)
    steps[:, segments.starts] = 0
    up, down = segments.sum(steps > 0), segments.sum(steps < 0)
    ordered = np.zeros((count, len(values)), bool)
    ordered[segments.keys] = (up + down >= 4) & (np.maximum(up, down) >= ONE_WAY * (up + down))
    return ordered


def _find(case: Case) -> Iterator[tuple[int, str]]:
    fitted, problem, sample = case.fitted, case.fitted.problem, case.fitted.sample
    symptom, predictors = _test(fitted.estimate, fitted.totals), [*problem.design.highest_powers()]
    if fitted.covariance.kind in ("hac", "cluster") or not predictors or not symptom.found.any():
        return
    ordered = _in_row_order(sample.rows.values[predictors], sample.fits, len(problem.groups))
    symptom.found[:] &= ordered.any(axis=1)
    for fit, unsure in confirmed(
        case, symptom, _test, lambda _: [ResidualPowers.of, DurbinWatson.of]
    ):
        name, size = (
            problem.encoding.variables[predictors[ordered[fit].argmax()]].name,
            symptom.size[fit],
        )
        message = (
            f"{quoted(name)} runs in row order, and neighbouring residuals have a correlation "
            f"of {size:.2f} (Durbin-Watson {number(2 - 2 * size, 3)}), so standard errors are "
            f"too {'small' if size > 0 else 'large'}. "
            f"{UNSURE if unsure else after_any_curve(case, fit, '--se hac')}"
        )
        yield fit, message


RULE = Rule("autocorrelated", _find, least_df=2)
