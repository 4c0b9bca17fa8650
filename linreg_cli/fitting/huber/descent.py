"""Descent on Huber's loss, from the least-squares line. Each epoch is a pass over the rows.

Theta holds the whitened coefficients and then the scale. It is exact, so a start that a gross value
has put 1e30 away leaves no rounding behind. The sums and the steps are floats.
"""

from functools import partial
from itertools import repeat

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, reciprocal, row_lengths
from linreg_cli.encoding.batches import Batches
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.descent import descend
from linreg_cli.fitting.huber import steps
from linreg_cli.fitting.huber.sums import HuberSums, Point, SumHuber
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.whitening import Whitening
from linreg_cli.options import Validation
from linreg_cli.structs import struct

ARRIVED = 1e-9  # a Newton move, as a share of the scale for each row; the next is far smaller
NEAR = 10  # in the same unit: a longer move leaves the rows that are inside behind
PATIENCE = 3  # epochs before a gradient within its rounding, or a vanishing scale, is believed
SHORTER, RETRIES = 1 / 3, 3  # a Newton move that did not lower the loss is tried at this length


@struct
class Start:
    """Of least squares."""

    whitening: Whitening
    coefficients: Exact
    rss: Exact


@struct(kw_only=True)
class Reached:
    """For each fit."""

    coefficients: Exact  # fit, column, 1
    scale: Floats  # zero where most rows lie exactly on the line
    sums: HuberSums
    converged: Flags
    path: list[Exact]  # the coefficients at the start of each epoch, if they were asked for
    epochs: int


