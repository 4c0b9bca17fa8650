"""Passes over the data: each applies a function to every block, and adds up the results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple, Protocol, Self, TypeVar

from linreg_cli.errors import DataError
from linreg_cli.reading.source import Block, Request, Source, Storage
from linreg_cli.running.spill import Packed, Spill, Ticket
from linreg_cli.running.workers import LocalWorkers
from linreg_cli.structs import struct

SMALL = 16 << 20  # bytes of a file

Progress = Callable[[str, float, float | None], None]  # what is being done, how much, of how much
Work = Callable[[Any], Any]


class PassTotal(Protocol):
    def add(self, part: Any) -> None:
        """Take in the next block's result."""

    def merge(self, later: Self) -> None:
        """Take in the next file's total."""


T = TypeVar("T", bound=PassTotal)


class Codec(Protocol):
    """Turns a block into what a pass works on, and keeps that for later passes."""

    def __call__(self, block: Block) -> Any: ...

    def pack(self, encoded: Any) -> Packed: ...

    def unpack(self, packed: Packed) -> Any: ...


class Passes(Protocol):
    def reduce(self, codec: Codec, work: Work, start: Callable[[], T]) -> T: ...


@struct
class Input:
    source: Source
    request: Request
    file: int

    @property
    def stands_alone(self) -> bool:
        """Whether it is small, and can be read before the files above it are."""
        is_small = self.source.storage == Storage.FILE and (self.source.progress()[1] or 0) < SMALL
        return is_small and not self.request.positions


class _Kept(NamedTuple):
    file: int
    ticket: Ticket
    end: int  # the rows up to its last, in all the files


class LocalPasses:
    def __init__(
        self,
        inputs: Sequence[Input],
        workers: LocalWorkers,
        progress: Progress | None = None,
        spill: Spill | None = None,
        rows_before: int = 0,
    ) -> None:
        self._inputs, self._workers, self._progress = inputs, workers, progress
        self._spill, self._rows_before = spill, rows_before
        self._rows: int | None = None  # known after the first pass
        self._kept: list[_Kept] = []
        # A small file has too few blocks to share out, so each worker then takes a whole one.
        self._by_file = len(inputs) > 1 and all(each.stands_alone for each in inputs)

    def reduce(self, codec: Codec, work: Work, start: Callable[[], T]) -> T:
        if self._spill is None:
            results = self.map(lambda block: work(codec(block)))
        elif self._rows is None:
            results = self._read_and_keep(self._spill, codec, work)
        else:
            results = self._read_back(self._spill, codec, work)
        return _add_by_file(results, start)

    def map(self, work: Callable[[Block], Any]) -> Iterator[tuple[int, Any]]:
        """Each block's result, with its file."""
        rows = 0
        by_file = self._by_file and self._rows is None
        for file, (count, result) in self._map_files(work) if by_file else self._map_blocks(work):
            rows += count
            self._report(rows)
            yield file, result
        if self._rows not in (None, rows):
            raise changed_while_read()
        self._rows = rows

    def _map_blocks(self, work: Callable[[Block], Any]) -> Iterator[tuple[int, tuple[int, Any]]]:
        rows_before = self._rows_before
        for each in self._inputs:
            placed = partial(_placed, work, each.file, rows_before)
            for count, result in each.source.map_blocks(each.request, placed, self._workers.map):
                rows_before += count
                yield each.file, (count, result)

    def _map_files(self, work: Callable[[Block], Any]) -> Iterator[tuple[int, tuple[int, Any]]]:
        alone = LocalWorkers(1)

        def read_whole(at: int) -> tuple[list[Any], Any]:
            each = self._inputs[at]
            placed = partial(_placed, work, each.file, self._rows_before)
            results = list(each.source.map_blocks(each.request, placed, alone.map))
            return results, each.source.learned()

        done = self._workers.map(read_whole, range(len(self._inputs)))
        for each, (results, learned) in zip(self._inputs, done, strict=True):
            each.source.learn(learned)
            yield from ((each.file, result) for result in results)

    def _read_and_keep(self, spill: Spill, codec: Codec, work: Work) -> Iterator[tuple[int, Any]]:
        def work_and_keep(block: Block) -> tuple[Any, Ticket | None, int]:
            encoded = codec(block)
            result = work(encoded)
            ticket = spill.put(block.file if self._by_file else block.index, codec.pack(encoded))
            return result, ticket, len(block)

        rows = 0
        for file, (result, ticket, count) in self.map(work_and_keep):
            rows += count
            if ticket is None:
                self._spill = None  # the files will be parsed again
            else:
                self._kept.append(_Kept(file, ticket, rows))
            yield file, result
        if self._spill is None:
            spill.close()

    def _read_back(self, spill: Spill, codec: Codec, work: Work) -> Iterator[tuple[int, Any]]:
        """In the turns in which the blocks were kept, so that no two workers share a file."""

        def work_on(turn: list[_Kept]) -> list[Any]:
            return [work(codec.unpack(spill.get(kept.ticket))) for kept in turn]

        files = [list(blocks) for _, blocks in groupby(self._kept, key=lambda kept: kept.file)]
        rounds = [files] if self._by_file else [[[kept] for kept in file] for file in files]
        results = (each for turns in rounds for each in self._workers.map(work_on, turns))
        for result, kept in zip(chain.from_iterable(results), self._kept, strict=True):
            self._report(kept.end)
            yield kept.file, result

    def _report(self, rows: int) -> None:
        if self._progress and self._rows is None:
            done, sizes = zip(*(each.source.progress() for each in self._inputs), strict=True)
            self._progress("Reading", sum(done), None if None in sizes else sum(sizes))
        elif self._progress:
            self._progress("Reading again", rows, self._rows)


def _placed(work: Callable[[Block], Any], file: int, rows_before: int, block: Block) -> Any:
    block.file, block.rows_before = file, rows_before
    return len(block), work(block)


def _add_by_file(results: Iterable[tuple[int, Any]], start: Callable[[], T]) -> T:
    """Within a file and then across files, just as on a cluster, so that no bit differs."""

    def of_file(parts: Iterable[tuple[int, Any]]) -> T:
        total = start()
        for _, part in parts:
            total.add(part)
        return total

    files = groupby(results, key=lambda result: result[0])
    return merge_files((of_file(parts) for _, parts in files), start)


def merge_files(totals: Iterator[T], start: Callable[[], T]) -> T:
    """Each file's total, in order."""
    if (total := next(totals, None)) is None:
        return start()
    for later in totals:
        total.merge(later)
    return total


def changed_while_read() -> DataError:
    return DataError("The data changed while it was being read. Run again on a finished copy.")
