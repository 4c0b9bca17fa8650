"""What a column's cells show about its kind and its one convention."""

import re
from collections import Counter
from functools import lru_cache

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.options import Reading
from linreg_cli.reading.cells import calendars, dates
from linreg_cli.reading.cells.gaps import ACCOUNTING_ZERO, Gaps
from linreg_cli.reading.cells.numbers import Numeral, is_currency, numeral
from linreg_cli.reading.cells.shapes import as_cells, byte_matrix, shape_of
from linreg_cli.structs import struct

NUMBER, DATE, TEXT, EMPTY = "number", "date", "text", "empty"
NEARLY = "nearly"  # a cell such as `<0.5` or `1.2.3`: a bad number among numbers, else text
NEARLY_A_NUMBER = re.compile(
    r"\s*(?:[<>≤≥~≈]=?\s*[-+]?[09.,]+|[-+]?[09][09.,]*|[-+]?inf(inity)?)\s*", re.I
)
NUMBERS_IN_A_CODE = 2  # for each ending, as in 1Story and 2Story
MONTH = re.compile(r"\s*(?:0?[1-9]|1[0-2])\.(?:19|20)\d\d\s*")
PAIR = re.compile(r"\s*(\d\d?)[.,](10|[1-9]?[1-9])\s*")
PART_OF_A_DATE = re.compile(  # 2024.01 or 2024.1; 24.12; 01.24
    r"\s*(?:(?:19|20)\d\d\.(?:0?[1-9]|1[0-2])|[0-3]\d\.(?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])\.\d\d)\s*"
)
THOUSANDS_AND_CENTS = re.compile(r"9\D999[.,]99(?!9)")


@struct
class Habit:
    """How a column was written. A model keeps it, for new cells that could be read two ways."""

    kind: str | None = None
    decimal: str | None = None
    marks: str = ""  # that its cells had
    order: str | None = None
    first_year: int | None = None  # of the hundred that its two-digit years fell in

    def __post_init__(self) -> None:
        orders = (dates.DAY_FIRST, dates.MONTH_FIRST, dates.YEAR_FIRST, calendars.YEAR_LAST)
        if self.decimal not in (None, ".", ",") or self.order not in (None, *orders):
            raise ValueError("no such decimal mark or order of dates")
        if self.first_year is not None and not 1800 < self.first_year <= dates.POSIX_FIRST_YEAR:
            raise ValueError("no such first year")


@struct
class Format:
    """How one column of one file is read."""

    kind: str
    decimal: str | None = None  # None while nothing has settled it
    unit: str = ""
    order: str | None = None  # of day, month and year
    plain: bool = True  # pandas can read its numbers as they stand
    first_year: int | None = dates.POSIX_FIRST_YEAR
    dash_may_be_zero: bool = False
    point_in_doubt: bool = False  # it began with numbers like 950, so a 1.200 may be thousands
    may_be_months: bool = False  # 11.2023, where nothing says that it is not a number
    iso_levels: bool = False  # as levels, its dates are named in ISO form


@lru_cache(maxsize=4096)
def is_value(shape: str) -> bool:
    return bool(numeral(shape) or dates.date_form(shape) or ACCOUNTING_ZERO.fullmatch(shape))


def _may_be_a_label(cell: str) -> bool:
    """Whether its mark may just part two numbers: a list such as 1,2, or a month."""
    if MONTH.fullmatch(cell) or PART_OF_A_DATE.fullmatch(cell):
        return True
    pair = PAIR.fullmatch(cell)
    return pair is not None and 0 < int(pair[1]) < int(pair[2])


