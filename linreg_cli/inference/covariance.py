"""The covariance of the coefficients, of the kind that --se or --cluster asks for.

The small-sample factors are those of R's sandwich package, for n rows, k columns and G clusters:
n / (n - k) for HC1 and Newey-West, and G / (G - 1) * (n - 1) / (n - k) for clusters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.encoding.limits import check_lags
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.newey_west import LaggedScores, default_lags
from linreg_cli.inference.sandwich import ClusterScores, RowScores
from linreg_cli.options import Modelling
from linreg_cli.residual_pass.residuals import has_residuals
from linreg_cli.residual_pass.totals import Summer, Totals


@dataclass(frozen=True, kw_only=True)
class Covariance:
    """That of the whitened coefficients is `sd**2 * root @ root.T`, for each fit."""

    kind: str  # classic, hc1, hc3, hac or cluster
    sd: Floats  # NaN where errors are withheld
    df: Floats
    root: Floats | None = None  # None for the identity: classic errors
    lags: Ints | None = None
    clusters: Ints | None = None

    def root_in(self, whitening: Floats) -> Floats:
        """A root of the covariance of `whitening @ theta`, where theta is whitened."""
        carried = whitening if self.root is None else whitening @ self.root
        return carried * self.sd[:, None, None]


def summers(estimate: Estimate, modelling: Modelling, clusters: Sequence[str]) -> list[Summer]:
    if clusters:
        return [partial(ClusterScores.of, clusters[0])]
    if modelling.errors == "hac":
        lags = _lags(estimate, modelling)
        check_lags(lags, estimate.problem.rows, estimate.kept.shape[1])
        return [partial(LaggedScores.of, lags)]
    robust: dict[str, list[Summer]] = {"hc1": [RowScores.hc1], "hc3": [RowScores.hc3]}
    return robust.get(modelling.errors, [])


def covariance_of(estimate: Estimate, totals: Totals, modelling: Modelling) -> Covariance:
    kind, rows, (fits, width) = modelling.errors, estimate.problem.rows, estimate.kept.shape
    df = np.where(estimate.df > 0, estimate.df, np.nan)
    sd = np.where(estimate.failed | ~estimate.descent.converged, np.nan, estimate.residual_sd)
    if kind == "classic":
        return Covariance(kind=kind, sd=sd, df=df)

    lags = clusters = None
    if kind == "cluster":
        middle, clusters = totals[ClusterScores].products(fits)
        factor = clusters / (clusters - 1) * (rows - 1) / df
        df = np.where(clusters > 1, clusters - 1, np.nan)
    elif kind == "hac":
        middle, factor, lags = np.zeros((fits, width, width)), rows / df, _lags(estimate, modelling)
        for fit, stretch in totals[LaggedScores].by_fit.items():
            middle[fit] = stretch.total
    else:
        middle, factor = totals[RowScores].products, rows / df if kind == "hc1" else np.ones(fits)
    middle = middle * factor[:, None, None]

    defined = np.isfinite(middle).all(axis=(1, 2))
    middle[~defined | ~has_residuals(estimate)] = np.eye(width)
    sd = np.where(defined, sd, np.nan)
    return Covariance(kind=kind, sd=sd, df=df, root=root_of(middle), lags=lags, clusters=clusters)


def root_of(symmetric: Floats, least: float = 0) -> Floats:
    """R with R @ R.T the matrix, once its eigenvalues are raised to `least`."""
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * np.sqrt(values.clip(least))[:, None, :]


def _lags(estimate: Estimate, modelling: Modelling) -> Ints:
    rows = estimate.problem.rows
    return default_lags(rows) if modelling.lags is None else np.full(len(rows), modelling.lags)
