"""The range, sum and count of each column of numbers."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, reciprocal
from linreg_cli.data.segments import Segments
from linreg_cli.data.tally import Piece, Tally
from linreg_cli.structs import struct


@struct
class Extents:
    """Gaps are left out. Each array has an entry for each column, or for each key and column."""

    low: Floats
    high: Floats
    total: Floats
    count: Floats

    @staticmethod
    @np.errstate(all="ignore")
    def of(values: Floats) -> "Extents":
        """`values` has a row for each column."""
        total, count = values.sum(axis=1), np.full(len(values), float(values.shape[1]))
        if np.isnan(total).any():
            present = ~np.isnan(values)
            total, count = values.sum(axis=1, where=present), present.sum(axis=1, dtype=float)
        low = np.fmin.reduce(values, axis=1, initial=np.inf)
        return Extents(low, np.fmax.reduce(values, axis=1, initial=-np.inf), total, count)

    @staticmethod
    def of_segments(values: Floats, segments: Segments) -> "Extents":
        """For rows that have no gaps."""
        low, high, total = (segments.reduce(each, values) for each in COMBINE[:3])
        return Extents(low, high, total, np.broadcast_to(segments.sizes[:, None], low.shape))

    @np.errstate(all="ignore")
    def merged(self, other: "Extents") -> "Extents":
        triples = zip(COMBINE, vars(self).values(), vars(other).values(), strict=True)
        return Extents(*(combine(mine, theirs) for combine, mine, theirs in triples))

    def take(self, columns: Ints | slice) -> "Extents":
        return Extents(*(values[columns] for values in vars(self).values()))

    @property
    def mean(self) -> Floats:
        """Kept within the range, which rounding could leave."""
        return (self.total * reciprocal(self.count)).clip(self.low, self.high)


COMBINE = (np.minimum, np.maximum, np.add, np.add)  # for each field
START = (np.inf, -np.inf, 0, 0)


class ExtentsByKey:
    def __init__(self) -> None:
        self._tallies = [Tally(2, float, *each) for each in zip(COMBINE, START, strict=True)]

    def add(self, keys: Sequence[Hashable], extents: Extents) -> None:
        for tally, values in zip(self._tallies, vars(extents).values(), strict=True):
            tally.add(Piece([keys, range(values.shape[1])], values))

    def merge(self, later: "ExtentsByKey") -> None:
        for tally, other in zip(self._tallies, later._tallies, strict=True):
            tally.add(other.piece())

    def rename(self, rename: Callable[[Any], Hashable]) -> None:
        for tally in self._tallies:
            tally.rename(0, rename)

    def of(self, keys: Sequence[Hashable]) -> Extents:
        return Extents(*(tally.rows(keys) for tally in self._tallies))
