"""The fit job."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

import numpy as np

from linreg_cli.encoding.account import Account
from linreg_cli.encoding.batches import Batches, EncodedBlocks
from linreg_cli.encoding.plan import Plan, make_plan, names_in
from linreg_cli.errors import NoFitError
from linreg_cli.findings import collect
from linreg_cli.findings.case import Case
from linreg_cli.first_pass.run import run_first_pass
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.ways import fit_as_asked, pose_as_asked
from linreg_cli.gate.hypotheses import parse_hypothesis
from linreg_cli.inference.fitted import examine_residuals
from linreg_cli.jobs.residual_rows import NO_LEVERAGE, RowSink, send_residual_rows
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.model import Model
from linreg_cli.options import FitOptions
from linreg_cli.reading.dataset import Data, Dataset
from linreg_cli.residual_pass.totals import Summer
from linreg_cli.running.passes import Passes, Progress
from linreg_cli.running.start import start_passes
from linreg_cli.running.workers import LocalWorkers


@np.errstate(all="ignore")  # what is undefined comes out as NaN, and is reported as that
def run_fit(
    data: Data,
    options: FitOptions,
    progress: Progress | None = None,
    keep_trace: bool = False,
    hue: str | None = None,
    baseline: Model | None = None,
    summers: Sequence[Summer] = (),
    row_sink: RowSink | None = None,
    owns_data: bool = False,
) -> FitRun:
    """With `owns_data`, the data is a frame that nobody else can change, so the run may keep it.

    The residual pass then waits until it is needed, unless the standard errors rest on it.
    """
    modelling = options.modelling
    waits = owns_data and modelling.errors == "classic" and not modelling.absorb
    tests = [parse_hypothesis(text) for text in modelling.test]
    with _open(data, options) as dataset:
        precedent = baseline.precedent(dataset) if baseline else None
        plan = make_plan(dataset, options, hue, precedent)
        with _passes(plan, options, progress, twice=True) as passes:
            first, plan = run_first_pass(passes, plan, dataset, precedent)
            problem, batches = pose_as_asked(plan, first, passes, precedent)
            account = first.account
            del first  # its sums are large, and the problem has what is needed of them
            hypotheses = [test.bound_to(problem) for test in tests]
            estimate = fit_as_asked(problem, batches, options, keep_trace, progress)
            examine = partial(_examine, estimate, dataset, plan, options, summers)
            examined = (
                partial(_in_new_passes, examine, plan, options) if waits else examine(batches)
            )
            if row_sink is not None and not estimate.failed.all():
                send_residual_rows(estimate, batches, plan, options.workers, progress, row_sink)
    lacks_leverage = row_sink is not None and len(problem.encoding.absorbed) > 1
    return FitRun(
        options=options,
        plan=plan,
        account=account,
        estimate=estimate,
        examined=examined,
        hypotheses=hypotheses,
        notes=_notes(dataset, plan, account, estimate),
        output_warnings=[NO_LEVERAGE] if lacks_leverage else [],
    )


@np.errstate(all="ignore")
def run_descent(data: Data, options: FitOptions) -> Estimate:
    """The coefficients and their trace alone, which need no residual pass."""
    with _open(data, options) as dataset:
        plan = make_plan(dataset, options)
        with _passes(plan, options, None, twice=options.modelling.loss == "huber") as passes:
            first, plan = run_first_pass(passes, plan, dataset)
            problem, batches = pose_as_asked(plan, first, passes, None)
            estimate = fit_as_asked(problem, batches, options, keep_trace=True)
    if estimate.failures:
        raise NoFitError(estimate.failures[0])
    return estimate


def _open(data: Data, options: FitOptions) -> Dataset:
    workers = LocalWorkers(options.workers.jobs)
    return Dataset(data, options.reading, names_in(options.modelling), workers.map)


def _examine(
    estimate: Estimate,
    dataset: Dataset,
    plan: Plan,
    options: FitOptions,
    summers: Sequence[Summer],
    batches: Batches,
) -> Case:
    more = [*collect.summers(estimate), *summers]
    fitted = examine_residuals(estimate, batches, plan.encoder, options.modelling, more)
    return collect.open_case(fitted, dataset, plan, options)


def _in_new_passes(examine: Callable[[Batches], Case], plan: Plan, options: FitOptions) -> Case:
    with _passes(plan, options, None, twice=False) as passes:
        return examine(EncodedBlocks(passes, plan.encoder))


def _passes(
    plan: Plan, options: FitOptions, progress: Progress | None, twice: bool
) -> AbstractContextManager[Passes]:
    splits_rows = options.splitting.splits_rows
    return start_passes(plan.inputs, options.workers, progress, twice, splits_rows)


def _notes(dataset: Dataset, plan: Plan, account: Account, estimate: Estimate) -> list[str]:
    encoding, ranges = estimate.problem.encoding, estimate.problem.ranges
    notes = dataset.notes(encoding.numbers, account.notes, ranges)
    notes += [note for note in dataset.notes(encoding.filter_numbers) if note not in notes]
    notes += plan.notes
    if estimate.errors_withheld:
        notes.append(estimate.errors_withheld)
    return notes
