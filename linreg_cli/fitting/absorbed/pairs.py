"""How the levels of different factors meet: the rows, and the weight, that each pair shares."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from linreg_cli.data.arrays import Array, Floats, Ints
from linreg_cli.encoding.limits import check_level_pairs
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels

LEAST_WAITING = 2**21  # keys: adding to a sparse matrix copies it, so they are added many at once


@dataclass(frozen=True)
class RowPairs:
    """For each two factors, each row's key: its flat index into (earlier level, later level)."""

    keys: list[Array]
    weights: Floats | None

    @staticmethod
    def of(levels: AbsorbedLevels, at: Ints, weights: Floats | None) -> "RowPairs":
        """`at` is (factor, row)."""
        keys = []
        factors = zip(at, levels.spans, strict=True)
        for (earlier, down), (later, across) in combinations(factors, 2):
            flat = (earlier - down.start) * _length(across) + (later - across.start)
            keys.append(flat.astype(_key_type(down, across)))
        return RowPairs(keys, weights if keys else None)


class LevelPairs:
    def __init__(self, levels: AbsorbedLevels) -> None:
        self._spans, count = levels.spans, len(levels)
        self._shared = sparse.csr_array((count, count))
        self._partners = np.zeros((len(self._spans), count), np.int64)
        self._waiting: list[RowPairs] = []
        self._waiting_keys = 0

    def add(self, rows: RowPairs) -> None:
        if rows.keys:
            self._waiting.append(rows)
            self._waiting_keys += sum(map(len, rows.keys))
        if self._waiting_keys > max(LEAST_WAITING, self._shared.nnz // 2):
            self._add_waiting()

    def merge(self, later: "LevelPairs") -> None:
        self._partners += later._partners
        self._add_shared(later._shared)
        for rows in later._waiting:
            self.add(rows)

    @property
    def shared(self) -> sparse.csr_array:
        """The weight that each level shares with each level of a later factor."""
        self._add_waiting()
        return self._shared

    @property
    def partners(self) -> Ints:
        """Factor, level: the sum, over the level's rows, of their levels' numbers in that factor.

        It is zero for the level's own factor.
        """
        self._add_waiting()
        return self._partners

    def _add_waiting(self) -> None:
        waiting, self._waiting, self._waiting_keys = self._waiting, [], 0
        if not waiting:
            return
        weights = [each.weights for each in waiting if each.weights is not None]
        numbers = np.arange(self._shared.shape[0])
        for pair, (earlier, later) in enumerate(combinations(range(len(self._spans)), 2)):
            down, across = self._spans[earlier], self._spans[later]
            keys = np.concatenate([each.keys[pair] for each in waiting])
            shared = counts = self._counted(keys, down, across)
            self._partners[later] += counts @ numbers
            self._partners[earlier] += counts.T @ numbers
            if weights:
                rows, columns = np.divmod(keys, _length(across))
                places = rows + down.start, columns + across.start
                shared = sparse.csr_array((np.concatenate(weights), places), counts.shape)
            self._add_shared(shared)

    def _counted(self, keys: Array, down: slice, across: slice) -> sparse.csr_array:
        """How many rows have each pair. Sorted keys give it several times as fast as scipy does."""
        distinct, counts = np.unique(keys, return_counts=True)
        width, count = _length(across), self._shared.shape[0]
        least_keys = (np.arange(count + 1) - down.start).clip(0, _length(down)) * width
        starts = distinct.searchsorted(least_keys.astype(keys.dtype)).astype(np.int32)
        columns = (distinct % width).astype(np.int32) + across.start
        return sparse.csr_array((counts, columns, starts), (count, count))

    def _add_shared(self, shared: sparse.csr_array) -> None:
        if shared.nnz:
            self._shared += shared
            check_level_pairs(self._shared.nnz)


def _length(span: slice) -> int:
    return span.stop - span.start


def _key_type(down: slice, across: slice) -> type:
    """The shorter sorts twice as fast."""
    return np.int32 if _length(down) * _length(across) < 2**31 else np.int64
