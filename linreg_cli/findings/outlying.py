"""Which rows disagree with the rest, and change the answer.

Several bad rows can hide each other, so all that stand out are set aside, and each is measured
from the line of the rest. A row disagrees if it is both
- over 10.5 standard deviations off (10 in up to 35 rows; more in very few), allowing for noise that
  grows along the predictors and for the line's own error out there; and
- cut off from the tail: about 3.5 times as far out as the fourth row after it, or up to 8 times
  where the other rows show a heavy tail.
Such rows, if they are at most a tenth of all, change the answer when they move the line by a
standard error or add a quarter to the residual variance.

A row also counts if it alone sets a slope, so that no other row can check it. A level with one
row, or a 0/1 column with one 1, does not: its coefficient is meant to be that row's.
"""

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.rows import Rows, chunks
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.account import Account
from linreg_cli.encoding.batches import Batch
from linreg_cli.findings.case import CLEAR
from linreg_cli.findings.refit import refit
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.inference.fitted import Fitted
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE, Projection, Residuals
from linreg_cli.structs import struct

# These were set by simulation: benchmarks/finding_rates.py.
FAR, FAR_AMONG_MANY = 10, 10.5  # standard deviations
FAR_IN_LINE_ERRORS = 2  # the line's own error is near normal, whatever the noise
GROWTH_ERRORS = 1.5  # far out, the growth is mostly its own error
TAIL_ROW = 4
LEAST_GAP, USUAL_GAP, WIDEST_GAP = 3.5, 3.2, 8
MOST_OUTLYING = 0.1  # of the rows; any more are a second population
ADDED_VARIANCE = 0.25
LEAST_DF = 10  # for the rest; with fewer, only the worst row is set aside
LONE_LEVERAGE, LONE_RANGES = 0.999, 1000
SD_PER_MEAN_SIZE, SIZE_SD = 1.2533, 0.7555  # of normal noise: sd / E|e|, and sd(|e|) / E|e|


def lone_rows(fitted: Fitted) -> Flags:
    """Of the sample: a predictor has no spread without them, next to the spread with them."""
    sample, predictors = fitted.sample, list(fitted.problem.design.highest_powers())
    lone = (sample.leverage > LONE_LEVERAGE) & (fitted.estimate.df > 0)[sample.fits]
    if not lone.any():
        return lone
    segments, values = Segments(sample.fits), sample.rows.values[predictors]
    others = np.where(lone, np.nan, values)
    low, high = (
        np.repeat(segments.reduce(extreme, others).T, segments.sizes, axis=1)
        for extreme in (np.fmin, np.fmax)
    )
    is_far = np.maximum(low - values, values - high) > LONE_RANGES * (high - low)
    is_a_level = (low == high) & np.isin(low, [0, 1]) & (values == 1 - low)
    return lone & (is_far & ~is_a_level).any(axis=0)


def disagreeing_rows(fitted: Fitted) -> Flags:
    """Of the sample."""
    sample, problem = fitted.sample, fitted.problem
    flagged = np.zeros(len(sample.fits), bool)
    judged, aside = _suspects(fitted)
    if not judged.any():
        return flagged
    rest = refit(sample.rows.take(judged & ~aside), problem.design)
    own, aside = sample.take(judged), aside[judged]
    segments = Segments(own.fits)
    in_full_fit = np.abs(own.standardised) * fitted.estimate.residual_sd[own.fits]
    off = _measure(rest, own.rows.compact()).with_unpredictable(in_full_fit, segments)
    distances, sds = off.distances(aside, segments)
    target = problem.encoding.target
    varies = rest.problem.extents.high[:, target] > rest.problem.extents.low[:, target]
    found = np.zeros(len(aside), bool)
    for each in np.flatnonzero(segments.sum(aside & (distances > FAR))):
        fit, rows = segments.keys[each], slice(segments.starts[each], segments.ends[each])
        at, count = rest.problem.index[problem.groups[fit]], problem.rows[fit]
        if rest.df[at] >= 2 and varies[at]:
            far = _cut_off(distances[rows], aside[rows], rest.df[at], count)
            far_rows = off.take(rows).take(far)
            if far_rows.change_the_answer(sds[each], fitted.sample_share[fit], count):
                found[rows] = far
    flagged[judged] = found
    return flagged


def _suspects(fitted: Fitted) -> tuple[Flags, Flags]:
    """The rows of the fits that are worth a refit, and those of them to set aside."""
    sample, estimate = fitted.sample, fitted.estimate
    squares, fits = np.nan_to_num(sample.standardised**2), sample.fits

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(fits, values, len(estimate.df))

    aside = sample.stands_out
    is_full = sample.leverage > FULL_LEVERAGE
    large = (squares > np.minimum(20, estimate.df / 2)[fits]) | (sample.cook > 1)
    variance = total(np.where(aside, squares * (1 - sample.leverage), 0)) / estimate.df
    leverage = total(np.where(aside & ~is_full, sample.leverage, 0))
    doubted = (total(aside & large) > 0) | (np.maximum(variance, leverage) >= 0.5)

    largest = np.zeros(len(estimate.df))
    np.maximum.at(largest, fits, squares)
    few = total(~aside) < estimate.rank + LEAST_DF
    aside = np.where(few[fits], squares == largest[fits], aside)
    doubted |= few & (largest > estimate.df / 2)
    doubted &= ~few | (total(aside & _may_be_far(squares, sample.leverage, estimate.df[fits])) > 0)
    doubted &= ~estimate.failed & (largest > 0) & (total(~aside) > 2)
    return doubted[fits], aside


