"""Where a curve reaches the target, and its interval, by scanning for roots."""

from typing import NamedTuple

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.model.backwards.inversion import Inversion, Solutions
from linreg_cli.model.backwards.roots import Curve, all_roots, root_between, scan

FAR = 10.0 ** np.array([7, 9, 12, 16, 22, 30])  # in widths of the fitted range


class Spacing(NamedTuple):
    """How many points a grid has."""

    inside: int  # the fitted range
    beside: int  # it, on each side
    beyond: int
    near_zero: int

    @property
    def points(self) -> int:
        return self.inside + 2 * (self.beside + self.beyond + len(FAR) + self.near_zero + 2)


COARSE = Spacing(inside=2, beside=1, beyond=3, near_zero=3)
FINE = Spacing(inside=129, beside=48, beyond=32, near_zero=16)
POINTS_A_TURN, MOST_TURNS = 16, 20_000


def spacing_for(turns: float) -> Spacing:
    """For a curve whose fastest wave makes so many turns over the fitted range."""
    points = int(POINTS_A_TURN * turns)
    return FINE._replace(inside=max(FINE.inside, points), beside=max(FINE.beside, points))


def on_a_curve(inversion: Inversion, spacing: Spacing) -> Solutions:
    grid, low, high = _grid(inversion, spacing), inversion.low, inversion.high
    found = Solutions.none(len(grid))
    found.solution, found.alternative = _nearest_two(*all_roots(inversion.miss, grid), low, high)
    if miss_and_margin := inversion.miss_and_margin:

        def excess(x: Floats, at: Ints) -> Floats:
            """Negative where the interval holds the target."""
            miss, margin = miss_and_margin(x, at)
            return np.abs(miss) - margin

        found.bounds = _bounds(excess, grid, found.solution, low, high)
    return found


def _grid(inversion: Inversion, spacing: Spacing) -> Floats:
    """Row, point: even about the fitted range, then ever sparser, and dense again near 0."""
    low, high, width = inversion.low[:, None], inversion.high[:, None], inversion.width[:, None]
    beside = np.arange(1, spacing.beside + 1) / spacing.beside
    near = np.r_[beside, np.geomspace(1.25, 1e5, spacing.beyond), FAR]
    shares = np.r_[1 / FAR[-2:], np.geomspace(1e-15, 0.09, spacing.near_zero)]
    tiny = np.maximum(np.abs(low), np.abs(high)) * shares
    within = np.linspace(inversion.low, inversion.high, spacing.inside, axis=1)
    grid = np.sort(np.c_[low - width * near, within, high + width * near, -tiny, tiny])
    return grid.clip(*inversion.limits)


def _nearest_two(rows: Ints, roots: Floats, low: Floats, high: Floats) -> Floats:
    """For each row, the two roots nearest its fitted range; of those inside it, the lowest."""
    distance = np.maximum(low[rows] - roots, roots - high[rows]).clip(0)
    order = np.lexsort((roots, distance, rows))
    rows, roots = rows[order], roots[order]
    rank = np.arange(len(rows)) - rows.searchsorted(rows)
    nearest = np.full((2, len(low)), np.nan)
    nearest[rank[rank < 2], rows[rank < 2]] = roots[rank < 2]
    return nearest


def _bounds(excess: Curve, grid: Floats, solution: Floats, low: Floats, high: Floats) -> Floats:
    """The ends of the stretch about the solution, and about all fitted x, that could give y.

    NaN where it has no end.
    """
    values, every = scan(excess, grid), np.arange(len(grid))
    fitted_and_held = (values <= 0) & (low[:, None] <= grid) & (grid <= high[:, None])
    bounds, far_end_holds = np.full((2, len(grid)), np.nan), np.zeros((2, len(grid)), bool)
    for side, outward in enumerate((-1, 1)):
        x, own = outward * grid[:, ::outward], values[:, ::outward]  # x rises outward
        held = np.where(fitted_and_held[:, ::outward], x, -np.inf)
        start = np.maximum(outward * solution, held.max(axis=1))
        ruled_out = (x > start[:, None]) & (own > 0)
        rows = np.flatnonzero(ruled_out.any(axis=1))
        at = ruled_out.argmax(axis=1)[rows]
        inner, outer = outward * np.maximum(start[rows], x[rows, at - 1]), outward * x[rows, at]
        ends = root_between(excess, rows, np.minimum(inner, outer), np.maximum(inner, outer))
        # An exact fit's interval is only rounding error, and may not hold its own solution.
        bounds[side, rows] = np.where(excess(inner, rows) >= 0, inner, ends)
        last_defined = own.shape[1] - 1 - np.isfinite(own[:, ::-1]).argmax(axis=1)
        far_end_holds[side] = own[every, last_defined] <= 0
    # Where the slope may be zero, the x that could give y lie outside a gap, on both sides.
    bounds[:, np.isnan(bounds).any(axis=0) & far_end_holds.all(axis=0)] = np.nan
    return bounds
