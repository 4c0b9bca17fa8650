"""Work out once, from the start of a file, where its table is and how its cells are separated."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.gaps import Gaps
from linreg_cli.reading.header import Guess, Row, guess_header, rows_of
from linreg_cli.reading.records import ALIGNED, LONGEST_RECORD, too_long
from linreg_cli.reading.sources import Source, decoded, undecodable
from linreg_cli.wording import counted, listed, quoted

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", ALIGNED: "spaces"}
HEAD_BYTES = 256 << 10
HEAD_LINES = 8  # the head has this many, however long they are
SAMPLE_ROWS, SAMPLE_CELLS = 1000, 20_000
RULE = re.compile(r"[-=+|:,;\s]*(---|===)[-=+|:,;\s]*")


@dataclass(frozen=True)
class Layout:
    sep: str
    header_line: int | None
    names: list[str]  # an empty one where the header has none
    width: int  # cells in a row, with any empty ones that end it
    units: list[str]
    numeric: frozenset[int]  # the columns that begin with numbers or dates
    data_offset: int  # in bytes
    data_line: int
    furniture: frozenset[bytes]  # the lines above the data, which files joined by cat repeat
    sample: list[list[str]]
    sample_is_whole: bool
    notes: list[str]


def separator_name(sep: str) -> str:
    return SEPARATORS.get(sep, quoted(sep))


def find_layout(source: Source, options: Reading, wanted: Sequence[str]) -> Layout:
    head, whole, start = _read_head(source, options.skip_rows or 0)
    line = (options.skip_rows or 0) + 1
    text = decoded(head, source.name, line)
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE)
    offset, line = (len(hint[0].encode()), line + 1) if hint else (0, line)
    stated = options.sep or (hint[1] if hint and hint[1].isascii() else None)
    candidates = [stated] if stated else [s for s in SEPARATORS if s in text or s in ",;"]

    gaps, best = Gaps(options.na), None
    for sep in candidates:
        guess = guess_header(rows_of(head, sep, offset, line), sep, wanted, options, gaps)
        if best is None or guess.score > best.score:
            best = guess
        if best.is_beyond_doubt:
            break
    assert best is not None
    if not best.rows:
        past = f" below line {options.skip_rows}" if options.skip_rows else ""
        raise DataError(f"{source.name} is empty{past}: it needs a header and rows of data.")
    if best.header is None and not options.no_header:
        if "\0" in text[:64]:
            raise undecodable(source.name, 1, options.encoding)
        first = best.rows[0]
        raise DataError(
            f"{source.name}, line {first.line}: {quoted(first.text)} looks like data, with no header "
            "above it. Add --no-header to call the columns c1, c2, ..., or --skip-rows N if the "
            "header is the line after the first N."
        )
    return _Builder(source.name, best, options, head, start, whole, stated is not None).layout()


def _read_head(source: Source, skipped_lines: int) -> tuple[bytes, bool, int]:
    """The whole lines at the start, whether they are all there is, and the bytes skipped."""
    head, skipped, line = b"", 0, skipped_lines + 1
    for chunk in source.chunks(only_looking=True):
        if skipped_lines:
            *above, rest = chunk.split(b"\n", skipped_lines)
            skipped_lines -= len(above)
            rest = b"" if skipped_lines else rest
            skipped, chunk = skipped + len(chunk) - len(rest), rest
        head += chunk
        if len(head) > HEAD_BYTES:
            ends = [match.end() for match in islice(re.finditer(b"\n", head), HEAD_LINES)]
            if len(head) - (ends or [0])[-1] > LONGEST_RECORD and len(ends) < HEAD_LINES:
                raise too_long(source.name, line + len(ends))
            if len(ends) == HEAD_LINES or (len(ends) > 1 and len(head) > LONGEST_RECORD):
                return head[: max(ends[-1], head.rfind(b"\n", 0, HEAD_BYTES) + 1)], False, skipped
    return head if head.endswith(b"\n") else head + b"\n", True, skipped


class _Builder:
    """Turns the best guess into a layout, with a note for each thing that was assumed."""

    def __init__(
        self,
        name: str,
        guess: Guess,
        options: Reading,
        head: bytes,
        start: int,
        whole: bool,
        sep_stated: bool,
    ) -> None:
        self.name, self.guess, self.options = name, guess, options
        self.head, self.start, self.whole = head, start, whole
        self.notes: list[str] = []
        if guess.sep != "," and guess.width > 1 and not sep_stated:
            self.notes.append(f"Cells are separated by {separator_name(guess.sep)} (--sep).")

    def layout(self) -> Layout:
        guess = self.guess
        above = guess.rows[: guess.first_below]
        self._note_skipped(above[:-1] if guess.header else above)
        names, width = self._columns()
        units: list[str] = []
        for row in guess.rows[guess.first_below : guess.first_below + 2]:
            if not RULE.fullmatch(row.text):
                if units or not guess.header or not self._holds_units(row, len(names)):
                    break
                units = (
                    ["", *row.cells] if len(row.cells) < len(names) and not names[0] else row.cells
                )
                shown = listed([quoted(unit) for unit in units if unit], 4)
                self.notes.append(f"Line {row.line} holds units, not data: {shown} (--units-row).")
            above.append(row)
        offset, line = (above[-1].end, above[-1].next_line) if above else guess.origin
        furniture = {text for text in self.head[:offset].split(b"\n") if text.strip()}
        furniture = furniture - {row.text.encode() for row in above if guess.is_data(row)}
        furniture |= (
            {guess.header.text.encode()}
            if guess.header and not guess.is_data(guess.header)
            else set()
        )
        rows = rows_of(self.head, guess.sep, offset, line)
        sample = list(
            islice(self._cells(rows, furniture, width, len(names)), self._sample_size(width))
        )
        whole = self.whole and next(rows, None) is None
        return Layout(
            guess.sep,
            guess.header.line if guess.header else None,
            names,
            width,
            [unit.strip("()[] ") for unit in islice(chain(units, [""] * width), len(names))],
            guess.numeric,
            self.start + offset,
            line,
            frozenset(furniture),
            sample,
            whole,
            self.notes,
        )

    @staticmethod
    def _sample_size(width: int) -> int:
        return max(HEAD_LINES * 4, min(SAMPLE_ROWS, SAMPLE_CELLS // width))

    def _cells(
        self, rows: Iterator[Row], furniture: set[bytes], width: int, named: int
    ) -> Iterator[list[str]]:
        for row in rows:
            repeated = row.text.lstrip("\ufeff").encode() in furniture
            if len(row.cells) in (width, named) and not repeated:
                yield row.cells

    def _note_skipped(self, skipped: list[Row]) -> None:
        if not skipped or self.options.skip_rows is not None:
            return
        guess = self.guess
        if len(guess.numeric) > 1 and sum(map(guess.is_full_data, skipped)) > 1:
            row = next(filter(guess.is_full_data, skipped))
            header_line = guess.rows[guess.first_below - 1].line
            raise DataError(
                f"{self.name}, line {row.line}: {quoted(row.text)} looks like data, but the header "
                f"is on line {header_line}. Move the header up, or add --skip-rows {header_line - 1}."
            )
        self.notes.append(
            f"Skipped {counted(len(skipped), 'line')} above the table, from line {skipped[0].line}: "
            f"{quoted(skipped[0].text)} (--skip-rows)."
        )

    def _columns(self) -> tuple[list[str], int]:
        """The names, and how many cells a row must have."""
        guess = self.guess
        names = list(guess.header.names) if guess.header else [""] * guess.width
        stated = self.options.row_names
        if guess.header and (stated == "yes" or (stated is None and guess.has_row_names)):
            names.insert(0, "")
            if stated is None:
                self.notes.append(
                    "Each row starts with a name that the header lacks (--row-names)."
                )
        room = len(names)
        filled = Counter(at for row in guess.body for at, cell in enumerate(row.cells) if cell)
        while (
            len(names) > 1
            and not names[-1]
            and 2 * filled[len(names) - 1] < max(1, len(guess.body))
        ):
            names.pop()
        padded = all(2 * filled[at] < len(guess.body) for at in range(len(names), guess.width))
        return names, guess.width if guess.width >= len(names) and padded else max(
            len(names), min(room, guess.width)
        )

    def _holds_units(self, row: Row, columns: int) -> bool:
        if self.options.units_row is not None:
            return self.options.units_row == "yes"
        cells = dict(enumerate(row.cells))
        units = [cells.get(at, "") for at in self.guess.numeric]
        words = [unit for unit in units if not self.guess.gaps.in_numbers(unit)]
        others = [other for other in self.guess.body if other is not row]
        recurs = any(
            cell
            and at not in self.guess.numeric
            and any(cell in o.cells[at : at + 1] for o in others)
            for at, cell in cells.items()
        )
        return (
            bool(words)
            and (
                2 * len(words) >= len(units)
                or not any(cells[at] for at in cells if at not in self.guess.numeric)
            )
            and not any(row.values)
            and not any(
                re.search(r"(^|\s)[-+<>~]?\d+([.,]\d+)?(\s|$)|^[-+]?inf", word, re.I)
                for word in words
            )
            and not recurs
        )
