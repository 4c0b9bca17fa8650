"""The middles of the sandwich estimators, from each row's score: its columns times its residual.

In whitened coordinates X'X is the identity, so the sandwich has no bread: it is its middle.
"""

from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, pick, sort_order
from linreg_cli.data.segments import Segments
from linreg_cli.data.tally import Piece, Tally
from linreg_cli.encoding.limits import check_clusters
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import SumsByFit


@dataclass
class RowScores(SumsByFit):
    products: Floats  # fit, column, column: the sum of score @ score.T

    @staticmethod
    def hc1(residuals: Residuals) -> "RowScores":
        return RowScores._of(residuals.whitened * residuals.scaled, residuals.segments)

    @staticmethod
    def hc3(residuals: Residuals) -> "RowScores":
        """With each residual as it would be, were its row left out."""
        left_out = residuals.scaled * residuals.inflation
        return RowScores._of(residuals.whitened * left_out, residuals.segments)

    @staticmethod
    def _of(scores: Floats, segments: Segments) -> "RowScores":
        return RowScores(segments.keys, segments.cross(scores, scores))


@dataclass
class ClusterScores:
    sums: Tally  # (fit, cluster), column

    @staticmethod
    def of(column: str, residuals: Residuals) -> "ClusterScores":
        clusters, width = residuals.rows.texts[column], len(residuals.whitened)
        joint = residuals.fits * len(clusters.labels) + clusters.codes
        order = sort_order(joint)
        segments = Segments(joint[order])
        fits, codes = np.divmod(segments.keys, len(clusters.labels))
        keys = zip(fits.tolist(), (clusters.labels[code] for code in codes.tolist()), strict=True)
        scores = pick(residuals.whitened * residuals.scaled, order)
        total = ClusterScores(Tally(2))
        total.sums.add(Piece.whole([list(keys), range(width)], segments.sum(scores)))
        return total

    def add(self, later: "ClusterScores") -> None:
        piece = later.sums.piece()
        check_clusters(*self.sums.shape_with(piece))
        self.sums.add(piece)

    def products(self, fits: int) -> tuple[Floats, Ints]:
        """For each fit, the sum of its clusters' score @ score.T, and how many it has."""
        owners = np.fromiter((fit for fit, _ in self.sums.axes[0]), np.int64)
        check_clusters(len(owners), width := len(self.sums.axes[1]))
        order = sort_order(owners)
        segments, scores = Segments(owners[order]), pick(self.sums.values.T, order)
        products = np.zeros((fits, width, width))
        products[segments.keys] = segments.cross(scores, scores)
        return products, np.bincount(owners, minlength=fits)
