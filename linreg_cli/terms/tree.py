"""The expression tree: one for terms, targets, weights and checks.

A node evaluates to floats, one for each row or one in all. True is 1, false is 0, and a value that
is undefined or not finite is NaN. `str(node)` is the canonical text: every column is in backticks,
so it parses back to the same tree with no header at hand.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.structs import struct
from linreg_cli.terms.functions import FUNCTIONS

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# Gives the values of a Column (numbers, or days since 1970), an IsLevel or a Quantity.
Scope = Callable[[Any], Any]


class Precedence(IntEnum):
    OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, OPERAND = range(9)


ARITHMETIC = {
    "+": (operator.add, Precedence.SUM),
    "-": (operator.sub, Precedence.SUM),
    "*": (operator.mul, Precedence.PRODUCT),
    "/": (operator.truediv, Precedence.PRODUCT),
    "^": (operator.pow, Precedence.POWER),
}
COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}


@struct
class Expression(ABC):
    @abstractmethod
    def evaluate(self, scope: Scope) -> Floats: ...

    @property
    def precedence(self) -> int:
        return Precedence.OPERAND

    def text_within(self, precedence: int) -> str:
        """In brackets if it binds less tightly than its place needs."""
        return str(self) if self.precedence >= precedence else f"({self})"

    def children(self) -> list["Expression"]:
        parts = [getattr(self, each.name) for each in fields(self)]
        flat = [each for part in parts for each in (part if isinstance(part, tuple) else [part])]
        return [each for each in flat if isinstance(each, Expression)]

    def walk(self) -> Iterator["Expression"]:
        """This node and all below it, from left to right."""
        yield self
        for child in self.children():
            yield from child.walk()

    def columns(self) -> list[str]:
        """Once quoted text is bound, these are the columns of numbers and dates."""
        return list(dict.fromkeys(node.name for node in self.walk() if isinstance(node, Column)))

    def level_columns(self) -> list[str]:
        return list(dict.fromkeys(node.column for node in self.walk() if isinstance(node, IsLevel)))

    def mapped(self, change: Callable[["Expression"], "Expression"]) -> "Expression":
        """With each child replaced."""

        def visit(part: Any) -> Any:
            if isinstance(part, tuple):
                return tuple(map(visit, part))
            return change(part) if isinstance(part, Expression) else part

        return replace(self, **{name: visit(part) for name, part in vars(self).items()})

    def renamed(self, rename: Callable[[str], str]) -> "Expression":
        """With each column's name replaced."""
        return self.mapped(lambda child: child.renamed(rename))


@struct
class Column(Expression):
    name: str

    def evaluate(self, scope: Scope) -> Floats:
        return np.asarray(scope(self), float)

    def children(self) -> list[Expression]:
        return []

    def columns(self) -> list[str]:
        return [self.name]

    def renamed(self, rename: Callable[[str], str]) -> Expression:
        return Column(rename(self.name))

    def __str__(self) -> str:
        return _enclosed(self.name, "`")


@struct
class Quantity(Expression):
    """A figure of a fit: `r2`, or `coef(x)`, whose term is a coefficient's name as raw text."""

    name: str
    term: str | None = None

    def evaluate(self, scope: Scope) -> Floats:
        return np.asarray(scope(self), float)

    def __str__(self) -> str:
        return self.name if self.term is None else f"{self.name}({self.term})"


@struct
class Number(Expression):
    value: float

    def evaluate(self, scope: Scope) -> Floats:
        return np.asarray(self.value, float)

    @property
    def precedence(self) -> int:
        return Precedence.SIGN if np.signbit(self.value) else Precedence.OPERAND

    def __str__(self) -> str:
        return repr(self.value).removesuffix(".0")


@struct
class Text(Expression):
    """As parsed. Beside a column it is bound to a level, a date or a number."""

    text: str

    @property
    def days(self) -> float:
        """Since 1970 if it is an ISO date, and otherwise NaN."""
        try:
            moment = datetime.fromisoformat(self.text)
        except ValueError:
            return np.nan
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) / timedelta(days=1)

    def evaluate(self, scope: Scope) -> Floats:
        return np.asarray(self.days)

    def __str__(self) -> str:
        return _enclosed(self.text, '"')


@struct
class IsLevel(Expression):
    """Whether a column of text has one of these levels."""

    column: str
    levels: tuple[str, ...]

    def evaluate(self, scope: Scope) -> Floats:
        return np.asarray(scope(self), float)

    @property
    def precedence(self) -> int:
        return Precedence.COMPARISON

    def __str__(self) -> str:
        return str(Membership(Column(self.column), tuple(map(Text, self.levels))))


