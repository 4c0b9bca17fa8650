"""How far the fitted target differs between two rows that differ in one predictor alone.

With d the difference of the two rows' working columns, that is d @ b, and its standard error is
|d @ R|, for a root R of the covariance. For a plain term it is the coefficient times the step.
Beside an interaction it is given for each level of the partner, or at a typical value of it.
"""

import math
from dataclasses import field
from itertools import product
from typing import Literal

import numpy as np

from linreg_cli.data.rows import Column as WorkingColumn
from linreg_cli.explaining.moves import Move, moves_of, range_of, runs_from_0_to_1, typical_value
from linreg_cli.explaining.predictors import ExplainedColumn, Shape, inputs_of, is_condition
from linreg_cli.fitting.lines import NULL_TOLERANCE
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.model.model import Model
from linreg_cli.structs import struct
from linreg_cli.terms.tree import Column, Expression

MOST_CASES = 12  # comparisons of one predictor, over its partners' levels
CANCELLED = 1e-14  # of its terms: all that rounding leaves of a sum that the model makes zero


@struct
class Held:
    """Where a partner stands in both rows."""

    name: str
    kind: Literal["level", "condition", "value"]
    at: int  # its category, or its variable
    value: float | str


@struct(kw_only=True)
class Difference:
    move: Move
    held: tuple[Held, ...]
    estimate: float  # on the fitted scale; NaN if the data cannot tell
    margin: float  # half of its interval; NaN if there is none

    @property
    def is_unclear(self) -> bool:
        return abs(self.estimate) <= self.margin


@struct
class Link:
    predictor: ExplainedColumn
    differences: list[Difference] = field(default_factory=list)
    partners: list[str] = field(default_factory=list)  # that it may vary with
    is_constant: bool = False
    size: float = 0  # the most that it moves the fitted target, over its range


@np.errstate(all="ignore")
def link_of(model: Model, fit: int, predictor: ExplainedColumn) -> Link:
    """It has no differences where a few of them would not tell the truth."""
    if predictor.shape in (Shape.TANGLED, Shape.MADE):
        return Link(predictor)
    moves = moves_of(model, fit, predictor)
    if not moves:
        return Link(predictor, is_constant=True)
    columns = {
        at: column
        for at, column in enumerate(model.lines.basis.columns)
        if _involves(column, predictor)
    }
    choices = _partners(model, fit, predictor, list(columns.values()))
    if choices is None:
        return Link(predictor)
    partners, cases = [each[0].name for each in choices], math.prod(map(len, choices))
    if cases > 1 and cases * len(moves) > MOST_CASES:
        return Link(predictor, partners=partners)
    t = t_quantile(model.df[[fit]], 1 - model.modelling.level)[0]
    differences = []
    for held, move in product(product(*choices), moves):
        start, end = (
            _working_row(model, fit, columns, predictor, held, value)
            for value in (move.start, move.end)
        )
        if not all(map(math.isfinite, [*start.values(), *end.values()])):
            return Link(predictor, partners=partners)
        change = {at: end.get(at, 0) - start.get(at, 0) for at in start | end}
        estimate, error = _contrast(model, fit, change)
        differences.append(Difference(move=move, held=held, estimate=estimate, margin=t * error))
    size = max(np.nan_to_num(abs(each.estimate)) for each in differences)
    if moves[0].step:
        low, high = range_of(model, predictor.at, fit)
        size *= np.nan_to_num(np.divide(high - low, float(moves[0].end) - float(moves[0].start)))
    return Link(predictor, differences, partners, size=size)


def _involves(column: WorkingColumn, predictor: ExplainedColumn) -> bool:
    monomial, cell = column
    if predictor.shape is Shape.LEVELS:
        return any(at == predictor.at for at, _ in cell)
    return any(at in predictor.moves for at, _ in monomial)


