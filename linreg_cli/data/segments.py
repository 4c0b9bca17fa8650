"""Sums and matrix products per key, over rows that are sorted by key."""

from functools import cached_property
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints

EXACT_ROWS = 512  # products of two 23-bit digits sum exactly in a float over this many rows
LONG_SEGMENT = 256  # from this mean length, a Python loop over segments beats padding them


class Segments:
    """The runs of equal keys. Data has a row per column and a column per row, like `X.T`."""

    def __init__(self, sorted_keys: Ints) -> None:
        self.rows = len(sorted_keys)
        several = sorted_keys if sorted_keys[0] != sorted_keys[-1] else sorted_keys[:1]
        changes = np.flatnonzero(several[1:] != several[:-1]) + 1
        self.starts = np.concatenate([[0], changes])
        self.ends = np.concatenate([changes, [self.rows]])
        self.sizes = self.ends - self.starts
        self.keys = sorted_keys[self.starts]
        self._long = len(self.keys) == 1 or self.rows >= LONG_SEGMENT * len(self.keys)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """One result per segment, with the segments first."""
        if len(self.keys) == 1:  # unlike reduceat, this lets other threads run
            return operation.reduce(values, axis=-1)[None]
        return operation.reduceat(values, self.starts, axis=-1).T

    def sum(self, values: Array) -> Array:
        if values.dtype == bool and len(self.keys) == 1:
            return np.bitwise_count(np.packbits(values, axis=-1)).sum(axis=-1, dtype=int)[None]
        return self.reduce(np.add, values)

    def sum_of_squares(self, values: Floats) -> Floats:
        if len(self.keys) == 1:
            return np.einsum("...i,...i", values, values)[None]
        return self.sum(values * values)

    def spread(self, per_key: Array) -> Array:
        """Each row's entry of `per_key`, in a shape that broadcasts against the data."""
        chosen = per_key[self.keys].T
        return chosen if len(self.keys) == 1 else np.repeat(chosen, self.sizes, axis=-1)

    def cross(self, left: Floats, right: Floats, dtype: Any = float) -> Array:
        """`left @ right.T` for each segment. With `np.int64`, digits sum exactly."""
        if not self._long:
            stacked = self._stack(left)
            products = stacked @ (stacked if right is left else self._stack(right)).mT
            return np.add.reduceat(products.astype(dtype, copy=False), self._tiles[0])
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        product = _exact_product if dtype is np.int64 else _product
        return np.stack([product(left[:, start:end], right[:, start:end]) for start, end in bounds])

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


def _product(left: Floats, right: Floats) -> Floats:
    return np.dot(left, right.T)  # `@` holds the GIL when its result is small


def _exact_product(left: Floats, right: Floats) -> Ints:
    """In tiles that are short enough to sum without rounding."""
    tiles, rest = divmod(left.shape[1], EXACT_ROWS)
    total = (left[:, :rest] @ right[:, :rest].T).astype(np.int64)
    a, b = (x[:, rest:].reshape(len(x), tiles, EXACT_ROWS).swapaxes(0, 1) for x in (left, right))
    at_once = max(1, 2**17 // total.size)
    for first in range(0, tiles, at_once):
        some = slice(first, first + at_once)
        total += (a[some] @ b[some].mT).sum(axis=0, dtype=np.int64)
    return total
