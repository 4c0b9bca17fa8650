"""Where records begin and end, and how many cells each has. Quotes work as they do in pandas."""

import re
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Ints
from linreg_cli.errors import DataError
from linreg_cli.structs import struct

LONGEST_RECORD = 16 << 20
ALIGNED = " "  # as a separator: any run of spaces and tabs
TAB, LINE_FEED, SPACE, QUOTE = b'\t\n "'
SPACE_AND_QUOTE = int.from_bytes(b' "', "little")

Spans = tuple[Ints, Ints]  # where quoted cells open and close; the last may not close


def quoted_spans(data: bytes, sep: str) -> Spans:
    """A quote opens only at the start of a cell, so the one in `12" pipe` is text."""
    if b'"' not in data:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == QUOTE)
    # Mostly they alternate: a doubled quote closes its cell, and opens it again at once.
    opens, closes = quotes[::2], quotes[1::2]
    previous = np.where(opens == 0, LINE_FEED, text.take(opens - 1))
    is_first = (previous == LINE_FEED) | (previous == ord(sep))
    if not (is_first | (previous == QUOTE)).all():
        return _irregular_spans(text, quotes, sep)
    is_last = np.append(is_first[1:], True)[: len(closes)]
    return opens.compress(is_first), closes.compress(is_last)


