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
SHARED_STRINGS = "xl/sharedstrings.xml"
SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
SHARED_CELL = re.compile(rb""" t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")
SHARED_CELL_BYTES = len('<c t="s"><v>0</v></c>')


def require_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise DataError(
            f"{name} unpacks to {size >> 20:,} MiB, and the limit for a workbook is "
            f"{MOST_BYTES >> 20} MiB. Save the sheet as CSV, which has no limit."
        )


def require_text_size(size: int, name: str) -> None:
    """A workbook stores a text once, however many cells repeat it."""
    if size > MOST_BYTES:
        raise DataError(
            f"{name} has cells whose text comes to over {MOST_BYTES >> 20} MiB, the limit for a "
            "workbook. Delete any long text that its cells repeat, or save the sheet as CSV."
        )


def require_extent(rows: int, columns: int, name: str) -> None:
    if rows * columns > MOST_CELLS:
        raise DataError(
            f"{name} has a sheet whose values reach row {rows:,} and column {columns:,}, and the "
            f"limit is {MOST_CELLS:,} cells. Delete any stray cells far from the table, or save "
            "the sheet as CSV."
        )


def check_xlsx_sheet(archive: ZipFile, sheet: str, name: str) -> None:
    member = xlsx_member(archive, sheet)
    _check_shared_strings(archive, member, name)
    rows = columns = 0
    for piece in pieces(archive, member):
        if cells := XLSX_CELL.findall(piece):
            letters, digits = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(digits)))
            columns = max(columns, *map(column_number, set(letters)))
            require_extent(rows, columns, name)


def _check_shared_strings(archive: ZipFile, member: str, name: str) -> None:
    sizes, total = _shared_string_sizes(archive), 0
    if max(sizes) * (archive.getinfo(member).file_size // SHARED_CELL_BYTES) <= MOST_BYTES:
        return
    for piece in pieces(archive, member, cut_before=b" t="):
        total += sum(sizes[at] for at in map(int, SHARED_CELL.findall(piece)) if at < len(sizes))
        require_text_size(total, name)


def _shared_string_sizes(archive: ZipFile) -> list[int]:
    """In bytes, with their markup."""
    sizes = [0]  # of what comes before the first
    for member in (each for each in archive.namelist() if each.lower() == SHARED_STRINGS):
        for piece in pieces(archive, member):
            rest_of_last, *later = map(len, SHARED_STRING.split(piece))
            sizes[-1] += rest_of_last
            sizes += later
    return sizes[1:] or [0]


def check_ods(archive: ZipFile, name: str) -> None:
    """All its sheets are loaded at once."""
    widths: dict[int, int] = {}
    text = 0
    for sheet, rows, columns, _, text_bytes in ods_values(archive):
        widths[sheet] = max(widths.get(sheet, 0), columns.stop - 1)
        require_extent(rows.stop - 1, widths[sheet], name)
        if text_bytes:
            require_text_size(text := text + text_bytes * len(rows) * len(columns), name)
