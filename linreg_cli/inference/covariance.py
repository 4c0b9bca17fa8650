"""The covariance of the coefficients, of the kind that --se or --cluster asks for.

The small-sample factors are those of R's sandwich package, for n rows, k columns and G clusters:
n / (n - k) for HC1 and Newey-West, and G / (G - 1) * (n - 1) / (n - k) for clusters.

Two-way clusters are those of Cameron, Gelbach and Miller (2011): the sum of each way's covariance,
less that of their pairs, each with its own G.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, row_lengths
from linreg_cli.data.known_labels import Labels
from linreg_cli.encoding.limits import check_lags
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.clusters import ClusterScores
from linreg_cli.inference.newey_west import LaggedScores, default_lags
from linreg_cli.inference.sandwich import RowScores
from linreg_cli.options import Modelling
from linreg_cli.residual_pass.residuals import has_residuals
from linreg_cli.residual_pass.totals import Summer, Totals
from linreg_cli.structs import struct

ROUNDING = 1e-10  # of the largest eigenvalue: a negative one within this is zero
LEAST_SIZE = 1e-60  # of the largest column: near 1e-77, its fourth power underflows in a repair
ANY_SCALING = 2  # LAPACK's JOBA = 'F': accurate however rows and columns are scaled
CANCELLED = 1e-7  # of a classic error: the root of what rounding leaves of a zero variance


@struct(kw_only=True)
class Covariance:
    """That of the whitened coefficients is `sd**2 * root @ root.T`, for each fit."""

    kind: str  # classic, hc1, hc3, hac or cluster
    sd: Floats  # NaN where errors are withheld
    df: Floats
    root: Floats | None = None  # None for the identity: classic errors
    lags: Ints | None = None
    clusters_by_way: Ints | None = None  # fit, way
    repaired: Flags | None = None  # whether negative eigenvalues were set to zero

    @property
    def clusters(self) -> Ints | None:
        """Of two ways, the fewer."""
        return None if self.clusters_by_way is None else self.clusters_by_way.min(axis=1)

    def root_in(self, whitening: Floats) -> Floats:
        """A root of the covariance of `whitening @ theta`, where theta is whitened."""
        carried = whitening if self.root is None else whitening @ self.root
        return carried * self.sd[:, None, None]

    @property
    def least_root(self) -> Floats:
        """For each fit: a clustered error under this share of the classic one is only rounding."""
        if self.kind != "cluster" or self.root is None:
            return np.zeros(len(self.sd))
        return CANCELLED * row_lengths(self.root).max(axis=1, initial=1)

    def cancels(self, whitening: Floats) -> Flags:
        """Fit, row of `whitening`: whether its scores sum to zero in every cluster.

        They must where the model has a mean for each cluster, as with one treated state and one
        control. The formula then gives an error of zero, whatever the data.
        """
        if self.kind != "cluster" or self.root is None:
            return np.zeros(whitening.shape[:2], bool)
        least = self.least_root[:, None] * row_lengths(whitening)
        return row_lengths(whitening @ self.root) < least

    def errors_of(self, whitening: Floats) -> Floats:
        """Fit, row: the standard errors of `whitening @ theta`."""
        return np.where(self.cancels(whitening), np.nan, row_lengths(self.root_in(whitening)))


def summers(
    estimate: Estimate, modelling: Modelling, clusters: Mapping[str, Labels]
) -> list[Summer]:
    if clusters:
        return [partial(ClusterScores.of, clusters)]
    if modelling.errors == "hac":
        lags = _lags(estimate, modelling)
        check_lags(lags, estimate.problem.rows, estimate.kept.shape[1])
        return [partial(LaggedScores.of, lags)]
    robust: dict[str, list[Summer]] = {"hc1": [RowScores.hc1], "hc3": [RowScores.hc3]}
    return robust.get(modelling.errors, [])


def classic_covariance(estimate: Estimate) -> Covariance:
    df = np.where(estimate.df > 0, estimate.df, np.nan)
    sd = np.where(estimate.failed | ~estimate.descent.converged, np.nan, estimate.error_sd)
    if estimate.errors_withheld:
        sd = np.full_like(sd, np.nan)
    return Covariance(kind="classic", sd=sd, df=df)


def covariance_of(estimate: Estimate, totals: Totals, modelling: Modelling) -> Covariance:
    kind, rows, (fits, width) = modelling.errors, estimate.problem.rows, estimate.kept.shape
    classic = classic_covariance(estimate)
    if kind == "classic":
        return classic

    sd, df = classic.sd, classic.df
    lags = by_way = repaired = None
    if kind == "cluster":
        middle, by_way = _clustered(totals[ClusterScores], fits)
        if absorbed := estimate.problem.absorbed:
            df = df + absorbed.nested_df  # as in fixest, effects within clusters are not in k
        factor, clusters = (rows - 1) / df, by_way.min(axis=1)
        df = np.where(clusters > 1, clusters - 1, np.nan)
    elif kind == "hac":
        middle, factor, lags = np.zeros((fits, width, width)), rows / df, _lags(estimate, modelling)
        for fit, stretch in totals[LaggedScores].by_fit.items():
            middle[fit] = stretch.total
    else:
        middle, factor = totals[RowScores].products, rows / df if kind == "hc1" else np.ones(fits)
    middle = middle * factor[:, None, None]

    if estimate.problem.absorbed and kind == "cluster":  # the constant's scores are not shown
        middle[:, 0], middle[:, :, 0] = 0, 0
    defined = np.isfinite(middle).all(axis=(1, 2))
    middle[~defined | ~has_residuals(estimate)] = np.eye(width)
    root = root_of(middle)
    if by_way is not None and by_way.shape[1] > 1:
        values = np.linalg.eigvalsh(middle)
        repaired = values[:, 0] < -ROUNDING * np.abs(values[:, -1])
        for fit in np.flatnonzero(repaired).tolist():
            root[fit] = _repaired_root(middle[fit], estimate, fit)
        defined &= values[:, -1] > ROUNDING * np.abs(values[:, 0])  # or no variance is left
        lost = ~np.isfinite(root).all(axis=(1, 2))  # between columns too unlike in size for doubles
        root[lost], defined[lost] = np.eye(width), False
    return Covariance(
        kind=kind,
        sd=np.where(defined, sd, np.nan),
        df=df,
        root=root,
        lags=lags,
        clusters_by_way=by_way,
        repaired=repaired,
    )


def _clustered(scores: ClusterScores, fits: int) -> tuple[Floats, Ints]:
    """The middle with its factors G / (G - 1), and each way's G."""

    def adjusted(way: int | None) -> tuple[Floats, Ints]:
        products, count = scores.products(fits, way)
        return products * (count / (count - 1))[:, None, None], count

    finest, count = adjusted(None)
    if scores.ways == 1:
        return finest, count[:, None]
    middles, counts = zip(*map(adjusted, range(2)), strict=True)
    return middles[0] + middles[1] - finest, np.stack(counts, axis=1)


