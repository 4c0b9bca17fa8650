"""A whole fit in three steps: add up the moments, descend, inspect the residuals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from linreg_cli.data.rows import Rows
from linreg_cli.encoding.encoder import Batch
from linreg_cli.findings.sentinel import Sentinel
from linreg_cli.first_pass.totals import Survey, survey_batch
from linreg_cli.fitting.least_squares import Schedule
from linreg_cli.fitting.problem import Solution, solve
from linreg_cli.options import DEFAULT_EPOCHS, Descent, FitOptions, Validation
from linreg_cli.residual_pass.run import Inspection, Inspector
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.running.passes import Passes, T, changed_while_read
from linreg_cli.terms.design import Design

Encode = Callable[[Any], Batch]


@dataclass(frozen=True)
class Analysis:
    solution: Solution
    inspector: Inspector
    inspection: Inspection
    sample: Sample
    sentinels: Sequence[Sentinel] = ()


def schedule_of(descent: Descent, keep_path: bool) -> Schedule:
    scale = descent.scale or ("whiten" if descent.learning_rate is None else "none")
    return Schedule(scale, descent.learning_rate, descent.epochs or DEFAULT_EPOCHS, keep_path)


def take_survey(passes: Passes, encode: Encode, design: Design, validation: Validation) -> Survey:
    work = partial(survey_batch, design=design, validation=validation)
    return passes.reduce(
        partial(_encode_and, encode, work), partial(Survey, design, validation.folds)
    )


def inspect(passes: Passes, encode: Encode, solution: Solution, options: FitOptions) -> Analysis:
    inspector = Inspector.of(solution, options.modelling, options.validation)
    inspection = passes.reduce(
        partial(_encode_and, encode, inspector), partial(Inspection, len(solution.groups))
    )
    if (inspection.evidence.sums["products"][:, 0, 0] != solution.rows).any():
        raise changed_while_read()
    return Analysis(
        solution, inspector, inspection, Sample.sorted(inspection.drawn, solution.index)
    )


def solve_rows(rows: Rows, design: Design) -> Solution:
    """Plain least squares on rows that are in memory, with whichever base levels they have."""
    survey = take_survey(_OneBatch(rows.compact()), Batch.of, design, Validation())
    return solve(replace(design, bases={}), survey, 1, Schedule(), {})


def analyse_rows(rows: Rows, design: Design) -> Analysis:
    return inspect(_OneBatch(rows.compact()), Batch.of, solve_rows(rows, design), FitOptions())


def _encode_and(encode: Encode, work: Callable[[Batch], Any], block: Any) -> Any:
    return work(encode(block))


@dataclass(frozen=True)
class _OneBatch:
    rows: Rows

    def reduce(self, work: Callable[[Any], Any], start: Callable[[], T]) -> T:
        total = start()
        total.add(work(self.rows))
        return total
