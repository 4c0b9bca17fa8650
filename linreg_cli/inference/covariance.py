"""Standard errors, tests and metrics, by R's conventions. What is undefined comes out as NaN."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints, reciprocal, row_lengths
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.least_squares import LeastSquares
from linreg_cli.inference.sandwich import cluster_sums
from linreg_cli.residual_pass.residuals import Evidence, Plan


def residual_sd(rss: Exact, df: Ints) -> Floats:
    return rss.sqrt() / np.sqrt(np.where(df > 0, df, np.nan))


def t_quantile(df: Floats, tails: float) -> Floats:
    """The t that leaves this probability in the two tails together."""
    distinct, at = np.unique(df, return_inverse=True)
    return -special.stdtrit(distinct, tails / 2)[at]


@dataclass(frozen=True)
class Uncertainty:
    """The covariance of the whitened coefficients is `sd**2 * root @ root.T`."""

    sd: Floats
    root: Floats | None  # None for the identity: classic errors
    df: Floats
    clusters: Ints | None = None

    def carry(self, inverse_root: Floats) -> Floats:
        """A root of the covariance in the coordinates that `inverse_root` leads to."""
        carried = inverse_root if self.root is None else inverse_root @ self.root
        return carried * self.sd[:, None, None]


def uncertainty(
    best: LeastSquares, rows: Ints, withheld: Flags, plan: Plan, evidence: Evidence
) -> Uncertainty:
    fits, width = best.kept.shape
    df = np.where(rows > plan.rank, rows - plan.rank, np.nan)
    sd = np.where(withheld, np.nan, residual_sd(best.rss, rows - plan.rank))
    clusters = None
    if plan.errors == "classic":
        return Uncertainty(sd, None, df)
    if plan.errors == "cluster":
        middle, clusters = cluster_sums(evidence.clusters, fits, width)
        middle *= (clusters / (clusters - 1) * (rows - 1) / df)[:, None, None]
        df = np.where(clusters > 1, clusters - 1, np.nan)
    elif plan.errors == "hac":
        middle = np.zeros((fits, width, width))
        for fit, serial in evidence.serial.items():
            middle[fit] = serial.total * rows[fit] / df[fit]
    else:
        middle = evidence.sums["scores"]
        if plan.errors == "hc1":
            middle = middle * (rows / df)[:, None, None]
    defined = np.isfinite(middle).all(axis=(1, 2))
    middle[~defined | (plan.inverse_sd == 0)] = np.eye(width)
    values, vectors = np.linalg.eigh(middle)
    root = vectors * np.sqrt(values.clip(0))[:, None, :]
    return Uncertainty(np.where(defined, sd, np.nan), root, df, clusters)


def coefficient_table(
    best: LeastSquares, reached: Exact, spread: Uncertainty, level: float
) -> dict[str, Floats]:
    estimate = np.where(best.kept, reached.rounded()[:, :, 0], np.nan)
    error = np.where(best.kept, row_lengths(spread.carry(best.inverse_root)), np.nan)
    t = estimate / error
    margin = error * t_quantile(spread.df, 1 - level)[:, None]
    if best.wanted[:, 0].any():
        lengths = best.correlations[1] * best.total_weight.sqrt()[:, None]
    else:
        lengths = best.moments.diagonal().sqrt()
    vif = np.where(best.kept, np.square(best.unit_errors * lengths[:, :-1]).clip(1), np.nan)
    vif[:, 0] = np.nan
    return {
        "estimate": estimate,
        "std_error": error,
        "t": t,
        "p": 2 * special.stdtr(spread.df[:, None], -np.abs(t)),
        "ci_low": estimate - margin,
        "ci_high": estimate + margin,
        "vif": vif,
    }


def joint_test(
    best: LeastSquares, spread: Uncertainty, columns: list[int]
) -> tuple[Floats, Ints, Floats]:
    """Wald's F for these coefficients all being zero: F, its numerator's degrees of freedom, p."""
    width = best.kept.shape[1]
    count = best.kept[:, columns].sum(axis=1)
    if columns == list(range(columns[0], width)):
        # The whitening is triangular, so the last coefficients vanish just when their twins do.
        directions = np.eye(width)[columns] * best.kept[:, columns, None]
    else:
        scaled = best.inverse_root[:, columns] * reciprocal(best.unit_errors[:, columns, None])
        directions = np.linalg.svd(scaled, full_matrices=False)[2]
        directions *= (np.arange(len(columns)) < count[:, None])[:, :, None]
    theta = (2 * np.eye(width) - best.whitening.polish) @ best.whitened.rounded()
    scores = (directions @ theta)[:, :, 0] / spread.sd[:, None]
    if spread.root is not None:
        vectors, sizes, _ = np.linalg.svd(directions @ spread.root, full_matrices=False)
        wanted = np.arange(len(columns)) < count[:, None]
        sizes = np.where(sizes > 1e-6 * sizes[:, :1], sizes, np.nan)  # as with too few clusters
        scores = np.where(wanted, (scores[:, None, :] @ vectors)[:, 0] / sizes, 0)
    f = np.square(scores).sum(axis=1) / count
    return f, count, special.fdtrc(count, spread.df, f)


def metrics(
    best: LeastSquares,
    reached: Exact,
    rows: Ints,
    spread: Uncertainty,
    evidence: Evidence,
    single_predictor: bool,
) -> dict[str, Floats]:
    """The metrics of the line that descent reached."""
    intercept = int(best.wanted[:, 0].any())
    rank, weight = best.kept.sum(axis=1), best.total_weight
    df = rows - rank
    rss = best.rss if reached is best.coefficients else best.rss_at(reached)
    total, left = (best.centred[:, -1, -1], rss * weight) if intercept else (best.yty, rss)
    rmse = rss.sqrt() / weight.sqrt()
    f = f_p = r = np.full(len(rows), np.nan)
    if best.kept.shape[1] > 1:
        f, _, f_p = joint_test(best, spread, list(range(1, best.kept.shape[1])))
    if single_predictor:
        centred = best.centred
        square = (centred[:, 1, 2] * centred[:, 1, 2]).over(centred[:, 1, 1] * centred[:, 2, 2])
        r = np.copysign(np.sqrt(square), best.correlations[0][:, 1, 2])
    deviance = rows * (np.log(2 * np.pi / rows) + 2 * np.log(rss.sqrt()) + 1)
    deviance -= evidence.sums.get("log_weight", 0)
    return {
        "r2": (total - left).over(total),
        "adj_r2": (total * df - left * (rows - intercept)).over(total * df),
        "mse": rss.over(weight),
        "rmse": rmse,
        "mae": np.minimum(evidence.sums["absolute"] / rows, rmse),
        "r": r,
        "residual_sd": residual_sd(rss, df),
        "df": df,
        "f": f,
        "f_p": f_p,
        "aic": deviance + 2 * (rank + 1),
        "bic": deviance + np.log(rows) * (rank + 1),
    }
