"""A race of learning rates: the same descent at each, of which every fit keeps its best."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.estimate import DescentRecord, Runner
from linreg_cli.fitting.optimum import Optimum
from linreg_cli.fitting.schedule import Schedule

Run = Callable[[Optimum, Schedule], tuple[Exact, DescentRecord]]


def run_race(run: Run, optimum: Optimum, schedule: Schedule) -> tuple[Exact, DescentRecord]:
    """The lowest MSE wins, then the fewest epochs. If all diverge, the smallest rate stands."""
    outcomes = [run(optimum, replace(schedule, rate=rate)) for rate in schedule.race]
    moments, runners = optimum.moments, []
    for reached, record in outcomes:
        mse = moments.rss_at(reached).over(moments.total_weight)
        runners.append(Runner(record, np.where(record.diverged, np.inf, mse)))

    def place(at: int, fit: int) -> tuple[float, bool, float]:
        record, mse = runners[at].record, runners[at].mse[fit]
        return mse, not record.converged[fit], record.epochs if mse < np.inf else record.rate[fit]

    fits = range(len(optimum.whitening.kept))
    winners = [min((place(at, fit), at) for at in range(len(runners)))[1] for fit in fits]
    if len(set(winners)) == 1:
        reached, record = outcomes[winners[0]]
    else:  # once more, with each group at its own best rate
        reached, record = run(optimum, replace(schedule, rate=np.array(schedule.race)[winners]))
    return reached, replace(record, race=runners)
