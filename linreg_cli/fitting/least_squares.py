"""From moments to coefficients: choose the coordinates, descend, and judge where that ended.

Moments are those of `[1, predictors..., y]`. A fit without an intercept does not want the 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, pairs, reciprocal, row_lengths
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.descent import descend
from linreg_cli.fitting.whitening import Whitening, whiten

EXACT_TOLERANCE = 1e-40
EXACT_ZERO = 1e-36  # of the target's length: what is left of a true zero at that tolerance
EXACT_EPOCHS = 100  # at rate 1, each epoch gains ten digits or more
FLOAT_TOLERANCE = 2.0**-52
CONVERGED = 1e-7  # a coefficient's distance from the optimum, relative to its size
RUNAWAY = 1e60  # a diverging run is followed until it has grown this much


@dataclass(frozen=True)
class Schedule:
    scale: str = "whiten"
    rate: float | None = None
    epochs: int = 10_000
    keep_path: bool = False


@dataclass(frozen=True)
class Path:
    """Epoch, then fit, then coefficient. Epoch 0 is the start."""

    coefficients: Floats
    mse: Floats


@dataclass(frozen=True)
class Run:
    rate: Floats
    epochs: int
    largest_stable_rate: Floats
    converged: Flags
    epochs_needed: Floats
    path: Path | None

    @property
    def diverged(self) -> Flags:
        return self.rate >= self.largest_stable_rate


class LeastSquares:
    """The optimum, found by descent in whitened coordinates with an exact gradient."""

    def __init__(self, moments: Exact, wanted: Flags) -> None:
        self.moments, self.wanted = moments, wanted
        self.xtx, self.xty, self.yty = (
            moments[:, :-1, :-1],
            moments[:, :-1, -1:],
            moments[:, -1, -1],
        )
        self.total_weight = moments[:, 0, 0]
        self.whitening: Whitening = whiten(self.xtx, wanted)
        self.kept = self.whitening.kept
        basis = self.whitening.basis
        self.whitened_xty = basis.transposed @ self.xty
        self.whitened, self.epochs = descend(
            self.whitening.gram, self.whitened_xty, np.ones(1), EXACT_EPOCHS, EXACT_TOLERANCE
        )
        self.inverse_root = basis.rounded() @ self.whitening.polish  # times its transpose: 1 / xtx
        self.unit_errors = row_lengths(self.inverse_root)
        self.target_length = self.yty.sqrt()
        coefficients = basis @ self.whitened
        noise = EXACT_ZERO * self.target_length[:, None] * self.unit_errors
        self.coefficients = coefficients.where(np.abs(coefficients.rounded()) > noise[:, :, None])
        self.rss = self.rss_at(self.coefficients)

    def rss_at(self, coefficients: Exact) -> Exact:
        """The residual sum of squares of any coefficients."""
        fitted = coefficients.transposed @ (self.xty * 2.0 - self.xtx @ coefficients)
        rss = self.yty - fitted[:, 0, 0]
        return rss.where(rss.sqrt() > EXACT_ZERO * self.target_length)

    @cached_property
    def centred(self) -> Exact:
        """The moments about the means, times the total weight."""
        sums = self.moments[:, 0]
        return self.moments * self.total_weight[:, None, None] - sums[:, :, None] * sums[:, None, :]

    @cached_property
    def means(self) -> Floats:
        return np.nan_to_num(self.moments[:, 0].over(self.total_weight[:, None]))

    @cached_property
    def correlations(self) -> tuple[Floats, Floats]:
        """The correlations of `[1, predictors..., y]`, and their standard deviations."""
        cosines, lengths = self.centred.normalised()
        return cosines, lengths * reciprocal(self.total_weight.rounded())[:, None]


def follow(best: LeastSquares, schedule: Schedule) -> tuple[Exact, Run]:
    """The coefficients that the user's schedule reaches, and how its run went."""
    fits = len(best.kept)
    default = schedule.scale == "whiten" and schedule.rate in (None, 1)
    if default and schedule.epochs >= best.epochs and not schedule.keep_path:
        ones = np.ones(fits)
        return best.coefficients, Run(ones, best.epochs, 2 * ones, ones > 0, ones, None)

    xtx, xty, to_data = _coordinates(best, schedule.scale)
    smallest, largest = _extreme_eigenvalues(best, xtx, schedule.scale)
    rate = 1 / largest if schedule.rate is None else np.full(fits, schedule.rate)
    growth = rate * largest - 1
    epochs, moving = schedule.epochs, growth < 1
    if not moving.any():
        moving = ~moving
        epochs = min(epochs, max(1, int(np.log(RUNAWAY) / np.log(growth.max() + 1e-9))))

    steps = bytearray(xty.nbytes)  # from the zeros at the start; a tenth the size of a list
    record = (lambda theta: steps.extend(theta.tobytes())) if schedule.keep_path else None
    rates = np.minimum(rate * moving, RUNAWAY / largest)[:, None, None]
    if schedule.scale == "whiten":
        exact, epochs = descend(
            best.whitening.gram, best.whitened_xty, rates, epochs, EXACT_TOLERANCE, record
        )
        arrived = default and epochs >= best.epochs
        reached = best.coefficients if arrived else best.whitening.basis @ exact
    else:
        theta, epochs = descend(xtx, xty, rates, epochs, FLOAT_TOLERANCE, record)
        reached = Exact.of(np.nan_to_num(to_data @ theta))

    distance = _distance(best, reached)
    slowest = np.minimum(rate * smallest, 2 - rate * largest).clip(1e-300, 1 - 1e-10)
    needed = epochs + np.log(np.maximum(distance / CONVERGED, 1)) / -np.log1p(-slowest)
    path = (
        _path(best, np.frombuffer(steps).reshape(-1, *xty.shape), to_data, reached)
        if record
        else None
    )
    converged = (distance <= CONVERGED) & (growth < 1)
    return reached, Run(rate, epochs, 2 / largest, converged, needed, path)


