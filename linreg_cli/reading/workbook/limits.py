"""Refuse a workbook that would fill the memory, before it is loaded.

The library holds a sheet as a full grid, so two cells far apart cost as much as all between them.
"""

import re
from zipfile import ZipFile

from linreg_cli.errors import DataError
from linreg_cli.reading.workbook.markup import column_number, ods_values, pieces, xlsx_member

MOST_BYTES = 512 << 20  # unpacked
MOST_CELLS = 25_000_000  # from A1 to the last row and column that have a value

# A cell that closes itself has only a format.
XLSX_CELL = re.compile(rb""" r=["']([A-Za-z]+)(\d+)[^>]*+(?<!/)>""")


def require_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise DataError(
            f"{name} unpacks to {size >> 20:,} MiB, and the limit for a workbook is "
            f"{MOST_BYTES >> 20} MiB. Save the sheet as CSV, which has no limit."
        )


def require_extent(rows: int, columns: int, name: str) -> None:
    if rows * columns > MOST_CELLS:
        raise DataError(
            f"{name} has a sheet whose values reach row {rows:,} and column {columns:,}, and the "
            f"limit is {MOST_CELLS:,} cells. Delete any stray cells far from the table, or save "
            "the sheet as CSV."
        )


def check_xlsx_sheet(archive: ZipFile, sheet: str, name: str) -> None:
    rows = columns = 0
    for piece in pieces(archive, xlsx_member(archive, sheet)):
        if cells := XLSX_CELL.findall(piece):
            letters, digits = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(digits)))
            columns = max(columns, *map(column_number, set(letters)))
            require_extent(rows, columns, name)


def check_ods(archive: ZipFile, name: str) -> None:
    """All its sheets are loaded at once."""
    widths: dict[int, int] = {}
    for sheet, row, columns, _ in ods_values(archive):
        widths[sheet] = max(widths.get(sheet, 0), columns.stop - 1)
        require_extent(row, widths[sheet], name)
