"""Fitted lines, and their values on any rows: for predictions, scores and validation alike."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, row_lengths, sort_order
from linreg_cli.data.rows import Rows, chunks
from linreg_cli.data.segments import Segments
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.absorbed.effects import Effects
from linreg_cli.fitting.basis import Basis, Working
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.whitening import Whitening
from linreg_cli.structs import struct

NULL_TOLERANCE = 1e-9


@struct
class Evaluation:
    fitted: Floats
    error: Floats  # the standard error of the fitted mean, if asked for; NaN with effects
    unseen: Flags  # the row has a level, or a combination of levels, that the fit never saw
    inestimable: Flags  # it breaks a relation between columns that held in every fitted row

    def errors_of(self, target: Floats) -> Floats:
        """NaN where the fitted rows do not determine a prediction."""
        return np.where(self.unseen | self.inestimable, np.nan, target - self.fitted)


@struct(kw_only=True)
class Lines:
    """With w a row's working columns, its fitted value is centre[target] + w @ coefficients."""

    basis: Basis
    target: int
    coefficients: Floats  # fit, working column
    null_space: Floats  # fit, working column, direction: w @ null_space is 0 on the fitted rows
    null_is_a_level: Flags  # for each direction: it is there because some levels never met
    levels: Sequence[Sequence[str]]  # for each category
    seen: Sequence[Flags]  # for each category: fit, level
    covariance_root: Floats | None = None  # R, with R @ R.T the coefficients' covariance
    effects: Effects | None = None  # absorbed: added to the line, and to each null direction

    def evaluate(self, rows: Rows, fits: Ints, with_error: bool = False) -> Evaluation:
        """Each row under the line that `fits` names for it."""
        fitted, error = np.empty(len(rows)), np.full(len(rows), np.nan)
        unseen, inestimable = np.zeros(len(rows), bool), np.zeros(len(rows), bool)
        order = sort_order(fits)
        for chunk in chunks(len(rows), self.basis.chunk_rows):
            at = chunk if isinstance(order, slice) else order[chunk]
            some, segments = rows.take(at), Segments(fits[at])
            centres = self.basis.centre[segments.keys]
            is_shared = (centres == centres[0]).all()  # as by the folds of one fit
            centre = centres[:1].T if is_shared else segments.for_each_row(centres)
            working = self.basis.expand(some, centre)
            offsets = working.times(self.coefficients[:, :, None], segments)[0]
            fitted[at] = centre[self.target] + offsets
            of_levels: Floats | float = 0
            if self.effects:
                added, unseen[at] = self.effects.on(some, fits[at])
                fitted[at], of_levels = centre[self.target] + (offsets + added[0]), added[1:]
            if with_error and self.covariance_root is not None and not self.effects:
                error[at] = row_lengths(working.times(self.covariance_root, segments).T)
            if self.null_space.size:
                broken = self._leaves_the_row_space(working, segments, of_levels)
                unseen[at] |= broken[self.null_is_a_level].any(axis=0)
                inestimable[at] = broken.any(axis=0)
        for category, levels, seen in zip(rows.categories, self.levels, self.seen, strict=True):
            level = category.lookup({name: at for at, name in enumerate(levels)})
            unseen |= (level < 0) | ~seen[fits, level]
        return Evaluation(fitted, error, unseen, inestimable)

    def of_fits(self, fits: Flags) -> "Lines":
        root = self.covariance_root
        return replace(
            self,
            basis=Basis(self.basis.columns, self.basis.centre[fits]),
            coefficients=self.coefficients[fits],
            null_space=self.null_space[fits],
            seen=[flags[fits] for flags in self.seen],
            covariance_root=None if root is None else root[fits],
            effects=self.effects.of_fits(fits) if self.effects else None,
        )

    def _leaves_the_row_space(
        self, working: Working, segments: Segments, of_levels: Floats | float
    ) -> Flags:
        """Direction, row."""
        rounding = 1e-14 * abs(working).times(np.abs(self.null_space), segments)
        return (
            np.abs(working.times(self.null_space, segments) + of_levels) > NULL_TOLERANCE + rounding
        )


def lines_of(problem: Problem, whitening: Whitening, coefficients: Exact) -> Lines:
    """There may be several fits to each of the problem's groups, such as one for each fold."""
    each = len(whitening.kept) // len(problem.groups)
    model, target = problem.columns, problem.encoding.target
    basis = problem.basis_for(len(whitening.kept))
    target_centre = np.zeros(coefficients.ints.shape)
    target_centre[:, 0, 0] = basis.centre[:, target]

    directions = np.flatnonzero(whitening.null_space.any(axis=(0, 1))).tolist()
    null_space = basis.to_working(model.columns, Exact.of(whitening.null_space[:, :, directions]))
    to_one_row = problem.moments.total_weight.sqrt().repeat(each)[:, None, None]
    lines = Lines(
        basis=basis,
        target=target,
        coefficients=basis.to_working(model.columns, coefficients - target_centre).rounded()[
            :, :, 0
        ],
        null_space=null_space.rounded() * to_one_row,
        null_is_a_level=np.array([bool(model.columns[at][1]) for at in directions], np.bool_),
        levels=model.levels,
        seen=[flags.repeat(each, axis=0) for flags in model.seen],
    )
    if problem.absorbed:
        matrix = np.concatenate([lines.coefficients[:, :, None], lines.null_space], axis=2)
        return replace(lines, effects=problem.absorbed.added_to(matrix, lines=[0]))
    return lines
