"""One fit again, in floats, on its sampled rows: cheap enough to try a change before advising it.

Rows are scaled by the root of their weight. Arrays have a row for each column, as everywhere.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, as_index, scramble
from linreg_cli.data.rows import Rows
from linreg_cli.data.segments import Segments
from linreg_cli.inference.added_columns import IN_THE_MODEL
from linreg_cli.inference.fitted import Fitted
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.structs import struct

MOST_VALUES, ROWS_A_COLUMN = 2**22, 4  # a wide model is tried on fewer rows
ROUNDING = 1e-10  # of the residuals before a change: any less are no residuals at all


@struct(kw_only=True)
class Trial:
    rows: Rows
    root_weight: Floats
    target: Floats  # not weighted
    basis: Floats  # orthonormal, and it spans the model's columns
    residuals: Floats  # in the target's unit, over `unit`
    unit: float
    powers: dict[int, int]  # the highest of each predictor variable

    @staticmethod
    def of(fitted: Fitted, fit: int, chosen: Ints) -> "Trial":
        """`chosen` indexes the sample."""
        problem, estimate = fitted.problem, fitted.estimate
        rank = int(estimate.rank[fit])
        most = max(MOST_VALUES // max(rank, 1), ROWS_A_COLUMN * rank)
        if len(chosen) > most:
            chosen = np.sort(np.random.default_rng(0).choice(chosen, most, replace=False))
        sample = fitted.sample.take(as_index(chosen.tolist()))
        rows, root_weight = sample.rows, np.sqrt(sample.rows.weights(problem.encoding.weight))
        working = problem.basis.expand(rows, problem.basis.centre[fit, :, None])
        whitened = working.times(estimate.working_whitening, Segments(sample.fits))
        whitened *= root_weight
        is_whole = len(rows) == problem.rows[fit]
        basis = whitened[whitened.any(axis=1)] if is_whole else orthonormal(whitened)
        return Trial(
            rows=rows,
            root_weight=root_weight,
            target=rows.values[problem.encoding.target],
            basis=basis,
            residuals=_left_of(_scaled_residuals(sample), basis),
            unit=float(estimate.residual_sd[fit]),
            powers=problem.design.highest_powers(),
        )

    @property
    def df(self) -> int:
        return len(self.rows) - len(self.basis)

    @cached_property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @cached_property
    def leverage(self) -> Floats:
        return np.square(self.basis).sum(axis=0)

    @property
    def fitted_values(self) -> Floats:
        """Zeros where they differ by rounding alone."""
        values = self.target - self.residuals * self.unit / self.root_weight
        return values if np.ptp(values) > ROUNDING * np.ptp(self.target) else np.zeros_like(values)

    def new_in(self, columns: Floats) -> Floats:
        """What the model cannot make of each column, at length 1; or zeros, if it has it all."""
        left = columns * self.root_weight
        least = IN_THE_MODEL * np.vecdot(left, left)
        left -= left @ self.basis.T @ self.basis
        squares = np.vecdot(left, left)
        left /= np.sqrt(np.where(squares > least, squares, np.inf))[:, None]
        return left

    def with_directions(self, new: Floats) -> "Trial":
        """`new` is orthonormal, and at right angles to the basis."""
        basis = np.vstack([self.basis, new])
        return replace(self, basis=basis, residuals=_left_of(self.residuals, new))

    def with_target(self, target: Floats) -> "Trial":
        residuals = _left_of(target * self.root_weight, self.basis)
        return replace(self, target=target, residuals=residuals, unit=1.0)


def _left_of(values: Floats, basis: Floats) -> Floats:
    left = values - basis @ values @ basis
    return left if left @ left > ROUNDING**2 * (values @ values) else np.zeros_like(left)


def orthonormal(columns: Floats) -> Floats:
    """A basis of their span. None may be far longer than 1, or than the others."""
    values, vectors = np.linalg.eigh(columns @ columns.T)
    kept = values > IN_THE_MODEL * values.max(initial=ROUNDING)
    return (vectors[:, kept] / np.sqrt(values[kept])).T @ columns


def _scaled_residuals(sample: Sample) -> Floats:
    """Weighted, and over their standard deviation."""
    return np.nan_to_num(sample.standardised * np.sqrt(1 - sample.leverage))


def raw_residuals(fitted: Fitted, sample: Sample) -> Floats:
    weights = sample.rows.weights(fitted.problem.encoding.weight)
    return _scaled_residuals(sample) * fitted.estimate.residual_sd[sample.fits] / np.sqrt(weights)


def within_one(values: Floats, centred: bool = True) -> Floats:
    """Each column scaled to lie between -1 and 1, so that its powers keep their digits."""
    if centred:
        values = values - values.mean(axis=-1, keepdims=True)
    largest = np.abs(values).max(axis=-1, keepdims=True)
    return values / np.where(largest > 0, largest, 1)


def fairly_drawn(fitted: Fitted) -> Flags:
    """The sample has every row that stands out. Give those the same chance as the others."""
    sample = fitted.sample
    draws = scramble(sample.rows.origin.position, 0)
    return ~sample.stands_out | (draws <= fitted.sample_share[sample.fits] * 2.0**63)
