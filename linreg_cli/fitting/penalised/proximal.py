"""Descent on a penalised loss, in floats and on standardised columns.

Whitening would mix the columns, and so lose the lasso's zeros. Here theta has the shape
(fits, columns, penalties), so that many penalties descend side by side.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import repeat

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, diagonal, reciprocal
from linreg_cli.exact.moments import Moments
from linreg_cli.fitting.coordinates import standard_coordinates
from linreg_cli.fitting.descent import descend, least_squares_gradient
from linreg_cli.fitting.gram_schmidt import ALIASED
from linreg_cli.structs import struct

MOST_EPOCHS = 5000
NEWTON_EPOCHS = 3  # one arrives, and the others mend its rounding


def varying(moments: Moments) -> Flags:
    """Fit, column. A constant column has no SD, so no penalty can settle its coefficient."""
    lengths = moments.centred_lengths
    return (lengths > 4 * ALIASED * moments.lengths)[:, :-1]


@struct(kw_only=True)
class Standardised:
    """The slopes' problem, for a target of size 1. An intercept is left at zero."""

    xtx: Floats  # fit, column, column
    xty: Floats  # fit, column, 1
    to_slopes: Floats  # as xty: times theta, the coefficients in the data's units
    shares: Floats  # as xty: a column's SD over its scale, which is 1 if it is centred
    target_size: Floats  # fit, 1, 1
    origin: Floats  # fit, column of [X y]: the point that the line passes through

    @staticmethod
    def of(moments: Moments, kept: Flags, intercept: bool) -> "Standardised":
        slopes = kept & varying(moments) if intercept else kept
        coordinates = standard_coordinates(moments, slopes, intercept)
        origin = moments.means if intercept else np.zeros_like(moments.means)
        size = np.hypot(moments.deviations[:, -1], moments.means[:, -1] - origin[:, -1])
        size = np.where(size > 0, size, 1)[:, None, None]
        to_slopes = np.where(slopes, diagonal(coordinates.to_data), 0)[:, :, None]
        return Standardised(
            xtx=coordinates.xtx,
            xty=np.where(slopes[:, :, None], coordinates.xty / size, 0),
            to_slopes=to_slopes * size,
            shares=to_slopes * moments.deviations[:, :-1, None],
            target_size=size,
            origin=origin,
        )

    @cached_property
    def rate(self) -> Floats:
        """Fit, 1, 1: one over the steepest curvature."""
        return 1 / np.linalg.eigvalsh(self.xtx)[:, -1:, None].clip(1)

    @property
    def least_curvature(self) -> Floats:
        """For each fit, among its slopes: near 0 where some columns nearly repeat others."""
        unused = np.where(self.to_slopes == 0, np.eye(self.xtx.shape[1]), 0)
        return np.asarray(np.linalg.eigvalsh(self.xtx + unused)[:, 0], float)

    @property
    def largest_lasso(self) -> Floats:
        """For each fit, the lasso from which every slope is zero."""
        return (np.abs(self.xty) * reciprocal(self.shares) * self.target_size).max(axis=(1, 2))

    def thresholds(self, lasso: Floats) -> Floats:
        """From (fit, penalty): how steep the loss must be for each coefficient to leave zero."""
        return lasso[:, None, :] * self.shares / self.target_size

    def curvatures(self, ridge: Floats) -> Floats:
        """From (fit, penalty): what it adds to the diagonal of X'X / n."""
        return ridge[:, None, :] * self.shares**2


class ProximalSteps:
    """A step rule: FISTA (Beck and Teboulle, 2009), restarted as by O'Donoghue and Candès (2015).

    Step down the gradient of the MSE, shrink toward zero, and then run on by momentum:

        shrunk = soft_threshold(theta - rate * gradient, rate * lasso) / (1 + rate * ridge)
        theta = shrunk + k / (k + 3) * (shrunk - the last shrunk)

    where k counts the steps since momentum last pointed uphill.
    """

    def __init__(self, start: Floats, rate: Floats, thresholds: Floats, curvatures: Floats) -> None:
        self.shrunk = start  # the answer so far: unlike theta, it has exact zeros
        self._rate, self._cut, self._divisor = rate, rate * thresholds, 1 + rate * curvatures
        self._run = np.zeros_like(start[:, :1])

    def __call__(self, theta: Floats, gradient: Floats) -> Floats:
        stepped = theta - self._rate * gradient
        shrunk = (stepped - stepped.clip(-self._cut, self._cut)) / self._divisor
        moved, step = shrunk - self.shrunk, theta - shrunk
        uphill = np.einsum("fcp,fcp->fp", step, moved)[:, None] > 0
        self.shrunk, self._run = shrunk, np.where(uphill, 0, self._run + 1)
        return step - self._run / (self._run + 3) * moved


def shrink(
    problem: Standardised,
    start: Floats,
    lasso: Floats,
    ridge: Floats,
    tolerance: float,
    record: Callable[[Floats], None] | None = None,
) -> tuple[Floats, int]:
    """Theta for each of the penalties (fit, penalty), and the epochs that it took."""
    rule = ProximalSteps(start, problem.rate, problem.thresholds(lasso), problem.curvatures(ridge))
    gradients = repeat(least_squares_gradient(problem.xtx, problem.xty), MOST_EPOCHS)
    record_shrunk = (lambda _theta: record(rule.shrunk)) if record else None
    _, epochs = descend(start, gradients, rule, tolerance, record_shrunk)
    return rule.shrunk, epochs


def ridge_path(problem: Standardised, ridge: Floats) -> Floats:
    """Theta for each ridge (fit, penalty). With no zeros to keep, descent may whiten.

    For G = X'X / n and the shares S, one V makes V'(G + S^2) V = I and V'S^2 V = diag(m). So it
    serves every ridge r:  inverse(G + r S^2) = V diag(1 / (1 + (r - 1) m)) V'.
    """
    squares = problem.shares**2
    values, vectors = np.linalg.eigh(problem.xtx + np.eye(squares.shape[1]) * squares)
    root = vectors * reciprocal(np.sqrt(np.where(values > 1e-12, values, 0)))[:, None, :]
    penalised, turn = np.linalg.eigh(root.mT @ (squares * root))
    axes, rates = root @ turn, 1 / (1 + (ridge[:, None, :] - 1) * penalised[:, :, None])
    curvatures = problem.curvatures(ridge)

    def gradient(theta: Floats) -> Floats:
        return problem.xtx @ theta - problem.xty + curvatures * theta

    def whitened_steps(_theta: Floats, slope: Floats) -> Floats:
        return axes @ (rates * (axes.mT @ slope))

    return descend(np.zeros_like(rates), repeat(gradient, NEWTON_EPOCHS), whitened_steps, 0)[0]
