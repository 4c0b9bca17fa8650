"""The question that --solve asks of some rows, and its answer.

The interval is the inversion interval (Draper and Smith, Applied Regression Analysis, 3.2): the x
at which |fitted(x) - y| <= t * error(x), on the fit's scale.
"""

from collections.abc import Callable

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.model.backwards.roots import Curve
from linreg_cli.structs import struct

MissAndMargin = Callable[[Floats, Ints], tuple[Floats, Floats]]


@struct(kw_only=True)
class Inversion:
    miss: Curve  # fitted(x) - y
    miss_and_margin: MissAndMargin | None  # with t * error(x), if an interval is wanted
    low: Floats  # each row's fitted range
    high: Floats
    limits: tuple[float, float]  # of the x that can be written

    @property
    def rows(self) -> Ints:
        return np.arange(len(self.low))

    @property
    def width(self) -> Floats:
        """The fitted range's; or a step that rounding will not lose, if it is one point."""
        return np.where(self.high > self.low, self.high - self.low, np.abs(self.low).clip(1))

    def holds(self, x: Floats) -> Flags:
        return (self.low <= x) & (x <= self.high)


@struct(frozen=False, kw_only=True)
class Solutions:
    """For each row. NaN where there is none."""

    solution: Floats
    bounds: Floats  # side, row
    alternative: Floats
    is_unseen: Flags  # the way to it leads through levels that the fit never saw

    @staticmethod
    def none(rows: int) -> "Solutions":
        return Solutions(
            solution=np.full(rows, np.nan),
            bounds=np.full((2, rows), np.nan),
            alternative=np.full(rows, np.nan),
            is_unseen=np.zeros(rows, bool),
        )
