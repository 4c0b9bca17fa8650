"""What a column z would explain, were it added to the model, with no second fit.

By the Frisch-Waugh-Lovell theorem, it is (z'e)^2 / |z - its projection on the model|^2. The
whitened columns W are orthonormal, so that squared length is z'z - |W'z|^2.
"""

from typing import Self

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import SumsByFit
from linreg_cli.structs import struct

IN_THE_MODEL = 1e-9  # a column with less than this share left over adds nothing new


@struct(frozen=False)
class AddedColumns(SumsByFit):
    projections: Floats  # fit, model column, added column: W'z
    squares: Floats  # fit, added column: z'z
    with_residuals: Floats  # fit, added column: z'e

    @classmethod
    def of_columns(cls, residuals: Residuals, columns: Floats) -> Self:
        segments = residuals.segments
        return cls(
            fits=segments.keys,
            projections=residuals.whitened.cross(columns),
            squares=segments.sum_of_squares(columns),
            with_residuals=segments.cross(residuals.scaled[None], columns)[:, 0],
        )

    @property
    def left_over(self) -> Floats:
        return left_over(self.squares, self.projections)

    @property
    def explained(self) -> Floats:
        """Fit, added column: the fall in the sum of squares of the scaled residuals."""
        return self.with_residuals**2 / self.left_over


def left_over(squares: Floats, projections: Floats) -> Floats:
    """z'z - |W'z|^2. Infinite where z is in the model already, so that it explains nothing."""
    left = squares - np.square(projections).sum(axis=1)
    return np.where(left > IN_THE_MODEL * squares, left, np.inf)
