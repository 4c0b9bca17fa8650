"""A table in memory as a source. Its rows count from 0, as iloc does."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from linreg_cli.data.rows import chunks
from linreg_cli.options import Reading
from linreg_cli.reading.cells.profiles import DATE, NUMBER, TEXT
from linreg_cli.reading.dashes import Dashes
from linreg_cli.reading.labels import RowName, are_labels
from linreg_cli.reading.source import Block, Mapper, R, Request, Storage
from linreg_cli.reading.tables import Table
from linreg_cli.reading.typed import BLOCK_VALUES, SAMPLE_ROWS, Cells, TypedSource, strings


class FrameSource(TypedSource):
    storage = Storage.MEMORY

    def __init__(self, table: Table, options: Reading) -> None:
        super().__init__(table.name, table.header, options)
        self._table, self._rows = table, len(table.index)
        self._columns: dict[int, Cells] = {}

    def map_blocks(
        self, request: Request, work: Callable[[Block], R], mapper: Mapper
    ) -> Iterator[R]:
        read = self._block_reader(request)
        used = {at: self._column(at) for at in (*request.numbers, *request.texts)}
        size = max(2048, BLOCK_VALUES // max(4, len(used)))

        def read_and_work(task: tuple[int, slice]) -> tuple[Dashes, R]:
            turn, rows = task
            lines = np.arange(*rows.indices(self._rows))
            block = read({at: cells[rows] for at, cells in used.items()}, lines)
            block.index, block.first_row = turn, int(lines[0])
            return Dashes.of(block, request), work(block)

        return self._reviewed(mapper(read_and_work, enumerate(chunks(self._rows, size))), request)

    def row_names(self, lines: Sequence[int]) -> dict[int, RowName]:
        """An index of text or dates comes first; one of numbers, after any column of labels."""
        index = self._table.index
        texts = (at for at in range(len(self.names.columns)) if self._kind(at) in (None, TEXT))
        distinct = (at for at in texts if are_labels(self.cells_in_order(at)))
        at = next((at for at in distinct if self.column(at).kind == TEXT), None)
        if at is not None and index.dtype.kind in "iuf":
            labels = strings(self._column(at)[list(lines)])
        elif index.equals(pd.RangeIndex(len(index))):
            return {}
        else:
            labels = [str(each).removesuffix(" 00:00:00") for each in index[list(lines)].tolist()]
        return {line: RowName(line, label) for line, label in zip(lines, labels, strict=True)}

    def _kind(self, position: int) -> str | None:
        dtype = self._column(position).dtype
        if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
            return TEXT
        return NUMBER if dtype.kind in "iuf" else DATE if dtype.kind == "M" else None

    def _head(self, position: int) -> Cells:
        return self._column(position)[:SAMPLE_ROWS]

    def _stretches(self, positions: list[int]) -> Iterator[list[Cells]]:
        for rows in chunks(self._rows, BLOCK_VALUES):
            yield [self._column(at)[rows] for at in positions]

    def _column(self, position: int) -> Cells:
        if position not in self._columns:
            column = self._table.column(position)
            if column.dtype.kind == "m":
                column = (pd.Series(column) / pd.Timedelta(days=1)).array
            elif isinstance(column, np.ndarray) and not column.dtype.isnative:
                column = column.astype(column.dtype.newbyteorder())  # or pandas finds no levels
            self._columns[position] = column
        return self._columns[position]
