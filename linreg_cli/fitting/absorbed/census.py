"""Which levels there are, how they meet, and which rows are alone in theirs."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Floats, Ints
from linreg_cli.data.keys import add_at
from linreg_cli.data.known_labels import Labels
from linreg_cli.encoding.batches import Batch, Batches
from linreg_cli.encoding.limits import check_absorbed_levels
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels
from linreg_cli.fitting.absorbed.pairs import LevelPairs, RowPairs
from linreg_cli.structs import struct

NONE_YET, SEVERAL = -2, -1  # in place of a cluster's number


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


@struct(kw_only=True)
class BlockCensus:
    """Its arrays go by the levels that the block has."""

    rows: Ints
    weights: Floats | None
    clusters: Array  # column of clusters, level: the one that all its rows are in, or SEVERAL
    pairs: RowPairs

    @staticmethod
    def of(
        local: Ints, weights: Floats | None, clusters: list[Ints], pairs: RowPairs
    ) -> "BlockCensus":
        """`local` is (factor, row), in the block's own numbers. Weights and clusters go by row."""
        rows = np.bincount(local.reshape(-1))
        only_cluster = np.empty((len(clusters), len(rows)), np.int32)
        for only, of_rows in zip(only_cluster, clusters, strict=True):
            for own in local:
                only[own] = of_rows
                only[own[only.take(own) != of_rows]] = SEVERAL
        if weights is not None:
            weights = np.bincount(local.reshape(-1), np.tile(weights, len(local))).astype(float)
        return BlockCensus(rows=rows, weights=weights, clusters=only_cluster, pairs=pairs)


class LevelCensus:
    """For each level: its rows, their weight, and the levels and clusters that they are in."""

    def __init__(self, levels: AbsorbedLevels, clusters: int) -> None:
        self._spans, count = levels.spans, len(levels)
        self.rows, self.weights = np.zeros(count, np.int64), np.zeros(count)
        self._clusters = np.full((clusters, count), NONE_YET, np.int32)
        self.pairs = LevelPairs(levels)

    def add(self, levels: Ints, block: BlockCensus) -> None:
        add_at(self.rows[None], levels, block.rows[None])
        weights = block.rows.astype(float) if block.weights is None else block.weights
        add_at(self.weights[None], levels, weights[None])
        for own, later in zip(self._clusters, block.clusters, strict=True):
            own[levels] = _only_cluster(own.take(levels), later)
        self.pairs.add(block.pairs)

    def merge(self, later: "LevelCensus") -> None:
        self.rows += later.rows
        self.weights += later.weights
        self._clusters = _only_cluster(self._clusters, later._clusters)
        self.pairs.merge(later.pairs)

    def within_one_cluster(self) -> Flags:
        """Column of clusters, level."""
        return self._clusters != SEVERAL

    def rows_not_alone(self) -> Ints:
        """For each level, its rows once those that are alone in a level are dropped, repeatedly.

        Where a level has one row, its sums of level numbers are that row's levels. So the row can
        be taken out of them all with no further pass.
        """
        rows, partners = self.rows.copy(), self.pairs.totals()[1].copy()
        for own, span in zip(partners, self._spans, strict=True):
            own[span] = rows[span] * np.arange(span.start, span.stop)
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


def _only_cluster(one: Array, other: Array) -> Array:
    agree = (one == other) | (np.minimum(one, other) == NONE_YET)
    return np.where(agree, np.maximum(one, other), SEVERAL)
