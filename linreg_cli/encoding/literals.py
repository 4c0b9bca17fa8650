"""What quoted text means: a level, a date or a number, as the column beside it decides."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

from linreg_cli.errors import DataError, UsageError
from linreg_cli.reading.cells.profiles import DATE, EMPTY, TEXT
from linreg_cli.structs import struct
from linreg_cli.terms.syntax import Factor
from linreg_cli.terms.tree import (
    Arithmetic,
    Column,
    Comparison,
    Expression,
    IsLevel,
    Logic,
    Membership,
    Not,
    Number,
    Text,
)
from linreg_cli.wording import printable, quoted

NUMERAL = re.compile(r"[-+]?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")  # 007 is a code
A_DATE = '"2024-07-01"'


@struct
class LiteralBinder:
    is_column: Callable[[str], bool]
    header_name: Callable[[str], str]
    kind: Callable[[str], str]  # of a column, by its name as typed

    def advise_quotes(self, expression: Expression) -> None:
        """In `species != setosa`, the word that names no column is meant as a level."""
        for node in expression.walk():
            match node:
                case Comparison(("==" | "!=",), (Column(first), Column(second))):
                    for column, word in ((first, second), (second, first)):
                        is_odd = self.is_column(column) and not self.is_column(word)
                        if is_odd and self.kind(column) == TEXT:
                            raise UsageError(
                                f"There is no column {quoted(word)}. For a level of "
                                f"{quoted(column)}, write {printable(str(Text(word)))} in quotes, "
                                "and for the shell put single quotes round the whole expression."
                            )

    def bind_factor(self, factor: Factor) -> Factor:
        value = self.bind(factor.value, factor.text)
        return factor if value is factor.value else replace(factor, value=value)

    def bind(self, node: Expression, name: str) -> Expression:
        """With no quoted text left but that of `IsLevel`. `name` is the expression as typed."""
        match node:
            case Column():
                return node
            case Comparison(
                ("==" | "!=" as sign,), (Column(column), Text() | Number() as level)
            ) | Comparison(
                ("==" | "!=" as sign,), (Text() | Number() as level, Column(column))
            ) if self._is_level(column, level):
                test = IsLevel(self.header_name(column), (_as_level(level),))
                return test if sign == "==" else Not(test)
            case Membership(Column(column), choices) if any(
                self._is_level(column, each) for each in choices
            ):
                return IsLevel(self.header_name(column), tuple(map(_as_level, choices)))
            case Comparison() | Membership():
                self._refuse_mismatches(node.children(), name)
            case Logic(_, left, right) if not (left.columns() and right.columns()):
                raise UsageError(
                    f"In {quoted(name)}, a value stands alone beside {quoted(node.word)}. "
                    "Compare it with a column, or list the values, as in year in (2007, 2008)."
                )
            case Text():
                raise UsageError(
                    f"In {quoted(name)}, compare {printable(str(node))} with a column."
                )

        def bind_child(child: Expression) -> Expression:
            if isinstance(child, Text) and isinstance(node, Comparison | Membership | Arithmetic):
                return _as_number(child, any(map(self._is_dated, node.children())), name)
            return self.bind(child, name)

        return node.mapped(bind_child)

    def _is_level(self, column: str, literal: Expression) -> bool:
        """Among numbers or dates, a word such as "Total" is a level too."""
        kind = self.kind(column)
        if kind == TEXT or not isinstance(literal, Text):
            return kind == TEXT
        if kind == DATE:
            return not any(map(str.isdigit, literal.text))
        return math.isnan(literal.days) and not NUMERAL.fullmatch(literal.text)

    def _is_dated(self, node: Expression) -> bool:
        if isinstance(node, Column):
            return self.kind(node.name) in (DATE, EMPTY)
        return isinstance(node, Arithmetic) and any(map(self._is_dated, node.children()))

    def _refuse_mismatches(self, sides: list[Expression], name: str) -> None:
        texts = [side for side in sides if isinstance(side, Text)]
        numbers = [s for s in sides if not s.columns() and s not in (*texts, Number(0))]
        for column in (side.name for side in sides if isinstance(side, Column)):
            if self.kind(column) == TEXT and texts:
                raise DataError(
                    f"In {quoted(name)}, column {quoted(column)} holds text, which has no order. "
                    'Compare it with ==, != or in ("a", "b"); or if it holds dates, describe '
                    "them with --date-format."
                )
            if self.kind(column) == DATE and numbers:  # unquoted, 2024-07-01 is 2016
                raise UsageError(
                    f"In {quoted(name)}, column {quoted(column)} holds dates. Compare it with a "
                    f"date in quotes, such as {A_DATE}, or use year(), month() or weekday()."
                )


def _as_level(literal: Expression) -> str:
    return literal.text if isinstance(literal, Text) else str(literal)


def _as_number(literal: Text, is_beside_dates: bool, name: str) -> Number:
    if is_beside_dates and not math.isnan(literal.days):
        return Number(literal.days)
    if not is_beside_dates and NUMERAL.fullmatch(literal.text):
        return Number(float(literal.text))
    opening = f"In {quoted(name)}, {printable(str(literal))}"
    if is_beside_dates:
        raise UsageError(f'{opening} is no ISO date, such as {A_DATE} or "2024-07-01 14:30".')
    if math.isnan(literal.days):
        raise DataError(
            f"{opening} stands beside numbers, so write a number. For month(), January is 1; for "
            "weekday(), Monday is."
        )
    raise DataError(
        f"{opening} stands beside numbers. `linreg columns` shows how each column is read, "
        "and --date-format says how dates are written."
    )


def restore_levels(node: Expression) -> Expression:
    """The tree that `bind` made, from the parse of its canonical text."""
    match node:
        case Membership(Column(column), (Text(), *_) as choices):
            return IsLevel(column, tuple(map(_as_level, choices)))
    return node.mapped(restore_levels)
