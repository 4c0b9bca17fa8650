"""What to say of a fit that cannot be made."""

import numpy as np

from linreg_cli.fitting.estimate import DescentRecord
from linreg_cli.fitting.problem import Problem
from linreg_cli.wording import counted, number

NO_COLUMNS = "Every predictor is zero on every row, and there is no intercept."


def too_few_rows(problem: Problem) -> dict[int, str]:
    needed = np.maximum(problem.columns.wanted.sum(axis=1), 1)
    return {
        fit: f"{counted(problem.rows[fit], 'usable row')} cannot determine "
        f"{counted(needed[fit], 'coefficient')}. Add rows, or use fewer predictors."
        for fit in np.flatnonzero(problem.rows < needed).tolist()
    }


def divergence(run: DescentRecord, fit: int) -> str:
    rate = f"the learning rate {number(run.rate[fit])}"
    if run.race:
        rate = f"every learning rate, even {number(run.rate[fit])}"
    if run.batches:
        return (
            f"Descent diverges at {rate}: the steps overshoot on batches of "
            f"{counted(run.batches.size, 'row')}. Try --learning-rate "
            f"{_just_below(run.batches.safe_rate[fit], 2)}, which suits the steepest batch."
        )
    limit = run.largest_stable_rate[fit]
    is_raw = run.scale == "none"
    rescale = "--scale standard with a rate near 0.5" if is_raw else "--scale whiten alone"
    where = f"with momentum {number(run.momentum)}" if run.momentum else "here"
    return (
        f"Descent diverges at {rate}: each step overshoots by "
        f"more than the last. The largest stable rate {where} is {_just_below(limit, 3)}. "
        f"Try --learning-rate {number(limit * 0.9, 2)} or {rescale}."
    )


def _just_below(limit: float, digits: int) -> str:
    unit = 10.0 ** (np.floor(np.log10(limit)) - digits + 1)
    return number((np.ceil(limit / unit) - 1) * unit, digits)
