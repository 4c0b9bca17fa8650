"""A flag for each byte of a text, 64 to a word: far faster to combine and count than to list."""

from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Ints


class Bits:
    """Byte i has bit i % 64 of word i // 64. At least one spare bit follows the last byte's."""

    def __init__(self, words: Array) -> None:
        self._words = words

    @staticmethod
    def of(flags: Flags) -> "Bits":
        packed = np.packbits(flags, bitorder="little")
        return Bits(np.append(packed, np.zeros(8 - len(packed) % 8, np.uint8)).view("<u8"))

    def __and__(self, other: "Bits") -> "Bits":
        return Bits(self._words & other._words)

    def __or__(self, other: "Bits") -> "Bits":
        return Bits(self._words | other._words)

    def __xor__(self, other: "Bits") -> "Bits":
        return Bits(self._words ^ other._words)

    def without(self, other: "Bits") -> "Bits":
        return Bits(self._words & ~other._words)

    def moved_on(self, first: bool = False) -> "Bits":
        """Each byte takes the flag of the one before it, and the first takes `first`."""
        words = self._words << 1
        words[1:] |= self._words[:-1] >> 63
        words[0] |= first
        return Bits(words)

    def odd_so_far(self) -> "Bits":
        """Whether an odd number of flags are set, up to and including each byte's.

        Langdale and Lemire (2019), "Parsing gigabytes of JSON per second", VLDB Journal 28.
        """
        words = self._words.copy()
        for shift in (1, 2, 4, 8, 16, 32):  # within each word
            words ^= words << shift
        after_odd = np.bitwise_xor.accumulate(words.view("<i8")[:-1] >> 63)  # all ones, or none
        words[1:] ^= after_odd.view("<u8")
        return Bits(words)

    def flags(self, length: int | None = None) -> Flags:
        bytes_ = self._words.view(np.uint8)
        return np.unpackbits(bytes_, count=length, bitorder="little").view(bool)

    @cached_property
    def total(self) -> int:
        return int(self._counts.sum(dtype=np.uint32))

    def positions(self) -> Ints:
        """As `flatnonzero`, but several times as fast where no word holds two flags."""
        for bits in (64, 32, 16):
            words = self._words.view(f"<u{bits // 8}")
            if np.count_nonzero(is_set := words != 0) == self.total:
                at = np.flatnonzero(is_set)
                return at * bits + np.bitwise_count(words.take(at) - 1)
        return np.flatnonzero(self.flags())

    def before(self, positions: Ints) -> Ints:
        """How many flags are set before each position."""
        word = positions >> 6
        later = self._words.take(word) >> (positions & 63).view(np.uint64)
        return self._running.take(word) - np.bitwise_count(later)

    @cached_property
    def _counts(self) -> Array:
        return np.bitwise_count(self._words)

    @cached_property
    def _running(self) -> Ints:
        return np.cumsum(self._counts, dtype=np.int64)
