"""Numbers as 23-bit digits, whose products ordinary float arithmetic adds without rounding."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints

BITS = 23
BASE = float(1 << BITS)
BINARY = -1  # in place of a count of decimal places: the float itself is the number
POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])  # all that a float holds exactly


@dataclass(frozen=True)
class Digits:
    """Columns equal to `sum(digits[i] * BASE**(lowest + i)) / 10**places`; |digit| <= BASE / 2."""

    digits: Floats  # digit, column, row
    lowest: Ints
    places: Ints

    @staticmethod
    def ones(rows: int) -> "Digits":
        return Digits(np.ones((1, 1, rows)), np.zeros(1, np.int64), np.zeros(1, np.int64))

    def __getitem__(self, columns: list[int] | slice) -> "Digits":
        return Digits(self.digits[:, columns], self.lowest[columns], self.places[columns])

    def __mul__(self, factor: "Digits") -> "Digits":
        """Each column times the one column of `factor`, by long multiplication."""
        count, columns, rows = self.digits.shape
        product = np.zeros((count + len(factor.digits), columns, rows))
        for shift, digit in enumerate(factor.digits):
            product[shift : shift + count] += self.digits * digit
        for low, high in pairwise(product):
            carry = np.rint(low * (1 / BASE))
            high += carry
            carry *= BASE
            low -= carry
        while len(product) > 1 and not product[-1].any():
            product = product[:-1]
        return Digits(product, self.lowest + factor.lowest, self.places + factor.places)


def decimal_places(values: Floats) -> Ints:
    """For each column, a count of places that gives back every number as typed, or BINARY.

    Any decimal of up to 15 digits is the only one of them that rounds to its float.
    """
    largest = np.maximum(values.max(axis=1), -values.min(axis=1))
    most = (largest[:, None] * POWERS_OF_TEN < 1e15).sum(axis=1) - 1
    some = values[:, :: max(1, values.shape[1] // 16)]
    fits_some = _are_decimals(some[:, None, :], POWERS_OF_TEN[:, None])
    places = fits_some.argmax(axis=1)
    hopeful = fits_some.any(axis=1) & (places <= most)
    if hopeful.any():
        for column in np.flatnonzero(hopeful & ~_are_decimals(values, POWERS_OF_TEN[places, None])):
            places[column] = most[column]
            hopeful[column] = _are_decimals(values[column], POWERS_OF_TEN[most[column]])
    return np.where(hopeful, places, BINARY)


def _are_decimals(values: Floats, scale: Floats) -> Array:
    scaled = values * scale
    np.rint(scaled, out=scaled)
    scaled /= scale
    return (scaled == values).all(axis=-1)


def split(values: Floats, places: Ints) -> list[tuple[Ints, Digits]]:
    """The columns as digits, in bands of those that need equally many, with their indices."""
    binary = places == BINARY
    places = np.maximum(places, 0)
    scaled = values * POWERS_OF_TEN[places, None]
    np.rint(scaled, out=scaled, where=~binary[:, None] if binary.any() else True)
    largest = np.maximum(scaled.max(axis=1), -scaled.min(axis=1))
    highest = np.maximum(np.frexp(largest)[1].astype(np.int64) // BITS, -1022 // BITS + 1)
    lowest = np.zeros_like(highest)
    if binary.any():
        sizes = np.abs(scaled[binary])
        smallest = sizes.min(axis=1, where=sizes > 0, initial=np.inf)
        lowest[binary] = np.minimum((np.frexp(smallest)[1] - 53) // BITS, highest[binary])

    bands = []
    counts = highest - lowest + 1
    for count in set(counts.tolist()):
        columns = np.flatnonzero(counts == count)
        digits = np.empty((count, len(columns), values.shape[1]))
        rest = scaled.take(columns, axis=0, out=digits[0], mode="clip")  # "raise" would buffer
        if highest[columns].any():
            rest *= np.ldexp(1.0, -BITS * highest[columns, None])
        for digit in digits[:0:-1]:
            rest -= np.rint(rest, out=digit)
            rest *= BASE
        bands.append((columns, Digits(digits, lowest[columns], places[columns])))
    return bands
