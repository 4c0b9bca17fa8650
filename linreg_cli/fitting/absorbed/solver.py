"""The effects that best explain a column, from each level's sum of it.

With D the levels' dummy columns, they solve D'WD a = D'Wx. That matrix has each level's weight
on its diagonal, and the weights of pairs of levels off it. Split the levels into those of the
largest factor and the rest:

    [ diag(d)  B ] [a1]   [s1]
    [ B'       C ] [a2] = [s2]

Then a1 = (s1 - B a2) / d, and (C - B' diag(1/d) B) a2 = s2 - B' (s1 / d). Conjugate gradients solve
the second, preconditioned with C's diagonal (Saad 2003, "Iterative methods for sparse linear
systems", algorithm 9.1). It is singular, but has solutions, and all give the same fitted rows.
"""

from math import prod

import numpy as np
from scipy import sparse

from linreg_cli.data.arrays import Floats, reciprocal, scramble
from linreg_cli.errors import NoFitError
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels

TOLERANCE = 1e-12  # of the column's length
MOST_STEPS = 20_000


def not_converged() -> NoFitError:
    return NoFitError(
        "The absorbed effects did not converge: too few rows link the levels of one column to "
        "those of another. Give --absorb fewer columns, or coarser ones."
    )


class EffectSolver:
    def __init__(self, levels: AbsorbedLevels, weights: Floats, pairs: sparse.csr_array) -> None:
        """`pairs` has the weight that each level shares with each level of a later factor."""
        self._levels, self._weights = levels, weights
        self._largest = largest = max(levels.spans, key=lambda span: span.stop - span.start)
        self._rest = rest = np.r_[: largest.start, largest.stop : len(levels)]
        from_rest = pairs[rest]
        self._between = pairs[largest][:, rest] + from_rest[:, largest].T  # B
        if 2 * self._between.nnz > prod(self._between.shape):  # as with firms and years
            self._between = self._between.toarray()
        among = from_rest[:, rest]
        self._among = among + among.T + sparse.diags_array(weights[rest])  # C

    def solve(self, sums: Floats, lengths: Floats) -> Floats:
        """`sums` and the effects are (column, level). `lengths` is (column, fit)."""
        units = lengths[:, self._levels.fits]  # so that one tolerance serves every fit
        right = (sums * reciprocal(units)).T
        own, effects = self._weights[self._largest, None], np.empty_like(right)
        means = right[self._largest] / own
        others = self._conjugate_gradients(right[self._rest] - self._between.T @ means)
        effects[self._rest], effects[self._largest] = others, means - self._between @ others / own
        return np.ascontiguousarray(effects.T * units)

    def slack(self) -> Floats:
        """Random effects, less the solution that gives the same rows: zero on every fitted row."""
        count, own = len(self._levels), self._weights[self._largest, None]
        slack = np.zeros((count, 1))
        random = scramble(self._rest, 0)[:, None] / 2.0**63
        length = np.sqrt(self._weights.sum())
        shift = random - self._conjugate_gradients(self._times(random) / length) * length
        slack[self._rest], slack[self._largest] = shift, -(self._between @ shift) / own
        return slack[:, 0]

    def _times(self, effects: Floats) -> Floats:
        means = self._between @ effects / self._weights[self._largest, None]
        return self._among @ effects - self._between.T @ means

    def _conjugate_gradients(self, right: Floats) -> Floats:
        """For each column of `right` (level, column). One that has converged stands still."""
        diagonal = self._weights[self._rest, None]
        solution, residual = np.zeros_like(right), right.copy()
        direction = residual / diagonal
        size = np.einsum("ij,ij->j", residual, direction)
        for _ in range(MOST_STEPS):
            if not np.isfinite(size).all():
                break
            moving = size > TOLERANCE**2
            if not moving.any():
                return solution
            change = self._times(direction)
            step = np.where(moving, size * reciprocal(np.einsum("ij,ij->j", direction, change)), 0)
            solution += step * direction
            residual -= step * change
            downhill = residual / diagonal
            size, before = np.einsum("ij,ij->j", residual, downhill), size
            direction = downhill + np.where(moving, size * reciprocal(before), 0) * direction
        raise not_converged()
