"""What every way to fit returns."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.lines import Lines, lines_of
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.whitening import Whitening
from linreg_cli.structs import struct


@struct
class Trace:
    """Where descent was after each epoch. Epoch 0 is the start."""

    coefficients: Floats  # epoch, fit, column
    mse: Floats  # epoch, fit
    val_mse: Floats | None = None  # the same, of the held-out rows

    def table_of(self, fit: int) -> Floats:
        """For each epoch: the MSE, the coefficients, and any validation MSE."""
        curve = [] if self.val_mse is None else [self.val_mse[:, fit]]
        return np.column_stack([self.mse[:, fit], self.coefficients[:, fit], *curve])

    def of_fits(self, fits: Flags) -> "Trace":
        val_mse = None if self.val_mse is None else self.val_mse[:, fits]
        return Trace(self.coefficients[:, fits], self.mse[:, fits], val_mse)


@struct(kw_only=True)
class BatchRecord:
    """What is particular to descent in mini-batches."""

    size: int
    shuffled: bool
    safe_rate: Floats  # at which no batch's step overshoots
    is_noisy: Flags  # the batches disagree, even at the optimum
    noise_dominates: Flags  # it is that, and not a lack of epochs, which keeps descent away
    most_epochs: int


@struct(kw_only=True)
class DescentRecord:
    """How descent went, for each fit."""

    scale: str
    rate: Floats
    epochs: int
    largest_stable_rate: Floats
    converged: Flags
    diverged: Flags
    epochs_needed: Floats  # to converge at this rate
    make_trace: Callable[[], Trace] | None = None  # if the path was kept
    momentum: float = 0
    swings: Flags | None = None  # it is the momentum that keeps descent from settling
    batches: BatchRecord | None = None
    race: Sequence["Runner"] = ()  # a run for each rate, if there were several

    @cached_property
    @np.errstate(all="ignore")
    def trace(self) -> Trace | None:
        """Made late, since from Python it is always kept and seldom drawn."""
        return self.make_trace() if self.make_trace else None


@struct
class Runner:
    record: DescentRecord
    mse: Floats  # at its end; infinite where it diverged


@struct
class FoldFits:
    lines: Lines  # for each group and then each fold, the fit to the other folds
    diverged: Flags  # for each group: in any of its folds


@struct(kw_only=True)
class PenaltyPath:
    """One fit at each penalty that was tried, from the largest down."""

    name: str  # lasso or ridge
    penalties: Floats
    slopes: Floats  # column, penalty: for one SD of the column
    rmse: Floats  # cross-validated
    chosen: int


@struct(kw_only=True)
class Penalties:
    """For each fit."""

    lasso: Floats
    ridge: Floats
    possible: Flags  # to choose them, it has rows in two folds or more
    rough: Flags  # at the chosen penalty, some fold's descent ran out of epochs
    path: PenaltyPath | None = None  # where there is one fit, and a picture may need it


@struct(kw_only=True)
class HuberScale:
    """What Huber's fit has in place of the residuals' SD, for each fit."""

    scale: Floats  # zero where most rows lie exactly on the line
    error_sd: Floats  # the coefficients' covariance is its square times the inverse of X'X
    outside: Ints  # the rows past the threshold
    is_loose: Flags  # those inside it leave some coefficient free


@struct(kw_only=True)
class Estimate:
    """A fit that failed keeps no columns, unless its descent diverged."""

    problem: Problem
    coefficients: Exact  # fit, column, 1: where descent ended
    rss: Exact
    optimum: Exact  # where it was heading
    optimal_rss: Exact
    kept: Flags  # fit, column: those that have a coefficient
    whitening: Whitening  # holds the inverse of X'X
    df: Ints  # of the residuals
    residual_sd: Floats  # at the optimum
    descent: DescentRecord
    folds: FoldFits | None
    failures: dict[int, str]
    huber: HuberScale | None = None
    errors_withheld: str | None = None  # why there are no standard errors, tests or intervals
    findings: frozenset[str] | None = None  # the codes of those that apply, if not all do
    penalties: Penalties | None = None

    @property
    def is_testable(self) -> Flags:
        """Whether it is at its optimum, which tests assume."""
        return self.descent.converged & (self.errors_withheld is None)

    @property
    def error_sd(self) -> Floats:
        return self.huber.error_sd if self.huber else self.residual_sd

    def can_have(self, finding: str) -> bool:
        return self.findings is None or finding in self.findings

    @cached_property
    def rank(self) -> Ints:
        return self.kept.sum(axis=1)

    @cached_property
    def failed(self) -> Flags:
        failed = np.zeros(len(self.kept), bool)
        failed[list(self.failures)] = True
        return failed

    @cached_property
    def lines(self) -> Lines:
        return lines_of(self.problem, self.whitening, self.coefficients)

    @cached_property
    def optimal_lines(self) -> Lines:
        if self.optimum is self.coefficients:
            return self.lines
        return lines_of(self.problem, self.whitening, self.optimum)

    @cached_property
    def whitened_optimum(self) -> Floats:
        return self.whitening.coordinates(self.problem.moments.xtx, self.optimum)

    @cached_property
    def working_whitening(self) -> Floats:
        """Fit, working column, column: from a row's working columns to its whitened ones."""
        problem = self.problem
        carried = problem.basis.to_working(problem.columns.columns, self.whitening.transform)
        return carried.rounded() @ self.whitening.polish


def residual_sd(rss: Exact, df: Ints) -> Floats:
    return rss.sqrt() / np.sqrt(np.where(df > 0, df, np.nan))
