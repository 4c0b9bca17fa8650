"""Everything that a picture of a fit shows, worked out, so that drawing computes no statistics."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy import special

from linreg_cli.core.arrays import Flags, Floats, Ints, scramble
from linreg_cli.core.inference import t_quantile
from linreg_cli.core.rows import Coded, Rows
from linreg_cli.jobs.fit import History, Outcome
from linreg_cli.jobs.results import Summary
from linreg_cli.options import Descent
from linreg_cli.reading.profiles import DATE
from linreg_cli.terms.columns import sorted_levels

MOST_POINTS = 5000
MOST_CURVES = 12
CURVE_POINTS = 120


@dataclass(frozen=True)
class Points:
    """A seeded sample of the fitted rows that keeps the flagged ones. In the target's fitted scale."""

    actual: Floats
    fitted: Floats  # by the line that descent reached; by the optimum if it diverged
    residual: Floats
    standardised: Floats  # this and the next three are the optimum's, and NaN where undefined
    normal_quantile: Floats  # where a normal sample would have each standardised residual
    leverage: Floats
    cook: Floats
    flagged: Flags
    line: Ints  # in its file
    series: Ints  # an index into the scene's `series`, or -1


@dataclass(frozen=True)
class Axis:
    """The one predictor to draw against: numbers, dates (in days), or codes into `levels`."""

    name: str
    values: Floats
    is_date: bool = False
    levels: list[str] | None = None


@dataclass(frozen=True)
class Curve:
    """A fitted line with its confidence band, which is NaN where it is withheld."""

    label: str  # its group and levels; empty if it is the only one
    series: int  # the series that has the same rows, or -1
    x: Floats
    y: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Surface:
    """The MSE over the intercept and the one slope."""

    optimum: tuple[float, float]
    least_mse: float
    mean: float  # of the predictor
    variance: float

    def mse(self, intercept: Floats, slope: Floats) -> Floats:
        tilt = slope - self.optimum[1]
        lift = intercept - self.optimum[0] + tilt * self.mean
        return self.least_mse + lift**2 + tilt**2 * self.variance


@dataclass(frozen=True)
class Scene:
    target: str
    summary: Summary | None  # None if descent diverged
    failure: str | None
    rows: int  # that were fitted, of which `points` are all or some
    points: Points
    series_name: str | None  # what the colours stand for: --hue, else the groups and levels
    series: list[str]
    axis: Axis | None  # None where there are several predictors
    curves: list[Curve]
    curves_left_out: int
    level: float
    history: History | None
    scale: str
    learning_rate: float
    descent_was_chosen: bool  # the user named a rate, a scale or epochs
    surface: Surface | None


@np.errstate(all="ignore")
def scene_of(outcome: Outcome) -> Scene | None:
    """None where no descent ran, as with too few rows."""
    analysis, solution = outcome.analysis, outcome.analysis.solution
    ran, diverged = solution.best.kept.any(axis=1), bool(solution.failed.all())
    if not ran.any():
        return None
    shown = ran if diverged else ~solution.failed
    rows, fits, flagged = _thinned(outcome, shown)
    encoding, measures = solution.design.encoding, analysis.inspector.measures(rows, fits)
    lines = (
        solution.lines_of(solution.best, solution.best.coefficients, 1)
        if diverged
        else solution.lines
    )
    lines = replace(lines, error_root=outcome.spread.carry(solution.whitening))
    actual, fitted = rows.values[encoding.target], lines.evaluate(rows, fits).fitted
    standardised = np.where(
        analysis.inspector.plan.inverse_sd[fits] > 0, measures.standardised, np.nan
    )

    axis, variable = _axis(outcome, rows)
    cells, cells_name = _cells(outcome, rows, with_levels=variable is not None)
    series, series_name = cells, cells_name
    if (hue := outcome.setup.encoder.hue) is not None:
        series, series_name = _in_order(rows.texts[-1].compact()), hue
    curves = []
    for code, label in islice(enumerate(cells.labels), MOST_CURVES if axis else 0):
        own = np.flatnonzero(cells.codes == code)
        grid, x = _grid(outcome, rows.take(own), variable)
        fit = int(fits[own[0]])
        found = lines.evaluate(grid, np.full(len(grid), fit), with_error=True)
        margin = (
            found.error * t_quantile(outcome.spread.df, 1 - outcome.options.modelling.level)[fit]
        )
        same = set(series.codes[own].tolist())
        colour = same.pop() if series_name and len(same) == 1 and len(cells.labels) > 1 else -1
        curves.append(
            Curve(label, colour, x, found.fitted, found.fitted - margin, found.fitted + margin)
        )

    return Scene(
        encoding.variables[encoding.target].name,
        None if diverged else outcome.summary,
        solution.failures[int(ran.argmax())] if diverged else None,
        int(solution.rows[shown].sum()),
        Points(
            actual,
            fitted,
            actual - fitted,
            standardised,
            _normal_quantiles(standardised),
            measures.leverage,
            np.where(np.isnan(standardised), np.nan, measures.cook),
            flagged,
            rows.line,
            series.codes if series_name else np.full(len(rows), -1),
        ),
        series_name,
        series.labels if series_name else [],
        axis,
        curves,
        len(cells.labels) - len(curves) if axis else 0,
        outcome.options.modelling.level,
        outcome.history,
        solution.schedule.scale,
        float(solution.run.rate[shown][0]),
        outcome.options.descent != Descent(),
        _surface(outcome),
    )


