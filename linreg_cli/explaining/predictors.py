"""What a reader takes for a model's predictors: `x`, `x^2` and `x:z` are two, and not three."""

from collections import Counter
from enum import Enum, auto

from linreg_cli.findings.collinear import joined
from linreg_cli.model.model import Model
from linreg_cli.structs import struct
from linreg_cli.terms.functions import FUNCTIONS
from linreg_cli.terms.tree import (
    Call,
    Column,
    Comparison,
    Expression,
    IsLevel,
    Logic,
    Membership,
    Not,
)
from linreg_cli.wording import listed

SEASONS = ("month", "weekday", "hour")
WAVES = ("sin", "cos")


class Shape(Enum):
    LINE = auto()  # the same for each step of its variable
    LOG = auto()  # the same for each growth by a share
    FLAG = auto()  # a condition, which holds or does not
    CURVE = auto()  # of a column, through all the variables that are made from it
    LEVELS = auto()
    MADE = auto()  # columns of the file, of which some are made from the others
    TANGLED = auto()  # no one comparison is true of it


@struct
class ExplainedColumn:
    name: str
    shape: Shape
    at: int = 0  # its variable; for LEVELS, its category
    moves: frozenset[int] = frozenset()  # the variables of the model that change with it
    has_cycle: bool = False  # its column also has seasons or waves, which are told apart


def is_condition(expression: Expression) -> bool:
    return isinstance(expression, Comparison | Membership | IsLevel | Logic | Not)


def logarithm_of(expression: Expression) -> str | None:
    """The name of what it is the logarithm of, in any base."""
    if not (isinstance(expression, Call) and FUNCTIONS[expression.function].is_logarithm):
        return None
    inner = expression.argument
    name = inner.name if isinstance(inner, Column) else str(inner).replace("`", "")
    return f"1 + {name}" if expression.function == "log1p" else name


def inputs_of(expression: Expression) -> set[Expression]:
    """Its columns. A season or a wave is an input of its own, and no part of its column's trend."""
    match expression:
        case Column():
            return {expression}
        case IsLevel(column):
            return {Column(column)}
        case Call(function) if function in SEASONS:
            return {expression}
        case Call(function, inner) if function in WAVES:
            own = inputs_of(inner)
            return {Call("sin", each) if isinstance(each, Column) else each for each in own}
    return {each for child in expression.children() for each in inputs_of(child)}


def predictors_of(model: Model) -> list[ExplainedColumn]:
    encoding = model.encoding
    powers: dict[int, int] = {}
    for monomial, _ in model.lines.basis.columns:
        for at, power in monomial:
            powers[at] = max(power, powers.get(at, 0))
    inputs = {at: inputs_of(encoding.variables[at].expression) for at in powers}
    of_categories: list[set[Expression]] = [
        inputs_of(encoding.variables[encoding.computed_categories[name]].expression)
        if name in encoding.computed_categories
        else {Column(name)}
        for name in encoding.categories
    ]
    uses = Counter(each for own in (*inputs.values(), *of_categories) for each in own)
    cycling = {name for each in uses if isinstance(each, Call) for name in each.columns()}
    numbers = {name: at for at, name in enumerate(encoding.numbers)}

    def through_its_terms(source: Expression) -> ExplainedColumn:
        if not isinstance(source, Column):
            return ExplainedColumn(f"the cycle in {source.columns()[0]}", Shape.TANGLED)
        if source.name not in numbers or any(source in own for own in of_categories):
            return ExplainedColumn(source.name, Shape.TANGLED)
        moves = frozenset(at for at, own in inputs.items() if source in own)
        at, has_cycle = numbers[source.name], source.name in cycling
        return ExplainedColumn(source.name, Shape.CURVE, at, moves=moves, has_cycle=has_cycle)

    found = []
    for at, own in inputs.items():
        variable = encoding.variables[at]
        is_alone = all(uses[each] == 1 for each in own)
        if is_alone and (shape := _shape_alone(variable.expression, powers[at])):
            name = logarithm_of(variable.expression) or variable.name
            has_cycle = any(isinstance(each, Column) and each.name in cycling for each in own)
            found.append(
                ExplainedColumn(name, shape, at, moves=frozenset([at]), has_cycle=has_cycle)
            )
        else:
            found += map(through_its_terms, sorted(own, key=str))
    for at, (name, own) in enumerate(zip(encoding.categories, of_categories, strict=True)):
        if all(uses[each] == 1 for each in own):
            found.append(ExplainedColumn(name, Shape.LEVELS, at))
        else:
            found += map(through_its_terms, sorted(own, key=str))
    return list(dict.fromkeys(_join_made(model, found)))


def _join_made(model: Model, found: list[ExplainedColumn]) -> list[ExplainedColumn]:
    """A file's `agesq` cannot stay put while its `age` moves, so they are one predictor."""
    encoding = model.encoding
    knots: list[set[int]] = []
    for name, roots in (model.made_columns or {}).items():
        own = {at for at, each in enumerate(encoding.numbers) if each in (name, *roots)}
        knots = joined(knots, own)
    for knot in knots:
        names = [encoding.numbers[at] for at in sorted(knot)]
        tied = {at for at in range(len(encoding.variables)) if knot & {*encoding.sources(at)}}
        one = ExplainedColumn(listed(names), Shape.MADE)
        found = [one if each.moves & tied else each for each in found]
    return found


def _shape_alone(expression: Expression, power: int) -> Shape | None:
    """Of a variable that shares no input. None if it is better told by its columns."""
    functions = {node.function for node in expression.walk() if isinstance(node, Call)}
    if is_condition(expression):
        return Shape.FLAG
    if power > 1 or functions.intersection(WAVES):
        return None
    if logarithm_of(expression):
        return Shape.LOG
    is_calendar = any(FUNCTIONS[name].takes_dates for name in functions)
    if isinstance(expression, Column) or is_calendar or len(inputs_of(expression)) > 1:
        return Shape.LINE
    return None
