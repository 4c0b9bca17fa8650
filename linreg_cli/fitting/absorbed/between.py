"""How much of each column's variance lies between the levels of each absorbed column.

Moments say nothing of which row is in which level. These shares do, so `compare` can tell two
fits on the same levels from two whose absorbed columns only have the same name.
"""

import numpy as np

from linreg_cli.data.arrays import Floats, reciprocal
from linreg_cli.exact.moments import Moments
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels


def between_shares(
    levels: AbsorbedLevels, sums: Floats, weights: Floats, to_model: Floats, whole: Moments
) -> Floats:
    """Factor, model column: sum(level's weight * (level's mean - mean)^2) / sum of squares.

    For one fit. `sums` is (working column, level), and `to_model` (working column, model column).
    """
    total = weights[levels.spans[0]].sum()
    means = sums[:, levels.spans[0]].sum(axis=1, keepdims=True) / total
    standardise = to_model * reciprocal(whole.deviations[0])
    shares = []
    for span in levels.spans:
        gaps = standardise.T @ (sums[:, span] / weights[span] - means)
        shares.append(np.square(gaps, out=gaps) @ (weights[span] / total))
    return np.array(shares)
