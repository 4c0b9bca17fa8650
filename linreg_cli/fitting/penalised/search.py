"""Choose a penalty by cross-validation, from the folds' moments alone.

Each candidate is fitted to all the folds but one, standardised by those rows alone, and its squared
error on the fold that is left comes from that fold's moments.
"""

from collections.abc import Iterator

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, reciprocal
from linreg_cli.exact.moments import Moments, side_by_side
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.estimate import Penalties, PenaltyPath
from linreg_cli.fitting.penalised.active_set import Objective
from linreg_cli.fitting.penalised.proximal import Standardised, ridge_path, shrink
from linreg_cli.fitting.penalised.tail import (
    PathEnd,
    Step,
    follow_tail,
    is_falling,
    three_figures,
)
from linreg_cli.options import AUTO, Modelling
from linreg_cli.structs import struct

CANDIDATES = 101
LASSO_DECADES, WIDE_LASSO_DECADES = 5, 3  # with more columns than rows, less is seldom better
RIDGES = np.geomspace(1e3, 1e-7, CANDIDATES)
RIDGES_BESIDE_A_LASSO = (10.0, 1.0, 0.1, 0.01, 0.001, 0.0)
TANGLED = 1e-4  # a curvature so slight that the smallest candidate may still outweigh it
TOLERANCE = 1e-8
SETTLED = 0.01  # a gradient's distance from the optimum's, as a share of the lasso
VALUES_AT_ONCE, LEAST_AT_ONCE = 20_000, 4  # of theta; and of its penalties


