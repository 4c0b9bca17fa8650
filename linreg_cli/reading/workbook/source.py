"""A sheet as a source: CSV text with a line for each of its rows, so that their numbers hold."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

import orjson
from python_calamine import CalamineSheet

from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.cells.numbers import numeral
from linreg_cli.reading.cells.profiles import MONTH, NUMBER, Habit
from linreg_cli.reading.cells.shapes import shape_of
from linreg_cli.reading.csv.source import CsvSource
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.source import Dialect, Storage
from linreg_cli.reading.workbook.sheets import load_sheet
from linreg_cli.wording import quoted

LINE_BREAKS = re.compile(r"[\r\n\0]+")
MARKED = re.compile(r"\d[.,]\d")


class WorkbookSource(CsvSource):
    def __init__(
        self, path: str, options: Reading, wanted: Sequence[str], files: int, share: float
    ) -> None:
        sheet, notes = load_sheet(path, options.sheet)
        self._text, self._is_told = _SheetText(options.decimal or "."), bool(options.decimal)
        content = b"\n".join([*self._text.lines(sheet), b""])
        file = TextFile(path, "utf-8", content, dropped=options.dropped_lines)
        file.notes = notes
        stated = replace(options, sep=",", decimal=options.decimal or ".")
        super().__init__(file, stated, wanted, files=files, share=share)
        self.storage = Storage.FILE  # its text travels to a worker with it

    def dialect(self) -> Dialect:
        return replace(super().dialect(), sep=None)

    def expect(self, habits: Mapping[int, Habit]) -> None:
        """A number has one reading, but one that was typed as text may have two."""
        super().expect(habits)
        for at in () if self._is_told else sorted(habits.keys() - self._text.pointed):
            cells = self._text.in_doubt.get(at, [])
            in_data = [(line, cell) for line, cell in cells if line >= self.layout.data_line]
            if in_data and self.column(at).kind == NUMBER:
                line, cell = in_data[0]
                raise DataError(
                    f"{self.name}, line {line}, column {quoted(self.names.columns[at])}: "
                    f"{quoted(cell)} is stored as text, and can be read two ways. Name its "
                    "decimal mark with --decimal . or --decimal , and run again."
                )


class _SheetText:
    """Writes a sheet's cells, and notices the numbers among its texts."""

    def __init__(self, decimal: str) -> None:
        self._decimal = decimal
        self.in_doubt: dict[int, list[tuple[int, str]]] = {}  # by column: line and text, as 1.234
        self.pointed: set[int] = set()  # columns with a text that proves a decimal point

    def lines(self, sheet: CalamineSheet) -> Iterator[bytes]:
        """An error cell comes as an empty one. So do the rows above the first value."""
        for line, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
            if self._decimal == "." and set(map(type, row)) == {float}:  # the same, but faster
                yield orjson.dumps(row)[1:-1].replace(b".0,", b",").removesuffix(b".0")
            else:
                yield ",".join([self._cell(cell, line, at) for at, cell in enumerate(row)]).encode()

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
