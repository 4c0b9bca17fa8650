"""Where many functions of one variable are zero: a function for each row, scanned on a grid."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import elementwise

from linreg_cli.data.arrays import Floats, Ints

Curve = Callable[[Floats, Ints], Floats]  # each row's function at its x; NaN where undefined
HALVINGS, MOST_STEPS = 60, 200
JUMP = 1e-6  # of the change across a grid cell: what is left after narrowing it is a step or pole


def scan(curve: Curve, grid: Floats, rows: Ints | None = None) -> Floats:
    """The values on a grid (row, point), which is for these rows or for all."""
    rows = np.arange(len(grid)) if rows is None else rows
    return curve(grid.ravel(), rows.repeat(grid.shape[1])).reshape(grid.shape)


def all_roots(curve: Curve, grid: Floats) -> tuple[Ints, Floats]:
    """Each root's row, and the root. The grid (row, point) rises along each row."""
    grid, values = grid.copy(), scan(curve, grid)
    _move_to_edges(curve, grid, values)
    _move_to_turns(curve, grid, values)
    rows, at = np.nonzero(np.sign(values[:, :-1]) * np.sign(values[:, 1:]) < 0)
    roots = root_between(curve, rows, grid[rows, at], grid[rows, at + 1])
    change = np.abs(values[rows, at + 1] - values[rows, at])
    # Where the grid all but hit a root, only rounding is left at both ends of its cell.
    rounding = 1e-12 * np.nanmedian(np.abs(values[rows]), axis=1) if len(rows) else 0
    is_root = np.abs(curve(roots, rows)) <= np.maximum(JUMP * change, np.minimum(change, rounding))
    is_new = np.diff(grid, axis=1, prepend=-np.inf) > 0
    hit_rows, hits = np.nonzero((values == 0) & is_new)
    return np.r_[rows[is_root], hit_rows], np.r_[roots[is_root], grid[hit_rows, hits]]


def root_between(curve: Curve, rows: Ints, left: Floats, right: Floats) -> Floats:
    """Where the sign changes, to the last digit, by Chandrupatla's method."""
    if not len(rows):
        return np.empty(0)
    return elementwise.find_root(
        _of_floats(curve), (left, right), args=(rows,), maxiter=MOST_STEPS
    ).x


def _of_floats(curve: Curve) -> Callable[[Floats, Floats], Floats]:
    """SciPy may pass the rows back as floats."""
    return lambda x, rows: curve(x, rows.astype(np.int64))


def _move_to_edges(curve: Curve, grid: Floats, values: Floats) -> None:
    """An undefined point beside a defined one moves to the edge, as log(x - 5) has at 5."""
    for side in (-1, 1):
        undefined = np.isnan(values)
        beside = np.roll(~undefined, -side, axis=1)
        beside[:, 0 if side < 0 else -1] = False
        rows, at = np.nonzero(undefined & beside)
        if not len(rows):
            continue
        outside, inside = grid[rows, at], grid[rows, at + side]
        for _ in range(HALVINGS):
            middle = (outside + inside) / 2
            is_out = np.isnan(curve(middle, rows))
            outside, inside = np.where(is_out, middle, outside), np.where(is_out, inside, middle)
        grid[rows, at], values[rows, at] = inside, curve(inside, rows)


def _move_to_turns(curve: Curve, grid: Floats, values: Floats) -> None:
    """A point that is nearer zero than its neighbours moves to where the curve turns.

    So two roots that share a cell are told apart.
    """
    sign = np.sign(values[:, 1:-1])
    before, size, after = sign * values[:, :-2], sign * values[:, 1:-1], sign * values[:, 2:]
    rows, at = np.nonzero((size < before) & (size <= after))
    if not len(rows):
        return
    found = elementwise.find_minimum(
        lambda x, rows, sign: sign * _of_floats(curve)(x, rows),
        (grid[rows, at], grid[rows, at + 1], grid[rows, at + 2]),
        args=(rows, sign[rows, at]),
    )
    crosses = found.f_x <= 0
    rows, at, turns = rows[crosses], at[crosses] + 1, found.x[crosses]
    grid[rows, at], values[rows, at] = turns, curve(turns, rows)