def _coordinates(best: LeastSquares, scale: str) -> tuple[Floats, Floats, Floats]:
    """X.T @ X / n and X.T @ y / n at this scale, and the matrix that leads back to data units."""
    kept = best.kept
    identity = np.eye(kept.shape[1]) * kept[:, None, :]
    weight = best.total_weight
    if scale == "whiten":
        return identity, best.whitened_xty.rounded(), best.whitening.basis.rounded()
    if scale == "none":
        xtx = np.nan_to_num(best.xtx.over(weight[:, None, None])) * pairs(kept)
        xty = np.nan_to_num(best.xty.over(weight[:, None, None])) * kept[:, :, None]
        return xtx, xty, identity

    centre = bool(best.wanted[:, 0].any())  # without an intercept, centring would change the model
    if centre:
        cosines, spreads = best.correlations
    else:
        cosines, lengths = best.moments.normalised()
        spreads = lengths * reciprocal(weight.sqrt())[:, None]
    xtx = cosines[:, :-1, :-1] * pairs(kept)
    xty = cosines[:, :-1, -1:] * spreads[:, -1:, None] * kept[:, :, None]
    inverse = reciprocal(spreads[:, :-1]) * kept
    to_data = identity * inverse[:, None, :]
    if centre:
        to_data[:, 0] = -best.means[:, :-1] * inverse
        xtx[:, 0, 0], xty[:, 0, 0], to_data[:, 0, 0] = 1, best.means[:, -1], 1
    return xtx, xty, to_data


def _extreme_eigenvalues(best: LeastSquares, xtx: Floats, scale: str) -> tuple[Floats, Floats]:
    if scale == "whiten":
        return np.ones(len(xtx)), np.ones(len(xtx))
    ascending = np.linalg.eigvalsh(xtx)
    largest = np.where(ascending[:, -1] > 0, ascending[:, -1], 1)
    dropped = np.minimum((~best.kept).sum(axis=1), xtx.shape[1] - 1)  # each adds a zero
    return np.maximum(ascending[np.arange(len(xtx)), dropped], 1e-17 * largest), largest


def _distance(best: LeastSquares, reached: Exact) -> Floats:
    """The largest relative gap to the optimum. A coefficient near zero is held to its noise."""
    gaps = np.abs((reached - best.coefficients).rounded()[:, :, 0])
    noise = (
        best.unit_errors * np.maximum(1e-2 * best.rss.sqrt(), 1e-6 * best.target_length)[:, None]
    )
    sizes = np.maximum(np.abs(best.coefficients.rounded()[:, :, 0]), noise)
    return (gaps * reciprocal(sizes)).max(axis=1)


def _path(best: LeastSquares, steps: Floats, to_data: Floats, reached: Exact) -> Path:
    coefficients = to_data @ steps
    coefficients[-1] = reached.rounded()
    # The excess over the least MSE is a sum of squares in whitened coordinates: nothing cancels.
    to_whitened = (best.whitening.basis.transposed @ best.xtx).rounded()
    gaps = to_whitened @ (coefficients - best.coefficients.rounded())
    excess = np.square(gaps).sum(axis=(2, 3)) * reciprocal(best.total_weight.rounded())
    return Path(coefficients[..., 0], best.rss.over(best.total_weight) + excess)
