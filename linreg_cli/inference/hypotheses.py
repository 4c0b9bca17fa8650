"""Wald tests of several coefficients at once.

The coefficients are b = R theta, where theta is whitened and has the covariance sd^2 S S'. A
hypothesis L b = 0 says that theta has no part in the directions D that the rows of L R span. So

    F = |z|^2 / (sd^2 q),  where z is the shortest solution of (D S) z = D theta

and q is the number of directions. With classic errors S is the identity.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints, reciprocal
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.whitening import whiten
from linreg_cli.inference.covariance import Covariance
from linreg_cli.terms.design import BoundTerm

ROUNDING = 1e-15  # of the target's length
SINGULAR = 1e-6  # of the largest singular value, as when there are too few clusters


class FTest(NamedTuple):
    """For each fit."""

    f: Floats
    df: Ints  # of the numerator
    p: Floats


def term_test(estimate: Estimate, covariance: Covariance, term: BoundTerm) -> FTest:
    """Type II, as `car::Anova`: after all the other terms but the interactions that contain it.

    Unlike a test of its coefficients alone, that does not depend on the base levels.
    """
    sources = estimate.problem.columns.terms
    own = [at for at, source in enumerate(sources) if source is term]
    containing = [at for at, source in enumerate(sources) if set(term) < set(source)]
    directions, used = _beyond_the_rest(estimate, sorted([*own, *containing]))
    z = _shortest(directions, used, directions @ estimate.whitened_optimum, covariance)
    count = used.sum(axis=1)
    if containing:
        ignored, is_ignored = _beyond_the_rest(estimate, containing)
        explained = _spanning(ignored, is_ignored, covariance)
        z, count = z - explained.mT @ (explained @ z), count - is_ignored.sum(axis=1)
    return _f_test(z, count, covariance)


def term_sum_of_squares(estimate: Estimate, term: BoundTerm) -> Floats:
    """By how much the term lowers the residual sum of squares, in its Type II test."""
    unit = np.where(estimate.is_testable, 1, np.nan)
    test = term_test(estimate, Covariance(kind="classic", sd=unit, df=unit), term)
    squares, noise = test.f * test.df, ROUNDING * estimate.problem.moments.lengths[:, -1]
    is_exact = estimate.optimal_rss.ints == 0  # then rounding is all that an idle term explains
    return np.where(is_exact & (np.sqrt(squares) < noise), 0, squares)


def joint_test(estimate: Estimate, covariance: Covariance, columns: list[int]) -> FTest:
    """That these coefficients are all zero."""
    directions, used = _directions(estimate, columns)
    z = _shortest(directions, used, directions @ estimate.whitened_optimum, covariance)
    return _f_test(z, used.sum(axis=1), covariance)


def wald_test(directions: Floats, used: Flags, gaps: Floats, covariance: Covariance) -> FTest:
    """For directions (fit, direction, column) that need only be nearly orthonormal."""
    spread = directions if covariance.root is None else directions @ covariance.root
    z = shortest_solution(spread, used, gaps, covariance.least_root[:, None])
    return _f_test(z, used.sum(axis=1), covariance)


def _f_test(z: Floats, count: Ints, covariance: Covariance) -> FTest:
    f = np.square(z[:, :, 0] / covariance.sd[:, None]).sum(axis=1) / count
    f = np.where(count > 0, f, np.nan)
    return FTest(f, count, special.fdtrc(count, covariance.df, f))


def _beyond_the_rest(estimate: Estimate, columns: list[int]) -> tuple[Floats, Flags]:
    """As `_directions`, but only those that the other columns cannot reach, even aliased ones.

    A region adds nothing to its states, although it is the states that are reported as aliased.
    """
    rest = estimate.problem.columns.wanted & ~estimate.failed[:, None]
    rest[:, columns] = False
    repeats_these = estimate.whitening.null_space[:, columns].any(axis=1)
    if not (rest & repeats_these).any():
        return _directions(estimate, columns)
    moments, at = estimate.problem.moments, np.flatnonzero(rest.any(axis=0))
    noise = None if moments.noise is None else moments.noise[:, :, at]
    smaller = whiten(moments.xtx[:, at[:, None], at], rest[:, at], noise)
    if (smaller.kept.sum(axis=1) == estimate.rank).all():  # they reach everything
        return np.zeros((len(rest), 1, rest.shape[1])), np.zeros((len(rest), 1), bool)
    on_all = np.zeros((*rest.shape, len(at)), object)
    on_all[:, at] = smaller.transform.ints
    reached = estimate.whitening.coordinates(
        moments.xtx, Exact(on_all, smaller.transform.denominator)
    )
    reached = reached @ smaller.polish  # orthonormal columns
    projection = np.eye(rest.shape[1]) * estimate.kept[:, None, :] - reached @ reached.mT
    _, sizes, directions = np.linalg.svd(projection, hermitian=True)
    directions[rest[:, 0], :, 0] = 0  # the constant is among the rest
    used = sizes > 0.5  # each is 1 or 0
    return np.where(used[:, :, None], directions, 0), used


def _directions(estimate: Estimate, columns: list[int]) -> tuple[Floats, Flags]:
    """D (fit, direction, column) with orthonormal rows; and which rows each fit uses."""
    whitening, kept = estimate.whitening, estimate.kept[:, columns]
    if columns == list(range(columns[0], estimate.kept.shape[1])):
        # R is triangular, so the last coefficients vanish just when their whitened twins do.
        order = np.argsort(~kept, axis=1, kind="stable")
        directions = np.eye(estimate.kept.shape[1])[np.array(columns)[order]]
    else:
        to_unit = reciprocal(whitening.unit_errors[:, columns, None])
        directions = np.linalg.svd(whitening.inverse_root[:, columns] * to_unit, False).Vh
        directions[:, :, : columns[0]] = 0  # as in R; rounding here would let in a huge mean
    used = np.arange(len(columns)) < kept.sum(axis=1, keepdims=True)
    return np.where(used[:, :, None], directions, 0), used


def _shortest(directions: Floats, used: Flags, gaps: Floats, covariance: Covariance) -> Floats:
    """z (fit, column, 1), for which (D S) z = gaps. NaN where D S is singular."""
    if covariance.root is None:
        return directions.mT @ gaps
    return shortest_solution(
        directions @ covariance.root, used, gaps, covariance.least_root[:, None]
    )


def shortest_solution(
    spread: Floats, used: Flags, gaps: Floats, least: Floats | float = 0
) -> Floats:
    """Of spread @ z = gaps, where the used rows are of about one length.

    NaN if it is singular, or has a singular value under `least` (fit, 1).
    """
    left, sizes, right = np.linalg.svd(spread, full_matrices=False)
    sizes = np.where(sizes > np.maximum(SINGULAR * sizes[:, :1], least), sizes, np.nan)
    return right.mT @ np.where(used[:, :, None], left.mT @ gaps / sizes[:, :, None], 0)


def _spanning(directions: Floats, used: Flags, covariance: Covariance) -> Floats:
    """Orthonormal rows that span those of D S."""
    if covariance.root is None:
        return directions
    right = np.linalg.svd(directions @ covariance.root, full_matrices=False).Vh
    return np.where(used[:, :, None], right, 0)
