"""The error for a row where an expression has no value, with the filter that leaves it out."""

from collections.abc import Sequence

import numpy as np

from linreg_cli.data.arrays import Flags
from linreg_cli.data.rows import Origin
from linreg_cli.encoding.scope import RowScope
from linreg_cli.encoding.where import as_conjunct
from linreg_cli.errors import DataError
from linreg_cli.structs import struct
from linreg_cli.terms.design import Variable
from linreg_cli.terms.syntax import plain_text
from linreg_cli.terms.tree import Arithmetic, Call, Column, Comparison, Expression, Number
from linreg_cli.wording import listed, number, printable, quoted, sentence, typed

LOGS = ("log", "log2", "log10")
DOMAINS = dict.fromkeys(LOGS, (">", 0)) | {"log1p": (">", -1), "sqrt": (">=", 0), "exp": ("<", 709)}


@struct(kw_only=True)
class Refusal:
    scope: RowScope
    origin: Origin
    line_prefixes: Sequence[str]
    where: Variable | None
    takes_where: bool  # whether the command has that option

    def undefined(self, found: Sequence[tuple[Variable, Flags]]) -> DataError:
        """It names the first variable, and its advice mends them all."""
        guards = [guard for each, rows in found for guard in self._guards(each.expression, rows)]
        variable, rows = found[0]
        columns = [*map(Column, variable.expression.columns())]
        is_log_of_zero = (
            len(columns) == 1
            and any(Call(log, columns[0]) in variable.expression.walk() for log in LOGS)
            and self.scope(columns[0])[rows.argmax()] == 0
        )
        cures = ["Correct it", "try log1p"] if is_log_of_zero else ["Correct it"]
        problem = f"{printable(variable.name)} has no finite value"
        return self._error(variable, rows, problem, cures, guards)

    def negative_weight(self, weight: Variable, rows: Flags) -> DataError:
        guard = _compared(weight.expression, ">=", 0)
        return self._error(weight, rows, "the weight is negative", ["Correct it"], [guard])

    def _guards(self, node: Expression, rows: Flags) -> list[Expression | None]:
        """For each step that makes these rows undefined, a condition that leaves them out."""
        rows = rows & np.isnan(node.evaluate(self.scope))
        if not rows.any():
            return []
        guards = [guard for child in node.children() for guard in self._guards(child, rows)]
        for child in node.children():
            rows = rows & ~np.isnan(child.evaluate(self.scope))
        return [*guards, self._guard(node, rows)] if rows.any() else guards

    def _guard(self, node: Expression, rows: Flags) -> Expression | None:
        match node:
            case Call(function, argument) if function in DOMAINS:
                guard = _compared(argument, *DOMAINS[function])
            case Arithmetic("/", _, divisor):
                guard = _compared(divisor, "!=", 0)
            case Arithmetic("^", base, Number(power)) if power.is_integer():
                guard = _compared(base, "!=", 0)
            case Arithmetic("^", base, Number(power)) if power > 0:
                guard = _compared(base, ">=", 0)
            case Arithmetic("^", base, _):
                guard = _compared(base, ">", 0)
            case _:
                return None
        still_kept = rows & (guard.evaluate(self.scope) != 0)  # after an overflow
        is_constant = not guard.columns() and not guard.level_columns()
        return None if is_constant or still_kept.any() else guard

    def _error(
        self,
        variable: Variable,
        rows: Flags,
        problem: str,
        cures: list[str],
        guards: Sequence[Expression | None],
    ) -> DataError:
        row, names = int(rows.argmax()), variable.expression.columns()
        place = f"{self.line_prefixes[self.origin.file[row]]} {self.origin.line[row]}"
        if names:
            place += (
                f", {'column' if len(names) == 1 else 'columns'} {listed([*map(quoted, names)])}"
            )
            values = [number(self.scope(Column(name))[row], 15) for name in names]
            problem = f"at {listed(values)}, {problem}"
        way_out = "leave the row out"
        if self.takes_where and None not in guards:
            conditions = [plain_text(guard) for guard in dict.fromkeys(guards) if guard]
            conditions += [as_conjunct(self.where)] if self.where else []
            way_out = f"leave such rows out with {typed('--where', ' and '.join(conditions))}"
        return DataError(
            sentence(f"{place}: {problem}. {', '.join(cures)}, or {printable(way_out)}")
        )


def _compared(value: Expression, sign: str, bound: float) -> Comparison:
    return Comparison((sign,), (value, Number(bound)))
