"""The working columns on which a fitted model is evaluated.

Raw columns such as year^4 cancel away every digit, so rows are expanded about their fit's centre,
and the exact coefficients are mapped to those working columns before they are rounded.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import product
from math import comb, prod

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, as_index
from linreg_cli.data.rows import CONSTANT, Cell, Column, Monomial, Rows
from linreg_cli.data.segments import Segments
from linreg_cli.exact.monomials import degree
from linreg_cli.exact.rational import Exact
from linreg_cli.structs import struct

CHUNK_VALUES = 2**20  # of a design at a time
MOST_CENTRED = 8  # variables of one product, since each doubles its working columns
MANY_CELLS = 12  # past this, dummy columns cost more than looking each row's up


def chunk_rows(columns: int) -> int:
    return max(256, CHUNK_VALUES // max(columns, 12))


def lower_monomials(monomial: Monomial, shifted: Collection[int]) -> list[Monomial]:
    """All that turn up when the shifted variables of `monomial` are expanded about a centre."""
    choices = [range(0 if v in shifted else power, power + 1) for v, power in monomial]
    return [
        tuple((v, power) for (v, _), power in zip(monomial, powers, strict=True) if power)
        for powers in product(*choices)
    ]


@struct
class Basis:
    """The working columns: monomials in the variables less each fit's `centre`."""

    columns: list[Column]
    centre: Floats  # fit, variable

    @staticmethod
    def about(means: Floats, columns: Sequence[Column]) -> "Basis":
        centre = means.copy()
        for monomial, _ in columns:
            if len(monomial) > MOST_CENTRED:
                centre[:, [variable for variable, _ in monomial[MOST_CENTRED:]]] = 0
        shifted = _shifted(centre)
        working = [(low, cell) for high, cell in columns for low in lower_monomials(high, shifted)]
        return Basis(list(dict.fromkeys([CONSTANT, *working])), centre)

    @property
    def chunk_rows(self) -> int:
        return chunk_rows(len(self.columns))

    @property
    def held_columns(self) -> int:
        """How many values `expand` gives for each row."""
        large = (homes for each in self._plan.others.values() for homes in each.values())
        return len(self._plan.dense) + sum(len(homes) > MANY_CELLS for homes in large)

    def to_working(self, columns: Sequence[Column], weights: Exact) -> Exact:
        """Weights on the model's `columns`, as the weights on working columns that equal them.

        From (fit, column, k) to (fit, working column, k), by the binomial theorem about the
        centre c:  x^p = sum(comb(p, n) * c^n * (x - c)^(p - n) for n in 0..p).
        """
        fits, _, width = weights.ints.shape
        result = np.zeros((fits, len(self.columns), width), object)
        if not width:
            return Exact(result)
        centre, shifted = Exact.of(self.centre), _shifted(self.centre)
        highest = max(degree(monomial) for monomial, _ in columns)
        index = {column: at for at, column in enumerate(self.columns)}
        for at, (monomial, cell) in enumerate(columns):
            for lower in lower_monomials(monomial, shifted):
                left = dict(lower)
                lost = [(v, power, power - left.get(v, 0)) for v, power in monomial]
                factor = centre.denominator ** (highest - sum(count for *_, count in lost))
                factor *= prod(
                    comb(power, n) * centre.ints[:, v, None] ** n for v, power, n in lost if n
                )
                result[:, index[lower, cell]] += weights.ints[:, at] * factor
        return Exact(result, weights.denominator * centre.denominator**highest)

    def expand(self, rows: Rows, centre: Floats) -> "Working":
        """The working columns of these rows. Their `centre` broadcasts against their values."""
        plan = self._plan
        dense = (np.zeros if plan.others else np.empty)((len(plan.dense), len(rows)))
        dense[0] = 1
        plain = rows.values[plan.plain_variables], centre[plan.plain_variables]
        if isinstance(plan.plain_at, slice):
            np.subtract(*plain, out=dense[plan.plain_at])
        else:
            dense[plan.plain_at] = np.subtract(*plain)
        scattered = []
        for categories, monomials in plan.others.items():
            codes, cells = rows.cells(categories)
            for monomial, homes in monomials.items():
                powers = (integer_power(rows.values[v] - centre[v], power) for v, power in monomial)
                values = prod(powers, start=np.ones(len(rows)))
                if not categories:
                    dense[plan.dense.searchsorted(homes[()])] = values
                    continue
                at = np.array([homes.get(cell, -1) for cell in cells])[codes]
                if len(homes) > MANY_CELLS:
                    scattered.append((at.clip(0), np.where(at >= 0, values, 0)))
                else:
                    inside = np.flatnonzero(at >= 0)
                    dense[plan.dense.searchsorted(at[inside]), inside] = values[inside]
        return Working(dense, plan.dense, scattered)

    def table(self, rows: Rows, fits: Ints) -> Floats:
        """Row, working column. The rows are sorted by their `fits`."""
        working = self.expand(rows, Segments(fits).spread(self.centre))
        return working.in_full(len(self.columns)).T

    @cached_property
    def _plan(self) -> "_Plan":
        plain: dict[int, int] = {}
        others: dict[tuple[int, ...], dict[Monomial, dict[Cell, int]]] = {}
        for at, (monomial, cell) in enumerate(self.columns[1:], 1):
            if not cell and len(monomial) == 1 and monomial[0][1] == 1:
                plain[at] = monomial[0][0]
            else:
                categories = tuple(category for category, _ in cell)
                others.setdefault(categories, {}).setdefault(monomial, {})[cell] = at
        few = [
            homes for each in others.values() for homes in each.values() if len(homes) <= MANY_CELLS
        ]
        dense = np.sort([0, *plain, *(at for homes in few for at in homes.values())])
        plain_at = as_index(dense.searchsorted(list(plain)).tolist())
        return _Plan(dense, plain_at, as_index(list(plain.values())), others)


