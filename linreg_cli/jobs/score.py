"""The score job: a saved model's metrics on other data."""

from dataclasses import replace
from functools import partial

import numpy as np

from linreg_cli.data.tally import Piece
from linreg_cli.encoding.encoder import USED, Batch, Encoder, inputs_for
from linreg_cli.first_pass.totals import Account
from linreg_cli.jobs.fit import refuse_no_rows
from linreg_cli.model.model import Model
from linreg_cli.model.summary import by_fit, row_counts
from linreg_cli.options import Reading, Scale
from linreg_cli.reading.dataset import Data, Dataset
from linreg_cli.reading.source import Block
from linreg_cli.residual_pass.validation import Errors
from linreg_cli.results import Score
from linreg_cli.running.passes import Progress
from linreg_cli.running.start import start_passes

UNSEEN = "an unseen level"


class _Total:
    def __init__(self) -> None:
        self.account, self.errors = Account(), Errors.empty(1)

    def add(self, part: tuple[Batch, Errors]) -> None:
        self.account.add(part[0])
        self.errors.add(part[1])

    def merge(self, later: "_Total") -> None:
        self.account.merge(later.account)
        self.errors.add(later.errors)


def _score_block(model: Model, encoder: Encoder, block: Block) -> tuple[Batch, Errors]:
    batch = encoder(block)
    rows, fits = batch.rows, batch.rows.group.lookup(model.index)
    target = rows.values[model.encoding.target]
    errors = np.empty(0)
    if len(rows):
        found = model.lines.evaluate(rows, fits.clip(0))
        errors = np.where(found.unseen | (fits < 0), np.nan, target - found.fitted)
    weights = rows.weights(model.encoding.weight)
    return replace(batch, rows=rows.take(np.empty(0, int))), Errors.of(
        fits * 0, 1, target, errors, weights
    )


@np.errstate(all="ignore")
def run_score(
    model: Model, data: Data, reading: Reading, scale: Scale, progress: Progress | None = None
) -> Score:
    encoding = model.encoding
    numbers, texts = encoding.numbers, Encoder(encoding, []).texts
    with Dataset(data, model.conventions.added_to(reading), [*numbers, *texts]) as dataset:
        dataset.settle(numbers, model.measures)
        dataset.hold_to(model.measures)
        encoder = Encoder(
            encoding,
            Encoder.places_in(dataset),
            reading.missing == "error",
            respell=model.respellers(dataset),
        )
        with start_passes(
            inputs_for(dataset, numbers=numbers, texts=texts), scale, progress
        ) as passes:
            total = passes.reduce(partial(_score_block, model, encoder), _Total)
    unseen = int(total.errors.skipped[0])
    total.account.counts.add(Piece.whole([[None], [USED, UNSEEN]], np.array([[-unseen, unseen]])))
    refuse_no_rows(total.account, dataset)
    intercept = not model.modelling.no_intercept
    return Score(
        target=model.summary.target,
        rows=row_counts(total.account.counts)[0],
        metrics=by_fit(total.errors.metrics(intercept))[0],
        intercept=intercept,
        notes=dataset.notes(numbers, total.account.notes),
    )
