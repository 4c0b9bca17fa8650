"""Sums and matrix products per key, over rows that are sorted by key."""

from functools import cached_property
from typing import Any

import numpy as np

from linreg_cli.core.arrays import Array, Floats, Ints

EXACT_ROWS = 8192  # products of two 21-bit digits sum exactly in a float over this many rows
LONG_SEGMENT = 256  # from this mean length, a Python loop over segments beats padding them


class Segments:
    """The runs of equal keys. Data has a row per column and a column per row, like `X.T`."""

    def __init__(self, sorted_keys: Ints) -> None:
        self.rows = len(sorted_keys)
        changes = np.flatnonzero(sorted_keys[1:] != sorted_keys[:-1]) + 1
        self.starts = np.concatenate([[0], changes])
        self.ends = np.concatenate([changes, [self.rows]])
        self.sizes = self.ends - self.starts
        self.keys = sorted_keys[self.starts]
        self._long = len(self.keys) == 1 or self.rows >= LONG_SEGMENT * len(self.keys)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """One result per segment, with the segments first."""
        return operation.reduceat(values, self.starts, axis=-1).T

    def sum(self, values: Array) -> Array:
        if values.dtype == bool and len(self.keys) == 1:
            return np.bitwise_count(np.packbits(values, axis=-1)).sum(axis=-1, dtype=int)[None]
        return self.reduce(np.add, values)

    def sum_of_squares(self, values: Floats) -> Floats:
        if len(self.keys) == 1:
            return np.vecdot(values, values)[None]
        return self.sum(values * values)

    def spread(self, per_key: Array) -> Array:
        """Each row's entry of `per_key`, in a shape that broadcasts against the data."""
        chosen = per_key[self.keys].T
        return chosen if len(self.keys) == 1 else np.repeat(chosen, self.sizes, axis=-1)

    def cross(self, left: Floats, right: Floats, dtype: Any = float) -> Array:
        """`left @ right.T` for each segment. With an integer `dtype`, digits sum exactly."""
        if not self._long:
            stacked = self._stack(left)
            products = stacked @ (stacked if right is left else self._stack(right)).mT
            return np.add.reduceat(products.astype(dtype, copy=False), self._tiles[0])
        sums = np.zeros((len(self.keys), len(left), len(right)), dtype)
        for total, start, end in zip(sums, self.starts, self.ends, strict=True):
            for first in range(start, end, EXACT_ROWS):
                rows = slice(first, min(first + EXACT_ROWS, end))
                total += (left[:, rows] @ right[:, rows].T).astype(dtype, copy=False)
        return sums

    def apply(self, per_key: Floats, values: Floats) -> Floats:
        """`per_key[key].T @ row` for each row."""
        if not self._long:
            _, tile_counts, slots, _ = self._tiles
            tiles = per_key[np.repeat(self.keys, tile_counts)].mT @ self._stack(values)
            flat = tiles.swapaxes(0, 1).reshape(tiles.shape[1], len(tiles) * tiles.shape[2])
            return flat.take(slots, axis=1)
        result = np.empty((per_key.shape[-1], self.rows))
        for key, start, end in zip(self.keys, self.starts, self.ends, strict=True):
            np.matmul(per_key[key].T, values[:, start:end], out=result[:, start:end])
        return result

    @cached_property
    def _tiles(self) -> tuple[Ints, Ints, Ints, int]:
        """Short segments are padded into equal tiles, so that one call multiplies them all."""
        length = -(-self.rows // len(self.keys))
        length += length // 4
        counts = -(-self.sizes // length)
        firsts = np.cumsum(counts) - counts
        slots = np.arange(self.rows) + np.repeat(firsts * length - self.starts, self.sizes)
        return firsts, counts, slots, length

    def _stack(self, values: Floats) -> Floats:
        _, counts, slots, length = self._tiles
        padded = np.zeros((len(values), counts.sum() * length))
        for target, source in zip(padded, values, strict=True):
            target[slots] = source
        return padded.reshape(len(values), counts.sum(), length).swapaxes(0, 1)