@struct(kw_only=True)
class _Tried:
    """Each array is: path, fit, penalty. The last path has the least ridge."""

    lassos: Floats
    ridges: Floats
    errors: Floats  # the cross-validated MSE, for a target of size 1
    rough: Flags

    @property
    def falling(self) -> Flags:
        """For each fit: the very last candidate is the best, and better than those just before."""
        last = self.errors[-1, :, -1]
        is_best = last <= self.errors.min(axis=(0, 2))
        return is_best & is_falling(self.errors[-1, :, -CANDIDATES // 10], last)


def choose(
    by_fold: Exact, kept: Flags, rows: Ints, modelling: Modelling, keep_path: bool = False
) -> Penalties:
    """`by_fold` is: fit, fold, column, column. The path is that of the first fit."""
    search, fits = _Search(by_fold, kept, rows, modelling), len(rows)
    tried = search.try_candidates(short=search.wide)
    if modelling.lasso == AUTO and (search.wide & tried.falling).any():
        tried = search.try_candidates(short=search.wide & ~tried.falling)

    flat = tried.errors.swapaxes(0, 1).reshape(fits, -1)
    paths, places = np.divmod(flat.argmin(axis=1), CANDIDATES)  # of equals, the largest penalty
    best = paths, np.arange(fits), places
    chosen = {"lasso": tried.lassos[best], "ridge": tried.ridges[best]}
    least, rough, tail = tried.errors[best], tried.rough[best], search.tail(tried)
    for step in tail:
        is_better = step.error < least[step.fits]
        won = step.fits[is_better]
        chosen["lasso"][won], chosen["ridge"][won] = (
            tried.lassos[-1, won, -1],
            tried.ridges[-1, won, -1],
        )
        chosen[search.name][won], least[won] = step.penalty[is_better], step.error[is_better]
        paths[won], rough[won] = len(tried.errors) - 1, False
    return Penalties(
        lasso=chosen["lasso"],
        ridge=chosen["ridge"],
        possible=search.possible,
        rough=rough,
        path=search.first_path(tried, paths[0], tail) if keep_path else None,
    )


class _Search:
    def __init__(self, by_fold: Exact, kept: Flags, rows: Ints, modelling: Modelling) -> None:
        self._by_fold, self._kept, self._rows, self._modelling = by_fold, kept, rows, modelling
        self._folds, intercept = by_fold.ints.shape[1], not modelling.no_intercept
        total = by_fold.sum(axis=1)
        self._moments = Moments(total)
        self._whole = Standardised.of(self._moments, kept, intercept)
        self._training = Standardised.of(
            side_by_side(total[:, None] - by_fold), kept.repeat(self._folds, axis=0), intercept
        )
        # Of the weight: fit, fold.
        self._shares = np.nan_to_num(by_fold[:, :, 0, 0].over(total[:, 0, :1]))
        self.name = "lasso" if modelling.lasso == AUTO else "ridge"
        self.possible = np.count_nonzero(self._shares, axis=1) > 1
        self.wide = kept.sum(axis=1) >= rows

    def try_candidates(self, short: Flags) -> _Tried:
        training, left_out, folds = self._training, side_by_side(self._by_fold), self._folds
        sizes, by_fold = (
            self._whole.target_size[:, 0].repeat(folds, axis=0),
            (len(short), folds, -1),
        )
        lassos, ridges = _candidates(self._whole, short, self._modelling)
        errors, rough = np.empty(lassos.shape), np.empty(lassos.shape, bool)
        for path, penalties in enumerate(zip(lassos, ridges, strict=True)):
            lasso, ridge = (each.repeat(folds, axis=0) for each in penalties)
            for at, theta in _descents(training, lasso, ridge):
                missed = _mean_squared_errors(training, theta, left_out, sizes).reshape(by_fold)
                errors[path, :, at] = np.einsum("fk,fkp->fp", self._shares, missed)
                unsettled = _is_unsettled(training, theta, lasso[:, at], ridge[:, at])
                rough[path, :, at] = unsettled.reshape(by_fold).any(axis=1)
        errors[np.isnan(errors)] = np.inf
        return _Tried(lassos=lassos, ridges=ridges, errors=errors, rough=rough)

    def tail(self, tried: _Tried) -> list[Step]:
        """The steps past the last candidate, for the fits where that may not be far enough."""
        whole, lasso, ridge = self._whole, tried.lassos[-1], tried.ridges[-1]
        is_tangled = ~self.wide & (whole.least_curvature < TANGLED)
        in_doubt = np.flatnonzero(self.possible & (tried.falling | is_tangled))
        if not len(in_doubt):
            return []
        theta, sizes = _thetas(whole, lasso, ridge)[:, :, -1:], whole.target_size[:, 0]
        end = PathEnd(
            objective=Objective.of(self._moments, self._kept, lasso[:, -1], ridge[:, -1]),
            searched=self.name,
            by_fold=self._by_fold,
            rows=self._rows,
            target_size=sizes[:, 0],
            coefficients=(theta * whole.to_slopes)[:, :, 0],
            training_error=_mean_squared_errors(whole, theta, self._moments, sizes)[:, 0],
            error=tried.errors[-1, :, -1],
            falling=tried.falling,
        )
        return list(follow_tail(end, in_doubt))

    def first_path(self, tried: _Tried, path: int, tail: list[Step]) -> PenaltyPath:
        """Where there is just one fit."""
        whole, lasso, ridge = self._whole, tried.lassos[path], tried.ridges[path]
        is_last = path == len(tried.errors) - 1
        tail = [step for step in tail if is_last and np.isfinite(step.error[0])]
        penalties = lasso[0] if self.name == "lasso" else ridge[0]
        errors = np.hstack([tried.errors[path, 0], *(step.error for step in tail)])
        slopes = (_thetas(whole, lasso, ridge) * whole.shares * whole.target_size)[0]
        sds = self._moments.deviations[0, :-1]
        return PenaltyPath(
            name=self.name,
            penalties=np.hstack([penalties, *(step.penalty for step in tail)]),
            slopes=np.column_stack([slopes, *(step.coefficients[0] * sds for step in tail)]),
            rmse=np.sqrt(errors) * whole.target_size.item(0),
            chosen=int(errors.argmin()),
        )


def _candidates(whole: Standardised, short: Flags, modelling: Modelling) -> list[Floats]:
    """The lassos and the ridges: path, fit, penalty. Each path runs from its largest down."""
    if modelling.lasso != AUTO:
        lasso, ridge = (
            np.full((1, len(short), 1), float(modelling.lasso or 0)),
            three_figures(RIDGES),
        )
    else:
        decades = np.where(short, WIDE_LASSO_DECADES, LASSO_DECADES)[:, None]
        largest = np.where(whole.largest_lasso > 0, whole.largest_lasso, 1)[:, None]
        lasso = three_figures(1.01 * largest * 10 ** (-decades * np.linspace(0, 1, CANDIDATES)))
        beside = RIDGES_BESIDE_A_LASSO if modelling.ridge == AUTO else [modelling.ridge or 0]
        ridge = np.array(beside, float)[:, None, None]
    return list(np.broadcast_arrays(lasso, ridge))


def _thetas(problem: Standardised, lasso: Floats, ridge: Floats) -> Floats:
    """Along the whole path: fit, column, penalty."""
    return np.concatenate([theta for _, theta in _descents(problem, lasso, ridge)], axis=2)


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
    training: Standardised, theta: Floats, fold: Moments, sizes: Floats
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
