"""A model's terms, bound to the data's columns: all that can be known before reading the rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import field
from functools import cached_property
from itertools import product

from linreg_cli.data.arrays import Floats
from linreg_cli.data.rows import Monomial
from linreg_cli.errors import DataError, UsageError
from linreg_cli.exact.digit_sums import Parts
from linreg_cli.structs import struct
from linreg_cli.terms import chains
from linreg_cli.terms.functions import FUNCTIONS
from linreg_cli.terms.syntax import Factor, Term, bracketed
from linreg_cli.terms.tree import Call, Column, Expression, Precedence
from linreg_cli.wording import quote_name, quoted


@struct
class Variable:
    expression: Expression  # its columns are named as the header has them
    name: str  # as the user typed it

    @property
    def term(self) -> str:
        """As it would stand inside a larger term."""
        if self.is_column:
            return quote_name(self.name)
        return bracketed(self.expression, self.name, Precedence.POWER)

    @property
    def is_column(self) -> bool:
        """It is a column as it was read."""
        return isinstance(self.expression, Column)

    def undo(self, values: Floats) -> Floats:
        """From a target's own scale to that of its predictions."""
        return chains.undo(self.expression, values)


def compared_columns(variables: Iterable[Variable]) -> list[str]:
    """The columns of text that these compare with a quoted level."""
    derived = (variable.expression for variable in variables if not variable.is_column)
    return list(dict.fromkeys(name for each in derived for name in each.level_columns()))


@struct
class Encoding:
    """The frozen recipe that turns columns into variables, for fitting and predicting alike."""

    variables: list[Variable]  # the columns of numbers come first, then what is made from them
    categories: list[str]
    target: int
    weight: int | None
    by: list[str]
    absorbed: list[str] = field(default_factory=list)  # columns of fixed effects
    computed_categories: dict[str, int] = field(default_factory=dict)  # each one's variable
    where: Variable | None = None

    @cached_property
    def numbers(self) -> list[str]:
        expressions = (variable.expression for variable in self.variables)
        return [each.name for each in expressions if isinstance(each, Column)]

    def sources(self, variable: int) -> list[int]:
        """The variables that are this one's columns as they were read."""
        numbers = self.numbers
        return [numbers.index(name) for name in self.variables[variable].expression.columns()]

    @property
    def category_columns(self) -> list[str]:
        """The categories that are read, not computed."""
        return [name for name in self.categories if name not in self.computed_categories]

    @property
    def expressions(self) -> list[Variable]:
        return [*self.variables, self.where] if self.where else self.variables

    @property
    def filter_numbers(self) -> list[str]:
        """The columns of numbers that only the filter reads."""
        numbers, columns = self.numbers, self.where.expression.columns() if self.where else []
        return [name for name in columns if name not in numbers]

    def require_dates(self, holds_dates: Callable[[str], bool]) -> None:
        """`month(x)` of plain numbers would read them as days since 1970."""
        for variable in self.expressions:
            for node in variable.expression.walk():
                is_calendar = isinstance(node, Call) and FUNCTIONS[node.function].takes_dates
                if is_calendar and not any(map(holds_dates, node.columns())):
                    raise DataError(
                        f"{quoted(variable.name)} needs a column of dates. `linreg columns` shows "
                        "how each column is read, and --date-format says how dates are written."
                    )


@struct
class Powers:
    variable: int
    names: tuple[tuple[int, str], ...]  # for each power


@struct
class Levels:
    category: int
    name: str = field(compare=False)
    drops_base: bool = field(default=True, compare=False)


BoundTerm = tuple[Powers | Levels, ...]


def expansions(term: BoundTerm) -> list[Monomial]:
    numeric = [factor for factor in term if isinstance(factor, Powers)]
    choices = product(*([(f.variable, power) for power, _ in f.names] for f in numeric))
    return [multiplied(choice) for choice in choices]


def multiplied(powers: Sequence[tuple[int, int]]) -> Monomial:
    total: dict[int, int] = {}
    for variable, power in powers:
        total[variable] = total.get(variable, 0) + power
    return tuple(sorted(total.items()))


def categories_of(term: BoundTerm) -> tuple[int, ...]:
    return tuple(sorted(factor.category for factor in term if isinstance(factor, Levels)))


