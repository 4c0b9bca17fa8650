"""What borders the data without being part of it: rows of descriptions, and R's row names."""

import re
from itertools import pairwise

from linreg_cli.reading.csv.head import YEAR, Grid, Row

# These two judge only rows that have no numbers, so no word can take a row out of a fit.
UNIT_OR_QUESTION = re.compile(
    r"[(\[{].*|.+\?|.{0,12}[%‰°$€£¥/²³µμ^].{0,12}|[kmcnd]?[gml][23]?|m?s|sec|min|h|lbs?|in|ft|"
    r"[km]?(wh?|hz|pa|[jnv])|[cfkt]|deg ?[cf]?|eur|usd|gbp|count|percent|(year|day|hour)s",
    re.IGNORECASE,
)
FAILED_NUMBER = re.compile(
    r"(about|ca\.?|[-+<>~≤≥=]*) ?(\d[\d.,]{0,30}\w?|inf(inity)?)|"
    r"missing|unknown|pending|absent|err(or)?|fail(ed)?|tb[acd]|n\.?d\.?|no data",
    re.IGNORECASE,
)
# 1/s, 1000 t, (000)
SCALE = re.compile(r"\D{0,5}(1/\D+|1[,.' ]?000 ?[^\W\d]\D*|(?<![.,])000\D*)")
COLUMN_NUMBER = re.compile(r"\((\d{1,4})\)|000")
SPLIT_NUMBER = re.compile(r"\W{0,2}\d+(,\d+|[, ]\d{3}([.,]\d+)?)")


def is_failed_number(cell: str) -> bool:
    return FAILED_NUMBER.fullmatch(cell) is not None


def is_mostly_units(row: Row) -> bool:
    cells = [cell for cell in row.cells if cell and cell != "-"]
    return 2 * sum(bool(UNIT_OR_QUESTION.fullmatch(cell)) for cell in cells) >= len(cells)


def describes_columns(row: Row, grid: Grid) -> bool | None:
    """Whether a row below the header has units or the like. None where it may as well be data."""
    if grid.recurs(row):
        return False
    if any(row.values):
        return _numbers_are_labels(row, grid)
    words = {at: cell for at, cell in enumerate(row.cells) if grid.is_word(row, at)}
    for_numbers = {cell for at, cell in words.items() if at in grid.numeric}
    if any(map(UNIT_OR_QUESTION.fullmatch, for_numbers)):
        return True
    is_an_excuse = len(for_numbers) == 1 and not words.keys() <= grid.numeric  # Alice,away,away
    return bool(for_numbers) and not is_an_excuse and not any(map(is_failed_number, for_numbers))


def _numbers_are_labels(row: Row, grid: Grid) -> bool | None:
    """`1000 t` is a unit above bare numbers, and a number above `900 t`. So it is with brackets."""
    numbers = {at: cell for at, cell in enumerate(row.cells) if row.values[at]}
    others = [other for other in grid.rows if other.line > row.line and other.text != row.text]
    if not others or len(row.cells) > grid.width:
        return False
    below = (other.cells[at] for other in others for at in numbers if other.values[at])
    dress = {cell.strip("0123456789.,") for cell in below}
    stands_out = all(cell.strip("0123456789.,") not in dress for cell in numbers.values())
    if stands_out and all(map(SCALE.fullmatch, numbers.values())):
        return True
    if not all(map(COLUMN_NUMBER.fullmatch, numbers.values())):
        return None if _dates_the_columns(row, others[0]) else False
    has_negatives = any(each.startswith("(") for each in dress)
    if list(numbers.values()) != [f"({count + 1})" for count in range(len(numbers))]:
        return False if has_negatives else None
    has_a_name = any(grid.is_word(row, at) for at in range(min(numbers)))
    is_plain = len(numbers) > 1 and grid.width > 2 and not has_a_name and not has_negatives
    return True if is_plain else None


def _dates_the_columns(row: Row, below: Row) -> bool:
    """As `,2020,2020` does: no name, and only years, where the next row has other numbers."""
    filled = [at for at, cell in enumerate(row.cells) if cell]
    if row.cells[0] or len(filled) < 2 or not all(YEAR.fullmatch(row.cells[at]) for at in filled):
        return False
    return not all(YEAR.fullmatch(below.cells[at]) for at in filled)


def has_row_names(header: Row, grid: Grid) -> bool | None:
    """R writes a header one cell short. So does a file with an unquoted `1,234` on each row.

    None where the first cells may be names, but nothing shows that they are.
    """
    named, firsts = len(header.cells), [row.cells[0] for row in grid.rows]
    if grid.width <= named or named in grid.widths or len(set(firsts)) < len(firsts):
        return False
    if grid.filled_width != named + 1:
        # `"1",4.9,` is R's, though its empty last cell looks like a closing separator.
        has_bare_cells = any(row.text.count('"') < 2 * named for row in grid.rows)
        is_numbered = grid.starts_quoted and all(map(str.isdecimal, firsts))
        return is_numbered and has_bare_cells and grid.width == named + 1
    if grid.starts_quoted:
        return True
    may_be_remarks = grid.rows[0].fits(named)
    first_name_at, top = header.text.find(header.cells[0]), grid.rows[0].text
    if may_be_remarks and "  " in top and first_name_at < top.find(firsts[0]) + len(firsts[0]):
        return None  # the first name stands right above the first cells
    if not may_be_remarks and all(map(_may_hold_a_split_number, grid.rows)):
        return False
    if not all(first.isdecimal() and len(first) < 20 for first in firsts):
        return 0 not in grid.numeric
    # Row numbers go up by one, and are smaller than years.
    steps = {int(later) - int(first) for first, later in pairwise(firsts)}
    return True if steps <= {1} and int(firsts[-1]) < 1000 else None


def _may_hold_a_split_number(row: Row) -> bool:
    return any(SPLIT_NUMBER.fullmatch(row.sep.join(pair)) for pair in pairwise(row.cells))
