"""Where a text's line feeds, separators and quoted cells lie. Quotes work as they do in pandas."""

from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Ints
from linreg_cli.reading.csv.bits import Bits

ALIGNED = " "  # as a separator: any run of spaces and tabs
TAB, LINE_FEED, SPACE, QUOTE = b'\t\n "'


class Scan:
    def __init__(self, data: bytes, sep: str) -> None:
        self.data, self.sep = data, sep
        self.text = np.frombuffer(data, np.uint8)
        self.line_feeds = Bits.of(self.text == LINE_FEED)
        self.separators = Bits.of(self.text == ord(sep))
        self.quoted = self._quoted_cells() if b'"' in data else None

    def unquoted(self, bits: Bits) -> Bits:
        return bits if self.quoted is None else bits.without(self.quoted)

    @cached_property
    def ends(self) -> Ints:
        """The line feeds that close records."""
        return self.unquoted(self.line_feeds).positions()

    @property
    def has_long_cells(self) -> bool:
        """Whether any run over several lines."""
        return len(self.ends) < self.line_feeds.total

    @cached_property
    def spans(self) -> tuple[Ints, Ints]:
        """Where quoted cells open and close. The last may not close."""
        if self.quoted is None:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        edges = (self.quoted ^ self.quoted.moved_on()).positions()
        return edges[::2], edges[1::2] - 1

    def _quoted_cells(self) -> Bits:
        """Their bytes, with their quotes. One opens only at a cell's start, unlike `12" pipe`."""
        quotes = Bits.of(self.text == QUOTE)
        # Mostly they alternate: a doubled quote closes its cell, and opens it again at once.
        inside = quotes.odd_so_far()
        may_open = (self.line_feeds | self.separators | quotes).moved_on(first=True)
        if (quotes & inside).without(may_open).total:
            quotes = Bits.of(_opens_or_closes(self.text, quotes.positions(), self.sep))
            inside = quotes.odd_so_far()
        return inside | quotes


def _opens_or_closes(text: Array, quotes: Ints, sep: str) -> Flags:
    """Whether each byte opens or closes a cell, where some quotes are text or follow spaces.

    A run of evenly many quotes changes nothing. An odd run at a cell's start flips the state,
    and any other odd run leaves us outside: it either closes a cell or is text.
    """
    firsts = lasts = quotes
    joined = np.diff(firsts) == 1
    if joined.any():
        firsts, lasts = firsts[np.r_[True, ~joined]], lasts[np.r_[~joined, True]]
        odd = (lasts - firsts) % 2 == 0
        firsts, lasts = firsts[odd], lasts[odd]
    before = firsts - 1
    padded = (text[before] == SPACE) & (before >= 0)
    if sep != ALIGNED and padded.any():
        spaces = text == SPACE
        run_starts = np.flatnonzero(spaces & ~np.r_[False, spaces[:-1]])
        before[padded] = run_starts[np.searchsorted(run_starts, before[padded], "right") - 1] - 1
    previous = np.where(before < 0, LINE_FEED, text[before])
    flips = (previous == LINE_FEED) | (previous == ord(sep))
    if sep == ALIGNED:
        flips |= previous == TAB
    index = np.arange(len(flips))
    inside = (index - np.maximum.accumulate(np.where(flips, -1, index))) % 2 == 1
    flags = np.zeros(len(text), bool)
    flags[firsts[inside]] = flags[lasts[np.r_[False, inside][:-1]]] = True
    return flags
