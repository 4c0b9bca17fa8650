"""One column's cells as numbers or levels, and what is wrong with the first that is neither."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from linreg_cli.core.arrays import Array, Floats, Ints
from linreg_cli.core.rows import Coded
from linreg_cli.options import Reading
from linreg_cli.reading import dates
from linreg_cli.reading.gaps import Gaps
from linreg_cli.reading.numbers import Numeral, numeral, values_of
from linreg_cli.reading.profiles import DATE, NUMBER, TEXT, Format
from linreg_cli.reading.shapes import LONGEST_VALUE, byte_matrix, shape_of, shapes
from linreg_cli.wording import printable, quote_name, quoted, typed

MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class BadCell:
    row: int
    problem: str  # starts with the cell's value, and ends with the mend
    count: int = 1  # of bad cells, of which this is the first
    line: int = 0

    def among(self, lines: Ints) -> "BadCell":
        return replace(self, line=int(lines[self.row]))


@dataclass(frozen=True)
class Values:
    values: Floats
    bad: BadCell | None = None
    mark: tuple[str, BadCell] | None = None  # the decimal mark, if only this block showed it


def as_category(name: str) -> str:
    return f"If the column holds categories, write {typed('--x', f'cat({quote_name(name)})')}."


def _as_gap(cell: str) -> str:
    return f"Correct it, or treat it as a gap with {typed('--na', printable(cell.strip()[:80]))}."


def not_finite(cell: str) -> str:
    return f"{quoted(cell)} is not a finite number. {_as_gap(cell)}"


def other_mark(cell: str, decimal: str) -> str:
    return (
        f"{quoted(cell)} does not go with the column's decimal {MARK_NAMES[decimal]}. "
        "Write all its numbers one way, or name the mark with --decimal."
    )


def read_values(cells: Array, name: str, form: Format, options: Reading, gaps: Gaps) -> Values:
    """Gaps and bad cells become NaN."""
    if gaps.tokens:
        tokens = [token.encode() for token in gaps.tokens]
        cells = np.where(np.isin(np.strings.strip(cells), tokens), b"", cells)
    matrix = byte_matrix(cells)
    codes, examples = shapes(matrix)
    texts = [cell.decode(errors="replace") for cell in cells[examples].tolist()]
    is_gap = np.array([gaps.in_numbers(text) for text in texts])[codes]
    if form.kind == DATE:
        values = _read_dates(cells, matrix, codes, texts, form, options)
        wrong = np.isnan(values) & ~is_gap
        if not wrong.any():
            return Values(values)
        row = int(wrong.argmax())
        problem = _bad_date(cells[row].decode(errors="replace"), form)
        return Values(values, BadCell(row, problem, int(wrong.sum())))

    numerals = [numeral(shape_of(text)) for text in texts]
    if matrix.shape[1] >= LONGEST_VALUE:  # cut short
        numerals = [None if matrix[at, -1] else n for at, n in zip(examples, numerals, strict=True)]
    decimal, mark = form.decimal, None
    for row, text, each in zip(examples.tolist(), texts, numerals, strict=True):
        if decimal is None and each and len(each.decimals) == 1:
            decimal = min(each.decimals)
            mark = decimal, BadCell(row, other_mark(text, ".,".replace(decimal, "")))
    problems = [
        _problem(t, n, name, decimal, form.unit) for t, n in zip(texts, numerals, strict=True)
    ]
    readable = [n if n and _has_reading(n, decimal) else None for n in numerals]
    percent = form.unit == "%" and not options.keep_percent
    values = values_of(matrix, codes, readable, decimal or ".", percent)
    wrong = np.array([problem is not None for problem in problems])[codes] & ~is_gap
    if gaps.values:
        is_gap = np.isin(values, gaps.values + [value / 100 for value in gaps.values if percent])
        values[is_gap], wrong[is_gap] = np.nan, False
    if form.unit:
        bare = np.array([bool(n and not n.unit(t)) for t, n in zip(texts, numerals, strict=True)])
        wrong &= ~(bare[codes] & (values == 0))  # zero is zero in any unit
    wrong |= np.isinf(values)
    values[wrong] = np.nan
    if not wrong.any():
        return Values(values, None, mark)
    row = int(wrong.argmax())
    text = cells[row].decode(errors="replace")
    problem = _problem(text, numerals[codes[row]], name, decimal, form.unit) or not_finite(text)
    return Values(values, BadCell(row, problem, int(wrong.sum())), mark)


def _has_reading(found: Numeral, decimal: str | None) -> bool:
    return decimal in found.decimals if decimal else not found.ambiguous


def _problem(
    cell: str, found: Numeral | None, name: str, decimal: str | None, unit: str
) -> str | None:
    if found is None:
        if re.fullmatch(r"\s*[-+]?(inf(inity)?|∞)\s*", cell, re.IGNORECASE):
            return not_finite(cell)
        return f"{quoted(cell)} is not a number. {_as_gap(cell)} {as_category(name)}"
    if not _has_reading(found, decimal):
        if decimal:
            return other_mark(cell, decimal)
        return (
            f"in {quoted(cell)}, the {MARK_NAMES[found.marks]} may mark decimals or thousands, "
            "and no other cell settles which. Name the decimal mark: --decimal . or --decimal ,"
        )
    if found.unit(cell) != unit:
        others = f"are in {quoted(unit)}" if unit else "have no unit"
        return (
            f"{quoted(cell)} does not match the column's other numbers, which {others}. "
            f"{_as_gap(cell)} {as_category(name)}"
        )
    return None


def _read_dates(
    cells: Array, matrix: Array, codes: Ints, texts: list[str], form: Format, options: Reading
) -> Floats:
    days = np.full(len(cells), np.nan)
    order = np.argsort(codes.astype(np.min_scalar_type(len(texts))), kind="stable")
    for text, rows in zip(texts, np.split(order, np.cumsum(np.bincount(codes))), strict=False):
        if options.date_format:
            days[rows] = dates.days_by_pattern(cells[rows], options.date_format)
            rows = rows[np.isnan(days[rows])]
        if found := dates.date_form(shape_of(text)):
            days[rows] = dates.days_of(matrix.take(rows, axis=0), found, form.order)
    return days


def _bad_date(cell: str, form: Format) -> str:
    found = dates.date_form(shape_of(cell))
    if found and dates.needs_order(found) and form.order is None:
        mark = found[2]
        year = "%Y" if len(found["year"]) == 4 else "%y"
        return (
            f"{quoted(cell)} may have the day or the month first, and no other cell settles which. "
            f"Add --date-format %d{mark}%m{mark}{year} or --date-format %m{mark}%d{mark}{year}."
        )
    order = f", read {form.order} as the others are" if form.order and found else ""
    return f"{quoted(cell)} is not a date{order}. {_as_gap(cell)} See --date-format."


def normal_level(text: str, merge: bool) -> str:
    level = unicodedata.normalize("NFC", text.strip())
    return level.lower().removesuffix(".") or level if merge else level


def read_levels(
    codes: Ints, texts: Sequence[str], form: Format, options: Reading, gaps: Gaps
) -> Coded:
    """Levels are trimmed and in one Unicode form; among numbers, 2007.0 is 2007."""
    absent = {"", *gaps.tokens}

    def level(text: str) -> str | None:
        text = normal_level(text, False)
        if text in absent or (form.kind in (NUMBER, DATE) and gaps.in_numbers(text)):
            return None
        if form.kind == NUMBER and (text := _number_level(text, form.decimal)) and gaps.values:
            return None if _as_float(text) in gaps.values else text
        return normal_level(text, True) if options.merge_levels and text != "NA" else text

    if form.kind == TEXT and not options.merge_levels and "".join(texts).isascii():
        return Coded.merged(codes, [None if t in absent else t for t in map(str.strip, texts)])
    return Coded.merged(codes, [level(text) for text in texts])


def _number_level(text: str, decimal: str | None) -> str:
    if text.isdigit() or not re.fullmatch(
        rf"[-+]?\d*[{decimal or '.'}]?\d+([eE][-+]?\d\d?)?", text
    ):
        return text
    plain = format(Decimal(text.replace(",", ".")), "f")
    return plain.rstrip("0").removesuffix(".") if "." in plain else plain


def _as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def numbers_among_words(levels: Coded, name: str) -> BadCell | None:
    """A column that began as text must not turn out to be numbers."""
    numeric = [not label[0].isalpha() and bool(numeral(shape_of(label))) for label in levels.labels]
    if sum(numeric) <= max(2, len(numeric) / 2):
        return None
    row = int(np.isin(levels.codes, np.flatnonzero(numeric)).argmax())
    return BadCell(
        row,
        f"{quoted(levels.labels[levels.codes[row]])} is a number, but the column begins with words. "
        f"If those are gaps, name them with --na. {as_category(name)}",
    )
