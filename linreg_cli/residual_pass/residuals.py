"""Each row's fitted value, residual and leverage, at the optimum.

Rows are scaled by the root of their weight, columns are whitened, and residuals are in units of
their standard deviation, so that no sum made from them cancels or overflows.
"""

from copy import copy
from functools import cached_property
from typing import cast

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, reciprocal
from linreg_cli.data.rows import Rows
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.batches import Batch
from linreg_cli.exact.rational import is_moderate
from linreg_cli.fitting.absorbed.effects import Effects
from linreg_cli.fitting.basis import Basis, Working, chunk_rows
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.residual_pass.screening import WIDE, reach_of
from linreg_cli.residual_pass.whitened import Factored, Whitened, WrittenOut
from linreg_cli.structs import struct

FULL_LEVERAGE = 1 - 1e-10
MOST_FACTORED_VIF = 1000


@struct(kw_only=True)
class Projection:
    """As much of an estimate as a worker needs to find the residuals. Arrays go by fit."""

    basis: Basis
    target: int
    weight: int | None
    mean_weight: Floats
    matrix: Floats  # from working columns: to the whitened ones, the optimum, the line reached
    inverse_sd: Floats  # of the residuals; zero where they are only rounding error
    inverse_range: Floats  # fit, variable
    rank: Ints  # with any absorbed effects
    mean_inflation: Floats  # rows / df
    effects: Effects | None  # what absorbed levels add to the `matrix`'s results, and to leverage
    inverse: Floats | None  # of the working columns' X'X, where rows are to be `Factored`
    reach: Floats | None  # of each working column, where rows are to be screened

    @staticmethod
    def of(estimate: Estimate, may_factor: bool = True, may_screen: bool = False) -> "Projection":
        """Totals that need each row's whitened columns gain nothing by factoring.

        Those that need each row's leverage gain nothing by screening.
        """
        problem, extents = estimate.problem, estimate.problem.extents
        lines = [each.coefficients[:, :, None] for each in (estimate.optimal_lines, estimate.lines)]
        matrix, effects = np.concatenate([estimate.working_whitening, *lines], axis=2), None
        if absorbed := problem.absorbed:
            effects = absorbed.with_leverage(absorbed.added_to(matrix, lines=[-2, -1]))
        inverse, reach = _shortcuts(estimate, may_screen) if may_factor else (None, None)
        return Projection(
            basis=problem.basis,
            target=problem.encoding.target,
            weight=problem.encoding.weight,
            mean_weight=problem.moments.total_weight.rounded() * reciprocal(problem.rows),
            matrix=matrix,
            inverse_sd=np.where(has_residuals(estimate), 1 / estimate.residual_sd, 0),
            inverse_range=1 / np.where(extents.high > extents.low, extents.high - extents.low, 1),
            rank=estimate.rank + problem.absorbed_df,
            mean_inflation=problem.rows * reciprocal(estimate.df),
            effects=effects,
            inverse=inverse,
            reach=reach,
        )

    @property
    def chunk_rows(self) -> int:
        if self.inverse is None:
            return self.basis.chunk_rows
        return chunk_rows(self.basis.held_columns)


def _shortcuts(estimate: Estimate, may_screen: bool) -> tuple[Floats | None, Floats | None]:
    """A `Projection`'s inverse and reach, where they pay and keep their digits."""
    problem, basis = estimate.problem, estimate.problem.basis
    is_sparse = 3 * basis.held_columns < len(basis.columns)
    is_wide = may_screen and basis.held_columns >= WIDE
    if len(problem.groups) > 1 or problem.absorbed or not (is_sparse or is_wide):
        return None, None
    lengths, whitening = problem.moments.centred_lengths[:, :-1], estimate.working_whitening[0]
    vif = np.square(estimate.whitening.unit_errors * lengths)
    sizes = np.append(lengths, np.abs(whitening).max(axis=1, initial=0))
    if not (is_moderate(sizes) and vif.max() < MOST_FACTORED_VIF):  # the shortcuts square sizes
        return None, None
    inverse = whitening @ whitening.T
    reach = reach_of(inverse, vif) if is_wide else None
    return (inverse if is_sparse or reach is not None else None), reach


def has_residuals(estimate: Estimate) -> Flags:
    """Whether they stand clear of the rounding of the terms that give them."""
    lengths = estimate.problem.moments.lengths
    terms = (np.abs(estimate.optimum.rounded()[:, :, 0]) * lengths[:, :-1]).sum(axis=1)
    is_clear = estimate.optimal_rss.sqrt() > 1e-15 * (terms + lengths[:, -1])
    return is_clear & (estimate.df > 0) & estimate.kept.any(axis=1)


