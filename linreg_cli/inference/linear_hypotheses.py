"""The Wald test of L b = r, as `car::linearHypothesis`, for each fit.

The gaps L b - r and the directions L R are found exactly, so coefficients may cancel.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.exact.moments import EXACT_ZERO
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.whitening import whiten
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.inference.covariance import Covariance
from linreg_cli.inference.hypotheses import FTest, wald_test
from linreg_cli.structs import struct


@struct
class Hypothesis:
    """Equations about a model's coefficients, none of which follows from the others."""

    text: str
    weights: list[list[Fraction]]  # L: equation, column
    values: list[Fraction]  # r
    redundant: int  # how many more equations were typed

    def lacking(self, estimate: Estimate) -> Flags:
        """Fit, column: the coefficients that it names, and that the fit has no estimate of."""
        return (np.array(self.weights) != 0).any(axis=0) & ~estimate.kept


def hypothesis_test(estimate: Estimate, covariance: Covariance, hypothesis: Hypothesis) -> FTest:
    directions, gaps = _directions_and_gaps(estimate, hypothesis)
    wanted = np.ones(gaps.ints.shape[:2], bool)
    # Equivalent equations whose directions are orthonormal, however alike the typed ones are.
    apart = whiten(directions @ directions.transposed, wanted)
    mix = apart.transform.transposed
    test = wald_test(
        (mix @ directions).rounded() @ estimate.whitening.polish,
        apart.kept,
        (mix @ gaps).rounded(),
        covariance,
    )
    is_testable = apart.kept.all(axis=1) & ~hypothesis.lacking(estimate).any(axis=1)
    f, p = (np.where(is_testable, each, np.nan) for each in (test.f, test.p))
    return FTest(f, wanted.sum(axis=1), p)


def contrast(
    estimate: Estimate, covariance: Covariance, hypothesis: Hypothesis, level: float
) -> dict[str, Floats]:
    """For one equation: its left side less its right, with an error and an interval."""
    directions, gaps = _directions_and_gaps(estimate, hypothesis)
    is_estimable = ~hypothesis.lacking(estimate).any(axis=1) & estimate.is_testable
    is_defined = is_estimable & (len(hypothesis.values) == 1)
    value = np.where(is_defined, gaps.rounded()[:, 0, 0], np.nan)
    errors = covariance.errors_of(directions.rounded() @ estimate.whitening.polish)
    error = np.where(is_defined, errors[:, 0], np.nan)
    margin = error * t_quantile(covariance.df, 1 - level)
    return {
        "estimate": value,
        "std_error": error,
        "ci_low": value - margin,
        "ci_high": value + margin,
    }


def _directions_and_gaps(estimate: Estimate, hypothesis: Hypothesis) -> tuple[Exact, Exact]:
    """L T (fit, equation, column), where T nearly whitens; and L b - r (fit, equation, 1)."""
    fits = len(estimate.kept)
    weights = _for_each_fit(hypothesis.weights, fits)
    values = _for_each_fit([[value] for value in hypothesis.values], fits)
    gaps = weights @ estimate.optimum - values
    # What descent leaves of a true zero is zero, as it is for a coefficient.
    errors = np.abs(weights.rounded()) @ estimate.whitening.unit_errors[:, :, None]
    noise = EXACT_ZERO * estimate.problem.moments.lengths[:, -1, None, None] * errors
    return weights @ estimate.whitening.transform, gaps.where(np.abs(gaps.rounded()) > noise)


def _for_each_fit(rows: Sequence[Sequence[Fraction]], fits: int) -> Exact:
    denominator = math.lcm(*(each.denominator for row in rows for each in row))
    ints = np.array([[int(each * denominator) for each in row] for row in rows], object)
    return Exact(np.repeat(ints[None], fits, axis=0), denominator)
