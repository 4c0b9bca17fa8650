"""What a column's cells show about its kind and its one convention."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from linreg_cli.options import Reading
from linreg_cli.reading.cells import dates
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.numbers import Numeral, numeral
from linreg_cli.reading.cells.shapes import as_cells, byte_matrix, shape_of

NUMBER, DATE, TEXT, EMPTY = "number", "date", "text", "empty"
NEARLY = "nearly"  # a cell such as `<0.5` or `1.2.3`: a bad number among numbers, else text
NEARLY_A_NUMBER = re.compile(
    r"\s*(?:[<>≤≥~≈]=?\s*[-+]?[09.,]+|[-+]?[09][09.,]*|[-+]?inf(inity)?)\s*", re.I
)


@dataclass(frozen=True)
class Format:
    """How one column of one file is read."""

    kind: str
    decimal: str | None = None  # None while nothing has settled it
    unit: str = ""
    order: str | None = None  # of day and month
    plain: bool = True  # pandas can read its numbers as they stand


@lru_cache(maxsize=4096)
def is_value(shape: str) -> bool:
    return numeral(shape) is not None or dates.date_form(shape) is not None


class Profile:
    """A count of the evidence. Cells that dissent from the majority are refused on reading."""

    def __init__(self, options: Reading, gaps: Gaps) -> None:
        self._options, self._gaps = options, gaps
        self.cells: Counter[str] = Counter()  # by kind
        self.distinct: Counter[str] = Counter()
        self.decimals: Counter[str] = Counter()  # cells that only this mark can explain
        self.marks: set[str] = set()
        self.ambiguous: set[str] = set()  # the marks in cells like 1.234
        self.units: Counter[str] = Counter()
        self.orders: Counter[str] = Counter()
        self.gap_spellings: set[str] = set()
        self.a_word = ""
        self.plain, self.has_small_integers, self.needs_order = True, False, False

    def add(self, cells: Counter[str]) -> None:
        by_shape: dict[str, list[str]] = {}
        tokens = self._gaps.tokens
        # One pass over the joined cells is many times faster than a pass over each.
        joined = shape_of("\0".join(cells)).split("\0")
        all_shapes = joined if len(joined) == len(cells) else map(shape_of, cells)
        for cell, shape in zip(cells, all_shapes, strict=True):
            if not tokens or cell.strip() not in tokens:
                by_shape.setdefault(shape, []).append(cell)
        for shape, members in by_shape.items():
            count = sum(map(cells.__getitem__, members))
            if self._gaps.in_numbers(members[0]):
                self.gap_spellings.update(members)
                kind = EMPTY
            else:
                kind = self._add_shape(shape, members, count)
            self.cells[kind] += count
            self.distinct[kind] += len(members)

    def _add_shape(self, shape: str, members: list[str], count: int) -> str:
        """The kind of these cells, which have one shape."""
        if "9" in shape and self._fit_date_format(members):
            return DATE
        if found := numeral(shape):
            self._add_numbers(found, members[0], count)
            return NUMBER
        if (form := dates.date_form(shape)) and self._add_dates(form, members):
            return DATE
        self.a_word = self.a_word or members[0]
        return NEARLY if NEARLY_A_NUMBER.fullmatch(shape) else TEXT

    def _fit_date_format(self, cells: list[str]) -> bool:
        pattern = self._options.date_format
        if not pattern:
            return False
        return not np.isnan(dates.days_by_pattern(as_cells(cells), pattern)).any()

    def _add_numbers(self, found: Numeral, example: str, count: int) -> None:
        if len(found.decimals) == 1:
            self.decimals[min(found.decimals)] += count
        self.marks.update(found.marks)
        if found.ambiguous:
            self.ambiguous.update(found.marks)
        if found.shape.strip() != "0":  # zero is zero in any unit
            self.units[found.unit(example)] += count
        self.plain &= found.plain
        self.has_small_integers |= not found.marks and found.digits[1] - found.digits[0] <= 3

    def _add_dates(self, form: re.Match[str], cells: list[str]) -> bool:
        """Whether they are dates, even if some are wrong; `2019-20` is a season."""
        matrix = byte_matrix(as_cells(cells))
        day_first = np.isfinite(dates.days_of(matrix, form, dates.DAY_FIRST))
        month_first = np.isfinite(dates.days_of(matrix, form, dates.MONTH_FIRST))
        self.needs_order |= dates.needs_order(form)
        self.orders[dates.DAY_FIRST] += int((day_first & ~month_first).sum())
        self.orders[dates.MONTH_FIRST] += int((month_first & ~day_first).sum())
        return bool((day_first | month_first).all()) or len(form[0].strip()) > len("2019-20")

    @property
    def kind(self) -> str:
        """Half of the cells decide, or half of the distinct ones: `pending` may fill most rows."""
        for counts in (self.cells, self.distinct):
            if counts[DATE] and counts[DATE] >= counts[TEXT] + counts[NUMBER]:
                return DATE
            if counts[NUMBER] and counts[NUMBER] + counts[NEARLY] >= counts[TEXT] + counts[DATE]:
                return NUMBER
        return TEXT if self.cells[TEXT] or self.cells[NEARLY] else EMPTY

    @property
    def decimal(self) -> str | None:
        return max(self.decimals, key=self.decimals.__getitem__, default=None)

    @property
    def unit(self) -> str:
        return max(self.units, key=self.units.__getitem__, default="")

    @property
    def order(self) -> str | None:
        seen = +self.orders
        stated = dates.order_in(self._options.date_format)
        return stated or max(seen, key=seen.__getitem__, default=None)
