"""Quantities such as `coef(x)`, and the figures and conditions that are made of them."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from linreg_cli.errors import UsageError
from linreg_cli.reading.names import loose
from linreg_cli.results import (
    DIAGNOSTICS,
    ERRORS,
    METRICS,
    Fit,
    RowCounts,
    Score,
    Summary,
    good_fits,
)
from linreg_cli.structs import struct
from linreg_cli.terms.parser import Parser
from linreg_cli.terms.tree import (
    COMPARISONS,
    Comparison,
    Expression,
    Logic,
    Membership,
    Not,
    Quantity,
)
from linreg_cli.wording import counted, listed, nearest, quoted

Number = int | float | None

OF_THE_ROWS: dict[str, Callable[[RowCounts], Number]] = {
    "rows": lambda rows: rows.used,
    "dropped": lambda rows: rows.dropped,
    "dropped_share": lambda rows: rows.dropped / rows.selected,
}
OF_A_SCORE = (*ERRORS, *OF_THE_ROWS)
OF_A_FIT: dict[str, Callable[[Fit, str], Number]] = {
    **dict.fromkeys((*METRICS, "within_r2"), lambda fit, name: fit.metrics.get(name)),
    **dict.fromkeys(DIAGNOSTICS, lambda fit, name: fit.diagnostics[name]),
    **{f"val_{each}": lambda fit, name: getattr(fit.validation, name[4:], None) for each in ERRORS},
    **dict.fromkeys(OF_THE_ROWS, lambda fit, name: OF_THE_ROWS[name](fit.rows)),
}
OF_A_TERM = {"coef": "estimate", "se": "std_error"} | {
    name: name for name in ("t", "p", "ci_low", "ci_high", "vif")
}
OF_A_TEST = {"test_estimate": "estimate", "test_se": "std_error"} | {
    f"test_{name}": name for name in ("f", "p", "ci_low", "ci_high")
}
OF_THE_ANOVA = {f"anova_{name}": name for name in ("ss", "f", "p")}
FIELDS = OF_A_TERM | OF_A_TEST | OF_THE_ANOVA


@struct
class Figure:
    """A quantity, or arithmetic on quantities: what --get prints and a check compares."""

    expression: Expression

    @property
    def quantities(self) -> list[Quantity]:
        return [node for node in self.expression.walk() if isinstance(node, Quantity)]

    def of(self, fit: Fit) -> Number:
        return self._given({quantity: _look_up(quantity, fit) for quantity in self.quantities})

    def of_score(self, score: Score) -> Number:
        known = score.metrics | {name: of(score.rows) for name, of in OF_THE_ROWS.items()}
        return self._given({quantity: known[quantity.name] for quantity in self.quantities})

    def require_in_a_score(self) -> None:
        for quantity in self.quantities:
            if quantity.name not in OF_A_SCORE:
                raise UsageError(
                    f"A score has {listed(OF_A_SCORE)}, but no {quoted(quantity.name)}. "
                    "For the fit's own figures, use linreg show MODEL --get."
                )

    def _given(self, known: dict[Quantity, Number]) -> Number:
        """None if any of its quantities is undefined, so that a check fails closed."""
        if isinstance(self.expression, Quantity):
            return known[self.expression]  # a count stays a whole number
        if None in known.values():
            return None
        with np.errstate(all="ignore"):
            value = float(self.expression.evaluate(known.__getitem__))
        return None if math.isnan(value) else value

    def require_terms(self, summary: Summary) -> None:
        """Some fit must have each coefficient; in a group that lacks it, it is undefined."""
        fits = [fit for _, fit in good_fits(summary)]
        for quantity in self.quantities:
            if quantity.term is not None and fits and not any(_row(quantity, fit) for fit in fits):
                raise UsageError(_no_such_row(quantity, fits))


@struct
class Condition(Figure):
    """What --assert and --warn take: comparisons, perhaps joined by and, or and not."""

    text: str

    @property
    def figures(self) -> list[Figure]:
        """The sides that depend on the fit, whose values the verdict shows."""
        sides = map(Figure, _sides(self.expression))
        return [side for side in sides if side.quantities]

    @property
    def counts_dropped_rows(self) -> bool:
        return all(each.name.startswith("dropped") for each in self.quantities)

    def holds(self, fit: Fit) -> bool | None:
        """None where a value is undefined."""
        if any(figure.of(fit) is None for figure in self.figures):
            return None
        value = self.of(fit)
        return None if value is None else bool(value)


def parse_figure(text: str) -> Figure:
    figure = Figure(QuantityParser(text, what="quantity").whole())
    if not figure.quantities:
        raise UsageError(f"{quoted(text)} names no quantity, such as r2 or coef(x).")
    return figure


def parse_condition(text: str) -> Condition:
    condition = Condition(QuantityParser(text, what="check").whole(), text.strip())
    if not _is_condition(condition.expression):
        raise UsageError(
            f"Cannot read the check {quoted(text)}. Compare with {' '.join(COMPARISONS)}, "
            "as in 'r2 >= 0.6' or '0.9 < coef(x) < 1.1'."
        )
    if not condition.quantities:
        raise UsageError(f"The check {quoted(text)} names no quantity, such as r2 or coef(x).")
    return condition


class QuantityParser(Parser):
    """The expression language, where a name is a figure of a fit."""

    def literal(self) -> Expression | None:
        if self.tokens.next_character in ("'", '"'):
            raise self.tokens.error("a fit's figures are numbers, so write it without quotes")
        return super().literal()

    def name(self) -> Expression:
        tokens = self.tokens
        word = tokens.take(r"([\w.]+)\s*(\(?)")
        if word is None:
            raise tokens.error("a quantity or a number is missing")
        name, is_call = word[1].lower(), bool(word[2])
        if is_call and name in FIELDS:
            if not (term := tokens.take_raw_argument()):
                what, one = (
                    ("test's number", 1) if name in OF_A_TEST else ("coefficient's name", "x")
                )
                raise tokens.error(f"write a {what} in brackets, as in {name}({one})")
            self.close_bracket()
            return Quantity(name, term)
        if not is_call and name in OF_A_FIT:
            return Quantity(name)
        raise tokens.error(self.unknown(word[1]), word.start())

    def unknown(self, word: str) -> str:
        """What to say of a name that is no quantity."""
        known = [*OF_A_FIT, *(f"{each}(TERM)" for each in OF_A_TERM | OF_THE_ANOVA)]
        known += [f"{each}(N)" for each in OF_A_TEST]
        problem = f"{quoted(word)} is not a quantity.{nearest(word.lower(), known)}"
        return f"{problem} They are {listed(known, 60)}"


def _is_condition(expression: Expression) -> bool:
    """A bare number is none: `r2 > 0.9 or rmse` would always pass."""
    match expression:
        case Logic(_, left, right):
            return _is_condition(left) and _is_condition(right)
        case Not(operand):
            return _is_condition(operand)
    return isinstance(expression, Comparison | Membership)


def _sides(condition: Expression) -> list[Expression]:
    match condition:
        case Logic(_, left, right):
            return [*_sides(left), *_sides(right)]
        case Not(operand) | Membership(operand):
            return _sides(operand)
        case Comparison(_, operands):
            return list(operands)
    return [condition]


def _look_up(quantity: Quantity, fit: Fit) -> Number:
    if quantity.term is None:
        return OF_A_FIT[quantity.name](fit, quantity.name)
    return getattr(_row(quantity, fit), FIELDS[quantity.name], None)


def _row(quantity: Quantity, fit: Fit) -> object | None:
    """The coefficient, test or row of the ANOVA that it names."""
    typed = str(quantity.term)
    if quantity.name in OF_A_TEST:
        return {str(at): test for at, test in enumerate(fit.tests, 1)}.get(typed)
    rows = fit.anova if quantity.name in OF_THE_ANOVA else fit.coefficients
    at = find_term(typed, [each.term for each in rows])
    return None if at is None else rows[at]


def _no_such_row(quantity: Quantity, fits: list[Fit]) -> str:
    typed = str(quantity.term)
    if quantity.name in OF_A_TEST:
        return (
            f"There is no test {quoted(typed)}: the fit has {counted(len(fits[0].tests), 'test')}. "
            f"Each --test has a number, from 1, as in {quantity.name}(1)."
        )
    if quantity.name not in OF_THE_ANOVA:
        return no_such_term(typed, [each.term for fit in fits for each in fit.coefficients])
    if not fits[0].anova:
        return f"{quoted(str(quantity))} needs a fit with --anova."
    return no_such_term(typed, [each.term for each in fits[0].anova], "term")


def no_such_term(typed: str, terms: Sequence[str], kind: str = "coefficient") -> str:
    terms = list(dict.fromkeys(terms))
    known = nearest(typed, terms) or f" There are {listed([*map(quoted, terms)], 12)}."
    return f"The fit has no {kind} {quoted(typed)}.{known}"


def find_term(typed: str, terms: Sequence[str]) -> int | None:
    for spelling in (str, _loosely):
        for wanted in (typed, "(intercept)" if typed.lower() == "intercept" else typed):
            found = [at for at, term in enumerate(terms) if spelling(term) == spelling(wanted)]
            if len(found) == 1:
                return found[0]
    return None


def _loosely(term: str) -> tuple[str, ...]:
    """A column's name may vary as it may anywhere, but a level's may not: AA is not Aa."""
    pieces = re.split(r"(\[.*?\])", term.replace("`", ""))
    return tuple(each if each.startswith("[") else loose(each).replace(" ", "") for each in pieces)
