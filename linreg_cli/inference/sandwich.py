"""The middles of the sandwich estimators, from each row's score: its columns times its residual.

In whitened coordinates X'X is the identity, so the sandwich has no bread: it is its middle.
"""

from linreg_cli.data.arrays import Floats
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import SumsByFit
from linreg_cli.structs import struct


@struct(frozen=False)
class RowScores(SumsByFit):
    products: Floats  # fit, column, column: the sum of score @ score.T

    @staticmethod
    def hc1(residuals: Residuals) -> "RowScores":
        return RowScores(
            residuals.segments.keys, residuals.whitened.score_products(residuals.scaled)
        )

    @staticmethod
    def hc3(residuals: Residuals) -> "RowScores":
        """With each residual as it would be, were its row left out."""
        left_out = residuals.scaled * residuals.inflation
        return RowScores(residuals.segments.keys, residuals.whitened.score_products(left_out))
