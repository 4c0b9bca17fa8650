"""A penalised fit: choose the penalty if asked, descend to near its optimum, and finish exactly."""

from dataclasses import replace
from functools import partial

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.exact.moments import Moments
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.estimate import (
    DescentRecord,
    Estimate,
    FoldFits,
    Penalties,
    Trace,
    residual_sd,
)
from linreg_cli.fitting.failures import NO_COLUMNS
from linreg_cli.fitting.lines import lines_of
from linreg_cli.fitting.penalised.active_set import Objective, finish
from linreg_cli.fitting.penalised.proximal import Standardised, shrink, varying
from linreg_cli.fitting.penalised.search import choose
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.whitening import Whitening, whiten
from linreg_cli.options import Modelling
from linreg_cli.structs import struct
from linreg_cli.wording import counted

TOLERANCE = 1e-10
STAGES = (1e-2, 1e-3, 1e-4, 1e-5)  # of the lasso that keeps nothing
# The others judge least squares. A fit that is not converged fails, so it never has that finding.
PENALISED_FINDINGS = ("sentinel", "not_converged", "aliased")
WITHHELD = (
    "A penalty pulls the estimates toward zero on purpose, so standard errors, tests and intervals "
    "would mislead, and are withheld. So are the checks that assume least squares."
)
NOT_OPTIMAL = (
    "Descent did not meet the penalised fit's optimality conditions: the penalty is too small to "
    "tell nearly identical columns apart. Use a larger one, or fewer predictors."
)


@struct(kw_only=True)
class _Solution:
    coefficients: Exact
    kept: Flags
    whitening: Whitening  # of X'X with the ridge, on the columns that are not zero
    descent: DescentRecord


def fit_penalised(
    problem: Problem, modelling: Modelling, validates: bool, keep_trace: bool
) -> Estimate:
    """If it `validates`, each fold is predicted by a fit that has seen none of its rows."""
    failures, moments = dict(problem.impossible), problem.moments
    keep_path = keep_trace and len(problem.groups) == 1
    choice = _penalties(problem, problem.by_fold, modelling, keep_path)
    for fit in np.flatnonzero(~choice.possible | (problem.rows < 2)).tolist():
        task = "choose a penalty by cross-validation" if modelling.searches else "fit"
        rows = counted(problem.rows[fit], "usable row")
        failures.setdefault(fit, f"With {rows}, there are too few to {task}. Add rows.")
    wanted = problem.columns.wanted.copy()
    wanted[list(failures)] = False

    solution = _solve(moments, wanted, choice, problem.design.intercept, keep_trace)
    for fit in np.flatnonzero(~solution.kept.any(axis=1)).tolist():
        failures.setdefault(fit, NO_COLUMNS)
    for fit in np.flatnonzero(~solution.descent.converged).tolist():
        failures.setdefault(fit, NOT_OPTIMAL)
    rss = moments.rss_at(solution.coefficients)
    df = _residual_df(problem, solution.whitening, choice.ridge)
    return Estimate(
        problem=problem,
        coefficients=solution.coefficients,
        rss=rss,
        optimum=solution.coefficients,
        optimal_rss=rss,
        kept=solution.kept & solution.descent.converged[:, None],
        whitening=solution.whitening,
        df=df,
        residual_sd=residual_sd(rss, df),
        descent=solution.descent,
        folds=_fit_folds(problem, wanted, modelling) if validates else None,
        failures=failures,
        errors_withheld=WITHHELD,
        findings=frozenset(PENALISED_FINDINGS),
        penalties=choice,
    )


def whitening_without_selection(estimate: Estimate, ridge: Floats) -> Whitening:
    """Of X'X with the ridge, on every column: its inverse bounds the noise of a penalised fit.

    On other rows a lasso would keep other columns, so its zeros are as uncertain as the rest.
    """
    objective = Objective.of(estimate.problem.moments, estimate.kept, np.zeros_like(ridge), ridge)
    return whiten(objective.given(np.zeros(estimate.kept.shape)).xtx, estimate.kept)


def _penalties(
    problem: Problem, by_fold: Exact, modelling: Modelling, keep_path: bool = False
) -> Penalties:
    wanted, fits = problem.columns.wanted, len(problem.groups)
    if modelling.searches:
        return choose(by_fold, wanted, problem.rows, modelling, keep_path)
    return Penalties(
        lasso=np.full(fits, float(modelling.lasso or 0)),
        ridge=np.full(fits, float(modelling.ridge or 0)),
        possible=np.ones(fits, bool),
        rough=np.zeros(fits, bool),
    )


