"""What a CSV file and a DataFrame have in common: named columns, read in typed blocks."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from linreg_cli.core.arrays import Floats, Ints
from linreg_cli.core.rows import Coded
from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.cells import MARK_NAMES, BadCell
from linreg_cli.reading.gaps import Gaps
from linreg_cli.reading.names import Names
from linreg_cli.reading.profiles import DATE, EMPTY, NUMBER, Format, Profile
from linreg_cli.reading.records import Records
from linreg_cli.wording import quoted

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # as `map`, maybe threaded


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
    first_na: dict[int, int] = field(default_factory=dict)  # the line, for each text that has one
    records: Records | None = None

    def __len__(self) -> int:
        return len(self.lines)


class Table(ABC):
    place = "line"  # what its rows are counted in
    sep = ","
    rereadable = True

    def __init__(self, name: str, header: Sequence[str], where: str, options: Reading) -> None:
        self.name, self.header, self.options = name, list(header), options
        self.names = Names([each or f"c{at + 1}" for at, each in enumerate(header)], where)
        self.gaps = Gaps(options.na)
        self.notes: list[str] = []
        self._profiles: dict[int, Profile] = {}
        self._marks: set[str] | None = None  # until a profile learns more

    @abstractmethod
    def blocks(self, request: Request, mapper: Mapper) -> Iterator[Block]: ...

    @abstractmethod
    def _first_cells(self, position: int) -> Counter[str]: ...

    @abstractmethod
    def _later_cells(self, positions: list[int]) -> Iterator[list[Counter[str]]]: ...

    def progress(self) -> tuple[int, int | None]:
        """Bytes read, of how many."""
        return 0, 0

    def close(self) -> None:  # noqa: B027
        """Let go of any pipe."""

    def stated_unit(self, position: int) -> str:
        return ""

    def profile(self, position: int) -> Profile:
        if position not in self._profiles:
            self._profiles[position] = Profile(self.options, self.gaps)
            self._learn(position, self._first_cells(position))
        return self._profiles[position]

    def _learn(self, position: int, cells: Counter[str]) -> None:
        self._profiles[position].add(cells)
        if self._profiles[position].decimal:
            self._marks = None

    def settle(self, positions: Iterable[int]) -> None:
        """Look further down, for as long as one of these columns is empty or ambiguous."""
        unsettled = [at for at in positions if self._is_unsettled(at)]
        if unsettled:
            for block in self._later_cells(unsettled):
                for at, cells in zip(unsettled, block, strict=True):
                    if self._is_unsettled(at):
                        self._learn(at, cells)
                if not any(map(self._is_unsettled, unsettled)):
                    break

    def _is_unsettled(self, position: int) -> bool:
        form, profile = self.format(position), self.profile(position)
        if form.kind == DATE:
            return profile.needs_order and form.order is None
        if form.kind == NUMBER:
            return bool(profile.ambiguous) and not form.decimal
        return form.kind == EMPTY

    def format(self, position: int) -> Format:
        profile = self.profile(position)
        if profile.kind != NUMBER:
            return Format(profile.kind, self.options.decimal, order=profile.order, plain=False)
        decimal = self.options.decimal or profile.decimal or self._decimal_elsewhere(profile)
        grouped = bool(decimal and profile.marks - {decimal})
        return Format(NUMBER, decimal, profile.unit, plain=profile.plain and not grouped)

    def _decimal_elsewhere(self, own: Profile) -> str | None:
        """For a column that does not settle its decimal mark: that of the file's other numbers."""
        marks = self._marks_in_file()
        if len(marks) == 1:
            return min(marks)
        if self.sep == "," and "," not in own.ambiguous:
            return "."  # 1.234, where commas separate the cells
        if marks:
            return None  # the other columns disagree
        if self.sep == "," and own.has_small_integers:
            return "."  # "1,200" among 950 and 80
        if own.unit in ("$", "£") and "." not in own.ambiguous:
            return "."  # $1,200
        return None

    def decimal_mark(self) -> str:
        """The one that the file's numbers use."""
        return self.options.decimal or ("," if self._marks_in_file() == {","} else ".")

    def _marks_in_file(self) -> set[str]:
        if self._marks is None:
            profiles = map(self.profile, self._evidence_columns())
            self._marks = {
                each.decimal for each in profiles if each.decimal and each.kind == NUMBER
            }
        return self._marks

    def _evidence_columns(self) -> Iterable[int]:
        return list(self._profiles)

    def describe(self, position: int) -> str | None:
        """What was assumed in reading a column as numbers, if anything."""
        form, profile = self.format(position), self.profile(position)
        if form.kind == DATE:
            order = f"{form.order}, " if form.order and profile.needs_order else ""
            return f"as dates, {order}in days since 1970-01-01 (--date-format)"
        said = []
        if form.unit == "%" and not self.options.keep_percent:
            said.append("as fractions, so 12% is 0.12 (--keep-percent)")
        elif form.unit:
            said.append(f"in {quoted(form.unit)}")
        if marks := self._guessed_marks(form.decimal, profile):
            said.append(f"with {' and '.join(marks)} (--decimal)")
        return ", ".join(said) or None

    def _guessed_marks(self, decimal: str | None, profile: Profile) -> list[str]:
        if self.options.decimal or not decimal:
            return []
        # A decimal point goes without saying, unless only other columns showed it to be one.
        is_borrowed = self.sep != "," and bool(profile.ambiguous) and not profile.decimal
        is_notable = decimal in profile.marks and (decimal == "," or is_borrowed)
        thousands = [
            f"a {MARK_NAMES[mark]} between thousands" for mark in profile.marks - {decimal}
        ]
        return [f"a decimal {MARK_NAMES[decimal]}"] * is_notable + thousands

    def admit(self, block: Block, request: Request) -> None:
        """Refuse its first bad cell, and take NA for a gap, as R writes it."""
        if block.bad and not request.lenient:
            position, bad = min(block.bad.items(), key=lambda item: item[1].line)
            column = quoted(self.names.columns[position])
            raise DataError(f"{self.name}, {self.place} {bad.line}, column {column}: {bad.problem}")
        for at, text in enumerate(block.texts):
            if "NA" in text.labels and not self.options.keep_na:
                row = np.argmax(text.codes == text.labels.index("NA"))
                block.first_na[at] = int(block.lines[row])
                labels = [None if label == "NA" else label for label in text.labels]
                block.texts[at] = Coded.merged(text.codes, labels)
