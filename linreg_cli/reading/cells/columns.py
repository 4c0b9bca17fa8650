"""Settle how each of a table's columns of text is read: by its own cells, or by the others'."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import field, replace
from typing import Protocol

from linreg_cli.options import Reading
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.numbers import is_currency
from linreg_cli.reading.cells.profiles import DATE, EMPTY, NUMBER, Format, Habit, Profile
from linreg_cli.reading.cells.values import MARK_NAMES
from linreg_cli.structs import struct
from linreg_cli.wording import quoted


@struct
class ColumnType:
    """What a source says of one of its columns."""

    kind: str  # number, date, text or empty
    unit: str = ""  # written in its cells
    stated_unit: str = ""  # in a row below the header
    assumed: str | None = None  # in reading it as numbers, such as "with a decimal comma"
    a_word: str = ""  # a cell that is not a number, to quote
    habit: Habit = field(default_factory=Habit)
    short_years: frozenset[int] = frozenset()  # those of its dates that have two digits


class CellSampler(Protocol):
    """Counts of a table's cells."""

    def first_cells(self, position: int) -> Counter[str]: ...

    def later_cells(self, positions: list[int]) -> Iterator[list[Counter[str]]]:
        """A block at a time."""

    def number_columns(self) -> Iterable[int]:
        """Those that may settle the decimal mark, even if they are not used."""


class TextColumns:
    def __init__(self, sampler: CellSampler, options: Reading, sep: str = ",") -> None:
        self._sampler, self.options, self.sep = sampler, options, sep
        self.gaps = Gaps(options.na, options.zero)
        self._profiles: dict[int, Profile] = {}
        self.later_marks: dict[int, str] = {}  # decimal marks that showed only during the reading
        self.iso_levels: set[int] = set()  # columns whose dates, as levels, are named in ISO form
        self._used: set[int] = set()
        self._witnesses: list[Profile] | None = None  # until a profile learns more

    def type_of(self, position: int) -> ColumnType:
        form, profile = self.format(position), self.profile(position)
        assumed, habit = self._assumed(form, profile), self._habit(form, profile)
        if mark := self.later_marks.get(position):
            habit = replace(habit, decimal=mark)
        return ColumnType(
            form.kind,
            form.unit,
            assumed=assumed,
            a_word=profile.a_word,
            habit=habit,
            short_years=frozenset(profile.short_years(form.order)),
        )

    def _habit(self, form: Format, profile: Profile) -> Habit:
        if form.kind == DATE:
            first_year = form.first_year if profile.has_short_years else None
            return Habit(DATE, order=form.order, first_year=first_year)
        is_shown = self.options.decimal or profile.marks or self._marks_in_file()
        return Habit(form.kind, form.decimal if is_shown else None, "".join(sorted(profile.marks)))

    def expect(self, habits: Mapping[int, Habit]) -> None:
        for position, habit in habits.items():
            self.profile(position).habit = habit
        self._used.update(habits)
        self._witnesses = None

    def name_dates_in_iso(self, position: int) -> Format:
        self.settle([position])
        self.iso_levels.add(position)
        return self.format(position)

    def profile(self, position: int) -> Profile:
        if position not in self._profiles:
            self._profiles[position] = Profile(self.options, self.gaps)
            self._learn(position, self._sampler.first_cells(position))
        return self._profiles[position]

    def _learn(self, position: int, cells: Counter[str]) -> None:
        self._profiles[position].add(cells)
        if self._profiles[position].decimal:
            self._witnesses = None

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
            # Any later row may hold the year that shows where the century turns.
            needs_century = profile.has_short_years and not profile.habit.first_year
            return needs_century or (profile.needs_order and form.order is None)
        if form.kind == NUMBER:
            return profile.may_be_months or (bool(profile.ambiguous) and not form.decimal)
        return form.kind == EMPTY

    def format(self, position: int) -> Format:
        profile = self.profile(position)
        if (kind := profile.kind) != NUMBER:
            order = profile.order
            first_year = profile.first_year(order)
            return Format(
                kind,
                self.options.decimal,
                order=order,
                plain=False,
                first_year=first_year,
                iso_levels=position in self.iso_levels,
            )
        decimal = self.options.decimal or profile.decimal or self._decimal_elsewhere(profile)
        grouped = bool(decimal and profile.marks - {decimal})
        may_be_months = profile.may_be_months and profile.distinct[NUMBER] > 1
        is_told = self.options.decimal or profile.marks or profile.habit.decimal
        return Format(
            NUMBER,
            decimal,
            profile.unit,
            plain=profile.plain and not grouped and not may_be_months,
            dash_may_be_zero=profile.dash_may_be_zero,
            point_in_doubt=decimal == "." and not is_told and 3 in profile.integer_widths,
            may_be_months=may_be_months,
        )

    def _decimal_elsewhere(self, own: Profile) -> str | None:
        """For a column that does not settle its decimal mark: the file's, or the model's."""
        marks, before = self._marks_in_file(), own.habit.decimal
        changes = (each for each in self._proofs() if each.decimal != each.habit.decimal)
        if before and all(each.decimal == before for each in changes):
            # The fit had 1,5 and no thousands, so 1.234 may well come from someone who writes 1.5.
            is_new = own.habit.marks == "," and "." in own.ambiguous and self.sep == ","
            return None if is_new and "," not in marks else before
        if self.sep == "," and marks == {","} and own.ambiguous and self._may_be_lists():
            return None
        if len(marks) == 1:
            # 950 € beside 1.200 € is not 950 beside 1.2, whatever the other columns have.
            return None if own.looks_grouped and marks == own.ambiguous else min(marks)
        if own.unit not in ("$", "£") and is_currency(own.unit) and "," not in own.ambiguous:
            return None  # most who write 1.200 € mean thousands
        if self.sep == "," and "," not in own.ambiguous:
            in_doubt = own.ambiguous and (3 in own.integer_widths or own.looks_grouped)
            return None if in_doubt else "."  # commas separate the cells
        if marks:
            return None  # the other columns disagree
        if self.sep == "," and own.integer_widths & {1, 2, 3}:
            return "."  # "1,200" among 950 and 80
        if own.unit in ("$", "£") and "." not in own.ambiguous:
            return "."  # $1,200
        return None

    def _may_be_lists(self) -> bool:
        """Whether all that speaks for a decimal mark is in unused columns of pairs such as 3,1."""
        marked = ((at, each) for at, each in self._profiles.items() if each.decimal)
        return all(each.only_pairs and at not in self._used for at, each in marked)

    def decimal_mark(self) -> str:
        """The one that the file's numbers use."""
        return self.options.decimal or ("," if self._marks_in_file() == {","} else ".")

    def _marks_in_file(self) -> set[str]:
        return {each.decimal for each in self._proofs() if each.decimal}

    def _proofs(self) -> list[Profile]:
        """A column for each decimal mark and habit. One that is unused may hold lists or months."""
        if self._witnesses is None:
            found = {}
            for at in {*self._profiles, *self._sampler.number_columns()}:
                each = self.profile(at)
                if (
                    each.decimal
                    and each.kind == NUMBER
                    and (each.proves_decimal or at in self._used)
                ):
                    found[each.decimal, each.habit.decimal] = each
            self._witnesses = list(found.values())
        return self._witnesses

    def _assumed(self, form: Format, profile: Profile) -> str | None:
        """What was assumed in reading a column as numbers, if anything."""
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
        return [f"a decimal {MARK_NAMES[decimal]}", *thousands] if is_notable else thousands
