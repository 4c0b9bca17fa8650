"""A bounded sample of each fit's rows, with all that stand out. For a small file, every row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Floats, Ints, reciprocal, sort_order
from linreg_cli.data.rows import Rows
from linreg_cli.exact.digits import decimal_places
from linreg_cli.exact.moments import Moments, block_moments
from linreg_cli.residual_pass.residuals import RowMeasures
from linreg_cli.terms.design import Design

MOST_ROWS, MOST_VALUES, LEAST_OF_A_GROUP = 20_000, 1_000_000, 40


def sample_shares(rows: Ints, variables: int) -> Floats:
    """For each fit, the chance that one of its rows is drawn."""
    budget = min(MOST_ROWS, MOST_VALUES // variables)
    quota = np.maximum(LEAST_OF_A_GROUP, budget * rows / rows.sum())
    return (quota * reciprocal(rows) * (1 + 1e-9)).clip(max=1)


@dataclass(frozen=True)
class Drawn:
    rows: Rows
    measures: RowMeasures
    places: Array  # row, variable: as its block's moments had them, if a row there stands out

    @staticmethod
    def of(rows: Rows, measures: RowMeasures, drawn: Flags) -> "Drawn":
        kept = np.flatnonzero(drawn | measures.stands_out)
        places = np.zeros((len(kept), len(rows.values)), np.int8)
        if measures.stands_out.any():
            places[:] = decimal_places(rows.values)
        return Drawn(rows.take(kept).compact(), measures.take(kept), places)

    @staticmethod
    def joined(parts: Sequence["Drawn"]) -> "Drawn":
        return Drawn(
            Rows.joined([part.rows for part in parts]),
            RowMeasures.joined([part.measures for part in parts]),
            np.concatenate([part.places for part in parts]),
        )


def keep(parts: list[Drawn], new: Drawn) -> None:
    """In ever fewer, larger parts: thousands of tiny arrays would fragment the heap."""
    parts.append(new)
    while len(parts) > 1 and len(parts[-2].rows) <= 2 * len(parts[-1].rows):
        parts[-2:] = [Drawn.joined(parts[-2:])]


@dataclass(frozen=True)
class Sample(Drawn):
    """Sorted by fit, and in row order within one."""

    fits: Ints

    @staticmethod
    def sorted(parts: Sequence[Drawn], index: Mapping[str, int]) -> "Sample":
        drawn = Drawn.joined(parts)
        fits = drawn.rows.group.lookup(index)
        order = sort_order(fits)
        rows, measures = drawn.rows.take(order), drawn.measures.take(order)
        return Sample(rows, measures, drawn.places[order], fits[order])

    @property
    def ruling(self) -> Flags:
        return self.measures.influential

    def with_ruling(self, more: Flags) -> "Sample":
        return replace(self, measures=replace(self.measures, influential=self.ruling | more))

    def ruling_moments(self, design: Design) -> Moments:
        """Each row is written as its whole block was, so that taking it away again is exact."""
        total, ruling = Moments(), np.flatnonzero(self.ruling)
        for places in np.unique(self.places[ruling], axis=0).astype(np.int64):
            rows = self.rows.take(ruling[(self.places[ruling] == places).all(axis=1)]).compact()
            keys, labels = rows.group.codes, rows.group.labels
            total.add(
                block_moments(rows, design.parts(), design.encoding.weight, places, keys, labels)
            )
        return total
