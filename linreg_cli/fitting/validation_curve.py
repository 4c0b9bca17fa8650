"""The MSE of the held-out rows after each epoch, from one pass over them.

With e their errors at the optimum and W their working columns, a line that is d from the optimum
misses by e - W d. If [W e] = Q R, the sum of its squares is |R [-d 1]|^2, which needs no rows.
"""

from dataclasses import field, replace
from functools import partial

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.data.rows import chunks
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.batches import Batch, Batches
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.estimate import DescentRecord, Estimate
from linreg_cli.fitting.lines import Lines
from linreg_cli.fitting.problem import Problem
from linreg_cli.structs import struct


def with_validation_curve(estimate: Estimate, batches: Batches) -> Estimate:
    problem, optimum = estimate.problem, estimate.optimum.rounded()[:, :, 0]
    held_out = batches.reduce(_FactorHeldOut(problem, estimate.optimal_lines), _Factors)
    identity = Exact.of(np.tile(np.eye(optimum.shape[1]), (len(optimum), 1, 1)))
    to_working = problem.basis.to_working(problem.columns.columns, identity).rounded()

    def with_curve(record: DescentRecord) -> DescentRecord:
        if (trace := record.trace) is None:
            return record
        val_mse = np.full(trace.mse.shape, np.nan)
        for fit, root in held_out.roots.items():
            moved = (trace.coefficients[:, fit] - optimum[fit]) @ to_working[fit].T
            squares = np.square(root[:, -1] - moved @ root[:, :-1].T).sum(axis=1)
            val_mse[:, fit] = squares / held_out.weights[fit]
        race = [replace(each, record=with_curve(each.record)) for each in record.race]
        return replace(record, make_trace=partial(replace, trace, val_mse=val_mse), race=race)

    return replace(estimate, descent=with_curve(estimate.descent))


@struct(frozen=False)
class _Factors:
    """For each fit that has held-out rows: their R, and their total weight."""

    roots: dict[int, Floats] = field(default_factory=dict)
    weights: dict[int, float] = field(default_factory=dict)

    def include(self, fit: int, rows: Floats, weight: float) -> None:
        stacked = np.vstack([self.roots.get(fit, rows[:0]), rows])
        self.roots[fit] = np.asarray(np.linalg.qr(stacked, mode="r"))
        self.weights[fit] = self.weights.get(fit, 0) + weight

    def add(self, later: "_Factors") -> None:
        for fit, root in later.roots.items():
            self.include(fit, root, later.weights[fit])

    merge = add


@struct
class _FactorHeldOut:
    problem: Problem
    lines: Lines  # of the optimum

    def __call__(self, batch: Batch) -> _Factors:
        problem, factors = self.problem, _Factors()
        if not batch.held_out:
            return factors
        rows, fits = batch.held_out.by_fit(problem.index)
        errors = self.lines.evaluate(rows, fits).errors_of(rows.values[self.lines.target])
        predicted = np.flatnonzero(np.isfinite(errors))
        for chunk in chunks(len(predicted), problem.basis.chunk_rows):
            at = predicted[chunk]
            some, segments = rows.take(at), Segments(fits[at])
            weights = some.weights(problem.encoding.weight)
            columns = problem.basis.table(some, fits[at])
            if problem.absorbed:  # descent runs on the columns less their effects
                columns -= problem.absorbed.effects.on(some, fits[at])[0][:-1].T
            table = np.column_stack([columns, errors[at]])
            table *= np.sqrt(weights)[:, None]
            for fit, start, end in zip(segments.keys, segments.starts, segments.ends, strict=True):
                factors.include(int(fit), table[start:end], weights[start:end].sum())
        return factors
