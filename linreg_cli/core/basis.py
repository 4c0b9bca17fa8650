"""The working columns on which a fitted model is evaluated.

Raw columns such as year^4 cancel away every digit, so rows are expanded about their fit's centre,
and the exact coefficients are mapped to those working columns before they are rounded.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import comb, prod

import numpy as np

from linreg_cli.core.arrays import Floats, Ints
from linreg_cli.core.exact import Exact
from linreg_cli.core.rows import CONSTANT, Cell, Column, Monomial, Rows

CHUNK_VALUES = 2**18  # of a dense design at a time


def lower_monomials(monomial: Monomial, shifted: Collection[int]) -> list[Monomial]:
    """All that turn up when the shifted variables of `monomial` are expanded about a centre."""
    choices = [range(0 if v in shifted else power, power + 1) for v, power in monomial]
    return [
        tuple((v, power) for (v, _), power in zip(monomial, powers, strict=True) if power)
        for powers in product(*choices)
    ]


@dataclass(frozen=True)
class Basis:
    """The working columns: monomials in the variables less each fit's `centre`."""

    columns: list[Column]
    centre: Floats  # fit, variable

    @staticmethod
    def about(means: Floats, columns: Sequence[Column]) -> "Basis":
        centre = means.copy()
        for monomial, _ in columns:
            if len(monomial) > 8:  # expanding doubles the columns with each variable
                centre[:, [variable for variable, _ in monomial[8:]]] = 0
        shifted = _shifted(centre)
        working = [(low, cell) for high, cell in columns for low in lower_monomials(high, shifted)]
        return Basis(list(dict.fromkeys([CONSTANT, *working])), centre)

    @property
    def chunk_rows(self) -> int:
        return max(512, CHUNK_VALUES // max(len(self.columns), 12))

    def carry(self, columns: Sequence[Column], weights: Exact) -> Exact:
        """Weights on the model's `columns`, as the weights on working columns that equal them."""
        centre, shifted = Exact.of(self.centre), _shifted(self.centre)
        degree = max(sum(power for _, power in monomial) for monomial, _ in columns)
        index = {column: at for at, column in enumerate(self.columns)}
        fits, _, width = weights.ints.shape
        result = np.zeros((fits, len(index), width), object)
        for at, (monomial, cell) in enumerate(columns):
            for lower in lower_monomials(monomial, shifted):
                left = dict(lower)
                lost = [(v, power, power - left.get(v, 0)) for v, power in monomial]
                factor = centre.denominator ** (degree - sum(count for *_, count in lost))
                factor *= prod(
                    comb(power, n) * centre.ints[:, v, None] ** n for v, power, n in lost
                )
                result[:, index[lower, cell]] += weights.ints[:, at] * factor
        return Exact(result, weights.denominator * centre.denominator**degree)

    def expand(self, rows: Rows, centred: Floats) -> Floats:
        """The working columns of these rows, given their values less the centre."""
        plain_at, plain_variables, others = self._plan
        result = (np.zeros if others else np.empty)((len(self.columns), len(rows)))
        result[0] = 1
        result[plain_at] = centred[plain_variables]
        for categories, monomials in others.items():
            codes, cells = rows.cells(categories)
            for monomial, homes in monomials.items():
                value = prod((integer_power(centred[v], power) for v, power in monomial), start=1.0)
                if categories:
                    at = np.array([homes.get(cell, -1) for cell in cells])[codes]
                    inside = np.flatnonzero(at >= 0)
                    result[at[inside], inside] = np.broadcast_to(value, len(rows))[inside]
                else:
                    result[homes[()]] = value
        return result

    @cached_property
    def _plan(
        self,
    ) -> tuple[Ints | slice, Ints | slice, dict[tuple[int, ...], dict[Monomial, dict[Cell, int]]]]:
        """Plain variables are copied all at once; the other columns go by their categories."""
        plain: dict[int, int] = {}
        others: dict[tuple[int, ...], dict[Monomial, dict[Cell, int]]] = {}
        for at, (monomial, cell) in enumerate(self.columns[1:], 1):
            if not cell and len(monomial) == 1 and monomial[0][1] == 1:
                plain[at] = monomial[0][0]
            else:
                categories = tuple(category for category, _ in cell)
                others.setdefault(categories, {}).setdefault(monomial, {})[cell] = at
        return as_index(list(plain)), as_index(list(plain.values())), others


def _shifted(centre: Floats) -> set[int]:
    return set(np.flatnonzero(centre.any(axis=0)).tolist())


def as_index(positions: list[int]) -> Ints | slice:
    """A slice where one will do, since it copies nothing."""
    if positions and positions == list(range(positions[0], positions[-1] + 1)):
        return slice(positions[0], positions[-1] + 1)
    return np.array(positions, np.int64)


def integer_power(values: Floats, power: int) -> Floats:
    """By multiplication: numpy's general power is many times slower."""
    result = values
    for _ in range(power - 1):
        result = result * values
    return result
