"""Arrow's columns as pandas arrays and as text, with the values that a CSV export would have.

They go through numpy, since a command loads pandas without its support for pyarrow.
"""

import re
from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
from pyarrow import types

from linreg_cli.data.arrays import Flags
from linreg_cli.reading.cells.profiles import DATE, NUMBER, TEXT
from linreg_cli.reading.typed import Cells
from linreg_cli.structs import struct

EXACT_DIGITS = 15  # that a float64 always keeps
NO_FRACTION = re.compile(r"\.0+(?!\d)")  # of a second
MAY_BE_A_FORMULA = re.compile(r"\s*[-+=@\t\r]")


def kind_of(held: Any) -> str | None:
    """Of an Arrow type. None for strings, whose cells must decide."""
    if types.is_dictionary(held):
        return kind_of(held.value_type)
    numbers = (types.is_integer, types.is_floating, types.is_decimal, types.is_duration)
    if any(is_one(held) for is_one in numbers):
        return NUMBER
    if types.is_date(held) or types.is_timestamp(held):
        return DATE
    return TEXT if types.is_boolean(held) or types.is_nested(held) else None


def as_pandas(column: Any) -> Cells:
    """As `to_cells`, but only a dictionary's strings, or booleans, are a category."""
    cells = to_cells(column)
    if isinstance(cells, pd.Categorical) and not types.is_dictionary(column.type):
        return cells if kind_of(column.type) == TEXT else cells.astype(object)
    return pd.Categorical(cells) if types.is_dictionary(column.type) else cells


def to_cells(column: Any) -> Cells:
    column = _plain(column)
    held, kind = column.type, kind_of(column.type)
    is_long_id = types.is_decimal(held) and not held.scale and held.precision > EXACT_DIGITS
    if kind not in (NUMBER, DATE) or is_long_id:
        coded = _as_strings(column).dictionary_encode()
        labels = pd.Index(coded.dictionary.to_pylist(), dtype=object)
        return pd.Categorical.from_codes(coded.indices.fill_null(-1).to_numpy(), labels)
    if types.is_integer(held) and column.null_count:
        gaps = column.is_null().to_numpy(zero_copy_only=False)
        return pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), gaps)
    if types.is_decimal(held) or types.is_float32(held) or types.is_float16(held):
        column = _as_strings(column).cast(pa.float64())  # float32's 0.1 is not 0.10000000149
    values = column.to_numpy(zero_copy_only=False)
    if types.is_duration(held):
        values = values / np.timedelta64(1, "D")
    return pd.Series(values, copy=False).array if kind == DATE else values


def _plain(column: Any) -> Any:
    """In one piece, and without a dictionary."""
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def _as_strings(column: Any) -> Any:
    held = column.type
    if types.is_boolean(held):
        return pa.array(["False", "True"]).take(column.cast(pa.int8()))  # as in a DataFrame
    if types.is_duration(held):
        column = pa.array(np.asarray(to_cells(column)), from_pandas=True)
    elif types.is_float16(held):
        printed = column.to_numpy(zero_copy_only=False).astype(str)
        return pa.array(printed, mask=printed == "nan")
    elif types.is_nested(held) or isinstance(held, pa.BaseExtensionType) or "binary" in str(held):
        return pa.array(map(_object_text, column.to_pylist()), pa.large_string())
    elif types.is_time(held):  # 09:30:00, as in a CSV file
        texts = column.cast(pa.string()).to_pylist()
        return pa.array([text and NO_FRACTION.sub("", text) for text in texts], pa.large_string())
    return column.cast(pa.large_string())


def _object_text(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, list | dict):
        return orjson.dumps(cell, default=str).decode()
    return None if cell is None else str(cell)


def to_texts(column: Any) -> list[str]:
    texts = _as_strings(column := _plain(column)).fill_null("").to_pylist()
    if types.is_timestamp(column.type):
        return NO_FRACTION.sub("", "\n".join(texts)).split("\n") if texts else []
    return texts


@struct
class ArrowRows:
    """A block's `Originals`."""

    columns: list[list[str]]
    worded: list[list[str]]  # those of them that may hold any text

    @staticmethod
    def of(columns: list[Any]) -> "ArrowRows":
        texts = [to_texts(column) for column in columns]
        worded = (at for at, each in enumerate(columns) if kind_of(each.type) not in (NUMBER, DATE))
        return ArrowRows(texts, [texts[at] for at in worded])

    def cells(self, index: int) -> list[str]:
        return [column[index] for column in self.columns]

    def csv_rows(self, sep: str, width: int) -> tuple[list[bytes], Flags]:
        rows = [sep.join(cells) for cells in zip(*self.columns, strict=True)]
        needs_quotes = [
            row.count(sep) != width - 1 or '"' in row or "\n" in row or "\r" in row for row in rows
        ]
        return [row.encode() for row in rows], np.array(needs_quotes, bool)

    def formula_suspects(self) -> list[int]:
        cells = (pair for column in self.worded for pair in enumerate(column))
        return [at for at, cell in cells if MAY_BE_A_FORMULA.match(cell)]
