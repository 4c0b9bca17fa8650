"""What follows --x, --y and --weights: expressions, and in --x the lists and crossings of them.

    list    = crossed ("," crossed)*
    crossed = term ("*" term)*
    term    = factor (":" factor)*
    factor  = "poly(" expression "," N ")" | "cat(" expression ["," "base=" level] ")" | expression

Outside all brackets, `*` crosses terms and `+` is refused. parser.py has the rest of the grammar.
"""

import re
from contextlib import suppress
from functools import lru_cache

from linreg_cli.errors import UsageError
from linreg_cli.structs import struct
from linreg_cli.terms.chains import unchain
from linreg_cli.terms.parser import MOST_POWER, Parser, no_column
from linreg_cli.terms.tokens import DIGITS, IsColumn, Tokens
from linreg_cli.terms.tree import (
    Arithmetic,
    Column,
    Comparison,
    Expression,
    Number,
    Precedence,
    Text,
)
from linreg_cli.wording import quoted, typed

MOST_TERMS = 4096
RESERVED = ("and", "or", "not", "in", "pi")
NUMERAL = re.compile(rf"[-+]?{DIGITS}%?")


@struct
class Factor:
    value: Expression
    text: str  # the value as typed
    powers: tuple[tuple[int, str], ...]  # each whole power, with its coefficient's name
    category: bool = False
    base: str | None = None

    @property
    def bare(self) -> bool:
        """A name alone, which is a number or a category as its column is."""
        return isinstance(self.value, Column) and self.powers == ((1, self.text),)


Term = tuple[Factor, ...]


def parse_terms(text: str, is_column: IsColumn) -> list[Term]:
    if _is_plain_name(text, is_column):
        return [(Factor(Column(text), text, ((1, text),)),)]
    return _TermParser(text, is_column, crosses=True).terms()


def parse_value(text: str, is_column: IsColumn, what: str = "term") -> tuple[Expression, str]:
    """A single column of numbers, as a target or weight is, and its name."""
    if _is_plain_name(text, is_column):
        return Column(text), text
    parser = _TermParser(text, is_column, crosses=False, what=what)
    named = parser.value()
    parser.finish()
    return named


def _is_plain_name(text: str, is_column: IsColumn) -> bool:
    """Most terms are, and need no parser."""
    return text.isidentifier() and is_column(text)


@lru_cache
def possible_names(text: str) -> frozenset[str]:
    """Every piece of `text` that might be a column's name, before any header is known."""
    seen: set[str] = set()

    def note(piece: str) -> bool:
        seen.add(piece)
        return False

    with suppress(UsageError):
        factors = [factor for term in parse_terms(text, note) for factor in term]
        seen = {piece for piece in seen if not NUMERAL.fullmatch(piece)}  # they match rows of data
        seen.update(name for factor in factors for name in factor.value.columns())
    return frozenset(seen | {text})


def bracketed(value: Expression, text: str, precedence: int) -> str:
    """A value's text, fit for a place that binds this tightly."""
    if value.precedence >= precedence:
        return text
    tokens = Tokens(text, no_column, "term")
    has_brackets = tokens.take(r"I?\(") and tokens.take_raw_argument() and tokens.take(r"\)\Z")
    return text if has_brackets else f"({text})"


def plain_text(value: Expression) -> str:
    """As a person would type it. Inside arithmetic a name keeps its backticks: a-b may be one."""
    match value:
        case Column(name) if name.isidentifier() and name not in RESERVED:
            return name
        case Comparison((sign,), (left, Number() as right)) if left.precedence >= Precedence.SUM:
            return f"{plain_text(left)} {sign} {right}"
    return str(value)


