"""Rows of totals at a table's end, told apart from last rows that merely look like them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from linreg_cli.core.arrays import Flags, Floats
from linreg_cli.reading.cells.numbers import numeral
from linreg_cli.reading.cells.shapes import shape_of

RECENT_ROWS = 1000  # that show how large an ordinary row is
MEANS = r"means?|averages?|avg|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|平均"
SUMS = (
    r"(sub|grand)?tota(ls?|le|al|ux|lt|les)|sums?|(gesamt|zwischen)?summe|(ins)?gesamt\w*|"
    r"somm[ae]|suma|overall|итого|всего|合计|合計|总计|Σ"
)
# These are everyday words too (`social media`, `all good`), so they must be the whole cell.
BARE_MEANS, BARE_OTHERS = r"m[eé]dia|mittel|Ø", r"all|soma?|min|max|count|median|sd|std.*"
MEAN_LABEL = re.compile(rf"\b({MEANS})\b|^({BARE_MEANS})\W*$", re.IGNORECASE)
OTHER_LABEL = re.compile(rf"\b({SUMS})\b|^({BARE_OTHERS})\W*$", re.IGNORECASE)


def is_summary_label(cell: str) -> bool:
    return bool(MEAN_LABEL.search(cell) or OTHER_LABEL.search(cell))


class Verdict(Enum):
    """With what is said of the row."""

    DATA = ""
    TOTALS = "holds totals"
    KEPT = "may hold totals"
    PARTLY = "looks like totals, but not all its figures are the columns' sums or means"
    SUBTOTALS = "looks like totals, and rows above it seem to be subtotals: remove those too"


@dataclass
class Sums:
    """Of each number column, over the rows so far."""

    total: Floats
    count: Floats

    @staticmethod
    @np.errstate(all="ignore")
    def of(numbers: Floats) -> "Sums":
        total = numbers.sum(axis=1)
        count = np.full(len(numbers), float(numbers.shape[1]))
        for at in np.flatnonzero(np.isnan(total)):
            present = numbers[at][~np.isnan(numbers[at])]
            total[at], count[at] = present.sum(), len(present)
        return Sums(total, count)

    @np.errstate(all="ignore")
    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.total + other.total, self.count + other.count)

    def of_columns(self, columns: Sequence[int] | Flags) -> "Sums":
        return Sums(self.total[columns], self.count[columns])


@dataclass(frozen=True)
class ClosingRow:
    """Its figures are its cells in the used number columns, without the gaps."""

    label: str | None  # `Total`, or any word where a number should stand
    label_recurs: bool  # as `Average` does in a column of ratings
    is_hollow: bool  # a cell is empty that other rows fill
    is_named: bool  # it has text, which may be a label in a language that we do not know
    figures: Floats
    last_digit: Floats
    above: Sums
    recent: Floats  # the rows just above it, with zero for a gap

    @property
    def rows(self) -> float:
        return self.above.count.max()

    @property
    def is_marked(self) -> bool:
        return self.label is not None or self.is_hollow

    @property
    def says_mean(self) -> bool:
        return bool(self.label and MEAN_LABEL.search(self.label)) and not self.label_recurs

    @cached_property
    def largest(self) -> Floats:
        return np.abs(self.recent).max(axis=1, initial=0)

    @cached_property
    def slack(self) -> Floats:
        """For a sum: its own rounding, and that of rows which show less than was added up."""
        own = self.last_digit / 2 + 1e-12 * self.above.count * self.largest
        of_rows = self.last_digit / 2 * np.sqrt(self.above.count) * self.is_marked
        return own + np.where(of_rows < 0.02 * np.abs(self.figures), of_rows, 0)

    @cached_property
    def is_sum(self) -> Flags:
        return np.abs(self.figures - self.above.total) <= self.slack

    @cached_property
    def is_mean(self) -> Flags:
        slack = self.last_digit * (1 if self.says_mean else 0.5) + 1e-12 * self.largest
        return np.abs(self.figures - self.above.total / self.above.count) <= slack

    @cached_property
    def is_precise(self) -> Flags:
        """Three digits or more, in a column that varies: no match by chance."""
        spread = np.ptp(self.recent, axis=1) if self.recent.size else 0
        varies = spread > 10 * self.last_digit
        return (np.abs(self.figures) >= 99.5 * self.last_digit) & (self.figures != 0) & varies

    @cached_property
    def is_telling_sum(self) -> Flags:
        """A sum that is larger than any row, or too precise for chance."""
        return self.is_sum & ((np.abs(self.figures) > self.largest) | self.is_precise)


def _labelled_sums(row: ClosingRow) -> bool:
    """A `Total` row often has the mean of a column of rates."""
    some_sum = (row.is_sum & (row.figures != 0)).any()
    return row.label is not None and bool(some_sum and (row.is_sum | row.is_mean).all())


def _labelled_means(row: ClosingRow) -> bool:
    return row.says_mean and bool(row.is_mean.all())


def _marked_means(row: ClosingRow) -> bool:
    """An ordinary row is often near the mean, so this takes several figures, and many digits."""
    several = row.rows >= 3 and len(row.figures) > 1
    return row.is_marked and several and bool(row.is_mean.all() and row.is_precise.any())


def _named_means(row: ClosingRow) -> bool:
    """With a label that we do not know, the match must be far beyond chance."""
    if not (row.is_named and row.recent.shape[1] >= 5 and len(row.figures) > 1):
        return False
    chance = np.prod(row.last_digit / np.std(row.recent, axis=1))
    return bool(row.is_mean.all() and row.is_precise.all() and chance < 1e-5)


def _hollow_sums(row: ClosingRow) -> bool:
    return row.is_hollow and row.rows >= 2 and bool(row.is_sum.all() and row.is_telling_sum.any())


def _named_sums(row: ClosingRow) -> bool:
    """`c,3,6` is data after `a,1,2` and `b,2,4`: with no known label, it takes more rows."""
    enough = row.rows >= (3 if len(row.figures) > 1 else 5)
    is_large = np.abs(row.figures) > row.largest
    return row.is_named and enough and bool(row.is_sum.all() and is_large.any())


def _twice_counted(row: ClosingRow) -> bool:
    """A grand total is half of a column that also holds subtotals."""
    is_half = np.abs(2 * row.figures - row.above.total) <= 2 * row.slack
    return row.is_marked and row.rows >= 5 and bool((is_half & (row.figures != 0)).all())


def _sums_of_last_rows(row: ClosingRow) -> bool:
    """The subtotal of the last group, or the totals of the last of several joined files."""
    runs = np.cumsum(row.recent[:, ::-1], axis=1)[:, 1:-1]
    matches = np.abs(runs - row.figures[:, None]) <= row.last_digit[:, None] / 2
    telling = row.is_precise.any() or (row.label is not None and len(row.figures) > 1)
    several = row.label is not None or len(row.figures) > 1
    return row.is_marked and several and bool(telling and matches.all(axis=0).any())


def _labelled_and_partly(row: ClosingRow) -> bool:
    some_sum = (row.is_sum & (row.figures != 0)).any()
    return row.label is not None and bool(some_sum or (row.says_mean and row.is_mean.any()))


def _unlabelled_and_partly(row: ClosingRow) -> bool:
    is_large = np.abs(row.figures) > 2 * row.largest
    return (row.is_hollow or row.is_named) and bool((row.is_sum & is_large).any())


def _labelled_and_huge(row: ClosingRow) -> bool:
    """Totals that were not updated when rows were removed. A shop called Total is not so big."""
    is_huge = (np.abs(row.figures) > 3 * row.largest) & (row.largest > 0)
    return row.label is not None and row.rows >= 5 and bool(is_huge.all())


def _might_be_taken_for_totals(row: ClosingRow) -> bool:
    has_label = row.label is not None and is_summary_label(row.label) and not row.label_recurs
    return has_label or (row.rows >= 3 and bool(row.is_telling_sum.all()))


RULES: Sequence[tuple[Callable[[ClosingRow], bool], Verdict]] = (  # the first that applies decides
    (_labelled_sums, Verdict.TOTALS),
    (_labelled_means, Verdict.TOTALS),
    (_marked_means, Verdict.TOTALS),
    (_named_means, Verdict.TOTALS),
    (_hollow_sums, Verdict.TOTALS),
    (_named_sums, Verdict.TOTALS),
    (_twice_counted, Verdict.SUBTOTALS),
    (_sums_of_last_rows, Verdict.SUBTOTALS),
    (_labelled_and_partly, Verdict.PARTLY),
    (_unlabelled_and_partly, Verdict.PARTLY),
    (_labelled_and_huge, Verdict.PARTLY),
    (_might_be_taken_for_totals, Verdict.KEPT),
)


@np.errstate(all="ignore")
def judge(row: ClosingRow) -> Verdict:
    if not len(row.figures) or not row.rows:
        return Verdict.DATA
    return next((verdict for applies, verdict in RULES if applies(row)), Verdict.DATA)


def last_digit(cell: str, value: float) -> float:
    """The worth of the last digit typed, whatever marks and unit the number has."""
    found = numeral(shape_of(cell))
    typed = re.split("[eE]", cell[slice(*found.digits)])[0] if found else ""
    digits = int(re.sub(r"\D", "", typed) or 0)
    return abs(value) / digits if digits else 0.0
