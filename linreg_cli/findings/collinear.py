"""Some columns of numbers all but determine each other, so their effects cannot be told apart.

A column counts if its VIF on the other columns of numbers is over 10, or more where there are few
rows for each, and its estimate is loose: its margin of two standard errors is over a tenth of the
largest effect among the columns that it is tangled with, and over 5% of the residual standard
deviation. Effects are for one standard deviation of a column.

What is tangled by design takes no part: levels, 0/1 columns with no near-copy, powers and
interactions, and a column of the file that is a square, cube, logarithm or product of others.
"""

from collections.abc import Iterator

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, diagonal
from linreg_cli.exact.moments import Moments
from linreg_cli.findings.case import Case, Rule
from linreg_cli.findings.made_columns import links_of, made_among, precision_of
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.problem import Problem
from linreg_cli.inference.coefficients import variance_inflation
from linreg_cli.inference.fitted import Fitted
from linreg_cli.wording import listed, number, quoted

LARGE_VIF = 10
NEAR_COPY, HARMLESS_VIF = 0.9, 5  # such a correlation makes a VIF of 5.3
PRECISE_SHARE, NEGLIGIBLE_MARGIN = 0.1, 0.05
TANGLED = 0.5  # a partial correlation, as a share of the column's strongest


def _data_columns(problem: Problem) -> list[int]:
    """The first model column that stands for each column of the data."""
    first: dict[frozenset[str], int] = {}
    for at, (monomial, cell) in enumerate(problem.columns.columns):
        if len(monomial) == 1 and not cell:
            expression = problem.encoding.variables[monomial[0][0]].expression
            first.setdefault(frozenset([*expression.columns(), *expression.level_columns()]), at)
    return list(first.values())


def _by_design(
    fitted: Fitted, columns: list[int], correlations: Floats, precision: Floats, large: Flags
) -> Flags:
    """For each column. That is how the file was made, so it holds for every group."""
    powers = [fitted.problem.columns.columns[at][0][0] for at in columns]
    rows = fitted.sample.rows.values
    raw = np.array([rows[variable] ** power for variable, power in powers])
    has_a_copy = ((np.abs(correlations) > NEAR_COPY).sum(axis=2) > 1).any(axis=0)
    designed = np.isin(raw, [0, 1]).all(axis=1) & ~has_a_copy

    suspects = np.flatnonzero(large.any(axis=0) & ~designed).tolist()
    links = {at: links_of(precision[large[:, at].argmax()])[at] for at in suspects}
    designed[list(made_among(raw, links))] = True
    return designed


def _may_be_tangled(estimate: Estimate, columns: list[int]) -> Flags:
    """For each fit. A VIF among some of a model's columns is at most that among them all."""
    largest = variance_inflation(estimate)[:, columns].max(axis=1)  # NaN where one has none
    is_centred = estimate.problem.design.intercept
    return ~((largest < HARMLESS_VIF) & is_centred)


def _find(case: Case) -> Iterator[tuple[int, str]]:
    problem, estimate = case.fitted.problem, case.fitted.estimate
    columns = _data_columns(problem)
    if len(columns) < 2:
        return
    doubted = _may_be_tangled(estimate, columns)
    if not doubted.any():
        return
    correlations = np.tile(np.eye(len(columns)), (len(doubted), 1, 1))
    correlations[doubted] = Moments(problem.moments.matrix[doubted]).correlations_of(columns)
    used = estimate.kept[:, columns]
    by_chance = (problem.rows - 1) / (problem.rows - used.sum(axis=1) - 1).clip(1e-9)  # few rows
    limit = LARGE_VIF * by_chance[:, None] ** 1.5
    precision = precision_of(correlations, used)
    if not (large := diagonal(precision) > limit).any():
        return
    precision = precision_of(
        correlations, used & ~_by_design(case.fitted, columns, correlations, precision, large)
    )
    vifs = diagonal(precision)

    deviations, sd = problem.moments.deviations[:, columns], estimate.error_sd[:, None]
    effects = np.abs(estimate.optimum.rounded()[:, columns, 0]) * deviations
    margins = 2 * sd * estimate.whitening.unit_errors[:, columns] * deviations
    root_mean_weight = np.sqrt(problem.moments.total_weight.rounded() / problem.rows)[:, None]
    suspects = (vifs > limit) & (margins > NEGLIGIBLE_MARGIN * sd / root_mean_weight)
    names = [quoted(problem.columns.names[at]) for at in columns]
    for fit in np.flatnonzero(suspects.any(axis=1)).tolist():
        links = links_of(precision[fit])
        knots: list[set[int]] = []
        for at in np.flatnonzero(suspects[fit]).tolist():
            knot = {at, *np.flatnonzero(links[at] >= TANGLED * links[at].max()).tolist()}
            if margins[fit, at] > PRECISE_SHARE * effects[fit, list(knot)].max():
                knots = joined(knots, knot)
        if knots:
            yield fit, _message(knots, names, vifs[fit])


def joined(knots: list[set[int]], new: set[int]) -> list[set[int]]:
    apart = [knot for knot in knots if not knot & new]
    return [*apart, new.union(*(knot for knot in knots if knot & new))]


def _message(knots: list[set[int]], names: list[str], vifs: Floats) -> str:
    def described(knot: set[int]) -> str:
        worst = vifs[list(knot)].max()
        size = f"up to {number(worst, 3)}" if worst < 1e10 else "over 1e10"
        return f"{listed([names[at] for at in sorted(knot)])} (VIF {size})"

    first, *others = map(described, sorted(knots, key=min))
    more = f", nor can those of {listed(others, 3, last='or of')}" if others else ""
    return (
        f"The effects of {first} cannot be told apart{more}: these columns move together. "
        "Predictions hold, but read their estimates together, and do not take a large p for "
        "no effect. Only rows in which they differ can separate them. If you only "
        "predict, --ridge auto steadies the estimates."
    )


RULE = Rule("collinear", _find)
