"""The sums of products of digits, over some rows.

A model's column is a monomial within a cell, which is a combination of levels: `x:species[setosa]`
is x on the rows of that species, and zero on the others. For each key, each digit a of a weighted
column and each digit b of a plain column, this file finds

    S[key, a, b] = sum(a[row] * b[row] for the rows that have the key and lie in both cells)

Where cells are few, they are written out as dummy columns, zeros and all. Where they are many,
that would be nearly all zeros, so the rows are sorted by cell and each run is multiplied alone.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations_with_replacement
from typing import cast

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, as_index, pick, sort_order
from linreg_cli.data.labels import chosen
from linreg_cli.data.rows import Cell, Monomial
from linreg_cli.data.segments import Segments
from linreg_cli.data.tally import Piece
from linreg_cli.exact.monomials import DigitLabel, DigitMatrix
from linreg_cli.structs import struct

FEW_CELLS = 12  # up to this many are written out as dummy columns

CellDigit = tuple[Cell, DigitLabel]  # names one digit of one of the model's columns


@struct
class ColumnFamily:
    """Monomials, each of which has a column in each of these cells."""

    monomials: list[Monomial]
    codes: Ints  # (rows,): the cell of each row, as an index into `cells`
    cells: list[Cell]


@struct
class Operand:
    """Some of the model's columns, as one side of a matrix product.

    It stands for `cell_count` copies of `digits`. A row is zero in all but its own cell's copy.
    """

    digits: Floats  # (digits, rows)
    codes: Ints  # (rows,): the cell of each row
    cell_count: int
    labels: list[CellDigit]  # cell_count * digits of them, cell by cell

    def label_indices(self, rows: Ints) -> Ints:
        """(rows, digits): where in `labels` the digits of these rows belong."""
        return self.codes[rows, None] * len(self.digits) + np.arange(len(self.digits))


def operands(matrix: DigitMatrix, families: list[ColumnFamily]) -> list[Operand]:
    """One operand for all the families with few cells, then one for each of the others."""
    dense: list[Floats] = []
    dense_labels: list[CellDigit] = []
    sparse: list[Operand] = []
    for each in families:
        wanted, cell_count = set(each.monomials), len(each.cells)
        used = [at for at, (monomial, _, _) in enumerate(matrix.labels) if monomial in wanted]
        digits = matrix.digits[as_index(used)]
        labels = [(cell, matrix.labels[at]) for cell in each.cells for at in used]
        if cell_count > FEW_CELLS:
            sparse.append(Operand(digits, each.codes, cell_count=cell_count, labels=labels))
            continue
        dense_labels += labels
        if cell_count == 1:
            dense.append(digits)
        else:
            dummies = (each.codes == code for code in range(cell_count))
            dense += [digits * dummy for dummy in dummies]
    joined = dense[0] if len(dense) == 1 else np.concatenate(dense)
    one_cell = np.zeros(joined.shape[1], np.int64)
    return [Operand(joined, one_cell, cell_count=1, labels=dense_labels), *sparse]


def digit_products(
    keys: Ints, key_labels: Sequence[Hashable], weighted: list[Operand], plain: list[Operand]
) -> list[Piece]:
    """S, as a piece for each pair of operands. `keys` (rows,) are indices into `key_labels`."""
    pieces = []
    for a, b in combinations_with_replacement(range(len(plain)), 2):
        piece = _multiplied(keys, key_labels, weighted[a], plain[b])
        pieces.append(piece)
        if a != b:  # X'WX is symmetric, so the same sums serve for the pair (b, a)
            pieces.append(_mirrored(piece))
    return pieces


def _multiplied(keys: Ints, key_labels: Sequence[Hashable], left: Operand, right: Operand) -> Piece:
    """One matrix product for each run of rows that share a key, a left cell and a right cell."""
    runs = keys
    for operand in (left,) if left.codes is right.codes else (left, right):
        if operand.cell_count > 1:
            runs = runs * operand.cell_count + operand.codes
    order = sort_order(runs)
    segments = Segments(runs[order])
    left_digits = pick(left.digits, order)
    right_digits = left_digits if right is left else pick(right.digits, order)
    # With int64, this is the exact product, in tiles that are too short to round.
    sums = segments.cross(left_digits, right_digits, np.int64)  # (runs, left digits, right digits)

    # Any row of a run tells its key and cells, and so where its sums belong.
    first_rows = segments.starts if isinstance(order, slice) else order[segments.starts]
    if left.cell_count == right.cell_count == 1:
        present = chosen(key_labels, keys[first_rows])
        return Piece([present, left.labels, right.labels], sums)
    index = (
        keys[first_rows, None, None],
        left.label_indices(first_rows)[:, :, None],
        right.label_indices(first_rows)[:, None, :],
    )
    return Piece([key_labels, left.labels, right.labels], sums, index)


def _mirrored(piece: Piece) -> Piece:
    keys, left, right = piece.labels
    key_index, left_index, right_index = cast(Sequence[Ints], piece.index)
    return Piece([keys, right, left], piece.values, [key_index, right_index, left_index])
