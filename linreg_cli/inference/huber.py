"""What the residual pass adds for Huber's fit: the rows that it trusted least, and their scores."""

from functools import partial

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Origin
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.huber.steps import GAMMA
from linreg_cli.fitting.huber.sums import K
from linreg_cli.inference.sandwich import RowScores
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import Summer
from linreg_cli.structs import struct

ROWS_LISTED = 10  # of each fit
ROUNDING = 1e-12  # of a target: with no scale to go by, a residual within this is none


def summers(estimate: Estimate) -> list[Summer]:
    return [partial(LeastTrusted.of, estimate.huber.scale)] if estimate.huber else []


@struct(frozen=False, kw_only=True)
class LeastTrusted:
    """Each fit's rows that lie furthest past the threshold. Sorted by fit, and then worst first."""

    fits: Ints
    origin: Origin
    residual: Floats
    size: Floats  # of the residual, times the root of the row's own weight
    counts: Ints  # for each fit: all its rows past the threshold

    @staticmethod
    def of(scale: Floats, residuals: Residuals) -> "LeastTrusted":
        rows, projection = residuals.rows, residuals.projection
        root_weight, threshold = np.sqrt(rows.weights(projection.weight)), K * scale[residuals.fits]
        size = np.abs(residuals.raw) * root_weight
        terms = np.abs(rows.values[projection.target]) + np.abs(residuals.fitted)
        rounding = ROUNDING * terms * root_weight
        outside = np.flatnonzero(size > np.where(threshold == 0, rounding, threshold))
        found = LeastTrusted(
            fits=residuals.fits[outside],
            origin=rows.origin.take(outside),
            residual=residuals.raw[outside],
            size=size[outside],
            counts=np.bincount(residuals.fits[outside], minlength=len(scale)),
        )
        found._keep_the_worst()
        return found

    def add(self, later: "LeastTrusted") -> None:
        self.fits, self.size = np.r_[self.fits, later.fits], np.r_[self.size, later.size]
        self.residual = np.r_[self.residual, later.residual]
        self.counts = self.counts + later.counts
        self.origin = Origin.joined([self.origin, later.origin])
        self._keep_the_worst()

    def _keep_the_worst(self) -> None:
        order = np.lexsort((-self.size, self.fits))
        fits = self.fits[order]
        kept = order[np.arange(len(fits)) - fits.searchsorted(fits) < ROWS_LISTED]
        self.fits, self.origin = self.fits[kept], self.origin.take(kept)
        self.residual, self.size = self.residual[kept], self.size[kept]


def clipped_scores(scale: Floats, residuals: Residuals) -> RowScores:
    """As `RowScores.hc3`, with psi in place of the residual, scaled to a mean square of 1."""
    segments, weights = residuals.segments, residuals.rows.weights(residuals.projection.weight)
    psi = (residuals.raw * np.sqrt(weights) / segments.spread(scale)).clip(-K, K)
    left_out = psi * residuals.inflation / np.sqrt(GAMMA)
    return RowScores(segments.keys, residuals.whitened.score_products(left_out))
