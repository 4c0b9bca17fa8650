"""What closes a table without being data: notes, and rows of totals."""

import re
from dataclasses import dataclass

import numpy as np

from linreg_cli.core.arrays import Floats
from linreg_cli.reading.gaps import Gaps
from linreg_cli.reading.layout import Layout
from linreg_cli.reading.profiles import is_value
from linreg_cli.reading.records import Records
from linreg_cli.reading.shapes import shape_of

MOST_NOTES = 500
MOST_TOTALS = 8
NOTE_MARK = re.compile(r"#(?!\w)|[*†‡©(]|```|//|--|==|[^\W\d][\w .]*:(\s|$)")
MEANS = "mean|average|avg|mittel(wert)?|durchschnitt|moyenne|promedio|m[eé]dia|gemiddelde|平均"
SUMS = "(sub)?tota\\w{1,3}|sum|summe|(ins)?gesamt\\w*|som(me|ma|a)?|suma|all|overall|итого|всего|合计|合計|总计|Σ"
MEAN_LABEL = re.compile(rf"\b({MEANS})\b", re.IGNORECASE)
SUMMARY_LABEL = re.compile(
    rf"\b({MEANS}|{SUMS})\b|^(min|max|count|median|sd|std\w*)\W*$", re.IGNORECASE
)


def count_notes(records: Records, layout: Layout, gaps: Gaps) -> int:
    """How many of the last records are notes. A row that was cut off is not one."""
    count = pending = 0
    for at in range(len(records) - 1, max(-1, len(records) - MOST_NOTES), -1):
        cells = [cell.strip() for cell in records.cells(at)]
        set_apart = at > 0 and records.lines[at] > records.lines[at - 1] + 1 + records.raw(
            at - 1
        ).count(b"\n")
        verdict = _is_note(cells, layout, gaps, bool(set_apart))
        if verdict is False:
            break
        pending += 1
        if verdict:
            count, pending = count + pending, 0
    return count


def _is_note(cells: list[str], layout: Layout, gaps: Gaps, set_apart: bool) -> bool | None:
    """None where it is a note only if a note stands above it."""
    numeric = [cells[at] for at in layout.numeric if at < len(cells)]
    values = sum(is_value(shape_of(cell)) for cell in numeric)
    words = sum(not gaps.in_numbers(cell) for cell in numeric) - values
    whole = len(cells) in (layout.width, len(layout.names))
    filled = [cell for cell in cells if cell]
    first = filled[0] if filled else ""
    if (whole and values and not words) or gaps.in_numbers(first) or is_value(shape_of(first)):
        return False
    if values and SUMMARY_LABEL.search(first):
        return False
    marked = NOTE_MARK.match(first) is not None
    if whole and not words and (len(filled) > 1 or not layout.numeric):
        return False
    if marked or (set_apart and (not values or not whole)):
        return True
    if values:
        return None if not whole else False
    worded = bool(words and re.search(r"[^\W\d]{3}", first)) and (len(filled) == 1 or not whole)
    return (
        True
        if (worded and layout.width > 1)
        or (len(first.split()) > 2 and (not whole or ":" in first or first.endswith(".")))
        else None
    )


@dataclass
class Sums:
    """Of each number column, over the rows so far."""

    total: Floats
    count: Floats
    largest: Floats

    @staticmethod
    def of(numbers: Floats) -> "Sums":
        total = numbers.sum(axis=1)
        count = np.full(len(numbers), float(numbers.shape[1]))
        for at in np.flatnonzero(np.isnan(total)):
            present = numbers[at][~np.isnan(numbers[at])]
            total[at], count[at] = present.sum(), len(present)
        recent = np.abs(numbers[:, -1000:])
        return Sums(total, count, np.fmax.reduce(recent, axis=1, initial=0))

    def __add__(self, other: "Sums") -> "Sums":
        largest = np.maximum(self.largest, other.largest)
        return Sums(self.total + other.total, self.count + other.count, largest)

    def of_columns(self, columns: list[int]) -> "Sums":
        return Sums(self.total[columns], self.count[columns], self.largest[columns])


@dataclass(frozen=True)
class ClosingRow:
    cells: list[str]  # all of them
    used: list[int]  # the positions of the used number columns
    values: Floats  # of those
    scale: Floats  # of a cell's last digit: 0.01 for a percentage, else 1
    usually_filled: list[bool]

    def label(self, layout: Layout, gaps: Gaps) -> str | None:
        """Words that announce a summary, or any words where a number should stand."""
        for at, cell in enumerate(self.cells):
            if not is_value(shape_of(cell)) and not gaps.in_numbers(cell):
                if at in layout.numeric or SUMMARY_LABEL.search(cell):
                    return cell
        return None

    def verdict(self, above: Sums, layout: Layout, gaps: Gaps) -> bool | None:
        """Whether it is a row of totals; None where only some of its cells are."""
        present = np.isfinite(self.values)
        rows, label = above.count.max(initial=0), self.label(layout, gaps)
        if not present.any() or not rows:
            return False
        last_digit = self.scale * [
            _last_digit(self.cells[at], v, s)
            for at, v, s in zip(self.used, self.values, self.scale, strict=True)
        ]
        slack = last_digit / 2 + 1e-12 * above.count * above.largest
        rounded_rows = last_digit / 2 * np.sqrt(above.count)  # they may show less than was summed
        slack_of_sum = slack + np.where(rounded_rows < 0.02 * np.abs(self.values), rounded_rows, 0)
        is_sum = present & (np.abs(self.values - above.total) <= slack_of_sum)
        is_mean = present & (
            np.abs(self.values - above.total / above.count)
            <= slack + last_digit / 2 * (label is not None)
        )
        telling = is_sum & (np.abs(self.values) > above.largest)  # no ordinary row is so large
        if label is not None:
            means = MEAN_LABEL.search(label) is not None
            if (is_sum | is_mean)[present].all() and (means or is_sum.any() or present.sum() > 1):
                return True
            return (
                None if (is_sum & (self.values != 0)).any() or (means and is_mean.any()) else False
            )

        hollow = any(
            usual and not cell for cell, usual in zip(self.cells, self.usually_filled, strict=False)
        )
        worded = any(cell and at not in layout.numeric for at, cell in enumerate(self.cells))
        if telling.any() and rows >= (2 if hollow else 3) and (hollow or worded):
            if is_sum[present].all() and (present.sum() > 1 or rows >= 5):
                return True
            return None if rows >= 5 and not is_sum[present].all() else False
        precise = np.abs(self.values) >= 100 * last_digit
        return bool(
            hollow and rows >= 3 and present.sum() > 1 and (is_mean & precise)[present].all()
        )


def _last_digit(cell: str, value: float, scale: float) -> float:
    """The worth of the last digit typed, whatever marks the number has."""
    digits = re.sub(r"\D", "", re.split("[eE]", cell)[0]).lstrip("0")
    if not digits or not np.isfinite(value) or not value or len(digits) > 30:
        return 0.0
    return abs(value) / scale / int(digits)
