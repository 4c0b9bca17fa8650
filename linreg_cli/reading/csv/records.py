"""Where records begin and end, and how many cells each has."""

import re
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Ints
from linreg_cli.errors import DataError
from linreg_cli.reading.csv.bits import Bits
from linreg_cli.reading.csv.scan import ALIGNED, LINE_FEED, QUOTE, SPACE, TAB, Scan
from linreg_cli.structs import struct

LONGEST_RECORD = 16 << 20
SPACE_AND_QUOTE = int.from_bytes(b' "', "little")


@struct(frozen=False)
class Cut:
    """Whole records, ending in a line feed."""

    scan: Scan
    last: bool
    first_line: int = 0
    ended: bool = True  # whether its last line feed was in the file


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
        others = Bits.of((text - np.uint8(ord("0")) > 9) & (text != ord(".")) & (text != ord(",")))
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


def find_records(block: Cut, name: str) -> Records:
    scan, first_line = block.scan, block.first_line
    if scan.sep == ALIGNED:
        scan = Scan(_with_tabs(scan), "\t")
    data, ends = scan.data, scan.ends
    starts = _after_each(ends)
    if scan.has_long_cells:
        _refuse_stray_quotes(scan, name, first_line)
        lines = first_line + scan.line_feeds.before(starts)
    else:
        lines = np.arange(first_line, first_line + len(ends))
    if len(data) > LONGEST_RECORD and (long := ends - starts > LONGEST_RECORD).any():
        raise too_long(name, lines[long][0])
    return Records(
        data=data,
        sep=scan.sep,
        starts=starts,
        ends=ends,
        lines=lines,
        widths=np.diff(scan.unquoted(scan.separators).before(ends), prepend=0) + 1,
        padded=b" " in data and _is_padded(data),
    )


def _refuse_stray_quotes(scan: Scan, name: str, first_line: int) -> None:
    """Two would swallow the rows between them. The second gives them away, if text follows it."""
    opens, closes = scan.spans
    goes_on = ~np.isin(scan.text[closes + 1], [ord(scan.sep), LINE_FEED, SPACE])
    opened, closed = (scan.line_feeds.before(each[goes_on]) for each in (opens, closes))
    if (stray := closed > opened).any():
        raise unclosed(name, first_line + opened[stray][0])


def _is_padded(data: bytes) -> bool:
    """Whether a space stands before a quote, or before another space."""
    pairs = (np.frombuffer(data, "<u2", (len(data) - start) // 2, start) for start in (0, 1))
    # The two signs differ in one bit, so with that bit set, one comparison finds either.
    return any(((each | 0x0200) == SPACE_AND_QUOTE).any() for each in pairs)


def _after_each(ends: Ints) -> Ints:
    """Where each record starts, given where each ends."""
    return np.concatenate([[0], ends[:-1] + 1])


def _with_tabs(scan: Scan) -> bytes:
    """Aligned columns as tab-separated ones."""
    text = scan.text
    blank = scan.unquoted(scan.separators | Bits.of(text == TAB)).flags(len(text))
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
