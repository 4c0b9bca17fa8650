"""A whole fit in three steps: add up the moments, descend, inspect the residuals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from linreg_cli.core.rows import Rows
from linreg_cli.core.solve import Schedule
from linreg_cli.jobs.batches import Batch
from linreg_cli.jobs.fitting.inspection import Inspection, Inspector, Sample
from linreg_cli.jobs.fitting.solution import Bases, Solution, solve
from linreg_cli.jobs.fitting.survey import Survey, survey_batch
from linreg_cli.options import DEFAULT_EPOCHS, Descent, FitOptions, Validation
from linreg_cli.running.passes import Passes, T, changed_while_read
from linreg_cli.terms.design import Design

Encode = Callable[[Any], Batch]


@dataclass(frozen=True)
class Analysis:
    solution: Solution
    inspector: Inspector
    inspection: Inspection
    sample: Sample


def schedule_of(descent: Descent, keep_path: bool) -> Schedule:
    scale = descent.scale or ("whiten" if descent.learning_rate is None else "none")
    return Schedule(scale, descent.learning_rate, descent.epochs or DEFAULT_EPOCHS, keep_path)


def take_survey(passes: Passes, encode: Encode, design: Design, validation: Validation) -> Survey:
    work = partial(survey_batch, design=design, validation=validation)
    return passes.reduce(
        partial(_encode_and, encode, work), partial(Survey, design, validation.folds)
    )


def analyse(
    passes: Passes,
    encode: Encode,
    design: Design,
    survey: Survey,
    options: FitOptions,
    keep_path: bool = False,
    bases: Bases | None = None,
) -> Analysis:
    schedule = schedule_of(options.descent, keep_path)
    solution = solve(design, survey, options.validation.folds, schedule, bases or {})
    inspector = Inspector.of(solution, options.modelling, options.validation)
    inspection = passes.reduce(
        partial(_encode_and, encode, inspector), partial(Inspection, len(solution.groups))
    )
    if (inspection.evidence.sums["products"][:, 0, 0] != solution.rows).any():
        raise changed_while_read()
    return Analysis(solution, inspector, inspection, inspection.sample(solution.index))


def analyse_rows(rows: Rows, design: Design) -> Analysis:
    """A plain least-squares fit to rows that are in memory."""
    passes, options = _OneBatch(rows.compact()), FitOptions()
    survey = take_survey(passes, Batch.of, design, options.validation)
    return analyse(passes, Batch.of, design, survey, options)


def _encode_and(encode: Encode, work: Callable[[Batch], Any], block: Any) -> Any:
    return work(encode(block))


@dataclass(frozen=True)
class _OneBatch:
    rows: Rows

    def reduce(self, work: Callable[[Any], Any], start: Callable[[], T]) -> T:
        total = start()
        total.add(work(self.rows))
        return total
