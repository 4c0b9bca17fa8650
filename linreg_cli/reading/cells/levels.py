"""One column's cells as levels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from linreg_cli.data.arrays import Array, Ints
from linreg_cli.data.labels import MANY_LABELS, ByteLabels
from linreg_cli.data.rows import Coded
from linreg_cli.options import Reading
from linreg_cli.reading.cells import dates
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.profiles import DATE, NUMBER, NUMBERS_IN_A_CODE, TEXT, Format
from linreg_cli.reading.cells.shapes import as_cells
from linreg_cli.reading.cells.spellings import unpadded
from linreg_cli.reading.cells.values import BadCell, as_category, cell_numeral, read_values
from linreg_cli.wording import quoted

MONTH_AND_DIGITS = re.compile(rf"^({'|'.join(m[:3] for m in dates.MONTHS.split())})(?=-\d)", re.I)
LEADS_WITH_A_NUMBER = re.compile(r"\W{0,3}\d|\w{1,3}\W{0,2}\d+[.,]\d\d$")
RANGE = re.compile(r"\W?[\d.,]+ ?(-|–|,|to) ?\W?\d[\d.,]*(\W|\s?\w+)?")
LOOK_ALIKES = 8  # so many levels that differ only in their digits are numbers


def normal_level(text: str, merge: bool) -> str:
    level = unicodedata.normalize("NFKC" if merge else "NFC", text.strip())
    return (level.casefold().removesuffix(".") or level) if merge else level


def read_levels(
    codes: Ints, texts: Sequence[str], form: Format, options: Reading, gaps: Gaps
) -> Coded:
    """Levels are trimmed and in one Unicode form; among numbers, 2007.0 is 2007."""
    absent = {"", *gaps.tokens}
    if form.iso_levels and len(texts):
        days = read_values(as_cells(list(texts)), "", form, options, gaps).values
        texts = [
            text if np.isnan(day) else dates.iso_level(day)
            for text, day in zip(texts, days, strict=True)
        ]

    def level(text: str) -> str | None:
        text = normal_level(text, False)
        if form.kind == NUMBER and gaps.is_zero(text):
            return "0"
        if text in absent or (form.kind in (NUMBER, DATE) and gaps.in_numbers(text)):
            return None
        if form.kind == NUMBER:
            number = _number_level(text, form.decimal)
            if gaps.values and _as_float(number) in gaps.values:
                return None
            if not options.keep_levels:
                text = unpadded(number) if options.merge_levels else number
        return normal_level(text, True) if options.merge_levels and text != "NA" else text

    if isinstance(texts, ByteLabels) and len(texts) > MANY_LABELS and not options.merge_levels:
        is_level = texts.cells != b""
        if not (gaps.tokens or gaps.zeros) and _need_no_tidying(texts.cells[is_level], form):
            return Coded(np.where(is_level[codes], codes, -1), texts).compact()
    if form.kind == TEXT and not options.merge_levels and "".join(texts).isascii():
        return Coded.merged(codes, [None if t in absent else t for t in map(str.strip, texts)])
    if form.kind == NUMBER and not (options.merge_levels or gaps.tokens or gaps.zeros):
        digits = "".join(texts)
        if digits.isascii() and digits.isdigit():  # IDs, which can be many
            return Coded.merged(codes, [text or None for text in texts])
    return Coded.merged(codes, [level(text) for text in texts])


def _need_no_tidying(cells: Array, form: Format) -> bool:
    """IDs: digits alone among numbers, or trimmed ASCII among words."""
    if form.kind == NUMBER:
        return not cells.tobytes().translate(None, b"0123456789\0")
    is_printable = not cells.tobytes().translate(None, bytes([0, *range(32, 127)]))
    return form.kind == TEXT and is_printable and bool((np.strings.strip(cells) == cells).all())


def _number_level(text: str, decimal: str | None) -> str:
    plain_number = rf"[-+]?\d*[{decimal or '.'}]?\d+([eE][-+]?\d\d?)?"
    may_be_a_code = text.isalnum()  # such as 007 or 10E4
    if may_be_a_code or not re.fullmatch(plain_number, text):
        return text
    plain = format(Decimal(text.replace(",", ".")), "f")
    whole, _, fraction = plain.partition(".")
    return plain if fraction.strip("0") else whole  # only the whole column can say if 3.10 is 3.1


def _as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def numbers_among_words(levels: Coded, name: str) -> BadCell | None:
    """A column that was taken for text must not turn out to be numbers."""
    labels = levels.labels
    numeric = [at for at, text in enumerate(labels) if not text[0].isalpha() and cell_numeral(text)]
    if len(numeric) > max(2, len(labels) / 2) and not _are_codes([labels[at] for at in numeric]):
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


def _are_codes(labels: list[str]) -> bool:
    """1Story and 1.5Fin: a unit would go with many numbers."""
    endings = {label.lstrip("0123456789.") for label in labels}
    return all(map(str.isalpha, endings)) and len(labels) <= NUMBERS_IN_A_CODE * len(endings)


def _look_alikes(labels: Sequence[str]) -> list[int]:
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