def _irregular_spans(text: Array, quotes: Ints, sep: str) -> Spans:
    """A run of evenly many quotes changes nothing. An odd run at a cell's start flips the state,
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
    return firsts[inside], lasts[np.r_[False, inside][:-1]]


class Counter:
    """How many flags are set before any position: much faster than listing them."""

    def __init__(self, flags: Flags) -> None:
        packed = np.packbits(flags, bitorder="little")
        self._words = np.append(packed, np.zeros(8 - len(packed) % 8, np.uint8)).view("<u8")
        self._counts = np.bitwise_count(self._words)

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
        return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little").view(bool))

    def before(self, positions: Ints) -> Ints:
        word = positions >> 6
        later = self._words.take(word) >> (positions & 63).view(np.uint64)
        return self._running.take(word) - np.bitwise_count(later)

    @cached_property
    def _running(self) -> Ints:
        return np.cumsum(self._counts, dtype=np.int64)


@struct(frozen=False)
class Cut:
    """Whole records, ending in a line feed."""

    data: bytes
    spans: Spans
    line_feeds: Counter
    last: bool
    first_line: int = 0
    ended: bool = True  # whether its last line feed was in the file

    @staticmethod
    def of(data: bytes, spans: Spans, last: bool) -> "Cut":
        return Cut(data, spans, Counter(np.frombuffer(data, np.uint8) == LINE_FEED), last)


def too_long(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line}: this line is longer than the limit of {LONGEST_RECORD >> 20} MiB. "
        "Is the file a table, with a line for each row?"
    )


def unclosed(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line}: a quote opens here and is not closed. Close it, or remove it; "
        'inside a quoted cell, a quote is written twice ("").'
    )


@struct
class Records:
    data: bytes
    sep: str
    starts: Ints
    ends: Ints  # of each record's closing line feed
    lines: Ints
    widths: Ints
    padded: bool  # spaces may stand before a quoted cell, or pad cells to a width

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def text(self) -> Array:
        return np.frombuffer(self.data, np.uint8)

    @cached_property
    def first_bytes(self) -> Array:
        return self.text.take(self.starts)

    def raw(self, index: int) -> bytes:
        return self.data[self.starts[index] : self.ends[index]]

    def cells(self, index: int) -> list[str]:
        return split_cells(self.raw(index).decode(), self.sep)

    def csv_rows(self, sep: str, width: int) -> tuple[list[bytes], Flags]:
        rows = self.data.split(b"\n")[:-1]
        if len(rows) != len(self):  # some cells hold line breaks
            rows = [self.raw(at) for at in range(len(self))]
        is_unusual = sep != self.sep or (self.padded and b' "' in self.data)
        return rows, (self.widths != width) | is_unusual

    def formula_suspects(self) -> list[int]:
        """Most signs are minus signs, so plain numbers go first."""
        text, sep = self.text, ord(self.sep)
        signs = (text == ord("-")) | (text == ord("+")) | (text == ord("=")) | (text == ord("@"))
        found = np.flatnonzero(signs | (text == TAB) if sep != TAB else signs)
        found = found[np.isin(text[found - 1], [sep, LINE_FEED, QUOTE, SPACE, TAB])]
        if not len(found):
            return []
        ends = np.flatnonzero((text == sep) | (text == LINE_FEED))
        ends = ends[np.searchsorted(ends, found)]
        others = Counter((text - np.uint8(ord("0")) > 9) & (text != ord(".")) & (text != ord(",")))
        suspect = (others.before(ends) > others.before(found + 1)) | (text[found] != ord("-"))
        suspect |= text[found - 1] == QUOTE
        return np.unique(np.searchsorted(self.ends, found[suspect])).tolist()

    def keep(self, kept: Flags) -> "Records":
        if kept.all():
            return self
        lengths = self.ends - self.starts + 1
        data = self.text[np.repeat(kept, lengths)].tobytes()
        ends = np.cumsum(lengths[kept]) - 1
        starts = ends - lengths[kept] + 1
        lines, widths = self.lines[kept], self.widths[kept]
        return replace(self, data=data, starts=starts, ends=ends, lines=lines, widths=widths)


def find_records(block: Cut, sep: str, name: str) -> Records:
    first_line = block.first_line
    if sep == ALIGNED:
        tabbed, sep = _with_tabs(block.data, block.spans), "\t"
        block = Cut.of(tabbed, quoted_spans(tabbed, sep), block.last)
    data, (opens, closes), line_feeds = block.data, block.spans, block.line_feeds
    text = np.frombuffer(data, np.uint8)
    separators = Counter(text == ord(sep))
    ends = line_feeds.positions()
    breaks = np.arange(len(ends))  # for each record's end, how many line feeds come before it
    counts = separators.before(ends)
    if len(opens):
        first_break, last_break = line_feeds.before(opens), line_feeds.before(closes)
        quoted = separators.before(closes) - separators.before(opens)
        counts -= np.bincount(last_break, quoted, len(ends)).astype(np.int64).cumsum()
        if len(broken := np.flatnonzero(last_break > first_break)):
            # Two stray quotes would swallow the rows between them; the second gives them away.
            stray = ~np.isin(text[closes[broken] + 1], [ord(sep), LINE_FEED, SPACE])
            if stray.any():
                raise unclosed(name, first_line + first_break[broken[stray][0]])
            outside = ~inside_spans((first_break[broken], last_break[broken]), len(ends))
            ends, breaks, counts = ends[outside], breaks[outside], counts[outside]
    starts, lines = _after_each(ends), first_line + _after_each(breaks)
    if len(data) > LONGEST_RECORD and (long := ends - starts > LONGEST_RECORD).any():
        raise too_long(name, lines[long][0])
    return Records(
        data=data,
        sep=sep,
        starts=starts,
        ends=ends,
        lines=lines,
        widths=np.diff(counts, prepend=0) + 1,
        padded=b" " in data and _is_padded(data),
    )


def _is_padded(data: bytes) -> bool:
    """Whether a space stands before a quote, or before another space."""
    pairs = (np.frombuffer(data, "<u2", (len(data) - start) // 2, start) for start in (0, 1))
    # The two signs differ in one bit, so with that bit set, one comparison finds either.
    return any(((each | 0x0200) == SPACE_AND_QUOTE).any() for each in pairs)


def _after_each(ends: Ints) -> Ints:
    """Where each record starts, given where each ends."""
    return np.concatenate([[0], ends[:-1] + 1])


def inside_spans(spans: Spans, length: int) -> Flags:
    edges = np.r_[0, np.column_stack(spans).ravel(), length]
    return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))


def _with_tabs(data: bytes, spans: Spans) -> bytes:
    """Aligned columns as tab-separated ones."""
    text = np.frombuffer(data, np.uint8)
    blank = ((text == SPACE) | (text == TAB)) & ~inside_spans(spans, len(text))
    kept = ~(blank & np.r_[True, (blank | (text == LINE_FEED))[:-1]])
    text, blank = np.where(blank, np.uint8(TAB), text)[kept], blank[kept]
    return text[~(blank & np.r_[text[1:] == LINE_FEED, True])].tobytes()


def split_cells(record: str, sep: str) -> list[str]:
    """One record's cells, unquoted and otherwise as typed."""
    if sep == ALIGNED:
        record = record.strip(" \t")
    elif '"' not in record:
        return record.split(sep)
    cells = []
    for quoted, rest, more in _cell_pattern(sep).findall(record):
        cells.append(quoted.replace('""', '"') + rest)
        if not more:
            break
    return cells


@cache
def _cell_pattern(sep: str) -> re.Pattern[str]:
    signs = " \t" if sep == ALIGNED else re.escape(sep)
    separator = f"[{signs}]+" if sep == ALIGNED else f"[{signs}]"
    return re.compile(f'(?: *"((?:[^"]++|"")*+)")?([^{signs}]*)({separator}|$)')