@struct
class Call(Expression):
    function: str
    argument: Expression

    def evaluate(self, scope: Scope) -> Floats:
        return _finite(FUNCTIONS[self.function].apply(self.argument.evaluate(scope)))

    def __str__(self) -> str:
        return f"{self.function}({self.argument})"


@struct
class Negative(Expression):
    operand: Expression

    def evaluate(self, scope: Scope) -> Floats:
        return -self.operand.evaluate(scope)

    @property
    def precedence(self) -> int:
        return Precedence.SIGN

    def __str__(self) -> str:
        return f"-{self.operand.text_within(Precedence.SIGN)}"


@struct
class Arithmetic(Expression):
    sign: str
    left: Expression
    right: Expression

    def evaluate(self, scope: Scope) -> Floats:
        left, right = self.left.evaluate(scope), self.right.evaluate(scope)
        values = _finite(ARITHMETIC[self.sign][0](left, right))
        # Floating point has NaN^0 = 1^NaN = 1.
        return _where_defined(values, left, right) if self.sign == "^" else values

    @property
    def precedence(self) -> int:
        return ARITHMETIC[self.sign][1]

    def __str__(self) -> str:
        left, right = self.precedence, self.precedence + 1
        if self.sign == "^":  # it groups from the right, and its exponent may have a sign
            left, right = Precedence.OPERAND, Precedence.SIGN
        return f"{self.left.text_within(left)}{self.sign}{self.right.text_within(right)}"


@struct
class Comparison(Expression):
    """A chain such as `a < b <= c`, which holds where each link does."""

    signs: tuple[str, ...]
    operands: tuple[Expression, ...]

    def evaluate(self, scope: Scope) -> Floats:
        links = zip(self.signs, pairwise(self.operands), strict=True)
        return reduce(_both, (_compare(sign, *pair, scope) for sign, pair in links))

    @property
    def precedence(self) -> int:
        return Precedence.COMPARISON

    def __str__(self) -> str:
        first, *rest = (each.text_within(Precedence.SUM) for each in self.operands)
        return first + "".join(map(operator.add, self.signs, rest))


@struct
class Membership(Expression):
    operand: Expression
    choices: tuple[Expression, ...]

    def evaluate(self, scope: Scope) -> Floats:
        return reduce(_either, (_compare("==", self.operand, each, scope) for each in self.choices))

    @property
    def precedence(self) -> int:
        return Precedence.COMPARISON

    def __str__(self) -> str:
        return f"{self.operand.text_within(Precedence.SUM)} in ({','.join(map(str, self.choices))})"


@struct
class Not(Expression):
    operand: Expression

    def evaluate(self, scope: Scope) -> Floats:
        values = self.operand.evaluate(scope)
        return _where_defined(values == 0, values)

    @property
    def precedence(self) -> int:
        return Precedence.NOT

    def __str__(self) -> str:
        return f"not {self.operand.text_within(Precedence.NOT)}"


@struct
class Logic(Expression):
    """`and` or `or`. One side may settle it alone, as in `x > 0 and log(x) < 1` at x = 0."""

    word: str
    left: Expression
    right: Expression

    def evaluate(self, scope: Scope) -> Floats:
        join = _both if self.word == "and" else _either
        return join(self.left.evaluate(scope), self.right.evaluate(scope))

    @property
    def precedence(self) -> int:
        return Precedence.AND if self.word == "and" else Precedence.OR

    def __str__(self) -> str:
        left = self.left.text_within(self.precedence)
        return f"{left} {self.word} {self.right.text_within(self.precedence + 1)}"


def _enclosed(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark + mark) + mark


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def _where_defined(values: Any, first: Floats, second: Floats | float = 0.0) -> Floats:
    return np.where(np.isnan(first) | np.isnan(second), np.nan, values)


def _both(left: Floats, right: Floats) -> Floats:
    return np.where((left == 0) | (right == 0), 0.0, _where_defined(1.0, left, right))


def _either(left: Floats, right: Floats) -> Floats:
    return np.where((abs(left) > 0) | (abs(right) > 0), 1.0, _where_defined(0.0, left, right))


def _compare(sign: str, left: Expression, right: Expression, scope: Scope) -> Floats:
    first, second = left.evaluate(scope), right.evaluate(scope)
    return _where_defined(COMPARISONS[sign](first, second), first, second)
