"""Notes below the table, told apart from last rows that are short or have a bad cell."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.profiles import is_value
from linreg_cli.reading.cells.shapes import shape_of
from linreg_cli.reading.csv.totals import is_summary_label

MOST_NOTES = 500
MOST_LIKE_ROWS = 5  # notes that would fit the table; any more are just how its rows are named
SURE_MARK = re.compile(
    r"(sources?|(foot)?notes?|remarks?|quelle|fuente|fonte|bron|n\.?b\.?) ?:|"
    r"(copyright )?(©|\(c\) )|# \D|\x1a",
    re.IGNORECASE,
)
STAMP = re.compile(r"(last |report )?(exported|generated|created|updated|printed)\b", re.IGNORECASE)
ROW_COUNT = re.compile(r"\(?\d[\d,.]* (rows?|records?)( \w+)*\.?\)?", re.IGNORECASE)
LIKELY_MARK = re.compile(r"#(?!\w)|[*†‡(\[¹²³]|```|//|\+?--|==|[^\W\d][\w .]*:(\s|$)")


class Is(Enum):
    ROW = auto()
    NOTE = auto()
    NOTE_BELOW_A_NOTE = auto()  # a second line, say; on its own it is a row


@dataclass(frozen=True)
class Columns:
    """As much of a layout as the rules need."""

    widths: tuple[int, int]  # of a row, with and without the empty cells that end it
    numeric: frozenset[int]
    gaps: Gaps


class Line:
    def __init__(
        self, cells: Sequence[str], columns: Columns, set_apart: bool, ended: bool
    ) -> None:
        self.set_apart = set_apart  # by more empty lines than there are between rows
        self.ended = ended  # by a line feed, as a file that was cut off is not
        self.cells = [cell.strip() for cell in cells]
        self.filled = [cell for cell in self.cells if cell]
        self.first = self.filled[0] if self.filled else ""
        self.is_whole = len(cells) in columns.widths
        self.columns = columns
        for_numbers = [self.cells[at] for at in columns.numeric if at < len(cells)]
        self.numbers = sum(is_value(shape_of(cell)) for cell in for_numbers)
        self.words = sum(not columns.gaps.in_numbers(cell) for cell in for_numbers) - self.numbers


def _says_it_is_a_note(line: Line) -> bool:
    """`Source: Smith, 2020` can have the very cells of a row. So can `Rows:,12`."""
    if line.is_whole and line.numbers > 1:
        return False
    is_caption = line.first.endswith(":") and not is_summary_label(line.first)
    is_stamp = line.set_apart and STAMP.match(line.first) is not None
    return is_caption or is_stamp or SURE_MARK.match(line.first) is not None


def _counts_the_rows(line: Line) -> bool:
    """`(12 rows)`, as databases print."""
    return ROW_COUNT.fullmatch(" ".join(line.filled)) is not None


def _starts_as_data(line: Line) -> bool:
    return line.columns.gaps.in_numbers(line.first) or is_value(shape_of(line.first))


def _may_be_totals(line: Line) -> bool:
    """Its figures will decide."""
    return line.numbers > 0 and is_summary_label(line.first)


def _fits_the_table(line: Line) -> bool:
    has_data = line.numbers > 0 or len(line.filled) > 1 or not line.columns.numeric
    return line.is_whole and has_data and not line.words


def _has_one_bad_cell(line: Line) -> bool:
    """`(none),pending,5` is a row, whatever it starts with."""
    return line.is_whole and line.numbers >= max(1, line.words) and not line.set_apart


def _is_marked(line: Line) -> bool:
    return LIKELY_MARK.match(line.first) is not None


def _is_set_apart(line: Line) -> bool:
    return line.set_apart and not (line.is_whole and line.numbers)


def _has_numbers(line: Line) -> bool:
    return line.numbers > 0


def _has_words_for_numbers(line: Line) -> bool:
    """`Provisional`, where a row would start with a number."""
    stands_alone = not line.is_whole or line.filled == line.cells[:1]
    is_a_word = re.search(r"[^\W\d]{3}", line.first) is not None
    return bool(line.words) and is_a_word and stands_alone and line.columns.widths[0] > 1


def _is_a_sentence(line: Line) -> bool:
    """`New York City` is not one where the file breaks off there, or a row's cells follow it."""
    is_punctuated = ":" in line.first or line.first.endswith(".")
    return len(line.first.split()) > 2 and (is_punctuated or (line.ended and not line.is_whole))


RULES: Sequence[tuple[Callable[[Line], bool], Is]] = (  # the first that applies decides
    (_says_it_is_a_note, Is.NOTE),
    (_counts_the_rows, Is.NOTE),
    (_starts_as_data, Is.ROW),
    (_may_be_totals, Is.ROW),
    (_fits_the_table, Is.ROW),
    (_has_one_bad_cell, Is.ROW),
    (_is_marked, Is.NOTE),
    (_is_set_apart, Is.NOTE),
    (_has_numbers, Is.NOTE_BELOW_A_NOTE),
    (_has_words_for_numbers, Is.NOTE),
    (_is_a_sentence, Is.NOTE),
)


def count_notes(
    cells_of: Callable[[int], Sequence[str]], spacing: Sequence[int], columns: Columns, ended: bool
) -> int:
    """How many of the last records are notes. `spacing` has the empty lines above each record."""
    total, usual = len(spacing), min(spacing[1:], default=0)
    count = like_rows = count_below_them = 0
    for at in reversed(range(max(0, total - MOST_NOTES), total)):
        line = Line(cells_of(at), columns, spacing[at] > usual, ended or at < total - 1)
        verdict = next((what for applies, what in RULES if applies(line)), Is.NOTE_BELOW_A_NOTE)
        if verdict is Is.ROW:
            break
        like_rows += line.numbers > 0 and _fits_the_table(line)
        if verdict is Is.NOTE:
            count = total - at
            count_below_them = count_below_them if like_rows else count
    return count_below_them if like_rows > MOST_LIKE_ROWS or count == total else count
