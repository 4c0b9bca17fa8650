"""How often a row of data would match some figures by chance."""

import math

import numpy as np

from linreg_cli.data.arrays import Floats

# A match's odds are its chance, times the number of places tried, times a factor for its label.
# Both limits were set by the simulations in tests/reading/test_totals.py.
DOUBTFUL, CERTAIN = 3e-3, 1e-5
HEAVIEST_TAIL = 5  # degrees of freedom: data has more wild rows than a normal curve allows


def chance_of_match(figures: Floats, windows: Floats, others: Floats) -> float:
    """That a row like `others` (column, row) falls within these windows about `figures`.

    Rows are taken to follow a multivariate t distribution on a log-like scale, which suits
    ratings, counts and skewed amounts alike. The chance is a product over the columns, each given
    those before it, so a column that follows from another proves nothing more:

        density(z[0]) * window[0] / L[0, 0] * prod(min(1, density(0) * window[j] / L[j, j]))

    where L is the Cholesky factor of the rows' covariance. The coarsest column comes first.
    """
    count = others.shape[1]
    if count < 2:
        return 1
    unit = _linear_range(others)
    scaled, point = np.arcsinh(others / unit[:, None]), np.arcsinh(figures / unit)
    widths = windows / np.hypot(figures, unit)  # on that scale
    order = np.argsort(-widths)
    centre = scaled.mean(axis=1)
    # QR gives the Cholesky factor's diagonal, and does not mind columns that repeat each other.
    spread = np.zeros(len(order))
    diagonal = np.diagonal(np.linalg.qr((scaled - centre[:, None])[order].T, mode="r"))
    spread[: len(diagonal)] = np.abs(diagonal) * math.sqrt((1 + 1 / count) / (count - 1))
    first = order[0]
    spread[0] = max(spread[0], widths[first])
    z = np.zeros(len(order))
    z[0] = (point[first] - centre[first]) / spread[0]
    df = min(count - 1, HEAVIEST_TAIL)
    density = 0.4 * (1 + z**2 / df) ** (-(df + 1) / 2)
    return float(np.fmin(1, density * widths[order] / spread).prod())


def chance_in_a_series(figures: Floats, windows: Floats, parts: Floats) -> float:
    """That sizes which double, or grow by any steady factor, match: each is near the sum so far."""
    largest = np.sort(np.abs(np.column_stack([parts, figures])), axis=1)[:, -5:]
    growth = np.diff(np.log(largest), axis=1)
    unsteadiness = growth.std(axis=1)
    if not (unsteadiness < 0.2 * growth.mean(axis=1)).all():
        return 0
    return float(np.fmin(1, windows / np.abs(figures) / unsteadiness).prod())


def _linear_range(values: Floats) -> Floats:
    """For each column, the size below which its scale is linear, so that 0 has a place on it."""
    sizes = np.abs(values)
    smallest = sizes.min(axis=1, where=sizes > 0, initial=np.inf)
    unit = np.where(values.min(axis=1) < 0, sizes.mean(axis=1), smallest)
    return np.where(np.isfinite(unit), unit, 1)
