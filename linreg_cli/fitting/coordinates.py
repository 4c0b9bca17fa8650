"""The coordinates that --scale names, in which descent takes its steps."""

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, pairs, reciprocal
from linreg_cli.exact.moments import Moments
from linreg_cli.fitting.optimum import Optimum
from linreg_cli.structs import struct


@struct
class Coordinates:
    """For columns Z = X @ to_data. A column that is not kept has zeros throughout."""

    xtx: Floats  # Z'Z / n: fit, column, column
    xty: Floats  # Z'y / n: fit, column, 1
    to_data: Floats  # times coefficients on Z, it gives those on X

    def curvatures(self, kept: Flags) -> tuple[Floats, Floats]:
        """Of the loss, in its flattest and its steepest direction: the extreme eigenvalues."""
        ascending = np.linalg.eigvalsh(self.xtx)
        largest = np.where(ascending[:, -1] > 0, ascending[:, -1], 1)
        dropped = np.minimum((~kept).sum(axis=1), kept.shape[1] - 1)  # each adds a zero
        return np.maximum(ascending[np.arange(len(kept)), dropped], 1e-17 * largest), largest


def coordinates_of(optimum: Optimum, scale: str) -> Coordinates:
    moments, kept = optimum.moments, optimum.whitening.kept
    if scale == "standard":
        return standard_coordinates(moments, kept, optimum.intercept)
    if scale == "none":
        return raw_coordinates(moments, kept)
    whitening, root_n = optimum.whitening, moments.total_weight.sqrt()[:, None, None]
    return Coordinates(
        xtx=np.where(pairs(kept), np.eye(kept.shape[1]), 0),
        xty=whitening.coordinates(moments.xtx, optimum.coefficients) * reciprocal(root_n),
        to_data=whitening.inverse_root * root_n,
    )


def raw_coordinates(moments: Moments, kept: Flags) -> Coordinates:
    rows = moments.total_weight[:, None, None]
    return Coordinates(
        xtx=np.where(pairs(kept), np.nan_to_num(moments.xtx.over(rows)), 0),
        xty=np.where(kept[:, :, None], np.nan_to_num(moments.xty.over(rows)), 0),
        to_data=np.where(pairs(kept), np.eye(kept.shape[1]), 0),
    )


def standard_coordinates(moments: Moments, kept: Flags, intercept: bool) -> Coordinates:
    """z = (x - mean) / sd, so that Z'Z / n is the matrix of correlations.

    Without an intercept, centring would change the model, so z = x / (its root mean square).
    """
    if intercept:
        cosines, sizes = moments.correlations, moments.deviations
    else:
        cosines, lengths = moments.matrix.normalised()
        sizes = lengths * reciprocal(moments.total_weight.sqrt())[:, None]
    xtx = np.where(pairs(kept), cosines[:, :-1, :-1], 0)
    xty = np.where(kept[:, :, None], cosines[:, :-1, -1:] * sizes[:, -1:, None], 0)
    inverse = np.where(kept, reciprocal(sizes[:, :-1]), 0)
    to_data = np.eye(kept.shape[1]) * inverse[:, None, :]
    if intercept:
        to_data[:, 0] = -moments.means[:, :-1] * inverse
        xtx[:, 0, 0], xty[:, 0, 0], to_data[:, 0, 0] = 1, moments.means[:, -1], 1
    return Coordinates(xtx, xty, to_data)
