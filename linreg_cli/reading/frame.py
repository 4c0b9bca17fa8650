"""A DataFrame as a source. Its columns of strings are read by the same rules as a file's."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from linreg_cli.data.arrays import Ints
from linreg_cli.data.rows import Coded, chunks
from linreg_cli.options import Reading
from linreg_cli.reading.cells.columns import ColumnType, TextColumns
from linreg_cli.reading.cells.dates import days_since_1970
from linreg_cli.reading.cells.levels import numbers_among_words, read_levels
from linreg_cli.reading.cells.profiles import DATE, EMPTY, NUMBER, TEXT, Format, Habit
from linreg_cli.reading.cells.shapes import as_cells
from linreg_cli.reading.cells.values import (
    BadCell,
    Values,
    not_finite,
    read_values,
)
from linreg_cli.reading.dashes import Dashes
from linreg_cli.reading.labels import RowName, are_labels
from linreg_cli.reading.names import Names
from linreg_cli.reading.source import (
    Block,
    Mapper,
    R,
    Request,
    Source,
    Storage,
    forgiving_removed_rows,
    refuse_bad_cells,
)

BLOCK_VALUES = 2**18
SAMPLE_ROWS = 1000
AS_DAYS = "as dates, in days since 1970-01-01"


class FrameSource(Source):
    name = "the DataFrame"
    place = "row"  # from 0, as iloc counts
    storage = Storage.MEMORY

    def __init__(self, frame: pd.DataFrame, options: Reading) -> None:
        self.frame, self.options, self.notes = frame, options, []
        self.names = Names([str(name) for name in frame.columns], self.name)
        self._strings = TextColumns(self, options)
        self._columns: dict[int, pd.Series] = {}
        self._formats: dict[int, Format | None] = {}

    def column(self, position: int) -> ColumnType:
        typed = self._typed_format(position)
        if typed is not None and typed.kind != TEXT:
            return ColumnType(typed.kind, assumed=AS_DAYS if typed.kind == DATE else None)
        found = self._strings.type_of(position)
        return found if typed is None else ColumnType(TEXT, a_word=found.a_word)

    def expect(self, habits: Mapping[int, Habit]) -> None:
        self._strings.expect({at: each for at, each in habits.items() if self._holds_strings(at)})

    def settle(self, positions: Iterable[int]) -> None:
        self._strings.settle(filter(self._holds_strings, positions))

    def cells_in_order(self, position: int) -> Sequence[str]:
        return _strings(self._column(position).array[:SAMPLE_ROWS])

    def row_names(self, lines: Sequence[int]) -> dict[int, RowName]:
        """An index of text or dates comes first; one of numbers, after any column of labels."""
        index, head = self.frame.index, self.frame.iloc[:SAMPLE_ROWS]
        texts = (at for at, dtype in enumerate(head.dtypes) if dtype.kind == "O")
        distinct = (at for at in texts if are_labels(_strings(head.iloc[:, at].array)))
        at = next((at for at in distinct if self.column(at).kind == TEXT), None)
        if at is not None and index.dtype.kind in "iuf":
            labels = _strings(self._column(at).array[list(lines)])
        elif index.equals(pd.RangeIndex(len(index))):
            return {}
        else:
            labels = [str(each).removesuffix(" 00:00:00") for each in index[list(lines)].tolist()]
        return {line: RowName(line, label) for line, label in zip(lines, labels, strict=True)}

    def _format(self, position: int) -> Format:
        return self._typed_format(position) or self._strings.format(position)

    def _typed_format(self, position: int) -> Format | None:
        if position not in self._formats:
            self._formats[position] = _format_of(self._column(position))
        return self._formats[position]

    def map_blocks(
        self, request: Request, work: Callable[[Block], R], mapper: Mapper
    ) -> Iterator[R]:
        formats = {at: self._format(at) for at in (*request.numbers, *request.texts)}
        words_only = [at for at in request.words_only if self._holds_strings(at)]
        size = max(2048, BLOCK_VALUES // max(4, len(formats)))
        request = replace(request, words_only=words_only)

        def read_and_work(rows: slice) -> tuple[Dashes, R]:
            whole = self._block(request, formats, rows)
            block = forgiving_removed_rows(
                whole, request, lambda kept: self._block(request, formats, whole.lines[kept])
            )
            refuse_bad_cells(self, block.bad)
            return Dashes.of(block, request), work(block)

        dashes = Dashes()
        for own, result in mapper(read_and_work, chunks(len(self.frame), size)):
            refuse_bad_cells(self, dashes.add(own))
            yield result

    def _column(self, position: int) -> pd.Series:
        if position not in self._columns:
            column = self.frame.iloc[:, position]
            is_duration = column.dtype.kind == "m"
            self._columns[position] = column / pd.Timedelta(days=1) if is_duration else column
        return self._columns[position]

    def _holds_strings(self, position: int) -> bool:
        return self._typed_format(position) is None

    def _block(self, request: Request, formats: dict[int, Format], rows: slice | Ints) -> Block:
        lines = np.arange(*rows.indices(len(self.frame))) if isinstance(rows, slice) else rows
        numbers = np.empty((len(request.numbers), len(lines)))
        bad: dict[int, BadCell | None] = {}
        dashes = {}
        for row, at in enumerate(request.numbers):
            read = self._values(at, rows, formats[at])
            numbers[row], bad[at] = read.values, read.bad
            if read.dash:
                dashes[at] = read.dash.among(lines)
        levels = {at: self._levels(at, rows, formats[at]) for at in request.texts}
        for at in request.words_only:
            bad[at] = numbers_among_words(levels[at], self.names.columns[at])
        block = Block(numbers, [levels[at] for at in request.texts], lines, first_row=int(lines[0]))
        block.bad = {at: cell.among(lines) for at, cell in bad.items() if cell}
        block.dashes = dashes
        return block

    def _values(self, position: int, rows: slice | Ints, form: Format) -> Values:
        cells = self._column(position).array[rows]
        if cells.dtype.kind == "M":
            return Values(days_since_1970(pd.Series(cells)))
        if cells.dtype.kind not in "iuf":
            name = self.names.columns[position]
            return read_values(
                as_cells(_strings(cells)), name, form, self.options, self._strings.gaps
            )
        values = cells.to_numpy(float, na_value=np.nan)
        values = self._strings.gaps.without_codes(values)
        if not (infinite := np.isinf(values)).any():
            return Values(values)
        return Values(values, BadCell(row := int(infinite.argmax()), not_finite(str(values[row]))))

    def _levels(self, position: int, rows: slice | Ints, form: Format) -> Coded:
        codes, kinds = pd.factorize(self._column(position).array[rows])
        texts = [str(kind).removesuffix(" 00:00:00") for kind in kinds]
        return read_levels(codes, texts, form, self.options, self._strings.gaps)

    def first_cells(self, position: int) -> Counter[str]:
        return Counter(_strings(self._column(position).array[:SAMPLE_ROWS]))

    def later_cells(self, positions: list[int]) -> Iterator[list[Counter[str]]]:
        for rows in chunks(len(self.frame), BLOCK_VALUES):
            yield [Counter(_strings(self._column(at).array[rows])) for at in positions]

    def number_columns(self) -> Iterable[int]:
        return ()


def _format_of(column: pd.Series) -> Format | None:
    """None for strings and other objects, whose cells must decide."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return Format(TEXT)
    if column.dtype.kind in "iuf":
        empty = pd.isna(column.array[:1]).all() and pd.isna(column.array).all()
        return Format(EMPTY if empty else NUMBER, ".")
    return Format(DATE) if column.dtype.kind == "M" else None


def _strings(cells: pd.api.extensions.ExtensionArray) -> list[str]:
    return ["" if gap else str(cell) for cell, gap in zip(cells, pd.isna(cells), strict=True)]
