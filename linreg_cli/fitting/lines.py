"""Fitted lines, and their values on any rows: for predictions, scores and validation alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, row_lengths, sort_order
from linreg_cli.data.rows import Column, Rows, chunks
from linreg_cli.data.segments import Segments
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.basis import Basis
from linreg_cli.fitting.least_squares import LeastSquares

TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Evaluation:
    fitted: Floats
    error: Floats  # the standard error of the fitted mean, if it was asked for
    unseen: Flags  # the row has a level, or a combination of levels, that the fit never saw
    untied: Flags  # the row leaves a relation between columns that held in every fitted row


@dataclass(frozen=True)
class Lines:
    basis: Basis
    target: int
    coefficients: Floats  # fit, working column; they give the target less its centre
    ties: Floats  # fit, working column, tie
    tie_is_a_level: Flags
    levels: Sequence[Sequence[str]]  # for each category
    seen: Sequence[Flags]  # for each category: fit, level
    error_root: Floats | None = None  # fit, working column, any: squares to the covariance

    def evaluate(self, rows: Rows, fits: Ints, with_error: bool = False) -> Evaluation:
        """Each row under the line that `fits` names for it."""
        fitted, error = np.empty(len(rows)), np.full(len(rows), np.nan)
        unseen, untied = np.zeros(len(rows), bool), np.zeros(len(rows), bool)
        order = np.arange(len(rows))[sort_order(fits)]
        for chunk in chunks(len(rows), self.basis.chunk_rows):
            at = order[chunk]
            some, segments = rows.take(at), Segments(fits[at])
            centre = segments.spread(self.basis.centre)
            working = self.basis.expand(some, some.values - centre)
            offsets = working.times(self.coefficients[:, :, None], segments)[0]
            fitted[at] = centre[self.target] + offsets
            if with_error and self.error_root is not None:
                error[at] = row_lengths(working.times(self.error_root, segments).T)
            if self.ties.size:
                rounding = 1e-14 * abs(working).times(np.abs(self.ties), segments)
                broken = np.abs(working.times(self.ties, segments)) > TIE_TOLERANCE + rounding
                unseen[at], untied[at] = broken[self.tie_is_a_level].any(axis=0), broken.any(axis=0)
        for text, levels, seen in zip(rows.texts, self.levels, self.seen, strict=False):
            level = text.lookup({name: at for at, name in enumerate(levels)})
            unseen |= (level < 0) | ~seen[fits, level]
        return Evaluation(fitted, error, unseen, untied)


def working_coefficients(
    basis: Basis, columns: Sequence[Column], coefficients: Exact, target: int
) -> Floats:
    offset = np.zeros((*coefficients.ints.shape[:2], 1))
    offset[:, 0, 0] = basis.centre[:, target]
    return basis.carry(columns, coefficients - offset).rounded()[:, :, 0]


def working_ties(
    basis: Basis, columns: Sequence[Column], best: LeastSquares
) -> tuple[Floats, Flags]:
    """The fits' ties, scaled to the size of one row, and which of them belong to a level."""
    ties = best.whitening.ties
    tied = np.flatnonzero(ties.any(axis=(0, 1))).tolist()
    carried = basis.carry(columns, Exact.of(ties[:, :, tied])).rounded()
    is_level = np.array([bool(columns[at][1]) for at in tied], np.bool_)
    return carried * best.total_weight.sqrt()[:, None, None], is_level
