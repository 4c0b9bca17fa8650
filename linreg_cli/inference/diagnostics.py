"""Tests of a linear fit's assumptions, and the rules for when a result is worth a finding.

A finding must be clear (a small p) and large (a share of the residual variance).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints, diagonal, pairs
from linreg_cli.fitting.least_squares import LeastSquares
from linreg_cli.inference.covariance import t_quantile
from linreg_cli.residual_pass.residuals import (
    FIRST_CURVE,
    FITTED_2,
    ONE,
    RESET_2,
    RESET_3,
    RESIDUAL,
    SQUARE,
    Evidence,
)

CLEAR = 0.002
CURVE_SHARE = 0.05
VARIANCE_SWING = 0.25
NEIGHBOUR_CORRELATION = 0.2
OUTLIER_SHARE = 0.2
OUTLIER_T = 10  # skewed and heavy-tailed noise reaches the normal limits too often
TANGLED_VIF = 10
IN_THE_MODEL = 1e-9  # a probe with less than this share left over adds nothing new


def measurable(best: LeastSquares) -> Flags:
    """Whether the residuals stand clear of the rounding of the terms that give them."""
    lengths = best.moments.diagonal().sqrt()
    terms = (np.abs(best.coefficients.rounded()[:, :, 0]) * lengths[:, :-1]).sum(axis=1)
    return best.rss.sqrt() > 1e-15 * (terms + lengths[:, -1])


def outlier_limit(rows: Ints, df: Ints) -> Floats:
    """The squared studentised residual beyond which one row is both clear and large."""
    t = np.maximum(OUTLIER_T, -special.stdtrit(df - 1, CLEAR / rows / 2))
    return df * np.maximum(OUTLIER_SHARE, t * t / (t * t + df - 1))


def statistics(evidence: Evidence, rows: Ints, rank: Ints) -> dict[str, Floats]:
    products = evidence.sums["products"]
    rss = products[:, RESIDUAL, RESIDUAL]
    tests = {
        "reset_p": _reset(evidence, rows - rank),
        "breusch_pagan_p": _breusch_pagan(evidence, rows, rank)[0],
        "jarque_bera_p": _jarque_bera(products, rows),
        "durbin_watson": evidence.sums["steps"] / rss,
        "max_cook": evidence.max_cook,
    }
    return {name: np.where(rss > 0, values, np.nan) for name, values in tests.items()}


def _left_over(evidence: Evidence) -> Floats:
    """Each probe's sum of squares once the model's columns have explained what they can."""
    lengths = evidence.sums["lengths"]
    left = lengths - np.square(evidence.sums["explained"]).sum(axis=1)
    return np.where(left > IN_THE_MODEL * lengths, left, np.inf)


def _reset(evidence: Evidence, df: Ints) -> Floats:
    products, explained = evidence.sums["products"], evidence.sums["explained"]
    left = _left_over(evidence)
    square, cube = left[:, RESET_2], left[:, RESET_3]
    shared = products[:, RESET_2, RESET_3] - np.vecdot(
        explained[..., RESET_2], explained[..., RESET_3]
    )
    slope = shared / square
    cube_alone = np.where(
        cube - slope * shared > IN_THE_MODEL * cube, cube - slope * shared, np.inf
    )
    first, second = products[:, RESIDUAL, RESET_2], products[:, RESIDUAL, RESET_3]
    gain = first**2 / square + (second - slope * first) ** 2 / cube_alone
    f = gain / 2 / ((products[:, RESIDUAL, RESIDUAL] - gain).clip(0) / (df - 2))
    return np.where(np.isfinite(square) | np.isfinite(cube), special.fdtrc(2, df - 2, f), np.nan)


def _breusch_pagan(
    evidence: Evidence, rows: Ints, rank: Ints, add_constant: bool = False
) -> tuple[Floats, Floats]:
    """Koenker's p, and how far the fitted variance swings about its mean, as a share of it.

    lmtest takes the columns as they are. With weights or no intercept they lack a constant.
    """
    products, explained = evidence.sums["products"], evidence.sums["explained"]
    variance = products[:, ONE, SQUARE] / rows
    slopes = explained[..., SQUARE] - variance[:, None] * explained[..., ONE]
    fitted, df = np.square(slopes).sum(axis=1), rank - 1
    if add_constant:
        lacking = _left_over(evidence)[:, ONE]
        fitted += np.square(np.vecdot(slopes, explained[..., ONE])) / lacking
        df = df + np.isfinite(lacking)
    total = products[:, SQUARE, SQUARE] - rows * variance**2
    statistic = np.where((df > 0) & (total > 1e-12 * rows), rows * fitted / total, np.nan)
    return special.chdtrc(df, statistic), np.sqrt(fitted / rows) / variance


def _jarque_bera(products: Floats, rows: Ints) -> Floats:
    mean, second = products[:, ONE, RESIDUAL] / rows, products[:, ONE, SQUARE] / rows
    third, fourth = products[:, RESIDUAL, SQUARE] / rows, products[:, SQUARE, SQUARE] / rows
    variance = second - mean**2
    skew = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2
    return np.exp(-rows * (skew**2 + (kurtosis - 3) ** 2 / 4) / 12)


@dataclass(frozen=True)
class Symptom:
    """For each fit: whether it is worth a finding, its p, and its size."""

    found: Flags
    p: Floats
    size: Floats


def curvature(evidence: Evidence, df: Ints) -> tuple[Symptom, Ints]:
    """The share of residual variance that one more power explains, and which curve that is.

    The curve counts from the plan's first; it is negative where only the fitted values bend.
    """
    rss = evidence.sums["products"][:, RESIDUAL, RESIDUAL, None]
    shares = evidence.sums["with_residual"] ** 2 / _left_over(evidence)[:, FITTED_2:] / rss
    shares = np.nan_to_num(shares).clip(0, 1)
    ranks = shares.copy()
    ranks[:, : FIRST_CURVE - FITTED_2] /= 2  # a named column makes the better advice
    ranks *= 1 - 0.1 * np.arange(ranks.shape[1]) / ranks.shape[1]  # and so does a lower power
    best = shares.max(axis=1)
    p = (special.fdtrc(1, df - 1, best / (1 - best) * (df - 1)) * shares.shape[1]).clip(0, 1)
    which = ranks.argmax(axis=1)
    size = shares[np.arange(len(df)), which]
    return Symptom((p < CLEAR) & (best >= CURVE_SHARE), p, size), which - (FIRST_CURVE - FITTED_2)


def unequal_variance(evidence: Evidence, rows: Ints, rank: Ints) -> Symptom:
    p, swing = _breusch_pagan(evidence, rows, rank, add_constant=True)
    return Symptom((p < CLEAR) & (swing >= VARIANCE_SWING), p, swing)


def autocorrelation(evidence: Evidence, rows: Ints, rank: Ints) -> Symptom:
    """The correlation of neighbouring residuals, which a fitted trend biases downward."""
    size = 1 - evidence.sums["steps"] / evidence.sums["products"][:, RESIDUAL, RESIDUAL] / 2
    excess = np.where(size > 0, size, (size + rank / rows).clip(max=0))
    p = 2 * special.ndtr(-np.abs(excess) * np.sqrt(rows))
    return Symptom((p < CLEAR) & (np.abs(size) >= NEIGHBOUR_CORRELATION), p, size)


def tangle(
    best: LeastSquares, rows: Ints, families: Sequence[Sequence[int]]
) -> tuple[Flags, Floats]:
    """For each family of columns: whether the other families all but repeat one, and its VIF."""
    columns = [column for family in families for column in family]
    kept = best.kept[:, columns]
    correlations = best.correlations[0][:, columns][:, :, columns] * pairs(kept)
    at = np.arange(len(columns))
    correlations[:, at, at] = 1 + 1e-12  # keeps it invertible, and so caps a VIF near 1e12
    precision = np.linalg.inv(correlations)
    vifs, start = np.empty((len(rows), len(families))), 0
    for index, family in enumerate(families):
        own = slice(start, start := start + len(family))
        vifs[:, index] = (1 / diagonal(np.linalg.inv(precision[:, own, own]))).max(axis=1)
    by_chance = (rows - 1) / (rows - kept.sum(axis=1) - 1).clip(1e-9)
    return vifs > TANGLED_VIF * by_chance[:, None] ** 1.5, vifs


def drift_margin(
    error_a: Floats, df_a: float, error_b: Floats, df_b: float, tails: float
) -> Floats:
    """How far two independent estimates may differ by chance, by Welch's t."""
    error = np.hypot(error_a, error_b)
    df = 1 / ((error_a / error) ** 4 / df_a + (error_b / error) ** 4 / df_b)
    return np.where(error == 0, 0, t_quantile(df, tails) * error)
