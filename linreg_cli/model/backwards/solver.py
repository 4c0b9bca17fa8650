"""A model read backwards: the value of one predictor at which it predicts a row's target."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Coded, Rows, chunks
from linreg_cli.errors import UsageError
from linreg_cli.fitting.lines import Evaluation
from linreg_cli.model.backwards.calendar import STEPS_AT_ONCE, first_dates
from linreg_cli.model.backwards.curve import COARSE, MOST_TURNS, on_a_curve, spacing_for
from linreg_cli.model.backwards.inversion import Inversion, Solutions
from linreg_cli.model.backwards.line import on_a_line
from linreg_cli.model.prediction import (
    EXTRAPOLATED,
    MISSING,
    NO_SOLUTION,
    OK,
    SEVERAL,
    SEVERAL_EXTRAPOLATED,
    UNBOUNDED,
    UNBOUNDED_EXTRAPOLATED,
    UNSEEN_LEVEL,
    Predictor,
)
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.reading.names import loose
from linreg_cli.structs import struct
from linreg_cli.terms import chains
from linreg_cli.terms.functions import FUNCTIONS
from linreg_cli.terms.tree import Call, Column, Expression
from linreg_cli.wording import listed, quoted

VALUES_AT_ONCE = 2**20
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999
SECONDS_A_DAY = 86_400


@struct
class Solver(Predictor):
    @cached_property
    def unknown(self) -> int:
        """The column to solve for."""
        encoding, typed = self.model.encoding, str(self.options.solve)
        names = {encoding.numbers[at]: at for at in self.model.predictors}
        alike = [name for name in names if loose(name) == loose(typed)]
        if typed not in names and len(alike) != 1:
            choice = listed([*map(quoted, names)], last="or") or "this model has none"
            raise UsageError(
                f"--solve takes a predictor's column of numbers or dates ({choice}), "
                f"not {quoted(typed)}."
            )
        name = typed if typed in names else alike[0]
        if name in self.model.text_columns or (self._steps_with(name) and not self._is_date(name)):
            raise UsageError(
                f"--solve cannot find {quoted(name)}: the model jumps with its levels. "
                "Predict at several values instead, by repeating --at."
            )
        return names[name]

    def _is_date(self, name: str) -> bool:
        return self.model.measures[name].kind == DATE

    def _steps_with(self, name: str) -> list[Expression]:
        """The categories and calendar functions that are made from this column."""
        encoding = self.model.encoding
        predicting = [encoding.variables[at].expression for at in self.model.predicting]
        steps: list[Expression] = [
            node
            for expression in predicting
            for node in expression.walk()
            if isinstance(node, Call) and FUNCTIONS[node.function].takes_dates
        ]
        steps += [encoding.variables[at].expression for at in encoding.computed_categories.values()]
        return [node for node in steps if name in node.columns()]

    @cached_property
    def _steps(self) -> list[Expression]:
        return self._steps_with(self.model.encoding.numbers[self.unknown])

    @property
    def _has_alternative(self) -> bool:
        return not (self._steps or self._is_monotone)

    @property
    def columns(self) -> list[str]:
        bounds = ["lower", "upper"] if self.options.interval else []
        return ["solution", *bounds, *(["alternative"] if self._has_alternative else []), "status"]

    @property
    def notes(self) -> list[str]:
        if not self._steps:
            return []
        return [
            "The model moves in steps with the calendar, so the solution is the first date, from "
            "the fitted data's start, on which the prediction reaches the target."
        ]

    @property
    def needed(self) -> list[int]:
        of_target = self.model.encoding.sources(self.model.encoding.target)
        given = dict.fromkeys([*of_target, *self.model.predictors])
        return [at for at in given if at != self.unknown]

    @property
    def optional(self) -> list[int]:
        return [at for at in super().optional if at != self.unknown]

    @property
    def gives_dates(self) -> bool:
        return self._is_date(self.model.encoding.numbers[self.unknown])

    @cached_property
    def _moved(self) -> list[int]:
        """The variables that are made from the unknown."""
        encoding = self.model.encoding
        made = range(len(encoding.numbers), len(encoding.variables))
        return [at for at in made if self.unknown in encoding.sources(at)]

    @cached_property
    def _forms(self) -> set[tuple[int, int]]:
        """Each (variable, power) by which the unknown enters the model's columns."""
        moved, columns = {self.unknown, *self._moved}, self.model.lines.basis.columns
        return {form for monomial, _ in columns for form in monomial if form[0] in moved}

    @cached_property
    def _is_monotone(self) -> bool:
        """The model is a line in the unknown or in its log, say, so it has one solution at most."""
        encoding = self.model.encoding
        (variable, power), *others = self._forms
        steps, core = chains.undone(encoding.variables[variable].expression)
        is_chain = isinstance(core, Column) and all(isinstance(step, str) for step in steps)
        is_in_target = self.unknown in encoding.sources(encoding.target)
        return is_chain and power == 1 and not others and not is_in_target

    @cached_property
    def _is_straight(self) -> bool:
        is_in_weight = self.weight in (self.unknown, *self._moved)
        return self._forms == {(self.unknown, 1)} and self._is_monotone and not is_in_weight

    def _evaluate(self, rows: Rows, fits: Ints) -> tuple[Floats, Ints]:
        search: Callable[[Inversion], Solutions]
        if self._steps:
            nodes = (node for step in self._steps for node in step.walk())
            is_hourly = any(isinstance(node, Call) and node.function == "hour" for node in nodes)
            search, points = partial(first_dates, is_hourly=is_hourly), STEPS_AT_ONCE
        elif self._is_straight:
            search, points = on_a_line, 1
        else:
            spacing = COARSE if self._is_monotone else spacing_for(self._turns(rows, fits))
            search, points = partial(on_a_curve, spacing=spacing), spacing.points
        parts = [
            self._solve(search, rows.take(chunk), fits[chunk])
            for chunk in chunks(len(rows), VALUES_AT_ONCE // points)
        ]
        values, status = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        if self.gives_dates:
            values = np.rint(values * SECONDS_A_DAY) / SECONDS_A_DAY
        return values, status

    def _turns(self, rows: Rows, fits: Ints) -> float:
        """Of the fastest wave, over the fitted range. Powers and products of waves are faster."""
        encoding, turns = self.model.encoding, dict.fromkeys(self._moved, 0.0)
        low, high = self.model.low[fits, self.unknown], self.model.high[fits, self.unknown]
        for at in self._moved:
            for node in encoding.variables[at].expression.walk():
                if isinstance(node, Call) and node.function in ("sin", "cos"):
                    moved = (
                        self._at(rows, fits, x, errors=False)[0] for x in np.linspace(low, high, 9)
                    )
                    angles = [node.argument.evaluate(self.model.scope(each)) for each in moved]
                    swept = np.nansum(np.abs(np.diff(angles, axis=0)), axis=0)
                    turns[at] += np.max(swept, initial=0) / (2 * np.pi)
        monomials = (monomial for monomial, _ in self.model.lines.basis.columns)
        most = max(sum(turns.get(at, 0) * power for at, power in each) for each in monomials)
        if most > MOST_TURNS:
            raise UsageError(
                f"--solve follows a wave for up to {MOST_TURNS:,} turns over the fitted range, and "
                "this model's makes more. Fit a shorter range, with --where."
            )
        return most

    def _at(self, rows: Rows, fits: Ints, x: Floats, errors: bool) -> tuple[Rows, Evaluation]:
        """The rows with the unknown set to x, and the model there."""
        encoding, values = self.model.encoding, rows.values.copy()
        values[self.unknown] = x
        rows = replace(rows, values=values)
        for at in self._moved:
            values[at] = encoding.variables[at].expression.evaluate(self.model.scope(rows))
        categories = dict(zip(encoding.categories, rows.categories, strict=True))
        for name, at in encoding.computed_categories.items():
            if at in (self.unknown, *self._moved):
                categories[name] = Coded.of_numbers(np.nan_to_num(values[at], nan=np.inf))
        rows = replace(rows, categories=tuple(categories.values()))
        return rows, self.model.lines.evaluate(rows, fits, with_error=errors)

    def _inversion(self, rows: Rows, fits: Ints) -> Inversion:
        def gap(moved: Rows, found: Evaluation) -> Floats:
            gap = found.fitted - moved.values[self.model.encoding.target]
            return np.where(np.isfinite(gap) & ~found.unseen, gap, np.nan)

        def miss(x: Floats, at: Ints) -> Floats:
            return gap(*self._at(rows.take(at), fits[at], x, errors=False))

        def miss_and_margin(x: Floats, at: Ints) -> tuple[Floats, Floats]:
            moved, found = self._at(rows.take(at), fits[at], x, errors=True)
            error = self._error(moved, fits[at], found, self.options.interval)
            return gap(moved, found), self.t[fits[at]] * error

        return Inversion(
            miss=miss,
            miss_and_margin=miss_and_margin if self.options.interval else None,
            low=self.model.low[fits, self.unknown],
            high=self.model.high[fits, self.unknown],
            limits=(FIRST_DAY, LAST_DAY) if self.gives_dates else (-np.inf, np.inf),
        )

    def _solve(
        self, search: Callable[[Inversion], Solutions], rows: Rows, fits: Ints
    ) -> tuple[Floats, Ints]:
        inversion, interval = self._inversion(rows, fits), self.options.interval
        answer = search(inversion)
        has_one = np.isfinite(answer.solution)
        x = np.where(has_one, answer.solution, inversion.low)
        solved, found = self._at(rows, fits, x, errors=bool(interval))
        is_outside = self._is_outside(solved, fits, found)
        values, status = [answer.solution], np.where(is_outside, EXTRAPOLATED, OK)
        if interval:
            margin = self.t[fits] * self._error(solved, fits, found, interval)
            has_error = has_one & np.isfinite(margin)
            bounds = np.where(has_error, answer.bounds, np.nan)
            values += list(bounds)
            is_open = has_error & np.isnan(bounds).any(axis=0)
            status[is_open] = np.where(is_outside, UNBOUNDED_EXTRAPOLATED, UNBOUNDED)[is_open]
            status[~(solved.weights(self.weight) > 0)] = MISSING
        if self._has_alternative:
            values.append(answer.alternative)
            is_one_inside = inversion.holds(answer.solution) & ~inversion.holds(answer.alternative)
            has_rival = np.isfinite(answer.alternative) & ~is_one_inside
            status[has_rival] = np.where(is_outside, SEVERAL_EXTRAPOLATED, SEVERAL)[has_rival]
        is_unseen = found.unseen | answer.is_unseen
        status[~has_one], status[is_unseen] = NO_SOLUTION, UNSEEN_LEVEL
        return np.where(is_unseen, np.nan, values), status