class _TermParser(Parser):
    def __init__(self, text: str, is_column: IsColumn, crosses: bool, what: str = "term") -> None:
        super().__init__(text, is_column, what)
        self.crosses = crosses
        self.bare_signs: list[int] = []  # where + or - stands outside all brackets
        self.typed: list[tuple[Expression, str, int]] = []  # each operand, its name and its place

    def take_operator(self, *signs: str) -> str | None:
        if self.crosses and self.depth == 0:
            if self.tokens.next_character == "*":
                return None
            if self.tokens.next_character in ("+", "-") and "+" in signs:
                self.bare_signs.append(self.tokens.at)
        return super().take_operator(*signs)

    def operand(self) -> Expression:
        start, first = self.tokens.at, len(self.tokens.taken)
        operand = super().operand()
        self.typed.append((operand, self._name(operand, start, first), start))
        return operand

    def terms(self) -> list[Term]:
        terms: list[Term] = []
        as_sums = []
        while not terms or self.tokens.take_sign(","):
            start, signs = self.tokens.at, len(self.bare_signs)
            terms += self.crossed()
            piece = self.tokens.text[start : self.tokens.at].strip()
            as_sums.append(f"({piece})" if len(self.bare_signs) > signs else piece)
        self.finish()
        if self.bare_signs:
            raise self._ambiguous_sum(",".join(as_sums))
        return terms

    def crossed(self) -> list[Term]:
        terms: list[Term] = []
        while not terms or self.tokens.take_sign("*"):
            term = [self.factor()]
            while self.tokens.take_sign(":"):
                term.append(self.factor())
            if len(terms) <= MOST_TERMS:  # far past the limit on columns, which will refuse it
                terms += [tuple(term), *((*earlier, *term) for earlier in terms)]
        return terms

    def factor(self) -> Factor:
        tokens = self.tokens
        if not tokens.column_ahead() and (call := tokens.take(r"(poly|cat|factor)\s*\(")):
            with self.nested():
                return self.polynomial() if call[1] == "poly" else self.category()
        value, name = self.value()
        match value:
            case Arithmetic("^", base, Number(power)) if power >= 1 and power.is_integer():
                text = next(text for operand, text, _ in reversed(self.typed) if operand is base)
                return Factor(base, text, ((int(power), name),))
        return Factor(value, name, ((1, name),))

    def polynomial(self) -> Factor:
        start = self.tokens.at
        value, name = self.value()
        is_quoted = isinstance(value, Column) and self.tokens.text[start] == "`"
        stem = bracketed(value, f"`{name}`" if is_quoted else name, Precedence.OPERAND)
        degree = self.tokens.take(r",\s*0*(\d{1,3})\s*\)")
        if not degree or not 1 <= int(degree[1]) <= MOST_POWER:
            raise self.tokens.error(
                f"poly takes a column and a degree from 1 to {MOST_POWER}: poly(x,3)"
            )
        higher = ((power, f"{stem}^{power}") for power in range(2, int(degree[1]) + 1))
        return Factor(value, name, ((1, name), *higher))

    def category(self) -> Factor:
        tokens, start = self.tokens, self.tokens.at
        (value, name), base = self.value(), None
        if tokens.take(r",\s*base\s*="):
            base = re.sub(r"^([`'\"])(.*)\1$", r"\2", tokens.take_raw_argument())
        if base == "" or not tokens.take_sign(")"):
            problem = (
                "cat takes a column or an expression, and perhaps a base: cat(species,base=Gentoo)"
            )
            raise tokens.error(problem, start)
        return Factor(
            value, value.name if isinstance(value, Column) else name, (), category=True, base=base
        )

    def value(self) -> tuple[Expression, str]:
        """An expression that has a number for each row, and its name."""
        tokens, start, first = self.tokens, self.tokens.at, len(self.tokens.taken)
        self.operands, self.typed, signs = 0, [], len(self.bare_signs)
        value = self.expression()
        name = self._name(value, start, first)
        if not value.columns():
            return self._misspelt_numeral(value, start), name
        has_bare_minus = {tokens.text[at] for at in self.bare_signs[signs:]} == {"-"}
        if has_bare_minus and not all(map(tokens.is_column, value.columns())):
            del self.bare_signs[signs:]  # more likely a misspelt name, such as covid-19
            name = tokens.text[start : tokens.at].strip()
            return Column(name), name
        if not isinstance(unchain(value)[1], Column):
            self._refuse_numerals_that_are_names()
        return value, name

    def _name(self, value: Expression, start: int, first_token: int) -> str:
        """A chain on a column is named as typed. Arithmetic loses the spaces between its tokens."""
        text = self.tokens.text[start : self.tokens.at].strip()
        if isinstance(value, Column) and text == str(value):
            return value.name
        if isinstance(unchain(value)[1], Column):
            return text
        return "".join(self.tokens.taken[first_token:]).replace("  ", " ").strip()

    def _misspelt_numeral(self, value: Expression, start: int) -> Column:
        """`2020` or `log(2020)` can only mean a column, so let the header offer its nearest."""
        text = self.tokens.text
        is_crossed = "*" in (text[:start].rstrip()[-1:], self.tokens.next_character)
        if is_crossed:
            raise self.tokens.error("here * crosses terms; to multiply, write (2*x)", start)
        if not isinstance(unchain(value)[1], Number | Text):
            raise self.tokens.error("it names no column", start)
        return Column(self.typed[0][1])

    def _refuse_numerals_that_are_names(self) -> None:
        for operand, text, at in self.typed:
            is_bare = isinstance(operand, Column) and self.tokens.text.startswith(operand.name, at)
            if is_bare and NUMERAL.fullmatch(text):
                raise self.tokens.error(
                    f"{text} is a number and a column's name. Write `{text}` for the column, "
                    f"or {text}{'0' if '.' in text else '.0'} for the number",
                    at,
                )

    def _ambiguous_sum(self, as_sums: str) -> UsageError:
        """R's users mean two predictors by `a+b`, and others mean their sum."""
        text, first = self.tokens.text, self.bare_signs[0]
        edges = zip([-1, *self.bare_signs], [*self.bare_signs, len(text)], strict=True)
        pieces = [text[start + 1 : end].strip() for start, end in edges]
        ways = []
        if not any(map(NUMERAL.fullmatch, pieces)):
            ways.append(f"for separate predictors write {typed('--x', ','.join(pieces))}")
        elif re.search(r"-\s*1\s*$|\+\s*0\s*$|^\s*0\s*\+", text):
            ways.append("for a line through the origin use --no-intercept")
        if ":" not in text or not ways:
            ways.append(f"for arithmetic write {typed('--x', as_sums)}")
        sign = quoted(text[first])
        return self.tokens.error(f"a bare {sign} is ambiguous: {' and '.join(ways)}", first)
