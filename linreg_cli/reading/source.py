"""What every source of data offers: named columns, and their rows in typed blocks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.extents import Extents
from linreg_cli.data.rows import Coded
from linreg_cli.errors import DataError
from linreg_cli.options import Reading, flag
from linreg_cli.reading.cells.columns import ColumnType
from linreg_cli.reading.cells.profiles import Format, Habit
from linreg_cli.reading.cells.values import BadCell
from linreg_cli.reading.labels import RowName
from linreg_cli.reading.names import Names
from linreg_cli.reading.relay import Relay
from linreg_cli.structs import struct
from linreg_cli.wording import listed, quoted

R = TypeVar("R")


class Mapper(Protocol):
    def __call__(
        self,
        function: Callable[[Any], Any],
        items: Iterable[Any],
        relays: Sequence[Relay[Any]] = (),
    ) -> Iterator[Any]:
        """As `map`, perhaps side by side. The function takes each of the `relays` once a call."""


class Storage(Enum):
    """Where the rows are, which says whether they can be read again, and by whom."""

    MEMORY = auto()  # again, for nothing
    FILE = auto()  # again, and by a worker on another machine
    STREAM = auto()  # only once


@struct
class Request:
    """The columns to read, by position."""

    numbers: Sequence[int] = ()
    texts: Sequence[int] = ()
    words_only: Sequence[int] = ()  # texts that must not turn out to be numbers
    still_empty: Sequence[int] = ()  # columns that were passed over because they began empty
    rough: Sequence[int] = ()  # texts that may be rounded if they are numbers, to save time
    every_row: bool = False  # keep the originals, and any row that may be data, to write back
    positions: bool = False  # each block must know how many rows the files before its own have
    lenient: bool = False  # report bad cells, and do not refuse them
    removes: Callable[["Block"], Flags] | None = None  # rows that may be totals or have bad cells


@struct
class Dialect:
    """How a source is written, as far as it is text."""

    sep: str | None = None
    decimal: str = "."
    header_line: int | None = None


class Originals(Protocol):
    """A block's rows with all their columns, as text to write back."""

    def cells(self, index: int) -> list[str]: ...

    def csv_rows(self, sep: str, width: int) -> tuple[list[bytes], Flags]:
        """A line for each row, and which of them must be made again from their `cells`."""

    def formula_suspects(self) -> list[int]:
        """The rows with a cell that a spreadsheet may take for a formula."""


@struct(frozen=False)
class Block:
    numbers: Floats  # a row for each number column, with NaN for a gap
    texts: list[Coded]
    lines: Ints
    file: int = 0
    index: int = 0  # among the blocks of its file; none is skipped, or two could share a spill file
    first_row: int = 0  # among the data rows of its file
    rows_before: int = 0  # in the files before its own
    notes: list[str] = field(default_factory=list)
    bad: dict[int, BadCell] = field(default_factory=dict)  # by position
    dashes: dict[int, BadCell] = field(default_factory=dict)  # the first that was read as a gap
    first_na: dict[int, int] = field(default_factory=dict)  # the line, for each text that has one
    originals: Originals | None = None

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def extents(self) -> Extents:
        return Extents.of(self.numbers)


class Source(Protocol):
    name: str
    place: str  # what its rows are counted in: "line" or "row"
    names: Names
    notes: list[str]  # on what was assumed about its layout
    storage: Storage

    def column(self, position: int) -> ColumnType: ...

    def map_blocks(
        self, request: Request, work: Callable[[Block], R], mapper: Mapper
    ) -> Iterator[R]:
        """The results of `work` on each block, in order.

        `mapper` reads the blocks and works on them side by side, perhaps in other processes.
        """

    def expect(self, habits: Mapping[int, Habit]) -> None:
        """These columns will be used, and this is how a model's fit had them, if there was one."""
        return

    def settle(self, positions: Iterable[int]) -> None:
        """Look further down, where the first rows leave one of these columns' types in doubt."""
        return

    def name_dates_in_iso(self, position: int) -> Format:
        """From here on, for this column's levels. Returns how its dates are read."""

    def cells_in_order(self, position: int) -> Sequence[str]:
        """A column's first cells."""
        return ()

    def dialect(self) -> Dialect:
        return Dialect()

    def row_names(self, lines: Sequence[int]) -> dict[int, RowName]:
        """For a few rows, once they have been read. Those with no more to say may be left out."""
        return {}

    def learned(self) -> Any:
        """What reading it has shown. A copy that was read elsewhere sends this home, to `learn`."""
        return None

    def learn(self, learned: Any) -> None:
        return

    def progress(self) -> tuple[int, int | None]:
        """Bytes read, of how many."""
        return 0, 0

    def close(self) -> None:
        return


def forgiving_removed_rows(block: Block, request: Request, read: Callable[[Flags], Block]) -> Block:
    """Without the bad cells of rows that the filter removes. `read` parses the others again."""
    if request.removes is None or not (block.bad or block.dashes):
        return block
    kept = ~request.removes(block)
    if kept.all():
        return block
    if not kept.any():
        return replace(block, bad={}, dashes={})
    again, numbers = read(kept), block.numbers.copy()
    numbers[:, kept] = again.numbers
    return replace(block, numbers=numbers, bad=again.bad, dashes=again.dashes)


def refuse_bad_cells(source: Source, bad: Mapping[int, BadCell]) -> None:
    if bad:
        position, cell = min(bad.items(), key=lambda item: item[1].line)
        column = quoted(source.names.columns[position])
        raise DataError(
            f"{source.name}, {source.place} {cell.line}, column {column}: {cell.problem}"
        )


def take_na_for_gaps(block: Block) -> None:
    """As R writes a gap in a column of text."""
    for at, levels in enumerate(block.texts):
        if "NA" in levels.labels:
            row = np.argmax(levels.codes == levels.labels.index("NA"))
            block.first_na[at] = int(block.lines[row])
            labels = [None if label == "NA" else label for label in levels.labels]
            block.texts[at] = Coded.merged(levels.codes, labels)


def not_applied(options: Reading, names: Iterable[str], kind: str) -> list[str]:
    """A note on those of these options that were given. They may be meant for another file."""
    given = [name for name in names if getattr(options, name) != getattr(Reading, name)]
    flags = listed([*map(flag, given)], last="or")
    return [f"Did not apply {flags}, since this is {kind}."] if given else []
