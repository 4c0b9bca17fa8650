"""Descent as the user asked for it: its coordinates, rate and epochs, and where that ends."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import repeat

import numpy as np

from linreg_cli.data.arrays import Floats, reciprocal
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.convergence import CONVERGED, Curvature, distance_from
from linreg_cli.fitting.coordinates import Coordinates, coordinates_of
from linreg_cli.fitting.descent import StepRule, descend, least_squares_gradient, momentum_steps
from linreg_cli.fitting.estimate import DescentRecord, Trace
from linreg_cli.fitting.optimum import EXACT_TOLERANCE, Optimum
from linreg_cli.options import DEFAULT_EPOCHS, Descent
from linreg_cli.structs import struct

FLOAT_TOLERANCE = 2.0**-52

Record = Callable[[Floats], None] | None


@struct(kw_only=True)
class Schedule:
    scale: str = "whiten"
    rate: Floats | float | None = None  # for all fits, or for each
    race: tuple[float, ...] = ()  # rates to try in its place
    momentum: float = 0
    epochs: int = DEFAULT_EPOCHS
    keep_trace: bool = False

    @staticmethod
    def of(options: Descent, keep_trace: bool) -> "Schedule":
        rates = options.rates
        return Schedule(
            scale=options.scale or ("none" if rates else "whiten"),
            rate=rates[0] if len(rates) == 1 else None,
            race=rates if len(rates) > 1 else (),
            momentum=options.momentum or 0,
            epochs=options.epochs or DEFAULT_EPOCHS,
            keep_trace=keep_trace,
        )

    def is_that_of(self, optimum: Optimum) -> bool:
        """Whether it is the very descent that found the optimum, as it is by default."""
        is_plain = not self.momentum and (self.rate is None or bool(np.all(self.rate == 1)))
        return self.scale == "whiten" and is_plain and self.epochs >= optimum.epochs


def run_schedule(optimum: Optimum, schedule: Schedule) -> tuple[Exact, DescentRecord]:
    """The coefficients that the schedule reaches, and how its run went."""
    if schedule.is_that_of(optimum):
        return optimum.coefficients, _default_run(optimum, schedule.keep_trace)

    space = _space(optimum, schedule.scale)
    curvature = replace(space.curvature, momentum=schedule.momentum)
    rate = 1 / curvature.steepest
    if schedule.rate is not None:
        rate = np.full_like(rate, schedule.rate)
    safe_rate, epoch_limit = curvature.before_overflow(rate, schedule.epochs)

    path = _Path(optimum) if schedule.keep_trace else None
    rates = np.full(optimum.coefficients.ints.shape, safe_rate[:, None, None])
    rule = momentum_steps(rates, schedule.momentum)  # in full: broadcasting would slow each step
    patience = 2 if schedule.momentum else 1  # one idle step may be only the turn of a swing
    reached, epochs_run = space.descend(rule, epoch_limit, path.record if path else None, patience)

    distance, diverged = distance_from(optimum, reached), rate >= curvature.largest_stable_rate
    return reached, DescentRecord(
        scale=schedule.scale,
        rate=rate,
        momentum=schedule.momentum,
        swings=curvature.swings(rate),
        epochs=epochs_run,
        largest_stable_rate=curvature.largest_stable_rate,
        converged=(distance <= CONVERGED) & ~diverged,
        diverged=diverged,
        epochs_needed=epochs_run + curvature.epochs_to_close(distance, rate),
        make_trace=partial(path.trace, space.to_data, reached) if path else None,
    )


def _default_run(optimum: Optimum, keep_trace: bool) -> DescentRecord:
    fits = len(optimum.whitening.kept)
    return DescentRecord(
        scale="whiten",
        rate=np.ones(fits),
        epochs=optimum.epochs,
        largest_stable_rate=np.full(fits, 2.0),
        converged=np.ones(fits, bool),
        diverged=np.zeros(fits, bool),
        epochs_needed=np.ones(fits),
        make_trace=partial(_default_trace, optimum) if keep_trace else None,
    )


def _default_trace(optimum: Optimum) -> Trace:
    path = _Path(optimum)
    for theta in optimum.thetas:
        path.record(theta)
    return path.trace(optimum.whitening.rounded, optimum.coefficients)


class _Whitened:
    """Here descent is exact, and the loss is a round bowl."""

    def __init__(self, optimum: Optimum) -> None:
        self._transform = transform = optimum.whitening.transform
        self._xtx = transform.transposed @ (optimum.moments.xtx @ transform)
        self._xty = transform.transposed @ optimum.moments.xty
        ones = np.ones(len(optimum.whitening.kept))
        self.curvature = Curvature(flattest=ones, steepest=ones)
        self.to_data = optimum.whitening.rounded

    def descend(
        self, rule: StepRule, epochs: int, record: Record, patience: int
    ) -> tuple[Exact, int]:
        gradients = repeat(least_squares_gradient(self._xtx, self._xty), epochs)
        theta, epochs_run = descend(
            self._xty * 0.0, gradients, rule, EXACT_TOLERANCE, record, patience
        )
        return self._transform @ theta, epochs_run


class _InFloats:
    """Raw or standardised columns, on which descent goes as it does in a textbook."""

    def __init__(self, coordinates: Coordinates, optimum: Optimum) -> None:
        self._xtx, self._xty, self.to_data = coordinates.xtx, coordinates.xty, coordinates.to_data
        self.curvature = Curvature(*coordinates.curvatures(optimum.whitening.kept))

    def descend(
        self, rule: StepRule, epochs: int, record: Record, patience: int
    ) -> tuple[Exact, int]:
        gradients = repeat(least_squares_gradient(self._xtx, self._xty), epochs)
        start = np.zeros_like(self._xty)
        theta, epochs_run = descend(start, gradients, rule, FLOAT_TOLERANCE, record, patience)
        return Exact.of(np.nan_to_num(self.to_data @ theta)), epochs_run


def _space(optimum: Optimum, scale: str) -> _Whitened | _InFloats:
    if scale == "whiten":
        return _Whitened(optimum)
    return _InFloats(coordinates_of(optimum, scale), optimum)


class _Path:
    """Every theta on the way, as bytes: an array for each would take many times the memory."""

    def __init__(self, optimum: Optimum) -> None:
        self._optimum = optimum
        self._thetas = bytearray(np.zeros(optimum.coefficients.ints.shape).tobytes())

    def record(self, theta: Floats) -> None:
        self._thetas.extend(theta.tobytes())

    def trace(self, to_data: Floats, reached: Exact) -> Trace:
        visited = to_data @ np.frombuffer(self._thetas).reshape(-1, *reached.ints.shape)
        visited[-1] = reached.rounded()
        return trace_of(self._optimum, visited)


def trace_of(optimum: Optimum, visited: Floats) -> Trace:
    """MSE(b) = MSE(optimum) + |T'X'X (b - optimum)|^2 / n: squares, so nothing cancels."""
    moments = optimum.moments
    to_whitened = (optimum.whitening.transform.transposed @ moments.xtx).rounded()
    gaps = to_whitened @ (visited - optimum.coefficients.rounded())
    excess = np.square(gaps).sum(axis=(2, 3)) * reciprocal(moments.total_weight.rounded())
    return Trace(visited[..., 0], optimum.rss.over(moments.total_weight) + excess)
