"""A file's first lines under one separator, and the shape of the table that they show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.profiles import is_value
from linreg_cli.reading.cells.shapes import LONGEST_VALUE, shape_of
from linreg_cli.reading.csv.records import split_cells
from linreg_cli.reading.csv.scan import ALIGNED, Scan

GRID_ROWS = 20  # rows of data that show the table's width and its number columns
YEAR = re.compile(r"(18|19|20)\d\d")


@dataclass(eq=False)
class Row:
    text: str
    sep: str
    line: int
    next_line: int
    start: int  # in bytes
    end: int  # the offset of the byte after it

    @cached_property
    def cells(self) -> list[str]:
        return [*map(str.strip, split_cells(self.text, self.sep))]

    @cached_property
    def values(self) -> list[bool]:
        """Which cells are numbers or dates."""
        return list(map(_is_value, self.cells))

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("# ", "#\t", "##")) or self.text == "#"

    @property
    def is_ruled_line(self) -> bool:
        return not self.text.strip("-=+|:,; \t") and ("---" in self.text or "===" in self.text)

    def fits(self, width: int) -> bool:
        """Whether it has so many cells. In aligned columns, a remark may follow the last number."""
        if self.sep == ALIGNED and len(self.cells) > width:
            return self.values[width - 1] and not self.values[width]
        return len(self.cells) == width


def _is_value(cell: str) -> bool:
    return len(cell) < LONGEST_VALUE and is_value(shape_of(cell))


def is_years(cells: Sequence[str]) -> bool:
    """Whether the row's numbers are years that rise or fall, as in `area,2021,2020`."""
    numbers = [cell for cell in map(str.strip, cells) if _is_value(cell)]
    if len(numbers) < 2 or not all(map(YEAR.fullmatch, numbers)):
        return False
    steps = [int(later) - int(year) for year, later in pairwise(numbers)]
    return all(0 < step <= 25 for step in steps) or all(-25 <= step < 0 for step in steps)


def rows_of(head: bytes, sep: str, offset: int, line: int) -> Iterator[Row]:
    """The records that are not blank. Where a quote is left open, each line is one."""
    opens, closes = (each.tolist() for each in Scan(head[offset:], sep).spans)
    base, span, blank = offset, 0, f' \t"{sep}'
    while offset < len(head):
        end = head.index(b"\n", offset)
        while span < len(closes) and base + opens[span] < end:
            if base + closes[span] > end:
                end = head.index(b"\n", base + closes[span])
            span += 1
        text = head[offset:end].decode()
        next_line = line + 1 + text.count("\n")
        if text.strip(blank):
            yield Row(text, sep, line, next_line, start=offset, end=end + 1)
        offset, line = end + 1, next_line


def filled_width(cells: Sequence[str]) -> int:
    """How many cells there are, without the empty ones at the end."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)


class Grid:
    """What the rows of data agree on. The last are asked, since titles come first."""

    def __init__(self, rows: Sequence[Row], expected_width: int, gaps: Gaps) -> None:
        self.gaps = gaps
        plain = [row for row in rows if not row.is_comment]
        asked = ([row for row in plain if any(row.values)] or plain)[-GRID_ROWS:]
        self.widths = {len(row.cells) for row in asked}
        fitting = {width: [row for row in asked if row.fits(width)] for width in self.widths}
        self.width = max(
            fitting,
            key=lambda each: (len(fitting[each]), each == expected_width),
            default=expected_width,
        )
        self.rows = fitting.get(self.width, [])
        self.agreement = len(self.rows) / len(asked) if asked else 1
        self.starts_quoted = all(row.text.startswith('"') for row in self.rows)
        self.filled_width = max(
            (filled_width(row.cells[: self.width]) for row in self.rows), default=0
        )
        self.numeric = frozenset(filter(self._holds_values, range(self.width)))

    def _holds_values(self, at: int) -> bool:
        values = sum(row.values[at] for row in self.rows)
        return values > 0 and values >= sum(self.is_word(row, at) for row in self.rows)

    def is_word(self, row: Row, at: int) -> bool:
        return not row.values[at] and not self.gaps.in_numbers(row.cells[at])

    def is_mostly_empty(self, at: int) -> bool:
        filled = sum(bool(row.cells[at]) for row in self.rows) if at < self.width else 0
        return 2 * filled < max(1, len(self.rows))

    def is_data(self, row: Row) -> bool:
        """It has numbers or gaps wherever the table has numbers."""
        if not row.fits(self.width) or not any(row.values[at] for at in self.numeric):
            return False
        return not any(self.is_word(row, at) for at in self.numeric)

    def recurs(self, row: Row) -> bool:
        """Whether another row of data has one of its words in the same column."""
        words = [at for at in range(min(self.width, len(row.cells))) if self.is_word(row, at)]
        others = [other for other in self.rows if other.text != row.text and self.is_data(other)]
        return any(other.cells[at] == row.cells[at] for at in words for other in others)
