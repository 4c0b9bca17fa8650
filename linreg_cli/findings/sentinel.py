"""Patterns in the values themselves, judged on a sample that is sorted by fit, in row order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.segments import Segments

NINES = [9, 0.99, 9.9, 9.99, 9.999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
NINES += [10**digits - 1 for digits in range(2, 11)]
USUAL_CODES = np.sort([*NINES[1:], *(-value for value in NINES), -888, -8888, -777, -32768])
ONE_WAY = 0.9  # the share of a column's steps that must go the same way


@dataclass(frozen=True)
class Sentinel:
    fit: int
    variable: int
    value: float
    count: int | None  # None where only the sample was counted
    others: tuple[float, float]  # the range of the other values


def in_row_order(values: Floats, fits: Ints, count: int) -> Flags:
    """For each fit and variable: whether it runs one way down the rows, as time does."""
    segments = Segments(fits)
    steps = np.diff(values, prepend=0)
    steps[:, segments.starts] = 0
    up, down = segments.sum(steps > 0), segments.sum(steps < 0)
    ordered = np.zeros((count, len(values)), bool)
    ordered[segments.keys] = (up + down >= 4) & (np.maximum(up, down) >= ONE_WAY * (up + down))
    return ordered


def sentinels(
    values: Floats, fits: Ints, extremes: list[tuple[Floats, Floats]], whole: Flags
) -> list[Sentinel]:
    """Repeated values that lie far from the others, as a code for a gap does.

    `extremes` has each fit's lowest values with their counts, and then its highest.
    """
    segments = Segments(fits)
    found = [each for pair in extremes for each in _far_extremes(values, segments, *pair)]
    known = {(each.fit, each.variable, each.value) for each in found}
    variables, rows = np.nonzero(
        USUAL_CODES.take(USUAL_CODES.searchsorted(values), mode="clip") == values
    )
    codes = Counter(
        zip(fits[rows].tolist(), variables.tolist(), values[variables, rows].tolist(), strict=True)
    )
    for (fit, variable, value), count in codes.items():
        if count >= 2 and (fit, variable, value) not in known:
            own = values[variable, slice(*np.searchsorted(fits, [fit, fit + 1]))]
            if bulk := _bulk_far_from(value, own[own != value]):
                found.append(Sentinel(fit, variable, value, count if whole[fit] else None, bulk))
    return found


def _far_extremes(
    values: Floats, segments: Segments, extreme: Floats, counts: Floats
) -> Iterator[Sentinel]:
    """These were counted over all rows, so even a few in a large file are seen."""
    if not (counts >= 2).any():
        return
    others = np.where(values == segments.spread(extreme), np.nan, values)
    low, high = segments.reduce(np.fmin, others), segments.reduce(np.fmax, others)
    extreme, counts = extreme[segments.keys], counts[segments.keys]
    distance = np.maximum(low - extreme, extreme - high) / (high - low)  # in ranges of the others
    only_negative = (extreme <= -9) & (low >= 0)
    usual = np.isin(extreme, USUAL_CODES) & ((distance >= 1) | only_negative)
    suspects = (high > low) & ((usual & (counts >= 2)) | ((distance >= 4) & (counts >= 3)))
    for at, variable in np.argwhere(suspects).tolist():
        rest = others[variable, segments.starts[at] : segments.ends[at]]
        if usual[at, variable] or len(np.unique(rest)) > 10:
            value, count = float(extreme[at, variable]), int(counts[at, variable])
            span = float(low[at, variable]), float(high[at, variable])
            yield Sentinel(int(segments.keys[at]), variable, value, count, span)


def _bulk_far_from(code: float, others: Floats) -> tuple[float, float] | None:
    """For a usual code with other codes or wild values beside it: the middle of the others.

    A long tail has many values on the way out to it; a code has few.
    """
    if len(others) < 10:
        return None
    low, high = np.quantile(others, [0.1, 0.9], method="nearest").tolist()
    distance = max(low - code, code - high)
    if not 0 < 5 * (high - low) < distance:
        return None
    on_the_way = others[(others < low - distance / 5) | (others > high + distance / 5)]
    return (low, high) if len(np.unique(on_the_way)) <= 3 else None
