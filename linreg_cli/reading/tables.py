"""The tables that Python callers have, as pandas columns. Each is converted only if it is used."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import is_list_like

from linreg_cli.errors import DataError, UsageError
from linreg_cli.reading.typed import Cells
from linreg_cli.structs import struct
from linreg_cli.wording import counted, quoted


@struct
class Table:
    name: str
    header: list[str]
    index: pd.Index
    own_column: Callable[[int], Any]  # by position, in its library's type

    def column(self, position: int) -> Cells:
        own = self.own_column(position)
        if isinstance(own, ExtensionArray) or (type(own) is np.ndarray and _is_plain(own.dtype)):
            return own
        return _cells(own if isinstance(own, pd.Series) else pd.Series(_pandas(own), copy=False))


def as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        header = [str(name) for name in data.columns.tolist()]
        return Table("the DataFrame", header, data.index, partial(_of_frame, data))
    if isinstance(data, Mapping):
        return _of_columns(data)
    if _is_a(data, "polars", "DataFrame"):
        index = pd.RangeIndex(len(data))
        return Table("the DataFrame", data.columns, index, data.to_series)
    if _is_a(data, "pyarrow", "Table") or _is_a(data, "pyarrow", "RecordBatch"):
        index = pd.RangeIndex(len(data))
        return Table("the table", data.schema.names, index, data.column)
    advice = " Call its collect() first." if _is_a(data, "polars", "LazyFrame") else ""
    raise UsageError(
        "The data must be a path, a DataFrame, an Arrow table or a dict of columns, "
        f"not {type(data).__name__}.{advice}"
    )


def copy_of(frame: pd.DataFrame) -> Table | None:
    """A table that the frame's owner cannot change. None if pandas would share some cells."""
    columns = [_cells(column).copy() for _, column in frame.items()]
    if any(map(_shares_cells, columns)):
        return None
    index = frame.index.copy(deep=True)
    return replace(as_table(frame), index=index, own_column=columns.__getitem__)


def _cells(column: pd.Series) -> Cells:
    return column.values if _is_plain(column.dtype) else column.array


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _shares_cells(copy: Cells) -> bool:
    """Objects are not copied; nor is Arrow's memory, which may be a caller's numpy array."""
    return copy.dtype.type is np.object_ or isinstance(copy.dtype, pd.ArrowDtype)


def _of_frame(frame: pd.DataFrame, position: int) -> pd.Series:
    return frame.iloc[:, position]


def _is_a(value: object, library: str, kind: str) -> bool:
    """Without loading the library: whoever has such a value has loaded it."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def _of_columns(data: Mapping[Any, Any]) -> Table:
    header, columns = [str(name) for name in data], list(data.values())
    for name, column in zip(header, columns, strict=True):
        is_sequence = is_list_like(column, allow_sets=False) and hasattr(column, "__len__")
        if not is_sequence or isinstance(column, Mapping) or getattr(column, "ndim", 1) != 1:
            raise UsageError(f"The dict's {quoted(name)} must be a list or array of one dimension.")
        if len(column) != len(columns[0]):
            raise DataError(
                f"The dict's {quoted(name)} has {counted(len(column), 'value')}, but "
                f"{quoted(header[0])} has {len(columns[0]):,}. Give each column one for each row."
            )
    indexes = [column.index for column in columns if isinstance(column, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise DataError(
            "The dict's Series have different indexes. To match their rows by index, pass "
            "pandas.DataFrame(data) instead."
        )
    index = pd.RangeIndex(len(columns[0]) if columns else 0)
    return Table("the dict", header, index, columns.__getitem__)


def _pandas(column: Any) -> Any:
    if _is_a(column, "polars", "Series"):
        return _from_polars(column)
    if _is_a(column, "pyarrow", "ChunkedArray") or _is_a(column, "pyarrow", "Array"):
        from linreg_cli.reading.arrow import as_pandas

        return as_pandas(column)
    return column


def _from_polars(column: Any) -> Any:
    """Through numpy, since polars' own to_pandas needs pyarrow."""
    pl, dtype = sys.modules["polars"], column.dtype
    if dtype.is_integer() and column.has_nulls() and dtype not in (pl.Int128, pl.UInt128):
        return pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    if dtype in (pl.Int128, pl.UInt128) or (dtype.is_decimal() and not dtype.scale):
        return column.cast(pl.String).to_numpy()  # as levels, they need every digit
    if dtype.is_decimal() or (dtype.is_float() and dtype != pl.Float64):
        return column.cast(pl.String).cast(pl.Float64).to_numpy()  # as they print
    if dtype in (pl.Categorical, pl.Enum, pl.Boolean):
        return pd.Categorical(column.to_numpy())
    if dtype.is_nested():
        return np.array([None if cell is None else str(cell) for cell in column.to_list()], object)
    return column.to_numpy()
