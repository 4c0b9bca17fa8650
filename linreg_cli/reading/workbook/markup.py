"""What a workbook's XML tells, and the library that reads its cells does not."""

import posixpath
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

PIECE_BYTES = 1 << 20
AWAITS_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
# A formula's column, row and saved result.
FORMULA_CELL = re.compile(
    rb"""<c r=["']([A-Z]+)(\d+)[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)<v>([^<]+)</v>"""
)
ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)([\s/][^>]*|)>")
ODS_REPEATS = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d+)""")
ODS_SPAN = re.compile(rb"""number-(rows|columns)-spanned=["'](\d+)""")


def ods_values(archive: ZipFile) -> Iterator[tuple[int, int, range, bytes]]:
    """Each filled cell's sheet (from 0), row and columns (from 1), and attributes.

    A row or cell may stand for many that are the same. Of such rows, the last is given.
    """
    sheet, row, column = -1, 0, 1
    for piece in pieces(archive, "content.xml"):
        for part, attributes in ODS_TAG.findall(piece):
            repeats = ODS_REPEATS.search(attributes)
            count = int(repeats[1]) if repeats else 1
            if part == b"-cell":
                if b"value-type" in attributes:
                    yield sheet, row, range(column, column + count), attributes
                column += count
            elif part == b"-row":
                row, column = row + count, 1
            else:
                sheet, row = sheet + 1, 0


def ods_merged_down(archive: ZipFile, wanted_sheet: int) -> dict[tuple[int, int], int]:
    """The row and column of each cell that is merged down one column, and its last row."""
    merged: dict[tuple[int, int], int] = {}
    for sheet, row, columns, attributes in ods_values(archive):
        if sheet == wanted_sheet and b"rows-spanned" in attributes:
            spans = {way: int(count) for way, count in ODS_SPAN.findall(attributes)}
            if spans.get(b"rows", 1) > 1 and spans.get(b"columns", 1) == 1:
                merged |= {(row, column): row + spans[b"rows"] - 1 for column in columns}
    return merged


def uncalculated_formulas(archive: ZipFile, sheet: str) -> list[tuple[int, int]]:
    """Each one's row and column, from 1. A library that cannot calculate saves 0 for them all."""
    cells: list[tuple[int, int]] = []
    if AWAITS_CALCULATION.search(archive.read("xl/workbook.xml")):
        for piece in pieces(archive, xlsx_member(archive, sheet), cut_before=b"<c "):
            for letters, row, result in FORMULA_CELL.findall(piece) if b"<f" in piece else ():
                if result != b"0":
                    return []
                cells.append((int(row), column_number(letters)))
    return cells


def xlsx_member(archive: ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = {each.get("name"): each.attrib for each in book.iterfind(".//{*}sheet")}
    [link] = (value for key, value in sheets[sheet].items() if key.endswith("}id"))
    return posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")


def column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def pieces(archive: ZipFile, member: str, cut_before: bytes = b"<") -> Iterator[bytes]:
    with archive.open(member) as xml:
        held = b""
        while piece := xml.read(PIECE_BYTES):
            whole, mark, rest = (held + piece).rpartition(cut_before)
            held = mark + rest if mark else b""
            yield whole if mark else rest
        yield held
