"""Each fitted row's own figures, in the order of the file."""

from collections.abc import Mapping

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, sort_order
from linreg_cli.data.rows import chunks
from linreg_cli.encoding.batches import Batch
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE, Projection, Residuals
from linreg_cli.structs import struct

FIGURES = ("fitted", "residual", "studentised", "leverage", "cook")
ROUNDING = 1e-13  # of the residuals' sum of squares


@struct(kw_only=True)
class RowFigures:
    projection: Projection
    index: Mapping[str, int]  # each group's fit
    df: Ints
    failed: Flags
    is_least_squares: bool

    @staticmethod
    def of(estimate: Estimate) -> "RowFigures":
        return RowFigures(
            projection=Projection.of(estimate),
            index=estimate.problem.index,
            df=estimate.df,
            failed=estimate.failed,
            is_least_squares=not (estimate.penalties or estimate.huber),
        )

    def __call__(self, batch: Batch) -> Floats:
        """Figure, row. NaN where one is undefined."""
        rows, fits = batch.rows, batch.rows.group.lookup(self.index)
        figures, order = np.empty((len(FIGURES), len(rows))), np.arange(len(rows))[sort_order(fits)]
        for chunk in chunks(len(rows), self.projection.chunk_rows):
            at = order[chunk]
            figures[:, at] = self._of(Residuals(self.projection, batch, rows.take(at), fits[at]))
        figures[:, self.failed[fits]] = np.nan
        if not self.is_least_squares:  # all but the fitted value and the residual assume it
            figures[2:] = np.nan
        return figures

    def _of(self, residuals: Residuals) -> list[Floats]:
        """With r the standardised residual, R's `rstudent` is r sqrt((df - 1) / (df - r^2))."""
        projection, fits = self.projection, residuals.fits
        df, squared = self.df[fits], residuals.squared_standardised
        has_scatter = projection.inverse_sd[fits] > 0
        others_have_scatter = has_scatter & (df > 1) & (df - squared > ROUNDING * df)
        studentised = np.copysign(np.sqrt(squared * (df - 1) / (df - squared)), residuals.raw)
        return [
            projection.basis.centre[fits, projection.target] + residuals.reached,
            residuals.of_line_reached,
            np.where(others_have_scatter, studentised, np.nan),
            np.where(residuals.leverage > FULL_LEVERAGE, 1, residuals.leverage),
            np.where(has_scatter, residuals.cook, np.nan),
        ]
