"""Where a model has one predictor: the axis to draw against, and the fitted lines along it."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Coded, Rows
from linreg_cli.encoding.plan import Plan
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.model.fit_run import FitRun
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.scenes.scene import MOST_CURVES, Axis, Curve, commonest
from linreg_cli.terms.columns import MOST_SHOWN_LEVELS, sorted_levels
from linreg_cli.terms.design import Design, Encoding, compared_columns

CURVE_POINTS = 120


def only_column(design: Design) -> int | None:
    """The column of numbers that all the numeric predictors are made from, if there is one."""
    encoding = design.encoding
    if compared_columns(encoding.variables[each] for each in design.highest_powers()):
        return None
    sources = {source for each in design.highest_powers() for source in encoding.sources(each)}
    return sources.pop() if len(sources) == 1 else None


def is_crowded(category: Coded) -> bool:
    return len(category.labels) > MOST_SHOWN_LEVELS + 1


def axis_of(plan: Plan, rows: Rows) -> Axis | None:
    if plan.design.encoding.absorbed:  # each level has a line of its own, so no one line is right
        return None
    encoding, used, column = (
        plan.design.encoding,
        [*plan.design.highest_powers()],
        only_column(plan.design),
    )
    if not used and len(encoding.categories) == 1:
        levels = in_order(rows.categories[0])
        return Axis(encoding.categories[0], levels.codes.astype(float), levels=[*levels.labels])
    if column is None:
        return None
    if len(used) == 1 and used[0] != column:  # against log(x), the line is straight
        return Axis(encoding.variables[used[0]].name, rows.values[used[0]])
    is_date = plan.measures[encoding.numbers[column]].kind == DATE
    return Axis(encoding.variables[column].name, rows.values[column], is_date)


def cells_of(encoding: Encoding, rows: Rows, with_levels: bool) -> tuple[Coded, str | None]:
    """Each row's group and levels, which have a line of their own; and what to call them."""
    named = [(", ".join(encoding.by), rows.group)] if encoding.by else []
    if with_levels:
        named += zip(encoding.categories, rows.categories, strict=True)
    if not named:
        return Coded.constant(len(rows)), None
    texts = [in_order(text) for _, text in named]
    combinations, codes = np.unique([text.codes for text in texts], axis=1, return_inverse=True)
    labels = [
        ", ".join(t.labels[c] for t, c in zip(texts, each, strict=True)) for each in combinations.T
    ]
    return Coded(codes.ravel(), labels), ", ".join(name for name, _ in named)


def in_order(text: Coded) -> Coded:
    labels = sorted_levels(text.labels)
    return Coded(text.lookup({label: at for at, label in enumerate(labels)}), labels)


def curves_of(run: FitRun, drawn: Sample, cells: Coded, series: Coded | None) -> list[Curve]:
    estimate, lines = run.estimate, run.fitted.lines
    if run.has_failed:
        lines = replace(estimate.optimal_lines, covariance_root=lines.covariance_root)
    t = t_quantile(run.fitted.covariance.df, 1 - run.options.modelling.level)
    curves = []
    for code in commonest(cells.codes, MOST_CURVES):
        own = np.flatnonzero(cells.codes == code)
        fit, (grid, x) = drawn.fits[own[0]], grid_along_axis(run.plan, drawn.rows.take(own))
        fits = np.full(len(grid), fit)
        found = lines.evaluate(grid, fits, with_error=True)
        is_short = not (estimate.descent.converged[fit] or run.has_failed)
        shows_best = is_short and estimate.huber is None  # only descent can find Huber's line
        curve = Curve(
            label=cells.labels[code],
            series=series_code(series, own) if len(cells.labels) > 1 else -1,
            x=x,
            y=found.fitted,
            low=found.fitted - t[fit] * found.error,
            high=found.fitted + t[fit] * found.error,
            best=estimate.optimal_lines.evaluate(grid, fits).fitted if shows_best else None,
        )
        curves.append(curve)
    return curves


def series_code(series: Coded | None, rows: Ints) -> int:
    """The series that all these rows are in, or -1."""
    codes = set(series.codes[rows].tolist()) if series else set()
    return codes.pop() if len(codes) == 1 else -1


def sweep(values: Floats) -> Floats:
    """Places along an axis: half evenly spaced, and half where the rows are."""
    even = np.linspace(values.min(), values.max(), CURVE_POINTS // 2)
    return np.sort(np.r_[even, np.quantile(values, np.linspace(0, 1, CURVE_POINTS // 2))])


def grid_along_axis(plan: Plan, rows: Rows) -> tuple[Rows, Floats]:
    """Rows that sweep the axis, with this cell's levels, and where each lies along it."""
    column = only_column(plan.design)
    if column is None:
        distinct, firsts = np.unique(in_order(rows.categories[0]).codes, return_index=True)
        return rows.take(firsts), distinct.astype(float)
    own, grid = rows.values[column], rows.take(np.zeros(CURVE_POINTS, int))
    numbers = grid.values[: len(plan.design.encoding.numbers)]
    numbers[column] = sweep(own)
    grid = plan.encoder.derive(replace(grid, values=numbers), np.zeros(len(grid), bool))
    axis = axis_of(plan, grid)
    assert axis is not None
    return grid, axis.values
