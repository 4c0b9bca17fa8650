"""The second pass over the rows."""

from collections.abc import Callable, Mapping, Sequence

from linreg_cli.data.arrays import Ints
from linreg_cli.data.rows import Rows, chunks
from linreg_cli.encoding.batches import Batch, Batches
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.residual_pass.residuals import Projection, Residuals
from linreg_cli.residual_pass.totals import Summer, SumsByFit, Total, Totals
from linreg_cli.running.passes import changed_while_read
from linreg_cli.structs import struct


def run_residual_pass(
    estimate: Estimate,
    batches: Batches,
    summers: Sequence[Summer],
    of_held_out: Callable[[Rows], Total] | None = None,
    may_factor: bool = True,
    may_screen: bool = False,
) -> Totals:
    problem = estimate.problem
    projection = Projection.of(estimate, may_factor, may_screen)
    work = SumResiduals(projection, problem.index, [_RowCount.of, *summers], of_held_out)
    totals = batches.reduce(work, Totals)
    totals.cover(len(problem.groups))
    counted = totals.get(_RowCount)
    if counted is None or (counted.rows != problem.rows).any():
        raise changed_while_read()
    return totals


@struct
class SumResiduals:
    """The work on one batch."""

    projection: Projection
    index: Mapping[str, int]  # each group's fit
    summers: Sequence[Summer]
    of_held_out: Callable[[Rows], Total] | None = None

    def __call__(self, batch: Batch) -> Totals:
        totals = Totals()
        if self.of_held_out and batch.held_out:
            totals.add(Totals([self.of_held_out(batch.held_out)]))
        if len(batch.rows):
            rows, fits = batch.rows.by_fit(self.index)
            for chunk in chunks(len(rows), self.projection.chunk_rows):
                residuals = Residuals(self.projection, batch, rows.take(chunk), fits[chunk])
                totals.add(Totals(summer(residuals) for summer in self.summers))
        return totals


@struct(frozen=False)
class _RowCount(SumsByFit):
    rows: Ints

    @staticmethod
    def of(residuals: Residuals) -> "_RowCount":
        return _RowCount(residuals.segments.keys, residuals.segments.sizes.copy())
