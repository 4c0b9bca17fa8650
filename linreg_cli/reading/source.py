"""What every source of data offers: named columns, and their rows in typed blocks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Coded
from linreg_cli.errors import DataError
from linreg_cli.reading.cells.columns import ColumnType
from linreg_cli.reading.cells.profiles import Habit
from linreg_cli.reading.cells.values import BadCell
from linreg_cli.reading.csv.records import Records
from linreg_cli.reading.labels import RowName
from linreg_cli.reading.names import Names
from linreg_cli.wording import quoted

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # as `map`, maybe threaded


class Storage(Enum):
    """Where the rows are, which says whether they can be read again, and by whom."""

    MEMORY = auto()  # again, for nothing
    FILE = auto()  # again, and by a worker on another machine
    STREAM = auto()  # only once


@dataclass(frozen=True)
class Request:
    """The columns to read, by position."""

    numbers: Sequence[int] = ()
    texts: Sequence[int] = ()
    words_only: Sequence[int] = ()  # texts that must not turn out to be numbers
    still_empty: Sequence[int] = ()  # columns that were passed over because they began empty
    rough: Sequence[int] = ()  # texts that may be rounded if they are numbers, to save time
    every_row: bool = False  # keep the records, and any row that may be data, to write back
    lenient: bool = False  # report bad cells, and do not refuse them


@dataclass
class Block:
    numbers: Floats  # a row for each number column, with NaN for a gap
    texts: list[Coded]
    lines: Ints
    file: int = 0
    first_row: int = 0  # among the data rows of its file
    rows_before: int = 0  # in the files before its own
    notes: list[str] = field(default_factory=list)
    bad: dict[int, BadCell] = field(default_factory=dict)  # by position
    dashes: dict[int, BadCell] = field(default_factory=dict)  # the first that was read as a gap
    first_na: dict[int, int] = field(default_factory=dict)  # the line, for each text that has one
    records: Records | None = None

    def __len__(self) -> int:
        return len(self.lines)


class Source(Protocol):
    name: str
    place: str  # what its rows are counted in: "line" or "row"
    names: Names
    notes: list[str]  # on what was assumed about its layout
    storage: Storage

    def column(self, position: int) -> ColumnType: ...

    def blocks(self, request: Request, mapper: Mapper) -> Iterator[Block]:
        """In order. `mapper` runs the work on each block, side by side where it can."""

    def expect(self, habits: Mapping[int, Habit]) -> None:
        """These columns will be used, and this is how a model's fit had them, if there was one."""
        return

    def settle(self, positions: Iterable[int]) -> None:
        """Look further down, where the first rows leave one of these columns' types in doubt."""
        return

    def row_names(self, lines: Sequence[int]) -> dict[int, RowName]:
        """For a few rows, once they have been read. Those with no more to say may be left out."""
        return {}

    def progress(self) -> tuple[int, int | None]:
        """Bytes read, of how many."""
        return 0, 0

    def close(self) -> None:
        return


class DashWatch:
    """A dash is a bad cell in a column that has negative numbers, in whichever block they lie."""

    def __init__(self, request: Request) -> None:
        self._positions = np.array(request.numbers, int)
        self._signed: set[int] = set()
        self._dashes: dict[int, BadCell] = {}

    def check(self, block: Block) -> None:
        self._signed.update(self._positions[(block.numbers < 0).any(axis=1)].tolist())
        self._dashes = block.dashes | self._dashes
        for at in self._signed & self._dashes.keys():
            block.bad.setdefault(at, self._dashes.pop(at))


def refuse_bad_cells(source: Source, block: Block) -> None:
    if block.bad:
        position, bad = min(block.bad.items(), key=lambda item: item[1].line)
        column = quoted(source.names.columns[position])
        raise DataError(f"{source.name}, {source.place} {bad.line}, column {column}: {bad.problem}")
