"""The steps, in floats, of a round of whitening. Every array's first axis runs over fits."""

from contextlib import suppress

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, diagonal

ALIASED = 1e-14  # a column's residual, as a share of the terms that cancel to give it
NEAR_IDENTITY = 1e-10
UNRESOLVED = 1e-12  # a squared residual that one round in float64 cannot tell from zero


def gram_schmidt(cosines: Floats, least_share: float = 0) -> tuple[Floats, Flags]:
    """X @ result[:, j] is column j less its projection on the earlier ones, scaled to length 1.

    Where that remainder is lost in rounding, it is left unscaled, and later columns ignore it.
    So too if its square is under `least_share` of its terms'. The flags mark the other columns.
    """
    with suppress(np.linalg.LinAlgError):  # mostly none is lost, and LAPACK gives the same at once
        is_there = diagonal(cosines) > 0
        result = np.linalg.inv(np.linalg.cholesky(cosines + identity_on(~is_there)).mT)
        are_clear = UNRESOLVED * np.square(diagonal(result)).max() < 1
        if are_clear and least_share * np.vecdot(result.mT, result.mT).max() < 1:
            return result, is_there
    return _column_by_column(cosines, least_share)


def _column_by_column(cosines: Floats, least_share: float) -> tuple[Floats, Flags]:
    result, trusted = np.zeros_like(cosines), np.zeros_like(cosines)
    squares = diagonal(cosines)
    for j in range(cosines.shape[1]):
        earlier = trusted[:, :j, :j]
        projections = cosines[:, None, j, :j] @ earlier
        remainder = squares[:, j] - np.square(projections).sum(axis=(1, 2))
        result[:, :j, j] = -(earlier @ projections.mT)[:, :, 0]
        result[:, j, j] = 1
        terms = result[:, : j + 1, j]
        resolved = remainder > np.maximum(UNRESOLVED, least_share * np.vecdot(terms, terms))
        result[:, : j + 1, j] /= np.sqrt(np.where(resolved, remainder, 1))[:, None]
        trusted[resolved, : j + 1, j] = result[resolved, : j + 1, j]
    return result, diagonal(trusted) != 0


def cancelled_sizes(transform: Floats, sizes: Floats, noise: Floats) -> Floats:
    """Fit, column: the size of the terms that cancel in each column of X T, with their noise."""
    of_terms = (sizes[:, None, :] @ np.abs(transform))[:, 0]
    return of_terms + np.abs(noise @ transform).sum(axis=1) / ALIASED


def identity_on(columns: Flags) -> Floats:
    return np.where(columns[:, None, :], np.eye(columns.shape[1]), 0)


def first_order_root(error: Floats) -> Floats:
    """The upper triangular P with P'(I + error) P = I, but for terms in error^2."""
    identity = np.eye(error.shape[1])
    return identity - upper_triangle(error) * (1 - identity / 2)


def upper_triangle(matrices: Floats) -> Floats:
    """As `np.triu`, which is slow to start."""
    places = np.arange(matrices.shape[1])
    return np.where(places[:, None] <= places, matrices, 0)


def on_grid(near_one: Floats) -> Floats:
    """Without the bits too small to matter, which lengthen every exact product."""
    return np.rint(near_one * 2.0**52) * 2.0**-52