class Residuals:
    """For some of a batch's rows, sorted by fit. What few totals need is found on first use."""

    def __init__(self, projection: Projection, batch: Batch, rows: Rows, fits: Ints) -> None:
        self.projection, self.batch, self.rows, self.fits = projection, batch, rows, fits
        self.segments = segments = Segments(fits)
        self.centre = centre = segments.spread(projection.basis.centre)  # variable, row
        self._target = rows.values[projection.target] - centre[projection.target]
        self._leverage_of_levels: Floats | None = None
        self._root_weight: Floats | None = None
        self.relative_weight: Floats | None = None
        if projection.weight is not None:
            weight = rows.values[projection.weight]
            self._root_weight = np.sqrt(weight)
            self.relative_weight = weight / segments.spread(projection.mean_weight)

        # Over all of a fit's rows, the whitened columns are orthonormal.
        self.whitened, lines = self._mapped(projection.basis.expand(rows, centre))
        self.fitted, self.reached = lines  # less the target's centre
        self.raw = self._target - self.fitted
        self.scaled = self.raw * segments.spread(projection.inverse_sd)
        if self._root_weight is not None:
            self.scaled *= self._root_weight

    def _mapped(self, working: Working) -> tuple[Whitened, Floats]:
        """The whitened rows, and the values of the two lines."""
        projection, segments, matrix = self.projection, self.segments, self.projection.matrix
        if projection.inverse is not None:
            factored = Factored(
                working=working if self._root_weight is None else working.scaled(self._root_weight),
                whitening=matrix[0, :, :-2],
                inverse=projection.inverse,
                segments=segments,
            )
            return factored, working.times(matrix[:, :, -2:], segments)
        mapped = working.times(matrix, segments)
        if projection.effects:
            added = projection.effects.on_fitted(self.rows, self.fits)
            mapped += added[:-1]
            self._leverage_of_levels = added[-1] * self.rows.weights(projection.weight)
        if self._root_weight is not None:
            mapped[:-2] *= self._root_weight
        return WrittenOut(mapped[:-2], segments), mapped[-2:]

    def take(self, rows: Flags) -> "Residuals":
        return Residuals(self.projection, self.batch, self.rows.take(rows), self.fits[rows])

    @cached_property
    def ceiling(self) -> "Residuals | None":
        """Where rows are screened: as if each had the most leverage that it may have."""
        if self.projection.reach is None:
            return None
        ceiling = copy(self)
        ceiling.leverage = cast(Factored, self.whitened).working.squares(self.projection.reach)
        return ceiling

    @property
    def of_line_reached(self) -> Floats:
        """As `raw`, but from where descent ended."""
        return self._target - self.reached

    @cached_property
    def squared(self) -> Floats:
        return self.scaled * self.scaled

    @cached_property
    def unit_fitted(self) -> Floats:
        """`fitted` over the target's range, so that its powers cannot overflow."""
        inverse_range = self.projection.inverse_range[:, self.projection.target]
        return self.fitted * self.segments.spread(inverse_range)

    @cached_property
    def leverage(self) -> Floats:
        """h = x'(X'X)^-1 x, which is the squared length of the whitened row.

        An absorbed column adds its level's part. With several, h is unknown: NaN.
        """
        own = self.whitened.squared_lengths()
        return own if self._leverage_of_levels is None else own + self._leverage_of_levels

    @cached_property
    def inflation(self) -> Floats:
        """1 / (1 - h), by which a residual grows when its row is left out. NaN where h is 1."""
        inflation = 1 / (1 - self.leverage)
        inflation[self.leverage > FULL_LEVERAGE] = np.nan
        return inflation

    @cached_property
    def squared_standardised(self) -> Floats:
        """e^2 / (s^2 (1 - h)): the square of R's `rstandard`."""
        return self.squared * self.inflation

    @cached_property
    def rough_inflation(self) -> Floats:
        """To pick out and draw rows: where a row's leverage is unknown, the mean stands in."""
        if self._leverage_of_levels is None:
            return self.inflation
        mean = self.segments.spread(self.projection.mean_inflation)
        return np.where(np.isnan(self.leverage), mean, self.inflation)

    @cached_property
    def cook(self) -> Floats:
        """Cook's distance: standardised^2 * h / (1 - h) / rank."""
        rank = self.segments.spread(np.maximum(self.projection.rank, 1))
        return self.squared_standardised * self.leverage * self.inflation / rank
