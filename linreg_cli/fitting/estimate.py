"""What every way to fit returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.lines import Lines, lines_of
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.whitening import Whitening


@dataclass(frozen=True)
class Trace:
    """Where descent was after each epoch. Epoch 0 is the start."""

    coefficients: Floats  # epoch, fit, column
    mse: Floats  # epoch, fit


@dataclass(frozen=True, kw_only=True)
class DescentRecord:
    """How descent went, for each fit."""

    scale: str
    rate: Floats
    epochs: int
    largest_stable_rate: Floats
    converged: Flags
    diverged: Flags
    epochs_needed: Floats  # to converge at this rate
    trace: Trace | None = None


@dataclass(frozen=True)
class FoldFits:
    lines: Lines  # for each group and then each fold, the fit to the other folds
    diverged: Flags  # for each group: in any of its folds


@dataclass(frozen=True, kw_only=True)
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
    errors_withheld: str | None = None  # why there are no standard errors, tests or intervals
    findings: frozenset[str] | None = None  # the codes of those that apply, if not all do

    def can_have(self, finding: str) -> bool:
        return self.findings is None or finding in self.findings

    @cached_property
    def rank(self) -> Ints:
        return self.kept.sum(axis=1)

    @cached_property
    def failed(self) -> Flags:
        return np.isin(np.arange(len(self.kept)), list(self.failures))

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
