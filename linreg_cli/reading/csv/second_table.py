"""A second table below the first: a title or an empty line, a header, and more rows of numbers."""

from collections.abc import Collection, Iterable

from linreg_cli.data.arrays import Flags
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.profiles import is_value
from linreg_cli.reading.cells.shapes import shape_of
from linreg_cli.reading.csv.head import YEAR, is_years
from linreg_cli.reading.csv.records import Records

MOST_TITLES = 8  # lines between one table's last row and the next one's first


def find_second_table(
    records: Records,
    suspects: Iterable[int],
    repeats_top: Flags,
    numeric: Collection[int],
    gaps: Gaps,
) -> tuple[int, int] | None:
    """The first and last record of its titles and header, if they are at one of the suspects.

    `repeats_top` marks copies of the lines above the first table, as `cat` leaves them.
    """

    def is_numberless(at: int) -> bool:
        cells = _filled(records, at)
        values = [is_value(shape_of(cell)) for cell in cells]
        is_a_title = len(cells) == 1 and len(numeric) > 1 and YEAR.fullmatch(cells[0]) is not None
        return repeats_top[at] or not any(values) or is_years(cells) or is_a_title

    def is_header(at: int) -> bool:
        names = [cell for cell in _filled(records, at) if not gaps.in_numbers(cell)]
        return len(set(names)) == len(names) >= max(2, records.widths[at] - 1)

    def has_names_for_numbers(at: int) -> bool:
        """Several: one word among numbers is just a bad cell."""
        cells = (cell.strip() for i, cell in enumerate(records.cells(at)) if i in numeric)
        words = {cell for cell in cells if not gaps.in_numbers(cell) and cell[0].isalpha()}
        return len(words) == len(numeric) > 1

    for at in filter(is_numberless, suspects):
        first = last = at
        while first > max(0, at - MOST_TITLES) and is_numberless(first - 1):
            first -= 1
        while last < min(len(records) - 1, at + MOST_TITLES) and is_numberless(last + 1):
            last += 1
        has_rows = last + 1 < len(records) and not is_numberless(last + 1)
        own = [each for each in range(first, last + 1) if not repeats_top[each]]
        if not has_rows or not own or not any(map(is_header, range(first, last + 1))):
            continue
        # Rows with gaps above a repeated header are still rows, unless they stand apart.
        for start in range(first, own[-1] + 1):
            if _stands_apart(records, start) or (start in own and has_names_for_numbers(start)):
                return start, last
    return None


def _filled(records: Records, at: int) -> list[str]:
    return [cell for cell in map(str.strip, records.cells(at)) if cell]


def _stands_apart(records: Records, at: int) -> bool:
    """By an empty line, or by its number of cells."""
    if at == 0:
        return False
    next_line = records.lines[at - 1] + 1 + records.raw(at - 1).count(b"\n")
    return records.lines[at] > next_line or records.widths[at] != records.widths[at - 1]
