"""Do the new rows lie much further from their line than the baseline's did from theirs?"""

import numpy as np

from linreg_cli.gate.evidence import Pair, Side, judged, normal_quantile
from linreg_cli.results import Verdict
from linreg_cli.wording import number

LEAST_RATIO = 1.5


def check_scatter(pair: Pair) -> Verdict:
    """By the mean absolute residual, which a heavy tail sways far less than it does the RMSE.

    Its log has the variance cv^2 / df, where cv^2 = RMSE^2 / MAE^2 - 1 is the baseline's alone.
    The 1 is not taken off, since most samples understate a heavy tail.
    """
    old, new = pair.old, pair.new
    was, now = np.maximum(_mean_miss(old), old.rounding), _mean_miss(new)
    cv_squared = (old.scatter / was) ** 2
    log_error = np.sqrt(cv_squared * np.reciprocal([float(old.df), float(new.df)]).sum())
    ratio = np.maximum(LEAST_RATIO, np.exp(normal_quantile(pair.tails) * log_error))
    return judged(
        "scatter about the line",
        "scatter",
        old=was,
        new=now,
        limit=was * (ratio - 1),
        fault=f"Rows miss their line by {number(now, 3)} on average, "
        f"and the baseline's missed by {number(was, 3)}.",
    )


def _mean_miss(side: Side) -> float:
    """Raised for the coefficients that were fitted, so that fits of any size compare."""
    return (side.fit.metrics["mae"] or 0) * np.sqrt(np.divide(side.rows, side.df))
