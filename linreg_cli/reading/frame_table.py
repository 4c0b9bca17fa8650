"""A DataFrame as a table. Its columns of strings are read by the same rules as a file's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from linreg_cli.core.rows import Coded, chunks
from linreg_cli.options import Reading
from linreg_cli.reading.cells import (
    BadCell,
    Values,
    not_finite,
    numbers_among_words,
    read_levels,
    read_values,
)
from linreg_cli.reading.dates import days_since_1970
from linreg_cli.reading.profiles import DATE, EMPTY, NUMBER, TEXT, Format
from linreg_cli.reading.shapes import as_cells
from linreg_cli.reading.table import Block, Mapper, Request, Table

BLOCK_VALUES = 2**18
SAMPLE_ROWS = 1000


class FrameTable(Table):
    place = "row"  # from 0, as iloc counts

    def __init__(self, frame: pd.DataFrame, options: Reading) -> None:
        header = [str(name) for name in frame.columns]
        super().__init__("the DataFrame", header, "the DataFrame", replace(options, keep_na=True))
        self.frame = frame
        self._columns: dict[int, pd.Series] = {}
        self._formats: dict[int, Format | None] = {}

    def format(self, position: int) -> Format:
        return self._typed_format(position) or super().format(position)

    def _typed_format(self, position: int) -> Format | None:
        if position not in self._formats:
            self._formats[position] = _format_of(self._column(position))
        return self._formats[position]

    def blocks(self, request: Request, mapper: Mapper) -> Iterator[Block]:
        formats = {at: self.format(at) for at in (*request.numbers, *request.texts)}
        words_only = [at for at in request.words_only if self._holds_strings(at)]
        size = max(2048, BLOCK_VALUES // max(4, len(formats)))
        read = partial(self._block, replace(request, words_only=words_only), formats)
        for block in mapper(read, chunks(len(self.frame), size)):
            self.admit(block, request)
            yield block

    def _column(self, position: int) -> pd.Series:
        if position not in self._columns:
            column = self.frame.iloc[:, position]
            is_duration = column.dtype.kind == "m"
            self._columns[position] = column / pd.Timedelta(days=1) if is_duration else column
        return self._columns[position]

    def _holds_strings(self, position: int) -> bool:
        return self._typed_format(position) is None

    def _block(self, request: Request, formats: dict[int, Format], rows: slice) -> Block:
        lines = np.arange(*rows.indices(len(self.frame)))
        numbers = np.empty((len(request.numbers), len(lines)))
        bad: dict[int, BadCell | None] = {}
        for row, at in enumerate(request.numbers):
            read = self._values(at, rows, formats[at])
            numbers[row], bad[at] = read.values, read.bad
        levels = {at: self._levels(at, rows, formats[at]) for at in request.texts}
        for at in request.words_only:
            bad[at] = numbers_among_words(levels[at], self.names.columns[at])
        block = Block(numbers, [levels[at] for at in request.texts], lines, first_row=rows.start)
        block.bad = {at: cell.among(lines) for at, cell in bad.items() if cell}
        return block

    def _values(self, position: int, rows: slice, form: Format) -> Values:
        cells = self._column(position).array[rows]
        if cells.dtype.kind == "M":
            return Values(days_since_1970(pd.Series(cells)))
        if cells.dtype.kind not in "iuf":
            name = self.names.columns[position]
            return read_values(as_cells(_strings(cells)), name, form, self.options, self.gaps)
        values = cells.to_numpy(float, na_value=np.nan)
        if self.gaps.values:
            values = np.where(np.isin(values, self.gaps.values), np.nan, values)
        if not (infinite := np.isinf(values)).any():
            return Values(values)
        return Values(values, BadCell(row := int(infinite.argmax()), not_finite(str(values[row]))))

    def _levels(self, position: int, rows: slice, form: Format) -> Coded:
        codes, kinds = pd.factorize(self._column(position).array[rows])
        texts = [str(kind).removesuffix(" 00:00:00") for kind in kinds]
        return read_levels(codes, texts, form, self.options, self.gaps)

    def _first_cells(self, position: int) -> Counter[str]:
        column = self._column(position)
        return Counter([] if column.dtype.kind in "iufM" else _strings(column.array[:SAMPLE_ROWS]))

    def _later_cells(self, positions: list[int]) -> Iterator[list[Counter[str]]]:
        if any(map(self._holds_strings, positions)):
            for rows in chunks(len(self.frame), BLOCK_VALUES):
                yield [Counter(_strings(self._column(at).array[rows])) for at in positions]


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
