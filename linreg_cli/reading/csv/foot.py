"""Notes below the table. A line that could be a row with numbers is never one."""

import re
from collections.abc import Callable, Sequence

from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.numbers import numeral
from linreg_cli.reading.cells.profiles import is_value
from linreg_cli.reading.cells.shapes import shape_of
from linreg_cli.structs import struct

MOST_NOTES = 500
CAPTION = re.compile(r"#(?![\w/!])|[*†‡©¹²³\x1a]|```|//|\+?--|==|[^\W\d][\w .]*:(\s|$)")
ROW_COUNT = re.compile(r"\(?\d[\d,.]* (rows?|records?)( \w+)*\.?\)?", re.IGNORECASE)


@struct
class Columns:
    """As much of a layout as the rules need."""

    widths: tuple[int, int]  # of a row, with and without the empty cells that end it
    numeric: frozenset[int]
    gaps: Gaps


def count_notes(
    cells_of: Callable[[int], Sequence[str]], spacing: Sequence[int], columns: Columns, ended: bool
) -> int:
    """How many of the last records are notes.

    `spacing` has the empty lines above each record. `ended` is whether the last had its line feed.
    """
    total, usual, count = len(spacing), min(spacing[1:], default=0), 0
    for at in reversed(range(max(0, total - MOST_NOTES), total)):
        cells = [cell.strip() for cell in cells_of(at)]
        is_note = _is_note(cells, columns, spacing[at] > usual, ended or at < total - 1)
        if is_note is False:
            break
        if is_note:
            count = total - at
    return count


def _is_note(cells: list[str], columns: Columns, set_apart: bool, ended: bool) -> bool | None:
    """None for a line that is a note only below another one, and on its own is a bad row."""
    filled = [cell for cell in cells if cell]
    if ROW_COUNT.fullmatch(" ".join(filled)):  # `(12 rows)`, as databases print
        return True
    is_whole = len(cells) in columns.widths
    for_numbers = [cells[at] for at in columns.numeric if at < len(cells)]
    numbers = sum(is_value(shape_of(cell)) for cell in for_numbers)
    words = sum(not columns.gaps.in_numbers(cell) for cell in for_numbers) - numbers
    first = filled[0] if filled else ""
    is_caption = CAPTION.match(first) is not None
    if numbers and is_whole and not words and not first.endswith(":"):
        is_stamp = numbers < len(for_numbers) and all(map(_is_no_numeral, filled))
        return set_apart and is_stamp  # `Exported,2024-03-01,`
    if numbers:  # `Source: Smith, 2020` has a year where a number should be
        is_prose = not is_whole or words >= numbers or first.endswith(":")
        if not is_prose or numbers >= max(2, len(columns.numeric)):
            return False
        return True if is_caption else None
    if is_value(shape_of(first)) or columns.gaps.in_numbers(first):
        return False
    if is_whole and not columns.numeric:
        return is_caption and set_apart
    if is_caption or set_apart:
        return True
    if not is_whole:  # a file may be cut off in a row's name
        return True if ended or 0 in columns.numeric or first.endswith(".") else None
    is_sentence = first.endswith(".") and len(first.split()) > 2
    is_a_word = words == len(filled) == 1 < len(cells) and cells[0].replace(" ", "").isalpha()
    return True if is_sentence or is_a_word else None


def _is_no_numeral(cell: str) -> bool:
    return numeral(shape_of(cell)) is None
