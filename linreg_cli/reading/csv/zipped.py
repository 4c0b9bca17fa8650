"""The one table in a zip archive."""

import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from linreg_cli.errors import DataError
from linreg_cli.reading.csv.archives import PIECE_BYTES, as_file
from linreg_cli.reading.foreign import PIPED_IN, typed_path
from linreg_cli.wording import listed, printable, quoted

LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|(Thumbs\.db|desktop\.ini)$)|/$", re.I)
PAPERS = re.compile(
    r"(^|/)(read_?me|licen[cs]e|copying|citation)(\.txt)?$"
    r"|\.(md|rst|pdf|html?|docx?|rtf|png|jpe?g|names)$",
    re.I,
)
ENCRYPTED = 1  # among a member's flag bits


def only_table(stored: IO[bytes], path: str) -> tuple[IO[bytes], str, list[str]]:
    """Its bytes, its name, and any note. Reading may raise any of `archives.DAMAGE`."""
    name = printable(path)
    try:
        archive = ZipFile(stored)
    except (BadZipFile, NotImplementedError, UnicodeError) as error:
        raise EOFError(error) from None
    files = [each for each in archive.infolist() if not LITTER.search(each.filename)]
    tables = [each for each in files if not PAPERS.search(each.filename)]
    if not tables:
        raise DataError(f"{name} is a zip archive that holds no table.")
    if len(tables) > 1:
        raise DataError(
            f"{name} holds several files: {listed([quoted(each.filename) for each in tables])}. "
            f"{_advice(path, [each.filename for each in tables])}"
        )
    [table] = tables
    if table.flag_bits & ENCRYPTED:
        raise DataError(f"{name} has a password. Unpack it first.")
    notes = [f"Read {quoted(table.filename)}, the archive's one table."] if files[1:] else []
    return as_file(_pieces(archive, table, name)), table.filename, notes


def _advice(path: str, members: list[str]) -> str:
    texts = [each for each in members if PurePosixPath(each).suffix.lower() in (".csv", ".tsv")]
    archive = typed_path(path)
    if not texts:
        return printable(f"Unpack it, and name the one to read: unzip {archive}")
    pattern = shlex.quote(re.sub(r"[\[*?]|^-", r"[\g<0>]", texts[0]))  # unzip has wildcards
    return printable(f"Pipe one in: unzip -p {archive} {pattern} {PIPED_IN}")


def _pieces(archive: ZipFile, table: ZipInfo, name: str) -> Iterator[bytes]:
    try:
        with archive.open(table) as member:
            yield from iter(lambda: member.read(PIECE_BYTES), b"")
    except (BadZipFile, ValueError) as error:
        raise EOFError(error) from None
    except NotImplementedError:
        raise DataError(
            f"{name} is packed in a way that linreg cannot read. Unpack it first."
        ) from None
