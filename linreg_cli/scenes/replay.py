"""The fit as it stood after any epoch, for an animation."""

from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Coded, Rows
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.lines import Lines, lines_of
from linreg_cli.model.fit_run import FitRun
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.scenes.curves import grid_along_axis
from linreg_cli.scenes.scene import MOST_CURVES, commonest
from linreg_cli.structs import struct


@struct
class FitReplay:
    run: FitRun
    drawn: Sample
    cells: Coded

    def curves(self, epoch: int) -> list[Floats]:
        lines = self._lines(epoch)
        return [lines.evaluate(grid, fits).fitted for grid, fits in self._grids]

    def fitted(self, epoch: int) -> Floats:
        return self._lines(epoch).evaluate(self.drawn.rows, self.drawn.fits).fitted

    def _lines(self, epoch: int) -> Lines:
        estimate = self.run.estimate
        assert estimate.descent.trace is not None
        coefficients = np.nan_to_num(estimate.descent.trace.coefficients[epoch, :, :, None])
        return lines_of(estimate.problem, estimate.whitening, Exact.of(coefficients))

    @cached_property
    def _grids(self) -> list[tuple[Rows, Ints]]:
        grids = []
        for code in commonest(self.cells.codes, MOST_CURVES):
            own = np.flatnonzero(self.cells.codes == code)
            grid, _ = grid_along_axis(self.run.plan, self.drawn.rows.take(own))
            grids.append((grid, np.full(len(grid), self.drawn.fits[own[0]])))
        return grids
