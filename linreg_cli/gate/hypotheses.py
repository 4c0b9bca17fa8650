"""What --test takes: linear equations about coefficients."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from linreg_cli.errors import UsageError
from linreg_cli.fitting.problem import Problem
from linreg_cli.gate.quantities import QuantityParser, find_term, no_such_term
from linreg_cli.inference.linear_hypotheses import Hypothesis
from linreg_cli.structs import struct
from linreg_cli.terms.tree import ARITHMETIC, Arithmetic, Expression, Negative, Quantity
from linreg_cli.wording import quoted

Sum = dict[str | None, Fraction]  # each coefficient's weight, and under None the constant


@struct
class TypedHypothesis:
    """Each of its sums is said to be zero. They are parsed before any data is read."""

    text: str
    sums: list[Sum]

    def bound_to(self, problem: Problem) -> Hypothesis:
        columns = problem.columns
        names = [*np.array(columns.names, object)[problem.reported.any(axis=0)]]
        absorbed = problem.encoding.absorbed
        rows = np.full((len(self.sums), len(columns.names) + 1), Fraction(0))
        for row, weights in zip(rows, self.sums, strict=True):
            for typed, weight in weights.items():
                row[
                    -1 if typed is None else columns.names.index(_named(typed, names, absorbed))
                ] += weight
        independent = self._independent(rows)
        return Hypothesis(
            text=self.text,
            weights=[[*row[:-1]] for row in independent],
            values=[-row[-1] for row in independent],
            redundant=len(rows) - len(independent),
        )

    def _independent(self, rows: np.ndarray) -> list[np.ndarray]:
        """The equations that do not follow from earlier ones, by exact Gaussian elimination."""
        independent: list[np.ndarray] = []
        pivots: dict[int, np.ndarray] = {}
        for row in rows:
            rest = row
            for column, pivot in pivots.items():
                rest = rest - pivot * rest[column]
            if (left := np.flatnonzero(rest[:-1])).size:
                pivots[left[0]] = rest / rest[left[0]]
                independent.append(row)
            elif rest[-1]:
                raise UsageError(
                    f"The test {quoted(self.text)} contradicts itself: no coefficients satisfy it. "
                    "Give each rival hypothesis a --test of its own."
                )
        if not independent:
            raise UsageError(
                f"The test {quoted(self.text)} holds whatever the coefficients are. "
                "Write one such as 'coef(a) = coef(b)'."
            )
        return independent


class _HypothesisParser(QuantityParser):
    def unknown(self, word: str) -> str:
        return "a test is about coefficients, so write each as coef(TERM), as in coef(a) = coef(b)"


def parse_hypothesis(text: str) -> TypedHypothesis:
    sums = [
        _added(_linear(left, text), _linear(right, text), -1)
        for equation in _HypothesisParser(text, what="test").equations()
        for left, right in pairwise(equation.operands)
    ]
    return TypedHypothesis(text.strip(), sums)


def _named(typed: str, names: Sequence[str], absorbed: Sequence[str]) -> str:
    if (at := find_term(typed, names)) is None:
        if (column := typed.partition("[")[0].strip()) in absorbed:
            raise UsageError(
                f"--test: the effects of {quoted(column)} are absorbed, so they cannot be tested. "
                "Move that column from --absorb to --x, in cat()."
            )
        base = " A base level has none: its effect is 0." if "[" in typed else ""
        raise UsageError(f"--test: {no_such_term(typed, names)}{base}")
    return names[at]


def _linear(expression: Expression, text: str) -> Sum:
    if not _has_quantity(expression):
        return {None: _constant(expression, text)}
    match expression:
        case Quantity("coef", term):
            return {term: Fraction(1)}
        case Quantity():
            raise UsageError(
                f"The test {quoted(text)} names {quoted(str(expression))}, but a test is about "
                "coef(TERM) alone. `linreg check --assert` judges the other quantities."
            )
        case Negative(operand):
            return _added({}, _linear(operand, text), -1)
        case Arithmetic("+" | "-" as sign, left, right):
            return _added(_linear(left, text), _linear(right, text), 1 if sign == "+" else -1)
        case Arithmetic("*", left, right) if not _has_quantity(left):
            return _added({}, _linear(right, text), _constant(left, text))
        case Arithmetic("*", left, right) if not _has_quantity(right):
            return _added({}, _linear(left, text), _constant(right, text))
        case Arithmetic("/", left, right) if not _has_quantity(right):
            if divisor := _constant(right, text):
                return _added({}, _linear(left, text), 1 / divisor)
            raise UsageError(f"The test {quoted(text)} divides by zero.")
    raise UsageError(
        f"The test {quoted(text)} is not linear at {quoted(str(expression))}. Coefficients may be "
        "added, and multiplied by numbers: write a ratio of 2 as 'coef(a) = 2*coef(b)'."
    )


def _constant(expression: Expression, text: str) -> Fraction:
    """In decimal fractions where it can be, so that 3*0.1 is 0.3."""
    with np.errstate(all="ignore"):
        value = float(expression.evaluate(lambda _: np.nan))
    if not np.isfinite(value):
        raise UsageError(f"In the test {quoted(text)}, {quoted(str(expression))} has no value.")
    match expression:
        case Negative(operand):
            return -_constant(operand, text)
        case Arithmetic(sign, left, right) if sign != "^":
            first, second = _constant(left, text), _constant(right, text)
            if second or sign != "/":
                return ARITHMETIC[sign][0](first, second)
    return Fraction(repr(value))


def _has_quantity(expression: Expression) -> bool:
    return any(isinstance(node, Quantity) for node in expression.walk())


def _added(first: Sum, second: Sum, factor: Fraction | int) -> Sum:
    """first + factor * second"""
    return first | {key: first.get(key, 0) + factor * weight for key, weight in second.items()}
