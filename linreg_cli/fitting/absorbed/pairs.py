"""How the levels of different factors meet: the rows, and the weight, that each pair shares."""

from itertools import combinations
from math import prod

import numpy as np
from scipy import sparse

from linreg_cli.data.arrays import Array, Floats, Ints
from linreg_cli.encoding.limits import check_level_pairs
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels
from linreg_cli.structs import struct

LEAST_WAITING = 2**21  # keys: adding to a sparse matrix copies it, so they are added many at once
LARGEST_TABLE = 2**23  # pairs


@struct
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
    """Two factors' sums are (rows and then any weight, key).

    Where they can make few pairs, as firms and years do, their rows are first added to a table.
    """

    def __init__(self, levels: AbsorbedLevels) -> None:
        self._spans, count = levels.spans, len(levels)
        self._factors = list(combinations(range(len(self._spans)), 2))
        self._shared = sparse.csr_array((count, count))
        self._partners = np.zeros((len(self._spans), count), np.int64)
        self._tables: dict[tuple[int, int], Floats] = {}  # by the two factors
        self._waiting: list[RowPairs] = []
        self._waiting_keys = 0

    def add(self, rows: RowPairs) -> None:
        if rows.keys:
            self._waiting.append(rows)
            self._waiting_keys += sum(map(len, rows.keys))
        if self._waiting_keys > max(LEAST_WAITING, self._shared.nnz // 2):
            self._add_waiting()

    def merge(self, later: "LevelPairs") -> None:
        later._add_tables()
        self._partners += later._partners
        self._add_shared(later._shared)
        for rows in later._waiting:
            self.add(rows)

    def totals(self) -> tuple[sparse.csr_array, Ints]:
        """The weight that each level shares with each level of a later factor; and its partners.

        Those are (factor, level): the sum, over the level's rows, of their levels' numbers in each
        other factor.
        """
        self._add_waiting()
        self._add_tables()
        return self._shared, self._partners

    def _add_waiting(self) -> None:
        waiting, self._waiting, self._waiting_keys = self._waiting, [], 0
        if not waiting:
            return
        weights = [each.weights for each in waiting if each.weights is not None]
        for at, factors in enumerate(self._factors):
            keys = np.concatenate([each.keys[at] for each in waiting])
            values = [np.broadcast_to(1.0, len(keys))]
            if weights:
                values.append(np.concatenate(weights))
            possible = prod(_length(self._spans[factor]) for factor in factors)
            if factors not in self._tables and possible <= min(3 * len(keys), LARGEST_TABLE):
                self._tables[factors] = np.zeros((len(values), possible))
            if factors in self._tables:
                for total, each in zip(self._tables[factors], values, strict=True):
                    np.add.at(total, keys, each)
            else:
                self._add_sums(factors, *_summed(keys, values))

    def _add_tables(self) -> None:
        while self._tables:
            factors, table = self._tables.popitem()
            keys = np.flatnonzero(table[0] > 0)
            sums = table.take(keys, axis=1)
            del table
            self._add_sums(factors, keys, sums)

    def _add_sums(self, factors: tuple[int, int], keys: Array, sums: Floats) -> None:
        """The keys are sorted, and so lie as a sparse matrix has its entries."""
        (earlier, later), shape = factors, self._shared.shape
        down, across, numbers = self._spans[earlier], self._spans[later], np.arange(shape[0])
        least_keys = (np.arange(shape[0] + 1) - down.start).clip(0, _length(down)) * _length(across)
        starts = keys.searchsorted(least_keys.astype(keys.dtype)).astype(np.int32)
        columns = (keys % _length(across)).astype(np.int32) + across.start
        rows = sparse.csr_array((sums[0], columns, starts), shape)
        self._partners[later] += (rows @ numbers).astype(np.int64)
        self._partners[earlier] += (rows.T @ numbers).astype(np.int64)
        self._add_shared(sparse.csr_array((sums[-1], columns, starts), shape))

    def _add_shared(self, shared: sparse.csr_array) -> None:
        if shared.nnz:
            self._shared = self._shared + shared if self._shared.nnz else shared
            check_level_pairs(self._shared.nnz)


def _summed(keys: Array, values: list[Floats]) -> tuple[Array, Floats]:
    """The distinct keys, in order, and their sums."""
    if len(values) == 1:  # counting needs only a sort, which is several times as fast
        distinct, counts = np.unique(keys, return_counts=True)
        return distinct, counts[None].astype(float)
    distinct, codes = np.unique(keys, return_inverse=True)
    return distinct, np.array([np.bincount(codes, each) for each in values])


def _length(span: slice) -> int:
    return span.stop - span.start


def _key_type(down: slice, across: slice) -> type:
    """The shorter sorts twice as fast."""
    return np.int32 if _length(down) * _length(across) < 2**31 else np.int64
