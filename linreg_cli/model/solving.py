"""A model read backwards: the value of one predictor at which it predicts a row's target.

The interval is the inversion interval (Draper and Smith, Applied Regression Analysis, 3.2): the x
at which |fitted(x) - y| <= t * error(x), on the fit's scale. For a line, that is Fieller's.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Rows, chunks
from linreg_cli.errors import UsageError
from linreg_cli.fitting.lines import Evaluation
from linreg_cli.model.prediction import (
    EXTRAPOLATED,
    MISSING,
    NO_SOLUTION,
    OK,
    SEVERAL,
    UNBOUNDED,
    UNSEEN_LEVEL,
    Predictor,
)
from linreg_cli.model.roots import Curve, all_roots, root_between, scan
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.reading.names import loose
from linreg_cli.terms import chains
from linreg_cli.terms.functions import FUNCTIONS
from linreg_cli.terms.tree import Call, Column, Expression
from linreg_cli.wording import listed, quoted

VALUES_AT_ONCE = 2**20
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999
SECONDS_A_DAY = 86_400
FAR = 10.0 ** np.array([7, 9, 12, 16, 22, 30])  # in widths of the fitted range


@dataclass(frozen=True)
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
        in_steps: list[Expression] = [
            node
            for variable in encoding.variables
            for node in variable.expression.walk()
            if isinstance(node, Call) and FUNCTIONS[node.function].takes_dates
        ]
        in_steps += [
            encoding.variables[at].expression for at in encoding.computed_categories.values()
        ]
        if name in self.model.text_columns or any(name in node.columns() for node in in_steps):
            raise UsageError(
                f"--solve cannot find {quoted(name)}: the model jumps with its levels or with the "
                "calendar. Predict at several values instead, by repeating --at."
            )
        return names[name]

    @property
    def columns(self) -> list[str]:
        bounds = ["lower", "upper"] if self.options.interval else []
        return ["solution", *bounds, *([] if self._is_monotone else ["alternative"]), "status"]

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
        return self.model.measures[self.model.encoding.numbers[self.unknown]].kind == DATE

    @cached_property
    def _moved(self) -> list[int]:
        """The variables that are made from the unknown."""
        encoding = self.model.encoding
        made = range(len(encoding.numbers), len(encoding.variables))
        return [at for at in made if self.unknown in encoding.sources(at)]

    @cached_property
    def _is_monotone(self) -> bool:
        """The model is a line in the unknown or in its log, say, so it has one solution at most."""
        encoding, moved = self.model.encoding, {self.unknown, *self._moved}
        columns = self.model.lines.basis.columns
        forms = {form for monomial, _ in columns for form in monomial if form[0] in moved}
        (variable, power), *others = forms
        steps, core = chains.undone(encoding.variables[variable].expression)
        is_chain = isinstance(core, Column) and all(isinstance(step, str) for step in steps)
        return is_chain and power == 1 and not others and encoding.target not in moved

    def _evaluate(self, rows: Rows, fits: Ints) -> tuple[Floats, Ints]:
        groups, own = np.unique(fits, return_inverse=True)
        grids = self._grids(groups)
        parts = [
            self._solve(rows.take(chunk), fits[chunk], grids[own[chunk]])
            for chunk in chunks(len(rows), VALUES_AT_ONCE // grids.shape[1])
        ]
        values, status = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        if self.gives_dates:
            values = np.rint(values * SECONDS_A_DAY) / SECONDS_A_DAY
        return values, status

    def _grids(self, fits: Ints) -> Floats:
        """Fit, point: even about the fitted range, then ever sparser, and dense again near 0."""
        low, high = (ends[fits, self.unknown, None] for ends in (self.model.low, self.model.high))
        width = np.where(high > low, high - low, np.maximum(np.abs(low), 1))
        inside, beside, beyond, small = (2, 1, 3, 3) if self._is_monotone else (129, 48, 32, 16)
        near = np.r_[np.arange(1, beside + 1) / beside, np.geomspace(1.25, 1e5, beyond), FAR]
        shares = np.r_[1 / FAR[-2:], np.geomspace(1e-15, 0.09, small)]
        tiny = np.maximum(np.abs(low), np.abs(high)) * shares
        within = np.linspace(low[:, 0], high[:, 0], inside, axis=1)
        grid = np.sort(np.c_[low - width * near, within, high + width * near, -tiny, tiny])
        return grid.clip(FIRST_DAY, LAST_DAY) if self.gives_dates else grid

    def _at(self, rows: Rows, fits: Ints, x: Floats, errors: bool) -> tuple[Rows, Evaluation]:
        values = rows.values.copy()
        values[self.unknown] = x
        rows = replace(rows, values=values)
        for at in self._moved:
            values[at] = self.model.encoding.variables[at].expression.evaluate(
                self.model.scope(rows)
            )
        return rows, self.model.lines.evaluate(rows, fits, with_error=errors)

    def _solve(self, rows: Rows, fits: Ints, grid: Floats) -> tuple[Floats, Ints]:
        target, interval = self.model.encoding.target, self.options.interval
        low, high = (ends[fits, self.unknown] for ends in (self.model.low, self.model.high))

        def miss(x: Floats, at: Ints) -> Floats:
            moved, found = self._at(rows.take(at), fits[at], x, errors=False)
            gap = found.fitted - moved.values[target]
            return np.where(np.isfinite(gap), gap, np.nan)

        def excess(x: Floats, at: Ints) -> Floats:
            """Negative where the interval holds the target."""
            moved, found = self._at(rows.take(at), fits[at], x, errors=True)
            error = self._error(moved, fits[at], found, interval)
            return np.abs(found.fitted - moved.values[target]) - self.t[fits[at]] * error

        solution, alternative = _nearest_two(*all_roots(miss, grid), low, high)
        has_one = np.isfinite(solution)
        solved, found = self._at(rows, fits, np.where(has_one, solution, low), errors=True)
        in_range = (low <= solution) & (solution <= high)
        has_rival = np.where(in_range, (low <= alternative) & (alternative <= high), True)
        values = [solution]
        status = np.where(self._is_outside(solved, fits, found), EXTRAPOLATED, OK)
        if interval:
            has_error = has_one & np.isfinite(
                self.t[fits] * self._error(solved, fits, found, interval)
            )
            bounds = np.where(has_error, _bounds(excess, grid, solution, low, high), np.nan)
            values += list(bounds)
            status[has_error & np.isnan(bounds).any(axis=0)] = UNBOUNDED
            status[~(solved.weights(self.weight) > 0)] = MISSING
        status[has_rival & np.isfinite(alternative)] = SEVERAL
        status[~has_one], status[found.unseen] = NO_SOLUTION, UNSEEN_LEVEL
        values += [] if self._is_monotone else [alternative]
        return np.where(found.unseen, np.nan, values), status


def _nearest_two(rows: Ints, roots: Floats, low: Floats, high: Floats) -> Floats:
    """For each row, the two roots nearest its fitted range; of those inside it, the lowest."""
    distance = np.maximum(low[rows] - roots, roots - high[rows]).clip(0)
    order = np.lexsort((roots, distance, rows))
    rows, roots = rows[order], roots[order]
    rank = np.arange(len(rows)) - rows.searchsorted(rows)
    nearest = np.full((2, len(low)), np.nan)
    nearest[rank[rank < 2], rows[rank < 2]] = roots[rank < 2]
    return nearest


def _bounds(excess: Curve, grid: Floats, solution: Floats, low: Floats, high: Floats) -> Floats:
    """The ends of the stretch about the solution, and about all fitted x, that could give y.

    NaN where it has no end.
    """
    values, every = scan(excess, grid), np.arange(len(grid))
    fitted_and_held = (values <= 0) & (low[:, None] <= grid) & (grid <= high[:, None])
    bounds, far_end_holds = np.full((2, len(grid)), np.nan), np.zeros((2, len(grid)), bool)
    for side, outward in enumerate((-1, 1)):
        x, own = outward * grid[:, ::outward], values[:, ::outward]  # x rises outward
        held = np.where(fitted_and_held[:, ::outward], x, -np.inf)
        start = np.maximum(outward * solution, held.max(axis=1))
        ruled_out = (x > start[:, None]) & (own > 0)
        rows = np.flatnonzero(ruled_out.any(axis=1))
        at = ruled_out.argmax(axis=1)[rows]
        inner, outer = outward * np.maximum(start[rows], x[rows, at - 1]), outward * x[rows, at]
        ends = root_between(excess, rows, np.minimum(inner, outer), np.maximum(inner, outer))
        # An exact fit's interval is only rounding error, and may not hold its own solution.
        bounds[side, rows] = np.where(excess(inner, rows) >= 0, inner, ends)
        last_defined = own.shape[1] - 1 - np.isfinite(own[:, ::-1]).argmax(axis=1)
        far_end_holds[side] = own[every, last_defined] <= 0
    # Where the slope may be zero, the x that could give y lie outside a gap, on both sides.
    bounds[:, np.isnan(bounds).any(axis=0) & far_end_holds.all(axis=0)] = np.nan
    return bounds
