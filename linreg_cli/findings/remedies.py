"""Changes to a model that might mend it. Each is tried on the sample before it is advised."""

import re
from collections.abc import Iterator
from dataclasses import field, replace
from itertools import combinations

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Floats
from linreg_cli.findings.bends import powers_to_try
from linreg_cli.findings.case import CLEAR, Case
from linreg_cli.findings.symptom import Symptom, Test
from linreg_cli.findings.trial import Trial, orthonormal, within_one
from linreg_cli.fitting.basis import integer_power
from linreg_cli.structs import struct
from linreg_cli.wording import quote_name, typed

MOST_TERMS = 3
MOST_CROSSED, MOST_LEVELS = 12, 12  # predictors, and the levels of one, to try in interactions
LEAST_GAIN = 0.02  # a share of the residual variance
TIE = 1  # in Schwarz's criterion. A power goes before a log, and a log before an interaction
LOG_RANGE = 2  # highest over lowest. Over less, as for years, a log is all but a line
NAMED_AS_A_LOG = re.compile(r"(?<![a-zA-Z])(?i:log|ln)(?![a-z])")


@struct
class Term:
    text: str  # as --x takes it
    columns: Floats
    powers: dict[int, int] = field(default_factory=dict)  # those that it makes the highest


def terms_that_help(
    case: Case, trial: Trial, test: Test, before: Symptom
) -> tuple[list[str], Symptom]:
    """The best term, and then the next while the symptom stays; and what is left of it.

    There are none unless they clear it or shrink it.
    """
    terms: list[str] = []
    best: tuple[list[str], Symptom] = [], before
    while len(terms) < MOST_TERMS and (step := _best_term(case, trial)):
        text, trial = step
        terms, left = [*terms, text], test(trial)
        if not left.found:
            return terms, left
        if left.size < best[1].size:
            best = terms, left
    return best


def with_log_target(case: Case, trial: Trial, test: Test) -> tuple[str, Symptom] | None:
    """The words that offer it, and what it leaves of the symptom."""
    encoding = case.fitted.problem.encoding
    if not _can_take_log(case, encoding.target):
        return None
    option = typed("--y", f"log({encoding.variables[encoding.target].term})")
    return f"changing the target to {option}", test(trial.with_target(np.log(trial.target)))


def as_options(case: Case, terms: list[str]) -> str:
    """--x repeats, so these add to a command. If it had no --x, its predictors must be named."""
    named = [",".join(map(quote_name, case.implied_predictors))] if case.implied_predictors else []
    return " ".join(typed("--x", text) for text in [*named, *terms])


def _best_term(case: Case, trial: Trial) -> tuple[str, Trial] | None:
    """Of those that clearly help, the best by Schwarz's criterion, which favours fewer columns."""
    rows, best, least = len(trial.rows), None, np.inf
    for term in (*_powers(case, trial), *_logs(case, trial), *_interactions(case, trial)):
        new = orthonormal(trial.new_in(term.columns))
        df = trial.df - len(new)
        if len(new) == 0 or df < 1:
            continue
        gain = np.square(new @ trial.residuals).sum() / trial.rss
        left = max(1 - gain, 1e-12)  # so that exact fits tie
        p = special.fdtrc(len(new), df, gain / len(new) / (left / df))
        cost = rows * np.log(left) + len(new) * np.log(rows)
        if p < CLEAR and gain >= LEAST_GAIN and cost < least - TIE:
            best, least = (term, new), cost
    if best is None:
        return None
    term, new = best
    return term.text, replace(trial.with_directions(new), powers=trial.powers | term.powers)


def _scaled(case: Case, trial: Trial, variable: int) -> Floats:
    """Centring changes what a power spans, unless the model has a constant."""
    return within_one(trial.rows.values[variable], centred=case.fitted.problem.design.intercept)


def _powers(case: Case, trial: Trial) -> Iterator[Term]:
    for degree, variables in powers_to_try(trial.powers).items():
        for at in variables:
            variable, values = case.fitted.problem.encoding.variables[at], _scaled(case, trial, at)
            columns = np.array([integer_power(values, power + 1) for power in range(degree)])
            is_new = [each.any() for each in trial.new_in(columns[trial.powers[at] :])]
            if all(is_new):
                yield Term(f"poly({variable.term},{degree})", columns, {at: degree})
            elif is_new[-1] and variable.is_column:  # the power below is a column of the file
                yield Term(f"{variable.term}^{degree}", columns, {at: degree})


def _logs(case: Case, trial: Trial) -> Iterator[Term]:
    for at in trial.powers:
        if _can_take_log(case, at):
            term = case.fitted.problem.encoding.variables[at].term
            yield Term(f"log({term})", np.log(trial.rows.values[at, None]))


def _can_take_log(case: Case, at: int) -> bool:
    """In every group, since the command runs them all."""
    problem = case.fitted.problem
    variable = problem.encoding.variables[at]
    low, high = (each[at] for each in problem.ranges)
    is_a_quantity = variable.name not in case.dates and not NAMED_AS_A_LOG.search(variable.name)
    return variable.is_column and is_a_quantity and low > 0 and high >= LOG_RANGE * low


def _interactions(case: Case, trial: Trial) -> Iterator[Term]:
    design = case.fitted.problem.design
    factors = [
        Term(design.encoding.variables[at].term, _scaled(case, trial, at)[None])
        for at in trial.powers
    ]
    for name, category in zip(design.encoding.categories, trial.rows.categories, strict=True):
        levels = np.unique(category.codes)
        if len(levels) <= MOST_LEVELS:
            text = name if name in design.encoding.computed_categories else quote_name(name)
            text = text if name in design.inferred else f"cat({text})"
            factors.append(Term(text, (category.codes == levels[:, None]).astype(float)))
    for one, other in combinations(factors[:MOST_CROSSED], 2):
        products = (one.columns[:, None] * other.columns).reshape(-1, len(trial.rows))
        yield Term(f"{one.text}*{other.text}", np.vstack([one.columns, other.columns, products]))