@struct
class Design:
    encoding: Encoding
    terms: list[BoundTerm]
    intercept: bool
    bases: dict[int, str]  # the base levels that the user named
    inferred: frozenset[str]  # the categories that the user did not ask for with cat()

    @cached_property
    def parts(self) -> Parts:
        """What to take moments of. Each category is also counted alone, to learn its levels."""
        parts: Parts = {(): [(), ((self.encoding.target, 1),)]}
        parts |= {(at,): [()] for at in range(len(self.encoding.categories))}
        for term in self.terms:
            parts.setdefault(categories_of(term), []).extend(expansions(term))
        return {categories: list(dict.fromkeys(each)) for categories, each in parts.items()}

    def highest_powers(self) -> dict[int, int]:
        """For each predictor variable."""
        highest: dict[int, int] = {}
        for factor in (f for term in self.terms for f in term if isinstance(f, Powers)):
            highest[factor.variable] = max(highest.get(factor.variable, 0), factor.names[-1][0])
        return highest


def bind(
    target: tuple[Expression, str],
    terms: Sequence[Term],
    weight: tuple[Expression, str] | None,
    by: Sequence[str],
    intercept: bool,
    header_name: Callable[[str], str],
    holds_text: Callable[[str], bool],
    where: Variable | None = None,
) -> Design:
    def is_computed(factor: Factor) -> bool:
        return not isinstance(factor.value, Column)

    def column_of(factor: Factor) -> str:
        """Or for a category that is computed, its variable's name."""
        if is_computed(factor):
            return known[factor.value.renamed(header_name)].name
        return header_name(factor.value.columns()[0])

    def is_category(factor: Factor) -> bool:
        return factor.category or (factor.bare and holds_text(column_of(factor)))

    factors = [factor for term in terms for factor in term]
    values = [(f.value, f.text) for f in factors if is_computed(f) or not is_category(f)]
    values += [target, *([weight] if weight else [])]
    columns = [(Column(name), name) for value, _ in values for name in value.columns()]
    known: dict[Expression, Variable] = {}
    for value, name in [*columns, *values]:
        expression = value.renamed(header_name)
        known.setdefault(expression, Variable(expression, name))
    index = {expression: at for at, expression in enumerate(known)}
    categories = list(dict.fromkeys(column_of(f) for f in factors if is_category(f)))

    def variable(value: Expression) -> int:
        return index[value.renamed(header_name)]

    def bound(factor: Factor) -> Powers | Levels:
        if is_category(factor):
            return Levels(categories.index(column_of(factor)), factor.text)
        if factor.powers[0][1] == target[1] or (
            variable(factor.value) == variable(target[0]) and factor.powers[0][0] == 1
        ):
            raise UsageError(f"{quoted(factor.text)} is the target, so it cannot be in --x too.")
        return Powers(variable(factor.value), factor.powers)

    distinct: dict[frozenset[Powers | Levels], BoundTerm] = {}
    for term in terms:
        each = tuple(dict.fromkeys(map(bound, term)))
        distinct.setdefault(frozenset(each), each)
    bases = {categories.index(column_of(f)): f.base for f in factors if f.base}
    asked = {column_of(factor) for factor in factors if factor.category}
    encoding = Encoding(
        variables=list(known.values()),
        categories=categories,
        target=variable(target[0]),
        weight=variable(weight[0]) if weight else None,
        by=[*map(header_name, by)],
        computed_categories={
            column_of(f): variable(f.value) for f in factors if f.category and is_computed(f)
        },
        where=where,
    )
    coded = _choose_bases(sorted(distinct.values(), key=len), intercept)
    return Design(
        encoding, coded, intercept=intercept, bases=bases, inferred=frozenset(categories) - asked
    )


def _choose_bases(terms: list[BoundTerm], intercept: bool) -> list[BoundTerm]:
    """R's rule: a category drops its base where an earlier term covers the rest of its own.

    Without an intercept, the first category keeps its base.
    """
    coded, stands_in = [], not intercept
    for at, term in enumerate(terms):
        factors = list(term)
        for position, factor in enumerate(term):
            if isinstance(factor, Levels):
                rest = set(term) - {factor}
                drops = not rest or any(rest <= set(earlier) for earlier in terms[:at])
                factors[position] = Levels(factor.category, factor.name, drops and not stands_in)
                stands_in = False
        coded.append(tuple(factors))
    return coded
