"""Between the passes: settle each group's columns, and descend to its coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, reciprocal
from linreg_cli.data.rows import CONSTANT, Column
from linreg_cli.encoding.encoder import USED
from linreg_cli.errors import DataError
from linreg_cli.exact.moments import Moments
from linreg_cli.exact.rational import Exact
from linreg_cli.first_pass.totals import Survey
from linreg_cli.fitting.basis import Basis
from linreg_cli.fitting.least_squares import LeastSquares, Run, Schedule, follow
from linreg_cli.fitting.lines import Lines, working_coefficients, working_ties
from linreg_cli.terms.columns import ModelColumns, model_columns, sorted_levels
from linreg_cli.terms.design import Design
from linreg_cli.wording import counted, listed, nearest, number, quoted

Bases = Mapping[tuple[str, int], str]  # the base level to prefer, by group and category
LARGEST_EXPONENT = 280  # floats end at 1e308, and descent needs room on both sides


@dataclass
class Solution:
    """One fit for each group, side by side. One that failed wants no columns."""

    design: Design
    survey: Survey
    groups: list[str]
    rows: Ints
    model: ModelColumns
    by_fold: Exact  # the moments: group, fold, column, column
    best: LeastSquares
    schedule: Schedule
    reached: Exact
    run: Run
    failures: list[str | None]

    @cached_property
    def index(self) -> dict[str, int]:
        return {group: at for at, group in enumerate(self.groups)}

    @cached_property
    def failed(self) -> Flags:
        return np.array([failure is not None for failure in self.failures])

    @cached_property
    def rank(self) -> Ints:
        return self.best.kept.sum(axis=1)

    @cached_property
    def extents(self) -> tuple[Floats, Floats]:
        return self.survey.low.rows(self.groups), self.survey.high.rows(self.groups)

    @cached_property
    def basis(self) -> Basis:
        means = self.survey.sums.rows(self.groups) * reciprocal(self.rows)[:, None]
        return Basis.about(
            np.nan_to_num(means.clip(*self.extents), posinf=0, neginf=0), self.model.columns
        )

    @cached_property
    def whitening(self) -> Floats:
        """From working columns to whitened ones."""
        carried = self.basis.carry(self.model.columns, self.best.whitening.basis)
        return carried.rounded() @ self.best.whitening.polish

    @cached_property
    def lines(self) -> Lines:
        return self.lines_of(self.best, self.reached, 1)

    def lines_of(self, best: LeastSquares, coefficients: Exact, each: int) -> Lines:
        """For fits that are `each` to a group."""
        model, target = self.model, self.design.encoding.target
        basis = (
            self.basis
            if each == 1
            else Basis(self.basis.columns, self.basis.centre.repeat(each, 0))
        )
        working = working_coefficients(basis, model.columns, coefficients, target)
        seen = [flags.repeat(each, 0) for flags in model.seen]
        return Lines(
            basis, target, working, *working_ties(basis, model.columns, best), model.levels, seen
        )

    @cached_property
    def fold_fits(self) -> tuple[Lines, Flags]:
        """For each group and fold, the fit to the other folds: the total less that one.

        Also, for each group, whether descent diverges in any of them.
        """
        groups, folds, size, _ = self.by_fold.ints.shape
        others = self.best.moments[:, None] - self.by_fold
        moments = Exact(others.ints.reshape(groups * folds, size, size), others.denominator)
        best = LeastSquares(moments, self.best.kept.repeat(folds, 0))
        schedule = Schedule(self.schedule.scale, self.schedule.rate, self.schedule.epochs)
        reached, run = follow(best, schedule)
        diverged = np.any(run.diverged.reshape(groups, folds), axis=1)
        return self.lines_of(best, reached, folds), diverged

    def without(self, removed: Moments, fits: list[int]) -> LeastSquares:
        """These fits, less some of their rows."""
        columns = _with_target(self.model, self.design)
        less = removed.cross([self.groups[fit] for fit in fits], columns, columns)
        return LeastSquares(self.best.moments[fits] - less, self.best.kept[fits])


def solve(design: Design, survey: Survey, folds: int, schedule: Schedule, bases: Bases) -> Solution:
    counts = survey.account.counts
    groups = sorted_levels([group for group in counts.axes[0] if group is not None])
    rows = counts.rows(groups)[:, counts.axes[1][USED]]
    keys = [(group, fold) for group in groups for fold in range(folds)]
    failures: list[str | None] = [None] * len(groups)
    model = _settle_columns(design, survey, groups, keys, bases, failures)

    columns = _with_target(model, design)
    flat = survey.moments.cross(keys, columns, columns)
    by_fold = Exact(flat.ints.reshape(len(groups), folds, *flat.ints.shape[1:]), flat.denominator)
    moments = Exact(by_fold.ints.sum(axis=1), by_fold.denominator)
    _refuse_extremes(
        moments, [*model.names, design.encoding.variables[design.encoding.target].name]
    )
    needed = np.maximum(model.wanted.sum(axis=1), 1)
    for at in np.flatnonzero(rows < needed).tolist():
        failures[at] = (
            f"{counted(rows[at], 'usable row')} cannot determine "
            f"{counted(needed[at], 'coefficient')}. Add rows, or use fewer predictors."
        )
    possible = np.array([failure is None for failure in failures])
    best = LeastSquares(moments, model.wanted & possible[:, None])
    reached, run = follow(best, schedule)
    for at in np.flatnonzero(possible & ~best.kept.any(axis=1)).tolist():
        failures[at] = "Every predictor is zero on every row, and there is no intercept."
    for at in np.flatnonzero(best.kept.any(axis=1) & run.diverged).tolist():
        failures[at] = _divergence(run.rate[at], run.largest_stable_rate[at], schedule.scale)
    return Solution(
        design, survey, groups, rows, model, by_fold, best, schedule, reached, run, failures
    )


def _with_target(model: ModelColumns, design: Design) -> list[Column]:
    return [*model.columns, (((design.encoding.target, 1),), ())]


def _settle_columns(
    design: Design,
    survey: Survey,
    groups: list[str],
    keys: list[tuple[str, int]],
    preferred: Bases,
    failures: list[str | None],
) -> ModelColumns:
    categories = design.encoding.categories
    levels = [sorted_levels(survey.levels[at]) for at in range(len(categories))]
    seen, bases = [], np.zeros((len(groups), len(categories)), np.int64)
    for at, own in enumerate(levels):
        weights = survey.moments.cross(keys, [CONSTANT], [((), ((at, level),)) for level in own])
        seen.append(present := (weights.ints != 0).reshape(len(groups), -1, len(own)).any(axis=1))
        bases[:, at] = present.argmax(axis=1)
        named, index = design.bases.get(at), {level: code for code, level in enumerate(own)}
        if named is not None and named not in index and not preferred:
            known = f" Its levels are {listed([*map(quoted, own)])}."
            raise DataError(
                f"Column {quoted(categories[at])} has no level {quoted(named)} to be the base."
                f"{nearest(named, own) or known}"
            )
        for fit, group in enumerate(groups) if named is not None or preferred else ():
            base = preferred.get((group, at), named)
            if base in index and present[fit, index[base]]:
                bases[fit, at] = index[base]
            elif named is not None and not preferred:
                failures[fit] = f"No row has the base level {quoted(named)}. Choose another base."
    return model_columns(design, levels, seen, bases)


def _refuse_extremes(moments: Exact, names: list[str]) -> None:
    squares = moments.diagonal()
    lengths = squares.sqrt()
    slopes = lengths[:, -1:] / lengths  # about the size of a coefficient
    extreme = (squares.ints != 0) & ~(np.abs(np.log10(lengths)) < LARGEST_EXPONENT)
    extreme |= (
        (lengths > 0) & (lengths[:, -1:] > 0) & ~(np.abs(np.log10(slopes)) < LARGEST_EXPONENT)
    )
    if extreme.any():
        name = names[np.flatnonzero(extreme.any(axis=0))[-1]]
        raise DataError(
            f"The values of {quoted(name)}, or its coefficient, lie outside the range that can be "
            f"fitted, 1e-{LARGEST_EXPONENT} to 1e{LARGEST_EXPONENT}. Change their unit."
        )


def _divergence(rate: float, limit: float, scale: str) -> str:
    unit = 10.0 ** (np.floor(np.log10(limit)) - 2)
    stable = (np.ceil(limit / unit) - 1) * unit  # three digits, rounded down
    rescale = "--scale standard with a rate near 0.5" if scale == "none" else "--scale whiten alone"
    return (
        f"Descent diverges at the learning rate {number(rate)}: each step overshoots by more than "
        f"the last. The largest stable rate here is {number(stable, 3)}. "
        f"Try --learning-rate {number(limit * 0.9, 2)} or {rescale}."
    )
