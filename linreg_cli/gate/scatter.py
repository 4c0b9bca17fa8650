"""Do the new rows lie much further from their line, or much nearer, than the baseline's did?"""

import numpy as np
from scipy import special

from linreg_cli.gate.evidence import Pair, Side, judged, normal_quantile
from linreg_cli.results import Verdict
from linreg_cli.wording import number

LEAST_RATIO = 1.5
LEAST_LEFT = 0.5  # of what chance could leave: one bad row can swell a small baseline's scatter
EXACT = 1e-6  # of the target's SD: scatter so small is rounding, which may vanish


def check_scatter(pair: Pair) -> Verdict:
    """By the mean absolute residual, which a heavy tail sways far less than it does the RMSE.

    Its log has the variance cv^2 / df, where cv^2 = RMSE^2 / MAE^2 - 1 is the baseline's alone.
    The 1 is not taken off, since most samples understate a heavy tail.
    """
    old, new = pair.old, pair.new
    was, now = np.maximum(_mean_miss(old), old.rounding), _mean_miss(new)
    cv_squared = (old.noise / was) ** 2 if was else 1.0  # a target that is all zeros
    log_error = np.sqrt(cv_squared * np.reciprocal([float(old.df), float(new.df)]).sum())
    ratio = np.maximum(LEAST_RATIO, np.exp(normal_quantile(pair.tails) * log_error))
    fault = (
        f"Rows miss their line by {number(now, 3)} on average, "
        f"and the baseline's missed by {number(was, 3)}."
    )
    limit = was * (ratio - 1)
    # Few rows can lie very near their line, so a fall is judged by the F with that log variance.
    df_new, df_old = np.array([new.df, old.df]) / (2 * cv_squared)
    fall = 1 - LEAST_LEFT * np.sqrt(special.fdtri(df_new, df_old, pair.tails / 2))
    if falls := bool(now < was and was > EXACT * old.target_sd + old.rounding):
        limit = was * fall
        fault += " Targets may have been filled in from a model, or rows repeated."
    return judged(
        "scatter about the line",
        "scatter",
        old=was,
        new=now,
        limit=limit,
        falls=falls,
        fault=fault,
    )


def _mean_miss(side: Side) -> float:
    """Raised for the coefficients that were fitted, so that fits of any size compare."""
    if side.fit.huber:  # that of normal noise of his scale, so that wild rows hide no change
        return side.noise * np.sqrt(2 / np.pi)
    return (side.fit.metrics["mae"] or 0) * np.sqrt(np.divide(side.rows, side.df))
