"""Parse what follows --x, --y and --weights. Nothing is ever evaluated as code.

list    = crossed ("," crossed)*
crossed = term ("*" term)*
term    = factor (":" factor)*
factor  = "poly(" value "," N ")" | "cat(" name ["," "base=" level] ")" | value
value   = (name | function "(" value ")") ["^" number]
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from linreg_cli.errors import UsageError
from linreg_cli.wording import listed, quoted

FUNCTIONS = ("log", "log2", "log10", "log1p", "sqrt", "exp")
MOST_POWER = 50
MOST_TERMS = 4096
MOST_DEPTH = 20
CALL = re.compile(r"(\w+)(\s*)\((.*)\)", re.DOTALL)
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)", re.ASCII)

IsColumn = Callable[[str], bool]


@dataclass(frozen=True)
class Value:
    """A column, passed through functions (by name) and powers (by number)."""

    column: str
    steps: tuple[str | float, ...] = ()


@dataclass(frozen=True)
class Factor:
    value: Value
    text: str  # the value as typed
    powers: tuple[tuple[int, str], ...]  # each whole power, with its coefficient's name
    category: bool = False
    base: str | None = None

    @property
    def bare(self) -> bool:
        """A name alone, which is a number or a category as its column is."""
        return not self.category and not self.value.steps and self.powers == ((1, self.text),)


Term = tuple[Factor, ...]


def parse_terms(text: str, is_column: IsColumn) -> list[Term]:
    parser = _Parser(text, is_column)
    return [term for piece in parser.split(text, ",") for term in parser.crossed(piece)]


def parse_value(text: str, is_column: IsColumn) -> tuple[Value, str]:
    """A single column of numbers, as a target or weight is, and its name."""
    parser = _Parser(text, is_column)
    if any(len(parser.split(text, sign)) > 1 for sign in ",*:"):
        raise parser.error("here it must be one column, or a function or power of one")
    return parser.value(text.strip()), _unquoted(text.strip())


def possible_names(text: str) -> set[str]:
    """Every piece of `text` that might be a column's name, before any header is known."""
    seen: set[str] = set()

    def note(piece: str) -> bool:
        seen.add(piece)
        return False

    with suppress(UsageError):
        for term in parse_terms(text, note):
            seen.update(factor.value.column for factor in term)
    return seen | {text}


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch("`[^`]+`", text) else text


class _Parser:
    def __init__(self, whole: str, is_column: IsColumn) -> None:
        self.whole, self.is_column = whole, is_column

    def error(self, problem: str) -> UsageError:
        return UsageError(f"Cannot read the term {quoted(self.whole)}: {problem}.")

    def split(self, text: str, sign: str) -> list[str]:
        """At each `sign` outside brackets and backticks, unless all of `text` names a column."""
        if self.is_column(text):
            return [text]
        pieces, start, depth, in_name = [], 0, 0, False
        for at, character in enumerate(text):
            in_name ^= character == "`"
            depth += 0 if in_name else (character == "(") - (character == ")")
            if not 0 <= depth <= MOST_DEPTH:
                break
            if character == sign and not depth and not in_name:
                pieces.append(text[start:at].strip())
                start = at + 1
        if depth or in_name:
            raise self.error("a backtick is not closed" if in_name else "its brackets do not match")
        pieces.append(text[start:].strip())
        if not all(pieces):
            hint = "; a power is written x^2" if "**" in text else ""
            raise self.error(f"a column's name is missing{hint}")
        return pieces

    def crossed(self, text: str) -> list[Term]:
        terms: list[Term] = []
        for piece in self.split(text, "*"):
            term = tuple(self.factor(each) for each in self.split(piece, ":"))
            terms += [term, *(earlier + term for earlier in terms)]
            if len(terms) > MOST_TERMS:
                break  # far past the limit on a model's columns, which will refuse it
        return terms

    def factor(self, text: str) -> Factor:
        call = None if self.is_column(text) else CALL.fullmatch(text)
        if call and call[1] == "poly":
            return self.polynomial(self.split(call[3].strip(), ","))
        if call and call[1] == "cat":
            return self.category(call[3].strip())
        value, name = self.value(text), _unquoted(text)
        power = value.steps[-1] if value.steps else None
        if isinstance(power, float) and power >= 1 and power.is_integer():
            inner = _unquoted(text.rpartition("^")[0].strip())
            return Factor(replace(value, steps=value.steps[:-1]), inner, ((int(power), name),))
        return Factor(value, name, ((1, name),))

    def polynomial(self, arguments: list[str]) -> Factor:
        text, degree = arguments[0], arguments[-1]
        if len(arguments) != 2 or not degree.isdecimal() or not 1 <= int(degree) <= MOST_POWER:
            raise self.error(f"poly takes a column and a degree from 1 to {MOST_POWER}: poly(x,3)")
        value, name = self.value(text), _unquoted(text)
        stem = f"({text})" if value.steps and isinstance(value.steps[-1], float) else text
        higher = ((power, f"{stem}^{power}") for power in range(2, int(degree) + 1))
        return Factor(value, name, ((1, name), *higher))

    def category(self, arguments: str) -> Factor:
        with_base = re.fullmatch(r"(.+?)\s*,\s*base\s*=\s*(.+)", arguments, re.DOTALL)
        text, base = with_base.groups() if with_base else (arguments, None)
        value = self.value(text) if len(self.split(text, ",")) == 1 else None
        if value is None or value.steps:
            raise self.error("cat takes a column and perhaps a base: cat(species,base=Gentoo)")
        base = base and re.sub(r"^([`'\"])(.*)\1$", r"\2", base)
        return Factor(value, value.column, (), True, base)

    def value(self, text: str) -> Value:
        if self.is_column(text) or _unquoted(text) != text:
            return Value(text if self.is_column(text) else _unquoted(text))
        if any(len(self.split(text, sign)) > 1 for sign in ",*:"):
            raise self.error("a function takes one column")
        *bases, exponent = self.split(text, "^")
        if bases:
            exponent = re.sub(r"^\((.*)\)$", r"\1", exponent)
            if len(bases) > 1 or not NUMBER.fullmatch(exponent):
                raise self.error("a number must follow ^, as in x^2 or x^-1")
            if not 0 < abs(float(exponent)) <= MOST_POWER:
                raise self.error(f"a power must be at most {MOST_POWER} in size, and not 0")
            inner = self.value(bases[0])
            return replace(inner, steps=(*inner.steps, float(exponent)))
        call = CALL.fullmatch(text)
        if call and call[1] in FUNCTIONS:
            inner = self.value(call[3].strip())
            return replace(inner, steps=(*inner.steps, call[1]))
        if call and not call[2]:  # with a space, as in "Price (USD)", it is a misspelt name
            known = listed([*FUNCTIONS, "poly", "cat"])
            raise self.error(
                f"it is no column, and {call[1]}() cannot stand here; terms use {known}"
            )
        if "`" in text or re.search(r"\w\s*\+\s*\w", text):
            raise self.error("it is no column; list predictors with commas, and quote with `name`")
        return Value(text)
