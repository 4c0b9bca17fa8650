"""The middle of Newey and West's sandwich: sum over rows s, t of k(s - t) * score_s @ score_t.T.

k(d) = max(0, 1 - |d| / (lags + 1)) is Bartlett's weight. Source: Newey and West (1987).
"""

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.structs import struct


def default_lags(rows: Ints) -> Ints:
    """Newey and West's rule of thumb."""
    return np.floor(4 * (rows / 100) ** (2 / 9)).astype(np.int64)


@struct
class Stretch:
    """Rows that follow each other: their sum, and the scores that their neighbours can reach."""

    total: Floats
    head: Floats  # column, row
    tail: Floats
    lags: int

    @staticmethod
    def of(scores: Floats, lags: int) -> "Stretch":
        head, tail = _ends(scores, scores, lags)
        return Stretch(_bartlett_sum(scores, lags), head, tail, lags)

    def then(self, later: "Stretch") -> "Stretch":
        lags = self.lags
        across = _bartlett_sum(np.hstack([self.tail, later.head]), lags)
        across -= _bartlett_sum(self.tail, lags) + _bartlett_sum(later.head, lags)
        heads, tails = np.hstack([self.head, later.head]), np.hstack([self.tail, later.tail])
        return Stretch(self.total + later.total + across, *_ends(heads, tails, lags), lags)


@struct(frozen=False)
class LaggedScores:
    by_fit: dict[int, Stretch]

    @staticmethod
    def of(lags: Ints, residuals: Residuals) -> "LaggedScores":
        scores, segments = residuals.whitened.values * residuals.scaled, residuals.segments
        bounds = zip(segments.keys.tolist(), segments.starts, segments.ends, strict=True)
        return LaggedScores(
            {fit: Stretch.of(scores[:, start:end], int(lags[fit])) for fit, start, end in bounds}
        )

    def add(self, later: "LaggedScores") -> None:
        for fit, stretch in later.by_fit.items():
            self.by_fit[fit] = self.by_fit[fit].then(stretch) if fit in self.by_fit else stretch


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
