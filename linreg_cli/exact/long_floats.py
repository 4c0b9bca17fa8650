"""Matrix products in float64 that keep their digits when large terms cancel.

Each factor is cut into slices of so few bits that a product of two slices cannot round. Only the
small remainders multiply as floats usually do. Ozaki, Ogita, Oishi and Rump (2012), "Error-free
transformations of matrix multiplication by using fast routines of matrix multiplication and its
applications", Numerical Algorithms 59.
"""

import numpy as np

from linreg_cli.data.arrays import Floats


def long_product(high: Floats, low: Floats, right: Floats, more_bits: int) -> Floats:
    """(high + low) @ right, as if floats had `more_bits` until the result is rounded.

    All are (fits, p, p). No entry of `high` is over 1 in size, and `low` is what its rounding lost.
    """
    bits = (53 - right.shape[1].bit_length()) // 2  # p products of two slices must fit a float
    depth = -(-more_bits // bits)
    scale = np.ldexp(1.0, np.frexp(np.abs(right).max(axis=1, keepdims=True))[1])
    lefts, left_rests = _slices(high, 1.0, bits, depth)
    rights, right_rests = _slices(right, scale, bits, depth)
    total = np.zeros_like(right)
    for level in range(depth):  # the largest first, since they cancel
        for at in range(level + 1):
            total += lefts[at] @ rights[level - at]
    small = (left_rests[-1] + low) @ right
    for left, rest in zip(lefts, reversed(right_rests), strict=True):
        small += left @ rest
    return total + small


def _slices(
    values: Floats, scale: Floats | float, bits: int, depth: int
) -> tuple[list[Floats], list[Floats]]:
    """Of values up to `scale`, a power of two: the leading slices, and what is left after each."""
    slices, rests = [], []
    for level in range(1, depth + 1):
        grid = scale * 2.0 ** (-bits * level)
        slices.append(np.rint(values / grid) * grid)
        rests.append(values := values - slices[-1])
    return slices, rests
