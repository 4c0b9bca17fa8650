"""Rows in whitened columns, Z (column, row), and the sums that are made from them.

Z = A'w, for the working columns w and the whitening A. A category's dummies make w nearly all
zeros, but Z is full, so with many levels it is cheaper to sum over w and to apply A to the sums.
"""

from functools import cached_property
from itertools import combinations_with_replacement
from typing import Protocol

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.data.segments import Segments
from linreg_cli.fitting.basis import Working
from linreg_cli.structs import struct


class Whitened(Protocol):
    @property
    def values(self) -> Floats:
        """Z itself."""

    def squared_lengths(self) -> Floats:
        """Of each row."""

    def cross(self, columns: Floats) -> Floats:
        """Z @ columns.T for each fit: (fit, whitened column, column)."""

    def score_products(self, residuals: Floats) -> Floats:
        """S @ S.T for each fit, where S = Z * residuals."""


@struct
class WrittenOut:
    values: Floats
    segments: Segments

    def squared_lengths(self) -> Floats:
        return np.einsum("ij,ij->j", self.values, self.values)

    def cross(self, columns: Floats) -> Floats:
        return self.segments.cross(self.values, columns)

    def score_products(self, residuals: Floats) -> Floats:
        scores = self.values * residuals
        return self.segments.cross(scores, scores)


@struct(kw_only=True)
class Factored:
    """For a single fit. Its rounding grows with the VIFs, not with their roots as otherwise."""

    working: Working
    whitening: Floats  # A: working column, whitened column
    inverse: Floats  # H = A A'
    segments: Segments

    @cached_property
    def values(self) -> Floats:
        return self.working.times(self.whitening[None], self.segments)

    def squared_lengths(self) -> Floats:
        """w'H w, over the entries of w that are not zero."""
        dense, scattered = self.working.dense, self.working.scattered
        if not scattered:  # then Z costs less than H w, and rounds less
            return WrittenOut(self.values, self.segments).squared_lengths()
        of_dense = self.inverse[self.working.dense_at]
        mapped = of_dense[:, self.working.dense_at] @ dense
        for at, values in scattered:
            mapped += of_dense.take(at, axis=1) * (2 * values)
        total = np.einsum("ij,ij->j", dense, mapped)
        for first, second in combinations_with_replacement(scattered, 2):
            products = self.inverse[first[0], second[0]] * first[1] * second[1]
            total += products if first is second else 2 * products
        return total

    def cross(self, columns: Floats) -> Floats:
        return (self.whitening.T @ self._sums(self.working, columns))[None]

    def score_products(self, residuals: Floats) -> Floats:
        scores, width = self.working.scaled(residuals), len(self.whitening)
        sums = np.zeros((width, width))
        with_dense = self._sums(scores, scores.dense)
        sums[:, scores.dense_at], sums[scores.dense_at] = with_dense, with_dense.T
        for left_at, left in scores.scattered:
            for right_at, right in scores.scattered:
                entries = left_at * width + right_at
                sums += np.bincount(entries, left * right, width**2).reshape(width, width)
        return (self.whitening.T @ sums @ self.whitening)[None]

    def _sums(self, working: Working, columns: Floats) -> Floats:
        """w @ columns.T."""
        width = len(self.whitening)
        sums = np.zeros((width, len(columns)))
        sums[working.dense_at] = self.segments.cross(working.dense, columns)[0]
        for at, values in working.scattered:
            for total, column in zip(sums.T, columns, strict=True):
                total += np.bincount(at, values * column, width)
        return sums
