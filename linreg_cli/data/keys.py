"""Sums by whole-number keys, such as a level's or a cluster's number, from rows in any order."""

import numpy as np

from linreg_cli.data.arrays import Array, Ints
from linreg_cli.data.labels import factorize

SPARSE_KEYS = 8  # with more possible keys than this for each entry, a hash replaces a table


def renumbered(keys: Ints, possible: int) -> tuple[Ints, Ints]:
    """Each key's code, and the key for each code. The keys are in `range(possible)`."""
    if possible > SPARSE_KEYS * keys.size:
        codes, distinct = factorize(keys.reshape(-1))
        return codes.reshape(keys.shape), distinct
    occurs = np.zeros(possible, bool)
    occurs[keys] = True
    distinct, codes = np.flatnonzero(occurs), np.empty(possible, np.int64)
    codes[distinct] = np.arange(len(distinct))
    return codes.take(keys), distinct


def add_at(totals: Array, at: Ints, values: Array) -> None:
    """`totals[:, at] += values`, where an index may repeat. Both have a row for each column."""
    # Unpickled arrays have copies of their dtypes, for which `ufunc.at` is ten times slower.
    totals, values = (each.view(each.dtype.type) for each in (totals, values))
    for total, column in zip(totals, values, strict=True):
        np.add.at(total, at.view(np.int64), column)
