"""The least-squares optimum, from the moments alone.

It solves X'X b = X'y. With a whitening T, for which T'X'X T is all but the identity, b = T theta
and the loss in theta is a round bowl. One step of descent at rate 1 then lands within 1e-10 of its
bottom, and since the gradient is exact, each further step gains as many digits again.
"""

from itertools import repeat
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.exact.moments import EXACT_ZERO, Moments
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.descent import descend, plain_steps
from linreg_cli.fitting.whitening import Whitening, whiten
from linreg_cli.structs import struct

EXACT_TOLERANCE = 1e-40
EXACT_EPOCHS = 100  # far more than it takes


@struct(kw_only=True)
class Optimum:
    moments: Moments
    intercept: bool
    whitening: Whitening
    coefficients: Exact  # fit, column, 1
    rss: Exact
    epochs: int
    thetas: list[Floats]  # after each epoch


@struct
class _Position:
    """Descent steps in theta. The gradient is taken at b, so a step's rounding does not last."""

    whitening: Whitening
    theta: Floats
    coefficients: Exact

    def __sub__(self, step: Floats) -> "_Position":
        moved = self.coefficients - self.whitening.on_columns(step)
        return _Position(self.whitening, self.theta - step, moved)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Floats:
        return self.theta


def find_optimum(moments: Moments, wanted: Flags) -> Optimum:
    """`wanted` (fit, column) marks the columns to fit. Column 0 is the intercept."""
    whitening = whiten(moments.xtx, wanted, moments.noise_of_x)

    def gradient(at: _Position) -> Floats:
        return whitening.step_for(moments.xtx @ at.coefficients - moments.xty)

    origin = np.zeros(moments.xty.ints.shape)
    start = _Position(whitening, origin, Exact.of(origin))
    thetas: list[Floats] = []
    end, epochs = descend(
        start, repeat(gradient, EXACT_EPOCHS), plain_steps(1), EXACT_TOLERANCE, thetas.append
    )
    coefficients = end.coefficients
    # What the tolerance leaves of a true zero is reported as zero.
    noise = EXACT_ZERO * moments.lengths[:, -1:] * whitening.unit_errors
    coefficients = coefficients.where(np.abs(coefficients.rounded()) > noise[:, :, None])
    return Optimum(
        moments=moments,
        intercept=bool(wanted[:, 0].any()),
        whitening=whitening,
        coefficients=coefficients,
        rss=moments.rss_at(coefficients),
        epochs=epochs,
        thetas=thetas,
    )
