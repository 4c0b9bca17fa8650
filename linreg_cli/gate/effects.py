"""The parts of a line that drift compares, in a form that no base level or origin changes.

Raw coefficients describe the line at zero and at the base levels, where there may be no rows. So
both lines are written about the baseline's mean, and averaged over the levels that both have.
"""

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np

from linreg_cli.data.arrays import Floats, row_lengths
from linreg_cli.data.rows import CONSTANT, Cell, Monomial
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.basis import Basis
from linreg_cli.gate.evidence import Pair, Side, root_mean_square
from linreg_cli.structs import struct

LEAST_OF_A_LEVEL = 5  # rows on each side
UNDETERMINED = 1e-6


@struct(kw_only=True)
class TermChange:
    """A prediction, slope or bend; overall, or for some levels."""

    name: str
    monomial: Monomial
    size: float  # how far a change of 1 in it moves a typical prediction
    old: float
    new: float
    old_error: float
    new_error: float


def shared_effects(pair: Pair) -> Iterator[TermChange]:
    """Those that the rows of both sides determine."""
    old, new = pair.old, pair.new
    centre, shares = old.centre, _shared_levels(pair)
    if not all(shares):
        return
    centred = pair.sample.rows.values - centre[:, None]
    lines = _CentredLine(old, centre), _CentredLine(new, centre)
    terms = [CONSTANT, *pair.columns.values()]
    for monomial, categories in dict.fromkeys((m, tuple(c for c, _ in cell)) for m, cell in terms):
        column = prod((centred[v] ** power for v, power in monomial), start=np.ones(len(centred.T)))
        size = root_mean_square(column)
        for levels in product(*(shares[category] for category in categories)):
            cell = tuple(zip(categories, levels, strict=True))
            was, now = (line.effect(monomial, cell, shares, size) for line in lines)
            if was and now and size:
                name = _name(old, monomial, cell)
                yield TermChange(
                    name=name,
                    monomial=monomial,
                    size=size,
                    old=was[0],
                    new=now[0],
                    old_error=was[1],
                    new_error=now[1],
                )


def _shared_levels(pair: Pair) -> list[dict[str, float]]:
    """For each category: the baseline's shares, among levels with enough rows on both sides."""
    shares = []
    for old, new in zip(pair.old.level_counts, pair.new.level_counts, strict=True):
        both = [level for level in old if min(old[level], new.get(level, 0)) >= LEAST_OF_A_LEVEL]
        total = sum(old[level] for level in both)
        shares.append({level: old[level] / total for level in both})
    return shares


class _CentredLine:
    """A side's coefficients, their noise and their null space, on columns about a given centre."""

    def __init__(self, side: Side, centre: Floats) -> None:
        lines, at = side.lines, side.at
        root = np.nan_to_num(side.model.drift_root[at])
        own = np.column_stack([lines.coefficients[at], root, lines.null_space[at]])
        basis = Basis.about((centre - side.centre)[None], lines.basis.columns)
        carried = basis.to_working(lines.basis.columns, Exact.of(own[None])).rounded()[0]
        carried[0, 0] += side.centre[lines.target]
        self.coefficients, self.root, self.null_space = np.hsplit(carried, [1, 1 + root.shape[1]])
        self.cells: dict[Monomial, dict[int, Cell]] = {}
        for place, (monomial, cell) in enumerate(basis.columns):
            self.cells.setdefault(monomial, {})[place] = cell

    def effect(
        self, monomial: Monomial, cell: Cell, shares: list[dict[str, float]], size: float
    ) -> tuple[float, float] | None:
        """With its standard error."""
        mix = dict(enumerate(shares)) | {category: {level: 1.0} for category, level in cell}
        weights = np.zeros(len(self.coefficients))
        for place, own in self.cells.get(monomial, {}).items():
            weights[place] = prod(mix[category].get(level, 0) for category, level in own)
        if (np.abs(weights @ self.null_space) * size > UNDETERMINED).any():
            return None
        return (weights @ self.coefficients)[0], row_lengths((weights @ self.root)[None])[0]


def _name(side: Side, monomial: Monomial, cell: Cell) -> str:
    encoding = side.encoding
    levels = [f"{encoding.categories[category]}[{level}]" for category, level in cell]
    if not monomial:
        where = f"for {':'.join(levels)}" if levels else "at the baseline's mean"
        return f"the prediction {where}"
    variables = [(encoding.variables[variable], power) for variable, power in monomial]
    powers = [each.name if power == 1 else f"{each.term}^{power}" for each, power in variables]
    return ":".join([*powers, *levels])
