"""Arrays of rational numbers, for the few small products that must not round."""

import math
import sys
from contextlib import suppress
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints, diagonal, pairs, reciprocal
from linreg_cli.structs import struct

FLINT_FROM_SIZE = 24  # below this, converting a matrix costs more than multiplying it in Python
FEW_VALUES = 32  # Python converts so many floats sooner than numpy starts to
MODERATE = 1e20  # a column's length, or its reciprocal
SPARSE = 0.1  # the share of entries that are not zero, as with a category of many levels


@struct
class Exact:
    """The numbers `ints / denominator`, where `ints` holds Python's unbounded integers.

    Matrices come in stacks, of shape (fits, rows, columns). Fractions are never reduced: only a
    few operations are chained before the result is rounded.
    """

    ints: Array
    denominator: int = 1

    @staticmethod
    def of(values: "Array | Exact | float") -> "Exact":
        """Without loss, since every finite float is an odd integer times a power of two, or 0."""
        if isinstance(values, Exact):
            return values
        floats = np.array(values, float, copy=None, ndmin=1)
        if floats.size <= FEW_VALUES and math.isfinite(sum(few := floats.ravel().tolist())):
            ratios = [*map(float.as_integer_ratio, few)]
            common = max([1, *map(itemgetter(1), ratios)])
            numerators = [numerator * (common // denominator) for numerator, denominator in ratios]
            return Exact(np.array(numerators, object).reshape(floats.shape), common)
        fraction, exponent = np.frexp(floats)
        result, nonzero = np.zeros(fraction.shape, object), fraction != 0
        ints = np.ldexp(fraction[nonzero], 53).astype(np.int64)
        # `ints & -ints` is the lowest set bit. Dropping the zeros below it keeps integers short.
        zeros = np.frexp(ints & -ints)[1] - 1
        exponent = exponent[nonzero] - 53 + zeros
        lowest = int(exponent.min(initial=0))
        result[nonzero] = np.left_shift(ints >> zeros, exponent - lowest, dtype=object)
        return Exact(result, 1 << -lowest)

    def __getitem__(self, index: Any) -> "Exact":
        return Exact(self.ints[index], self.denominator)

    def __sub__(self, other: "Exact | Array") -> "Exact":
        other = Exact.of(other)
        common = math.lcm(self.denominator, other.denominator)
        return Exact(self._numerators(common) - other._numerators(common), common)

    def __mul__(self, other: "Exact | Array | float") -> "Exact":
        other = Exact.of(other)
        return Exact(self.ints * other.ints, self.denominator * other.denominator)

    def __matmul__(self, other: "Exact") -> "Exact":
        denominator = self.denominator * other.denominator
        is_large = min(self.ints.shape[1:]) >= FLINT_FROM_SIZE
        if is_large and len(self.pattern[0]) < SPARSE * self.ints[0].size:
            return Exact(self._sparse_product(other.ints), denominator)
        if not is_large or other.ints.shape[-1] < FLINT_FROM_SIZE:
            return Exact(self.ints @ other.ints, denominator)
        products = [_flint_product(a, b) for a, b in zip(self.ints, other.ints, strict=True)]
        return Exact(np.stack(products), denominator)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Floats:
        return self.rounded()

    @property
    def transposed(self) -> "Exact":
        return Exact(self.ints.mT, self.denominator)

    @cached_property
    def pattern(self) -> tuple[Ints, ...]:
        """The rows, in order, and the columns of the entries where some fit is not zero."""
        return np.nonzero(self.ints.astype(bool).any(axis=0))

    def diagonal(self) -> "Exact":
        return Exact(diagonal(self.ints), self.denominator)

    def sum(self, axis: int) -> "Exact":
        return Exact(self.ints.sum(axis=axis), self.denominator)

    def where(self, keep: Array) -> "Exact":
        """These values where `keep` holds, and zero elsewhere."""
        return Exact(np.where(keep, self.ints, 0), self.denominator)

    def rounded(self) -> Floats:
        """The nearest floats; infinite where there are none."""
        is_binary = self.denominator.bit_count() == 1
        if is_binary and self.denominator < 2**1000:  # the same, without long division
            with suppress(OverflowError):
                return self.ints.astype(float) / float(self.denominator)
        return _quotient(self.ints, self.denominator)

    def in_two_floats(self) -> tuple[Floats, Floats]:
        """For symmetric matrices within a float's range: the nearest floats, and what they lose."""
        if self.ints.size <= FEW_VALUES:
            return (high := self.rounded()), (self - high).rounded()
        rows, columns = self.pattern
        rows, columns = rows[rows <= columns], columns[rows <= columns]
        entries, both = self[:, rows, columns], np.zeros((2, *self.ints.shape))
        high = entries.rounded()
        both[..., rows, columns] = both[..., columns, rows] = high, (entries - high).rounded()
        return both[0], both[1]

    def over(self, other: "Exact") -> Floats:
        """The nearest floats to self / other; NaN where `other` is zero."""
        defined = other.ints != 0
        divisor = np.where(defined, other.ints, 1) * self.denominator
        return np.where(defined, _quotient(self.ints * other.denominator, divisor), np.nan)

    def sqrt(self) -> Floats:
        """Square roots, right even where the squares lie beyond the range of a float."""
        squares = self.rounded()
        is_in_range = (squares > 1e-300) & (squares < np.inf)
        if is_in_range.all() or (is_in_range | (self.ints == 0)).all():
            return np.sqrt(squares)
        # sqrt(n / d) = sqrt(n * d * 2^128) / (d * 2^64), so the integer root has 64 bits or more.
        scaled = np.maximum(self.ints, 0) * (self.denominator << 128)
        return _quotient(np.frompyfunc(math.isqrt, 1, 1)(scaled), self.denominator << 64)

    def normalised(self) -> tuple[Floats, Floats]:
        """For cross-products M (fits, p, p): the cosines between columns, and their lengths.

        length[i] = sqrt(M[i, i]), and cosine[i, j] = M[i, j] / (length[i] * length[j]). M itself
        may be beyond a float, so it is brought near 1 by powers of two before it is rounded.
        """
        lengths = self.diagonal().sqrt()
        unit = binary_unit(lengths)
        scaled = self.rounded() * pairs(unit) if is_moderate(lengths) else self._scaled(unit)
        return scaled * pairs(reciprocal(lengths * unit)), lengths

    def _scaled(self, unit: Floats) -> Floats:
        factor = Exact.of(unit)
        return (self * factor[:, :, None] * factor[:, None, :]).rounded()

    def _sparse_product(self, right: Array) -> Array:
        rows, columns = self.pattern
        product = np.zeros((*self.ints.shape[:2], right.shape[2]), object)
        for row, own in enumerate(np.split(columns, rows.searchsorted(range(1, product.shape[1])))):
            product[:, row] = (self.ints[:, row, own, None] * right[:, own]).sum(axis=1)
        return product

    def _numerators(self, denominator: int) -> Array:
        """Of the same numbers, over a multiple of their denominator."""
        factor = denominator // self.denominator
        return self.ints if factor == 1 else self.ints * factor


def is_moderate(lengths: Floats) -> bool:
    """Whether columns of these lengths have products far inside the range of a float."""
    return bool(((lengths == 0) | ((lengths > 1 / MODERATE) & (lengths < MODERATE))).all())


def binary_unit(lengths: Floats) -> Floats:
    """Powers of two near 1 / lengths: scaling by them never rounds."""
    return np.ldexp(1.0, -np.minimum(np.maximum(np.frexp(lengths)[1], -1000), 1000))


def _quotient(ints: Array, divisor: Array | int) -> Floats:
    """Python rounds a quotient of integers correctly, but raises if it is beyond a float."""
    try:
        return (ints / divisor).astype(float)
    except OverflowError:
        huge = np.abs(ints) > np.abs(np.array(divisor, object)) * int(sys.float_info.max)
        finite = (np.where(huge, 0, ints) / divisor).astype(float)
        return np.where(huge, np.where((ints > 0) == (divisor > 0), np.inf, -np.inf), finite)


def _flint_product(left: Array, right: Array) -> Array:
    from flint import fmpz_mat

    product = fmpz_mat(left.tolist()) * fmpz_mat(right.tolist())
    entries = np.fromiter(map(int, product.entries()), dtype=object)
    return entries.reshape(len(left), -1)