class Profile:
    """A count of the evidence. Cells that dissent from the majority are refused on reading."""

    def __init__(self, options: Reading, gaps: Gaps) -> None:
        self._options, self._gaps = options, gaps
        self.habit = Habit()
        self.cells: Counter[str] = Counter()  # by kind
        self.distinct: Counter[str] = Counter()
        self.decimals: Counter[str] = Counter()  # cells that only this mark can explain
        self.marks: set[str] = set()
        self.ambiguous: set[str] = set()  # the marks in cells like 1.234
        self.units: Counter[str] = Counter()
        self.orders: Counter[str] = Counter()
        self.gap_spellings: set[str] = set()
        self.a_word = ""
        self.plain, self.needs_order = True, False
        self.integer_widths: set[int] = set()  # of numbers with no mark
        self._has_round_thousands = False  # 1.200, whose zeros a decimal would not need
        self.only_pairs = True  # its decimals are all like 3,1, as a list in any order would be
        self._has_a_fraction = self._like_accounts = False
        self._months: Counter[str] = Counter()  # numbers such as 12.2023
        self._suffixed = 0  # distinct cells such as 1Fam
        self._short_dates: dict[tuple[int, ...], None] = {}  # 24/07/29, in parts and in row order
        self._short_years: set[int] = set()  # of dates that show which part is the year

    def add(self, cells: Counter[str]) -> None:
        by_shape: dict[str, list[str]] = {}
        tokens = self._gaps.tokens | self._gaps.zeros
        # One pass over the joined cells is many times faster than a pass over each.
        joined = shape_of("\0".join(cells)).split("\0")
        all_shapes = joined if len(joined) == len(cells) else map(shape_of, cells)
        for cell, shape in zip(cells, all_shapes, strict=True):
            if not tokens or cell.strip() not in tokens:
                by_shape.setdefault(shape, []).append(cell)
            elif self._gaps.is_zero(cell):
                by_shape.setdefault("0", []).append(cell)
        parts: dict[str, tuple[int, ...]] = {}
        for shape, members in by_shape.items():
            count = sum(map(cells.__getitem__, members))
            if self._gaps.is_zero(members[0]):
                kind, self.plain = NUMBER, False
            elif self._gaps.in_numbers(members[0]):
                self.gap_spellings.update(members)
                kind = EMPTY
            elif "9" in shape and self._fit_date_format(members):
                kind = DATE
            elif found := numeral(shape):
                self._add_numbers(found, members, count)
                if shape.strip()[1:] in (".9999", "9.9999"):
                    self._months.update({m: cells[m] for m in members if MONTH.fullmatch(m)})
                kind = NUMBER
            elif (form := dates.date_form(shape)) and self._add_dates(form, members, parts):
                kind = DATE
            else:
                self.a_word = self.a_word or members[0]
                kind = NEARLY if NEARLY_A_NUMBER.fullmatch(shape) else TEXT
            self.cells[kind] += count
            self.distinct[kind] += len(members)
        if parts:
            self._short_dates |= dict.fromkeys(parts[cell] for cell in cells if cell in parts)

    def _fit_date_format(self, cells: list[str]) -> bool:
        pattern = self._options.date_format
        if not pattern:
            return False
        days = dates.days_by_pattern(as_cells(cells), pattern)
        if "%y" in pattern:
            self._add_short_years(days)
        return not np.isnan(days).any()

    def _add_short_years(self, days: Floats) -> None:
        self._short_years.update(np.unique(dates.years_of(days[np.isfinite(days)]) % 100).tolist())

    def _add_numbers(self, found: Numeral, cells: list[str], count: int) -> None:
        unit = found.unit(cells[0])
        if found.settles:
            self.decimals[min(found.decimals)] += count
            self._has_a_fraction = self._has_a_fraction or not all(map(_may_be_a_label, cells))
            self.only_pairs = self.only_pairs and all(map(PAIR.fullmatch, cells))
        self.marks.update(found.marks)
        if found.ambiguous:
            self.ambiguous.update(found.marks)
            self._has_round_thousands |= any(cell[found.digits[1] - 1] == "0" for cell in cells)
        if found.shape.strip() != "0":  # zero is zero in any unit
            self.units[unit] += count
        if not found.marks:
            self.integer_widths.add(found.digits[1] - found.digits[0])
        if unit.isalpha() and found.unit_span[0] == found.digits[1]:
            self._suffixed += len(cells)
        self.plain &= found.plain
        self._like_accounts |= found.signed or bool(THOUSANDS_AND_CENTS.search(found.shape))

    def _add_dates(
        self, form: re.Match[str], cells: list[str], parts: dict[str, tuple[int, ...]]
    ) -> bool:
        """Whether they are dates, even if some are wrong; `2019-20` is a season.

        Each cell such as 24/07/29 is entered in `parts`.
        """
        matrix = byte_matrix(as_cells(cells))
        days = dates.days_of(matrix, form, dates.DAY_FIRST)
        day_first = np.isfinite(days)
        month_first = np.isfinite(dates.days_of(matrix, form, dates.MONTH_FIRST))
        self.needs_order |= dates.needs_order(form)
        self.orders[dates.DAY_FIRST] += int((day_first & ~month_first).sum())
        self.orders[dates.MONTH_FIRST] += int((month_first & ~day_first).sum())
        if dates.has_short_year(form) and dates.needs_order(form):
            numbers = (
                dates.part_of(matrix, form, name).tolist() for name in ("one", "two", "year")
            )
            parts.update(zip(cells, zip(*numbers, strict=True), strict=True))
        elif dates.has_short_year(form):
            self._add_short_years(days)
        return bool((day_first | month_first).all()) or len(form[0].strip()) > len("2019-20")

    @property
    def kind(self) -> str:
        """Half of the cells decide, or half of the distinct ones: `pending` may fill most rows."""
        for counts in (self.cells, self.distinct):
            if counts[DATE] and counts[DATE] >= counts[TEXT] + counts[NUMBER]:
                return DATE
            if counts[NUMBER] and counts[NUMBER] + counts[NEARLY] >= counts[TEXT] + counts[DATE]:
                return DATE if self._holds_months else TEXT if self._holds_codes else NUMBER
        return TEXT if self.cells[TEXT] or self.cells[NEARLY] else EMPTY

    @property
    def _holds_months(self) -> bool:
        """No number is written 01.2024."""
        if 2 * self._months.total() < self.cells[NUMBER] or self.habit.kind == NUMBER:
            return False
        is_padded = any(cell.lstrip().startswith("0") for cell in self._months)
        return is_padded or self.habit.kind == DATE or self._options.decimal == ","

    @property
    def may_be_months(self) -> bool:
        is_stated = self._options.decimal or self.habit.kind
        return not is_stated and 0 < self._months.total() == self.cells[NUMBER]

    @property
    def _holds_codes(self) -> bool:
        """1Fam and 2fmCon: a unit would go with many numbers, and each of these has one or two."""
        if self._suffixed < self.distinct[NUMBER] or self.habit.kind == NUMBER:
            return False
        are_words = any(re.search("[A-Z][a-z]{2}", unit) for unit in self.units)
        repeat = len(self.units) > 1 and self.cells[NUMBER] >= 3 * self._suffixed
        is_mixed = len(self.units) + self.distinct[TEXT] > 1
        return (
            is_mixed
            and (are_words or repeat)
            and self._suffixed <= NUMBERS_IN_A_CODE * len(self.units)
        )

    @property
    def decimal(self) -> str | None:
        return max(self.decimals, key=self.decimals.__getitem__, default=None)

    @property
    def proves_decimal(self) -> bool:
        """Whether its marks can only be decimal marks, and not those of lists or months."""
        return self._has_a_fraction and not self.cells[NEARLY]

    @property
    def looks_grouped(self) -> bool:
        """As 1.200 does beside 950 or 95: whoever pads decimals would have written 95.000."""
        if self._has_round_thousands or is_currency(self.unit):
            return bool(self.integer_widths & {2, 3})
        return 3 in self.integer_widths and bool(self.unit)

    @property
    def unit(self) -> str:
        return max(self.units, key=self.units.__getitem__, default="")

    @property
    def dash_may_be_zero(self) -> bool:
        return self._like_accounts or is_currency(self.unit)

    @property
    def order(self) -> str | None:
        if stated := dates.order_in(self._options.date_format):
            return stated
        seen, before = +self.orders, self.habit.order
        if self._short_dates:
            parts = np.array(list(self._short_dates))
            if before != calendars.YEAR_LAST:
                if before and np.isfinite(dates.days_from_parts(parts.T, before)).all():
                    return before
                if (place := calendars.place_of_year(parts)) != calendars.YEAR_LAST:
                    return place
        habitual = before if before in (dates.DAY_FIRST, dates.MONTH_FIRST) else None
        return max(seen, key=seen.__getitem__, default=habitual)

    @property
    def has_short_years(self) -> bool:
        return bool(self._short_dates or self._short_years)

    def short_years(self, order: str | None) -> set[int]:
        years = {parts[0 if order == dates.YEAR_FIRST else 2] for parts in self._short_dates}
        return years | self._short_years

    def first_year(self, order: str | None) -> int | None:
        return self.habit.first_year or calendars.first_year(self.short_years(order))