@struct
class _Plan:
    """Plain variables are copied all at once; the other columns go by their categories."""

    dense: Ints
    plain_at: Ints | slice  # among the dense columns
    plain_variables: Ints | slice
    others: dict[tuple[int, ...], dict[Monomial, dict[Cell, int]]]


@struct
class Working:
    """Rows in working columns. For a large category, only each row's own column is held."""

    dense: Floats
    dense_at: Ints
    scattered: list[tuple[Ints, Floats]]  # each row's column, and its value there

    def __abs__(self) -> "Working":
        scattered = [(at, np.abs(values)) for at, values in self.scattered]
        return Working(np.abs(self.dense), self.dense_at, scattered)

    def in_full(self, width: int) -> Floats:
        """Working column, row."""
        if not self.scattered:
            return self.dense
        full = np.zeros((width, self.dense.shape[1]))
        full[self.dense_at] = self.dense
        for at, values in self.scattered:
            full[at, np.arange(len(at))] += values
        return full

    def scaled(self, by_row: Floats) -> "Working":
        scattered = [(at, values * by_row) for at, values in self.scattered]
        return Working(self.dense * by_row, self.dense_at, scattered)

    def squares(self, weights: Floats) -> Floats:
        """Each row's sum of squares, with a weight for each working column."""
        total = weights[self.dense_at] @ np.square(self.dense)
        return sum((weights[at] * values**2 for at, values in self.scattered), total)

    def times(self, per_fit: Floats, segments: Segments) -> Floats:
        """Each row times its fit's matrix, which has a row for each working column."""
        dense_part = per_fit[:, self.dense_at] if self.scattered else per_fit
        result = segments.apply(dense_part, self.dense)
        for at, values in self.scattered:
            first_rows = segments.spread(np.arange(len(per_fit)) * per_fit.shape[1])
            chosen = per_fit.reshape(-1, per_fit.shape[2]).take(first_rows + at, axis=0)
            chosen *= values[:, None]
            result += chosen.T
        return result


def _shifted(centre: Floats) -> set[int]:
    return set(np.flatnonzero(centre.any(axis=0)).tolist())


def integer_power(values: Floats, power: int) -> Floats:
    """By multiplication: numpy's general power is many times slower."""
    result = values
    for _ in range(power - 1):
        result = result * values
    return result
