"""Whitening in floats, where the data allows.

Most data is tame: T is small, so few digits cancel in T'G T. Floats with some spare digits then
find it as well as fractions would, in far less time. A column that simply repeats others leaves
the rest tame, and only its own remainder is found with fractions.

Every array's first axis runs over fits.
"""

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, pairs, reciprocal
from linreg_cli.exact.long_floats import long_product
from linreg_cli.exact.rational import Exact, binary_unit
from linreg_cli.fitting.gram_schmidt import (
    ALIASED,
    NEAR_IDENTITY,
    cancelled_sizes,
    first_order_root,
    gram_schmidt,
    identity_on,
    on_grid,
    upper_triangle,
)
from linreg_cli.structs import struct

TAME_BITS = 30  # that may cancel in T'G T. Half as many cancel in a product with T alone
SPARE_BITS = 6
TAME_ROUNDS, TAME_ERROR = 3, 1e-4  # each round squares the error


@struct(kw_only=True)
class Tame:
    """As the fields of a `Whitening`."""

    rounded: Floats
    polish: Floats
    kept: Flags
    null_space: Floats


def whiten_tame(
    gram: Exact, kept: Flags, sizes: Floats, noise: Floats, null_space: Floats
) -> Tame | None:
    """`whiten`'s rounds in floats, on columns scaled to about length 1. None if it is not tame.

    G T is all but lower triangular, so only that product cancels: T'G T's upper triangle is made
    of its upper triangle, which is tiny off the diagonal.
    """
    unit = np.where(kept, binary_unit(sizes), 0)
    high, low = (part * pairs(unit) for part in gram.in_two_floats())
    rough, resolved = gram_schmidt(high, least_share=2.0**-TAME_BITS)
    suspects, kept = kept & ~resolved, kept & resolved
    scaled = np.where(kept[:, None, :], rough, 0)
    if (ALIASED * cancelled_sizes(scaled * unit[:, :, None], sizes, noise) > 0.5).any():
        return None
    if suspects.any():  # tame only if each is aliased outright
        fits = suspects.any(axis=1)
        relations, lengths = _remainders(gram[fits], rough[fits], unit[fits], kept[fits])
        cancelled = cancelled_sizes(relations, sizes[fits], noise[fits])
        if (lengths > ALIASED * cancelled).any():
            return None
        null_space = null_space.copy()
        null_space[fits] += relations * reciprocal(cancelled)[:, None, :]
    lost_bits = int(np.frexp(np.vecdot(scaled.mT, scaled.mT).max())[1])
    for _ in range(TAME_ROUNDS):
        scaled = on_grid(scaled)
        upper = upper_triangle(long_product(high, low, scaled, lost_bits + SPARE_BITS))
        error = upper_triangle(scaled.mT @ upper) - identity_on(kept)
        largest, polish = np.abs(error).max(), first_order_root(error)
        if not largest < TAME_ERROR:
            return None
        if largest < NEAR_IDENTITY:
            transform = scaled * unit[:, :, None]
            return Tame(rounded=transform, polish=polish, kept=kept, null_space=null_space)
        scaled = scaled @ polish
    return None


def _remainders(gram: Exact, rough: Floats, unit: Floats, kept: Flags) -> tuple[Floats, Floats]:
    """V, where X @ V[:, j] is column j less its projection on the earlier kept ones; and lengths.

    They are zero for a column that is kept, or has no `unit`. `rough` holds a first V and T, on
    the scaled columns. Each round takes T T'G V from V, with G V exact, since all of it cancels.
    """
    left_out = (unit > 0) & ~kept
    at = np.flatnonzero(left_out.any(axis=0))
    transform, scale = np.where(kept[:, None, :], rough, 0), unit[:, :, None]
    scaled = on_grid(np.where(left_out[:, None, at], rough[:, :, at], 0))
    is_earlier = np.arange(kept.shape[1])[:, None] < at
    for _ in range(TAME_ROUNDS):
        products = (gram @ Exact.of(scaled * scale)).rounded() * scale
        scaled = on_grid(scaled - transform @ np.where(is_earlier, transform.mT @ products, 0))
    relations, lengths = np.zeros_like(rough), np.zeros_like(unit)
    relations[:, :, at] = scaled * scale
    exact = Exact.of(relations[:, :, at])
    lengths[:, at] = (exact * (gram @ exact)).sum(axis=1).sqrt()
    return relations, lengths
