"""The sums of digits from which come the moments: the exact weighted cross-products of `[1 X y]`.

    M[key, u, v] = sum(weight[row] * u[row] * v[row] for the rows that have the key)

A key names rows that are summed apart from the others, such as one fold of one group.

Each column is a sum of digits, u = sum(worth[a] * a), where a digit's worth is a power of two over
a power of ten (digits.py). The weight is multiplied into the left column. So

    M[key, u, v] = sum(worth[a] * worth[b] * S[key, a, b] for a in weight * u, for b in v)

where S holds the sums of products of two digits (products.py). `block_sums` finds S for a block
of rows, `DigitSums.add` totals it, and `DigitSums.cross` applies the formula, once, at the end. S
is integers, so no order of blocks, threads or files can change the result.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Array, Ints, sort_order
from linreg_cli.data.rows import Cell, Column, Monomial, Rows, chunks
from linreg_cli.data.tally import Piece, Tally
from linreg_cli.exact.digits import BITS, Scaled
from linreg_cli.exact.monomials import digit_matrices
from linreg_cli.exact.products import CellDigit, ColumnFamily, digit_products, operands
from linreg_cli.exact.rational import Exact
from linreg_cli.structs import struct

MOST_CHUNK_ROWS = 2**16  # so that a chunk's sums are at most 2^44 * 2^16, and fit an int64
LEAST_CHUNK_ROWS = 2**11
CHUNK_VALUES = 2**20  # worked on at a time, to bound the memory
FEW_MOMENTS = 10_000  # whose memory does not matter
LOW_BITS = 32  # the bits of a sum that stay behind when the rest is carried
CARRY_FROM = 2**62  # two sums below this can be added within an int64

# The columns to take moments of: for each set of categories, the monomials that have a column in
# each of its cells. `y ~ x + x:g` has {(): [1, x, y], (g,): [x]}. The empty set is always there.
Parts = dict[tuple[int, ...], list[Monomial]]
BlockSums = list[Piece]  # S for one block, on the axes (key, left digit, right digit)
# Is told the number of keys and of sums for each, before they take memory. Raises if too many.
SizeCheck = Callable[[int, int], None]


def block_sums(
    rows: Rows,
    parts: Parts,
    weight: int | None,
    scaled: Scaled,
    keys: Ints,
    key_labels: Sequence[Hashable],
    check_size: SizeCheck | None = None,
) -> BlockSums:
    """S for these rows.

    `weight` is the variable that holds the weights. `scaled` has the rows' values, and
    `keys` (rows,) are indices into `key_labels`.
    """
    order = sort_order(keys)
    rows, keys = replace(rows, values=scaled.values).take(order), keys[order]
    monomials = list(dict.fromkeys(monomial for part in parts.values() for monomial in part))
    pieces = []
    for chunk in chunks(len(rows), _chunk_rows(monomials, weight, scaled)):
        some, some_keys = rows.take(chunk), keys[chunk]
        plain, weighted = digit_matrices(replace(scaled, values=some.values), monomials, weight)
        families = [ColumnFamily(part, *some.cells(each)) for each, part in parts.items()]
        right = operands(plain, families)
        left = right if weight is None else operands(weighted, families)
        if check_size:
            widths = (sum(len(each.labels) for each in side) for side in (left, right))
            check_size(len(key_labels), prod(widths))
        first, last = int(some_keys[0]), int(some_keys[-1])
        pieces += digit_products(some_keys - first, key_labels[first : last + 1], left, right)
    return pieces


def _chunk_rows(monomials: list[Monomial], weight: int | None, scaled: Scaled) -> int:
    """A monomial has the digits of all its factors, so long ones take fewer rows at a time."""
    digits = scaled.rough_digit_counts()
    width = 1 + sum(digits[v] * power for monomial in monomials for v, power in monomial)
    if weight is not None:  # WX is held beside X
        width = 2 * width + digits[weight] * len(monomials)
    return min(MOST_CHUNK_ROWS, max(LEAST_CHUNK_ROWS, CHUNK_VALUES // width))


class DigitSums:
    """The running total of S, on the axes (key, left digit, right digit).

    Python's integers would be slow and one int64 would overflow, so the total is kept in two:
    `carried * 2**LOW_BITS + recent`. Most fits never need to carry. Carrying gives `carried` all
    the labels of `recent`, in the same order, so that one index then serves for both.
    """

    def __init__(self, check_size: SizeCheck | None = None) -> None:
        self._recent, self._carried = Tally(3, np.int64), Tally(3, np.int64)
        self._bound = 0  # no recent sum is larger in size
        self._check_size = check_size

    def add(self, block: BlockSums) -> None:
        for piece in block:
            self._add(piece, int(np.abs(piece.values).max(initial=0)))

    def merge(self, other: "DigitSums") -> None:
        self._add(other._recent.piece(), other._bound)
        if other._carried.values.size:
            self._carry()  # first, so that new labels arrive in the order of `recent`
            self._carried.add(other._carried.piece())

    def rename(self, key: Callable[[Any], Hashable], cell: Callable[[Cell], Cell]) -> None:
        """Keys or cells that become equal are added together."""
        self._carry()  # which leaves the recent sums small enough to add, and none negative
        for tally in (self._recent, self._carried):
            tally.rename(0, key)
            for axis in (1, 2):
                tally.rename(axis, lambda label: (cell(label[0]), label[1]))
        self._bound = int(self._recent.values.max(initial=0))

    def cross(
        self, keys: Sequence[Hashable], left: Sequence[Column], right: Sequence[Column]
    ) -> Exact:
        """M for these keys and columns, of shape (keys, left, right)."""
        has_carried = self._carried.values.size > 0
        if has_carried:
            self._carry()  # so that both tallies have the same labels
        _, left_axis, right_axis = self._recent.axes
        down = across = _Assembly.of(left, left_axis)
        if right is not left or right_axis.labels != left_axis.labels:
            across = _Assembly.of(right, right_axis)
        used = np.s_[:, down.indices[:, None], across.indices]
        total = np.zeros((len(keys), len(left), len(right)), object)
        # A few keys at a time, since Python's integers take several times the memory.
        at_once = max(1, CHUNK_VALUES // max(1, len(left_axis) * len(right_axis)))
        for some in chunks(len(keys), at_once):
            sums = self._recent.rows(keys[some])[used]  # (keys, left digits, right digits)
            if has_carried:
                sums = (self._carried.rows(keys[some])[used].astype(object) << LOW_BITS) + sums
            sums = across.columns_from(sums)  # (keys, left digits, right)
            total[some] = down.columns_from(sums.mT).mT
            if left is right and total.size > FEW_MOMENTS:  # M's halves can share their integers
                np.copyto(total[some], total[some].mT, where=np.tri(len(left), dtype=bool))
        return Exact(total, down.denominator * across.denominator)

    def _add(self, piece: Piece, largest: int) -> None:
        if self._check_size:
            keys, left, right = self._recent.shape_with(piece)
            self._check_size(keys, left * right)
        self._recent.add(piece)
        self._bound += largest
        if self._bound >= CARRY_FROM:
            self._carry()

    def _carry(self) -> None:
        """Moves all but the low bits of each recent sum into `carried`."""
        recent = self._recent.piece()
        self._carried.add(Piece(recent.labels, recent.values >> LOW_BITS))
        np.bitwise_and(recent.values, 2**LOW_BITS - 1, out=recent.values)
        self._bound = 2**LOW_BITS


@struct
class _Assembly:
    """How the digits along one axis of S add up to columns.

    Blocks may differ in their decimal places, so a column can have digits of several kinds.
    """

    indices: Ints  # (digits,): where each lies on the axis
    owners: Ints  # the columns that have any, in rising order
    starts: Ints  # for each of those, the first of its digits
    numerators: Array  # (digits,): each one's worth is this Python integer over `denominator`
    denominator: int
    column_count: int

    @staticmethod
    def of(columns: Sequence[Column], axis: Mapping[CellDigit, int]) -> "_Assembly":
        digits_of: dict[Column, list[tuple[int, int, int]]] = {}
        for (cell, (monomial, places, position)), index in axis.items():
            digits_of.setdefault((monomial, cell), []).append((index, places, position))
        owners = [at for at, column in enumerate(columns) if column in digits_of]
        indices: list[int] = []
        starts, exponents = [], []
        for owner in owners:
            starts.append(len(indices))
            for index, places, position in digits_of[columns[owner]]:
                indices.append(index)
                exponents.append((places, position))

        # A digit is worth BASE**position / 10**places. Bring all to a common denominator.
        most_places = max((places for places, _ in exponents), default=0)
        lowest = min([0, *(position for _, position in exponents)])
        numerators = [
            10 ** (most_places - places) << BITS * (position - lowest)
            for places, position in exponents
        ]
        return _Assembly(
            indices=np.array(indices, np.int64),
            owners=np.array(owners, np.int64),
            starts=np.array(starts, np.int64),
            numerators=np.array(numerators, object),
            denominator=10**most_places << BITS * -lowest,
            column_count=len(columns),
        )

    def columns_from(self, sums: Array) -> Array:
        """From (..., digits) to (..., columns). A column that no row had is zero."""
        total = np.zeros((*sums.shape[:-1], self.column_count), object)
        if len(self.starts):
            total[..., self.owners] = np.add.reduceat(sums * self.numerators, self.starts, axis=-1)
        return total