def _solve(
    moments: Moments,
    wanted: Flags,
    choice: Penalties,
    intercept: bool,
    keep_trace: bool = False,
) -> _Solution:
    constants = whiten(moments.xtx, wanted & ~varying(moments))  # the first is the intercept
    kept = (wanted & varying(moments)) | constants.kept
    standardised = Standardised.of(moments, kept, intercept)
    visited = [np.zeros_like(standardised.xty)]
    record = visited.append if keep_trace else None
    theta, epochs = visited[0], 0
    for lasso in _stages(choice.lasso, standardised.largest_lasso):
        theta, more = shrink(
            standardised, theta, lasso[:, None], choice.ridge[:, None], TOLERANCE, record
        )
        epochs += more
    objective = Objective.of(moments, kept, choice.lasso, choice.ridge)
    optimum, met = finish(objective, (theta * standardised.to_slopes)[:, :, 0])
    rate = standardised.rate[:, 0, 0]
    make_trace = partial(_trace, standardised, visited, moments, optimum.coefficients)
    return _Solution(
        coefficients=optimum.coefficients,
        kept=kept,
        whitening=replace(optimum.whitening, null_space=constants.null_space),
        descent=DescentRecord(
            scale="standard",
            rate=rate,
            epochs=epochs + 1,  # the exact finish counts as one
            largest_stable_rate=rate,
            converged=met,
            diverged=np.zeros(len(met), bool),
            epochs_needed=np.full(len(met), epochs + 1.0),
            make_trace=make_trace if record else None,
        ),
    )


def _stages(lasso: Floats, largest: Floats) -> list[Floats]:
    """A small lasso clears spare columns slowly, so descent comes to it by way of larger ones."""
    larger = (np.where(lasso > 0, np.maximum(lasso, largest * share), 0) for share in STAGES)
    return [*(each for each in larger if (each > lasso).any()), lasso]


def _trace(problem: Standardised, visited: list[Floats], moments: Moments, reached: Exact) -> Trace:
    """It starts with no slopes, at the target's mean."""
    thetas = np.array(visited)  # epoch, fit, column, 1
    explained = (thetas * (2 * problem.xty - problem.xtx @ thetas)).sum(axis=(2, 3))
    at_start = moments.deviations[:, -1] ** 2 + (moments.means - problem.origin)[:, -1] ** 2
    mse = (1 - explained).clip(0) * at_start
    coefficients = (thetas * problem.to_slopes)[..., 0]
    coefficients[..., 0] = problem.origin[:, -1] - np.vecdot(coefficients, problem.origin[:, :-1])
    return Trace(
        np.concatenate([coefficients, reached.rounded()[None, :, :, 0]]),
        np.vstack([mse, moments.rss_at(reached).over(moments.total_weight)]),
    )


def _residual_df(problem: Problem, whitening: Whitening, ridge: Floats) -> np.ndarray:
    """The rows less the trace of the hat matrix (Zou, Hastie and Tibshirani, 2007).

    With R the ridge's diagonal, each column that is not zero counts 1 - R_j inverse(X'X + R)_jj.
    """
    df, moments = problem.rows - whitening.kept.sum(axis=1), problem.moments
    if not ridge.any():
        return df
    roots = moments.deviations[:, :-1] * (np.sqrt(ridge) * moments.total_weight.sqrt())[:, None]
    return df + np.square(roots * whitening.unit_errors).sum(axis=1)


def _fit_folds(problem: Problem, wanted: Flags, modelling: Modelling) -> FoldFits:
    """The choice is nested: each fold's penalty is chosen among the other folds alone."""
    folds = np.arange(problem.folds)
    inner = [_penalties(problem, problem.by_fold[:, folds != fold], modelling) for fold in folds]

    def by_group(name: str) -> np.ndarray:
        return np.column_stack([getattr(each, name) for each in inner]).ravel()

    choice = Penalties(
        lasso=by_group("lasso"),
        ridge=by_group("ridge"),
        possible=by_group("possible"),
        rough=by_group("rough"),
    )
    moments, intercept = problem.training_moments(), problem.design.intercept
    solution = _solve(moments, wanted.repeat(len(folds), axis=0), choice, intercept)
    failed = np.any(~(solution.descent.converged & choice.possible).reshape(-1, len(folds)), axis=1)
    return FoldFits(lines_of(problem, solution.whitening, solution.coefficients), failed)
