"""One fit's stored rows, dealt out as the gradients of an epoch's batches."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.fitting.descent import least_squares_gradient
from linreg_cli.fitting.mini_batches.row_store import FOLD, TARGET, WEIGHT, RowStore
from linreg_cli.structs import struct

Gradient = Callable[[Floats], Floats]


@struct(kw_only=True)
class TrainingRows:
    """Each row is held as [z y] times the root of its weight."""

    store: RowStore
    group: int
    left_out: int | None  # a fold
    count: int
    mean_weight: float
    to_space: Floats  # working column, column
    size: int  # of a batch
    shuffler: np.random.Generator | None

    @property
    def steps(self) -> int:
        """In an epoch."""
        return -(-self.count // self.size)

    def steepest_batch(self, steepest: float) -> float:
        """No batch curves more than its longest row, or than if it held all the rows' curvature."""
        longest = max(np.square(w[:, :-1]).sum(axis=1).max(initial=0) for w in self._windows(None))
        smallest = self.count % self.size or self.size
        return float(min(longest, steepest * self.count / smallest))

    def epoch(self) -> Iterator[Gradient]:
        """A batch may span windows, so it is summed a piece at a time, as Z'[Z y]."""
        begun: Floats | float = 0.0
        begun_rows = 0
        for window in self._windows(self.shuffler):
            if self.shuffler:
                window = window[self.shuffler.permutation(len(window))]
            start = 0
            while start < len(window):
                piece = window[start : start + self.size - begun_rows]
                start += len(piece)
                if len(piece) == self.size:
                    yield _gradient_of_rows(piece)
                    continue
                begun, begun_rows = begun + piece[:, :-1].T @ piece, begun_rows + len(piece)
                if begun_rows == self.size:
                    yield _gradient_of_sums(np.divide(begun, begun_rows))
                    begun, begun_rows = 0.0, 0
        if begun_rows:
            yield _gradient_of_sums(np.divide(begun, begun_rows))

    def _windows(self, shuffler: np.random.Generator | None) -> Iterator[Floats]:
        if self.store.fits_in_a_window(self.group):
            return iter([self._whole])
        return map(self._prepared, self.store.windows(self.group, shuffler))

    @cached_property
    def _whole(self) -> Floats:
        return self._prepared(next(self.store.windows(self.group)))

    def _prepared(self, stored: Floats) -> Floats:
        if self.left_out is not None:
            stored = stored[stored[:, FOLD] != self.left_out]
        rows = np.column_stack([stored[:, :TARGET] @ self.to_space, stored[:, TARGET]])
        rows *= np.sqrt(stored[:, WEIGHT, None] / self.mean_weight)
        return rows


def _gradient_of_rows(rows: Floats) -> Gradient:
    z, y = rows[:, :-1], rows[:, -1:]
    return lambda theta: z.T @ (z @ theta - y) / len(rows)


def _gradient_of_sums(sums: Floats) -> Gradient:
    return least_squares_gradient(sums[:, :-1], sums[:, -1:])
