"""A few rows disagree with the rest and change the answer, or one alone sets a slope.

`outlying.py` has the tests. Rows that hold a code for a gap are left to `sentinel`.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.exact.moments import Moments
from linreg_cli.findings.case import Case, Caveat, Rule, Sentinel
from linreg_cli.findings.outlying import disagreeing_rows, lone_rows
from linreg_cli.findings.sentinel import rows_with
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.optimum import Optimum, find_optimum
from linreg_cli.fitting.problem import with_target
from linreg_cli.inference.fitted import Fitted
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.wording import listed, number

COEFFICIENTS_SHOWN = 4
HIGH_LEVERAGE = 3  # times the mean
RISKY_LEVERAGE = 0.2  # Huber's own limit, here for such rows together


def influential_rows(fitted: Fitted, sentinels: Sequence[Sentinel]) -> Flags:
    """Of the sample."""
    rows = (lone_rows(fitted) | disagreeing_rows(fitted)) & ~rows_with(sentinels, fitted.sample)
    return _wild_in_predictors(fitted, rows) if fitted.estimate.huber else rows


def _wild_in_predictors(fitted: Fitted, rows: Flags) -> Flags:
    """Those of the sample's `rows` whose leverage lets them drag even Huber's line."""
    sample, usual = fitted.sample, fitted.estimate.rank / fitted.problem.rows
    high = rows & (sample.leverage > np.minimum(HIGH_LEVERAGE * usual, 0.9)[sample.fits])
    together = np.bincount(sample.fits, np.where(high, sample.leverage, 0), len(usual))
    return high & (together > RISKY_LEVERAGE)[sample.fits]


def _find(case: Case) -> Iterator[tuple[int, str]]:
    if not case.influential.any():
        return
    estimate, flagged = case.fitted.estimate, case.fitted.sample.take(case.influential)
    fits, firsts = np.unique(flagged.fits, return_index=True)
    without = _without(estimate, flagged, fits.tolist())
    before = estimate.optimum[fits].rounded()[:, :, 0]
    after = np.where(without.whitening.kept, without.coefficients.rounded()[:, :, 0], np.nan)
    emptied = without.moments.xtx.diagonal().ints == 0
    lone = lone_rows(case.fitted)[case.influential]
    wild = _wild_in_predictors(case.fitted, case.influential)[case.influential]
    for at, own in enumerate(np.split(np.arange(len(flagged.fits)), firsts[1:])):
        fit, origin = int(fits[at]), flagged.rows.origin.take(own)
        them, lie = ("it", "lies") if len(own) == 1 else ("them", "lie")
        fault = f"{lie} far off the line of the other rows"
        if lone[own].any():
            fault = f"{lie} too far from the other rows for those to check {them}"
        effects = _effects(estimate, fit, before[at], after[at], emptied[at])
        advice = f"Check {them} for a mistake"
        if flag := case.row_names.drop_flag(origin):
            advice += f", or add {flag} to leave {them} out"
        consequence = f"Without {them}, {effects}"
        if estimate.huber:  # `effects` are those of least squares
            consequence = "Huber's fit is no defence against a wild predictor"
        elif case.can_use_huber and not (wild | lone)[own].any():
            advice += f". Or add --loss huber to give {them} less weight"
        yield fit, f"{case.row_names.listed(origin)} {fault}. {consequence}. {advice}."


def _without(estimate: Estimate, removed: Sample, fits: list[int]) -> Optimum:
    """These fits, less some of their rows, whose moments are simply taken away."""
    problem = estimate.problem
    columns, groups = with_target(problem.columns, problem.encoding), problem.groups
    less = removed.digit_sums(problem.design).cross([groups[fit] for fit in fits], columns, columns)
    return find_optimum(Moments(problem.moments.matrix[fits] - less), estimate.kept[fits])


def _effects(estimate: Estimate, fit: int, before: Floats, after: Floats, emptied: Flags) -> str:
    """The coefficients that move most, and those that only these rows determine."""
    names, kept = estimate.problem.columns.names, estimate.kept[fit]
    lost = kept & np.isnan(after)
    effects = []
    if emptied[lost].all():  # otherwise the others would take over a lost column's part
        moved = np.abs(after - before) / estimate.whitening.unit_errors[fit]
        most = sorted(np.flatnonzero(kept & (moved > 0)), key=lambda at: -moved[at])
        for at in sorted(most[:COEFFICIENTS_SHOWN]):
            now, was = number(after[at], 4), number(before[at], 4)
            if now != was:
                effects.append(f"{names[at]} is {now} (not {was})")
    if lost.any():
        effects.append(f"{listed([names[at] for at in np.flatnonzero(lost)])} cannot be estimated")
    return listed(effects) or "the coefficients stay as they are"


RULE = Rule(
    "influential", _find, caveat=Caveat("a few rows decided the fit, so predictions may be off")
)
