"""The usual way to fit: minimise the (weighted) sum of squared residuals.

Descent runs twice. An exact one, on whitened columns, finds the optimum. Then comes the one that
the user asked for, which is measured against that optimum. By default they are the same run.
"""

from dataclasses import replace

import numpy as np

from linreg_cli.fitting.estimate import Estimate, FoldFits, residual_sd
from linreg_cli.fitting.failures import NO_COLUMNS, divergence, too_few_rows
from linreg_cli.fitting.lines import lines_of
from linreg_cli.fitting.optimum import Optimum, find_optimum
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.race import Run, run_race
from linreg_cli.fitting.schedule import Schedule, run_schedule


def fit_least_squares(
    problem: Problem, schedule: Schedule, descend: Run = run_schedule
) -> Estimate:
    failures = problem.impossible | too_few_rows(problem)
    wanted = problem.columns.wanted.copy()
    wanted[list(failures)] = False

    optimum = find_optimum(problem.moments, wanted)
    if schedule.race:
        reached, run = run_race(descend, optimum, schedule)
        schedule = replace(schedule, rate=run.rate.repeat(problem.folds))  # for the folds
    else:
        reached, run = descend(optimum, schedule)

    has_columns = optimum.whitening.kept.any(axis=1)
    for fit in np.flatnonzero(~has_columns).tolist():
        failures.setdefault(fit, NO_COLUMNS)
    for fit in np.flatnonzero(has_columns & run.diverged).tolist():
        failures[fit] = divergence(run, fit)
    df = problem.rows - problem.absorbed_df - optimum.whitening.kept.sum(axis=1)
    return Estimate(
        problem=problem,
        coefficients=reached,
        rss=optimum.rss if reached is optimum.coefficients else problem.moments.rss_at(reached),
        optimum=optimum.coefficients,
        optimal_rss=optimum.rss,
        kept=optimum.whitening.kept,
        whitening=optimum.whitening,
        df=df,
        residual_sd=residual_sd(optimum.rss, df),
        descent=run,
        folds=_fit_folds(problem, optimum, schedule, descend) if problem.folds > 1 else None,
        failures=failures,
    )


def _fit_folds(problem: Problem, whole: Optimum, schedule: Schedule, descend: Run) -> FoldFits:
    wanted = whole.whitening.kept.repeat(problem.folds, axis=0)
    optimum = find_optimum(problem.training_moments(), wanted)
    reached, run = descend(optimum, replace(schedule, keep_trace=False))
    diverged = np.any(run.diverged.reshape(-1, problem.folds), axis=1)
    return FoldFits(lines_of(problem, optimum.whitening, reached), diverged)
