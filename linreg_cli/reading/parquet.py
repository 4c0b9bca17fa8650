"""A Parquet file as a source: only the used columns, by row groups. Its rows count from 1."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.arrow import ArrowRows, kind_of, to_cells, to_texts
from linreg_cli.reading.cells.profiles import TEXT
from linreg_cli.reading.csv.stamp import Stamp
from linreg_cli.reading.dashes import Dashes
from linreg_cli.reading.labels import RowName, are_labels
from linreg_cli.reading.source import Block, Mapper, R, Request, Storage, take_na_for_gaps
from linreg_cli.reading.typed import BLOCK_VALUES, SAMPLE_ROWS, Cells, TypedSource
from linreg_cli.wording import printable

WHOLE_GROUP = 6  # blocks' worth; a larger row group is read in batches
BUFFER_BYTES = 64 << 10  # for each column; with none, pyarrow loads all of a group's at once
UNNAMED_INDEX = re.compile(r"__index_level_\d+__")  # pandas saves its row numbers so


class _Task(NamedTuple):
    turn: int
    first_row: int
    groups: list[int]  # for a worker to read
    batch: Any  # or some rows of a large group, which can only be read from its start


class ParquetSource(TypedSource):
    storage = Storage.FILE

    def __init__(self, path: str, options: Reading) -> None:
        self.name, self._path = printable(path), os.path.realpath(path)
        self._stamp, self._rows_read = Stamp.of(path), 0
        self._metadata: Any = None
        with self._open() as file:
            self._metadata, schema = file.metadata, file.schema_arrow
            self._fields = [each for each in schema if not UNNAMED_INDEX.fullmatch(each.name)]
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            self._group_rows = [group.num_rows for group in groups]
            if sum(self._group_rows) != file.metadata.num_rows:
                raise pa.ArrowInvalid("its counts of rows disagree")
        super().__init__(self.name, [field.name for field in self._fields], options)

    def map_blocks(
        self, request: Request, work: Callable[[Block], R], mapper: Mapper
    ) -> Iterator[R]:
        read, used = self._block_reader(request), {*request.numbers, *request.texts}
        positions = list(range(len(self._fields))) if request.every_row else sorted(used)

        def read_and_work(task: _Task) -> tuple[Dashes, R]:
            with self._open() as file:
                table = task.batch
                if table is None:
                    names = self._field_names(positions)
                    table = file.read_row_groups(task.groups, names, use_threads=False)
                    self._require_rows(len(table), task.groups)
                columns = dict(zip(positions, self._picked(table, positions), strict=True))
                cells = {at: to_cells(columns[at]) for at in used}
                originals = ArrowRows.of([*columns.values()]) if request.every_row else None
            block = read(cells, np.arange(len(table)) + task.first_row + 1)
            block.index, block.first_row, block.originals = task.turn, task.first_row, originals
            del table, columns, cells  # before the work needs its own memory
            if not self.options.keep_na:
                take_na_for_gaps(block)
            return Dashes.of(block, request), work(block)

        size = max(512, BLOCK_VALUES // max(4, len(positions)))
        tasks = self._tasks(positions, size, size if request.every_row else size * WHOLE_GROUP)
        return self._reviewed(mapper(read_and_work, tasks), request)

    def progress(self) -> tuple[int, int | None]:
        size = self._stamp.size
        return size * self._rows_read // max(1, self._metadata.num_rows), size

    def learned(self) -> int:
        return self._rows_read

    def learn(self, learned: int) -> None:
        self._rows_read = learned

    def row_names(self, lines: Sequence[int]) -> dict[int, RowName]:
        texts = (at for at in range(len(self._fields)) if self._kind(at) is None)
        distinct = (at for at in texts if are_labels(self.cells_in_order(at)))
        at = next((at for at in distinct if self.column(at).kind == TEXT), None)
        names: dict[int, RowName] = {}
        if at is None or not lines:
            return names
        first = 1
        for batch in self._batches([at], BLOCK_VALUES // 4):
            [column] = self._picked(batch, [at])
            for line in (line for line in lines if 0 <= line - first < len(batch)):
                names[line] = RowName(line, to_texts(column.slice(line - first, 1))[0])
            if (first := first + len(batch)) > max(lines):
                break
        return names

    def _kind(self, position: int) -> str | None:
        return kind_of(self._fields[position].type)

    def _head(self, position: int) -> Cells:
        for [cells] in self._stretches([position], SAMPLE_ROWS):
            return cells
        return to_cells(pa.nulls(0))

    def _stretches(self, positions: list[int], size: int = 2**16) -> Iterator[list[Cells]]:
        for batch in self._batches(positions, size):
            with self._guarded():
                columns = [to_cells(column) for column in self._picked(batch, positions)]
            yield columns

    def _tasks(self, positions: list[int], size: int, most: int) -> Iterator[_Task]:
        turn = self._rows_read = 0
        for groups, rows in _runs(self._group_rows, size):
            for batch in [None] if rows <= most else self._batches(positions, size, groups):
                yield _Task(turn, self._rows_read, groups if batch is None else [], batch)
                turn += 1
                self._rows_read += rows if batch is None else len(batch)

    def _batches(
        self, positions: list[int], size: int, groups: Sequence[int] | None = None
    ) -> Iterator[Any]:
        names = self._field_names(positions)
        with self._open() as file:
            for group in range(len(self._group_rows)) if groups is None else groups:
                rows = 0
                for batch in file.iter_batches(size, [group], names, use_threads=False):
                    rows += len(batch)
                    yield batch
                self._require_rows(rows, [group])

    def _require_rows(self, rows: int, groups: list[int]) -> None:
        if rows != sum(self._group_rows[group] for group in groups):
            raise pa.ArrowInvalid("a row group has another number of rows than it states")

    def _field_names(self, positions: list[int]) -> list[str]:
        """With no column at all, pyarrow would give no rows."""
        return list(dict.fromkeys(self._fields[at].name for at in positions or [0]))

    def _picked(self, table: Any, positions: list[int]) -> list[Any]:
        """A name that repeats matches by its turn."""
        columns, schema, header = [], table.schema, self.names.header
        for at in positions:
            found = schema.get_all_field_indices(header[at])
            columns.append(table.column(found[header[:at].count(header[at]) if found[1:] else 0]))
        return columns

    @contextmanager
    def _open(self) -> Iterator[Any]:
        """Anew each time, so that no two workers share a handle."""
        with self._guarded(), pa.OSFile(os.fsencode(self._path)) as stored:
            yield pq.ParquetFile(
                stored,
                metadata=self._metadata,
                buffer_size=BUFFER_BYTES,
                pre_buffer=False,
                page_checksum_verification=True,
            )
            self._stamp.require_unchanged(self._path, self.name)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, OSError) and error.errno:
                raise DataError(f"Cannot read {self.name}: {os.strerror(error.errno)}.") from None
            self._stamp.require_unchanged(self._path, self.name)
            reason = printable(str(error).partition("\n")[0].partition(". ")[0].rstrip("."))
            raise DataError(
                f"{self.name} is a Parquet file that is cut off or damaged ({reason}). "
                "Copy or export it again."
            ) from None


def _runs(group_rows: list[int], size: int) -> Iterator[tuple[list[int], int]]:
    """Row groups to read together, and their rows: small ones are joined, up to `size`."""
    groups: list[int] = []
    rows = 0
    for group, count in enumerate(group_rows):
        if rows and count and rows + count > size:
            yield groups, rows
            groups, rows = [], 0
        if count:
            groups, rows = [*groups, group], rows + count
    yield groups, rows  # even of none, so that predict writes its header
