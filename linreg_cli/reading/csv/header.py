"""Under one separator: which of a file's first lines is the header, and how likely that is."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from linreg_cli.options import Reading
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.csv.head import GRID_ROWS, Grid, Row, filled_width, is_years
from linreg_cli.reading.csv.margins import is_failed_number, is_mostly_units
from linreg_cli.reading.csv.records import split_cells
from linreg_cli.reading.csv.scan import ALIGNED
from linreg_cli.reading.names import loose

MOST_DETAILS = 200  # lines with numbers in them that may stand above a header
MOST_ROWS = 5000  # lines of any kind
DATA_RUN = 5  # so many rows of data on end are the table, and not details above it
COMMENT_SIGN = re.compile(r"# *(?=[^\W\d])")


class HeaderScore(NamedTuple):
    """The separator with the highest wins; each field only breaks a tie in those before it."""

    names_a_table: bool
    wanted_names: int
    is_a_table: bool
    numeric_share: float


class Guess:
    """The header is the line that has the columns the user named; else the words above the data."""

    def __init__(
        self, rows: Iterator[Row], sep: str, wanted: Sequence[str], options: Reading, gaps: Gaps
    ) -> None:
        self.sep, self._options = sep, options
        self._wanted = set() if options.no_header else {loose(name) for name in wanted} - {""}
        self.rows, self._matches = self._read_enough(rows)
        most = max(self._matches, default=0)
        named = self._matches.index(most) if self.rows else 0
        expected_width = len(self._names_in(self.rows[named])) if self.rows else 1
        self.grid = Grid(self.rows[named + 1 :] if most else self.rows, expected_width, gaps)

        at = self._find_header()
        self.header = None if at is None else self.rows[at]
        self.names = self._names_in(self.header) if self.header else []
        self._found = 0 if at is None else self._matches[at]
        self.first_below = 0 if at is None else at + 1  # among the rows
        if options.no_header and options.skip_rows is None:
            opening = (at for at, row in enumerate(self.rows) if self._may_open_data(row))
            self.first_below = next(opening, 0)

    @property
    def score(self) -> HeaderScore:
        grid = self.grid
        sound = grid.agreement > 0.5 and (self.header is None or self._spans_table(self.header))
        # Any text splits at its spaces, so only numbers show that they separate cells.
        has_cells = grid.width > 1 and self.sep != ALIGNED
        share = len(grid.numeric) / grid.width * grid.agreement
        return HeaderScore(
            names_a_table=sound and self._found > 0,
            wanted_names=self._found,
            is_a_table=sound and (has_cells or bool(grid.numeric)),
            # `1,5` is more likely two cells than one, where the header allows both.
            numeric_share=share if grid.width > 1 else share / 2,
        )

    @property
    def is_beyond_doubt(self) -> bool:
        has_all = self._found > 1 or (self._found == len(self._wanted) and self.grid.width > 2)
        return has_all and self.grid.agreement == 1 and self.score.names_a_table

    def _read_enough(self, rows: Iterator[Row]) -> tuple[list[Row], list[int]]:
        """Rows until well past the likeliest header, and how many wanted names each one has."""
        seen, matches = [], []
        most = rows_since = cells_since = 0
        for row in rows:
            is_amid_numbers = rows_since > 1 and all(row.values)
            names = [] if is_amid_numbers else self._names_in(row)
            seen.append(row)
            matches.append(len(self._wanted.intersection(map(loose, names))))
            if matches[-1] > most:
                most, rows_since, cells_since = matches[-1], 0, 0
            elif not row.is_comment and any(row.values):
                rows_since, cells_since = rows_since + 1, cells_since + len(row.cells)
            is_found = most > 1 or most == len(self._wanted) > 0
            enough = GRID_ROWS if is_found else MOST_DETAILS
            is_wide = rows_since >= 8 and cells_since > 100 * enough
            if rows_since >= enough or is_wide or len(seen) >= MOST_ROWS:
                break
        return seen, matches

    def _names_in(self, row: Row) -> list[str]:
        """numpy and gnuplot write the header as a comment, but `# of beds` is a name."""
        sign = COMMENT_SIGN.match(row.text)
        if not sign or loose(row.cells[0]) in self._wanted or row.text.startswith("# of "):
            return row.cells
        return [cell.strip() for cell in split_cells(row.text[sign.end() :], self.sep)]

    def is_comment(self, row: Row) -> bool:
        return row.is_comment or self._names_in(row) is not row.cells

    def _spans_table(self, row: Row) -> bool:
        """Whether it has a name for each column, give or take row names and empty last cells."""
        names, grid = self._names_in(row), self.grid
        # Under a single name, `1,5` and `New York` are one cell each, unless R quoted the first.
        may_lack_one = len(names) > 1 or grid.starts_quoted
        if self.is_comment(row):
            may_lack_one = self._options.row_names == "yes"
        fewest = grid.filled_width - 1 if may_lack_one else grid.filled_width
        return len(names) >= fewest and filled_width(names) <= max(grid.widths, default=grid.width)

    def _may_open_data(self, row: Row) -> bool:
        is_full = len(row.cells) == self.grid.width and any(row.cells[1:] or row.cells)
        return not row.is_comment and (any(row.values) or is_full)

    def _find_header(self) -> int | None:
        if self._options.no_header or not self.rows:
            return None
        if self._options.skip_rows is not None:
            return 0
        candidates = self._by_name() or self._by_look()
        while len(candidates) > 1 and self._belongs_under(*candidates[-2:]):
            candidates.pop()
        # It is the last, since details may name a column; in joined files, the first of its copies.
        same = (at for at in candidates if self.rows[at].text == self.rows[candidates[-1]].text)
        return next(same, None)

    def _by_name(self) -> list[int]:
        """The lines above the data that rank highest, of those with a name that the user typed."""
        ranks = {at: self._rank(at) for at, found in enumerate(self._matches) if found}
        if not (best := max(ranks.values(), default=())):
            return []
        first, *later = (at for at, rank in ranks.items() if rank == best)
        data = (at for at in range(first + 1, len(self.rows)) if self.grid.is_data(self.rows[at]))
        end = next(data, first)
        return [first, *(at for at in later if at < end)]

    def _rank(self, at: int) -> tuple[int, ...]:
        """Empty for a line that cannot be the header."""
        row = self.rows[at]
        spans, like_data = self._spans_table(row), self.grid.is_data(row)
        is_amid_data = at > 1 and all(map(self.grid.is_data, self.rows[at - 2 : at + 1]))
        if (is_amid_data and not self._is_years(at)) or (self.is_comment(row) and not spans):
            return ()
        return spans, self._matches[at], not like_data

    def _by_look(self) -> list[int]:
        """The lines of words above the data."""
        rows = self.rows
        if not self.grid.numeric:
            spanning = (at for at, row in enumerate(rows) if self._spans_table(row))
            return [next((at for at in spanning if not rows[at].is_comment), 0)]
        data = [self.grid.is_data(r) and not self._is_years(at) for at, r in enumerate(rows)]
        run = min(DATA_RUN, sum(data))
        start = next((at for at in range(len(data)) if sum(data[at : at + run]) == run), len(data))
        wordy = [at for at in range(start) if self._is_wordy(at)]
        spanning_lines = [at for at in wordy if self._spans_table(rows[at])]
        return spanning_lines or [at for at in wordy if not self.is_comment(rows[at])]

    def _is_wordy(self, at: int) -> bool:
        """Whether it has more words than numbers where the table has numbers."""
        row, grid = self.rows[at], self.grid
        places = grid.numeric if len(row.cells) == grid.width else range(len(row.cells))
        words = sum(grid.is_word(row, i) and any(map(str.isalnum, row.cells[i])) for i in places)
        return words > sum(row.values[i] for i in places) or self._is_years(at)

    def _is_years(self, at: int) -> bool:
        below = self.rows[at + 1 : at + 2]
        return bool(below) and is_years(self.rows[at].cells) and not is_years(below[0].cells)

    def _belongs_under(self, header: int, at: int) -> bool:
        """Whether a line of words is descriptions, or a row with bad cells, below `header`."""
        rows = self.rows[header : at + 1]
        top, row = rows[0], rows[-1]
        if any(upper.next_line != lower.line for upper, lower in pairwise(rows)):
            return False
        if top.is_comment or len(set(top.cells) - {""}) < len(set(row.cells) - {""}):
            return False
        is_a_row = any(map(self.grid.is_data, rows[1:-1])) or self.grid.recurs(row)
        if is_a_row or is_mostly_units(row):
            return True
        # `Author,Smith` and a sentence have as many cells as a header by chance.
        is_prose = self.sep == ALIGNED or top.text.count(f"{self.sep} ") > row.text.count(", ")
        if self.grid.width < 3 or is_prose or (any(top.values) and not self._is_years(header)):
            return not any(row.values) and any(map(is_failed_number, row.cells))
        return not self._is_years(at)
