"""Descent as the user asked for it: its coordinates, rate and epochs, and where that ends.

On a quadratic loss, each step multiplies the error along an eigenvector of X'X / n by
1 - rate * eigenvalue. So the largest eigenvalue says which rates are stable, and the factor
nearest to 1 in size says how many epochs are needed, before a step is taken.
"""

from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Floats, reciprocal
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.coordinates import Coordinates, raw_coordinates, standard_coordinates
from linreg_cli.fitting.descent import descend
from linreg_cli.fitting.estimate import Run, Trace
from linreg_cli.fitting.optimum import EXACT_TOLERANCE, Optimum
from linreg_cli.options import DEFAULT_EPOCHS, Descent
from linreg_cli.wording import number

FLOAT_TOLERANCE = 2.0**-52
CONVERGED = 1e-7  # a coefficient's distance from the optimum, relative to its size
RUNAWAY = 1e60  # a diverging run is followed until it has grown this much


@dataclass(frozen=True, kw_only=True)
class Schedule:
    scale: str = "whiten"
    rate: float | None = None
    epochs: int = DEFAULT_EPOCHS
    keep_trace: bool = False

    @staticmethod
    def of(options: Descent, keep_trace: bool) -> "Schedule":
        rate, epochs = options.learning_rate, options.epochs or DEFAULT_EPOCHS
        scale = options.scale or ("whiten" if rate is None else "none")
        return Schedule(scale=scale, rate=rate, epochs=epochs, keep_trace=keep_trace)


def follow(optimum: Optimum, schedule: Schedule) -> tuple[Exact, Run]:
    """The coefficients that the schedule reaches, and how its run went."""
    ones = np.ones(len(optimum.whitening.kept))
    is_default = schedule.scale == "whiten" and schedule.rate in (None, 1)
    arrives = is_default and schedule.epochs >= optimum.epochs
    if arrives and not schedule.keep_trace:  # it is the very descent that found the optimum
        return optimum.coefficients, Run(
            scale=schedule.scale,
            rate=ones,
            epochs=optimum.epochs,
            largest_stable_rate=2 * ones,
            converged=ones > 0,
            epochs_needed=ones,
        )

    coordinates = _coordinates(optimum, schedule.scale)
    flattest, steepest = (
        coordinates.curvatures(optimum.whitening.kept) if coordinates else (ones, ones)
    )
    rate = 1 / steepest if schedule.rate is None else schedule.rate * ones
    rates, epochs = _until_overflow(rate, steepest, schedule.epochs)

    steps = bytearray(optimum.coefficients.ints.size * 8)  # it starts with the zeros of epoch 0
    record = (lambda theta: steps.extend(theta.tobytes())) if schedule.keep_trace else None
    if coordinates is None:
        whitening, xty = optimum.whitening, optimum.whitened_xty
        exact, epochs = descend(whitening.gram, xty, rates, epochs, EXACT_TOLERANCE, record)
        to_data = whitening.basis.rounded()
        reached = optimum.coefficients if arrives else whitening.basis @ exact
    else:
        xtx, to_data = coordinates.xtx, coordinates.to_data
        theta, epochs = descend(xtx, coordinates.xty, rates, epochs, FLOAT_TOLERANCE, record)
        reached = Exact.of(np.nan_to_num(to_data @ theta))

    trace = None
    if schedule.keep_trace:
        visited = to_data @ np.frombuffer(steps).reshape(-1, *reached.ints.shape)
        visited[-1] = reached.rounded()
        trace = _trace(optimum, visited)
    distance = _distance(optimum, reached)
    return reached, Run(
        scale=schedule.scale,
        rate=rate,
        epochs=epochs,
        largest_stable_rate=2 / steepest,
        converged=(distance <= CONVERGED) & (rate * steepest < 2),
        epochs_needed=epochs + _epochs_to_close(distance, rate, flattest, steepest),
        trace=trace,
    )


def _coordinates(optimum: Optimum, scale: str) -> Coordinates | None:
    """None for whitened ones, in which descent is exact and every eigenvalue is 1."""
    kept = optimum.whitening.kept
    if scale == "standard":
        return standard_coordinates(optimum.moments, kept, optimum.intercept)
    return raw_coordinates(optimum.moments, kept) if scale == "none" else None


def _until_overflow(rate: Floats, steepest: Floats, epochs: int) -> tuple[Floats, int]:
    """Rates and epochs at which nothing overflows.

    Fits that would diverge stand still beside the others. If all would, they run for a while,
    since the picture of that is the lesson.
    """
    growth = rate * steepest - 1
    if (growth < 1).any():
        rate = np.where(growth < 1, rate, 0)
    else:
        epochs = min(epochs, max(1, int(np.log(RUNAWAY) / np.log(growth.max() + 1e-9))))
    return np.minimum(rate, RUNAWAY / steepest)[:, None, None], epochs


def _epochs_to_close(distance: Floats, rate: Floats, flattest: Floats, steepest: Floats) -> Floats:
    """The k for which distance * (1 - gain)^k = CONVERGED.

    The gain of an epoch is 1 - |1 - rate * eigenvalue|. It is least either along the flattest
    direction, where steps are timid, or along the steepest, where they overshoot.
    """
    timid, overshooting = rate * flattest, 2 - rate * steepest
    gain = np.minimum(timid, overshooting).clip(1e-300, 1 - 1e-10)  # so that its log is finite
    return np.log(np.maximum(distance / CONVERGED, 1)) / -np.log1p(-gain)


def _distance(optimum: Optimum, reached: Exact) -> Floats:
    """The largest relative gap to the optimum. A coefficient near zero is held to its noise."""
    gaps = np.abs((reached - optimum.coefficients).rounded()[:, :, 0])
    scatter = np.maximum(1e-2 * optimum.rss.sqrt(), 1e-6 * optimum.moments.lengths[:, -1])
    noise = optimum.whitening.unit_errors * scatter[:, None]
    sizes = np.maximum(np.abs(optimum.coefficients.rounded()[:, :, 0]), noise)
    return (gaps * reciprocal(sizes)).max(axis=1)


def _trace(optimum: Optimum, visited: Floats) -> Trace:
    """MSE(b) = MSE(optimum) + |T'X'X (b - optimum)|^2 / n: a sum of squares, so nothing cancels."""
    moments = optimum.moments
    to_whitened = (optimum.whitening.basis.transposed @ moments.xtx).rounded()
    gaps = to_whitened @ (visited - optimum.coefficients.rounded())
    excess = np.square(gaps).sum(axis=(2, 3)) * reciprocal(moments.total_weight.rounded())
    return Trace(visited[..., 0], optimum.rss.over(moments.total_weight) + excess)


def divergence(run: Run, fit: int) -> str:
    """What to say of a fit whose descent diverged."""
    limit = run.largest_stable_rate[fit]
    unit = 10.0 ** (np.floor(np.log10(limit)) - 2)
    stable = (np.ceil(limit / unit) - 1) * unit  # three digits, rounded down
    is_raw = run.scale == "none"
    rescale = "--scale standard with a rate near 0.5" if is_raw else "--scale whiten alone"
    return (
        f"Descent diverges at the learning rate {number(run.rate[fit])}: each step overshoots by "
        f"more than the last. The largest stable rate here is {number(stable, 3)}. "
        f"Try --learning-rate {number(limit * 0.9, 2)} or {rescale}."
    )
