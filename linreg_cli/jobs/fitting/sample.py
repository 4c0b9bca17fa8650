"""A bounded sample of each fit's rows, with all that stand out. For a small file, every row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from linreg_cli.core.arrays import Flags, Floats, Ints, reciprocal, sort_order
from linreg_cli.core.digits import decimal_places
from linreg_cli.core.moments import Moments, block_moments
from linreg_cli.core.residuals import RowMeasures
from linreg_cli.core.rows import Rows
from linreg_cli.terms.design import Design

MOST_ROWS, MOST_VALUES, LEAST_OF_A_GROUP = 20_000, 1_000_000, 40


def sample_shares(rows: Ints, variables: int) -> Floats:
    """For each fit, the chance that one of its rows is drawn."""
    budget = min(MOST_ROWS, MOST_VALUES // variables)
    quota = np.maximum(LEAST_OF_A_GROUP, budget * rows / rows.sum())
    return (quota * reciprocal(rows) * (1 + 1e-9)).clip(max=1)


@dataclass(frozen=True)
class Drawn:
    """From one block."""

    rows: Rows
    measures: RowMeasures
    places: Ints | None  # as the block's moments had them; only if a row stands out

    @staticmethod
    def of(rows: Rows, measures: RowMeasures, drawn: Flags) -> "Drawn":
        kept = np.flatnonzero(drawn | measures.stands_out)
        places = decimal_places(rows.values) if measures.stands_out.any() else None
        return Drawn(rows.take(kept).compact(), measures.take(kept), places)


@dataclass(frozen=True)
class Sample:
    """Sorted by fit, and in row order within one."""

    rows: Rows
    fits: Ints
    measures: RowMeasures
    block: Ints
    places: Sequence[Ints | None]  # for each block

    @staticmethod
    def of(blocks: Sequence[Drawn], index: Mapping[str, int]) -> "Sample":
        rows = Rows.joined([each.rows for each in blocks])
        fits = rows.group.lookup(index)
        order = sort_order(fits)
        measures = RowMeasures.joined([each.measures for each in blocks]).take(order)
        block = np.repeat(np.arange(len(blocks)), [len(each.rows) for each in blocks])[order]
        return Sample(rows.take(order), fits[order], measures, block, [b.places for b in blocks])

    @property
    def ruling(self) -> Flags:
        return self.measures.influential

    def with_ruling(self, more: Flags) -> "Sample":
        return replace(self, measures=replace(self.measures, influential=self.ruling | more))

    def ruling_moments(self, design: Design) -> Moments:
        """Each row is written as its whole block was, so that taking it away again is exact."""
        total, ruling = Moments(), np.flatnonzero(self.ruling)
        for block in np.unique(self.block[ruling]).tolist():
            rows, places = (
                self.rows.take(ruling[self.block[ruling] == block]).compact(),
                self.places[block],
            )
            assert places is not None
            keys, labels = rows.group.codes, rows.group.labels
            total.add(
                block_moments(rows, design.parts(), design.encoding.weight, places, keys, labels)
            )
        return total
