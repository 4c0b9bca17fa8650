"""The compare job: saved fits side by side, and the F tests between those that are nested."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
from scipy import special

from linreg_cli.errors import UsageError
from linreg_cli.files.outputs import PathLike
from linreg_cli.model.model import Model
from linreg_cli.model.nesting import (
    SavedFit,
    added_columns,
    added_df,
    adds_effects,
    nested_f,
    rows_differ,
)
from linreg_cli.reading.names import loose
from linreg_cli.results import Comparison, Fit, NamedFit, NestedTest
from linreg_cli.wording import listed, quoted

MOST_MODELS = 50


def names_of(paths: Sequence[PathLike]) -> list[str]:
    """Each file's name without its ending, or its path where two would be the same."""
    typed, stems = [os.fspath(path) for path in paths], [Path(path).stem for path in paths]
    for path in (path for path in typed if typed.count(path) > 1):
        raise UsageError(f"The model {quoted(path)} is named twice. Leave one out.")
    names = stems if len(set(stems)) == len(stems) else typed
    return [name.encode(errors="backslashreplace").decode() for name in names]


@np.errstate(all="ignore")
def run_compare(models: Mapping[str, Model]) -> Comparison:
    if not 0 < len(models) <= MOST_MODELS:
        raise UsageError(f"Compare from 1 to {MOST_MODELS} models, not {len(models):,}.")
    fits = [_saved_fit(name, model) for name, model in models.items()]
    nested: list[NestedTest] = []
    notes: list[str] = []
    for smaller, larger in permutations(fits, 2):
        count = added_df(smaller, larger)
        if count <= 0:
            continue
        if (added := added_columns(smaller, larger)) is None:
            notes += _about_bases(smaller, larger)
            continue
        test = NestedTest(
            smaller=smaller.name,
            larger=larger.name,
            f=None,
            df=count,
            p=None,
            se=larger.fit.method.se,
        )
        nested.append(test)
        pair = f"{quoted(smaller.name)} against {quoted(larger.name)}"
        # A fit that is not at the least-squares optimum has no errors.
        if any(np.isnan(models[each.name].residual_sd[0]) for each in (smaller, larger)):
            notes.append(f"There is no test of {pair}, since one has no standard errors.")
        elif smaller.fit.huber or larger.fit.huber:
            notes.append(
                f"There is no test of {pair}, since it is one of least squares. Fit the larger "
                "with --anova or --test."
            )
        elif math.isfinite(f := nested_f(smaller, larger, added)):
            test.f, test.p = f, float(special.fdtrc(count, models[larger.name].df[0], f))
        elif test.se != "classic" and adds_effects(smaller, larger):
            notes.append(
                f"There is no test of {pair}, since absorbed effects have no robust or clustered "
                "errors. Fit the larger with classic errors, or with cat() in --x for --absorb."
            )
        else:
            notes.append(
                f"There is no test of {pair}: what it adds has no errors of that kind, or a "
                "covariance that is singular or nearly so."
            )
    if len(fits) > 1:
        notes += _why_no_tests(fits, is_explained=bool(nested or notes))
    return Comparison(
        models=[NamedFit(name=each.name, **vars(each.fit)) for each in fits],
        nested=nested,
        notes=notes,
        warnings=[*_warnings(fits)],
    )


def _saved_fit(name: str, model: Model) -> SavedFit:
    if not isinstance(model.summary, Fit):
        raise UsageError(
            f"The model {quoted(name)} has a fit for each group, and a column holds one fit. "
            "`linreg show` sets its groups side by side; to compare one, save it with --where "
            "in place of --by."
        )
    return SavedFit(name, model.summary, model.nesting)


def _about_bases(smaller: SavedFit, larger: SavedFit) -> Iterator[str]:
    ours, theirs = smaller.fit.bases, larger.fit.bases
    moved = [
        f"{quoted(name)} has the base {quoted(ours[name])} in one and {quoted(theirs[name])} in "
        "the other"
        for name in ours
        if theirs.get(name, ours[name]) != ours[name]
    ]
    if moved and not rows_differ(smaller, larger):
        yield (
            f"There is no test of {quoted(smaller.name)} against {quoted(larger.name)}, since "
            f"their columns cannot be matched: {listed(moved)}. Give both the same base=LEVEL "
            "in cat()."
        )


def _why_no_tests(fits: list[SavedFit], is_explained: bool) -> Iterator[str]:
    if penalised := [quoted(each.name) for each in fits if each.fit.penalty]:
        yield f"There is no F test with {listed(penalised, last='or')}: a penalty rules it out."
        fits = [each for each in fits if not each.fit.penalty]
    if unmarked := [quoted(each.name) for each in fits if each.nesting is None]:
        yield (
            f"There is no F test with {listed(unmarked, last='or')}, for lack of a fingerprint of "
            "the rows. A model of format 1 has none: fit and --save it again."
        )
    elif not is_explained and len(fits) > 1:
        yield "There is no F test: no fit only adds columns to another on the same rows."


def _warnings(fits: list[SavedFit]) -> Iterator[str]:
    """The first of the differences that make the metrics incomparable, for each pair."""
    found: dict[str, dict[str, None]] = {}
    for first, second in combinations(fits, 2):
        if difference := _difference(first, second):
            found.setdefault(difference, {}).update(dict.fromkeys([first.name, second.name]))
    for difference, names in found.items():
        yield f"Among {listed([*map(quoted, names)])}, {difference}."
    for name in dict.fromkeys(name for each in fits for name in each.fit.bases):
        bases = {quoted(each.fit.bases[name]): None for each in fits if name in each.fit.bases}
        if len(bases) > 1:
            yield (
                f"The base of {quoted(name)} differs ({listed([*bases])}), so its coefficients "
                "and the intercept are not comparable."
            )
    for each in fits:
        if not each.fit.descent.converged:
            yield f"Descent did not converge in {quoted(each.name)}, so it is not the best fit."


def _difference(first: SavedFit, second: SavedFit) -> str | None:
    one, other = first.fit, second.fit
    incomparable = "so R², the residual SD, AIC and BIC are not comparable"
    has_other_values = rows_differ(first, second)
    if has_other_values or first.nesting is None or second.nesting is None:
        if _spelling(one.target) != _spelling(other.target):
            return f"the targets differ, {incomparable}"
        if _spelling(one.method.weights) != _spelling(other.method.weights):
            return f"the weights differ, {incomparable}"
    if has_other_values:
        return f"the rows differ, {incomparable}. Fit them on the same rows, as with one --where"
    if one.method.loss != other.method.loss:
        return "only some have --loss huber, so the residual SD is not comparable"
    if one.method.intercept != other.method.intercept:
        return "only some have an intercept. R² is uncentred without one, so it is not comparable"
    return None


def _spelling(term: str | None) -> str:
    return loose(term or "").replace(" ", "")
