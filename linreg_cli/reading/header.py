"""Under one separator: which of a file's first lines is the header, and how likely that is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from linreg_cli.options import Reading
from linreg_cli.reading.gaps import Gaps
from linreg_cli.reading.names import loose
from linreg_cli.reading.profiles import is_value
from linreg_cli.reading.records import quoted_spans, split_cells
from linreg_cli.reading.shapes import shape_of

BODY_ROWS = 20  # rows of data that show the table's width and its number columns
MOST_DETAILS = 200  # lines with numbers in them that may stand above a header
MOST_ROWS = 5000
LIKE_A_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,6}[%°$€£/²³µ].{0,6}|[kmc]?[gml]|m?s|min|h|yrs?|years|days|lbs?|in|ft|mi|"
    r"k?wh?|[kmg]?hz|[hkm]?pa|ppm|eur|usd|gbp|units?|count|-",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Row:
    text: str
    sep: str
    line: int
    next_line: int
    end: int  # the offset of the byte after it

    @cached_property
    def cells(self) -> list[str]:
        return [cell.strip() for cell in split_cells(self.text, self.sep)]

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("# ", "#\t", "##")) or self.text == "#"

    @cached_property
    def names(self) -> list[str]:
        """As a header, which numpy and gnuplot write as a comment."""
        commented = re.match(r"# +(?=[^\W\d])(?!of\b)", self.text)
        if commented:
            return [cell.strip() for cell in split_cells(self.text[commented.end() :], self.sep)]
        return self.cells

    @cached_property
    def values(self) -> list[bool]:
        """Which cells are numbers or dates."""
        return [is_value(shape_of(cell)) for cell in self.cells]


def rows_of(head: bytes, sep: str, offset: int, line: int) -> Iterator[Row]:
    """The records that are not blank. Where a quote is left open, each line is one."""
    opens, closes = (each.tolist() for each in quoted_spans(head[offset:], sep))
    base, span, blank = offset, 0, f' \t"{sep}'
    while offset < len(head):
        end = head.index(b"\n", offset)
        while span < len(closes) and base + opens[span] < end:
            end = max(end, head.index(b"\n", base + closes[span]))
            span += 1
        text = head[offset:end].decode()
        next_line = line + 1 + text.count("\n")
        if text.strip(blank):
            yield Row(text, sep, line, next_line, end + 1)
        offset, line = end + 1, next_line


class Guess:
    """The header is the line that has the columns the user named; else the words above the data."""

    def __init__(self, rows: list[Row], matches: list[int], sep: str, options: Reading, gaps: Gaps):
        self.rows, self.sep, self.gaps = rows, sep, gaps
        self.origin = (
            (rows[0].end - len(rows[0].text.encode()) - 1, rows[0].line) if rows else (0, 1)
        )
        best = max(matches, default=0)
        below = rows[matches.index(best) + 1 :] if best else rows
        plain = [row for row in below if not row.is_comment]
        self.body = ([row for row in plain if any(row.values)] or plain)[-BODY_ROWS:]
        widths = Counter(len(row.cells) for row in self.body)
        expected = len(rows[matches.index(best)].names) if rows else 1
        self.width = max(widths, key=lambda w: (widths[w], w == expected), default=expected)
        self._agreement = widths[self.width] / len(self.body) if self.body else 1
        self.body = [row for row in self.body if len(row.cells) == self.width]
        self.numeric = frozenset(filter(self._holds_values, range(self.width)))

        at: int | None = None
        if not options.no_header and rows:
            at = 0 if options.skip_rows is not None else self._by_name(matches)
            at = self._above_data() if at is None else at
        self.header = None if at is None else rows[at]
        self.matches = 0 if at is None else matches[at]
        self.first_below = 0 if at is None else at + 1
        if options.no_header and options.skip_rows is None:
            starts = (i for i, row in enumerate(rows) if self._may_open_data(row))
            self.first_below = next(starts, 0)

    @property
    def score(self) -> tuple[bool, int, bool, float]:
        sound = self._agreement > 0.5 and (self.header is None or self._spans_table(self.header))
        numeric_share = len(self.numeric) / self.width * self._agreement
        if self.width == 1:
            numeric_share /= 2
        return (
            sound and self.matches > 0,
            self.matches,
            sound and (self.width > 1 or bool(self.numeric)),
            numeric_share,
        )

    @property
    def is_beyond_doubt(self) -> bool:
        return self.matches > 1 and self._agreement == 1 and self.score[0]

    def is_data(self, row: Row) -> bool:
        if len(row.cells) != self.width or not any(row.values[at] for at in self.numeric):
            return False
        return all(row.values[at] or self.gaps.in_numbers(row.cells[at]) for at in self.numeric)

    def is_full_data(self, row: Row) -> bool:
        return self.is_data(row) and all(row.values[at] for at in self.numeric)

    @cached_property
    def has_row_names(self) -> bool:
        """R writes a header one cell short; an unquoted `1,234` on each row must not pass for it."""
        assert self.header is not None
        if self.width != len(self.header.names) + 1 or not any(row.cells[-1] for row in self.body):
            return False
        firsts = [row.cells[0] for row in self.body]
        if len(set(firsts)) < len(firsts):
            return False
        if all(row.text.startswith('"') for row in self.body) and self.header.text.startswith('"'):
            return True
        if 0 in self.numeric and not all(first.isdecimal() for first in firsts):
            return False
        columns = list(zip(*(row.cells for row in self.body), strict=True))
        return self.sep != "," or not any(map(_may_be_one_number, pairwise(columns)))

    def _holds_values(self, at: int) -> bool:
        values = sum(row.values[at] for row in self.body)
        words = sum(not (r.values[at] or self.gaps.in_numbers(r.cells[at])) for r in self.body)
        return values > 0 and values >= words

    def _spans_table(self, row: Row) -> bool:
        """Whether it has a name for each column, give or take row names and empty last cells."""
        named = max((at + 1 for at, name in enumerate(row.names) if name), default=0)
        filled = [at for at in range(self.width) if any(each.cells[at] for each in self.body)]
        shortest = max(filled, default=0) + (
            self.width == 2 and self.sep == "," and 1 in self.numeric
        )
        return named <= self.width and len(row.names) >= min(shortest, self.width)

    def _may_open_data(self, row: Row) -> bool:
        if row.is_comment:
            return False
        return any(row.values) or (len(row.cells) == self.width and any(row.cells[1:]))

    def _by_name(self, matches: list[int]) -> int | None:
        ranks = [
            (self._spans_table(row), count) if count and self._may_be_header(at) else (False, 0)
            for at, (row, count) in enumerate(zip(self.rows, matches, strict=True))
        ]
        best, found = max(ranks), None
        for at, rank in enumerate(ranks):
            if rank == best and best[1]:
                if found is None or self.rows[at].text != self.rows[found].text:
                    found = at
            elif found is not None and (self.is_data(self.rows[at]) or not self.numeric):
                break
        return found

    def _may_be_header(self, at: int) -> bool:
        """Names may be years, but a row among the data is not the header for holding one."""
        return not self.is_data(self.rows[at]) or not any(
            map(self.is_data, self.rows[max(0, at - 1) : at])
        )

    def _above_data(self) -> int | None:
        rows = self.rows
        if not self.numeric:
            return next(
                (
                    at
                    for at, row in enumerate(rows)
                    if not row.is_comment and self._spans_table(row)
                ),
                0,
            )
        data = [self.is_data(row) for row in rows]
        run = min(5, sum(data))
        start = next((at for at in range(len(rows)) if sum(data[at : at + run]) == run), len(rows))
        wordy = [at for at in range(start) if self._is_wordy(rows[at])]
        fitting = [at for at in wordy if self._spans_table(rows[at])] or [
            a for a in wordy if not rows[a].is_comment
        ]
        if not fitting:
            return None
        at = fitting[-1]
        cells = [cell for cell in rows[at].cells if cell]
        units = sum(bool(LIKE_A_UNIT.fullmatch(cell)) for cell in cells)
        above = at - 1 in fitting and rows[at - 1].next_line == rows[at].line
        return (
            at - 1
            if above
            and 2 * units >= len(cells)
            and len(list(filter(None, rows[at - 1].cells))) >= len(cells)
            else at
        )

    def _is_wordy(self, row: Row) -> bool:
        cells = [
            (cell, value)
            for at, (cell, value) in enumerate(zip(row.cells, row.values, strict=True))
            if at in self.numeric or len(row.cells) != self.width
        ]
        words = sum(
            not value and not self.gaps.in_numbers(cell) and bool(re.search(r"[^\W_]", cell))
            for cell, value in cells
        )
        return words > sum(value for _, value in cells)


def _may_be_one_number(pair: tuple[Sequence[str], Sequence[str]]) -> bool:
    joined = (f"{left},{right}" for left, right in zip(*pair, strict=True) if left or right)
    return all(re.fullmatch(r"\W{0,2}\d+,(\d+|\d{3}\.\d+)", text) for text in joined)


def guess_header(
    rows: Iterator[Row], sep: str, wanted: Sequence[str], options: Reading, gaps: Gaps
) -> Guess:
    names = {loose(name) for name in wanted} - {""} if not options.no_header else set()
    seen: list[Row] = []
    matches: list[int] = []
    best = cells_since = rows_since = 0
    for row in rows:
        numbers = [] if row.is_comment else row.values
        # Most rows are all numbers, and only the first of those can be a header.
        count = (
            0
            if rows_since > 1 and all(numbers) and numbers
            else len(names.intersection(map(loose, row.names)))
        )
        seen.append(row)
        matches.append(count)
        if count > best:
            best, cells_since, rows_since = count, 0, 0
        elif any(numbers):
            cells_since, rows_since = cells_since + len(numbers), rows_since + 1
        enough = BODY_ROWS if best > 1 or best == len(names) > 0 else MOST_DETAILS
        if (
            rows_since >= enough
            or (rows_since >= 8 and cells_since > 100 * enough)
            or len(seen) >= MOST_ROWS
        ):
            break
    return Guess(seen, matches, sep, options, gaps)
