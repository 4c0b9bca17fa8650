"""What frames and Parquet files share: columns with types. Strings are read as a file's cells."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from linreg_cli.data.arrays import Ints
from linreg_cli.data.rows import Coded
from linreg_cli.options import Reading
from linreg_cli.reading.cells.columns import ColumnType, TextColumns
from linreg_cli.reading.cells.dates import days_since_1970
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.levels import numbers_among_words, read_levels
from linreg_cli.reading.cells.profiles import DATE, EMPTY, NUMBER, TEXT, Format, Habit
from linreg_cli.reading.cells.shapes import as_cells
from linreg_cli.reading.cells.values import BadCell, Values, not_finite, read_values
from linreg_cli.reading.dashes import Dashes
from linreg_cli.reading.names import Names
from linreg_cli.reading.source import (
    Block,
    R,
    Request,
    Source,
    forgiving_removed_rows,
    not_applied,
    refuse_bad_cells,
)

BLOCK_VALUES = 2**18
SAMPLE_ROWS = 1000
LAYOUT_OPTIONS = (
    "sep",
    "encoding",
    "skip_rows",
    "skip_footer",
    "no_header",
    "units_row",
    "row_names",
)
COLUMN_TYPES = {
    NUMBER: ColumnType(NUMBER),
    DATE: ColumnType(DATE, assumed="as dates, in days since 1970-01-01"),
    EMPTY: ColumnType(EMPTY),
}

Cells: TypeAlias = pd.api.extensions.ExtensionArray | np.ndarray  # plain numbers are numpy's
BlockReader = Callable[[Mapping[int, Cells], Ints], Block]  # from cells by position, and lines


class TypedSource(Source):
    place = "row"

    def __init__(self, name: str, header: Sequence[str], options: Reading) -> None:
        self.name, self.options = name, options
        self.notes = not_applied(options, LAYOUT_OPTIONS, "a table with named, typed columns")
        self.names = Names(header, name)
        self._gaps = Gaps(options.na, options.zero)
        self._formats: dict[int, Format | None] = {}

    @cached_property
    def _strings(self) -> TextColumns:
        """Made late, since it points back here, and so keeps a table until garbage is collected."""
        return TextColumns(self, self.options)

    @abstractmethod
    def _kind(self, position: int) -> str | None:
        """By the column's type. None for strings and other objects, whose cells must decide."""

    @abstractmethod
    def _head(self, position: int) -> Cells:
        """Of up to `SAMPLE_ROWS` rows."""

    @abstractmethod
    def _stretches(self, positions: list[int]) -> Iterator[list[Cells]]:
        """These columns from top to bottom, some rows at a time."""

    def column(self, position: int) -> ColumnType:
        typed = self._typed_format(position)
        if typed is not None and typed.kind != TEXT:
            return COLUMN_TYPES[typed.kind]
        found = self._strings.type_of(position)
        return found if typed is None else ColumnType(TEXT, a_word=found.a_word)

    def expect(self, habits: Mapping[int, Habit]) -> None:
        if of_strings := {at: each for at, each in habits.items() if self._holds_strings(at)}:
            self._strings.expect(of_strings)

    def settle(self, positions: Iterable[int]) -> None:
        if of_strings := [*filter(self._holds_strings, positions)]:
            self._strings.settle(of_strings)

    def name_dates_in_iso(self, position: int) -> Format:
        return self._typed_format(position) or self._strings.name_dates_in_iso(position)

    def cells_in_order(self, position: int) -> Sequence[str]:
        return strings(self._head(position))

    def first_cells(self, position: int) -> Counter[str]:
        return Counter(self.cells_in_order(position))

    def later_cells(self, positions: list[int]) -> Iterator[list[Counter[str]]]:
        for columns in self._stretches(positions):
            yield [Counter(strings(cells)) for cells in columns]

    def number_columns(self) -> Iterable[int]:
        return ()

    def _typed_format(self, position: int) -> Format | None:
        if position not in self._formats:
            kind = self._kind(position)
            if kind == NUMBER:
                self._formats[position] = Format(EMPTY if self._is_empty(position) else kind, ".")
            else:
                self._formats[position] = Format(kind) if kind else None
            if kind is None and self._strings.profile(position).kind == EMPTY:
                self._strings.settle([position])  # or numbers further down would be passed over
        return self._formats[position]

    def _is_empty(self, position: int) -> bool:
        if len(head := self._head(position)) and not pd.isna(head[0]):
            return False
        return all(pd.isna(cells).all() for [cells] in self._stretches([position]))

    def _holds_strings(self, position: int) -> bool:
        return self._typed_format(position) is None

    def _block_reader(self, request: Request) -> BlockReader:
        used = (*request.numbers, *request.texts)
        formats = {at: self._typed_format(at) or self._strings.format(at) for at in used}
        request = replace(request, words_only=[*filter(self._holds_strings, request.words_only)])

        def read(columns: Mapping[int, Cells], lines: Ints) -> Block:
            block = forgiving_removed_rows(
                self._block(request, formats, columns, lines),
                request,
                lambda kept: self._block(
                    request, formats, {at: columns[at][kept] for at in used}, lines[kept]
                ),
            )
            if not request.lenient:
                refuse_bad_cells(self, block.bad)
            return block

        return read

    def _reviewed(self, results: Iterable[tuple[Dashes, R]], request: Request) -> Iterator[R]:
        """Holds each block's dashes to the blocks before it."""
        dashes = Dashes()
        for own, result in results:
            if not request.lenient:
                refuse_bad_cells(self, dashes.add(own))
            yield result

    def _block(
        self,
        request: Request,
        formats: Mapping[int, Format],
        columns: Mapping[int, Cells],
        lines: Ints,
    ) -> Block:
        numbers = np.empty((len(request.numbers), len(lines)))
        bad: dict[int, BadCell | None] = {}
        dashes = {}
        for row, at in enumerate(request.numbers):
            read = self._values(columns[at], self.names.columns[at], formats[at])
            numbers[row], bad[at] = read.values, read.bad
            if read.dash:
                dashes[at] = read.dash.among(lines)
        levels = {at: self._levels(columns[at], formats[at]) for at in request.texts}
        for at in request.words_only:
            bad[at] = numbers_among_words(levels[at], self.names.columns[at])
        block = Block(numbers, [levels[at] for at in request.texts], lines, dashes=dashes)
        block.bad = {at: cell.among(lines) for at, cell in bad.items() if cell}
        return block

    def _values(self, cells: Cells, name: str, form: Format) -> Values:
        gaps = self._gaps
        if cells.dtype.kind == "M":
            return Values(days_since_1970(pd.Series(cells)))
        if cells.dtype.kind not in "iuf":
            return read_values(as_cells(strings(cells)), name, form, self.options, gaps)
        numbers = cells if isinstance(cells, np.ndarray) else cells.to_numpy(float, na_value=np.nan)
        values = gaps.without_codes(numbers.astype(float, copy=False))
        if not (infinite := np.isinf(values)).any():
            return Values(values)
        row = int(infinite.argmax())
        bad = BadCell(row, not_finite(str(values[row])))
        return Values(np.where(infinite, np.nan, values), replace(bad, count=int(infinite.sum())))

    def _levels(self, cells: Cells, form: Format) -> Coded:
        codes, kinds = pd.factorize(cells)
        texts = [str(kind).removesuffix(" 00:00:00") for kind in kinds]
        return read_levels(codes, texts, form, self.options, self._gaps)


def strings(cells: Cells) -> list[str]:
    return ["" if gap else str(cell) for cell, gap in zip(cells, pd.isna(cells), strict=True)]
