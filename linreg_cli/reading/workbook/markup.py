"""What a workbook's XML tells, and the library that reads its cells does not."""

import posixpath
import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

PIECE_BYTES = 1 << 20
AWAITS_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](1|true)|calcOnSave=["'](0|false)""")
# The column and row of a formula whose saved result is 0, and of any cell that holds 0.
ZERO_FORMULA = re.compile(rb"""<c r=["']([A-Z]+)(\d+)[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)<v>0</v>""")
ZERO_VALUE = re.compile(rb"""<c r=["']([A-Z]+)(\d+)["'](?: s=["']\d+["'])?><v>0</v>""")
ARRAY_RANGE = re.compile(rb"""<f t=["']array["'] ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)([\s/][^>]*|)>")
ODS_REPEATS = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d+)""")
ODS_SPAN = re.compile(rb"""number-(rows|columns)-spanned=["'](\d+)""")


class OdsValue(NamedTuple):
    """A filled cell, which may stand for a block of cells that are the same."""

    sheet: int  # from 0
    rows: range  # from 1
    columns: range
    attributes: bytes
    text_bytes: int


def ods_values(archive: ZipFile) -> Iterator[OdsValue]:
    sheet, rows, column = -1, range(1, 1), 1
    for piece in pieces(archive, "content.xml", cut_before=b"<table:"):
        parts = ODS_TAG.split(piece)
        for part, attributes, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            repeats = ODS_REPEATS.search(attributes)
            count = int(repeats[1]) if repeats else 1
            if part == b"-cell":
                if b"value-type" in attributes:
                    size = len(attributes) + len(text) if b"string" in attributes else 0
                    yield OdsValue(sheet, rows, range(column, column + count), attributes, size)
                column += count
            elif part == b"-row":
                rows, column = range(rows.stop, rows.stop + count), 1
            else:
                sheet, rows = sheet + 1, range(1, 1)


def ods_merged_down(archive: ZipFile, wanted_sheet: int) -> dict[tuple[int, int], int]:
    """The row and column of each cell that is merged down one column, and its last row."""
    merged: dict[tuple[int, int], int] = {}
    for sheet, rows, columns, attributes, _ in ods_values(archive):
        if sheet == wanted_sheet and b"rows-spanned" in attributes:
            spans = {way: int(count) for way, count in ODS_SPAN.findall(attributes)}
            if spans.get(b"rows", 1) > 1 and spans.get(b"columns", 1) == 1:
                row = rows.stop - 1
                merged |= {(row, column): row + spans[b"rows"] - 1 for column in columns}
    return merged


def uncalculated_formulas(archive: ZipFile, sheet: str) -> list[tuple[int, int]]:
    """Each one's row and column, from 1.

    A library that cannot calculate saves 0 for each result that it was not given, and asks the
    spreadsheet to calculate. Of an array formula's cells, only the first has the formula.
    """
    cells: list[tuple[int, int]] = []
    in_arrays: dict[int, list[range]] = {}  # by column, from the top: rows
    if AWAITS_CALCULATION.search(archive.read("xl/workbook.xml")):
        for piece in pieces(archive, xlsx_member(archive, sheet), cut_before=b"<c "):
            if b"<f" in piece:
                cells += _places(ZERO_FORMULA, piece)
                for left, top, right, bottom in ARRAY_RANGE.findall(piece):
                    for column in range(column_number(left), column_number(right[:3]) + 1):
                        in_arrays.setdefault(column, []).append(range(int(top), int(bottom) + 1))
            for row, column in _places(ZERO_VALUE, piece) if in_arrays else ():
                arrays = in_arrays.get(column, [])
                above = bisect(arrays, row, key=lambda rows: rows.start)
                if above and row in arrays[above - 1]:
                    cells.append((row, column))
    return sorted(cells)


def _places(cell: re.Pattern[bytes], piece: bytes) -> list[tuple[int, int]]:
    return [(int(row), column_number(letters)) for letters, row in cell.findall(piece)]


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
