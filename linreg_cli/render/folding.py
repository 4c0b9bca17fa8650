"""A category of so many levels that they would bury the other coefficients, as one line."""

import re
from dataclasses import replace
from typing import TypeVar

from linreg_cli.render.document import PageColumn, PageTable, figure, probability
from linreg_cli.results import Fit, Summary, good_fits
from linreg_cli.terms.columns import MOST_SHOWN_LEVELS

Folded = dict[str, list[str]]  # each term's coefficients, by name
F = TypeVar("F", bound=Fit)
LEVEL = re.compile(r"\[.*?\](?=:|\Z)", re.DOTALL)
CATEGORY = re.compile(r"[^:]*?(?=\[)")


def crowded_terms(summary: Summary) -> Folded:
    names: dict[str, None] = {}
    categories: set[str] = set()
    for _, fit in good_fits(summary):
        names |= dict.fromkeys(each.term for each in fit.coefficients)
        categories.update(fit.bases)  # one that is wholly aliased has no test
        categories.update(part for test in fit.joint_tests for part in test.term.split(":"))
    by_term: Folded = {}
    for name in names:
        # Columns of numbers may be called q[1], q[2] and so on, but they have no joint test.
        if (category := CATEGORY.search(name)) and category[0] in categories:
            by_term.setdefault(LEVEL.sub("", name), []).append(name)
    return {term: own for term, own in by_term.items() if len(own) > MOST_SHOWN_LEVELS}


def names_of(folded: Folded) -> set[str]:
    return {name for names in folded.values() for name in names}


def without(fit: F, folded: Folded) -> F:
    if not folded:
        return fit
    names = names_of(folded)
    return replace(
        fit,
        coefficients=[each for each in fit.coefficients if each.term not in names],
        joint_tests=[each for each in fit.joint_tests if each.term not in folded],
    )


def folded_table(summary: Summary, folded: Folded) -> PageTable:
    """A line for each term. Groups have a joint test each, so there it has none."""
    every = [c for _, fit in good_fits(summary) for c in fit.coefficients]
    estimates = [
        [each.estimate for each in every if each.term in names and each.estimate is not None]
        for names in map(set, folded.values())
    ]
    columns = [
        PageColumn("Term", list(folded), numeric=False),
        PageColumn("Coefficients", [figure(len(names)) for names in folded.values()]),
        PageColumn("Lowest", [figure(min(each, default=None)) for each in estimates]),
        PageColumn("Highest", [figure(max(each, default=None)) for each in estimates]),
    ]
    if isinstance(summary, Fit):
        by_term = {each.term: each for each in summary.joint_tests}
        tests = [by_term.get(term) for term in folded]
        columns += [
            PageColumn("F", [figure(each.f if each else None, 4) for each in tests]),
            PageColumn("df", [figure(each.df if each else None) for each in tests]),
            PageColumn("p", [probability(each.p if each else None) for each in tests]),
        ]
    return PageTable("Categories of many levels", columns)
