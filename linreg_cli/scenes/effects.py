"""Where a model has several predictors: what each does while the others stay as they are.

With w(v) the mean working row when every row's predictor is set to v, the curve is w(v) @ b, and
its error is |w(v) @ R|, for a root R of the covariance. That is the average prediction at v, so it
has a meaning beside interactions too. Without them it is the component of a component-plus-residual
plot (Larsen and McCleary, 1972), lifted to the target's own level.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.data.rows import Coded, Column, Rows, chunks
from linreg_cli.encoding.plan import Plan
from linreg_cli.encoding.scope import RowScope
from linreg_cli.findings.made_columns import made_columns
from linreg_cli.fitting.basis import Basis
from linreg_cli.fitting.lines import NULL_TOLERANCE
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.model.fit_run import FitRun
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.scenes.curves import in_order, is_crowded, series_code, sweep
from linreg_cli.scenes.scene import MOST_CURVES, Axis, Curve, Effect
from linreg_cli.structs import struct
from linreg_cli.terms.design import Variable
from linreg_cli.terms.functions import FUNCTIONS
from linreg_cli.terms.tree import Call

MOST_EFFECTS = 6
AVERAGED_VALUES = 2**23  # of working columns, for one curve


@struct
class _Predictor:
    axis: Axis
    set_to: Callable[[Rows, Floats], Rows]  # the rows, at these places along the axis
    variables: frozenset[int] = frozenset()  # that move with it
    category: int | None = None

    def moves(self, column: Column) -> bool:
        monomial, cell = column
        return bool(self.variables & dict(monomial).keys()) or self.category in dict(cell)


def effects_of(run: FitRun, drawn: Sample, series: Coded | None) -> tuple[list[Effect], int]:
    """Those of the first few predictors that the fit uses, and how many others there are."""
    fits = np.unique(drawn.fits).tolist()
    if run.has_failed or len(fits) > MOST_CURVES:
        return [], 0
    predictors = _predictors(run.plan, drawn.rows)
    effects = []
    for predictor in _not_penalised_away(_free_to_move(predictors, run), run)[:MOST_EFFECTS]:
        curves, component = [], np.empty(len(drawn.fits))
        for fit in fits:
            own = np.flatnonzero(drawn.fits == fit)
            places = predictor.axis.values[own]
            curve = _curve(run, fit, drawn.rows.take(own), predictor, places)
            curves.append(replace(curve, series=series_code(series, own) if len(fits) > 1 else -1))
            component[own] = np.interp(places, curve.x, curve.y)
        if np.isfinite(component).mean() > 0.5:
            effects.append(Effect(predictor.axis, curves, component))
    return effects, len(predictors) - len(effects)


def _free_to_move(predictors: list[_Predictor], run: FitRun) -> list[_Predictor]:
    """A file's `age` cannot vary while its `agesq` stays as it is."""
    made, variables = made_columns(run.fitted), run.fitted.problem.encoding.variables
    names = set(made).union(*made.values())
    tied = {at for at, each in enumerate(variables) if names & {*each.expression.columns()}}
    return [each for each in predictors if not each.variables & tied]


def _not_penalised_away(predictors: list[_Predictor], run: FitRun) -> list[_Predictor]:
    estimate = run.estimate
    if estimate.penalties is None:
        return predictors
    is_used = np.count_nonzero(estimate.coefficients.rounded(), axis=(0, 2)) > 0
    used = list(compress(estimate.problem.columns.columns, is_used))
    return [each for each in predictors if any(map(each.moves, used))]


def _predictors(plan: Plan, rows: Rows) -> list[_Predictor]:
    """A variable stands for itself, as log(x) or a/b, unless another shares a column with it.

    A season, as month(day), always does: it is no part of the trend in its date.
    """
    encoding, used = plan.design.encoding, list(plan.design.highest_powers())
    smooth = [at for at in used if not _is_season(encoding.variables[at])]
    sources = [source for variable in smooth for source in encoding.sources(variable)]
    variables: list[int] = []
    for variable in used:
        own = encoding.sources(variable)
        is_shared = variable in smooth and any(sources.count(each) > 1 for each in own)
        variables += own if is_shared else [variable]

    def set_variable(variable: int, rows: Rows, places: Floats) -> Rows:
        values = rows.values.copy()
        values[variable] = places
        rows = replace(rows, values=values)
        scope = RowScope.of(rows, encoding, plan.encoder.reading)
        for at in smooth:
            if at != variable and variable in encoding.sources(at):
                values[at] = encoding.variables[at].expression.evaluate(scope)
        return rows

    def set_level(category: int, levels: list[str], rows: Rows, places: Floats) -> Rows:
        categories = list(rows.categories)
        categories[category] = Coded(places.astype(np.int64), levels)
        return replace(rows, categories=tuple(categories))

    found = []
    for at in dict.fromkeys(variables):
        is_date = at < len(encoding.numbers) and plan.measures[encoding.numbers[at]].kind == DATE
        axis = Axis(encoding.variables[at].name, rows.values[at], is_date)
        moved = frozenset({at, *(each for each in smooth if at in encoding.sources(each))})
        found.append(_Predictor(axis, partial(set_variable, at), variables=moved))
    for at, (name, text) in enumerate(zip(encoding.categories, rows.categories, strict=True)):
        if not is_crowded(text):
            text = in_order(text)
            axis = Axis(name, text.codes.astype(float), levels=[*text.labels])
            found.append(_Predictor(axis, partial(set_level, at, [*text.labels]), category=at))
    return found


def _is_season(variable: Variable) -> bool:
    calls = (node for node in variable.expression.walk() if isinstance(node, Call))
    return any(FUNCTIONS[call.function].takes_dates for call in calls)


def _curve(run: FitRun, fit: int, rows: Rows, predictor: _Predictor, places: Floats) -> Curve:
    lines = run.fitted.lines
    basis, root = lines.basis, lines.covariance_root
    x = sweep(places) if predictor.axis.levels is None else np.unique(places)
    count = min(len(rows), 400, max(10, AVERAGED_VALUES // (len(x) * len(basis.columns))))
    some = rows.take(np.linspace(0, len(rows) - 1, count).astype(np.int64))
    moved = (predictor.set_to(some, np.full(count, place)) for place in x)
    # A few rows give the change from the mean, and all that are drawn give the mean.
    change = np.array([_mean_row(basis, fit, each) for each in moved]) - _mean_row(basis, fit, some)
    level = lines.evaluate(rows, np.full(len(rows), fit)).fitted.mean()
    y = level + change @ lines.coefficients[fit]
    # The data cannot say what a predictor does alone if it is tied to another.
    y[(np.abs(change @ lines.null_space[fit]) > NULL_TOLERANCE).any(axis=1)] = np.nan
    margin = np.full(len(x), np.nan)
    if root is not None:
        t = t_quantile(run.fitted.covariance.df, 1 - run.options.modelling.level)[fit]
        margin = t * np.linalg.norm((change + _mean_row(basis, fit, rows)) @ root[fit], axis=1)
    label = run.fitted.problem.groups[fit]
    return Curve(label=label, series=-1, x=x, y=y, low=y - margin, high=y + margin, best=None)


def _mean_row(basis: Basis, fit: int, rows: Rows) -> Floats:
    total = np.zeros(len(basis.columns))
    for chunk in chunks(len(rows), basis.chunk_rows):
        some = rows.take(chunk)
        working = basis.expand(some, basis.centre[fit, :, None])
        total[working.dense_at] += working.dense.sum(axis=1)
        for at, values in working.scattered:
            np.add.at(total, at, values)
    return total / len(rows)
