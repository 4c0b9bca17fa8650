"""A result's tables as DataFrames. An undefined figure is NaN."""

from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.internals import create_dataframe_from_blocks

from linreg_cli.data.arrays import Floats
from linreg_cli.render.formats import table_rows
from linreg_cli.results import Coefficient, Summary


def table_frame(summary: Summary, table: str, first_figure: str) -> pd.DataFrame:
    header, in_turn = table_rows(summary, table)
    rows = list(in_turn)
    figures = [name for name in header[header.index(first_figure) :] if name not in ("df", "note")]
    columns = {name: [row[at] for row in rows] for at, name in enumerate(header)}
    return pd.DataFrame(columns | {name: np.array(columns[name], float) for name in figures})


def coefficient_frame(terms: Iterable[str], figures: Floats) -> pd.DataFrame:
    """Of one fit. From blocks, since the usual constructor takes a tenth of a small fit's time."""
    names, index, columns = _labels(tuple(terms))
    places = np.arange(len(columns))
    blocks = [(names.copy(), places[:1]), (figures, places[1:])]
    return create_dataframe_from_blocks(blocks, index.view(), columns.view())


@lru_cache(maxsize=1)
def _labels(terms: tuple[str, ...]) -> tuple[ExtensionArray, pd.Index, pd.Index]:
    """A loop of fits has the same ones each time."""
    columns = pd.Index([each.name for each in fields(Coefficient)])
    return pd.array(terms, pd.StringDtype(na_value=np.nan)), pd.RangeIndex(len(terms)), columns
