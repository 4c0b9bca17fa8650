"""A quick ceiling on leverage, which spares most rows of a wide model the p^2 steps of finding it.

A row's leverage is h = w'H w, for its working columns w and the inverse H of their X'X. With
s = sqrt(diag(H)) and the correlations C = H / (s s'), and since |a b| <= (a^2 + b^2) / 2,

    h <= sum(reach[j] * w[j]^2), where reach[j] = s[j]^2 * sum(|C[j, k]| for every k)

The ceiling only chooses rows. Each figure comes from the leverage itself.
"""

import numpy as np

from linreg_cli.data.arrays import Floats, reciprocal

WIDE = 96  # columns; with fewer, leverage costs little more than its ceiling
MOST_SLACK = 4  # the ceiling over the leverage, on average
ROUNDING = 1e-9


def reach_of(inverse: Floats, vif: Floats) -> Floats | None:
    """None where the columns are so alike that the ceiling would rule few rows out."""
    root = np.sqrt(inverse.diagonal())
    overlap = np.abs(inverse) @ reciprocal(root) * reciprocal(root)
    is_tight = overlap.mean() * vif.mean() <= MOST_SLACK
    return root**2 * overlap * (1 + ROUNDING) if is_tight else None
