"""The predict job: a prediction and a status for every row, block by block."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Rows
from linreg_cli.encoding.encoder import Encoder, inputs_for
from linreg_cli.errors import DataError, UsageError
from linreg_cli.inference.covariance import t_quantile
from linreg_cli.model.model import Model
from linreg_cli.options import Predicting, Reading
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.dataset import Data, Dataset
from linreg_cli.reading.source import Block
from linreg_cli.running.passes import LocalPasses, Progress
from linreg_cli.running.threads import thread_map
from linreg_cli.terms import functions
from linreg_cli.wording import quoted, typed

STATUSES = ("ok", "extrapolated", "missing", "unseen_level")
OK, EXTRAPOLATED, MISSING, UNSEEN_LEVEL = range(len(STATUSES))
TYPED = "--at"
R = TypeVar("R")


@dataclass(frozen=True)
class Predictions:
    values: Floats  # the prediction, then any lower and upper bound; NaN where there is none
    status: Ints


@dataclass
class Predictor:
    model: Model
    options: Predicting
    dataset: Dataset
    counts: Ints = field(default_factory=lambda: np.zeros(len(STATUSES), np.int64))

    def __post_init__(self) -> None:
        model, encoding = self.model, self.model.encoding
        self.added = [
            "prediction",
            *(["lower", "upper"] if self.options.interval else []),
            "status",
        ]
        self._weight = encoding.weight if self.options.interval == "prediction" else None
        self._sources = list(model.predictors)
        if self._weight is not None and encoding.source(self._weight) not in self._sources:
            self._sources.append(encoding.source(self._weight))
            self._require_weight(encoding.variables[self._weight].column)
        self._numbers = [encoding.numbers[at] for at in self._sources]
        self._encoder = Encoder(encoding, Encoder.places_in(self.dataset))
        self._require_typed([*self._numbers, *self._encoder.texts])
        self._encoder = replace(self._encoder, respell=model.respellers(self.dataset))
        self.dataset.settle(self._numbers, model.measures)
        self.dataset.hold_to({name: model.measures[name] for name in self._numbers})
        self._inputs = inputs_for(
            self.dataset, every_row=True, numbers=self._numbers, texts=self._encoder.texts
        )
        self._t = t_quantile(model.df, 1 - (self.options.level or model.modelling.level))
        self._later_notes: dict[tuple[int, str], None] = {}

    def _require_weight(self, column: str) -> None:
        for source in self.dataset.sources:
            if column not in source.names:
                raise DataError(
                    f"{source.name}: the model is weighted, so a prediction interval needs each "
                    f"row's weight. Add the column {quoted(column)}, or use --interval mean "
                    "instead."
                )

    def _require_typed(self, columns: list[str]) -> None:
        source = self.dataset.first
        absent = [typed("--at", f"{name}=VALUE") for name in columns if name not in source.names]
        if absent and source.name == TYPED:
            raise DataError(f"The model needs more values. Add {' '.join(absent)}")

    @property
    def notes(self) -> list[str]:
        return self.dataset.notes(self._numbers, self._later_notes)

    @property
    def warnings(self) -> list[str]:
        if self.options.interval and (np.isnan(self.model.residual_sd) | np.isnan(self._t)).any():
            return [
                "Intervals are left empty where the fit did not converge or has no standard errors."
            ]
        return []

    def run(
        self,
        finish: Callable[[Block, Predictions], R],
        jobs: int | None,
        progress: Progress | None = None,
    ) -> Iterator[R]:
        """`finish` also runs on the worker threads."""

        def work(block: Block) -> tuple[Block, Ints, R]:
            predictions = self._predict(block)
            return (
                block,
                np.bincount(predictions.status, minlength=len(STATUSES)),
                finish(block, predictions),
            )

        with thread_map(jobs) as mapper:
            for block, counts, result in mapper(
                work, LocalPasses(self._inputs, mapper, progress).blocks()
            ):
                self.counts += counts
                self._later_notes |= {(block.file, note): None for note in block.notes}
                yield result

    def _predict(self, block: Block) -> Predictions:
        model, encoder = self.model, self._encoder
        gaps = encoder.gaps(block, block.numbers[: len(model.predictors)], self._numbers)
        if self.dataset.options.missing == "error":
            encoder.refuse_first_gap(block, gaps)
        complete = ~np.any([np.zeros(len(block), bool), *gaps.values()], axis=0)
        numbers = np.full((len(model.encoding.numbers), len(block)), np.nan)
        numbers[self._sources] = block.numbers
        rows = encoder.derive(encoder.all_rows(block, numbers), complete)
        fits = rows.group.lookup(model.index)
        at = np.flatnonzero(complete & (fits >= 0))
        values = np.full((len(self.added) - 1, len(block)), np.nan)
        status = np.where(complete, UNSEEN_LEVEL, MISSING)
        if len(at):
            some = rows if len(at) == len(block) else rows.take(at).compact()
            values[:, at], status[at] = self._evaluate(some, fits[at])
        return Predictions(values, status)

    def _evaluate(self, rows: Rows, fits: Ints) -> tuple[Floats, Ints]:
        model, interval = self.model, self.options.interval
        found = model.lines.evaluate(rows, fits, with_error=interval is not None)
        outside = found.untied
        for at in model.predictors:
            outside |= (rows.values[at] < model.low[fits, at]) | (
                rows.values[at] > model.high[fits, at]
            )
        status = np.where(outside, EXTRAPOLATED, OK)
        steps = model.encoding.variables[model.encoding.target].steps
        values = [functions.undo(steps, found.fitted)]
        if interval:
            error = found.error
            if interval == "prediction":
                weights = rows.weights(self._weight)
                error = np.hypot(error, model.residual_sd[fits] / np.sqrt(weights))
                error[~(weights > 0)], status[~(weights > 0)] = np.nan, MISSING
            ends = [
                functions.undo(steps, found.fitted + side * self._t[fits] * error)
                for side in (-1, 1)
            ]
            lower, upper = np.minimum(*ends), np.maximum(*ends)
            bounded = (lower <= values[0]) & (values[0] <= upper)  # 1/y has none across zero
            values += [np.where(bounded, end, np.nan) for end in (lower, upper)]
        status[~np.isfinite(values[0])] = EXTRAPOLATED
        return np.where(found.unseen, np.nan, values), np.where(found.unseen, UNSEEN_LEVEL, status)


@contextmanager
def open_predictor(
    model: Model, data: Data, reading: Reading, options: Predicting
) -> Iterator[Predictor]:
    encoding = model.encoding
    wanted = [*encoding.numbers, *Encoder(encoding, []).texts]
    with Dataset(data, model.conventions.added_to(reading), wanted) as dataset:
        yield Predictor(model, options, dataset)


def typed_row(assignments: Sequence[str]) -> TextFile:
    """NAME=VALUE pairs as a file of one row, so that they are read as any other data is."""
    for assignment in assignments:
        if assignment.find("=") < 1:
            raise UsageError(
                f"--at takes NAME=VALUE, as --at size=6.1 does, not {quoted(assignment)}."
            )
    names, _, values = zip(*(each.partition("=") for each in assignments), strict=True)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([names, values])
    return TextFile(TYPED, "utf-8", text.getvalue().encode(errors="replace"))
