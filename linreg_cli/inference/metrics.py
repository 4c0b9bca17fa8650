"""The metrics of the line that descent reached, as R's `summary`, `AIC` and `BIC` have them."""

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.exact.moments import EXACT_ZERO
from linreg_cli.fitting.estimate import Estimate, residual_sd
from linreg_cli.fitting.problem import Problem
from linreg_cli.inference.covariance import Covariance
from linreg_cli.inference.hypotheses import joint_test
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import SumsByFit
from linreg_cli.structs import struct


@struct(frozen=False)
class AbsoluteErrors(SumsByFit):
    """What the metrics need that is not in the moments."""

    absolute: Floats  # with weights that average 1
    log_weights: Floats

    @staticmethod
    def of(residuals: Residuals) -> "AbsoluteErrors":
        segments, absolute = residuals.segments, np.abs(residuals.of_line_reached)
        log_weights = np.zeros(len(segments.keys))
        if residuals.relative_weight is not None:
            absolute *= residuals.relative_weight
            log_weights = segments.sum(np.log(residuals.rows.weights(residuals.projection.weight)))
        return AbsoluteErrors(segments.keys, segments.sum(absolute), log_weights)


def metrics(estimate: Estimate, covariance: Covariance, sums: AbsoluteErrors) -> dict[str, Floats]:
    problem, rss, df = estimate.problem, estimate.rss, estimate.df
    moments, rows, intercept = problem.moments, problem.rows, int(problem.design.intercept)
    weight, width = moments.total_weight, estimate.kept.shape[1]
    # R² is 1 - left / total. The centred moments are times the weight, so the RSS must be too.
    whole = problem.whole_moments
    total, left = (whole.centred_squares[:, -1], rss * weight) if intercept else (moments.yty, rss)
    r2 = (total - left).over(total)
    adj_r2 = (total * df - left * (rows - intercept)).over(total * df)
    rmse = rss.sqrt() / weight.sqrt()
    f = f_p = np.full(len(rows), np.nan)
    if width > 1:
        f, _, f_p = joint_test(estimate, covariance, list(range(1, width)))
    deviance = rows * (np.log(2 * np.pi / rows) + 2 * np.log(rss.sqrt()) + 1) - sums.log_weights
    parameters = rows - df + 1  # the variance is one
    within = moments.centred_squares[:, -1]
    within_r2 = np.where(estimate.rank > 1, (within - left).over(within), 0)
    figures = {
        "r2": np.where(np.abs(r2) < EXACT_ZERO, 0, r2),  # a line with no slopes explains nothing
        "adj_r2": np.where(np.abs(adj_r2) < EXACT_ZERO, 0, adj_r2),
        **({"within_r2": within_r2} if problem.absorbed else {}),
        "mse": rss.over(weight),
        "rmse": rmse,
        "mae": np.minimum(sums.absolute / rows, rmse),  # rounding could put it above
        "r": _correlation(problem),
        "residual_sd": residual_sd(rss, df),
        "df": df,
        "f": f,
        "f_p": f_p,
        "aic": deviance + 2 * parameters,
        "bic": deviance + np.log(rows) * parameters,
    }
    if estimate.huber:  # these rest on least squares, or on normal noise
        figures |= dict.fromkeys(("adj_r2", "aic", "bic"), np.full(len(rows), np.nan))
        figures["residual_sd"] = estimate.huber.scale
    return figures


def _correlation(problem: Problem) -> Floats:
    """Pearson's, where the one predictor is a number."""
    columns, moments = problem.columns.columns, problem.moments
    if len(columns) != 2 or columns[1][1] or problem.absorbed:
        return np.full(len(problem.groups), np.nan)
    centred = moments.centred([1, 2])
    square = (centred[:, 0, 1] * centred[:, 0, 1]).over(centred[:, 0, 0] * centred[:, 1, 1])
    return np.where(centred.ints[:, 0, 1] < 0, -1, 1) * np.sqrt(square)
