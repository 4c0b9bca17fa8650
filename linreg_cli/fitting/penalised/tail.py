"""The tail of a penalty's path: the penalties that are too small for descent in floats.

The powers of a year are so nearly alike that a ridge of 1e-12 still flattens their curve, and on
the way down to it the cross-validated error may stay level for several decades. So a path goes on
while that error is falling, and also while the penalty holds the fit back by more than noise. Each
step is a tenth of the last, or less where nothing can lie between, and is solved exactly.

With no more rows than columns, a lasso's path ends once it keeps more columns than half the rows.
Past there it is fitting noise, and each column that comes in costs an exact solve in every fold.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.exact.moments import side_by_side
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.penalised.active_set import Objective, finish
from linreg_cli.structs import struct

MOST_STEPS, LONGEST_STRIDE = 60, 4  # the stride is in decades
MATERIAL = 1e-3  # a smaller share of an error is not worth a step
NOISE = 4  # times the residuals' variance: the squares that a slope with a t of 2 explains
ROUNDING = 1e-30  # an MSE, for a target of size 1


def is_falling(earlier: Floats, later: Floats) -> Flags:
    """From the errors at two penalties a decade apart."""
    return later < earlier * (1 - MATERIAL)


def three_figures(penalties: Floats) -> Floats:
    """So that the penalty as printed gives the same fit."""
    return np.strings.mod("%.3g", penalties).astype(float)


@struct(kw_only=True)
class PathEnd:
    """Where descent in floats has left each fit. Errors are MSEs, for a target of size 1."""

    objective: Objective  # of all the rows, at the smallest penalty so far
    searched: str  # lasso or ridge
    by_fold: Exact  # fit, fold, column, column
    rows: Ints
    target_size: Floats
    coefficients: Floats  # fit, column
    training_error: Floats
    error: Floats  # cross-validated
    falling: Flags

    def objective_at(self, fits: Ints, penalty: Floats) -> Objective:
        own = self.objective.of_fits(fits)
        if self.searched == "lasso":
            return replace(own, lasso=penalty)
        return replace(own, ridge=penalty)


@struct(kw_only=True)
class Step:
    """For the `fits` that took it."""

    fits: Ints
    penalty: Floats
    error: Floats  # cross-validated; infinite if the penalty is too small to solve for
    coefficients: Floats  # fit, column: of all the rows


def follow_tail(end: PathEnd, fits: Ints) -> Iterator[Step]:
    """The further steps of those `fits` that need any."""
    folds = end.by_fold.ints.shape[1]
    near_limit = _error_near_limit(end, fits)
    going = end.falling[fits] | (end.training_error[fits] > near_limit)
    penalty, error = getattr(end.objective, end.searched)[fits], end.error[fits]
    coefficients = end.coefficients[fits]
    by_training = coefficients[:, None].repeat(folds, axis=1)  # fit, fold, column
    stride = np.ones(len(fits))
    for _ in range(MOST_STEPS):
        if not going.any():
            return
        fits, near_limit, last_error = fits[going], near_limit[going], error[going]
        stride = stride[going]
        penalty = three_figures(penalty[going] / 10**stride)
        objective = end.objective_at(fits, penalty)
        whole, met = finish(objective, coefficients[going])
        coefficients = whole.coefficients.rounded()[:, :, 0]
        met &= ~_fits_noise(end, fits, coefficients)
        if not met.any():
            return
        squares, by_training = _cross_validate(objective, end.by_fold[fits], by_training[going])
        unit = _unit_of_squares(end, fits)
        error = np.where(met, squares.over(unit), np.inf)
        yield Step(fits=fits, penalty=penalty, error=error, coefficients=coefficients)
        held_back = objective.moments.rss_at(whole.coefficients).over(unit) > near_limit
        going = met & (error > ROUNDING) & (held_back | is_falling(last_error, error))
        stride = _next_stride(last_error / 100**stride, error)


def _fits_noise(end: PathEnd, fits: Ints, coefficients: Floats) -> Flags:
    rows = end.rows[fits]
    is_wide_lasso = (end.objective.kept[fits].sum(axis=1) >= rows) & (end.searched == "lasso")
    return is_wide_lasso & (np.count_nonzero(coefficients, axis=1) > rows / 2)


def _next_stride(expected: Floats, error: Floats) -> Floats:
    """An error that is all the penalty's doing falls with its square, as `expected`.

    Whatever else is in the error shows as the difference, so the path may stride down to that.
    """
    other_share = np.abs(error - expected) / error
    return np.nan_to_num(np.floor(-np.log10(other_share) / 2)).clip(1, LONGEST_STRIDE)


def _unit_of_squares(end: PathEnd, fits: Ints) -> Exact:
    size = end.target_size[fits]
    return end.objective.moments.total_weight[fits] * size * size


def _error_near_limit(end: PathEnd, fits: Ints) -> Floats:
    """The training error within which a fit is as close as one with none of this penalty."""
    objective = end.objective_at(fits, np.zeros(len(fits)))
    df = end.rows[fits] - objective.kept.sum(axis=1)
    if (df <= 0).all():  # with no penalty, it would pass through every row
        return np.full(len(fits), np.inf)
    limit, _ = finish(objective, end.coefficients[fits])
    error = objective.moments.rss_at(limit.coefficients).over(_unit_of_squares(end, fits))
    margin = np.maximum(NOISE / df.clip(1), MATERIAL)
    return np.where(df > 0, error * (1 + margin) + ROUNDING, np.inf)


def _cross_validate(objective: Objective, by_fold: Exact, start: Floats) -> tuple[Exact, Floats]:
    """Each fit's squared errors on its folds, and the coefficients: fit, fold, column."""
    fits, folds, width = start.shape
    training = Objective.of(
        side_by_side(objective.moments.matrix[:, None] - by_fold),
        objective.kept.repeat(folds, axis=0),
        objective.lasso.repeat(folds),
        objective.ridge.repeat(folds),
    )
    optimum, _ = finish(training, start.reshape(-1, width))
    squares = side_by_side(by_fold).rss_at(optimum.coefficients)
    summed = Exact(squares.ints.reshape(fits, folds).sum(axis=1), squares.denominator)
    return summed, optimum.coefficients.rounded().reshape(start.shape)
