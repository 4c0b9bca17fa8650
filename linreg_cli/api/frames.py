"""A result's tables as DataFrames. An undefined figure is NaN."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from linreg_cli.render.formats import table_rows
from linreg_cli.results import Coefficient, Summary

COEFFICIENT_COLUMNS = pd.Index([each.name for each in fields(Coefficient)])
TEXT = pd.StringDtype(na_value=np.nan)


def table_frame(summary: Summary, table: str, first_figure: str) -> pd.DataFrame:
    header, in_turn = table_rows(summary, table)
    rows = list(in_turn)
    figures = [name for name in header[header.index(first_figure) :] if name not in ("df", "note")]
    columns = {name: [row[at] for row in rows] for at, name in enumerate(header)}
    return pd.DataFrame(columns | {name: np.array(columns[name], float) for name in figures})


def coefficient_frame(coefficients: Sequence[Coefficient]) -> pd.DataFrame:
    """Of one fit. From blocks, since the usual constructor takes a tenth of a small fit's time."""
    terms, *figures = zip(*(vars(each).values() for each in coefficients), strict=True)
    places = np.arange(len(COEFFICIENT_COLUMNS))
    blocks = [(pd.array(terms, TEXT), places[:1]), (np.array(figures, float), places[1:])]
    index = pd.RangeIndex(len(terms))
    return create_dataframe_from_blocks(blocks, index, COEFFICIENT_COLUMNS.copy())
