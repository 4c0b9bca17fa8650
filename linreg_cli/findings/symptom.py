"""A pattern in the residuals, which counts only if it stays when the suspect rows are set aside."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.encoding.batches import RowsInMemory
from linreg_cli.findings.case import Case
from linreg_cli.findings.refit import refit
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.problem import Problem
from linreg_cli.residual_pass.run import run_residual_pass
from linreg_cli.residual_pass.totals import Summer, Totals
from linreg_cli.wording import sentence, typed

STILL_THERE = 0.02  # the p for a symptom once the suspect rows are set aside
ENOUGH_TO_RETEST = 200  # sampled rows
UNSURE = "The rows named above may be the cause: deal with them first."


@dataclass(frozen=True)
class Symptom:
    """For each fit: whether it is worth a finding, its p, and its size."""

    found: Flags
    p: Floats
    size: Floats


def confirmed(
    case: Case,
    symptom: Symptom,
    test: Callable[[Estimate, Totals], Symptom],
    summers: Callable[[Estimate], Sequence[Summer]],
) -> Iterator[tuple[int, bool]]:
    """The fits in which it stays; and for each, whether the sample was too thin to tell."""
    if not symptom.found.any():
        return
    problem, sample, suspect = case.fitted.problem, case.fitted.sample, _suspect_rows(case)
    count = len(problem.groups)
    doubted = symptom.found & (np.bincount(sample.fits[suspect], minlength=count) > 0)
    sampled = np.bincount(sample.fits, minlength=count)
    unsure = doubted & (sampled < problem.rows) & (sampled < ENOUGH_TO_RETEST)
    stays = ~doubted | unsure
    if (rest := ~stays[sample.fits] & ~suspect).any():
        rows = sample.rows.take(rest)
        again = refit(rows, problem.design)
        now = test(again, run_residual_pass(again, RowsInMemory(rows), summers(again)))
        fits = [problem.index[group] for group in again.problem.groups]
        is_large = np.abs(now.size) >= np.abs(symptom.size[fits]) / 2
        stays[fits] = now.found | ((now.p < STILL_THERE) & is_large)
    for fit in np.flatnonzero(symptom.found & stays).tolist():
        yield fit, bool(unsure[fit])


def _suspect_rows(case: Case) -> Flags:
    sample, suspect = case.fitted.sample, case.influential.copy()
    for each in case.sentinels:
        own = slice(*np.searchsorted(sample.fits, [each.fit, each.fit + 1]))
        suspect[own] |= sample.rows.values[each.variable, own] == each.value
    return suspect


def after_any_curve(case: Case, fit: int, cure: str) -> str:
    """A missed curve leaves residuals that are uneven, and like their neighbours."""
    is_bent = ("curvature", fit) in case.found
    return sentence(
        f"{'Mend the curvature first; if this stays, try' if is_bent else 'Try'} {cure}"
    )


def or_a_log(problem: Problem, fit: int, flag: str, at: int) -> str:
    variable = problem.encoding.variables[at]
    possible = variable.is_column and problem.extents.low[fit, at] > 0
    return f" or {typed(flag, f'log({variable.term})')}" if possible else ""
