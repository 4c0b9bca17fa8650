"""Faults that hide from a test of one row at a time: several outliers, and codes for gaps."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Flags
from linreg_cli.findings.sentinel import Sentinel, sentinels
from linreg_cli.inference import diagnostics
from linreg_cli.inference.covariance import residual_sd
from linreg_cli.inference.fitted import Analysis, solve_rows

JOINT_SHARE = 0.5  # of the residual variance, or of one column's leverage
MOST_OUTLYING = 0.1  # of the rows; any more are a second population
LEAST_DF = 10


def screened(analysis: Analysis) -> Analysis:
    found = _sentinels(analysis)
    explained = np.isin(analysis.sample.fits, [each.fit for each in found])
    sample = analysis.sample.with_ruling(_joint_outliers(analysis, ~explained))
    return replace(analysis, sample=sample, sentinels=found)


def _sentinels(analysis: Analysis) -> list[Sentinel]:
    sums, sample = analysis.inspection.evidence.sums, analysis.sample
    raw = len(analysis.solution.design.encoding.numbers)
    ends = zip(analysis.solution.extents, (sums["at_low"], sums["at_high"]), strict=True)
    extremes = [(extreme[:, :raw], counts[:, :raw]) for extreme, counts in ends]
    whole = analysis.inspector.sample_share == 1
    return sentinels(sample.rows.values[:raw], sample.fits, extremes, whole)


def _joint_outliers(analysis: Analysis, allowed: Flags) -> Flags:
    """Set aside all the rows that stand out, and see which lie far from the line of the rest."""
    solution, sample = analysis.solution, analysis.sample
    measures, count = sample.measures, len(solution.groups)
    suspect = measures.stands_out & allowed

    def total(values: Flags | np.ndarray) -> np.ndarray:
        return np.bincount(sample.fits, values, count)

    squares = np.nan_to_num(measures.standardised**2) * (1 - measures.leverage)
    share = total(squares * suspect) / (solution.rows - solution.rank)
    heavy = np.maximum(share, total(measures.leverage * suspect)) >= JOINT_SHARE
    doubted = heavy & (total(suspect) >= 2) & (total(~suspect) >= solution.rank + LEAST_DF)
    suspect &= doubted[sample.fits]
    if not suspect.any():
        return suspect

    rest = solve_rows(sample.rows.take(doubted[sample.fits] & ~suspect), solution.design)
    rows, encoding = sample.rows.take(suspect).compact(), solution.design.encoding
    fits = rows.group.lookup(rest.index)
    found = replace(rest.lines, error_root=rest.whitening).evaluate(rows, fits, with_error=True)
    sd = residual_sd(rest.best.rss, rest.rows - rest.rank)[fits]
    target = rows.values[encoding.target]
    noise = sd * np.hypot(found.error, rows.weights(encoding.weight) ** -0.5)
    far = np.abs(target - found.fitted) > diagnostics.OUTLIER_T * noise + 1e-9 * np.abs(target)
    suspect[suspect] = far & ~found.unseen & ~found.untied
    several = (total(suspect) >= 2) & (total(suspect) <= MOST_OUTLYING * solution.rows)
    return suspect & several[sample.fits]
