"""Each coefficient's standard error, t test, interval and VIF."""

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Floats, row_lengths
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.covariance import Covariance


def t_quantile(df: Floats, tails: float) -> Floats:
    """The t that leaves this probability in the two tails together."""
    distinct, at = np.unique(df, return_inverse=True)
    return -special.stdtrit(distinct, tails / 2)[at]


def coefficient_table(
    estimate: Estimate, covariance: Covariance, level: float
) -> dict[str, Floats]:
    """Each array is: fit, column."""
    value = np.where(estimate.kept, estimate.coefficients.rounded()[:, :, 0], np.nan)
    root = covariance.root_in(estimate.whitening.inverse_root)
    error = np.where(estimate.kept, row_lengths(root), np.nan)
    t = value / error
    margin = error * t_quantile(covariance.df, 1 - level)[:, None]
    return {
        "estimate": value,
        "std_error": error,
        "t": t,
        "p": 2 * special.stdtr(covariance.df[:, None], -np.abs(t)),
        "ci_low": value - margin,
        "ci_high": value + margin,
        "vif": _variance_inflation(estimate),
    }


def _variance_inflation(estimate: Estimate) -> Floats:
    """VIF_j = inverse(X'X)_jj * sum((x_j - mean)^2); about zero where there is no intercept."""
    problem = estimate.problem
    lengths = problem.moments.lengths
    if problem.design.intercept:
        lengths = problem.moments.deviations * problem.moments.total_weight.sqrt()[:, None]
    vif = np.square(estimate.whitening.unit_errors * lengths[:, :-1]).clip(1)
    vif[:, 0] = np.nan
    return np.where(estimate.kept & (estimate.penalties is None), vif, np.nan)