def _partners(
    model: Model, fit: int, predictor: ExplainedColumn, columns: list[WorkingColumn]
) -> list[list[Held]] | None:
    """For each, the places to hold it at. None if one has no typical place, as a wave has not."""
    encoding, lines = model.encoding, model.lines
    categories = {at for _, cell in columns for at, _ in cell}
    if predictor.shape is Shape.LEVELS:
        categories.discard(predictor.at)
    choices = [
        [
            Held(encoding.categories[at], "level", at, lines.levels[at][level])
            for level in np.flatnonzero(lines.seen[at][fit]).tolist()
        ]
        for at in sorted(categories)
    ]
    sources: set[int] = set()
    for at in sorted({at for monomial, _ in columns for at, _ in monomial}):
        variable = encoding.variables[at]
        if at in predictor.moves and predictor.shape is not Shape.CURVE:
            continue
        if is_condition(variable.expression) and at not in predictor.moves:
            choices.append([Held(variable.name, "condition", at, value) for value in (0.0, 1.0)])
        elif all(isinstance(each, Column) for each in inputs_of(variable.expression)):
            sources.update(encoding.sources(at))
        else:
            return None
    if predictor.shape is Shape.CURVE:
        sources.discard(predictor.at)
    for at in sorted(sources):
        values = [0.0, 1.0] if runs_from_0_to_1(model, at) else [typical_value(model, fit, at)]
        choices.append([Held(encoding.variables[at].name, "value", at, each) for each in values])
    return None if _overlap(model, [each[0] for each in choices]) else choices


def _overlap(model: Model, partners: list[Held]) -> bool:
    """Whether two are made from one input, so that they cannot be set one at a time."""
    encoding = model.encoding
    inputs: list[Expression] = []
    for each in partners:
        at = encoding.computed_categories.get(each.name) if each.kind == "level" else each.at
        inputs += (
            [Column(each.name)] if at is None else inputs_of(encoding.variables[at].expression)
        )
    return len(set(inputs)) < len(inputs)


def _working_row(
    model: Model,
    fit: int,
    columns: dict[int, WorkingColumn],
    predictor: ExplainedColumn,
    held: tuple[Held, ...],
    place: float | str,
) -> dict[int, float]:
    """Those of `columns` that a row has, with the predictor at `place`."""
    variables, centre = model.encoding.variables, model.lines.basis.centre[fit]
    levels = {each.at: each.value for each in held if each.kind == "level"}
    values = {each.at: each.value for each in held if each.kind != "level"}
    (levels if predictor.shape is Shape.LEVELS else values)[predictor.at] = place
    known = {variables[at].expression: value for at, value in values.items()}

    def centred(at: int) -> float:
        if at in values:
            return float(values[at]) - centre[at]
        return variables[at].expression.evaluate(lambda node: known.get(node, np.nan)) - centre[at]

    return {
        at: float(math.prod(centred(variable) ** power for variable, power in monomial))
        for at, (monomial, cell) in columns.items()
        if all(levels[category] == level for category, level in cell)
    }


def _contrast(model: Model, fit: int, change: dict[int, float]) -> tuple[float, float]:
    """Its estimate and standard error, from its weight on each working column."""
    lines, at, weights = model.lines, list(change), np.array(list(change.values()))
    ties = lines.null_space[fit, at]
    if (np.abs(weights @ ties) > NULL_TOLERANCE + 1e-14 * np.abs(weights) @ np.abs(ties)).any():
        return math.nan, math.nan
    estimate = float(weights @ lines.coefficients[fit, at])
    if abs(estimate) <= CANCELLED * np.abs(weights) @ np.abs(lines.coefficients[fit, at]):
        estimate = 0.0
    if lines.covariance_root is None or model.modelling.is_penalised:
        return estimate, math.nan
    root = lines.covariance_root[fit, at]
    parts = weights @ root
    if (np.abs(parts) <= CANCELLED * np.abs(weights) @ np.abs(root)).all():
        return estimate, 0.0
    return estimate, float(np.hypot.reduce(parts, initial=0))
