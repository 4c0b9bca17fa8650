"""The model's columns, once the rows have shown which levels there are."""

import math
from collections.abc import Collection, Sequence
from functools import reduce
from itertools import product

import numpy as np

from linreg_cli.data.arrays import Flags, Ints
from linreg_cli.data.rows import CONSTANT, Column
from linreg_cli.group_labels import group_levels
from linreg_cli.structs import struct
from linreg_cli.terms.design import BoundTerm, Design, Levels, Powers, multiplied

MOST_SHOWN_LEVELS = 12  # besides the base; a category with more is taken for a nuisance
INTERCEPT = "(intercept)"
MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
CALENDARS = [  # each name, and each way to cut it short, with its place
    {name[:end]: at for at, name in enumerate(names.split()) for end in range(3, len(name) + 1)}
    for names in (MONTHS, WEEKDAYS)
]


def sorted_levels(levels: Collection[str]) -> list[str]:
    """Numbers by value, months and weekdays by the calendar, and other text ignoring case.

    It is the same in every locale.
    """
    if len(levels) < 2:
        return list(levels)
    for calendar in CALENDARS:
        if all(level.casefold().rstrip(".") in calendar for level in levels):
            return sorted(levels, key=lambda level: (calendar[level.casefold().rstrip(".")], level))
    try:
        values = {level: float(level) for level in levels}
    except ValueError:
        values = {}
    if values and all(map(math.isfinite, values.values())):
        return sorted(levels, key=lambda level: (values[level], level))
    return sorted(levels, key=lambda level: (level.casefold(), level))


def sorted_groups(labels: Collection[str], columns: int) -> list[str]:
    """By each --by column's levels. The first column varies fastest, as in R."""
    if columns < 2:
        return sorted_levels(labels)
    levels = [group_levels(label, columns) for label in labels]
    ranks = [
        {level: at for at, level in enumerate(sorted_levels(set(column)))}
        for column in zip(*levels, strict=True)
    ]
    keys = [[rank[level] for rank, level in zip(ranks, own, strict=True)][::-1] for own in levels]
    return [label for _, label in sorted(zip(keys, labels, strict=True))]


def count_columns(design: Design, levels: Sequence[int], with_bases: bool = False) -> int:
    """How many columns the model has, given each category's number of levels."""

    def width(factor: Powers | Levels) -> int:
        if isinstance(factor, Powers):
            return len(factor.names)
        return max(1, levels[factor.category] - (factor.drops_base and not with_bases))

    return design.intercept + sum(math.prod(map(width, term)) for term in design.terms)


@struct
class ModelColumns:
    """The columns that any of the fits has. The first is the constant, wanted or not."""

    names: list[str]
    columns: list[Column]
    terms: list[BoundTerm]  # the term that each came from
    wanted: Flags  # fit, column
    levels: list[list[str]]  # for each category
    seen: list[Flags]  # for each category: fit, level
    bases: Ints  # fit, category


def model_columns(
    design: Design, levels: list[list[str]], seen: list[Flags], bases: Ints
) -> ModelColumns:
    """Each fit has the levels that its own rows have, as if it were run alone."""
    fits = len(bases)
    found: dict[Column, tuple[str, BoundTerm, Flags]] = {}
    found[CONSTANT] = INTERCEPT, (), np.full(fits, design.intercept)

    def choices(factor: Powers | Levels) -> list[tuple[str, tuple[int, int | str], Flags | bool]]:
        if isinstance(factor, Powers):
            return [(name, (factor.variable, power), True) for power, name in factor.names]
        at, present = factor.category, seen[factor.category].copy()
        if factor.drops_base:  # a lone level stays, to be reported as aliased
            present[np.arange(fits), bases[:, at]] &= present.sum(axis=1) < 2
        named = zip(levels[at], present.T, strict=True)
        return [(f"{factor.name}[{level}]", (at, level), has) for level, has in named if has.any()]

    for term in design.terms:
        for backwards in product(
            *map(choices, reversed(term))
        ):  # the first varies fastest, as in R
            names, keys, flags = zip(*reversed(backwards), strict=True)
            monomial = multiplied([key for key in keys if isinstance(key[1], int)])
            cell = tuple(sorted(key for key in keys if isinstance(key[1], str)))
            wanted = reduce(np.logical_and, flags, np.ones(fits, bool))
            if wanted.any():
                found.setdefault((monomial, cell), (":".join(names), term, wanted))
    names, terms, flags = zip(*found.values(), strict=True)
    return ModelColumns(
        names=[*names],
        columns=[*found],
        terms=[*terms],
        wanted=np.array(flags).T,
        levels=levels,
        seen=seen,
        bases=bases,
    )
