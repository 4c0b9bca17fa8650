"""What the order of a file's rows means."""

from itertools import groupby

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.findings.trial import raw_residuals
from linreg_cli.inference.diagnostics import neighbours_correlations
from linreg_cli.inference.fitted import Fitted
from linreg_cli.reading.cells.profiles import TEXT
from linreg_cli.reading.source import Source
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.residual_pass.totals import SumsByFit
from linreg_cli.structs import struct

ALIKE = 0.2  # a correlation of neighbours that is large enough to matter
RESTART = 3  # a sort's restarts are this many times rarer, and longer, than its other steps
NEARLY_SORTED = 0.9  # the correlation of the target with the row's number
FIRST_COLUMNS = 30  # where a panel's key is sought
LEAST_CLUSTERS = 8  # with fewer, clustered errors are themselves unsound


@struct(frozen=False)
class TargetSteps(SumsByFit):
    """From each row to the next. The sample cannot give these: its rows are not neighbours."""

    rises: Floats
    falls: Floats
    net: Floats
    travel: Floats

    @staticmethod
    def of(residuals: Residuals) -> "TargetSteps":
        segments, target = residuals.segments, residuals.rows.values[residuals.projection.target]
        steps = np.empty(len(target))
        np.subtract(target[1:], target[:-1], out=steps[1:])
        steps[segments.starts] = 0
        return TargetSteps(
            fits=segments.keys,
            rises=segments.sum(steps > 0),
            falls=segments.sum(steps < 0),
            net=target[segments.ends - 1] - target[segments.starts],
            travel=segments.sum(np.abs(steps, out=steps)),
        )

    def is_sorted(self, fit: int) -> bool:
        """It runs one way, but for a few long steps back, where a new group would start."""
        up = self.rises[fit], self.travel[fit] + self.net[fit]
        down = self.falls[fit], self.travel[fit] - self.net[fit]
        (back, way_back), (on, way_on) = sorted([up, down])
        return back == 0 or (on >= RESTART * back and way_back / back >= RESTART * way_on / on)


def is_sorted_by_target(fitted: Fitted, fit: int, own: Sample) -> bool:
    """Such an order makes neighbours alike, whatever the model. `own` is the fit's sample.

    A target that only grows with time is not meant: there, a predictor runs in order too.
    """
    steps = np.diff(own.rows.values[[*fitted.problem.design.highest_powers()]])
    if (_one_way(steps) & ((steps != 0).mean(axis=1) > 0.5)).any():
        return False
    target = own.rows.values[fitted.problem.encoding.target]
    if fitted.totals[TargetSteps].is_sorted(fit) or _nearly_sorted(
        target, raw_residuals(fitted, own)
    ):
        return True
    steps = np.diff(target)
    within = (steps[np.diff(category.codes) == 0] for category in own.rows.categories)
    return any(2 * len(each) >= len(steps) and _one_way(each) for each in within)


def _one_way(steps: Floats) -> Flags:
    return np.asarray((steps >= 0).all(axis=-1) | (steps <= 0).all(axis=-1))


def _nearly_sorted(target: Floats, residuals: Floats) -> bool:
    """As by a total that it is part of. In a series, the target's steps include the residuals'."""
    if np.square(np.diff(target)).sum() >= np.square(np.diff(residuals)).sum() / 2:
        return False
    return abs(np.corrcoef(target, np.arange(len(target)))[0, 1]) > NEARLY_SORTED


@struct
class Runs:
    """A column whose top rows lie together, value by value, as a panel's do."""

    column: str
    count: int


def column_in_runs(fitted: Fitted, source: Source) -> Runs | None:
    """The first with enough runs to cluster by; or else the first category that the model lacks."""
    if not (neighbours_correlations(fitted.totals) >= ALIKE).any():
        return None
    encoding = fitted.problem.encoding
    taken = [
        *encoding.by,
        *(encoding.variables[at].name for at in encoding.sources(encoding.target)),
    ]
    left_out = []
    for at, name in enumerate(source.names.columns[:FIRST_COLUMNS]):
        cells = source.cells_in_order(at)
        runs = [cell for cell, _ in groupby(cells)]
        is_in_runs = 1 < len(runs) == len(set(runs)) <= len(cells) / 2
        if not is_in_runs or not all(runs) or name in taken:
            continue
        if len(runs) >= LEAST_CLUSTERS:
            return Runs(name, len(runs))
        if name not in encoding.categories and source.column(at).kind == TEXT:
            left_out.append(Runs(name, len(runs)))
    return next(iter(left_out), None)


def neighbours_correlation(residuals: Floats) -> float:
    """1 - DW / 2."""
    return 1 - np.square(np.diff(residuals)).sum() / (residuals @ residuals) / 2
