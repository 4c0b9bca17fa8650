"""The predict job: a prediction and a status for every row, block by block."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import TypeVar

import numpy as np

from linreg_cli.data.arrays import Ints
from linreg_cli.errors import DataError, UsageError
from linreg_cli.model.model import Model
from linreg_cli.model.prediction import STATUSES, Predictions, Predictor
from linreg_cli.options import Predicting, Reading
from linreg_cli.reading.cells.profiles import NUMBER
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.dataset import UNRECORDED, Data, Dataset
from linreg_cli.reading.names import loose
from linreg_cli.reading.source import Block
from linreg_cli.running.passes import LocalPasses, Progress
from linreg_cli.running.workers import local_workers
from linreg_cli.wording import quoted, typed

TYPED = "--at"
MOST_TYPED_ROWS = 100_000
LIST_OF_NUMBERS = re.compile(r"-?[0-9.]+(, ?-?[0-9.]+)+")
THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?")
R = TypeVar("R")


@contextmanager
def open_predictions(
    model: Model, data: Data, reading: Reading, options: Predicting
) -> Iterator["PredictRun"]:
    if options.solve is None:
        predictor = Predictor(model, options)
    else:
        # SciPy's root finders are slow to load.
        from linreg_cli.model.backwards.solver import Solver

        predictor = Solver(model, options)
    with model.open(data, reading) as dataset:
        yield PredictRun(predictor, dataset)


class PredictRun:
    def __init__(self, predictor: Predictor, dataset: Dataset) -> None:
        self.predictor, self.dataset = predictor, dataset
        self.counts = np.zeros(len(STATUSES), np.int64)
        self._later_notes: dict[tuple[int, str], None] = {}
        model, encoding = predictor.model, predictor.model.encoding
        needed = [encoding.numbers[at] for at in predictor.needed]
        optional = [encoding.numbers[at] for at in predictor.optional]
        _require_columns(dataset, predictor)
        encoder = model.encoder(dataset, [*needed, *optional], predictor.text_columns)
        self._encoder = replace(encoder, optional=frozenset(optional), needs_target=False)

    @property
    def notes(self) -> list[str]:
        read = self.dataset.notes(self._encoder.numbers, self._later_notes)
        return [*read, *self.predictor.notes]

    @property
    def warnings(self) -> list[str]:
        return [*self._unused_values(), *self.predictor.warnings]

    def _unused_values(self) -> Iterator[str]:
        """A file may have columns to spare, but a name that was typed was meant to count."""
        source, encoder = self.dataset.first, self._encoder
        if source.name != TYPED:
            return
        used = {loose(name) for name in (*encoder.numbers, *encoder.texts)}
        for name in source.names.columns:
            if loose(name) not in used:
                yield f"The prediction does not use {quoted(name)}, so its --at changes nothing."

    def blocks(
        self,
        finish: Callable[[Block, Predictions], R],
        jobs: int | None,
        progress: Progress | None = None,
    ) -> Iterator[R]:
        """`finish` also runs on the workers."""

        @np.errstate(all="ignore")  # what is undefined is NaN, and has a status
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


def _require_columns(dataset: Dataset, predictor: Predictor) -> None:
    """Where there is more to say than that a column is not there."""
    options, encoding = predictor.options, predictor.model.encoding
    of_target = [encoding.numbers[at] for at in encoding.sources(encoding.target)]
    wanted = [encoding.numbers[at] for at in (*predictor.needed, *predictor.optional)]
    weights = [encoding.numbers[at] for at in predictor.optional]
    weights = [name for name in weights if not (options.residuals and name in of_target)]
    for source in dataset.sources:
        for column in (name for name in weights if name not in source.names):
            needs, way_out = "a prediction interval", "use --interval mean instead"
            if options.residuals:
                needs, way_out = "z", "leave out --residuals"
            raise DataError(
                f"{source.name}: the model is weighted, so {needs} needs each row's "
                f"weight. Add the column {quoted(column)}, or {way_out}."
            )
        absent = [name for name in (*wanted, *predictor.text_columns) if name not in source.names]
        if absent and source.name == TYPED:
            more = " ".join(typed("--at", f"{name}=VALUE") for name in absent)
            raise DataError(f"The model needs more values. Add {more}")
        for column in (name for name in absent if name in of_target):
            flag = "--residuals" if options.residuals else "--solve"
            if options.residuals or options.solve:
                raise DataError(f"{source.name}: {flag} needs the target. Add {quoted(column)}.")


def typed_values(assignments: Sequence[str]) -> dict[str, list[str]]:
    """From NAME=VALUE pairs, each name's values."""
    spelt: dict[str, list[str]] = {}
    for assignment in assignments:
        if assignment.find("=") < 1:
            raise UsageError(
                f"--at takes NAME=VALUE, as --at size=6.1 does, not {quoted(assignment)}."
            )
        name, _, value = assignment.partition("=")
        spelt.setdefault(name, []).append(value)
    return spelt


def combinations(values: Mapping[str, Sequence[R]], options: Predicting) -> list[tuple[R, ...]]:
    """Of each name's values. The last name's vary fastest."""
    if options.solve is not None and loose(options.solve) in map(loose, values):
        raise UsageError(f"--solve finds {quoted(options.solve)}, so leave it out of --at.")
    if (count := math.prod(map(len, values.values()))) > MOST_TYPED_ROWS:
        raise UsageError(
            f"--at gives {count:,} combinations, and the limit is {MOST_TYPED_ROWS:,}. "
            "Put the rows in a file instead."
        )
    return list(product(*values.values()))


def refuse_typed_lists(assignments: Sequence[str], model: Model, reading: Reading) -> None:
    """`x=1,2` would be read as 1.2. Only the fitted data or --decimal can show that it is that."""
    habits = [each.habit for each in model.measures.values()]
    if reading.decimal or any(habit.decimal == "," or habit == UNRECORDED for habit in habits):
        return
    numbers = {loose(name) for name, each in model.measures.items() if each.kind == NUMBER}
    for name, values in typed_values(assignments).items():
        if loose(name) not in numbers:
            continue
        for value in values:
            if LIST_OF_NUMBERS.fullmatch(value) and not THOUSANDS.fullmatch(value):
                grid = " ".join(
                    typed("--at", f"{name}={each.strip()}") for each in value.split(",")
                )
                raise UsageError(
                    f"--at takes one value, and {quoted(value)} may be several. For a decimal "
                    f"comma, add --decimal , and for a row each, write {grid}"
                )


def typed_rows(assignments: Sequence[str], options: Predicting) -> TextFile:
    """As a file, so that they are read as any other data is."""
    values, text = typed_values(assignments), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([values, *combinations(values, options)])
    return TextFile(TYPED, "utf-8", text.getvalue().encode(errors="replace"))
