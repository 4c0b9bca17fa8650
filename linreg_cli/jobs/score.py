"""The score job: a saved model's metrics on other data."""

from dataclasses import field
from functools import partial

import numpy as np

from linreg_cli.encoding.account import Account
from linreg_cli.encoding.batches import Batch, EncodedBlocks
from linreg_cli.findings.caveats import caveats
from linreg_cli.model.model import Model
from linreg_cli.model.summary import by_fit
from linreg_cli.options import Reading, Workers
from linreg_cli.reading.dataset import Data
from linreg_cli.residual_pass.prediction_errors import PredictionErrors
from linreg_cli.results import Score
from linreg_cli.running.passes import Progress
from linreg_cli.running.start import start_passes
from linreg_cli.structs import struct


@np.errstate(all="ignore")
def run_score(
    model: Model, data: Data, reading: Reading, workers: Workers, progress: Progress | None = None
) -> Score:
    with model.open(data, reading) as dataset:
        encoder = model.scoring_encoder(dataset)
        with start_passes(encoder.inputs(dataset), workers, progress) as passes:
            total = EncodedBlocks(passes, encoder).reduce(partial(_score_batch, model), _Total)
    total.account.require_rows(dataset.name)
    intercept = not model.modelling.no_intercept
    return Score(
        target=model.summary.target,
        rows=total.account.of_all(),
        metrics=by_fit(total.errors.metrics(centred=intercept))[0],
        intercept=intercept,
        notes=dataset.notes(encoder.numbers, total.account.notes),
        warnings=caveats(model.summary),
    )


@struct(frozen=False)
class _Total:
    account: Account = field(default_factory=Account)
    errors: PredictionErrors = field(default_factory=lambda: PredictionErrors.empty(1))

    def add(self, later: "_Total") -> None:
        self.account.merge(later.account)
        self.errors.add(later.errors)

    merge = add


def _score_batch(model: Model, batch: Batch) -> _Total:
    """All groups are pooled. As in validation, a row that the model cannot predict is dropped."""
    rows, fits = batch.rows, batch.rows.group.lookup(model.index)
    if not len(rows):
        return _Total(batch.account)
    target, found = rows.values[model.encoding.target], model.lines.evaluate(rows, fits.clip(0))
    errors, unseen = found.errors_of(target), found.unseen | (fits < 0)
    errors[unseen] = np.nan
    batch.account.drop(int(unseen.sum()), "an unseen level")
    batch.account.drop(int((~np.isfinite(errors) & ~unseen).sum()), "no estimable prediction")
    weights = rows.weights(model.encoding.weight)
    return _Total(
        batch.account, PredictionErrors.of(np.zeros_like(fits), 1, target, errors, weights)
    )
