"""Which source reads an input: by its type, or by a file's first bytes."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd

from linreg_cli.errors import DataError, UsageError
from linreg_cli.options import Reading
from linreg_cli.reading.csv.source import CsvSource
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.foreign import OLD_OFFICE, PARQUET, ZIP, typed_path
from linreg_cli.reading.frame import FrameSource
from linreg_cli.reading.source import Source
from linreg_cli.reading.tables import Table, as_table
from linreg_cli.wording import printable


class ArrowTable(Protocol):
    """A polars frame is one too."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


OneInput: TypeAlias = (
    str | os.PathLike[str] | pd.DataFrame | ArrowTable | Mapping[str, Any] | TextFile | Table
)


def open_source(
    data: object, options: Reading, wanted: Sequence[str], files: int, share: float
) -> Source:
    """It is one of so many `files`, and may keep this `share` of the usual sample."""
    if isinstance(data, str | os.PathLike):
        path = os.fspath(data)
        if path != "-" and os.path.isdir(path):
            raise DataError(f"{printable(path)} is a folder. {_folder_advice(path)}")
        if is_workbook(path):
            from linreg_cli.reading.workbook.source import WorkbookSource

            return WorkbookSource(path, options, wanted, files=files, share=share)
        if _first_bytes(path).startswith(PARQUET):
            return _parquet(path, options)
        data = TextFile(path, options.encoding, dropped=options.dropped_lines)
    if isinstance(data, TextFile):
        return CsvSource(data, options, wanted, files=files, share=share)
    return FrameSource(as_table(data), options)


def is_workbook(data: object) -> bool:
    if not isinstance(data, str | os.PathLike):
        return False
    path = os.fspath(data)
    return _first_bytes(path).startswith(ZIP + OLD_OFFICE) and not path.lower().endswith(".zip")


def is_text_file(data: object) -> bool:
    """Its source holds nothing open, and so can pass from one process to another."""
    if not isinstance(data, str | os.PathLike):
        return False
    start = _first_bytes(os.fspath(data))
    return bool(start) and not start.startswith(PARQUET) and not is_workbook(data)


def _folder_advice(path: str) -> str:
    for pattern in ("*.parquet", "*.csv", "*/*.parquet", "*/*/*.parquet"):
        if any(Path(path).glob(pattern)):
            return printable(f"Name its files: {typed_path(os.path.normpath(path))}/{pattern}")
    return "Name the files to read."


def _first_bytes(path: str) -> bytes:
    """Of a regular file. Any trouble is left for the reader of text to report."""
    if path != "-" and os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(8)
    return b""


def _parquet(path: str, options: Reading) -> Source:
    if find_spec("pyarrow") is None:
        raise UsageError(
            f"{printable(path)} is a Parquet file, which needs pyarrow. In a clone of linreg, "
            'run: pip install ".[parquet]"'
        )
    from linreg_cli.reading.parquet import ParquetSource

    return ParquetSource(path, options)
