"""Ramsey's RESET: the F test for adding the square and the cube of the fitted values, g.

With weights, g is scaled by the root of the weight, as the rows are. Where its mean m dwarfs its
spread, g, g^2 and g^3 are too alike for floats. But the model has g already, so with u = g - m,
the columns g u and g u^2 add just what g^2 and g^3 do. If it has the constant too, u^2 and u^3 do.
"""

from functools import partial

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.whitening import whiten
from linreg_cli.inference.added_columns import IN_THE_MODEL, left_over
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import Summer, SumsByFit, Totals
from linreg_cli.structs import struct


def summer(estimate: Estimate) -> Summer:
    return partial(Ramsey.of, None if _is_plain(estimate) else _Means.of(estimate))


def _is_plain(estimate: Estimate) -> bool:
    return estimate.problem.design.intercept and estimate.problem.encoding.weight is None


@struct(kw_only=True)
class _Means:
    """For each fit, in the target's units."""

    fitted: Floats  # m
    from_centre: Floats  # m, less the target's centre
    factor: Floats  # the added columns are (u + factor) u and (u + factor) u^2

    @staticmethod
    def of(estimate: Estimate) -> "_Means":
        problem, moments = estimate.problem, estimate.problem.moments
        total = (moments.xtx[:, :1] @ estimate.optimum)[:, 0, 0]
        mean = np.nan_to_num(total.over(moments.total_weight))
        return _Means(
            fitted=mean,
            from_centre=mean - problem.basis.centre[:, problem.encoding.target],
            factor=np.where(_has_constant(estimate), 0, mean),
        )


def _has_constant(estimate: Estimate) -> Flags:
    """Whether the scaled columns can add up to one, as a full set of dummies does."""
    problem, weight = estimate.problem, estimate.problem.encoding.weight
    found = np.ones(len(estimate.kept), bool)
    if weight is not None:
        found = problem.extents.low[:, weight] == problem.extents.high[:, weight]
    if problem.design.intercept or not found.any():
        return found
    wanted = estimate.kept.copy()
    wanted[:, 0] = True
    return found & (whiten(problem.moments.xtx, wanted).kept.sum(axis=1) == estimate.rank)


@struct(frozen=False)
class Ramsey(SumsByFit):
    """The sums of the two added columns, z."""

    projections: Floats  # fit, column, 2: W'z
    products: Floats  # fit, 2, 2: z'z
    with_residuals: Floats  # fit, 2: z'e

    @staticmethod
    def of(means: _Means | None, residuals: Residuals) -> "Ramsey":
        segments, projection = residuals.segments, residuals.projection
        centred = factor = residuals.unit_fitted
        if means is not None:
            unit = projection.inverse_range[:, projection.target]
            centred = centred - segments.spread(means.from_centre * unit)
            if residuals.relative_weight is not None:
                root = np.sqrt(residuals.relative_weight)
                centred = centred * root + (root - 1) * segments.spread(means.fitted * unit)
            factor = centred + segments.spread(means.factor * unit)
        added = np.empty((2, len(centred)))
        np.multiply(np.multiply(factor, centred, out=added[0]), centred, out=added[1])
        return Ramsey(
            fits=segments.keys,
            projections=residuals.whitened.cross(added),
            products=segments.cross(added, added),
            with_residuals=segments.cross(residuals.scaled[None], added)[:, 0],
        )


def p_values(estimate: Estimate, totals: Totals, rss: Floats) -> Floats:
    """The square is added first, and then what is new in the cube."""
    sums, df = totals[Ramsey], estimate.df
    whole = sums.products[:, [0, 1], [0, 1]]
    square, cube = left_over(whole, sums.projections).T
    shared = sums.products[:, 0, 1] - np.vecdot(sums.projections[..., 0], sums.projections[..., 1])
    slope = shared / square
    new_in_cube = cube - slope * shared
    is_new = new_in_cube > IN_THE_MODEL * (whole[:, 1] + slope**2 * whole[:, 0])
    new_in_cube = np.where(is_new, new_in_cube, np.inf)
    first, second = sums.with_residuals.T
    gain = first**2 / square + (second - slope * first) ** 2 / new_in_cube
    f = gain / 2 / ((rss - gain).clip(0) / (df - 2))
    if _is_plain(estimate):
        is_known = np.isfinite(square) | np.isfinite(cube)
    else:  # a column that seems to add nothing may only be lost in the rounding of a large mean
        is_known = np.isfinite(square) & np.isfinite(new_in_cube)
    return np.where(is_known, special.fdtrc(2, df - 2, f), np.nan)
