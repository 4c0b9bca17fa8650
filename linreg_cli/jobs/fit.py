"""The fit job."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg_cli.encoding.plan import Setup, names_in, set_up
from linreg_cli.errors import DataError, NoFitError
from linreg_cli.findings.screening import screened
from linreg_cli.findings.warnings import warnings_for
from linreg_cli.first_pass.spellings import name_levels
from linreg_cli.first_pass.totals import Account, Survey
from linreg_cli.fitting.least_squares import Path
from linreg_cli.fitting.problem import Bases, Solution, solve
from linreg_cli.inference import covariance as inference
from linreg_cli.inference.covariance import Uncertainty
from linreg_cli.inference.fitted import Analysis, inspect, schedule_of, take_survey
from linreg_cli.model.model import Model, model_of
from linreg_cli.model.summary import row_counts, summarise
from linreg_cli.options import FitOptions
from linreg_cli.reading.dataset import Data, Dataset, may_be_a_code
from linreg_cli.results import Summary
from linreg_cli.running.passes import Progress
from linreg_cli.running.start import start_passes
from linreg_cli.wording import counted, listed, quoted


@dataclass(frozen=True)
class History:
    """The descent of each group that ran one."""

    by: str | None
    groups: list[str]
    terms: list[str]
    path: Path  # NaN for a term that a group has no estimate of


@dataclass
class Outcome:
    """A finished run. One that diverged still has its history and its picture."""

    options: FitOptions
    setup: Setup
    analysis: Analysis
    spread: Uncertainty
    notes: list[str]
    warnings: list[str]

    def require_fit(self) -> None:
        solution = self.analysis.solution
        if solution.failed.all():
            grouped = f"No group can be fitted. In {quoted(solution.groups[0])}: "
            raise NoFitError(
                grouped * (self.options.modelling.by is not None) + str(solution.failures[0])
            )

    @cached_property
    def summary(self) -> Summary:
        if self.options.modelling.by is None:
            self.require_fit()
        places = self.setup.encoder.places
        with np.errstate(all="ignore"):
            return summarise(
                self.analysis, self.spread, self.options, places, self.notes, self.warnings
            )

    @cached_property
    def model(self) -> Model:
        with np.errstate(all="ignore"):
            return model_of(self.summary, self.analysis, self.spread, self.setup, self.options)

    @property
    def history(self) -> History | None:
        return history_of(self.analysis.solution, self.options.modelling.by)


def history_of(solution: Solution, by: str | None) -> History | None:
    path, kept = solution.run.path, solution.best.kept
    ran = kept.any(axis=1)
    if path is None or not ran.any():
        return None
    first = int(not solution.design.intercept)
    coefficients = np.where(kept, path.coefficients, np.nan)[:, ran, first:]
    groups = [solution.groups[at] for at in np.flatnonzero(ran)]
    return History(by, groups, solution.model.names[first:], Path(coefficients, path.mse[:, ran]))


@np.errstate(all="ignore")  # what is undefined comes out as NaN, and is reported as that
def run_fit(
    data: Data,
    options: FitOptions,
    progress: Progress | None = None,
    keep_path: bool = False,
    hue: str | None = None,
    baseline: Model | None = None,
) -> Outcome:
    with Dataset(data, options.reading, names_in(options.modelling)) as dataset:
        setup, inputs = set_up(dataset, options, hue, baseline.measures if baseline else None)
        bases = _hold_to(baseline, dataset, setup) if baseline else {}
        design, validation = setup.design, options.validation
        positional = validation.folds > 1 or validation.holdout is not None
        with start_passes(inputs, options.scale, progress, True, positional) as passes:
            survey = take_survey(passes, setup.encoder, design, validation)
            _refuse_unusable(survey, setup, dataset)
            setup = name_levels(survey, setup, dataset, baseline)
            schedule = schedule_of(options.descent, keep_path)
            solution = solve(setup.design, survey, validation.folds, schedule, bases)
            analysis = screened(inspect(passes, setup.encoder, solution, options))
    withheld = solution.failed | ~solution.run.converged
    plan, evidence = analysis.inspector.plan, analysis.inspection.evidence
    spread = inference.uncertainty(solution.best, solution.rows, withheld, plan, evidence)
    extents = np.fmin.reduce(solution.extents[0]), np.fmax.reduce(solution.extents[1])
    notes = [*dataset.notes(design.encoding.numbers, survey.account.notes, extents), *setup.notes]
    warnings = [*setup.warnings, *warnings_for(analysis, spread, options)]
    return Outcome(options, setup, analysis, spread, notes, warnings)


@np.errstate(all="ignore")
def run_descent(data: Data, options: FitOptions) -> Solution:
    """The coefficients and their path alone, which need no residual pass."""
    with Dataset(data, options.reading, names_in(options.modelling)) as dataset:
        setup, inputs = set_up(dataset, options)
        with start_passes(inputs, options.scale) as passes:
            survey = take_survey(passes, setup.encoder, setup.design, options.validation)
        _refuse_unusable(survey, setup, dataset)
        setup = name_levels(survey, setup, dataset)
    solution = solve(setup.design, survey, 1, schedule_of(options.descent, True), {})
    if solution.failures[0]:
        raise NoFitError(solution.failures[0])
    return solution


def _hold_to(baseline: Model, dataset: Dataset, setup: Setup) -> Bases:
    """The data must mean what the baseline's did. Returns the baseline's base levels."""
    dataset.hold_to(baseline.measures)
    if len(setup.design.encoding.categories) != len(baseline.encoding.categories):
        was = listed([*map(quoted, baseline.encoding.categories)]) or "none"
        now = listed([*map(quoted, setup.design.encoding.categories)]) or "none"
        raise DataError(
            f"{dataset.name}: the predictors that hold text are {now}, but in the baseline they "
            f"were {was}. `linreg columns` shows how each column is read."
        )
    return {
        (group, at): levels[base]
        for group, bases in zip(baseline.groups, baseline.bases, strict=True)
        for at, (levels, base) in enumerate(zip(baseline.lines.levels, bases, strict=True))
    }


def _refuse_unusable(survey: Survey, setup: Setup, dataset: Dataset) -> None:
    texts = setup.encoder.texts
    groups = [group for group in survey.account.counts.axes[0] if group is not None]
    for at, place in survey.account.first_na.items():
        others = sorted(survey.levels.get(at, groups))
        if may_be_a_code(others):
            raise DataError(
                f"{place}, column {quoted(texts[at])}: among codes such as {quoted(others[0])}, "
                "'NA' may be a level or a gap. Add --keep-na for a level, or --na NA for a gap."
            )
    refuse_no_rows(survey.account, dataset)


def refuse_no_rows(account: Account, dataset: Dataset) -> None:
    rows = row_counts(account.counts)[0]
    if rows.held_out and not rows.used:
        raise NoFitError("Every usable row was held out. Use a smaller --holdout.")
    if not rows.read:
        raise DataError(f"{dataset.name} has a header, but no rows of data.")
    if not rows.used:
        causes = listed([f"{quoted(name)} ({count:,})" for name, count in rows.dropped_by.items()])
        raise DataError(
            f"{dataset.name} has no usable row: of {counted(rows.read, 'row')}, all were dropped, "
            f"for {causes}. `linreg columns` shows each column's gaps."
        )
