"""A result, from data or from a saved model."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from linreg_cli.api.fit_result import FitResult
from linreg_cli.files.outputs import PathLike
from linreg_cli.jobs.fit import run_fit
from linreg_cli.options import (
    FIT_GROUPS,
    Descent,
    FitOptions,
    require,
    sort_keywords,
)
from linreg_cli.reading.dataset import Data
from linreg_cli.reading.tables import Table, copy_of
from linreg_cli.render.residual_rows import ResidualFrame

MOST_COPIED_CELLS, MOST_COPIED_COLUMNS = 50_000, 50


def fit(
    data: Data,
    y: str,
    x: str | Sequence[str] | None = None,
    *,
    residuals: bool = False,
    **options: Any,
) -> FitResult:
    """Fit a path, a pandas or polars frame, an Arrow table, a dict of columns, or a list of them.

    The options are those of `linreg fit`, as keywords: `weights="n"`, `by="shop"`, `cv=10`,
    `no_intercept=True`, `learning_rate=0.01`, `na=["-999"]`. With `residuals=True`, the result
    keeps each row's residual and influence.
    """
    keywords = {"y": y, "x": x, **options}
    groups = sort_keywords(keywords, FIT_GROUPS)
    require(isinstance(residuals, bool), "residuals", residuals, "True or False in Python")
    row_sink = ResidualFrame() if residuals else None
    asked = FitOptions(*groups)
    # Pictures need the trace, which is short unless each group runs thousands of epochs.
    keep_trace = not asked.modelling.by or asked.descent == Descent()
    copy = _own_copy(data)
    source = data if copy is None else copy
    run = run_fit(
        source, asked, keep_trace=keep_trace, row_sink=row_sink, owns_data=copy is not None
    )
    run.require_fit()
    inputs = data if isinstance(data, list | tuple) else [data]
    paths = [os.path.abspath(each) for each in inputs if isinstance(each, str | os.PathLike)]
    index = data.index if isinstance(data, pd.DataFrame) else None
    typed = ", ".join(f"{name}={value!r}" for name, value in keywords.items() if value is not None)
    kept_rows = row_sink.frame(index) if row_sink else None
    return FitResult(run, paths, kept_rows, call=f"linreg_cli.fit(data, {typed})")


def _own_copy(data: Data) -> Table | None:
    """A small frame costs less to copy than to pass over again, which many callers never need."""
    if not isinstance(data, pd.DataFrame):
        return None
    rows, columns = data.shape
    is_small = columns <= MOST_COPIED_COLUMNS and rows * columns <= MOST_COPIED_CELLS
    return copy_of(data) if is_small else None


def load(path: PathLike) -> FitResult:
    """Open a model that `FitResult.save` or `linreg fit --save` wrote."""
    from linreg_cli.model.saved.file import load_model

    return FitResult(load_model(path))
