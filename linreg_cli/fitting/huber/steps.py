"""Where to go from a point of Huber's loss, given the sums there.

The loss Q(b, s) = sum(s * rho(r / s)) + s * df * GAMMA / 2 is convex in the coefficients and the
scale together (Huber and Ronchetti 2009, "Robust Statistics", section 7.7).

A move has the shape (fits, columns + 1): the change of the whitened coefficients and then of the
scale, all in units of the present scale. The names are those of `sums.py`.
"""

import math

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, diagonal, pairs, reciprocal
from linreg_cli.fitting.huber.sums import HuberSums, K

_INSIDE = math.erf(K / math.sqrt(2))
_DENSITY = math.exp(-(K**2) / 2) / math.sqrt(2 * math.pi)
GAMMA = _INSIDE + K**2 * (1 - _INSIDE) - 2 * K * _DENSITY  # E[psi(Z)^2], for a normal Z

FLAT = 1e-13  # a curvature that cannot be told from none; with every row inside it is 1
BALANCED = 1e-11  # a pull that is only the rounding of others that cancel
LEAST_RATIO, MOST_RATIO = 1e-6, 4  # of the next scale to this one


def squared_psi(sums: HuberSums) -> Floats:
    return sums.inside_uu + K**2 * (sums.rows - sums.inside)


def gradient_of(sums: HuberSums, rank: Ints) -> Floats:
    """dQ/db = -sum(x psi), and dQ/ds = (df * GAMMA - sum(psi^2)) / 2."""
    of_scale = ((sums.rows - rank) * GAMMA - squared_psi(sums)) / 2
    return np.column_stack([-(sums.inside_xu + sums.outside_pull), of_scale])


def newton_move(sums: HuberSums, kept: Flags, stretch: Floats) -> Floats:
    """To the least Q, were no row to cross the threshold.

    With G = inside_xx, h = inside_xu and g = outside_pull, the new scale is t times this one:

        t^2 = (inside_uu - h'G^-1 h) / (df * GAMMA - K^2 * outside - g'G^-1 g)

    and the coefficients move by G^-1 (h + t g). Where the divisor is not positive, the scale must
    grow. In a direction that no inside row bears on, the move is `stretch` times that of
    reweighting.
    """
    curvatures, axes = _curvatures(sums, kept)
    is_flat = curvatures < FLAT
    inverse = np.where(is_flat, 0, reciprocal(curvatures))
    h, g = (_times(axes.mT, each) for each in (sums.inside_xu, sums.outside_pull))
    left = (sums.inside_uu - (h * h * inverse).sum(axis=1)).clip(0)
    room = (sums.rows - kept.sum(axis=1)) * GAMMA - K**2 * (sums.rows - sums.inside)
    room -= (g * g * inverse).sum(axis=1)
    ratio = np.where(room > 0, np.sqrt(left * reciprocal(room.clip(0))), MOST_RATIO)
    ratio = ratio.clip(LEAST_RATIO, MOST_RATIO)
    along = (h + ratio[:, None] * g) * inverse
    pull = np.where(is_flat & (np.abs(g) > BALANCED), g, 0)
    if pull.any():
        along += stretch[:, None] * _solved(axes.mT @ sums.outside_xx @ axes * pairs(is_flat), pull)
    return np.column_stack([_times(axes, along) * kept, ratio - 1])


def sure_move(sums: HuberSums, kept: Flags) -> Floats:
    """Half of a round of reweighted least squares, and half of Huber's update of the scale.

    Either alone lowers Q (Huber and Ronchetti, section 7.8), so by convexity their mean does.
    """
    reweighted = _solved(sums.inside_xx + sums.outside_xx, sums.inside_xu + sums.outside_pull)
    ratio = np.sqrt(squared_psi(sums) * reciprocal((sums.rows - kept.sum(axis=1)) * GAMMA))
    return np.column_stack([reweighted * kept, ratio - 1]) / 2


def is_flat(sums: HuberSums, kept: Flags) -> Flags:
    """Whether the rows inside leave some coefficient free."""
    return _curvatures(sums, kept)[0][:, 0] < FLAT


def _curvatures(sums: HuberSums, kept: Flags) -> tuple[Floats, Floats]:
    return np.linalg.eigh(sums.inside_xx + np.eye(kept.shape[1]) * ~kept[:, None, :])


def _solved(matrices: Floats, vectors: Floats) -> Floats:
    """Scaled to a unit diagonal first, since the weights of gross rows are tiny."""
    unit = reciprocal(np.sqrt(diagonal(matrices).clip(0)))
    scaled = matrices * unit[:, :, None] * unit[:, None, :]
    inverse: Floats = np.asarray(np.linalg.pinv(scaled, hermitian=True), float)
    return unit * _times(inverse, unit * vectors)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[:, :, None])[:, :, 0]
