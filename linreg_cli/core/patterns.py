"""Patterns in the values themselves, judged on a sample that is sorted by fit, in row order."""

import re
from dataclasses import dataclass

import numpy as np

from linreg_cli.core.arrays import Flags, Floats, Ints
from linreg_cli.core.segments import Segments

ALL_NINES = re.compile(r"-?(0\.)?9[9.]*9(\.0)?|-9\.0")
ONE_WAY = 0.9  # the share of a column's steps that must go the same way


@dataclass(frozen=True)
class Sentinel:
    fit: int
    variable: int
    value: float
    count: int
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


def sentinels(values: Floats, fits: Ints, extreme: Floats, counts: Floats) -> list[Sentinel]:
    """The repeated extremes that lie far from all other values, as a code for a gap does."""
    if not (counts >= 2).any():
        return []
    segments = Segments(fits)
    others = np.where(values == segments.spread(extreme), np.nan, values)
    low, high = segments.reduce(np.fmin, others), segments.reduce(np.fmax, others)
    extreme, counts = extreme[segments.keys], counts[segments.keys]
    distance = np.maximum(low - extreme, extreme - high)
    only_negative = (extreme <= -9) & (low >= 0)
    suspects = (counts >= 2) & (high > low) & ((distance >= high - low) | only_negative)
    found = []
    for at, variable in np.argwhere(suspects).tolist():
        value, count = float(extreme[at, variable]), int(counts[at, variable])
        span = float(low[at, variable]), float(high[at, variable])
        rest = others[variable, segments.starts[at] : segments.ends[at]]
        far = count >= 3 and distance[at, variable] >= 4 * (span[1] - span[0])
        if ALL_NINES.fullmatch(repr(value)) or (far and len(np.unique(rest)) > 10):
            found.append(Sentinel(int(segments.keys[at]), variable, value, count, span))
    return found
