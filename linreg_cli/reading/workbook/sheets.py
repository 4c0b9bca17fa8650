"""Open a workbook, and load one of its sheets."""

import os
import zlib
from contextlib import ExitStack
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from linreg_cli.errors import DataError
from linreg_cli.reading.foreign import ZIP
from linreg_cli.reading.names import loose
from linreg_cli.reading.workbook import limits
from linreg_cli.reading.workbook.markup import ods_merged_down, uncalculated_formulas
from linreg_cli.structs import struct
from linreg_cli.wording import listed, printable, quoted

DAMAGE = (CalamineError, BadZipFile, ParseError, zlib.error, EOFError, OSError)
MALFORMED = (KeyError, ValueError, RuntimeError)  # a part is missing, or zipfile cannot unpack it
ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"


@struct
class Sheet:
    """Rows and columns count from 1, as the spreadsheet shows them."""

    cells: CalamineSheet
    notes: list[str]  # on which sheet it is, if there was a choice
    merged_down: dict[tuple[int, int], int]  # a merged cell's row and column, and its last row
    uncalculated: list[tuple[int, int]]  # the row and column of formulas with no true result


def load_sheet(path: str, wanted: str | None) -> Sheet:
    name = printable(path)
    try:
        with ExitStack() as files:
            stored = files.enter_context(open(path, "rb"))
            limits.require_size(os.path.getsize(path), name)
            archive = files.enter_context(ZipFile(path)) if stored.read(4) in ZIP else None
            is_xlsx = archive is not None and _is_xlsx(archive, name)
            xlsx, ods = (archive, None) if is_xlsx else (None, archive)
            if ods:
                limits.check_ods(ods, name)
            stored.seek(0)
            book = files.enter_context(CalamineWorkbook.from_filelike(stored))
            return _load(book, wanted, name, xlsx=xlsx, ods=ods)
    except DataError:
        raise  # ours is a ValueError too
    except PasswordError:
        raise DataError(f"{name} has a password. Save a copy without one.") from None
    except BaseException as error:
        # The library's panics have no class to import.
        if not isinstance(error, DAMAGE + MALFORMED) and type(error).__name__ != "PanicException":
            raise
        raise DataError(
            f"{name} is not a workbook, or is cut off or damaged ({printable(str(error))}). "
            "Copy it again, or save the sheet as CSV."
        ) from None


def _is_xlsx(archive: ZipFile, name: str) -> bool:
    """Otherwise it is an .ods file; any other archive is refused."""
    members = archive.namelist()
    if "xl/workbook.bin" in members:
        raise DataError(f"{name} is a binary workbook. Save it as .xlsx or CSV.")
    is_xlsx = "xl/workbook.xml" in members
    if not is_xlsx and not ("mimetype" in members and _is_ods(archive)):
        raise DataError(
            f"{name} is a document or a zip archive, not a workbook. Export the table as CSV, "
            "or end an archive's name with .zip to have it unpacked."
        )
    limits.require_size(sum(member.file_size for member in archive.infolist()), name)
    return is_xlsx


def _is_ods(archive: ZipFile) -> bool:
    with archive.open("mimetype") as stated:
        return stated.read(len(ODS_TYPE)) == ODS_TYPE


def _load(
    book: CalamineWorkbook, wanted: str | None, name: str, xlsx: ZipFile | None, ods: ZipFile | None
) -> Sheet:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if not names:
        raise DataError(f"{name} has no sheet of cells.")
    shown = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible] or names
    for chosen in shown if wanted is None else [_named(wanted, names, name)]:
        if xlsx:
            limits.check_xlsx_sheet(xlsx, chosen, name)
        cells = book.get_sheet_by_name(chosen, load_merged_cells=not ods)
        if cells.start:  # it has a value
            break
    notes = []
    if wanted is None and names[1:]:
        others = listed([quoted(each) for each in names if each != chosen], last="or")
        notes = [f"Read the sheet {quoted(chosen)}, not {others} (--sheet)."]
    if ods:
        merged_down = ods_merged_down(ods, book.sheet_names.index(chosen))
    else:
        merged_down = {
            (top + 1, left + 1): bottom + 1
            for (top, left), (bottom, right) in cells.merged_cell_ranges
            if left == right and top < bottom
        }
    return Sheet(cells, notes, merged_down, uncalculated_formulas(xlsx, chosen) if xlsx else [])


def _named(wanted: str, names: list[str], name: str) -> str:
    found = [wanted] if wanted in names else [n for n in names if loose(n) == loose(wanted)]
    if len(found) != 1:
        raise DataError(
            f"{name} has no sheet {quoted(wanted)}. It has {listed([*map(quoted, names)], 20)}."
        )
    return found[0]
