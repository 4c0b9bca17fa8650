"""A column's cells have few shapes (`$9,999.99`), so a rule runs once a shape, not once a cell."""

import re

import numpy as np
import pandas as pd

from linreg_cli.data.arrays import Array, Ints
from linreg_cli.data.labels import LONGEST_LABEL, MIXER

LONGEST_VALUE = LONGEST_LABEL  # bytes; no number or date is longer
_NINES = str.maketrans("12345678", "99999999")
_INNER_ZERO = re.compile("(?<=[09])0")


def shape_of(cell: str) -> str:
    """Digits become 9, but for a zero that leads: `0.123` cannot have a thousands mark."""
    shape = cell.translate(_NINES)
    return _INNER_ZERO.sub("9", shape) if "0" in shape else shape


def as_cells(texts: list[str]) -> Array:
    """Texts as the fixed-width bytes that pandas gives."""
    return np.array([text.encode(errors="replace") for text in texts], f"S{LONGEST_VALUE}")


def byte_matrix(cells: Array) -> Array:
    """A row of bytes for each cell, padded with zeros to the fewest whole 8-byte words."""
    words = np.ascontiguousarray(cells).view(np.uint64).reshape(len(cells), -1)
    width = words.shape[1]
    while width > 1 and not words[:, width - 1].any():
        width -= 1
    return np.ascontiguousarray(words[:, :width]).view(np.uint8)


def distinct(matrix: Array) -> tuple[Ints, Ints]:
    """Each row's code, and a row that has each code."""
    first, *others = matrix.view(np.uint64).T
    codes, kinds = pd.factorize(first * MIXER)  # pandas' own hash crowds text together
    for word in others:
        more, more_kinds = pd.factorize(word)
        if len(more_kinds) > 1:
            codes, kinds = pd.factorize(codes * len(more_kinds) + more)
    examples = np.empty(len(kinds), np.int64)
    examples[codes[::-1]] = np.arange(len(codes))[::-1]
    return codes, examples


def shapes(matrix: Array) -> tuple[Ints, Ints]:
    """`distinct`, for the cells' shapes."""
    flat = matrix.reshape(-1)
    digit = flat - np.uint8(ord("0")) < 10
    follows_digit = np.r_[False, digit[:-1]]
    follows_digit[:: matrix.shape[1]] = False
    nine = digit & (follows_digit | (flat != ord("0")))
    return distinct(np.maximum(flat, nine * np.uint8(ord("9"))).reshape(matrix.shape))