def _thinned(outcome: Outcome, shown: Flags) -> tuple[Rows, Ints, Flags]:
    sample = outcome.analysis.sample
    draws = scramble(np.arange(len(sample.rows)), outcome.options.validation.seed)
    candidates = np.flatnonzero(shown[sample.fits])
    ranked = np.lexsort((draws[candidates], ~sample.ruling[candidates]))
    kept = np.sort(candidates[ranked[:MOST_POINTS]])
    return sample.rows.take(kept).compact(), sample.fits[kept], sample.ruling[kept]


def _axis(outcome: Outcome, rows: Rows) -> tuple[Axis | None, int | None]:
    """And its variable, if it is numbers."""
    design = outcome.setup.design
    encoding, used = design.encoding, list(design.highest_powers())
    if not used and len(encoding.categories) == 1:
        levels = _in_order(rows.texts[0])
        return Axis(encoding.categories[0], levels.codes.astype(float), levels=levels.labels), None
    if len({encoding.source(each) for each in used}) != 1:
        return None, None
    at = encoding.source(used[0])
    variable = encoding.variables[at]
    is_date = outcome.setup.measures[variable.column].kind == DATE
    if len(used) == 1 and encoding.variables[used[0]].steps:  # against log(x), the line is straight
        return Axis(encoding.variables[used[0]].name, rows.values[used[0]]), at
    return Axis(variable.name, rows.values[at], is_date), at


def _cells(outcome: Outcome, rows: Rows, with_levels: bool) -> tuple[Coded, str | None]:
    """Each row's group and levels: what has a line of its own."""
    encoding = outcome.setup.design.encoding
    named = [(encoding.by, rows.group)] if encoding.by else []
    if with_levels:
        named += zip(encoding.categories, rows.texts, strict=False)
    if not named:
        return Coded.constant(len(rows)), None
    texts = [_in_order(text) for _, text in named]
    combinations, codes = np.unique([text.codes for text in texts], axis=1, return_inverse=True)
    labels = [
        ", ".join(t.labels[c] for t, c in zip(texts, each, strict=True)) for each in combinations.T
    ]
    return Coded(codes.ravel(), labels), ", ".join(name for name, _ in named)


def _in_order(text: Coded) -> Coded:
    labels = sorted_levels(text.labels)
    return Coded(text.lookup({label: at for at, label in enumerate(labels)}), labels)


def _grid(outcome: Outcome, rows: Rows, variable: int | None) -> tuple[Rows, Floats]:
    """Rows that sweep the axis, with this cell's levels, and where each lies along it."""
    if variable is None:
        codes = _in_order(rows.texts[0]).codes
        distinct, firsts = np.unique(codes, return_index=True)
        return rows.take(firsts), distinct.astype(float)
    encoding, own = outcome.setup.design.encoding, rows.values[variable]
    grid = rows.take(np.zeros(CURVE_POINTS, int))
    even, dense = (
        np.linspace(own.min(), own.max(), CURVE_POINTS // 2),
        np.linspace(0, 1, CURVE_POINTS // 2),
    )
    numbers = grid.values[: len(encoding.numbers)]
    numbers[variable] = np.sort(np.r_[even, np.quantile(own, dense)])
    grid = outcome.setup.encoder.derive(replace(grid, values=numbers), np.zeros(len(grid), bool))
    axis, _ = _axis(outcome, grid)
    assert axis is not None
    return grid, axis.values


def _normal_quantiles(values: Floats) -> Floats:
    known = np.isfinite(values)
    ranks = values[known].argsort().argsort()
    quantiles = np.full(len(values), np.nan)
    quantiles[known] = special.ndtri((ranks + 0.5) / len(ranks))
    return quantiles


def _surface(outcome: Outcome) -> Surface | None:
    best = outcome.analysis.solution.best
    if best.kept.shape != (1, 2) or not best.kept.all():
        return None
    intercept, slope = best.coefficients.rounded()[0, :, 0].tolist()
    least = float(best.rss.over(best.total_weight)[0])
    return Surface(
        (intercept, slope), least, float(best.means[0, 1]), float(best.correlations[1][0, 1] ** 2)
    )
