"""Whether descent on a quadratic loss arrives, and how soon.

Each step multiplies the error along an eigenvector of X'X / n by 1 - rate * eigenvalue. So the
largest eigenvalue says which rates are stable, and the factor nearest to 1 in size says how many
epochs are needed, before a step is taken. With a momentum B, the factors are the two roots of
z^2 - (1 + B - rate * eigenvalue) z + B (Polyak, 1964). Arrays have an entry for each fit.
"""

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, reciprocal
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.optimum import Optimum
from linreg_cli.structs import struct

CONVERGED = 1e-7  # a coefficient's distance from the optimum, relative to its size
RUNAWAY = 1e60  # a diverging run is followed until it has grown this much
SWING = 100  # how far past its start momentum is taken to carry a coefficient
SHARE_OF_RESIDUALS, SHARE_OF_TARGET = 1e-2, 1e-6  # see `distance_from`


@struct
class Curvature:
    """Of the loss: the least and the greatest eigenvalue."""

    flattest: Floats
    steepest: Floats
    momentum: float = 0

    @property
    def largest_stable_rate(self) -> Floats:
        return 2 * (1 + self.momentum) / self.steepest

    def before_overflow(self, rate: Floats, epochs: int) -> tuple[Floats, int]:
        """Rates and a limit on the epochs at which nothing overflows.

        Fits that would diverge stand still beside the others. If all would, they run for a while,
        since the picture of that is the lesson.
        """
        if (stable := rate < self.largest_stable_rate).any():
            rate = np.where(stable, rate, 0)
        else:
            half = (np.minimum(rate * self.steepest, RUNAWAY) - 1 - self.momentum) / 2
            growth = half + np.sqrt(half**2 - self.momentum)  # of the error in an epoch
            epochs = min(epochs, max(1, int(np.log(RUNAWAY) / np.log(growth.max() + 1e-9))))
        return np.minimum(rate, RUNAWAY / self.steepest), epochs

    def epochs_to_close(self, distance: Floats, rate: Floats) -> Floats:
        """The k for which distance * (1 - gain)^k = CONVERGED.

        The gain of an epoch is 1 - |z|. It is least either along the flattest direction, where
        steps are timid, or along the steepest, where they overshoot. Where the roots are complex,
        descent swings about the optimum, and its distance now says little of its next swing.
        """
        pull, friction = self._least_pull(rate), 1 - self.momentum
        spread = np.sqrt(np.maximum((friction + pull) ** 2 - 4 * pull, 0))  # between the roots
        gain = np.minimum(2 * pull / (friction + pull + spread), 1 - np.sqrt(self.momentum))
        gain = gain.clip(1e-300, 1 - 1e-10)  # so that its log is finite
        if self.momentum:
            distance = np.where(spread < friction / 2, np.maximum(distance, 1) * SWING, distance)
        return np.log(np.maximum(distance / CONVERGED, 1)) / -np.log1p(-gain)

    def swings(self, rate: Floats) -> Flags:
        """Whether the momentum alone sets the pace, so that less of it would arrive sooner."""
        return (self._least_pull(rate) > (1 - np.sqrt(self.momentum)) ** 2) & (self.momentum > 0)

    def _least_pull(self, rate: Floats) -> Floats:
        timid, overshooting = rate * self.flattest, 2 * (1 + self.momentum) - rate * self.steepest
        return np.minimum(timid, overshooting).clip(0)


def distance_from(optimum: Optimum, reached: Exact) -> Floats:
    """The largest of |reached - b| / max(|b|, floor) over the optimal coefficients b.

    No descent gets relatively close to a b of zero, hence the floor: the coefficient whose own
    part of the fit is a small share of the residuals' length or, in a perfect fit, of the target's.
    """
    gaps = np.abs((reached - optimum.coefficients).rounded()[:, :, 0])
    small_length = np.maximum(
        SHARE_OF_RESIDUALS * optimum.rss.sqrt(), SHARE_OF_TARGET * optimum.moments.lengths[:, -1]
    )
    floor = optimum.whitening.unit_errors * small_length[:, None]
    sizes = np.maximum(np.abs(optimum.coefficients.rounded()[:, :, 0]), floor)
    return (gaps * reciprocal(sizes)).max(axis=1)
