"""Huber's fit with his proposal 2 scale, as R's `MASS::rlm(scale.est = "Huber")`.

A residual counts by its square up to 1.345 scales, and by its size beyond, so a wild target pulls
no harder than a merely large one. `steps.py` has the loss.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.encoding.batches import Batches
from linreg_cli.fitting.estimate import Estimate, FoldFits, HuberScale, Trace, residual_sd
from linreg_cli.fitting.huber import steps
from linreg_cli.fitting.huber.descent import HuberDescent, Reached, Start
from linreg_cli.fitting.least_squares import fit_least_squares
from linreg_cli.fitting.lines import lines_of
from linreg_cli.fitting.optimum import find_optimum
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.schedule import Schedule
from linreg_cli.options import HUBER_EPOCHS, FitOptions, Validation

# The others judge the residuals of least squares.
HUBER_FINDINGS = frozenset({"influential", "sentinel", "not_converged", "aliased", "collinear"})


def fit_huber(
    problem: Problem, batches: Batches, options: FitOptions, keep_trace: bool
) -> Estimate:
    plain = fit_least_squares(problem.without_folds(), Schedule())
    epochs = options.descent.epochs or HUBER_EPOCHS
    start = Start(plain.whitening, plain.coefficients, plain.rss)
    reached = HuberDescent(problem, batches, start, Validation()).run(epochs, keep_trace)
    problem = _centred_on(reached, problem)
    rss = problem.moments.rss_at(reached.coefficients)
    folds = None
    if problem.folds > 1:
        least = find_optimum(problem.training_moments(), plain.kept.repeat(problem.folds, axis=0))
        start = Start(least.whitening, least.coefficients, least.rss)
        each = HuberDescent(problem, batches, start, options.validation).run(epochs)
        is_short = np.any(~each.converged.reshape(-1, problem.folds), axis=1)
        folds = FoldFits(lines_of(problem, start.whitening, each.coefficients), is_short)
    return replace(
        plain,
        problem=problem,
        coefficients=reached.coefficients,
        rss=rss,
        optimum=reached.coefficients,
        optimal_rss=rss,
        residual_sd=residual_sd(rss, plain.df),
        descent=replace(
            plain.descent,
            epochs=reached.epochs,
            converged=reached.converged,
            make_trace=partial(_trace, reached, problem) if keep_trace else None,
        ),
        folds=folds,
        findings=HUBER_FINDINGS,
        huber=HuberScale(
            scale=np.where(plain.df > 0, reached.scale, np.nan),
            error_sd=_error_sd(reached, plain.rank, plain.df),
            outside=(reached.sums.rows - reached.sums.inside).astype(np.int64),
            is_loose=steps.is_flat(reached.sums, plain.kept) & (reached.sums.rows > 0),
        ),
    )


def _centred_on(reached: Reached, problem: Problem) -> Problem:
    """A gross value drags the target's mean so far that rows would lose their digits about it."""
    basis, target = problem.basis, problem.encoding.target
    if target in problem.design.highest_powers():  # its centre is then a predictor's too
        return problem
    centre = basis.centre.copy()
    working = basis.to_working(problem.columns.columns, reached.coefficients)
    centre[:, target] = working[:, 0, 0].rounded()
    return replace(problem, centre=centre.clip(problem.extents.low, problem.extents.high))


def _error_sd(reached: Reached, rank: Ints, df: Ints) -> Floats:
    """As `summary.rlm`, for n rows, p columns and a share m of the rows inside:

    scale * sqrt(sum(psi^2) / df) * kappa / m,  where kappa = 1 + p (1 - m) / ((n - 1) m)

    and sum(psi^2) / df is GAMMA at the optimum.
    """
    rows, share = reached.sums.rows, reached.sums.inside / reached.sums.rows
    kappa = 1 + rank * (1 - share) / ((rows - 1) * share)
    sd = reached.scale * np.sqrt(steps.GAMMA) * kappa / share
    return np.where(df > 0, np.where(reached.scale > 0, sd, 0), np.nan)


def _trace(reached: Reached, problem: Problem) -> Trace:
    path, moments = [*reached.path, reached.coefficients], problem.moments
    return Trace(
        np.stack([each.rounded()[:, :, 0] for each in path]),
        np.stack([moments.rss_at(each).over(moments.total_weight) for each in path]),
    )
