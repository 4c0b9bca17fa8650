"""Each group's rows in a temporary file, to be dealt out again and again in bounded memory."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.data.rows import chunks
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.batches import Batch, Batches
from linreg_cli.fitting.problem import Problem
from linreg_cli.options import Validation
from linreg_cli.running.scratch import ScratchTable, scratch_table

WINDOW_VALUES = 2**21  # held at a time: 16 MB
PAGES_PER_WINDOW = 512
TARGET, WEIGHT, FOLD = -3, -2, -1  # a stored row has its working columns, and then these


class RowStore:
    """The total of a pass, which writes each batch's rows as they arrive, in pages."""

    def __init__(self, table: ScratchTable, problem: Problem, validation: Validation) -> None:
        self._table, self._problem, self._validation = table, problem, validation
        self._width = table.width
        self._page_rows = max(1, WINDOW_VALUES // PAGES_PER_WINDOW // self._width)
        self._pages: list[list[range]] = [[] for _ in problem.groups]
        self.counts = np.zeros((len(problem.groups), problem.folds), np.int64)

    def add(self, batch: Batch) -> None:
        if not len(batch.rows):
            return
        problem, encoding = self._problem, self._problem.encoding
        rows, fits = batch.rows.by_fit(problem.index)
        folds = batch.folds(rows, self._validation)
        np.add.at(self.counts, (fits, folds), 1)
        for chunk in chunks(len(rows), problem.basis.chunk_rows):
            some = rows.take(chunk)
            columns = problem.basis.table(some, fits[chunk])
            ends = some.values[encoding.target], some.weights(encoding.weight), folds[chunk]
            self._write(np.column_stack([columns, *ends]), Segments(fits[chunk]))

    def merge(self, later: "RowStore") -> None:
        """Every file's rows went to this one store."""

    def _write(self, rows: Floats, segments: Segments) -> None:
        first, size = self._table.append(rows), self._page_rows
        for fit, start, end in zip(segments.keys, segments.starts, segments.ends, strict=True):
            own = range(first + start, first + end)
            self._pages[fit] += [own[at : at + size] for at in range(0, len(own), size)]

    def fits_in_a_window(self, group: int) -> bool:
        return bool(self.counts[group].sum() * self._width <= WINDOW_VALUES)

    def windows(self, group: int, shuffler: np.random.Generator | None = None) -> Iterator[Floats]:
        """All the group's rows, a window at a time: in file order, or from pages in any order."""
        pages = self._pages[group]
        if shuffler:
            pages = [pages[at] for at in shuffler.permutation(len(pages))]
        window: list[range] = []
        rows = 0
        for page in pages:
            if window and (rows + len(page)) * self._width > WINDOW_VALUES:
                yield self._table.read(window)
                window, rows = [], 0
            window.append(page)
            rows += len(page)
        yield self._table.read(window)


@contextmanager
def stored_rows(problem: Problem, batches: Batches, validation: Validation) -> Iterator[RowStore]:
    with scratch_table(len(problem.basis.columns) + len((TARGET, WEIGHT, FOLD))) as table:
        store = RowStore(table, problem, validation)
        yield batches.reduce(lambda batch: batch, lambda: store)
