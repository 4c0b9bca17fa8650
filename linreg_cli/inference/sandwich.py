"""The middle of the sandwich estimators, summed from each row's score in whitened coordinates."""

from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, pick, sort_order
from linreg_cli.data.rows import Coded
from linreg_cli.data.segments import Segments
from linreg_cli.data.tally import Piece, Tally


def default_lags(rows: Ints) -> Ints:
    """Newey and West's rule of thumb."""
    return np.floor(4 * (rows / 100) ** (2 / 9)).astype(np.int64)


@dataclass(frozen=True)
class Serial:
    """A stretch of rows: its Newey-West sum, and the scores that its neighbours can reach."""

    total: Floats
    head: Floats
    tail: Floats
    lags: int

    @staticmethod
    def of(scores: Floats, lags: int) -> "Serial":
        head, tail = _ends(scores, scores, lags)
        return Serial(_bartlett_sum(scores, lags), head, tail, lags)

    def then(self, later: "Serial") -> "Serial":
        lags = self.lags
        across = _bartlett_sum(np.hstack([self.tail, later.head]), lags)
        across -= _bartlett_sum(self.tail, lags) + _bartlett_sum(later.head, lags)
        heads, tails = np.hstack([self.head, later.head]), np.hstack([self.tail, later.tail])
        return Serial(self.total + later.total + across, *_ends(heads, tails, lags), lags)


def _ends(first: Floats, last: Floats, lags: int) -> tuple[Floats, Floats]:
    return first[:, :lags].copy(), last[:, max(0, last.shape[1] - lags) :].copy()


def _bartlett_sum(scores: Floats, lags: int) -> Floats:
    """Rows d apart share lags + 1 - d moving windows, so the cost does not grow with the lags."""
    rows = scores.shape[1]
    width = min(lags + 1, rows)
    running = np.hstack([np.zeros((len(scores), 1)), np.cumsum(scores, axis=1)])
    ends = np.arange(1, rows + width)
    windows = running[:, np.minimum(ends, rows)] - running[:, np.maximum(ends - width, 0)]
    whole = running[:, -1:]
    return (windows @ windows.T + (lags + 1 - width) * (whole @ whole.T)) / (lags + 1)


def cluster_scores(scores: Floats, fits: Ints, clusters: Coded) -> Piece:
    joint = fits * len(clusters.labels) + clusters.codes
    order = sort_order(joint)
    segments = Segments(joint[order])
    owners, codes = np.divmod(segments.keys, len(clusters.labels))
    names = zip(owners.tolist(), (clusters.labels[code] for code in codes.tolist()), strict=True)
    return Piece.whole([list(names), range(len(scores))], segments.sum(pick(scores, order)))


def cluster_sums(totals: Tally, fits: int, width: int) -> tuple[Floats, Ints]:
    """For each fit, the sum of its clusters' squared scores, and how many clusters it has."""
    owners = np.fromiter((fit for fit, _ in totals.axes[0]), np.int64)
    sums = np.zeros((fits, width, width))
    if len(owners):
        order = sort_order(owners)
        segments, scores = Segments(owners[order]), pick(totals.values.T, order)
        sums[segments.keys] = segments.cross(scores, scores)
    return sums, np.bincount(owners, minlength=fits)
