"""What `fit` and `load` return: a fit's tables, predictions and pictures."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import orjson
import pandas as pd
from pandas.api.types import is_list_like

from linreg_cli.api.frames import coefficient_frame, table_frame
from linreg_cli.errors import UsageError
from linreg_cli.files.outputs import PathLike, check_outputs, check_report_name, write_file
from linreg_cli.group_labels import group_levels
from linreg_cli.jobs.predict import combinations, open_predictions
from linreg_cli.jobs.score import run_score
from linreg_cli.model.covariance import coefficient_covariances
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.model import Model
from linreg_cli.model.prediction import STATUSES
from linreg_cli.options import (
    Predicting,
    Reading,
    Threads,
    Workers,
    panel_names,
    require,
    sort_keywords,
)
from linreg_cli.reading.dataset import Data
from linreg_cli.render import formats, html, terminal
from linreg_cli.render.cells import moments
from linreg_cli.render.document import Page
from linreg_cli.render.pages.fit import fit_page
from linreg_cli.render.pages.parts import warnings_part
from linreg_cli.results import (
    Figures,
    Finding,
    Fit,
    RowCounts,
    Summary,
    by_columns,
    good_fits,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from linreg_cli.scenes.scene import Scene


def _warn(messages: Sequence[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


class FitResult:
    """A fit, or with `by` a fit for each group. An undefined value is None, or NaN in a frame."""

    def __init__(
        self,
        source: FitRun | Model,
        inputs: Sequence[str] = (),
        residuals: pd.DataFrame | None = None,
        call: str = "",
    ) -> None:
        self._source, self._inputs = source, inputs
        self._residuals, self._call = residuals, call

    @cached_property
    def summary(self) -> Summary:
        """Made on first use, as the model is: many fits are read only for their coefficients."""
        return self._source.summary

    @property
    def _model(self) -> Model:
        return self._source if isinstance(self._source, Model) else self._source.model

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient, with the columns of `--format csv`."""
        if isinstance(self._source, FitRun) and not self._source.plan.by:
            return coefficient_frame(*self._source.coefficients())
        return table_frame(self.summary, "coefficients", first_figure="estimate")

    @cached_property
    def covariance(self) -> pd.DataFrame:
        """Of the coefficients, with the fit's kind of errors. With `by`, indexed by group too."""
        fits, by, frames = good_fits(self.summary), by_columns(self.summary), []
        if any(each.penalty for _, each in fits):
            raise UsageError("A penalised fit has no standard errors, and so no covariance.")
        for (_, each), matrix in zip(fits, coefficient_covariances(self._model), strict=True):
            terms = [coefficient.term for coefficient in each.coefficients]
            frames.append(pd.DataFrame(matrix, index=terms, columns=terms))
        if not by:
            return frames[0]
        stacked = pd.concat(frames, keys=list(self.groups), names=[*by, "term"])
        if len(by) > 1:  # pandas warns on looking up several keys in an unsorted index
            return stacked.sort_index(level=list(range(len(by))), sort_remaining=False)
        return stacked

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A row for each `test`, with the JSON's keys as columns."""
        return table_frame(self.summary, "tests", first_figure="f")

    @cached_property
    def anova(self) -> pd.DataFrame:
        """With `anova=True`, a row for each term."""
        return table_frame(self.summary, "anova", first_figure="ss")

    @cached_property
    def groups(self) -> dict[str | tuple[str, ...], Fit]:
        """With `by`, each fitted group's result, whose fields are the keys of the JSON.

        The key is the group's level, or with several columns a tuple of them.
        """
        columns = len(by_columns(self.summary))
        return {
            label if columns == 1 else tuple(group_levels(label, columns)): each
            for label, each in good_fits(self.summary)
            if label is not None
        }

    @property
    def bases(self) -> dict[str, str]:
        """For each category, the level that its coefficients are measured from."""
        return self._only("bases").bases

    @property
    def metrics(self) -> Figures:
        return self._only("metrics").metrics

    @property
    def diagnostics(self) -> Figures:
        return self._only("diagnostics").diagnostics

    @property
    def validation(self) -> dict[str, Any] | None:
        validated = self._only("validation").validation
        return None if validated is None else dict(vars(validated))

    @property
    def penalty(self) -> dict[str, Any] | None:
        penalty = self._only("penalty").penalty
        return None if penalty is None else dict(vars(penalty))

    @property
    def huber(self) -> dict[str, Any] | None:
        """With `loss="huber"`: its threshold, and the rows that it trusted least."""
        huber = self._only("huber").huber
        return None if huber is None else asdict(huber)

    @property
    def findings(self) -> list[Finding]:
        return self._only("findings").findings

    @property
    def rows(self) -> RowCounts:
        return self.summary.rows

    @property
    def notes(self) -> list[str]:
        return self.summary.notes

    @property
    def warnings(self) -> list[str]:
        return self.summary.warnings

    @property
    def residuals(self) -> pd.DataFrame:
        """A row for each row that was used, with the columns of `--residuals`."""
        if self._residuals is None:
            raise UsageError(
                "The rows were not kept. Use fit(..., residuals=True), or for new rows "
                "predict(data, residuals=True)."
            )
        return self._residuals

    def predict(
        self,
        data: Data | None = None,
        interval: Literal["prediction", "mean"] | None = None,
        level: float | None = None,
        *,
        residuals: bool = False,
        solve: str | None = None,
        at: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The columns that `linreg predict` adds, with a row for each row of `data`.

        In place of `data`, `at={"size": [50, 80], "town": "Ely"}` gives a row for each
        combination, which the result has as its index.
        """
        reading, threads = sort_keywords(options, (Reading, Threads))
        asked = Predicting(interval=interval, level=level, residuals=residuals, solve=solve)
        if data is None and isinstance(at, Mapping) and at:
            values = {name: list(v) if is_list_like(v) else [v] for name, v in at.items()}
            grid = pd.DataFrame(combinations(values, asked), columns=list(values))
            data = grid.set_index(list(values), drop=False)
        elif data is None or at is not None:
            raise UsageError('Give either data, or at={"NAME": VALUE} with each predictor.')
        with open_predictions(self._model, data, reading, asked) as run:
            added = run.predictor.columns
            blocks = list(run.blocks(lambda _, predictions: predictions, threads.jobs))
        _warn(run.predictor.warnings)
        figures = np.hstack([np.empty((len(added) - 1, 0)), *(b.values for b in blocks)])
        if run.predictor.gives_dates:
            figures = moments(figures)
        status = np.array(STATUSES)[np.hstack([np.empty(0, int), *(b.status for b in blocks)])]
        index = data.index if isinstance(data, pd.DataFrame) else None
        return pd.DataFrame(dict(zip(added, [*figures, status], strict=True)), index=index)

    def score(self, data: Data, **options: Any) -> Figures:
        """`r2`, `mse`, `rmse` and `mae` on other data."""
        score = run_score(self._model, data, *sort_keywords(options, (Reading, Workers)))
        _warn(score.warnings)
        return score.metrics

    def save(self, path: PathLike) -> None:
        from linreg_cli.model.saved.file import save_model

        check_outputs({"save()": path}, self._inputs)
        save_model(self._model, path)

    def explain(self) -> str:
        """The sentences of `--explain`."""
        from linreg_cli.render.explanation.page import explanation_page

        return terminal.as_text(explanation_page(self._model))

    def plot(self, panels: str | Sequence[str] = ()) -> "Figure":
        """What `--plot-file` draws, as a matplotlib figure."""
        from linreg_cli.render.pictures.figure import figure_of

        return figure_of(self._scene, panel_names(panels))

    def report(
        self, path: PathLike, *, panels: str | Sequence[str] = (), title: str | None = None
    ) -> None:
        """Write the HTML page of `--report`."""
        from linreg_cli.render.report import report_html

        require(isinstance(title, str | None), "title", title, "text")
        check_report_name(path, for_a_picture="plot().savefig(path)")
        check_outputs({"report()": path}, self._inputs)
        page = report_html([self._scene], panel_names(panels), self._call, None, title)
        write_file(path, page.encode())

    @cached_property
    def _scene(self) -> "Scene":
        from linreg_cli.scenes.build import scene_of

        if isinstance(self._source, Model):
            raise UsageError("A saved model holds no rows to draw. Use the result of fit().")
        if self._source.estimate.descent.trace is None:
            raise UsageError(
                "With by and options of descent, the epochs are not kept for drawing. "
                "Leave one of them out, or run linreg fit with --plot-file or --report."
            )
        scene = scene_of(self._source)
        assert scene is not None  # some group was fitted
        return scene

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return orjson.loads(formats.as_json(self.summary))

    def __repr__(self) -> str:
        return terminal.as_text(self._page())

    def _repr_html_(self) -> str:
        return html.for_a_notebook(self._page())

    def _page(self) -> Page:
        page = fit_page(self.summary, to_unfold="The result's coefficients list them.")
        return page + warnings_part(self.warnings)

    def _only(self, what: str) -> Fit:
        if not isinstance(self.summary, Fit):
            raise UsageError(f"Each group has its own {what}: use result.groups[label].{what}.")
        return self.summary
