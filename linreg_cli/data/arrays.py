"""Names for the array types, and the few operations on them that numpy lacks.

Data has the shape (columns, rows), like `X.T`, so that each column is contiguous in memory.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Array = NDArray[Any]


def diagonal(matrices: Array) -> Array:
    return matrices.diagonal(axis1=-2, axis2=-1)


def pairs(vectors: Array) -> Array:
    """Each vector's outer product with itself: from (..., p) to (..., p, p)."""
    return vectors[..., :, None] * vectors[..., None, :]


def row_lengths(matrices: Floats) -> Floats:
    """Euclidean lengths along the last axis, even where their squares would overflow.

    |v| = unit * |v / unit|, where the unit is a power of two near v's largest entry.
    """
    unit = np.ldexp(1.0, np.frexp(np.abs(matrices).max(axis=-1, initial=0))[1] - 1)
    return unit * np.sqrt(np.square(matrices / unit[..., None]).sum(axis=-1))


def reciprocal(values: Array) -> Floats:
    """1 / values, with 0 for 0."""
    return np.divide(1.0, values, out=np.zeros(np.shape(values)), where=values != 0)


def sort_order(codes: Ints) -> Ints | slice:
    """What to index with to sort `codes`, keeping ties in order. If sorted, a free slice."""
    if (codes[1:] >= codes[:-1]).all():
        return slice(None)
    small = codes.min() >= 0 and codes.max() < 2**16  # numpy has a radix sort for 16 bits
    return np.argsort(codes.astype(np.uint16) if small else codes, kind="stable")


def pick(values: Array, rows: Array | slice) -> Array:
    """`values[..., rows]`, with each column contiguous, which fancy indexing does not give."""
    if isinstance(rows, slice):
        return values[..., rows]
    rows = np.flatnonzero(rows) if rows.dtype == bool else rows
    if not values.flags.c_contiguous and 2 * len(rows) < values.shape[-1]:
        return np.ascontiguousarray(values[..., rows])  # `take` would first copy them all
    return values.take(rows, axis=-1)


def scramble(numbers: Ints, seed: int) -> Ints:
    """Pseudo-random numbers below 2^63 that depend only on the inputs (SplitMix64).

    Each number is a step of the generator, so any block can draw for its own rows. Steele, Lea
    and Flood (2014), "Fast splittable pseudorandom number generators", OOPSLA.
    """
    state = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    state += np.uint64((seed + 1) * 0xD1B54A32D192ED03 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)
    state >>= np.uint64(1)
    return state.view(np.int64)


def as_index(positions: list[int]) -> Ints | slice:
    """A slice where one will do, since it copies nothing."""
    if positions and positions == list(range(positions[0], positions[-1] + 1)):
        return slice(positions[0], positions[-1] + 1)
    return np.array(positions, np.int64)
