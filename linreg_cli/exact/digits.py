"""Numbers as 23-bit digits, whose products ordinary float arithmetic adds without rounding.

A float holds every integer up to 2^53. A digit is at most 2^22 in size, so a product of two is at
most 2^44, and 512 such products sum exactly, in any order. A matrix product of digits can then be
left to BLAS. The idea is that of Ozaki, Ogita, Oishi and Rump (2012), "Error-free transformations
of matrix multiplication by using fast routines of matrix multiplication and its applications",
Numerical Algorithms 59.

A column of short decimals is first scaled to integers. So 0.1 counts as 1/10, not as the nearest
float, and takes one digit where that float would take three.
"""

from itertools import pairwise

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints, as_index
from linreg_cli.structs import struct

BITS = 23
BASE = float(1 << BITS)
BINARY = -1  # stands for the decimal places of a column that is taken as the floats themselves
POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])  # all that a float holds exactly
FLOAT_BITS = 53
LEAST_POWER = -1022 // BITS + 1  # below this, BASE**-power is close to overflowing
SAMPLED_ROWS = 16


@struct
class Digits:
    """Columns of numbers, each equal to `sum(digits[i] * BASE**(lowest + i)) / 10**places`.

    Digits have a sign, and |digit| <= BASE / 2. For example 123456.78 has 2 places, and
    12345678 = 3957070 + 1 * BASE, so its digits are 3957070 and 1.
    """

    digits: Floats  # (digits, columns, rows), the least significant first
    lowest: Ints  # (columns,): the power of BASE that the first digit stands for
    places: Ints  # (columns,): decimal places

    @staticmethod
    def ones(rows: int) -> "Digits":
        return Digits(np.ones((1, 1, rows)), np.zeros(1, np.int64), np.zeros(1, np.int64))

    def __getitem__(self, columns: Ints | slice) -> "Digits":
        return Digits(self.digits[:, columns], self.lowest[columns], self.places[columns])

    def __mul__(self, factor: "Digits") -> "Digits":
        """Each column times the one column of `factor`, by long multiplication.

        product[k] = sum(self[i] * factor[j] for i + j = k). Carrying then makes each a digit again.
        """
        count, columns, rows = self.digits.shape
        product = np.zeros((count + len(factor.digits), columns, rows))
        for shift, digit in enumerate(factor.digits):
            product[shift : shift + count] += self.digits * digit
        for low, high in pairwise(product):
            carry = np.rint(low * (1 / BASE))
            high += carry
            carry *= BASE
            low -= carry
        while len(product) > 1 and not product[-1].any():  # leading zeros would only cost time
            product = product[:-1]
        return Digits(product, self.lowest + factor.lowest, self.places + factor.places)


@struct
class Scaled:
    """Columns of short decimals as whole numbers, and the others as they are."""

    values: Floats  # (columns, rows)
    places: Ints  # (columns,): decimal places, or BINARY
    largest: Floats  # (columns,): no value is larger in size

    @staticmethod
    def of(values: Floats, largest: Floats | None = None) -> "Scaled":
        """A column has p places if round(x * 10^p) / 10^p == x for every x in it.

        No two decimals of up to 15 digits round to the same float, so within that length these
        are the numbers as typed. `largest` saves finding each column's largest size.
        """
        largest = np.abs(values).max(axis=1) if largest is None else largest
        most = (largest[:, None] * POWERS_OF_TEN < 1e15).sum(axis=1) - 1  # that keep to 15 digits

        # Trying every count on every row would be slow, so a few rows propose the least count.
        sample, powers = (
            values[:, None, :: max(1, values.shape[1] // SAMPLED_ROWS)],
            POWERS_OF_TEN[:, None],
        )
        fits_sample = (np.rint(sample * powers) / powers == sample).all(axis=2)  # (columns, counts)
        places = fits_sample.argmax(axis=1)
        places[~fits_sample.any(axis=1) | (places > most)] = BINARY

        # All rows then check it. Where one needs more places, the most there can be are tried.
        scaled = _scale(values, places)
        for column in np.flatnonzero(~_gives_back(scaled, places, values)):
            own = slice(column, column + 1)
            places[own] = most[own]
            if not _gives_back(_scale(values[own], places[own]), places[own], values[own]).all():
                places[own] = BINARY
            scaled[own] = _scale(values[own], places[own])
        return Scaled(scaled, places, _scale(largest[:, None], places)[:, 0])

    @staticmethod
    def to(values: Floats, places: Ints) -> "Scaled":
        """With places that are known."""
        scaled = _scale(values, places)
        return Scaled(scaled, places, np.abs(scaled).max(axis=1))

    def rough_digit_counts(self) -> list[int]:
        """For each column, without a look at its values."""
        columns = zip(self.places.tolist(), self.largest.tolist(), strict=True)
        return [3 if places == BINARY else 1 + (size >= BASE) for places, size in columns]


def _scale(values: Floats, places: Ints) -> Floats:
    scaled = values * POWERS_OF_TEN[np.maximum(places, 0), None]
    decimal = as_index([at for at, count in enumerate(places.tolist()) if count != BINARY])
    if isinstance(decimal, slice):
        np.rint(scaled[decimal], out=scaled[decimal])
    else:
        scaled[decimal] = np.rint(scaled[decimal])
    return scaled


def _gives_back(scaled: Floats, places: Ints, values: Floats) -> Array:
    if (places == BINARY).all():
        return np.ones(len(places), bool)
    return (scaled / POWERS_OF_TEN[np.maximum(places, 0), None] == values).all(axis=1)


def split(numbers: Scaled) -> list[tuple[Ints, Digits]]:
    """Each column as digits in base 2^23.

    Columns that need equally many digits form a band, so that one long column does not lengthen
    the others. Each band comes with the indices of its columns.
    """
    scaled, places = numbers.values, np.maximum(numbers.places, 0)
    lowest, highest = _power_range(numbers)

    bands = []
    counts = highest - lowest + 1
    for count in set(counts.tolist()):
        columns = np.flatnonzero(counts == count)
        own = scaled[as_index(columns.tolist())]
        if count == 1 and not highest[columns].any():  # each is its own digit
            bands.append((columns, Digits(own[None], lowest[columns], places[columns])))
            continue
        digits = np.empty((count, len(columns), scaled.shape[1]))
        # The remainder is kept in digits[0], and what is left of it at the end is that digit.
        remainder = np.multiply(own, np.ldexp(1.0, -BITS * highest[columns, None]), out=digits[0])
        for digit in digits[:0:-1]:  # from the top: round off a digit, and shift the next one up
            remainder -= np.rint(remainder, out=digit)
            remainder *= BASE
        bands.append((columns, Digits(digits, lowest[columns], places[columns])))
    return bands


def _power_range(numbers: Scaled) -> tuple[Ints, Ints]:
    """For each column, the powers of BASE that its lowest and highest digits stand for.

    Scaled decimals are integers, so they start at power 0. Binary columns must reach down to the
    last bit of their smallest number.
    """
    scaled, largest, binary = numbers.values, numbers.largest, numbers.places == BINARY
    highest = np.maximum(np.frexp(largest)[1].astype(np.int64) // BITS, LEAST_POWER)
    lowest = np.zeros_like(highest)
    if binary.any():
        sizes = np.abs(scaled[binary])
        smallest = sizes.min(axis=1, where=sizes > 0, initial=np.inf)
        last_bit = np.frexp(smallest)[1] - FLOAT_BITS
        lowest[binary] = np.minimum(last_bit // BITS, highest[binary])
    return lowest, highest
