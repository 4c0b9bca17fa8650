"""Which levels there are, how they meet, and which rows are alone in theirs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy import sparse

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.encoding.batches import Batch, Batches
from linreg_cli.encoding.limits import check_absorbed_levels, check_level_pairs
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels, Labels
from linreg_cli.running.passes import changed_while_read

LEAST_WAITING_PAIRS = 2**19


def list_levels(
    labels: Mapping[str, Labels], batches: Batches, index: Mapping[str, int]
) -> AbsorbedLevels:
    """With groups, it takes a pass to learn which of them has which level."""
    levels = AbsorbedLevels.of_one_fit(labels)
    if len(index) == 1:
        return levels
    found = batches.reduce(partial(_keys_in, levels, index), partial(_Keys, list(labels)))
    return AbsorbedLevels(
        [replace(factor, keys=found.keys[factor.column]) for factor in levels.factors]
    )


def _keys_in(levels: AbsorbedLevels, index: Mapping[str, int], batch: Batch) -> dict[str, Ints]:
    fits = batch.rows.group.lookup(index)
    return {each.column: np.unique(each.keys_of(batch.rows, fits)) for each in levels.factors}


class _Keys:
    def __init__(self, columns: list[str]) -> None:
        self.keys: dict[str, Ints] = {column: np.zeros(0, np.int64) for column in columns}

    def add(self, keys: dict[str, Ints]) -> None:
        for column, later in keys.items():
            self.keys[column] = np.union1d(self.keys[column], later)
            check_absorbed_levels(column, len(self.keys[column]))

    def merge(self, later: "_Keys") -> None:
        self.add(later.keys)


@dataclass(frozen=True)
class Members:
    """A block's rows, by number alone."""

    levels: Ints  # factor, row
    clusters: Ints  # column of clusters, row
    weights: Floats | None


class LevelCensus:
    """For each level: its rows, their weight, and the levels and clusters that they are in."""

    def __init__(self, levels: AbsorbedLevels, clusters: int) -> None:
        count, self._levels = len(levels), levels
        self.rows, self.weights = np.zeros(count, np.int64), np.zeros(count)
        self._partners = np.zeros((len(levels.factors), count), np.int64)  # sums of level numbers
        self._first_cluster = np.full((clusters, count), np.iinfo(np.int64).max)
        self._last_cluster = np.full((clusters, count), -1)
        self._pairs = sparse.csr_array((count, count))
        self._waiting: list[Members] = []

    def add(self, members: Members) -> None:
        # A worker's arrays arrive with copies of their dtypes, for which `at` is ten times slower.
        at, in_clusters = members.levels.view(np.int64), members.clusters.view(np.int64)
        weights = 1.0 if members.weights is None else members.weights.view(np.float64)
        if (at < 0).any():
            raise changed_while_read()
        for own in at:
            np.add.at(self.rows, own, 1)
            np.add.at(self.weights, own, weights)
            for partners, other in zip(self._partners, at, strict=True):
                np.add.at(partners, own, other)
            for column, clusters in enumerate(in_clusters):
                np.minimum.at(self._first_cluster[column], own, clusters)
                np.maximum.at(self._last_cluster[column], own, clusters)
        if len(at) > 1:
            self._waiting.append(Members(at.astype(np.int32), at[:0].copy(), members.weights))
            waiting = sum(each.levels.shape[1] for each in self._waiting)
            if waiting > max(LEAST_WAITING_PAIRS, self._pairs.nnz // 2):
                self._add_waiting()

    def merge(self, later: "LevelCensus") -> None:
        self.rows += later.rows
        self.weights += later.weights
        self._partners += later._partners
        np.minimum(self._first_cluster, later._first_cluster, out=self._first_cluster)
        np.maximum(self._last_cluster, later._last_cluster, out=self._last_cluster)
        self._pairs = self.pairs + later.pairs
        check_level_pairs(self._pairs.nnz)

    @property
    def pairs(self) -> sparse.csr_array:
        """The weight that each level shares with each level of a later factor."""
        self._add_waiting()
        return self._pairs

    def _add_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        at = np.concatenate([each.levels for each in waiting], axis=1)
        weights = [each.weights for each in waiting if each.weights is not None]
        shared = np.concatenate(weights) if weights else np.ones(at.shape[1])
        for earlier, later in combinations(at, 2):
            self._pairs += sparse.csr_array((shared, (earlier, later)), self._pairs.shape)
            check_level_pairs(self._pairs.nnz)

    def within_one_cluster(self) -> Flags:
        """Column of clusters, level."""
        return self._first_cluster == self._last_cluster

    def rows_not_alone(self) -> Ints:
        """For each level, its rows once those that are alone in a level are dropped, repeatedly.

        Where a level has one row, its sums of level numbers are that row's levels. So the row can
        be taken out of them all with no further pass.
        """
        rows, partners = self.rows.copy(), self._partners.copy()
        alone = np.flatnonzero(rows == 1)
        while len(alone):
            at = partners[:, alone]
            # A row that is alone in several levels is taken out once, for the first of them.
            first = at[(rows[at] == 1).argmax(axis=0), np.arange(len(alone))]
            at = at[:, first == alone]
            for own in at:
                np.subtract.at(rows, own, 1)
                np.subtract.at(partners.T, own, at.T)
            alone = np.unique(at[rows[at] == 1])
        return rows
