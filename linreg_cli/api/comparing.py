"""Fits side by side."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import orjson
import pandas as pd

from linreg_cli.api.fit_result import FitResult
from linreg_cli.api.fitting import load
from linreg_cli.errors import UsageError
from linreg_cli.files.outputs import PathLike
from linreg_cli.jobs.compare import names_of, run_compare
from linreg_cli.render import formats, html, latex, markdown, terminal
from linreg_cli.render.pages.compare import compare_page, compare_rows
from linreg_cli.render.pages.parts import warnings_part
from linreg_cli.results import (
    Comparison,
)

Comparable = FitResult | PathLike


def compare(
    *fits: Comparable | Sequence[Comparable] | Mapping[str, Comparable],
) -> "ComparisonResult":
    """Set fits or saved models side by side: `compare(a, b)`, or `compare({"short": a, ...})`."""
    given: Any = fits[0] if len(fits) == 1 and isinstance(fits[0], Mapping | list | tuple) else fits
    each_one = list(given.values() if isinstance(given, Mapping) else given)
    for each in each_one:
        if not isinstance(each, FitResult | str | os.PathLike):
            raise UsageError(f"compare takes fits and models' paths, not {type(each).__name__}.")
    names = (
        [*map(str, given)]
        if isinstance(given, Mapping)
        else names_of(
            [f"({at})" if isinstance(each, FitResult) else each for at, each in enumerate(given, 1)]
        )
    )
    models = [(each if isinstance(each, FitResult) else load(each))._model for each in each_one]
    return ComparisonResult(run_compare(dict(zip(names, models, strict=True))))


class ComparisonResult:
    """Fits side by side. It prints as `linreg compare` does."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._page = comparison, compare_page(comparison)
        self.nested, self.notes = comparison.nested, comparison.notes
        self.warnings = comparison.warnings

    @cached_property
    def table(self) -> pd.DataFrame:
        """With the columns of `--format csv`."""
        header, rows = compare_rows(self._comparison)
        return pd.DataFrame(rows, columns=header)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return orjson.loads(formats.as_json(self._comparison))

    def to_markdown(self) -> str:
        return markdown.as_markdown(self._page)

    def to_latex(self) -> str:
        return latex.as_latex(self._page)

    def __repr__(self) -> str:
        return terminal.as_text(self._page + warnings_part(self.warnings))

    def _repr_html_(self) -> str:
        return html.for_a_notebook(self._page + warnings_part(self.warnings))
