"""Choose a penalty by cross-validation, from the folds' moments alone.

Each candidate is fitted to all the folds but one, standardised by those rows alone, and its squared
error on the fold that is left comes from that fold's moments.
"""

from collections.abc import Iterator

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, reciprocal
from linreg_cli.exact.cross_products import CrossProducts
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.estimate import Penalties, PenaltyPath
from linreg_cli.fitting.penalised.proximal import Standardised, ridge_path, shrink
from linreg_cli.options import AUTO, Modelling

CANDIDATES = 101
LASSO_DECADES, WIDE_LASSO_DECADES = 5, 3  # with more columns than rows, less only fits noise
RIDGES = np.geomspace(1e3, 1e-7, CANDIDATES)
RIDGES_BESIDE_A_LASSO = (10.0, 1.0, 0.1, 0.01, 0.001, 0.0)
TOLERANCE = 1e-8
SETTLED = 0.01  # a gradient's distance from the optimum's, as a share of the lasso
VALUES_AT_ONCE, LEAST_AT_ONCE = 20_000, 4  # of theta; and of its penalties


def choose(
    by_fold: Exact, kept: Flags, wide: Flags, modelling: Modelling, keep_path: bool = False
) -> Penalties:
    """`by_fold` is: fit, fold, column, column. The path is that of the first fit."""
    fits, folds = by_fold.ints.shape[:2]
    intercept = not modelling.no_intercept
    total = Exact(by_fold.ints.sum(axis=1), by_fold.denominator)
    whole = Standardised.of(CrossProducts(total), kept, intercept)
    left_out = _side_by_side(by_fold)
    training = Standardised.of(
        _side_by_side(total[:, None] - by_fold), kept.repeat(folds, axis=0), intercept
    )
    sizes = whole.target_size[:, 0].repeat(folds, axis=0)
    shares = np.nan_to_num(by_fold[:, :, 0, 0].over(total[:, 0, :1]))  # of the weight: fit, fold

    lassos, ridges = _candidates(whole, wide, modelling)  # path, fit, penalty
    errors, rough = np.empty(lassos.shape), np.empty(lassos.shape, bool)
    for path, penalties in enumerate(zip(lassos, ridges, strict=True)):
        lasso, ridge = (each.repeat(folds, axis=0) for each in penalties)
        for at, theta in _descents(training, lasso, ridge):
            missed = _mean_squared_errors(training, theta, left_out, sizes)
            errors[path, :, at] = np.einsum("fk,fkp->fp", shares, missed.reshape(fits, folds, -1))
            unsettled = _is_unsettled(training, theta, lasso[:, at], ridge[:, at])
            rough[path, :, at] = unsettled.reshape(fits, folds, -1).any(axis=1)

    flat = np.nan_to_num(errors, nan=np.inf).swapaxes(0, 1).reshape(fits, -1)
    paths, steps = np.divmod(flat.argmin(axis=1), CANDIDATES)  # of equals, the largest penalty
    best, drawn = (paths, np.arange(fits), steps), None
    if keep_path:
        lasso, ridge = lassos[paths[0]], ridges[paths[0]]
        thetas = np.concatenate([theta for _, theta in _descents(whole, lasso, ridge)], axis=2)
        drawn = PenaltyPath(
            name="lasso" if modelling.lasso == AUTO else "ridge",
            penalties=(lasso if modelling.lasso == AUTO else ridge)[0],
            slopes=(thetas * whole.shares * whole.target_size)[0],
            rmse=np.sqrt(errors[paths[0], 0]) * sizes[0],
            chosen=int(steps[0]),
        )
    return Penalties(
        lasso=lassos[best],
        ridge=ridges[best],
        possible=np.count_nonzero(shares, axis=1) > 1,
        rough=rough[best],
        path=drawn,
    )


def _side_by_side(by_fold: Exact) -> CrossProducts:
    return CrossProducts(Exact(np.concatenate(by_fold.ints), by_fold.denominator))


def _candidates(whole: Standardised, wide: Flags, modelling: Modelling) -> list[Floats]:
    """The lassos and the ridges: path, fit, penalty. Each path runs from its largest down."""
    if modelling.lasso != AUTO:
        lasso, ridge = np.full((1, len(wide), 1), float(modelling.lasso or 0)), _short(RIDGES)
    else:
        decades = np.where(wide, WIDE_LASSO_DECADES, LASSO_DECADES)[:, None]
        largest = np.where(whole.largest_lasso > 0, whole.largest_lasso, 1)[:, None]
        lasso = _short(1.01 * largest * 10 ** (-decades * np.linspace(0, 1, CANDIDATES)))
        beside = RIDGES_BESIDE_A_LASSO if modelling.ridge == AUTO else [modelling.ridge or 0]
        ridge = np.array(beside, float)[:, None, None]
    return list(np.broadcast_arrays(lasso, ridge))


def _short(values: Floats) -> Floats:
    """To three figures, so that the penalty as printed gives the same fit."""
    return np.strings.mod("%.3g", values).astype(float)


def _descents(
    problem: Standardised, lasso: Floats, ridge: Floats
) -> Iterator[tuple[slice, Floats]]:
    """Theta for a stretch of the path at a time. Each starts where the last one ended."""
    if not lasso.any():
        yield slice(None), ridge_path(problem, ridge)
        return
    theta, count = (
        np.zeros_like(problem.xty),
        max(LEAST_AT_ONCE, VALUES_AT_ONCE // problem.xty.size),
    )
    for first in range(0, CANDIDATES, count):
        at = slice(first, first + count)
        start = theta[:, :, -1:].repeat(lasso[:, at].shape[1], axis=2)
        theta, _ = shrink(problem, start, lasso[:, at], ridge[:, at], TOLERANCE)
        yield at, theta


def _mean_squared_errors(
    training: Standardised, theta: Floats, fold: CrossProducts, sizes: Floats
) -> Floats:
    """Fit, penalty, in units of `sizes` squared: the residuals' variance plus their mean squared.

    A residual is [x y] @ [-b 1], with x and y measured from the training rows' origin.
    """
    slopes = theta * training.to_slopes
    weights = np.concatenate([-slopes, np.ones_like(slopes[:, :1])], axis=1) / sizes[:, :, None]
    mean = np.einsum("fc,fcp->fp", fold.means - training.origin, weights)
    scaled = weights * fold.deviations[:, :, None]
    return np.einsum("fcp,fcp->fp", scaled, fold.correlations @ scaled).clip(0) + mean**2


def _is_unsettled(problem: Standardised, theta: Floats, lasso: Floats, ridge: Floats) -> Flags:
    """Fit, penalty: whether the lasso's optimality conditions are far from holding."""
    gradient = problem.xtx @ theta - problem.xty + problem.curvatures(ridge) * theta
    pulls = -gradient * reciprocal(thresholds := problem.thresholds(lasso))
    gaps = np.where(theta == 0, np.abs(pulls) - 1, np.abs(pulls - np.sign(theta)))
    return np.any((gaps > SETTLED) & (thresholds > 0), axis=1)
