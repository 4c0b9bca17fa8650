"""Each coefficient's standard error, t test, interval and VIF."""

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Floats
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.covariance import Covariance

VIF_ROUNDING = 4e-15


def t_quantile(df: Floats | float, tails: float) -> Floats:
    """The t that leaves this probability in the two tails together."""
    if np.size(df) == 1:
        return -special.stdtrit(df, tails / 2)
    distinct, at = np.unique(df, return_inverse=True)  # many fits share a few values
    return -special.stdtrit(distinct, tails / 2)[at]


def two_sided_p(t: Floats, df: Floats) -> Floats:
    """scipy gives 0 below 1e-308, where floats go on to 5e-324. There the tail is found by its log:

    p = (1 + t^2 / df)^(-df / 2) * sqrt(1 + df / t^2) / (df / 2 * B(df / 2, 1 / 2)) * series,
    where the series is 2F1(1 / 2, 1; df / 2 + 1; -df / t^2). Its terms fall by about t^2 each.
    """
    p = 2 * special.stdtr(df, -np.abs(t))
    if (tiny := p == 0).any():
        half, ratio = np.broadcast_to(df / 2, p.shape)[tiny], (df / (t * t))[tiny]
        steps = np.arange(8)[:, None]
        series = 1 + np.cumprod(-ratio * (steps + 0.5) / (half + 1 + steps), axis=0).sum(axis=0)
        factor = series * np.sqrt(1 + ratio) / half
        p[tiny] = np.exp(np.log(factor) - half * np.log1p(1 / ratio) - special.betaln(half, 0.5))
    return p


def coefficient_table(
    estimate: Estimate, covariance: Covariance, level: float
) -> dict[str, Floats]:
    """Each array is: fit, column."""
    value = np.where(estimate.kept, estimate.coefficients.rounded()[:, :, 0], np.nan)
    error = np.where(estimate.kept, covariance.errors_of(estimate.whitening.inverse_root), np.nan)
    t = value / error
    margin = error * t_quantile(covariance.df, 1 - level)[:, None]
    return {
        "estimate": value,
        "std_error": error,
        "t": t,
        "p": two_sided_p(t, covariance.df[:, None]),
        "ci_low": value - margin,
        "ci_high": value + margin,
        "vif": variance_inflation(estimate),
    }


def reported_coefficients(
    estimate: Estimate, covariance: Covariance, level: float
) -> tuple[list[str], Floats]:
    """The terms of each fit in turn, and their table: figure, term. NaN where it is not finite."""
    names, (fits, columns) = estimate.problem.columns.names, estimate.problem.reported.nonzero()
    figures = np.array([*coefficient_table(estimate, covariance, level).values()])[:, fits, columns]
    return [names[at] for at in columns.tolist()], np.where(np.isinf(figures), np.nan, figures + 0)


def variance_inflation(estimate: Estimate) -> Floats:
    """VIF_j = inverse(X'X)_jj * sum((x_j - mean)^2); about zero where there is no intercept."""
    problem = estimate.problem
    moments = problem.moments
    lengths = moments.centred_lengths if problem.design.intercept else moments.lengths
    vif = np.square(estimate.whitening.unit_errors * lengths[:, :-1])
    vif[vif < 1 + VIF_ROUNDING] = 1  # as that of a lone predictor is
    vif[:, 0] = np.nan
    return np.where(estimate.kept & (estimate.penalties is None), vif, np.nan)
