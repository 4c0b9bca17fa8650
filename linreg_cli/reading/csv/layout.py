"""Work out once, from the start of a file, where its table is and how its cells are separated."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.csv.foot import Columns, count_notes
from linreg_cli.reading.csv.head import Row, is_years, rows_of
from linreg_cli.reading.csv.header import Guess
from linreg_cli.reading.csv.lines import drop_flag
from linreg_cli.reading.csv.margins import describes_columns, has_row_names
from linreg_cli.reading.csv.records import LONGEST_RECORD, too_long
from linreg_cli.reading.csv.scan import ALIGNED
from linreg_cli.reading.csv.text import TextFile, require_text, undecodable
from linreg_cli.structs import struct
from linreg_cli.wording import counted, listed, quoted

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", ALIGNED: "spaces"}
HEAD_BYTES = 256 << 10
HEAD_LINES = 8  # the head has this many, however long they are
LONGEST_UNIT = 20  # characters; more are a description
SAMPLE_ROWS, SAMPLE_CELLS = 1000, 20_000
SEPARATOR_LINE = re.compile(rb'"?sep=([\t -/:-@[-`{-~])"?[,;\t]*\n', re.IGNORECASE)  # Excel's


@struct
class Layout:
    sep: str
    header_line: int | None
    names: list[str]  # an empty one where the header has none
    width: int  # cells in a row, with any empty ones that end it
    units: list[str]
    numeric: frozenset[int]  # the columns that begin with numbers or dates
    data_offset: int  # in bytes
    data_line: int
    top_lines: frozenset[bytes]  # the lines above the data, which files joined by cat repeat
    sample: list[list[str]]
    sample_is_whole: bool
    notes: list[str]
    first_row_advice: str | None  # a sentence, for a first row that is wider than the header


def separator_name(sep: str) -> str:
    return SEPARATORS.get(sep, quoted(sep))


@struct
class _Head:
    """The whole lines at a file's start."""

    data: bytes
    skipped: int  # the bytes before it
    is_all: bool
    ended: bool = True  # the last line had its line feed


def find_layout(file: TextFile, options: Reading, wanted: Sequence[str], share: float) -> Layout:
    """`share` of the usual sample is kept, so that thousands of files fit in memory."""
    head = _read_head(file, options.skip_rows or 0)
    offset, line, stated = 0, (options.skip_rows or 0) + 1, options.sep
    require_text(head.data, file.name, line)
    if hint := SEPARATOR_LINE.match(head.data):
        offset, line, stated = hint.end(), line + 1, stated or hint[1].decode()
    # A semicolon is tried even where there is none: it reads one column with decimal commas.
    candidates = [sep for sep in SEPARATORS if sep in ",;" or sep.encode() in head.data]

    guesses, gaps = [], Gaps(options.na, options.zero)
    for sep in [stated] if stated else candidates:
        rows = rows_of(head.data, sep, offset, line)
        guesses.append(Guess(rows, sep, wanted=wanted, options=options, gaps=gaps))
        if guesses[-1].is_beyond_doubt:
            break
    best = max(guesses, key=lambda guess: guess.score)
    _require_header(best, file.name, options)
    builder = _Builder(file.name, best, options, head=head, share=share)
    if best.sep != "," and best.grid.width > 1 and not stated:
        builder.notes.append(f"Cells are separated by {separator_name(best.sep)} (--sep).")
    return builder.layout()


def _require_header(guess: Guess, name: str, options: Reading) -> None:
    if not guess.rows:
        past = f" below line {options.skip_rows}" if options.skip_rows else ""
        raise DataError(f"{name} is empty{past}: it needs a header and rows of data.")
    if guess.header is None and not options.no_header:
        first = next(filter(guess.grid.is_data, guess.rows), guess.rows[0])
        if "\0" in guess.rows[0].text:
            raise undecodable(name, guess.rows[0].line, options.encoding)
        skip = f" --skip-rows {first.line - 1}" if first is not guess.rows[0] else ""
        raise DataError(
            f"{name}, line {first.line}: {quoted(first.text)} looks like data, but no line above "
            f"it has a name for each of its {counted(len(first.cells), 'cell')}. Write a header, "
            f"or add --no-header{skip} to call the columns c1, c2 and so on."
        )


