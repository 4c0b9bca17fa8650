"""What borders the data without being part of it: a row of units, and R's row names."""

import re
from collections.abc import Sequence
from itertools import pairwise

from linreg_cli.reading.csv.head import Grid, Row

LIKE_A_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,12}[%‰°$€£¥/²³µμ^].{0,12}|[kmcnd]?[gml][23]?|m?s|secs?|min|h|hrs?|yrs?|"
    r"lbs?|oz|in|ft|mi|mp[gh]|[km]?wh?|[kmg]?hz|[hkm]?pa|m?bar|psi|rpm|ppm|k?cal|k?[jnv]|[cfkt]|"
    r"deg ?[cf]?|eur|usd|gbp|chf|units?|count|pcs|percent|(in )?(thousand|million)s?|"
    r"(year|month|week|day|hour|minute|second|dollar|euro|pound|point|degree|tonne|ton|mile)s?|"
    r"(kilo|centi|milli)?(gram|met(er|re)|lit(er|re))s?|inch(es)?|feet|in \w{1,3}",
    re.IGNORECASE,
)
# What people and instruments write where a number failed: `<0.5`, `about 12`, `inf`, `pending`.
FAILED_NUMBER = re.compile(
    r"(^|\s)[-+<>~]?\d+([.,]\d+)?(\s|$)|^[-+]?inf(inity)?$|^[-+]?\d[\d.,]*\w?$|"
    r"^(missing|unknown|pending|absent|err(or)?|fail(ed)?|tb[acd]|n\.?d\.?|no data)$",
    re.IGNORECASE,
)
UNIT_WITH_A_NUMBER = re.compile(r"[(\[]?(1/|1[,.' ]?000 )[^\W\d]+[)\]]?")  # 1/s, 1000 t
SPLIT_NUMBER = re.compile(r"\W{0,2}\d+(,\d+|[, ]\d{3}([.,]\d+)?)")


def is_failed_number(cell: str) -> bool:
    return FAILED_NUMBER.search(cell) is not None


def is_mostly_units(row: Row) -> bool:
    cells = [cell for cell in row.cells if cell]
    return 2 * sum(cell == "-" or bool(LIKE_A_UNIT.fullmatch(cell)) for cell in cells) >= len(cells)


def holds_units(row: Row, grid: Grid) -> bool:
    """Whether the row below the header has units, and is not a first row with a bad cell."""
    cells = {at: cell for at, cell in enumerate(row.cells) if not grid.gaps.in_numbers(cell)}
    units = [cell for at, cell in cells.items() if at in grid.numeric]
    values = [at for at, is_value in enumerate(row.values) if is_value]
    if not units or grid.recurs(row) or not all(_is_only_a_unit(row, at, grid) for at in values):
        return False
    if values or any(map(LIKE_A_UNIT.fullmatch, units)):
        return True
    # Words that we do not know will do, unless the row has a name, as in `Alice,away`.
    return len(units) == len(cells) and not any(map(is_failed_number, units))


def _is_only_a_unit(row: Row, at: int, grid: Grid) -> bool:
    """`1000 t` is one above bare numbers, and a number above `900 t`."""
    if at >= grid.width or not UNIT_WITH_A_NUMBER.fullmatch(row.cells[at]):
        return False
    others = [other.cells[at] for other in grid.rows if other is not row and other.values[at]]
    return bool(others) and all(cell[-1].isdigit() for cell in others)


def has_row_names(names: Sequence[str], grid: Grid) -> bool:
    """R writes a header one cell short. So does a file with an unquoted `1,234` on each row."""
    firsts = [row.cells[0] for row in grid.rows]
    if grid.width <= len(names) or len(set(firsts)) < len(firsts):
        return False
    if _only_first_numbers_are_quoted(grid):
        return True
    if grid.filled_width != len(names) + 1:  # a separator ends each row
        return False
    if all(row.is_quoted for row in grid.rows):
        return True
    if 0 in grid.numeric and not _counts_rows(firsts):
        return False
    return not _has_split_numbers(grid)


def _only_first_numbers_are_quoted(grid: Grid) -> bool:
    """`"1",4.9,` is R's, even where its empty last cell looks like a closing separator."""
    numbered = all(row.is_quoted and row.cells[0].isdecimal() for row in grid.rows)
    others = [(row.cells[at], row.text) for row in grid.rows for at in grid.numeric - {0}]
    return numbered and any(cell and f'"{cell}"' not in text for cell, text in others)


def _counts_rows(firsts: Sequence[str]) -> bool:
    """Row numbers go up by one, and are smaller than years."""
    if not all(first.isdecimal() and len(first) < 4 for first in firsts):
        return False
    return all(int(later) == int(first) + 1 for first, later in pairwise(firsts))


def _has_split_numbers(grid: Grid) -> bool:
    """Whether two columns may be the halves of numbers that hold a comma or a space."""
    for at in range(grid.filled_width - 1):
        halves = [row.sep.join(row.cells[at : at + 2]) for row in grid.rows]
        if all(SPLIT_NUMBER.fullmatch(text) for text in halves if text != ","):
            return True
    return False
