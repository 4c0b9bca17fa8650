"""One column's cells as numbers or levels, and what is wrong with the first that is neither."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Floats, Ints
from linreg_cli.options import Reading
from linreg_cli.reading.cells import dates
from linreg_cli.reading.cells.gaps import DASH, Gaps
from linreg_cli.reading.cells.numbers import Numeral, numeral, values_of
from linreg_cli.reading.cells.profiles import DATE, Format
from linreg_cli.reading.cells.shapes import LONGEST_VALUE, as_cells, byte_matrix, shape_of, shapes
from linreg_cli.structs import struct
from linreg_cli.wording import listed, printable, quote_name, quoted, typed

MARK_NAMES = {".": "point", ",": "comma"}
INFINITY = re.compile(r"\s*[-+]?(inf(inity)?|∞)\s*", re.IGNORECASE)


@struct
class BadCell:
    row: int
    problem: str  # starts with the cell's value, and ends with the mend
    count: int = 1  # of bad cells, of which this is the first
    line: int = 0

    def among(self, lines: Ints) -> "BadCell":
        return replace(self, line=int(lines[self.row]))


@struct
class Values:
    values: Floats
    bad: BadCell | None = None
    mark: tuple[str, BadCell] | None = None  # the decimal mark, if a cell here tells more of marks
    dash: BadCell | None = None  # taken for a gap, unless the column proves to have negatives


def as_category(name: str) -> str:
    return f"Write {typed('--x', f'cat({quote_name(name)})')} if the column holds categories."


def _as_gap(cell: str) -> str:
    return f"Correct it, or add {typed('--na', printable(cell.strip()[:80]))} to treat it as a gap."


def not_finite(cell: str) -> str:
    return f"{quoted(cell)} is not a finite number. {_as_gap(cell)}"


def other_mark(cell: str, decimal: str) -> str:
    return (
        f"{quoted(cell)} does not go with the column's decimal {MARK_NAMES[decimal]}. "
        "Write all its numbers one way, or name the mark with --decimal."
    )


def read_values(cells: Array, name: str, form: Format, options: Reading, gaps: Gaps) -> Values:
    """Gaps and bad cells become NaN."""
    for tokens, meaning in ((gaps.tokens, b""), (gaps.zeros if form.kind != DATE else (), b"0")):
        if tokens:
            named = np.isin(np.strings.strip(cells), [token.encode() for token in tokens])
            cells = np.where(named, meaning, cells)
    matrix = byte_matrix(cells)
    codes, examples = shapes(matrix)
    texts = [cell.decode(errors="replace") for cell in cells[examples].tolist()]
    is_gap = np.array([gaps.in_numbers(text) for text in texts])[codes]
    if form.kind == DATE:
        values = _read_dates(cells, matrix, codes, texts, form, options)
        wrong = np.isnan(values) & ~is_gap
        return Values(values, _first_bad(wrong, cells, lambda cell: _bad_date(cell, form)))

    numerals = [cell_numeral(text) for text in texts]
    mark = _new_mark(examples, texts, numerals, form)
    decimal = mark[0] if mark else form.decimal
    readable = [each if each and _has_reading(each, decimal) else None for each in numerals]
    doubts_points = form.point_in_doubt and not any(each and each.settles for each in numerals)
    if doubts_points:
        readable = [None if each and each.marks == "." else each for each in readable]
    percent = form.unit == "%" and not options.keep_percent
    values = values_of(matrix, codes, readable, decimal or ".", percent)

    is_zero = np.array([gaps.is_zero(text) for text in texts])[codes]
    units = [each and each.unit(text) for each, text in zip(readable, texts, strict=True)]
    wrong = np.array([unit != form.unit for unit in units])[codes] & ~is_gap
    if form.unit:  # zero is zero in any unit
        wrong &= ~(np.array([unit == "" for unit in units])[codes] & (values == 0))
    if gaps.values:
        is_gap = np.isin(values, gaps.values + [value / 100 for value in gaps.values if percent])
        values[is_gap], wrong[is_gap] = np.nan, False
    values[is_zero], wrong[is_zero] = 0, False
    wrong |= np.isinf(values)
    is_dash = np.array([bool(DASH.fullmatch(text)) for text in texts])[codes]
    if form.dash_may_be_zero or (values < 0).any():
        wrong |= is_dash
    if form.may_be_months:
        return Values(np.full(len(values), np.nan), _first_bad(~is_gap, cells, _month_or_number))
    values[wrong] = np.nan
    certain = None if doubts_points else decimal
    bad = _first_bad(wrong, cells, lambda cell: _bad_number(cell, name, certain, form.unit))
    return Values(values, bad, mark, _first_bad(is_dash & ~wrong, cells, _zero_or_gap))


def cell_numeral(cell: str) -> Numeral | None:
    is_cut_short = len(cell.encode()) >= LONGEST_VALUE
    return None if is_cut_short else numeral(shape_of(cell))


def _first_bad(wrong: Flags, cells: Array, problem: Callable[[str], str]) -> BadCell | None:
    if not wrong.any():
        return None
    row = int(wrong.argmax())
    return BadCell(row, problem(cells[row].decode(errors="replace")), int(wrong.sum()))


def _new_mark(
    rows: Ints, texts: list[str], numerals: list[Numeral | None], form: Format
) -> tuple[str, BadCell] | None:
    """From the first cell that settles the decimal mark, or has thousands in a plain column.

    With it comes the complaint to make if an earlier block settled on the other mark.
    """
    for row, text, each in zip(rows.tolist(), texts, numerals, strict=True):
        if each is None:
            continue
        settles = form.decimal is None and each.settles
        groups = form.plain and form.decimal in each.decimals and each.marks.strip(form.decimal)
        if settles or groups:
            decimal = form.decimal or min(each.decimals)
            return decimal, BadCell(row, other_mark(text, ".,".replace(decimal, "")))
    return None


def _has_reading(found: Numeral, decimal: str | None) -> bool:
    return decimal in found.decimals if decimal else not found.ambiguous


def _zero_or_gap(cell: str) -> str:
    zero, gap = (typed(flag, cell.strip()) for flag in ("--zero", "--na"))
    return (
        f"among money or signed numbers, {quoted(cell.strip())} may be zero or a gap. "
        f"Add {zero} for zero, or {gap} for a gap."
    )


def _bad_number(cell: str, name: str, decimal: str | None, unit: str) -> str:
    if DASH.fullmatch(cell):
        return _zero_or_gap(cell)
    if INFINITY.fullmatch(cell):
        return not_finite(cell)
    if (found := cell_numeral(cell)) is None:
        return f"{quoted(cell)} is not a number. {_as_gap(cell)} {as_category(name)}"
    if decimal and decimal not in found.decimals:
        return other_mark(cell, decimal)
    if not decimal and found.ambiguous:
        return (
            f"in {quoted(cell)}, the {MARK_NAMES[found.marks]} may mark decimals or thousands, "
            "and no other cell settles which. Add --decimal . for a decimal point, "
            "or --decimal , for a decimal comma."
        )
    if found.unit(cell) != unit:
        others = f"are in {quoted(unit)}" if unit else "have no unit"
        return (
            f"{quoted(cell)} does not match the column's other numbers, which {others}. "
            f"{_as_gap(cell)} {as_category(name)}"
        )
    return not_finite(cell)


def _month_or_number(cell: str) -> str:
    return (
        f"{quoted(cell)} may be a month or a number, and no other cell settles which. "
        "Add --date-format %m.%Y for months, or --decimal . for numbers."
    )


def _read_dates(
    cells: Array, matrix: Array, codes: Ints, texts: list[str], form: Format, options: Reading
) -> Floats:
    days = np.full(len(cells), np.nan)
    order = np.argsort(codes.astype(np.min_scalar_type(len(texts))), kind="stable")
    for text, rows in zip(texts, np.split(order, np.cumsum(np.bincount(codes))), strict=False):
        if options.date_format:
            days[rows] = dates.days_by_pattern(cells[rows], options.date_format)
            if "%y" in options.date_format:
                days[rows] = dates.in_century(days[rows], form.first_year)
            rows = rows[np.isnan(days[rows])]
        if found := dates.date_form(shape_of(text)):
            days[rows] = dates.days_of(matrix.take(rows, axis=0), found, form.order)
            if dates.has_short_year(found):
                days[rows] = dates.in_century(days[rows], form.first_year)
    return days


def _bad_date(cell: str, form: Format) -> str:
    found = dates.date_form(shape_of(cell))
    if found and dates.needs_order(found) and form.order is None:
        year = "%y" if dates.has_short_year(found) else "%Y"
        orders = {
            dates.DAY_FIRST: ("%d", "%m", year),
            dates.MONTH_FIRST: ("%m", "%d", year),
            dates.YEAR_FIRST: (year, "%m", "%d"),
        }
        mends = [
            f"{typed('--date-format', found[2].join(parts))} for {order}"
            for order, parts in orders.items()
            if np.isfinite(dates.days_of(byte_matrix(as_cells([cell])), found, order)).all()
        ]
        if not mends:
            return f"{quoted(cell)} is not a date. {_as_gap(cell)}"
        return (
            f"{quoted(cell)} can be read in more than one order, and no other cell settles which. "
            f"Add {listed(mends, last='or')}."
        )
    if form.first_year is None:
        return (
            f"{quoted(cell)} has no century, and the column's years run all through one, so "
            "nothing shows where it turns. Write the years with four digits."
        )
    order = f", read {form.order} as the others are" if form.order and found else ""
    return f"{quoted(cell)} is not a date{order}. {_as_gap(cell)} See --date-format."
