"""The one parser of expressions, by recursive descent. Nothing is ever run as code.

    expression  = conjunction ("or" conjunction)*
    conjunction = negation ("and" negation)*
    negation    = "not" negation | comparison
    comparison  = sum (("==" | "!=" | "<" | "<=" | ">" | ">=") sum)*
                | sum ["not"] "in" "(" literal ("," literal)* ")"
    sum         = product (("+" | "-") product)*
    product     = signed (("*" | "/") signed)*
    signed      = ("-" | "+") signed | operand ["^" signed]
    operand     = name | number ["%"] | "pi" | quoted text | [function | "I"] "(" expression ")"

What a name is depends on the use: here a column, and in gate/quantities.py a figure of a fit.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager

from linreg_cli.terms.functions import FUNCTIONS
from linreg_cli.terms.tokens import AT_AN_END, DIGITS, NUMBER, IsColumn, Tokens
from linreg_cli.terms.tree import (
    COMPARISONS,
    Arithmetic,
    Call,
    Column,
    Comparison,
    Expression,
    Logic,
    Membership,
    Negative,
    Not,
    Number,
    Text,
)
from linreg_cli.wording import listed

MOST_DEPTH = 32
MOST_OPERANDS = 100
MOST_POWER = 50
PLAIN_EXPONENT = re.compile(rf"(?:([-+]?{DIGITS})|\(\s*([-+]?{DIGITS})\s*\))(?!\s*\^){AT_AN_END}")


def no_column(name: str) -> bool:
    return False


def parse_expression(text: str, is_column: IsColumn = no_column) -> Expression:
    """Canonical text needs no `is_column`."""
    return Parser(text, is_column).whole()


class Parser:
    def __init__(self, text: str, is_column: IsColumn = no_column, what: str = "term") -> None:
        self.tokens = Tokens(text, is_column, what)
        self.depth = 0  # of brackets, signs and powers
        self.operands = 0

    def whole(self) -> Expression:
        expression = self.expression()
        self.finish()
        return expression

    def equations(self) -> list[Comparison]:
        """A hypothesis: `a = b`, or several with commas between."""
        found: list[Comparison] = []
        while not found or self.tokens.take_sign(","):
            sides = [self.sum()]
            while self.tokens.take_sign("==", "="):
                sides.append(self.sum())
            if len(sides) < 2:
                raise self.tokens.error("an = is missing, as in coef(a) = coef(b)")
            found.append(Comparison(("==",) * (len(sides) - 1), tuple(sides)))
        self.finish()
        return found

    def finish(self) -> None:
        if self.tokens.next_character:
            raise self.tokens.error(self._what_is_wrong())

    def close_bracket(self) -> None:
        if not self.tokens.take_sign(")"):
            raise self.tokens.error(self._what_is_wrong())

    def _what_is_wrong(self) -> str:
        return {
            "": "a bracket is not closed",
            ")": "this bracket was never opened",
            ",": "one value must stand here, not a list",
            ":": "here a product is written with *",
            "=": f"compare with one of {' '.join(COMPARISONS)}",
        }.get(self.tokens.next_character, "a sign such as * or a comma is missing")

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.depth >= MOST_DEPTH:
            raise self.tokens.error(f"it is nested more than {MOST_DEPTH} deep")
        self.depth += 1
        yield
        self.depth -= 1

    def expression(self) -> Expression:
        left = self.conjunction()
        while self.tokens.take_word("or"):
            left = Logic("or", left, self.conjunction())
        return left

    def conjunction(self) -> Expression:
        left = self.negation()
        while self.tokens.take_word("and"):
            left = Logic("and", left, self.negation())
        return left

    def negation(self) -> Expression:
        if self.tokens.column_ahead() or not self.tokens.take_word("not"):
            return self.comparison()
        with self.nested():
            return Not(self.negation())

    def comparison(self) -> Expression:
        signs, operands = [], [self.sum()]
        if self.tokens.peek(r"not\s+in\b") and self.tokens.take_word("not"):
            return Not(self.membership(operands[0]))
        if self.tokens.peek(r"in\b"):
            return self.membership(operands[0])
        while sign := self.tokens.take_sign(*COMPARISONS):
            signs.append(sign)
            operands.append(self.sum())
        return Comparison(tuple(signs), tuple(operands)) if signs else operands[0]

    def membership(self, operand: Expression) -> Expression:
        self.tokens.take_word("in")
        choices: list[Expression] = []
        while self.tokens.take_sign("," if choices else "("):
            is_negative = self.tokens.take_sign("-", "+") == "-"
            if (choice := self.literal()) is None:
                raise self.tokens.error('list numbers or quoted text, as in ("a", "b")')
            choices.append(_negative(choice) if is_negative else choice)
        if not choices:
            raise self.tokens.error('a list must follow, as in ("a", "b")')
        self.close_bracket()
        return Membership(operand, tuple(choices))

    def sum(self) -> Expression:
        left = self.product()
        while sign := self.take_operator("+", "-"):
            left = Arithmetic(sign, left, self.product())
        return left

    def product(self) -> Expression:
        left = self.signed()
        while sign := self.take_operator("*", "/"):
            left = Arithmetic(sign, left, self.signed())
        return left

    def take_operator(self, *signs: str) -> str | None:
        return self.tokens.take_sign(*signs)

    def signed(self) -> Expression:
        if self.tokens.column_ahead() or not (sign := self.tokens.take_sign("-", "+")):
            return self.power()
        with self.nested():
            operand = self.signed()
        return _negative(operand) if sign == "-" else operand

    def power(self) -> Expression:
        base = self.operand()
        if self.tokens.peek(r"\*\*"):
            raise self.tokens.error("a power is written x^2")
        if not self.tokens.take_sign("^"):
            return base
        start = self.tokens.at
        if plain := self.tokens.take(PLAIN_EXPONENT):  # a number, whatever the columns are called
            exponent: Expression = self._number(plain[1] or plain[2], start)
        else:
            with self.nested():
                exponent = self.signed()
        is_in_range = not isinstance(exponent, Number) or 0 < abs(exponent.value) <= MOST_POWER
        if base.columns() and not is_in_range:
            problem = f"a power must be at most {MOST_POWER} in size, and not 0"
            raise self.tokens.error(problem, start)
        return Arithmetic("^", base, exponent)

    def operand(self) -> Expression:
        tokens = self.tokens
        self.operands += 1
        if self.operands > MOST_OPERANDS:
            raise tokens.error(f"an expression has at most {MOST_OPERANDS} parts")
        if name := tokens.column_ahead():
            return Column(tokens.advance(name))
        if literal := self.literal():
            return literal
        if opening := tokens.take(rf"({'|'.join(FUNCTIONS)}|I|)\s*\("):
            with self.nested():
                inner = self.expression()
            self.close_bracket()
            return Call(opening[1], inner) if opening[1] in FUNCTIONS else inner
        if tokens.next_character in ("", *",:*/^)="):
            raise tokens.error("a name or a number is missing")
        return self.name()

    def literal(self) -> Expression | None:
        tokens, start = self.tokens, self.tokens.at
        if numeral := tokens.take(NUMBER):
            number = self._number(numeral[1], start)
            return Number(number.value / 100) if numeral[2] else number
        if tokens.take(f"pi{AT_AN_END}"):
            return Number(math.pi)
        if tokens.next_character in ("'", '"'):
            if (text := tokens.take_enclosed()) is None:
                raise tokens.error("this quote is not closed")
            return Text(text)
        return None

    def name(self) -> Expression:
        """A name in backticks, or one that the header lacks: binding it will say so."""
        tokens, start = self.tokens, self.tokens.at
        if tokens.next_character == "`":
            if (name := tokens.take_enclosed()) is None:
                raise tokens.error("this backtick is not closed")
            return Column(name)
        if tokens.peek("!(?!=)"):
            raise tokens.error("write `not` in place of !")
        name = tokens.take_unknown_name()
        # With a space, as in "Price (USD)", it is a misspelt name.
        if call := re.fullmatch(r"(\w+)\(.*\)", name, re.DOTALL):
            known = f"The functions are {listed([*FUNCTIONS], 20)}"
            if call[1] in ("poly", "cat", "factor"):
                known = "It is a whole factor of --x"
            raise tokens.error(
                f"it is no column, and {call[1]}() cannot stand here. {known}", start
            )
        if "`" in name:
            raise tokens.error("it is no column; put backticks round a whole name", start)
        if name.count("(") != name.count(")"):
            raise tokens.error("a bracket is not closed")
        return Column(name)

    def _number(self, digits: str, start: int) -> Number:
        if not math.isfinite(value := float(digits)):
            raise self.tokens.error("this number is too large", start)
        return Number(value)


def _negative(operand: Expression) -> Expression:
    return Number(-operand.value) if isinstance(operand, Number) else Negative(operand)
