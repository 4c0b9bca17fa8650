"""Wald tests that several coefficients are all zero."""

from typing import NamedTuple

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Floats, Ints, reciprocal
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.covariance import Covariance


class FTest(NamedTuple):
    """For each fit."""

    f: Floats
    df: Ints  # of the numerator
    p: Floats


def joint_test(estimate: Estimate, covariance: Covariance, columns: list[int]) -> FTest:
    """F = (L theta)' inverse(L V L') (L theta) / q.

    theta is the whitened optimum and V its covariance. The q rows of L are orthonormal, and span
    the directions in which theta moves these coefficients.
    """
    whitening, (_, width) = estimate.whitening, estimate.kept.shape
    count = estimate.kept[:, columns].sum(axis=1)
    tested = np.arange(len(columns)) < count[:, None]
    if columns == list(range(columns[0], width)):
        # The whitening is triangular, so the last coefficients vanish just when their twins do.
        directions = np.where(estimate.kept[:, columns, None], np.eye(width)[columns], 0)
    else:
        to_unit = reciprocal(whitening.unit_errors[:, columns, None])
        spanning = np.linalg.svd(whitening.inverse_root[:, columns] * to_unit, full_matrices=False)
        directions = np.where(tested[:, :, None], spanning.Vh, 0)
    scores = (directions @ estimate.whitened_optimum)[:, :, 0] / covariance.sd[:, None]
    if covariance.root is not None:
        vectors, sizes, _ = np.linalg.svd(directions @ covariance.root, full_matrices=False)
        sizes = np.where(sizes > 1e-6 * sizes[:, :1], sizes, np.nan)  # as with too few clusters
        scores = np.where(tested, (scores[:, None, :] @ vectors)[:, 0] / sizes, 0)
    f = np.square(scores).sum(axis=1) / count
    return FTest(f, count, special.fdtrc(count, covariance.df, f))
