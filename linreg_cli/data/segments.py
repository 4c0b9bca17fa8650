"""Sums and matrix products per key, over rows that are sorted by key."""

from functools import cached_property
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints
from linreg_cli.structs import struct

EXACT_ROWS = 512  # a product of two digits is at most 2^44, and a float is exact up to 2^53
LONG_SEGMENT = 256  # from this mean length, a Python loop over segments beats padding them
FEW_COLUMNS = 4  # are multiplied one at a time: a matrix product first copies both of its sides
PANEL = 48  # columns of a triangular matrix that are multiplied at once


@struct(kw_only=True)
class _Tiling:
    """Short segments, cut and padded into tiles of one length, so that one call multiplies all."""

    length: int
    counts: Ints  # (segments,): how many tiles each takes
    firsts: Ints  # (segments,): each one's first tile
    slots: Ints  # (rows,): where each lies, with the tiles laid end to end
    rows: Ints  # (slots,): the row in each; in the padding, the segment's last
    is_real: Floats  # (slots,): 1, or 0 in the padding


class Segments:
    """The runs of equal keys: the keys 0 0 2 2 2 are two segments, which start at rows 0 and 2.

    Data has the shape (columns, rows). Results for each segment have the segments first. An
    argument `per_key` is indexed by the keys themselves, so it also covers keys with no row here.
    """

    def __init__(self, sorted_keys: Ints) -> None:
        self.rows = len(sorted_keys)
        if sorted_keys[0] == sorted_keys[-1]:  # the usual case needs no scan
            edges = np.array([0, self.rows])
        else:
            changes = np.flatnonzero(sorted_keys[1:] != sorted_keys[:-1]) + 1
            edges = np.concatenate([[0], changes, [self.rows]])
        self.starts, self.ends = edges[:-1], edges[1:]
        self.sizes = self.ends - self.starts
        self.keys = sorted_keys[self.starts]
        self._long = len(self.keys) == 1 or self.rows >= LONG_SEGMENT * len(self.keys)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """From (columns, rows) to (segments, columns)."""
        if len(self.keys) == 1:  # unlike reduceat, this lets other threads run
            return operation.reduce(values, axis=-1)[None]
        return operation.reduceat(values, self.starts, axis=-1).T

    def sum(self, values: Array) -> Array:
        if values.dtype == bool and len(self.keys) == 1:  # counting packed bits is faster
            return np.bitwise_count(np.packbits(values, axis=-1)).sum(axis=-1, dtype=int)[None]
        return self.reduce(np.add, values)

    def sum_of_squares(self, values: Floats) -> Floats:
        if len(self.keys) == 1:
            return np.einsum("...i,...i", values, values)[None]
        return self.sum(values * values)

    def spread(self, per_key: Array) -> Array:
        """Each row's entry: from (keys, columns) to (columns, rows), or what broadcasts to that."""
        return self.for_each_row(per_key[self.keys])

    def for_each_row(self, per_segment: Array) -> Array:
        """As `spread`, from (segments, columns)."""
        across = per_segment.T
        return across if len(self.keys) == 1 else np.repeat(across, self.sizes, axis=-1)

    def cross(self, left: Floats, right: Floats, dtype: Any = float) -> Array:
        """`left @ right.T` for each segment: (segments, left columns, right columns).

        With `np.int64`, digits sum exactly: floats add at most EXACT_ROWS of their products, and
        integers add the rest.
        """
        if not self._long:
            tiled = self._tiled(left)
            products = tiled @ (tiled if right is left else self._tiled(right)).mT
            return np.add.reduceat(products.astype(dtype, copy=False), self._tiling.firsts)
        product = _exact_product if dtype is np.int64 else _product
        if len(self.keys) == 1:
            return product(left, right)[None]
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return np.stack([product(left[:, start:end], right[:, start:end]) for start, end in bounds])

    def apply(self, per_key: Floats, values: Floats) -> Floats:
        """`per_key[key].T @ row` for each row: from (keys, p, q) and (p, rows) to (q, rows)."""
        if not self._long:
            tiling = self._tiling
            tiles = per_key[np.repeat(self.keys, tiling.counts)].mT @ self._tiled(values)
            flat = tiles.swapaxes(0, 1).reshape(tiles.shape[1], len(tiles) * tiles.shape[2])
            return flat.take(tiling.slots, axis=1)
        result = np.empty((per_key.shape[-1], self.rows))
        for key, start, end in zip(self.keys, self.starts, self.ends, strict=True):
            _apply(per_key[key], values[:, start:end], out=result[:, start:end])
        return result

    @cached_property
    def _tiling(self) -> _Tiling:
        # A quarter over the mean, so that most segments take one tile. As the mean is at most
        # LONG_SEGMENT, a tile is shorter than EXACT_ROWS.
        length = -(-self.rows // len(self.keys))
        length += length // 4
        counts = -(-self.sizes // length)
        firsts = np.cumsum(counts) - counts
        slots = np.arange(self.rows) + np.repeat(firsts * length - self.starts, self.sizes)
        is_real = np.zeros(counts.sum() * length, np.int64)
        is_real[slots] = 1
        return _Tiling(
            length=length,
            counts=counts,
            firsts=firsts,
            slots=slots,
            rows=is_real.cumsum() - 1,
            is_real=is_real.astype(float),
        )

    def _tiled(self, values: Floats) -> Floats:
        """From (columns, rows) to (tiles, columns, length), padded with zeros."""
        tiling = self._tiling
        padded = values.take(tiling.rows, axis=1)
        padded *= tiling.is_real
        return padded.reshape(len(values), tiling.counts.sum(), tiling.length).swapaxes(0, 1)


def _product(left: Floats, right: Floats) -> Floats:
    """`left @ right.mT`."""
    if right.shape[-2] <= FEW_COLUMNS:
        return (left[..., None, :, :] @ right[..., None])[..., 0].mT
    # `@` holds the GIL when its result is small, as that of two long matrices is.
    return np.dot(left, right.T) if left.ndim == 2 else left @ right.mT


def _apply(matrix: Floats, values: Floats, out: Floats) -> None:
    """`matrix.T @ values`. A large matrix is mostly triangular, so its zeros are skipped."""
    if matrix.shape[1] <= FEW_COLUMNS < len(matrix):
        np.matmul(np.ascontiguousarray(matrix.T)[:, None], values, out=out[:, None])
        return
    if matrix.shape[1] < 2 * PANEL:
        np.matmul(matrix.T, values, out=out)
        return
    for first in range(0, matrix.shape[1], PANEL):
        panel = matrix[:, first : first + PANEL]
        used = 1 + np.flatnonzero(panel.any(axis=1)).max(initial=0)
        np.matmul(panel[:used].T, values[:used], out=out[first : first + PANEL])


def _exact_product(left: Floats, right: Floats) -> Ints:
    """`left @ right.T` for digits, in tiles that are short enough to sum without rounding."""
    tiles, rest = divmod(left.shape[1], EXACT_ROWS)
    total = (left[:, :rest] @ right[:, :rest].T).astype(np.int64)
    if not tiles:
        return total
    a, b = (x[:, rest:].reshape(len(x), tiles, EXACT_ROWS).swapaxes(0, 1) for x in (left, right))
    at_once = max(1, 2**17 // total.size)  # bounds the memory that the tiles' products take
    for first in range(0, tiles, at_once):
        some = slice(first, first + at_once)
        total += _product(a[some], b[some]).sum(axis=0, dtype=np.int64)
    return total
