"""A pass that adds up, for each level, what its effects so far leave of each column."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.keys import add_at, renumbered
from linreg_cli.data.known_labels import Labels
from linreg_cli.data.rows import Column, Rows, chunks
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.batches import Batch, Batches
from linreg_cli.encoding.limits import check_digits
from linreg_cli.exact.digit_sums import BlockSums, DigitSums, block_sums
from linreg_cli.exact.digits import BINARY, POWERS_OF_TEN, Scaled
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.absorbed.census import BlockCensus, LevelCensus
from linreg_cli.fitting.absorbed.effects import by_level, summed
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels
from linreg_cli.fitting.absorbed.pairs import RowPairs
from linreg_cli.fitting.basis import Basis
from linreg_cli.fitting.problem import Problem
from linreg_cli.running.passes import changed_while_read
from linreg_cli.structs import struct
from linreg_cli.terms.design import Design

FAR_FROM_ZERO = 16  # in ranges of the variable


@struct
class _OfBlock:
    levels: Ints  # those that it has
    sums: Floats  # column, level
    lengths: Floats
    digit_sums: BlockSums
    census: BlockCensus | None


class LevelSums:
    """The columns are the working ones but for the constant, and then the target."""

    def __init__(self, levels: AbsorbedLevels, fits: int, width: int, clusters: int | None) -> None:
        self.sums = np.zeros((width, len(levels)))  # weighted
        self.lengths = np.zeros((width, fits))  # the roots of the weighted sums of squares
        self.digit_sums = DigitSums()
        self.census = None if clusters is None else LevelCensus(levels, clusters)

    def add(self, block: _OfBlock | None) -> None:
        if block is None:
            return
        add_at(self.sums, block.levels, block.sums)
        self.lengths = np.hypot(self.lengths, block.lengths)
        self.digit_sums.add(block.digit_sums)
        if self.census and block.census:
            self.census.add(block.levels, block.census)

    def merge(self, later: "LevelSums") -> None:
        self.sums += later.sums
        self.lengths = np.hypot(self.lengths, later.lengths)
        self.digit_sums.merge(later.digit_sums)
        if self.census and later.census:
            self.census.merge(later.census)

    def cross_products(self) -> Exact:
        """Fit, column, column; with the constant first."""
        width, fits = self.lengths.shape
        columns: list[Column] = [((), ()), *((((at, 1),), ()) for at in range(width))]
        return self.digit_sums.cross(list(range(fits)), columns, columns)


def take_census(
    problem: Problem, batches: Batches, levels: AbsorbedLevels, clusters: Mapping[str, Labels]
) -> LevelSums:
    """The sums of the columns as they are, with a census."""
    work = _Summing.of(problem, levels, None, clusters)
    return batches.reduce(work, partial(LevelSums, levels, *work.shape, len(clusters)))


def sum_what_is_left(
    problem: Problem, batches: Batches, levels: AbsorbedLevels, effects: Floats
) -> LevelSums:
    """The sums of the columns less their `effects` (column, level), with their moments."""
    work = _Summing.of(problem, levels, by_level(effects), {})
    return batches.reduce(work, partial(LevelSums, levels, *work.shape, None))


@struct(kw_only=True)
class _Summing:
    design: Design
    basis: Basis
    index: Mapping[str, int]
    far_from_zero: list[int]  # variables
    levels: AbsorbedLevels
    effects: Floats | None
    clusters: Mapping[str, Labels]

    @staticmethod
    def of(
        problem: Problem,
        levels: AbsorbedLevels,
        effects: Floats | None,
        clusters: Mapping[str, Labels],
    ) -> "_Summing":
        ranges = problem.extents.high - problem.extents.low
        is_far = (np.abs(problem.basis.centre) > FAR_FROM_ZERO * ranges).any(axis=0)
        return _Summing(
            design=problem.design,
            basis=problem.basis,
            index=problem.index,
            far_from_zero=np.flatnonzero(is_far).tolist(),
            levels=levels,
            effects=effects,
            clusters=clusters,
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of fits and of columns."""
        return len(self.index), len(self.basis.columns)

    def __call__(self, batch: Batch) -> _OfBlock | None:
        if not len(batch.rows):
            return None
        rows, fits = batch.rows.by_fit(self.index)
        at, weight = self.levels.of(rows, fits), self.design.encoding.weight
        if at.min() < 0:
            raise changed_while_read()
        local, here = renumbered(at, len(self.levels))
        sums, lengths = np.zeros((self.shape[1], len(here))), np.zeros(self.shape[::-1])
        moments: BlockSums = []
        for chunk in chunks(len(rows), self.basis.chunk_rows):
            some, segments = rows.take(chunk), Segments(fits[chunk])
            weighted = by_root = columns = self._columns(batch, some, segments)
            if self.effects is not None:
                columns -= summed(self.effects, at[:, chunk])
                moments += self._moments(some, columns, fits[chunk])
            if weight is not None:
                weighted = columns * some.values[weight]
                by_root = columns * np.sqrt(some.values[weight])
            for own in local[:, chunk]:
                add_at(sums, own, weighted)
            more = _lengths(by_root, segments)
            lengths[:, segments.keys] = np.hypot(lengths[:, segments.keys], more)
        census = self._census(rows, at, local) if self.effects is None else None
        return _OfBlock(levels=here, sums=sums, lengths=lengths, digit_sums=moments, census=census)

    def _census(self, rows: Rows, at: Ints, local: Ints) -> BlockCensus:
        weight = self.design.encoding.weight
        weights = None if weight is None else rows.values[weight].copy()
        clusters = [labels.of(rows.texts[name]) for name, labels in self.clusters.items()]
        return BlockCensus.of(local, weights, clusters, RowPairs.of(self.levels, at, weights))

    def _columns(self, batch: Batch, rows: Rows, segments: Segments) -> Floats:
        centre = segments.spread(self.basis.centre)
        centred = rows.values - centre
        for at in self.far_from_zero:  # as typed: the float nearest 1000000000.1 is 2e-8 off
            if (places := batch.decimal_places[at]) != BINARY:
                whole, scale = np.rint(rows.values[at]), POWERS_OF_TEN[places]
                fraction = np.rint((rows.values[at] - whole) * scale) / scale
                centred[at] = (whole - centre[at]) + fraction
        expanded = self.basis.expand(replace(rows, values=centred), np.zeros((len(centred), 1)))
        working = expanded.in_full(len(self.basis.columns))
        return np.vstack([working[1:], centred[self.design.encoding.target]])

    def _moments(self, rows: Rows, columns: Floats, fits: Ints) -> BlockSums:
        width, weight = len(columns), self.design.encoding.weight
        values = columns if weight is None else np.vstack([columns, rows.values[weight]])
        plain = Rows(values=values, categories=(), group=rows.group, origin=rows.origin)
        return block_sums(
            plain,
            {(): [(), *(((at, 1),) for at in range(width))]},
            None if weight is None else width,
            Scaled.of(values),
            fits,
            range(len(self.index)),
            partial(check_digits, self.design),
        )


def _lengths(columns: Floats, segments: Segments) -> Floats:
    """Column, segment; even where their squares would overflow."""
    unit = np.ldexp(1.0, np.frexp(np.abs(columns).max(axis=1, keepdims=True))[1] - 1)
    return unit * np.sqrt(segments.sum_of_squares(columns / unit).T)
