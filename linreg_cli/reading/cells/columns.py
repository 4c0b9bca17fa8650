"""Settle how each of a table's columns of text is read: by its own cells, or by the others'."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from linreg_cli.options import Reading
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.profiles import DATE, EMPTY, NUMBER, Format, Profile
from linreg_cli.reading.cells.values import MARK_NAMES
from linreg_cli.wording import quoted


@dataclass(frozen=True)
class ColumnType:
    """What a source says of one of its columns."""

    kind: str  # number, date, text or empty
    unit: str = ""  # written in its cells
    stated_unit: str = ""  # in a row below the header
    assumed: str | None = None  # in reading it as numbers, such as "with a decimal comma"
    a_word: str = ""  # a cell that is not a number, to quote


class Sampler(Protocol):
    """Counts of a table's cells."""

    def first_cells(self, position: int) -> Counter[str]: ...

    def later_cells(self, positions: list[int]) -> Iterator[list[Counter[str]]]:
        """A block at a time."""

    def number_columns(self) -> Iterable[int]:
        """Those that may settle the decimal mark, even if they are not used."""


class TextColumns:
    def __init__(self, sampler: Sampler, options: Reading, sep: str = ",") -> None:
        self._sampler, self.options, self.sep = sampler, options, sep
        self.gaps = Gaps(options.na)
        self._profiles: dict[int, Profile] = {}
        self._marks: set[str] | None = None  # until a profile learns more

    def type_of(self, position: int) -> ColumnType:
        form, a_word = self.format(position), self.profile(position).a_word
        return ColumnType(form.kind, form.unit, assumed=self._assumed(position), a_word=a_word)

    def profile(self, position: int) -> Profile:
        if position not in self._profiles:
            self._profiles[position] = Profile(self.options, self.gaps)
            self._learn(position, self._sampler.first_cells(position))
        return self._profiles[position]

    def _learn(self, position: int, cells: Counter[str]) -> None:
        self._profiles[position].add(cells)
        if self._profiles[position].decimal:
            self._marks = None

    def settle(self, positions: Iterable[int]) -> None:
        """Look further down, for as long as one of these columns is empty or ambiguous."""
        unsettled = [at for at in positions if self._is_unsettled(at)]
        if unsettled:
            for block in self._sampler.later_cells(unsettled):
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
            profiles = map(self.profile, {*self._profiles, *self._sampler.number_columns()})
            self._marks = {
                each.decimal for each in profiles if each.decimal and each.kind == NUMBER
            }
        return self._marks

    def _assumed(self, position: int) -> str | None:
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