def _read_head(file: TextFile, skipped_lines: int) -> _Head:
    data, skipped, line = b"", 0, skipped_lines + 1
    for chunk in file.chunks(only_looking=True):
        if skipped_lines:
            *above, rest = chunk.split(b"\n", skipped_lines)
            skipped_lines -= len(above)
            rest = b"" if skipped_lines else rest
            skipped, chunk = skipped + len(chunk) - len(rest), rest
        data += chunk
        if len(data) > HEAD_BYTES:
            ends = [match.end() for match in islice(re.finditer(b"\n", data), HEAD_LINES)]
            if len(ends) < HEAD_LINES and len(data) - max(ends, default=0) > LONGEST_RECORD:
                raise too_long(file.name, line + len(ends))
            if len(ends) == HEAD_LINES or (len(ends) > 1 and len(data) > LONGEST_RECORD):
                end = max(ends[-1], data.rfind(b"\n", 0, HEAD_BYTES) + 1)
                return _Head(data[:end], skipped, is_all=False)
    ended = data.endswith(b"\n")
    return _Head(data if ended else data + b"\n", skipped, True, ended)


class _Builder:
    """Turns the best guess into a layout, with a note for each thing that was assumed."""

    def __init__(
        self, name: str, guess: Guess, options: Reading, head: _Head, share: float
    ) -> None:
        self.name, self.options, self.head, self.share = name, options, head, share
        self.guess, self.grid = guess, guess.grid
        self.notes: list[str] = []
        self.advice: str | None = None

    def layout(self) -> Layout:
        guess = self.guess
        above = guess.rows[: guess.first_below]
        self._note_skipped(above[:-1] if guess.header else above)
        names = self._names()
        # A row has more cells than there are names, if separators end each row.
        is_padded = all(map(self.grid.is_mostly_empty, range(len(names), self.grid.width)))
        width = max(len(names), self.grid.width) if is_padded else len(names)
        below = self._below_header() if guess.header else []
        above += below
        first = guess.rows[0]
        offset, line = (above[-1].end, above[-1].next_line) if above else (first.start, first.line)
        top_lines = self._top_lines(above, offset)
        columns = Columns((width, len(names)), self.grid.numeric, self.grid.gaps)
        sample, sample_is_whole = self._sample(offset, line, top_lines, columns)
        return Layout(
            sep=guess.sep,
            header_line=guess.header.line if guess.header else None,
            names=names,
            width=width,
            units=self._units(below, names),
            numeric=self.grid.numeric,
            data_offset=self.head.skipped + offset,
            data_line=line,
            top_lines=top_lines,
            sample=sample,
            sample_is_whole=sample_is_whole,
            notes=self.notes,
            first_row_advice=self.advice,
        )

    def _note_skipped(self, skipped: list[Row]) -> None:
        if not skipped or self.options.skip_rows is not None:
            return
        data = [row for row in skipped if self.grid.is_data(row) and not is_years(row.cells)]
        # With one number, details such as `Year,2024` look like data: then all the lines must.
        are_rows = len(data) == len(skipped) and not data[0].cells[0].endswith((":", "="))
        are_rows |= any(sum(row.values) > 1 or self.grid.recurs(row) for row in data)
        if are_rows and self.guess.header:
            line = self.guess.header.line
            raise DataError(
                f"{self.name}, line {data[0].line}: {quoted(data[0].text)} looks like data, but "
                f"the header is on line {line}. Move the header up, or add --skip-rows {line - 1} "
                "if the lines above it are not data."
            )
        self.notes.append(
            f"Skipped {counted(len(skipped), 'line')} above the table, from line "
            f"{skipped[0].line}: {quoted(skipped[0].text)} (--skip-rows)."
        )

    def _names(self) -> list[str]:
        names, stated = list(self.guess.names), self.options.row_names
        if not self.guess.header:
            names = [""] * self.grid.width
        elif stated == "yes" or (stated is None and self._has_row_names(self.guess.header)):
            names.insert(0, "")
        while len(names) > 1 and not names[-1] and self.grid.is_mostly_empty(len(names) - 1):
            names.pop()
        return names

    def _has_row_names(self, header: Row) -> bool:
        if self.guess.is_comment(header):
            self.advice = (
                f"If line {header.line} is a comment, add --no-header --skip-rows {header.line} "
                "to call the columns c1, c2 and so on."
            )
            return False
        found = has_row_names(header, self.grid)
        if found:
            self.notes.append("Each row starts with a name that the header lacks (--row-names).")
        elif found is None:
            self.advice = "Add --row-names yes if each row starts with a name the header lacks."
            if self.grid.rows[0].fits(len(self.guess.names)):
                raise DataError(
                    f"{self.name}, line {header.line}: the rows have one cell more than the "
                    f"header. {self.advice} Add --row-names no if each ends in a remark."
                )
        return bool(found)

    def _below_header(self) -> list[Row]:
        """The ruled lines, comments and descriptions between the header and the data."""
        rows: list[Row] = []
        described: list[Row] = []
        for row in self.guess.rows[self.guess.first_below :]:
            is_comment = row.is_comment and not self.grid.is_data(row) and self.grid.numeric
            if not row.is_ruled_line and not is_comment:
                if not self._describes(row, described):
                    break
                described.append(row)
            rows.append(row)
        if described:
            first, last = described[0].line, described[-1].next_line - 1
            lines = f"Line {first} holds" if first == last else f"Lines {first} to {last} hold"
            shown = listed([quoted(cell) for cell in described[0].cells if cell], 4)
            self.notes.append(f"{lines} units or descriptions, not data: {shown} (--units-row).")
        return rows

    def _describes(self, row: Row, described: list[Row]) -> bool:
        if self.options.units_row and not described:
            return self.options.units_row == "yes"
        if self.guess.header and row.text == self.guess.header.text:
            return False
        found = describes_columns(row, self.grid)
        if found is None:
            dropped = self.options.dropped_lines
            above = [(each.line, each.next_line - 1) for each in described]
            as_label = drop_flag([*dropped, (row.line, row.line)]) if above else "--units-row yes"
            as_data = f"{drop_flag([*dropped, *above])} " if above else ""
            raise DataError(
                f"{self.name}, line {row.line}: {quoted(row.text)} may label the columns, or be "
                f"data. Add {as_label} to leave it out, or {as_data}--units-row no to use it."
            )
        return found

    def _units(self, below: list[Row], names: list[str]) -> list[str]:
        """The first row below the header, unless it has sentences or the columns' numbers."""
        cells = next((row.cells for row in below if not (row.is_ruled_line or row.is_comment)), [])
        if "(1)" in cells or any(len(cell) > LONGEST_UNIT or "?" in cell[1:] for cell in cells):
            cells = []
        if len(cells) < len(names) and not names[0]:
            cells = ["", *cells]  # for the row names
        return [unit.strip("()[] ") for unit in (cells + [""] * len(names))[: len(names)]]

    def _top_lines(self, above: list[Row], offset: int) -> frozenset[bytes]:
        """Not bare numbers, such as a title `2024` over one column: a row may be the same."""
        lines = {line for line in self.head.data[:offset].split(b"\n") if line.strip()}
        bare = [row for row in above if sum(row.values) == sum(map(bool, row.cells))]
        return frozenset(lines - {row.text.encode() for row in bare if "(" not in row.text})

    def _sample(
        self, offset: int, line: int, top_lines: frozenset[bytes], columns: Columns
    ) -> tuple[list[list[str]], bool]:
        """The first rows' cells, and whether they are all there are."""
        usual = min(SAMPLE_ROWS, SAMPLE_CELLS // columns.widths[0])
        size = max(HEAD_LINES * 4, int(usual * self.share))
        records = rows_of(self.head.data, self.guess.sep, offset, line)
        others = (row for row in records if row.text.lstrip("\ufeff").encode() not in top_lines)
        rows = list(islice(others, size))
        is_whole = self.head.is_all and next(others, None) is None
        if is_whole and rows:  # the foot must have no say in what a column holds
            foot = self.options.skip_footer
            if foot is None:
                spacing = [0, *(lower.line - upper.next_line for upper, lower in pairwise(rows))]
                foot = count_notes(lambda at: rows[at].cells, spacing, columns, self.head.ended)
            rows = rows[: max(0, len(rows) - foot)]
        width = columns.widths[0]
        return [row.cells[:width] for row in rows if any(map(row.fits, columns.widths))], is_whole
