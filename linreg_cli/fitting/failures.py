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
    limit = run.largest_stable_rate[fit]
    unit = 10.0 ** (np.floor(np.log10(limit)) - 2)
    stable = (np.ceil(limit / unit) - 1) * unit  # three digits, rounded down
    is_raw = run.scale == "none"
    rescale = "--scale standard with a rate near 0.5" if is_raw else "--scale whiten alone"
    return (
        f"Descent diverges at the learning rate {number(run.rate[fit])}: each step overshoots by "
        f"more than the last. The largest stable rate here is {number(stable, 3)}. "
        f"Try --learning-rate {number(limit * 0.9, 2)} or {rescale}."
    )
