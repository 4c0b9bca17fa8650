"""The exact cross-products of `[1 X y]`. They add, so blocks, threads and files merge freely."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import prod
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints, pick, sort_order
from linreg_cli.data.rows import Cell, Column, Monomial, Rows, chunks
from linreg_cli.data.segments import Segments
from linreg_cli.data.tally import Piece, Tally
from linreg_cli.exact.digits import BITS, Digits, split
from linreg_cli.exact.rational import Exact

CHUNK_ROWS = 2**16
CHUNK_VALUES = 2**19
FEW_CELLS = 12
LOW_BITS = 32  # of a sum, that stay behind when it is carried

Parts = dict[tuple[int, ...], list[Monomial]]  # the monomials crossed with each set of categories
DigitLabel = tuple[Monomial, int, int]  # its monomial, decimal places, and power of the base
BlockMoments = list[Piece]
Admit = Callable[[int, int], None]  # given the keys, and the sums for each, it may refuse them


def block_moments(
    rows: Rows,
    parts: Parts,
    weight: int | None,
    places: Ints,
    keys: Ints,
    key_labels: Sequence[Hashable],
    admit: Admit | None = None,
) -> BlockMoments:
    """The moments of each key's rows. A large category is one more key, not dummy columns."""
    order = sort_order(keys)
    rows, keys = rows.take(order), keys[order]
    monomials = list(dict.fromkeys(monomial for part in parts.values() for monomial in part))
    degrees = sum(max(1, sum(power for _, power in monomial)) for monomial in monomials)
    pieces = []
    for chunk in chunks(len(rows), min(CHUNK_ROWS, max(2048, CHUNK_VALUES // degrees))):
        some, some_keys = rows.take(chunk), keys[chunk]
        first_key = int(some_keys[0])
        labels = key_labels[first_key : int(some_keys[-1]) + 1]
        plain, weighted = _digit_matrices(some.values, places, monomials, weight)
        cells = [(part, *some.cells(categories)) for categories, part in parts.items()]
        right = _sides(plain, cells)
        left = right if weight is None else _sides(weighted, cells)
        if admit:
            widths = (sum(len(side.labels) for side in sides) for sides in (left, right))
            admit(len(key_labels), prod(widths))
        for a, b in combinations_with_replacement(range(len(left)), 2):
            pieces.append(piece := _cross(some_keys - first_key, labels, left[a], right[b]))
            if a != b:
                (keyed, one, other), (at, down, across) = piece.labels, piece.index
                pieces.append(Piece([keyed, other, one], [at, across, down], piece.values))
    return pieces


_Matrix = tuple[Floats, list[DigitLabel]]


def _digit_matrices(
    values: Floats, places: Ints, monomials: list[Monomial], weight: int | None
) -> tuple[_Matrix, _Matrix]:
    """The digits of all monomials, and of the monomials times the weight."""
    bands = split(values, places)
    products: dict[Monomial, Digits] = {}
    if weight is not None or any(sum(dict(monomial).values()) > 1 for monomial in monomials):
        for variables, band in bands:
            products |= {((v, 1),): band[at : at + 1] for at, v in enumerate(variables.tolist())}
    stacks: list[tuple[list[Monomial], Digits]] = [([()], Digits.ones(values.shape[1]))]
    remaining = set(monomials) - {()}
    for variables, band in bands:
        used = [at for at, v in enumerate(variables.tolist()) if ((v, 1),) in remaining]
        if used:
            named: list[Monomial] = [((v, 1),) for v in variables[used].tolist()]
            stacks.append((named, band if len(used) == len(variables) else band[used]))
            remaining.difference_update(named)
    stacks += [([monomial], _product(monomial, products)) for monomial in sorted(remaining)]
    plain = weighted = _flatten(stacks)
    if weight is not None:
        weighted = _flatten([(named, each * products[((weight, 1),)]) for named, each in stacks])
    return plain, weighted


def _product(monomial: Monomial, known: dict[Monomial, Digits]) -> Digits:
    if monomial not in known:
        *others, (variable, power) = monomial
        rest = (*others, (variable, power - 1)) if power > 1 else tuple(others)
        known[monomial] = _product(rest, known) * known[((variable, 1),)]
    return known[monomial]


def _flatten(stacks: list[tuple[list[Monomial], Digits]]) -> _Matrix:
    labels = [
        (monomial, places, lowest + digit)
        for monomials, stack in stacks
        for digit in range(len(stack.digits))
        for monomial, places, lowest in zip(
            monomials, stack.places.tolist(), stack.lowest.tolist(), strict=True
        )
    ]
    return np.concatenate([digit for _, stack in stacks for digit in stack.digits]), labels


@dataclass(frozen=True)
class _Side:
    """One part's digits, and the cell that each row falls in."""

    digits: Floats
    codes: Ints
    cell_count: int
    labels: list[tuple[Cell, DigitLabel]]

    def index(self, rows: Ints) -> Ints:
        return self.codes[rows, None] * len(self.digits) + np.arange(len(self.digits))


def _sides(matrix: _Matrix, parts: list[tuple[list[Monomial], Ints, list[Cell]]]) -> list[_Side]:
    """First all the parts that are cheap to write out as dummy columns, then each of the others."""
    digits, labels = matrix
    dense, dense_labels, sides = [], [], []
    for monomials, codes, cells in parts:
        wanted = set(monomials)
        used = [at for at, label in enumerate(labels) if label[0] in wanted]
        own = digits if len(used) == len(labels) else digits[used]
        named = [(cell, labels[at]) for cell in cells for at in used]
        if len(cells) > FEW_CELLS:
            sides.append(_Side(own, codes, len(cells), named))
        else:
            dense += [own * (codes == at) for at in range(len(cells))] if len(cells) > 1 else [own]
            dense_labels += named
    joined = dense[0] if len(dense) == 1 else np.concatenate(dense)
    return [_Side(joined, np.zeros(digits.shape[1], np.int64), 1, dense_labels), *sides]


def _cross(keys: Ints, key_labels: Sequence[Hashable], left: _Side, right: _Side) -> Piece:
    joint = keys
    for side in (left,) if left.codes is right.codes else (left, right):
        if side.cell_count > 1:
            joint = joint * side.cell_count + side.codes
    order = sort_order(joint)
    segments = Segments(joint[order])
    left_digits = pick(left.digits, order)
    right_digits = left_digits if right is left else pick(right.digits, order)
    sums = segments.cross(left_digits, right_digits, np.int64)
    firsts = segments.starts if isinstance(order, slice) else order[segments.starts]
    index = keys[firsts, None, None], left.index(firsts)[:, :, None], right.index(firsts)[:, None]
    return Piece([key_labels, left.labels, right.labels], index, sums)


class Moments:
    """A running total, `carried * 2**LOW_BITS + recent`, carried before an int64 can overflow.

    The axes of `carried` are always the start of those of `recent`.
    """

    def __init__(self, admit: Admit | None = None) -> None:
        self._recent, self._carried = Tally(3, np.int64), Tally(3, np.int64)
        self._bound = 0  # on the size of any recent sum
        self._admit = admit

    def add(self, block: BlockMoments) -> None:
        for piece in block:
            self._add(piece, int(np.abs(piece.values).max(initial=0)))

    def merge(self, other: "Moments") -> None:
        self._add(other._recent.piece(), other._bound)
        if other._carried.values.size:
            self._carry()
            self._carried.add(other._carried.piece())

    def rename(self, key: Callable[[Any], Hashable], cell: Callable[[Cell], Cell]) -> None:
        """Keys or cells that become equal are added together."""
        self._carry()
        for tally in (self._recent, self._carried):
            tally.rename(0, key)
            for side in (1, 2):
                tally.rename(side, lambda label: (cell(label[0]), label[1]))
        self._bound = int(self._recent.values.max(initial=0))  # carrying left none negative

    def _add(self, piece: Piece, largest: int) -> None:
        if self._admit:
            keys, left, right = self._recent.shape_with(piece)
            self._admit(keys, left * right)
        self._recent.add(piece)
        self._bound += largest
        if self._bound >= 2**62:  # so that any piece or other total can be added
            self._carry()

    def cross(
        self, keys: Sequence[Hashable], left: Sequence[Column], right: Sequence[Column]
    ) -> Exact:
        """For each key, the weighted cross-products of these columns."""
        has_carried = self._carried.values.size > 0
        if has_carried:
            self._carry()
        left_at, left_columns, left_factors, left_unit = _assemble(self._recent.axes[1], left)
        right_at, right_columns, right_factors, right_unit = _assemble(self._recent.axes[2], right)
        total = np.zeros((len(keys), len(left), len(right)), object)
        at_once = max(1, CHUNK_VALUES // max(1, prod(self._recent.values.shape[1:])))
        used = np.s_[:, left_at[:, None], right_at]
        for some in chunks(len(keys), at_once):  # as Python integers, digits are large
            sums = self._recent.rows(keys[some])[used]
            if has_carried:
                sums = (self._carried.rows(keys[some])[used].astype(object) << LOW_BITS) + sums
            sums = _add_digits(sums, right_factors, right_columns, len(right))
            total[some] = _add_digits(sums.mT, left_factors, left_columns, len(left)).mT
        return Exact(total, left_unit * right_unit)

    def _carry(self) -> None:
        recent = self._recent.piece()
        self._carried.add(Piece(recent.labels, recent.index, recent.values >> LOW_BITS))
        np.bitwise_and(recent.values, 2**LOW_BITS - 1, out=recent.values)
        self._bound = 2**LOW_BITS


def _assemble(
    axis: dict[tuple[Cell, DigitLabel], int], columns: Sequence[Column]
) -> tuple[Ints, Ints, Array, int]:
    """Each column's digits: where they are, whose they are, and their worth over a denominator."""
    homes: dict[Column, list[tuple[int, int, int]]] = {}
    for (cell, (monomial, places, power)), at in axis.items():
        homes.setdefault((monomial, cell), []).append((at, places, power))
    found = [(index, *digit) for index, c in enumerate(columns) for digit in homes.get(c, [])]
    most_places = max((places for _, _, places, _ in found), default=0)
    lowest = min([0, *(power for _, _, _, power in found)])
    worth = [10 ** (most_places - places) << BITS * (power - lowest) for *_, places, power in found]
    owners, positions = np.array(found, np.int64).reshape(-1, 4).T[:2]
    return positions, owners, np.array(worth, object), 10**most_places << BITS * -lowest


def _add_digits(sums: Array, worth: Array, owners: Ints, columns: int) -> Array:
    total = np.zeros((*sums.shape[:-1], columns), object)
    if len(owners):
        segments = Segments(owners)
        total[..., segments.keys] = np.add.reduceat(sums * worth, segments.starts, axis=-1)
    return total