class HuberDescent:
    """The gradient and the step rule, which share the sums of the last pass.

    A point that does not lower the loss is given up, for a more careful step from the best so far.
    """

    def __init__(
        self, problem: Problem, batches: Batches, start: Start, validation: Validation
    ) -> None:
        self._problem, self._batches, self._start = problem, batches, start
        self._validation, self._kept = validation, start.whitening.kept
        fits, width = self._kept.shape
        self._basis = problem.basis_for(fits)
        self._to_working = partial(self._basis.to_working, problem.columns.columns)
        self._whitening = self._to_working(start.whitening.transform).rounded()
        self._done = (start.rss.ints == 0) | ~self._kept.any(axis=1)
        self._has_no_scale = self._done.copy()
        self._sums, self._latest = HuberSums.zeros(fits, width), HuberSums.zeros(fits, width)
        self._best: Point | None = None
        self._from_best = np.zeros((fits, width + 1))  # to theta
        self._setbacks, self._in_rounding = np.zeros(fits, int), np.zeros(fits, int)
        self._seemed_exact, self._stretch = np.zeros(fits, int), np.ones(fits)
        self._path: list[Exact] | None = None

    def run(self, epochs: int, keep_path: bool = False) -> Reached:
        start, self._path = self._start, [] if keep_path else None
        rows = self._problem.rows.repeat(self._validation.folds)
        # Theta's coefficients count from the start. A fit with no residuals has a scale of 1.
        theta = np.zeros((*self._from_best.shape, 1))
        theta[:, -1, 0] = np.where(self._done, 1, start.rss.sqrt() / np.sqrt(rows))
        ended, taken = descend(Exact.of(theta), repeat(self._gradient, epochs), self._step, 0)
        coefficients, scale = self._coefficients(ended), ended.rounded()[:, -1, 0]

        # What rounding leaves of a true zero in a perfect fit is reported as zero.
        blur = self._sums.inside * reciprocal(self._sums.sharpness)
        last_scale = self._best.scale if self._best else 0
        noise = np.where(self._has_no_scale, last_scale * blur * np.sqrt(rows), 0)
        least = noise[:, None] * start.whitening.unit_errors
        return Reached(
            coefficients=coefficients.where(np.abs(coefficients.rounded()) >= least[:, :, None]),
            scale=np.where(self._has_no_scale, 0, scale),
            sums=self._sums,
            converged=self._done,
            path=(self._path or [])[:taken],
            epochs=taken,
        )

    def _coefficients(self, theta: Exact) -> Exact:
        return self._start.coefficients - self._start.whitening.transform @ theta[:, :-1] * -1.0

    def _gradient(self, theta: Exact) -> Exact:
        if self._done.all():
            return theta * 0.0
        problem, coefficients = self._problem, self._coefficients(theta)
        if self._path is not None:
            self._path.append(coefficients)
        working = self._to_working(coefficients)
        offsets = np.zeros(working.ints.shape)
        offsets[:, 0] = working[:, 0].rounded()
        self._point = Point(
            offset=offsets[:, 0, 0],
            coefficients=(working - offsets).rounded()[:, :, 0],
            scale=theta[:, -1, 0].rounded(),
        )
        work = SumHuber(
            basis=problem.basis,
            index=problem.index,
            target=problem.encoding.target,
            weight=problem.encoding.weight,
            validation=self._validation,
            whitening=self._whitening,
            point=self._point,
            last=self._best or self._point,
            moving=np.flatnonzero(~self._done),
        )
        self._latest = self._batches.reduce(work, partial(HuberSums.zeros, *self._kept.shape))
        return Exact.of(steps.gradient_of(self._latest, self._kept.sum(axis=1))[:, :, None])

    def _step(self, theta: Floats, gradient: Floats) -> Floats:
        if self._done.all():
            return np.zeros_like(theta)
        moving, sums, kept = ~self._done, self._sums, self._kept
        is_best = moving & self._is_lower(gradient[:, :, 0])
        best = self._keep_as_best(is_best)
        self._setbacks = np.where(is_best, 0, self._setbacks + 1)
        self._stretch = np.where(is_best, self._stretch, (self._stretch / 4).clip(1))

        move = steps.newton_move(sums, kept, self._stretch)
        self._judge_arrival(is_best, move, gradient[:, :, 0])
        move *= SHORTER ** self._setbacks[:, None]
        if (is_stuck := moving & (self._setbacks > RETRIES)).any():
            move[is_stuck] = steps.sure_move(sums, kept)[is_stuck]
        # With no curvature to say how far, each move that pays off is followed by a longer one.
        is_sliding = is_best & steps.is_flat(sums, kept)
        self._stretch = np.where(is_sliding, 2 * self._stretch, self._stretch)
        wanted = move * best.scale[:, None]
        step = np.where(moving[:, None], self._from_best - wanted, 0)
        self._from_best = wanted
        return step[:, :, None]

    def _is_lower(self, gradient: Floats) -> Flags:
        """Q(here) - Q(best) = gradient . (here - best) - best's scale * bend."""
        if self._best is None:
            return np.ones(len(gradient), bool)
        rise = np.vecdot(gradient, self._from_best / self._best.scale[:, None]) - self._latest.bend
        return (rise <= 0) | (self._setbacks > RETRIES) | (self._in_rounding > 0)

    def _keep_as_best(self, fits: Flags) -> Point:
        self._sums.take_over(np.flatnonzero(fits), self._latest)
        self._from_best[fits] = 0
        self._best = self._best or self._point
        for name, values in vars(self._best).items():
            values[fits] = getattr(self._point, name)[fits]
        return self._best

    def _judge_arrival(self, fits: Flags, move: Floats, gradient: Floats) -> None:
        """A fit that has arrived still makes this move, which needs no pass to check it."""
        sums, ratio = self._sums, 1 + move[:, -1]
        root_rows, rounding = np.sqrt(sums.rows), np.sqrt(sums.squared_rounding)
        distance = row_lengths(move[:, :-1]) / root_rows
        has_arrived = np.maximum(distance, np.abs(ratio - 1)) <= ARRIVED
        slope = np.maximum(row_lengths(gradient[:, :-1]), np.abs(gradient[:, -1]) / root_rows)
        self._in_rounding += fits & (slope <= rounding)
        has_arrived |= (slope <= rounding) & (self._in_rounding >= PATIENCE)
        # Every row inside is on the line, and the others are too few to hold the scale up.
        is_exact = (sums.telling == 0) & (ratio < 1) & (distance < NEAR)
        self._seemed_exact = np.where(fits & ~is_exact, 0, self._seemed_exact + fits)
        is_exact = self._seemed_exact >= PATIENCE  # by now the scale is all but gone
        self._has_no_scale |= fits & (is_exact | (has_arrived & (sums.telling == 0)))
        self._done = self._done | (fits & (has_arrived | is_exact))
