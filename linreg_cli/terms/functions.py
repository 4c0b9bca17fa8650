"""The functions of the expression language. A new one is a line in FUNCTIONS."""

from collections.abc import Callable

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.structs import struct

MILLISECONDS_A_DAY = 86_400_000
MOST_DAYS = 3_000_000  # from 1970 to past the year 9999
THURSDAY = 4  # the weekday of 1970-01-01


@struct
class Function:
    apply: Callable[[Floats], Floats]
    # A value that `apply` could not have given is first moved to the nearest that it could.
    inverse: Callable[[Floats], Floats] | None = None
    is_logarithm: bool = False
    takes_dates: bool = False


def _elapsed(days: Floats, unit: str) -> Floats:
    """Whole years (Y), months (M), days (D) or hours (h) since 1970-01-01."""
    known = np.abs(days) < MOST_DAYS
    # As a fraction of a day, 07:00 may be stored a hair early: round before cutting.
    milliseconds = np.rint(np.where(known, days, 0) * MILLISECONDS_A_DAY).astype(np.int64)
    whole = milliseconds.astype("datetime64[ms]").astype(f"datetime64[{unit}]").astype(np.int64)
    return np.where(known, whole, np.nan)


FUNCTIONS = {
    "log": Function(np.log, np.exp, is_logarithm=True),
    "log2": Function(np.log2, np.exp2, is_logarithm=True),
    "log10": Function(np.log10, lambda values: 10.0**values, is_logarithm=True),
    "log1p": Function(np.log1p, np.expm1, is_logarithm=True),
    "sqrt": Function(np.sqrt, lambda values: np.square(values.clip(0))),
    "exp": Function(np.exp, lambda values: np.log(values.clip(0))),
    "abs": Function(np.abs),
    "sin": Function(np.sin),
    "cos": Function(np.cos),
    "year": Function(lambda days: 1970 + _elapsed(days, "Y"), takes_dates=True),
    "month": Function(lambda days: _elapsed(days, "M") % 12 + 1, takes_dates=True),
    "weekday": Function(
        lambda days: (_elapsed(days, "D") + THURSDAY - 1) % 7 + 1, takes_dates=True
    ),
    "hour": Function(lambda days: _elapsed(days, "h") % 24, takes_dates=True),
}
