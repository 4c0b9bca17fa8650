"""A sheet as a source: CSV text with a line for each of its rows, so that their numbers hold."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import orjson

from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.cells.numbers import numeral
from linreg_cli.reading.cells.profiles import MONTH, NUMBER, Habit
from linreg_cli.reading.cells.shapes import shape_of
from linreg_cli.reading.csv.source import CsvSource
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.source import Block, Dialect, Mapper, R, Request, Storage, not_applied
from linreg_cli.reading.workbook.limits import require_text_size
from linreg_cli.reading.workbook.sheets import Sheet, load_sheet
from linreg_cli.wording import printable, quoted

LINE_BREAKS = re.compile(r"[\r\n\0]+")
TEXT_OPTIONS = ("sep", "encoding")
MARKED = re.compile(r"\d[.,]\d")


class WorkbookSource(CsvSource):
    def __init__(
        self, path: str, options: Reading, wanted: Sequence[str], files: int, share: float
    ) -> None:
        sheet = load_sheet(path, options.sheet)
        self._text, self._is_told = _SheetText(options.decimal or "."), bool(options.decimal)
        content = _joined(self._text.lines(sheet), printable(path))
        file = TextFile(path, "utf-8", content, dropped=options.dropped_lines)
        file.notes = [*sheet.notes, *not_applied(options, TEXT_OPTIONS, "a workbook")]
        if line := self._text.first_merged:
            file.notes.append(
                f"Read a merged cell as the value of each of its rows, from line {line}."
            )
        stated = replace(options, sep=",", decimal=options.decimal or ".")
        super().__init__(file, stated, wanted, files=files, share=share)
        self.storage = Storage.FILE  # its text travels to a worker with it
        first_column = sheet.cells.start[1] + 1 if sheet.cells.start else 1
        self._uncalculated = [(line, column - first_column) for line, column in sheet.uncalculated]
        if "0" in options.zero:
            self._uncalculated = []

    def dialect(self) -> Dialect:
        return replace(super().dialect(), sep=None)

    def expect(self, habits: Mapping[int, Habit]) -> None:
        super().expect(habits)
        self._refuse_uncalculated(set(habits))
        if not self._is_told:
            self._refuse_doubtful_texts(set(habits))

    def map_blocks(
        self, request: Request, work: Callable[[Block], R], mapper: Mapper
    ) -> Iterator[R]:
        if not request.lenient:
            self._refuse_uncalculated(set(request.texts))
        return super().map_blocks(request, work, mapper)

    def _refuse_uncalculated(self, used: set[int]) -> None:
        below_header = (cell for cell in self._uncalculated if cell[0] >= self.layout.data_line)
        for line, at in below_header:
            if at in used and not self._rules.dropped.has(np.array([line]))[0]:
                raise DataError(
                    f"{self.name}, line {line}, column {quoted(self.names.columns[at])}: its "
                    "formula shows 0, as one does that has never been calculated. Recalculate the "
                    "workbook in a spreadsheet program and save it, or leave out rows of totals "
                    "with --drop-lines. If every such result is truly 0, add --zero 0."
                )

    def _refuse_doubtful_texts(self, used: set[int]) -> None:
        """A number has one reading, but one that was typed as text may have two."""
        for at in sorted(used - self._text.pointed):
            cells = self._text.in_doubt.get(at, [])
            in_data = [(line, cell) for line, cell in cells if line >= self.layout.data_line]
            if in_data and self.column(at).kind == NUMBER:
                line, cell = in_data[0]
                raise DataError(
                    f"{self.name}, line {line}, column {quoted(self.names.columns[at])}: "
                    f"{quoted(cell)} is stored as text, and can be read two ways. Name its "
                    "decimal mark with --decimal . or --decimal , and run again."
                )


def _joined(lines: Iterable[bytes], name: str) -> bytes:
    kept, size = [], 0
    for line in lines:
        require_text_size(size := size + len(line), name)
        kept.append(line)
    return b"\n".join([*kept, b""])


class _SheetText:
    """Writes a sheet's cells, and notices the numbers among its texts."""

    def __init__(self, decimal: str) -> None:
        self._decimal = decimal
        self.in_doubt: dict[int, list[tuple[int, str]]] = {}  # by column: line and text, as 1.234
        self.pointed: set[int] = set()  # columns with a text that proves a decimal point
        self.first_merged: int | None = None  # the first line that got a value from above

    def lines(self, sheet: Sheet) -> Iterator[bytes]:
        """An error cell comes as an empty one. So do the rows above the first value."""
        for line, row in self._unmerged_rows(sheet):
            if self._decimal == "." and set(map(type, row)) == {float}:  # the same, but faster
                yield orjson.dumps(row)[1:-1].replace(b".0,", b",").removesuffix(b".0")
            else:
                yield ",".join([self._cell(cell, line, at) for at, cell in enumerate(row)]).encode()

    def _unmerged_rows(self, sheet: Sheet) -> Iterator[tuple[int, list[Any]]]:
        """A cell merged down a column holds for each of its rows, unless it is a heading."""
        if not sheet.cells.start:
            return
        first_column, top_lines = sheet.cells.start[1] + 1, {top for top, _ in sheet.merged_down}
        held: dict[int, tuple[Any, int]] = {}  # by position: a value, and its last line
        for line, row in enumerate(sheet.cells.iter_rows(), 1):
            for at, (value, last_line) in held.items():
                if line <= last_line and any(cell != "" for cell in row):
                    row[at] = value
                    self.first_merged = self.first_merged or line
            if line in top_lines and not all(isinstance(cell, str) for cell in row):
                for at, value in enumerate(row):
                    if last := sheet.merged_down.get((line, first_column + at)):
                        held[at] = value, last
            yield line, row

    def _cell(self, cell: object, line: int, column: int) -> str:
        if isinstance(cell, bool):
            return str(cell).upper()
        if isinstance(cell, timedelta):
            cell = cell / timedelta(days=1)
        if isinstance(cell, float):
            text = orjson.dumps(cell).decode().removesuffix(".0").replace(".", self._decimal)
        elif isinstance(cell, str):
            text = LINE_BREAKS.sub(" ", cell)
            if MARKED.search(text):
                self._notice(text, line, column)
        else:
            return str(cell).removesuffix(" 00:00:00")  # a whole number, or an ISO date or time
        return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text

    def _notice(self, text: str, line: int, column: int) -> None:
        if found := numeral(shape_of(text)):
            if found.ambiguous or MONTH.fullmatch(text):
                self.in_doubt.setdefault(column, []).append((line, text))
            elif found.settles and "." in found.decimals:
                self.pointed.add(column)