def _repaired_root(middle: Floats, estimate: Estimate, fit: int) -> Floats:
    """Without the negative eigenvalues of the coefficients' covariance: `vcovCL(fix = TRUE)`.

    That covariance is R M R'. With R = U S W', it has the eigenvalues of S W'M W S. This is graded
    from large to small, so its small eigenvalues survive columns of very different sizes.
    So does S, by Jacobi's SVD (Drmac and Veselic, 2008); the usual one loses what is 1e-16 of it.
    """
    from scipy.linalg.lapack import dgejsv  # slow to load

    own = estimate.kept[fit] & estimate.problem.reported[fit]
    kept = np.ix_(own, own)
    sizes, vectors, *_ = dgejsv(
        estimate.whitening.inverse_root[fit][kept].T, joba=ANY_SCALING, jobr=0, jobp=0
    )
    sizes, right = sizes / sizes[0], vectors.T
    if sizes[-1] < LEAST_SIZE:
        return np.full_like(middle, np.nan)
    graded = right @ middle[kept] @ right.T * np.outer(sizes, sizes)
    root = np.zeros_like(middle)
    root[kept] = right.T @ (root_of(graded[None])[0] / sizes[:, None])
    return root


def root_of(symmetric: Floats, least: float = 0) -> Floats:
    """R with R @ R.T the matrix, once its eigenvalues are raised to `least`."""
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * np.sqrt(values.clip(least))[:, None, :]


def _lags(estimate: Estimate, modelling: Modelling) -> Ints:
    rows = estimate.problem.rows
    return default_lags(rows) if modelling.lags is None else np.full(len(rows), modelling.lags)
