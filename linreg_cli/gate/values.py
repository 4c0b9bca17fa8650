"""Does each column of numbers hold the values that it did?

The line cannot show a fault in a predictor that it hardly uses, nor in one whose fault blurs its
own slope. So the columns are compared too. A predictor may move if the line vouches for it, and a
clock may run on.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.gate.effects import TermChange
from linreg_cli.gate.evidence import Pair, judged, normal_quantile
from linreg_cli.model.baseline import commonest, spread_of
from linreg_cli.results import Verdict
from linreg_cli.structs import struct
from linreg_cli.wording import number

KIND = "values"
SURE_SLOPE = 6  # standard errors of its change: drift would see the slope halved or doubled
LEAST_STRAYS = 0.05
MARGIN, MARGIN_FACTOR = 0.5, 3  # of the range; and of the lowest value, in a positive column
LEAST_RATIO = 2
SPREAD_NOISE = 3  # sd(log spread) * sqrt(rows), as in a very skewed column
LEAST_LEAD, MOST_LEAD = 0.1, 0.5
MANY_VALUES = 10  # a column of fewer is a kind of category, whose mix may change


@struct
class _Column:
    pair: Pair
    at: int
    values: Floats  # of the new sample, in the file's order
    tails: float  # for each of its checks

    @property
    def name(self) -> str:
        return self.pair.old.encoding.numbers[self.at]

    @property
    def old_range(self) -> tuple[float, float]:
        ranges = self.pair.old.ranges
        return ranges.low[self.at], ranges.high[self.at]

    @property
    def inverse_rows(self) -> float:
        old = self.pair.old
        return 1 / old.yardsticks.sampled_rows[old.at] + 1 / len(self.values)

    @cached_property
    def is_clock(self) -> bool:
        """Dates, numbers that rise from row to row, or a like span from the old top on."""
        low, high = self.old_range
        is_date = self.pair.old.model.measures[self.name].kind == "date"
        runs_on = self.values.min() >= high and np.ptp(self.values) <= 2 * (high - low)
        return bool(is_date or runs_on or (np.diff(self.values) >= 0).all())


def check_columns(pair: Pair, effects: list[TermChange]) -> Iterator[Verdict]:
    """One passing verdict, or one for each fault."""
    encoding = pair.old.encoding
    tails = pair.tails / (3 * len(pair.values))
    columns = [_Column(pair, at, values, tails) for at, values in enumerate(pair.values)]
    predictors = [columns[at] for at in pair.old.model.predictors]
    vouched = _vouched_for(pair, effects)
    doubted = [each for each in predictors if each.at not in vouched and not each.is_clock]
    verdicts = [*map(_check_strays, doubted)]
    if all(_check_strays(each).status == "pass" for each in predictors):
        # The target moves with its predictors, so it is held to its range only while they are.
        verdicts += [_check_strays(columns[at]) for at in encoding.sources(encoding.target)]
    if pair.old.model.yardsticks:
        verdicts += [verdict for each in doubted for verdict in _check_spread(each)]
        verdicts += [verdict for each in columns for verdict in _check_lead(each)]
    faults = [verdict for verdict in verdicts if verdict.status == "fail"]
    yield from faults or [Verdict("same values in the columns", "pass", None, kind=KIND)]


def _vouched_for(pair: Pair, effects: list[TermChange]) -> set[int]:
    """The columns with a slope so sure that new units or a new origin would be drift."""
    return {
        source
        for effect in effects
        if abs(effect.old) > SURE_SLOPE * np.hypot(effect.old_error, effect.new_error)
        for variable, _ in effect.monomial
        for source in pair.old.encoding.sources(variable)
    }


def _check_strays(column: _Column) -> Verdict:
    """Whatever the distribution, the k furthest of all rows are new ones by a chance of part^k."""
    (low, high), rows = column.old_range, len(column.values)
    floor, ceiling = low - MARGIN * (high - low), high + MARGIN * (high - low)
    if low >= 0:
        floor = max(floor, low / MARGIN_FACTOR)
    strays = ((column.values < floor) | (column.values > ceiling)).mean() if low < high else 0.0
    by_chance = np.log(column.tails / 2) / np.log(rows / (rows + column.pair.old.rows))
    return judged(
        f"share of {column.name} out of range",
        KIND,
        old=0.0,
        new=strays,
        limit=max(LEAST_STRAYS, by_chance / rows),
        fault=f"{strays:.1%} of its values lie well outside the baseline's, "
        f"which ran from {number(low)} to {number(high)}.",
    )


def _check_spread(column: _Column) -> Iterator[Verdict]:
    old = column.pair.old
    was, now = old.yardsticks.column_spreads[old.at, column.at], spread_of(column.values)
    is_mostly_one_value = old.yardsticks.column_leads[old.at, column.at] > MOST_LEAD
    if is_mostly_one_value or not was or len(np.unique(column.values)) <= 2:
        return
    chance = normal_quantile(column.tails) * SPREAD_NOISE * np.sqrt(column.inverse_rows)
    ratio = max(LEAST_RATIO, np.exp(chance))
    yield judged(
        f"spread of {column.name}",
        KIND,
        old=was,
        new=now,
        limit=was - was / ratio if now < was else was * (ratio - 1),
        falls=bool(now < was),
        fault=f"The middle 80% of its values span {number(now, 3)}, and the baseline's spanned "
        f"{number(was, 3)}. Its units may have changed.",
    )


def _check_lead(column: _Column) -> Iterator[Verdict]:
    """A stuck sensor, gaps filled with 0 or the mean, and a repeated row each pile up one value."""
    if len(np.unique(column.values)) < MANY_VALUES:
        return
    old, (value, share, lead) = column.pair.old, commonest(column.values)
    was = old.yardsticks.column_leads[old.at, column.at]
    # The difference of two shares has a variance of about their sum, divided by the rows.
    chance = normal_quantile(column.tails) * np.sqrt((2 * share - lead) * column.inverse_rows)
    yield judged(
        f"lead of the commonest {column.name}",
        KIND,
        old=was,
        new=lead,
        limit=max(LEAST_LEAD, chance),
        fault=f"It is {number(value)} on {share:.1%} of the rows. "
        "Look for filled gaps, a stuck reading or a repeated row.",
    )
