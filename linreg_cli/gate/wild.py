"""Is any value, or any row's residual, far beyond all that the baseline saw?

In a tail of index g, the furthest of n rows lies about n^g from the middle. So with r times the
baseline's rows, a sound value passes (r / p)^g times the baseline's furthest with a chance near p.
"""

from collections.abc import Iterator

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.gate.evidence import FALSE_ALARMS, Pair, Ranges, centres, judged
from linreg_cli.model.baseline import HEAVIEST_TAIL
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.model import Model
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.residual_pass.totals import SumsByFit
from linreg_cli.results import Verdict, good_fits
from linreg_cli.structs import struct
from linreg_cli.wording import number

KIND = "wild"
FASTEST_GROWTH = 1 / 3  # far out, a skewed column's tail is lighter than a small baseline shows


@struct(frozen=False)
class LargestResidual(SumsByFit):
    """Over every new row: the sample could miss it."""

    combine = np.maximum
    squared_standardised: Floats

    @staticmethod
    def of(residuals: Residuals) -> "LargestResidual":
        largest = residuals.segments.reduce(np.fmax, residuals.squared * residuals.rough_inflation)
        return LargestResidual(residuals.segments.keys, np.nan_to_num(largest))


def check_residuals(pair: Pair) -> Verdict:
    old, largest = pair.old, pair.fitted.totals[LargestResidual].squared_standardised
    furthest = np.sqrt(largest[pair.fit_in_run])
    was = np.maximum(old.yardsticks.largest_residual[old.at], old.scatter)
    now = furthest * pair.new.scatter
    more_rows = pair.new.rows / old.yardsticks.sampled_rows[old.at]
    stretch = _stretch(old.yardsticks.residual_tail[old.at], more_rows, pair.tails)
    place = _place(pair.run, pair.sample, np.isclose(np.abs(pair.sample.standardised), furthest))
    fault = (
        f"A row misses the line by {number(now, 3)}{place}. "
        f"None of the baseline's missed by more than {number(was, 3)}."
    )
    if not old.df:
        fault = "The baseline has no more rows than coefficients, so no residuals to judge by."
    return judged(
        "largest residual" if old.model.yardsticks else "largest residual (the old is a bound)",
        KIND,
        old=was,
        new=now,
        limit=was * (stretch - 1),
        fault=fault,
    )


def check_values(pair: Pair) -> Iterator[Verdict]:
    old = pair.old
    tails = old.yardsticks.column_tails[old.at]
    stretch = _stretch(tails, pair.new.rows / old.rows, 2 * pair.tails / len(tails))
    return _check_ranges(old.ranges, stretch, pair.run, [pair.fit_in_run], pair.sample)


def check_other_groups(baseline: Model, run: FitRun, fits: list[int]) -> Iterator[Verdict]:
    """Groups that have no line to be judged by are held to the whole baseline's ranges."""
    numbers = len(baseline.encoding.numbers)
    ranges = Ranges(
        low=baseline.low.min(axis=0),
        middle=centres(baseline)[:, :numbers].mean(axis=0),
        high=baseline.high.max(axis=0),
    )
    old_rows = sum(fit.rows.used for _, fit in good_fits(baseline.summary))
    fitted = run.fitted
    more_rows = fitted.problem.rows[fits].sum() / old_rows
    stretch = _stretch(np.full(numbers, HEAVIEST_TAIL), more_rows, FALSE_ALARMS)
    return _check_ranges(ranges, stretch, run, fits, fitted.sample)


def _stretch(tail: Floats, more_rows: float, chance: float) -> Floats:
    return chance**-tail * max(more_rows, 1) ** np.minimum(tail, FASTEST_GROWTH)


def _check_ranges(
    old: Ranges, stretch: Floats, run: FitRun, fits: list[int], sample: Sample
) -> Iterator[Verdict]:
    """Where a whole column has moved, as dates do, its limits move with it: drift judges that."""
    problem = run.fitted.problem
    for at, name in enumerate(problem.encoding.numbers):
        low, middle, high = old.low[at], old.middle[at], old.high[at]
        if low == high:
            continue
        values = sample.rows.values[at]
        median = np.median(values) if len(values) else middle
        floor = min(middle, median) - stretch[at] * (middle - low)
        ceiling = max(middle, median) + stretch[at] * (high - middle)
        lowest, highest = problem.extents.low[fits, at].min(), problem.extents.high[fits, at].max()
        falls = bool((low - lowest) / (low - floor) > (highest - high) / (ceiling - high))
        was, now, bound = (low, lowest, floor) if falls else (high, highest, ceiling)
        yield judged(
            f"{'lowest' if falls else 'highest'} {name}",
            KIND,
            old=was,
            new=now,
            limit=abs(bound - was),
            falls=falls,
            fault=f"It is {number(now)}{_place(run, sample, values == now)}. "
            f"The baseline's ran from {number(low)} to {number(high)}.",
        )


def _place(run: FitRun, sample: Sample, rows: Flags) -> str:
    if not rows.any():
        return ""
    encoder, origin, first = run.plan.encoder, sample.rows.origin, rows.argmax()
    return f" ({encoder.line_prefixes[origin.file[first]]} {origin.line[first]})"
