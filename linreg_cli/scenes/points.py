"""The rows that a picture shows."""

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints, scramble
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.residual_pass.residuals import has_residuals
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.scenes.scene import Points

MOST_POINTS, MOST_FLAGGED = 5000, 2000
EXTREME_RESIDUAL = 6


def thinned(sample: Sample, candidates: Flags, flagged: Flags, seed: int) -> Ints:
    """The rows to draw. A flood of flagged ones must not crowd out the rest."""
    notable = flagged | (sample.stands_out & (np.abs(sample.standardised) > EXTREME_RESIDUAL))
    first, others = np.flatnonzero(candidates & notable), np.flatnonzero(candidates & ~notable)
    if len(first) + len(others) > MOST_POINTS:
        cook = np.nan_to_num(sample.cook[first], nan=np.inf)
        first = first[np.lexsort((-cook, ~flagged[first]))[:MOST_FLAGGED]]
    drawn = others[scramble(others, seed).argsort()[: MOST_POINTS - len(first)]]
    return np.sort(np.r_[first, drawn])


def points_of(
    estimate: Estimate, drawn: Sample, flagged: Flags, series: Ints, total: int
) -> Points:
    """The `drawn` rows stand for a `total` of fitted ones."""
    rows, encoding, diverged = drawn.rows, estimate.problem.encoding, estimate.failed.all()
    lines = estimate.optimal_lines if diverged else estimate.lines
    actual, fitted = rows.values[encoding.target], lines.evaluate(rows, drawn.fits).fitted
    measurable = has_residuals(estimate)[drawn.fits]
    is_exact = (estimate.descent.converged | diverged)[drawn.fits] & ~measurable
    standardised = np.where(measurable, drawn.standardised, np.nan)
    if estimate.huber:
        to_scales = np.where(
            estimate.huber.scale > 0, estimate.residual_sd / estimate.huber.scale, np.nan
        )
        standardised *= to_scales[drawn.fits]
    stands_for = np.where(flagged, 1, (total - flagged.sum()) / (~flagged).sum())
    return Points(
        actual=actual,
        fitted=fitted,
        residual=np.where(is_exact, 0, actual - fitted),  # and not the noise of rounding
        standardised=standardised,
        normal_quantile=_normal_quantiles(standardised, stands_for),
        leverage=drawn.leverage,
        cook=np.where(measurable, drawn.cook, np.nan),
        flagged=flagged,
        weight=rows.weights(encoding.weight),
        file=rows.origin.file,
        line=rows.origin.line,
        series=series,
    )


def _normal_quantiles(values: Floats, stands_for: Floats) -> Floats:
    """In a sample, a flagged row stands for itself and any other for many."""
    order = values.argsort()[: np.isfinite(values).sum()]
    rows, quantiles = stands_for[order], np.full(len(values), np.nan)
    quantiles[order] = special.ndtri((rows.cumsum() - rows / 2) / rows.sum())
    return quantiles
