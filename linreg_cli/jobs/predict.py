"""The predict job: a prediction and a status for every row, block by block."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

import numpy as np

from linreg_cli.data.arrays import Ints
from linreg_cli.errors import DataError, UsageError
from linreg_cli.model.model import Model
from linreg_cli.model.prediction import STATUSES, Predictions, Predictor
from linreg_cli.options import Predicting, Reading
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.dataset import Data, Dataset
from linreg_cli.reading.source import Block
from linreg_cli.running.passes import LocalPasses, Progress
from linreg_cli.running.workers import local_workers
from linreg_cli.wording import quoted, typed

TYPED = "--at"
R = TypeVar("R")


@contextmanager
def open_predictions(
    model: Model, data: Data, reading: Reading, options: Predicting
) -> Iterator["PredictRun"]:
    with model.open(data, reading) as dataset:
        yield PredictRun(Predictor(model, options), dataset)


class PredictRun:
    def __init__(self, predictor: Predictor, dataset: Dataset) -> None:
        self.predictor, self.dataset = predictor, dataset
        self.counts = np.zeros(len(STATUSES), np.int64)
        self._later_notes: dict[tuple[int, str], None] = {}
        model, encoding = predictor.model, predictor.model.encoding
        needed = [encoding.numbers[at] for at in model.predictors]
        of_weight = [] if predictor.weight is None else encoding.sources(predictor.weight)
        for_intervals = [encoding.numbers[at] for at in of_weight if at not in model.predictors]
        _require_columns(dataset, [*needed, *model.text_columns], for_intervals)
        encoder = model.encoder(dataset, [*needed, *for_intervals])
        self._encoder = replace(encoder, optional=frozenset(for_intervals))

    @property
    def notes(self) -> list[str]:
        return self.dataset.notes(self._encoder.numbers, self._later_notes)

    def blocks(
        self,
        finish: Callable[[Block, Predictions], R],
        jobs: int | None,
        progress: Progress | None = None,
    ) -> Iterator[R]:
        """`finish` also runs on the workers."""

        def work(block: Block) -> tuple[list[str], Ints, R]:
            rows, complete, _ = self._encoder.all_rows(block)
            predictions = self.predictor(rows, complete)
            counts = np.bincount(predictions.status, minlength=len(STATUSES))
            return block.notes, counts, finish(block, predictions)

        inputs = self._encoder.inputs(self.dataset, every_row=True)
        with local_workers(jobs) as workers:
            for file, (notes, counts, result) in LocalPasses(inputs, workers, progress).map(work):
                self.counts += counts
                self._later_notes |= {(file, note): None for note in notes}
                yield result


def _require_columns(dataset: Dataset, needed: list[str], weights: list[str]) -> None:
    """Where there is more to say than that a column is not there."""
    for source in dataset.sources:
        for column in (name for name in weights if name not in source.names):
            raise DataError(
                f"{source.name}: the model is weighted, so a prediction interval needs each row's "
                f"weight. Add the column {quoted(column)}, or use --interval mean instead."
            )
    source = dataset.first
    absent = [typed("--at", f"{name}=VALUE") for name in needed if name not in source.names]
    if absent and source.name == TYPED:
        raise DataError(f"The model needs more values. Add {' '.join(absent)}")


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