def _may_be_far(squares: Floats, leverage: Floats, df: Ints) -> Flags:
    """For a row that is set aside alone: whether it is half as far off as it must be.

    Its distance is that of `_Offsets`, but over the others' RMS, which needs no refit.
    """
    studentised = np.sqrt(squares * (df - 1) / (df - squares))  # R's `rstudent`, from `rstandard`
    outside = leverage / (1 - leverage)  # its leverage in the fit to the others
    spread = np.hypot(1, np.sqrt(outside) * FAR_IN_LINE_ERRORS / FAR)
    return ~(studentised * np.sqrt(1 + outside) / spread < FAR / 2)


@struct
class _Offsets:
    """Rows, as the fit to the rest sees them."""

    size: Floats  # of the weighted residual; NaN where the rest cannot predict the row
    whitened: Floats  # row, column: orthonormal over the rest

    @property
    def leverage(self) -> Floats:
        return np.square(self.whitened).sum(axis=1)

    def take(self, rows: Flags | slice) -> "_Offsets":
        return _Offsets(self.size[rows], self.whitened[rows])

    def with_unpredictable(self, in_full_fit: Floats, segments: Segments) -> "_Offsets":
        """A rare level is set aside whole. The fit's worst row is then judged among its level."""
        unknown = np.isnan(self.size)
        worst = segments.for_each_row(segments.reduce(np.fmax, in_full_fit))
        is_worst = in_full_fit >= worst * (1 - 1e-6)
        size = np.where(unknown, np.where(is_worst, in_full_fit, 0), self.size)
        return _Offsets(size, np.where(unknown[:, None], 0, self.whitened))

    def distances(self, aside: Flags, segments: Segments) -> tuple[Floats, Floats]:
        """In standard deviations of the noise at each row; and each fit's usual one.

        The noise's growth is Glejser's regression of |e| on the columns, less a margin of error.
        """
        leverage = self.leverage
        rest = ~aside & (leverage < FULL_LEVERAGE)
        sizes = np.where(rest, self.size / np.sqrt(1 - leverage), 0)
        mean = segments.sum(sizes) / segments.sum(rest)
        slopes = segments.sum(self.whitened.T * sizes) / mean[:, None]
        growth = (self.whitened.T * segments.for_each_row(slopes)).sum(axis=0)
        growth = np.fmax(1, growth - GROWTH_ERRORS * SIZE_SD * np.sqrt(leverage))
        spread = np.hypot(growth, np.sqrt(leverage) * FAR_IN_LINE_ERRORS / FAR)
        sd = np.maximum(SD_PER_MEAN_SIZE * mean, 1e-12 * segments.reduce(np.maximum, self.size))
        return np.where(aside, self.size / spread, sizes) / segments.for_each_row(sd), sd

    def change_the_answer(self, sd: float, sample_share: float, rows: int) -> bool:
        leverage = self.leverage * sample_share  # among all the rest, not just those sampled
        squares = np.square(self.size / sd) / (1 + leverage)
        shift = np.sqrt(squares * leverage).sum()  # in standard errors
        return bool(shift > 1 or squares.sum() > ADDED_VARIANCE * rows)


def _measure(rest: Estimate, rows: Rows) -> _Offsets:
    problem, projection = rest.problem, Projection.of(rest, may_factor=False)
    fits, target = rows.group.lookup(problem.index), rows.values[problem.encoding.target]
    size = np.abs(rest.lines.evaluate(rows, fits).errors_of(target))
    size[size < 1e-9 * np.abs(target)] = 0  # rounding
    batch = Batch(rows, Account())
    whitened = [
        Residuals(projection, batch, rows.take(chunk), fits[chunk]).whitened.values.T
        for chunk in chunks(len(rows), problem.basis.chunk_rows)
    ]
    return _Offsets(size * np.sqrt(rows.weights(problem.encoding.weight)), np.vstack(whitened))


def _cut_off(distances: Floats, aside: Flags, df: int, rows: int) -> Flags:
    """The most rows that are far off, and far beyond the tail of the others."""
    usual = np.interp(rows, [35, 60], [FAR, FAR_AMONG_MANY])
    far = max(usual, float(t_quantile(df, CLEAR / rows)))
    ordered = np.sort(distances)[::-1]
    most = min((ordered > far).sum(), max(2, int(MOST_OUTLYING * rows)))
    for count in range(most, 0, -1):
        others = ordered[count:]
        tail = others[min(TAIL_ROW, len(others)) - 1]
        if_normal = -special.ndtri(min(0.25, TAIL_ROW / len(ordered) / 2))
        gap = np.clip(USUAL_GAP * (tail / if_normal) ** 1.5, LEAST_GAP, WIDEST_GAP)
        if ordered[count - 1] > gap * tail:
            return aside & (distances >= ordered[count - 1])
    return np.zeros(len(distances), bool)
