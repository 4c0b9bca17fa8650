"""Quantities such as `coef(x)`, and comparisons of them. They are parsed, never run."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from linreg_cli.errors import UsageError
from linreg_cli.reading.names import loose
from linreg_cli.results import (
    DIAGNOSTICS,
    ERRORS,
    METRICS,
    Coefficient,
    Fit,
    Summary,
    good_fits,
)
from linreg_cli.wording import listed, nearest, quoted

Number = int | float | None

OF_A_FIT: dict[str, Callable[[Fit, str], Number]] = {
    **dict.fromkeys(METRICS, lambda fit, name: fit.metrics[name]),
    **dict.fromkeys(DIAGNOSTICS, lambda fit, name: fit.diagnostics[name]),
    **{f"val_{each}": lambda fit, name: getattr(fit.validation, name[4:], None) for each in ERRORS},
    "rows": lambda fit, _: fit.rows.used,
    "dropped": lambda fit, _: fit.rows.dropped,
    "dropped_share": lambda fit, _: fit.rows.dropped / fit.rows.read,
}
OF_A_TERM = {"coef": "estimate", "se": "std_error"} | {
    name: name for name in ("t", "p", "ci_low", "ci_high", "vif")
}
COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(%?)", re.ASCII)


@dataclass(frozen=True)
class Quantity:
    name: str
    term: str | None = None

    def of(self, fit: Fit) -> Number:
        if self.term is None:
            return OF_A_FIT[self.name](fit, self.name)
        return getattr(self._coefficient(fit), OF_A_TERM[self.name], None)

    def require_term(self, summary: Summary) -> None:
        """Some fit must have the coefficient; in a group that lacks it, it is undefined."""
        fits = [fit for _, fit in good_fits(summary)]
        if self.term is not None and fits and not any(map(self._coefficient, fits)):
            terms = list(dict.fromkeys(each.term for fit in fits for each in fit.coefficients))
            known = nearest(self.term, terms) or f" There are {listed([*map(quoted, terms)], 12)}."
            raise UsageError(f"The fit has no coefficient {quoted(self.term)}.{known}")

    def _coefficient(self, fit: Fit) -> Coefficient | None:
        typed = str(self.term)
        for spelling in (str, _loosely):
            for wanted in (typed, "(intercept)" if typed.lower() == "intercept" else typed):
                found = [
                    each for each in fit.coefficients if spelling(each.term) == spelling(wanted)
                ]
                if len(found) == 1:
                    return found[0]
        return None


def _loosely(term: str) -> tuple[str, ...]:
    """A column's name may vary as it may anywhere, but a level's may not: AA is not Aa."""
    pieces = re.split(r"(\[.*?\])", term.replace("`", ""))
    return tuple(each if each.startswith("[") else loose(each).replace(" ", "") for each in pieces)


def parse_quantity(text: str) -> Quantity:
    text = text.strip()
    call = re.fullmatch(r"(\w+)\s*\((.+)\)", text, re.DOTALL)
    name = (call[1] if call else text).lower()
    if call and name in OF_A_TERM:
        return Quantity(name, call[2].strip())
    if not call and name in OF_A_FIT:
        return Quantity(name)
    known = [*OF_A_FIT, *(f"{each}(TERM)" for each in OF_A_TERM)]
    raise UsageError(
        f"{quoted(text)} is not a quantity.{nearest(name, known)} They are {listed(known, 40)}."
    )


@dataclass(frozen=True)
class Comparison:
    text: str
    operands: list[Quantity | float]
    signs: list[str]

    @property
    def quantities(self) -> list[Quantity]:
        return [each for each in self.operands if isinstance(each, Quantity)]

    @property
    def counts_dropped_rows(self) -> bool:
        return all(each.name.startswith("dropped") for each in self.quantities)

    def holds(self, fit: Fit) -> bool | None:
        """None where a value is undefined."""
        found = [each.of(fit) if isinstance(each, Quantity) else each for each in self.operands]
        values = [value for value in found if value is not None]
        if len(values) < len(found):
            return None
        links = zip(self.signs, pairwise(values), strict=True)
        return all(COMPARISONS[sign](left, right) for sign, (left, right) in links)


def parse_comparison(text: str) -> Comparison:
    operands, signs, start, depth = [], [], 0, 0
    for token in re.finditer(r"\[[^\]]*\]|`[^`]*`|[()]|[<>=!]+", text):  # a level may hold any sign
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0 and token[0][0] in "<>=!":
            operands.append(text[start : token.start()])
            signs.append(token[0])
            start = token.end()
    operands.append(text[start:])
    if not signs or not set(signs) <= COMPARISONS.keys() or not all(map(str.strip, operands)):
        raise UsageError(
            f"Cannot read the check {quoted(text)}. Compare with {' '.join(COMPARISONS)}, "
            "as in 'r2 >= 0.6' or '0.9 < coef(x) < 1.1'."
        )
    comparison = Comparison(text.strip(), [*map(_operand, operands)], signs)
    if not comparison.quantities:
        raise UsageError(f"The check {quoted(text)} names no quantity, such as r2 or coef(x).")
    return comparison


def _operand(text: str) -> Quantity | float:
    match = NUMBER.fullmatch(text.strip())
    if match and math.isfinite(value := float(match[1])):
        return value / 100 if match[2] else value
    return parse_quantity(text)
