"""Passes over the data: each applies a function to every block, and adds up the results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Protocol, Self, TypeVar

from linreg_cli.errors import DataError
from linreg_cli.reading.csv.text import temporary_space
from linreg_cli.reading.source import Block, Mapper, Request, Source
from linreg_cli.running.spill import Spill

Progress = Callable[[str, float, float | None], None]  # what is being done, how much, of how much


class Total(Protocol):
    def add(self, part: Any) -> None:
        """Take in the next block's result."""

    def merge(self, later: Self) -> None:
        """Take in the next file's total."""


T = TypeVar("T", bound=Total)


class Passes(Protocol):
    def reduce(self, work: Callable[[Any], Any], start: Callable[[], T]) -> T: ...


@dataclass(frozen=True)
class Input:
    source: Source
    request: Request
    file: int


class LocalPasses:
    """Blocks add up within a file and then across files, just as they do on a cluster."""

    def __init__(
        self,
        inputs: Sequence[Input],
        mapper: Mapper,
        progress: Progress | None = None,
        spill: Spill | None = None,
        rows_before: int = 0,
    ) -> None:
        self._inputs, self._map, self._progress = inputs, mapper, progress
        self._spill, self._rows_before = spill, rows_before
        self._rows: int | None = None  # known after the first pass

    def reduce(self, work: Callable[[Block], Any], start: Callable[[], T]) -> T:
        total = None
        results = self._map(lambda block: (block.file, work(block)), self.blocks())
        for _, parts in groupby(results, key=lambda result: result[0]):
            of_file = start()
            for _, part in parts:
                of_file.add(part)
            if total is None:
                total = of_file
            else:
                total.merge(of_file)
        return start() if total is None else total

    def blocks(self) -> Iterator[Block]:
        first_pass, spill = self._rows is None, self._spill
        rows = 0
        for block in spill if spill and spill.is_whole and not first_pass else self._parsed():
            if spill and first_pass:
                with temporary_space():
                    spill.add(block)
            rows += len(block)
            if self._progress and first_pass:
                self._progress("Reading", *self._bytes_read())
            elif self._progress:
                self._progress("Checking residuals", rows, self._rows)
            yield block
        if self._rows not in (None, rows):
            raise changed_while_read()
        self._rows = rows

    def _parsed(self) -> Iterator[Block]:
        rows = self._rows_before
        for each in self._inputs:
            before = rows
            for block in each.source.blocks(each.request, self._map):
                block.file, block.rows_before = each.file, before
                rows += len(block)
                yield block

    def _bytes_read(self) -> tuple[int, int | None]:
        done, sizes = zip(*(each.source.progress() for each in self._inputs), strict=True)
        return sum(done), None if None in sizes else sum(sizes)


def changed_while_read() -> DataError:
    return DataError("The data changed while it was being read. Run again on a finished copy.")
