"""A few rows decide the fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.data.rows import Origin
from linreg_cli.exact.cross_products import CrossProducts
from linreg_cli.findings.case import CLEAR, Case, Rule
from linreg_cli.findings.refit import refit
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.optimum import Optimum, find_optimum
from linreg_cli.fitting.problem import with_target
from linreg_cli.inference.fitted import Fitted
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.wording import listed, number

OUTLIER_SHARE = 0.2  # of the residual variance
OUTLIER_T = 10  # skewed and heavy-tailed noise reaches the normal limits too often
JOINT_SHARE = 0.5  # of the residual variance, or of one column's leverage
MOST_OUTLYING = 0.1  # of the rows; any more are a second population
LEAST_DF = 10
COEFFICIENTS_SHOWN = 4


def influential_rows(fitted: Fitted, explained: Sequence[int]) -> Flags:
    """Of the sample. In the `explained` fits, a code for gaps accounts for joint outliers."""
    sample, rows, df = fitted.sample, fitted.problem.rows, fitted.estimate.df
    t = np.maximum(OUTLIER_T, -special.stdtrit(df - 1, CLEAR / rows / 2))
    limit = df * np.maximum(OUTLIER_SHARE, t * t / (t * t + df - 1))  # from rstudent to rstandard
    alone = (sample.leverage > FULL_LEVERAGE) | (sample.cook > 1)
    alone |= sample.standardised**2 > limit[sample.fits]
    return alone | _joint_outliers(fitted, sample.stands_out & ~np.isin(sample.fits, explained))


def _joint_outliers(fitted: Fitted, suspect: Flags) -> Flags:
    """Several can hide each other. Set all the suspects aside, and see which lie far off."""
    problem, estimate, sample = fitted.problem, fitted.estimate, fitted.sample

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(sample.fits, values, len(problem.groups))

    squares = np.nan_to_num(sample.standardised**2) * (1 - sample.leverage)
    share = total(np.where(suspect, squares, 0)) / estimate.df
    heavy = np.maximum(share, total(np.where(suspect, sample.leverage, 0))) >= JOINT_SHARE
    doubted = heavy & (total(suspect) >= 2) & (total(~suspect) >= estimate.rank + LEAST_DF)
    suspect = suspect & doubted[sample.fits]
    if not suspect.any():
        return suspect

    rest = refit(sample.rows.take(doubted[sample.fits] & ~suspect), problem.design)
    rows, encoding = sample.rows.take(suspect).compact(), problem.encoding
    fits, target = rows.group.lookup(rest.problem.index), rows.values[encoding.target]
    lines = replace(rest.lines, covariance_root=rest.working_whitening)
    found = lines.evaluate(rows, fits, with_error=True)
    noise = rest.residual_sd[fits] * np.hypot(found.error, rows.weights(encoding.weight) ** -0.5)
    suspect[suspect] = np.abs(found.errors_of(target)) > OUTLIER_T * noise + 1e-9 * np.abs(target)
    several = (total(suspect) >= 2) & (total(suspect) <= MOST_OUTLYING * problem.rows)
    return suspect & several[sample.fits]


def _find(case: Case) -> Iterator[tuple[int, str]]:
    if not case.influential.any():
        return
    estimate, flagged = case.fitted.estimate, case.fitted.sample.take(case.influential)
    fits, firsts = np.unique(flagged.fits, return_index=True)
    without = _without(estimate, flagged, fits.tolist())
    before = estimate.optimum[fits].rounded()[:, :, 0]
    after = np.where(without.whitening.kept, without.coefficients.rounded()[:, :, 0], np.nan)
    emptied = without.moments.xtx.diagonal().ints == 0
    for at, own in enumerate(np.split(np.arange(len(flagged.fits)), firsts[1:])):
        fit, (rules, them) = int(fits[at]), ("rules", "it") if len(own) == 1 else ("rule", "them")
        who = _lines(flagged.rows.origin.take(own), case.line_prefixes)
        effects = _effects(estimate, fit, before[at], after[at], emptied[at])
        message = (
            f"{who} {rules} this fit ({_evidence(flagged.cook[own])}). Without {them}, {effects}. "
            f"Check {them} for a mistake, and see {them} with --plot."
        )
        yield fit, message


def _without(estimate: Estimate, removed: Sample, fits: list[int]) -> Optimum:
    """These fits, less some of their rows, whose moments are simply taken away."""
    problem = estimate.problem
    columns, groups = with_target(problem.columns, problem.encoding), problem.groups
    less = removed.moments(problem.design).cross([groups[fit] for fit in fits], columns, columns)
    return find_optimum(CrossProducts(problem.moments.matrix[fits] - less), estimate.kept[fits])


def _lines(origin: Origin, prefixes: Sequence[str]) -> str:
    lines = origin.line.tolist()
    if len(prefixes) > 1:
        return listed([f"{prefixes[f]} {line}" for f, line in zip(origin.file, lines, strict=True)])
    noun = prefixes[0].rpartition(" ")[2].capitalize()
    return f"{noun if len(lines) == 1 else noun + 's'} {listed([*map(str, lines)], 10)}"


def _evidence(cook: Floats) -> str:
    if np.isnan(cook).any():
        return "leverage 1"
    if cook.max() > 1:
        return f"Cook's distance {number(cook.max(), 3)}"
    return f"over {OUTLIER_T} standard deviations from the other rows' line"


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


RULE = Rule("influential", _find)
