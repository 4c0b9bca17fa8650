"""Whether descent on a quadratic loss arrives, and how soon.

Each step multiplies the error along an eigenvector of X'X / n by 1 - rate * eigenvalue. So the
largest eigenvalue says which rates are stable, and the factor nearest to 1 in size says how many
epochs are needed, before a step is taken. Arrays have an entry for each fit.
"""

from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Floats, reciprocal
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.optimum import Optimum

CONVERGED = 1e-7  # a coefficient's distance from the optimum, relative to its size
RUNAWAY = 1e60  # a diverging run is followed until it has grown this much
SHARE_OF_RESIDUALS, SHARE_OF_TARGET = 1e-2, 1e-6  # see `distance_from`


@dataclass(frozen=True)
class Curvature:
    """Of the loss: the least and the greatest eigenvalue."""

    flattest: Floats
    steepest: Floats

    @property
    def largest_stable_rate(self) -> Floats:
        return 2 / self.steepest

    def before_overflow(self, rate: Floats, epochs: int) -> tuple[Floats, int]:
        """Rates and a limit on the epochs at which nothing overflows.

        Fits that would diverge stand still beside the others. If all would, they run for a while,
        since the picture of that is the lesson.
        """
        growth = rate * self.steepest - 1  # of the error in an epoch; from 1 up, descent diverges
        if (growth < 1).any():
            rate = np.where(growth < 1, rate, 0)
        else:
            epochs = min(epochs, max(1, int(np.log(RUNAWAY) / np.log(growth.max() + 1e-9))))
        return np.minimum(rate, RUNAWAY / self.steepest), epochs

    def epochs_to_close(self, distance: Floats, rate: Floats) -> Floats:
        """The k for which distance * (1 - gain)^k = CONVERGED.

        The gain of an epoch is 1 - |1 - rate * eigenvalue|. It is least either along the flattest
        direction, where steps are timid, or along the steepest, where they overshoot.
        """
        timid, overshooting = rate * self.flattest, 2 - rate * self.steepest
        gain = np.minimum(timid, overshooting).clip(1e-300, 1 - 1e-10)  # so that its log is finite
        return np.log(np.maximum(distance / CONVERGED, 1)) / -np.log1p(-gain)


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
