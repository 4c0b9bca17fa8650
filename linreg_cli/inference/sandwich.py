"""The middles of the sandwich estimators, from each row's score: its columns times its residual.

In whitened coordinates X'X is the identity, so the sandwich has no bread: it is its middle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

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
        return RowScores(
            residuals.segments.keys, residuals.whitened.score_products(residuals.scaled)
        )

    @staticmethod
    def hc3(residuals: Residuals) -> "RowScores":
        """With each residual as it would be, were its row left out."""
        left_out = residuals.scaled * residuals.inflation
        return RowScores(residuals.segments.keys, residuals.whitened.score_products(left_out))


@dataclass
class ClusterScores:
    sums: Tally  # (fit, and a cluster for each way), column

    @staticmethod
    def of(columns: Sequence[str], residuals: Residuals) -> "ClusterScores":
        ways, joint = [residuals.rows.texts[column] for column in columns], residuals.fits
        for way in ways:
            joint = joint * len(way.labels) + way.codes
        order = sort_order(joint)
        segments = Segments(joint[order])
        fits, labels = segments.keys, []
        for way in reversed(ways):
            fits, codes = np.divmod(fits, len(way.labels))
            labels.append([way.labels[code] for code in codes.tolist()])
        keys = list(zip(fits.tolist(), *reversed(labels), strict=True))
        scores = pick(residuals.whitened.values * residuals.scaled, order)
        total = ClusterScores(Tally(2))
        total.sums.add(Piece.whole([keys, range(len(scores))], segments.sum(scores)))
        return total

    def add(self, later: "ClusterScores") -> None:
        self.sums.add(later.sums.piece())
        check_clusters(*self.sums.values.shape)

    @property
    def ways(self) -> int:
        return len(next(iter(self.sums.axes[0]))) - 1

    def by_way(self, way: int) -> "ClusterScores":
        """Summed over the clusters of the other way."""
        coarser = ClusterScores(Tally(2))
        coarser.sums.add(self.sums.piece())
        coarser.sums.rename(0, itemgetter(0, 1 + way))
        return coarser

    def products(self, fits: int) -> tuple[Floats, Ints]:
        """For each fit, the sum of its clusters' score @ score.T, and how many it has."""
        owners = np.fromiter((key[0] for key in self.sums.axes[0]), np.int64)
        check_clusters(len(owners), width := len(self.sums.axes[1]))
        order = sort_order(owners)
        segments, scores = Segments(owners[order]), pick(self.sums.values.T, order)
        products = np.zeros((fits, width, width))
        products[segments.keys] = segments.cross(scores, scores)
        return products, np.bincount(owners, minlength=fits)
