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


class ExtentsByKey:
    """In two tallies and not four, since each looks every key up."""

    def __init__(self) -> None:
        self._least = Tally(3, float, np.minimum, np.inf)  # key, (low, -high), column
        self._sums = Tally(3)  # key, (total, count), column

    def add(self, keys: Sequence[Hashable], extents: Extents) -> None:
        labels = [keys, range(2), range(extents.low.shape[1])]
        self._least.add(Piece(labels, np.array([extents.low, -extents.high]).swapaxes(0, 1)))
        self._sums.add(Piece(labels, np.array([extents.total, extents.count]).swapaxes(0, 1)))

    def merge(self, later: "ExtentsByKey") -> None:
        self._least.add(later._least.piece())
        self._sums.add(later._sums.piece())

    def rename(self, rename: Callable[[Any], Hashable]) -> None:
        self._least.rename(0, rename)
        self._sums.rename(0, rename)

    def of(self, keys: Sequence[Hashable]) -> Extents:
        least, sums = self._least.rows(keys), self._sums.rows(keys)
        return Extents(least[:, 0], -least[:, 1], sums[:, 0], sums[:, 1])
