"""One column's cells as numbers or levels, and what is wrong with the first that is neither."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from linreg_cli.core.arrays import Array, Flags, Floats, Ints
from linreg_cli.core.rows import Coded
from linreg_cli.options import Reading
from linreg_cli.reading.cells import dates
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.numbers import Numeral, numeral, values_of
from linreg_cli.reading.cells.profiles import DATE, NUMBER, TEXT, Format
from linreg_cli.reading.cells.shapes import LONGEST_VALUE, byte_matrix, shape_of, shapes
from linreg_cli.wording import printable, quote_name, quoted, typed

MARK_NAMES = {".": "point", ",": "comma"}
INFINITY = re.compile(r"\s*[-+]?(inf(inity)?|∞)\s*", re.IGNORECASE)
MONTH_AND_DIGITS = re.compile(rf"^({'|'.join(m[:3] for m in dates.MONTHS.split())})(?=-\d)", re.I)
LEADS_WITH_A_NUMBER = re.compile(r"\W{0,3}\d|\w{1,3}\W{0,2}\d+[.,]\d\d$")
RANGE = re.compile(r"\W?[\d.,]+ ?(-|–|,|to) ?\W?\d[\d.,]*(\W|\s?\w+)?")
LOOK_ALIKES = 8  # so many levels that differ only in their digits are numbers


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
    mark: tuple[str, BadCell] | None = None  # the decimal mark, if a cell here tells more of marks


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
        return Values(values, _first_bad(wrong, cells, lambda cell: _bad_date(cell, form)))

    numerals = [_numeral(text) for text in texts]
    mark = _new_mark(examples, texts, numerals, form)
    decimal = mark[0] if mark else form.decimal
    readable = [each if each and _has_reading(each, decimal) else None for each in numerals]
    percent = form.unit == "%" and not options.keep_percent
    values = values_of(matrix, codes, readable, decimal or ".", percent)

    units = [each and each.unit(text) for each, text in zip(readable, texts, strict=True)]
    wrong = np.array([unit != form.unit for unit in units])[codes] & ~is_gap
    if form.unit:  # zero is zero in any unit
        wrong &= ~(np.array([unit == "" for unit in units])[codes] & (values == 0))
    if gaps.values:
        is_gap = np.isin(values, gaps.values + [value / 100 for value in gaps.values if percent])
        values[is_gap], wrong[is_gap] = np.nan, False
    wrong |= np.isinf(values)
    values[wrong] = np.nan
    bad = _first_bad(wrong, cells, lambda cell: _bad_number(cell, name, decimal, form.unit))
    return Values(values, bad, mark)


def _numeral(cell: str) -> Numeral | None:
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
        settles = form.decimal is None and len(each.decimals) == 1
        groups = form.plain and form.decimal in each.decimals and each.marks.strip(form.decimal)
        if settles or groups:
            decimal = form.decimal or min(each.decimals)
            return decimal, BadCell(row, other_mark(text, ".,".replace(decimal, "")))
    return None


def _has_reading(found: Numeral, decimal: str | None) -> bool:
    return decimal in found.decimals if decimal else not found.ambiguous


def _bad_number(cell: str, name: str, decimal: str | None, unit: str) -> str:
    found = _numeral(cell)
    if found is None and not INFINITY.fullmatch(cell):
        return f"{quoted(cell)} is not a number. {_as_gap(cell)} {as_category(name)}"
    if found is None:
        return not_finite(cell)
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
    return not_finite(cell)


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
    level = unicodedata.normalize("NFKC" if merge else "NFC", text.strip())
    return (level.casefold().removesuffix(".") or level) if merge else level


def read_levels(
    codes: Ints, texts: Sequence[str], form: Format, options: Reading, gaps: Gaps
) -> Coded:
    """Levels are trimmed and in one Unicode form; among numbers, 2007.0 is 2007."""
    absent = {"", *gaps.tokens}

    def level(text: str) -> str | None:
        text = normal_level(text, False)
        if text in absent or (form.kind in (NUMBER, DATE) and gaps.in_numbers(text)):
            return None
        if form.kind == NUMBER:
            text = _number_level(text, form.decimal)
            if gaps.values and _as_float(text) in gaps.values:
                return None
        return normal_level(text, True) if options.merge_levels and text != "NA" else text

    if form.kind == TEXT and not options.merge_levels and "".join(texts).isascii():
        return Coded.merged(codes, [None if t in absent else t for t in map(str.strip, texts)])
    return Coded.merged(codes, [level(text) for text in texts])


def _number_level(text: str, decimal: str | None) -> str:
    plain_number = rf"[-+]?\d*[{decimal or '.'}]?\d+([eE][-+]?\d\d?)?"
    if text.isdigit() or not re.fullmatch(plain_number, text):  # codes keep their leading zeros
        return text
    plain = format(Decimal(text.replace(",", ".")), "f")
    return plain.rstrip("0").removesuffix(".") if "." in plain else plain


def _as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def numbers_among_words(levels: Coded, name: str) -> BadCell | None:
    """A column that was taken for text must not turn out to be numbers."""
    labels = levels.labels
    numeric = [at for at, text in enumerate(labels) if not text[0].isalpha() and _numeral(text)]
    if len(numeric) > max(2, len(labels) / 2):
        problem = (
            "is a number, but the column begins with words. If those are gaps, name them with --na."
        )
    elif numeric := _look_alikes(labels):
        problem = (
            "and the like are numbers, dates or times in a form that linreg does not read. "
            "Write them as plain numbers, or describe dates with --date-format."
        )
    else:
        return None
    row = int(np.isin(levels.codes, numeric).argmax())
    return BadCell(row, f"{quoted(labels[levels.codes[row]])} {problem} {as_category(name)}")


def _look_alikes(labels: list[str]) -> list[int]:
    """`1200 sq ft`, `1:05:30`, `'0042`: levels that differ only in their digits, if most do."""
    asked = [MONTH_AND_DIGITS.sub("0/", label) for label in labels[:200]]  # Excel's Jan-24
    frames = {
        at: re.sub(r"[-+]?[\d.,]+", "0", label)
        for at, label in enumerate(asked)
        if LEADS_WITH_A_NUMBER.match(label) and not RANGE.fullmatch(label)
    }
    for commonest, count in Counter(frames.values()).most_common(1):
        if count >= max(LOOK_ALIKES, len(asked) / 2):
            return [at for at, frame in frames.items() if frame == commonest]
    return []
