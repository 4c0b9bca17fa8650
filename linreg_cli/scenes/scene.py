"""Everything that a picture of a fit shows, worked out, so that drawing computes no statistics."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints, scramble
from linreg_cli.data.rows import Coded, Rows
from linreg_cli.fitting.least_squares import Path
from linreg_cli.inference.covariance import t_quantile
from linreg_cli.jobs.fit import Outcome
from linreg_cli.model.summary import row_counts
from linreg_cli.options import Descent
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.results import RowCounts, Summary
from linreg_cli.terms.columns import sorted_levels

MOST_POINTS, MOST_FLAGGED = 5000, 2000
EXTREME_RESIDUAL = 6
MOST_CURVES = 12
CURVE_POINTS = 120


@dataclass(frozen=True)
class Points:
    """A seeded sample of the fitted rows that keeps the flagged ones, on the fitted scale."""

    actual: Floats
    fitted: Floats  # by the line that descent reached; by the optimum if it diverged
    residual: Floats
    standardised: Floats  # this and the next three are the optimum's, and NaN where undefined
    normal_quantile: Floats  # where a normal sample would have each standardised residual
    leverage: Floats
    cook: Floats
    flagged: Flags
    weight: Floats
    file: Ints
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
    best: Floats | None  # the optimum's line, if descent stopped short of it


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

    def ring(self, excess: float, slopes: tuple[float, float]) -> tuple[Floats, Floats]:
        """Intercepts and slopes, within these, whose MSE is `excess` above the least."""
        reach, turn = np.sqrt(excess / self.variance), np.linspace(0, 2 * np.pi, 241)
        low, high = np.clip(np.subtract(slopes, self.optimum[1]), -reach, reach)
        tilt = low + (high - low) * (1 + np.cos(turn)) / 2
        lift = np.sqrt((excess - tilt**2 * self.variance).clip(0)) * np.sign(np.sin(turn))
        return self.optimum[0] + lift - tilt * self.mean, self.optimum[1] + tilt


@dataclass(frozen=True)
class Trail:
    """The descent of each group that is shown."""

    groups: list[str]
    terms: list[str]
    path: Path
    optimum: Path  # where it was heading, with no axis for the epoch
    scale: str
    rate: float
    was_chosen: bool  # the user named a rate, a scale or epochs


@dataclass(frozen=True)
class Scene:
    name: str | None  # of a config file's check
    target: str
    summary: Summary | None  # None if descent diverged
    failure: str | None
    files: list[str]
    counts: RowCounts
    rows: int  # that were fitted, of which `points` are all or some
    points: Points
    flagged_left_out: int
    series_name: str | None  # what the colours stand for: --hue, else the groups and levels
    series: list[str]
    axis: Axis | None  # None where there are several predictors
    curves: list[Curve]
    curves_left_out: int
    level: float
    rank: int | None  # None if the groups differ in it
    trail: Trail
    surface: Surface | None

    def residual_at_cook_one(self, leverage: Floats) -> Floats:
        """The standardised residual at which Cook's distance is 1."""
        return np.sqrt((self.rank or np.nan) * (1 - leverage) / leverage)


@np.errstate(all="ignore")
def scene_of(outcome: Outcome, name: str | None = None) -> Scene | None:
    """None where no descent ran, as with too few rows. The outcome must have kept its path."""
    analysis, solution = outcome.analysis, outcome.analysis.solution
    ran, diverged = np.asarray(solution.best.kept.any(axis=1)), bool(solution.failed.all())
    if not ran.any():
        return None
    shown = ran if diverged else ~solution.failed
    sample, encoding = analysis.sample, solution.design.encoding
    kept, all_flagged = _thinned(sample, shown, outcome.options.validation.seed)
    rows, fits = sample.rows.take(kept).compact(), sample.fits[kept]
    measures, flagged = sample.measures.take(kept), sample.ruling[kept]
    best = solution.lines_of(solution.best, solution.best.coefficients, 1)
    lines = best if diverged else solution.lines
    lines = replace(lines, error_root=outcome.spread.carry(solution.whitening))
    actual, fitted = rows.values[encoding.target], lines.evaluate(rows, fits).fitted
    measurable = analysis.inspector.plan.inverse_sd[fits] > 0
    standardised = np.where(measurable, measures.standardised, np.nan)
    arrived = solution.run.converged | diverged
    total, ranks = int(solution.rows[shown].sum()), set(solution.rank[shown].tolist())
    stands_for = np.where(flagged, 1, (total - flagged.sum()) / (~flagged).sum())

    axis, variable = _axis(outcome, rows)
    cells, cells_name = _cells(outcome, rows, with_levels=variable is not None)
    series, series_name = cells, cells_name
    if (hue := outcome.setup.encoder.hue) is not None:
        series, series_name = _in_order(rows.texts[-1].compact()), hue
    curves, level = [], outcome.options.modelling.level
    for code in commonest(cells.codes, MOST_CURVES) if axis else ():
        own = np.flatnonzero(cells.codes == code)
        grid, x = _grid(outcome, rows.take(own), variable)
        fit = np.full(len(grid), fits[own[0]])
        found = lines.evaluate(grid, fit, with_error=True)
        y, margin = found.fitted, found.error * t_quantile(outcome.spread.df, 1 - level)[fit]
        same = set(series.codes[own].tolist())
        colour = same.pop() if series_name and len(same) == 1 and len(cells.labels) > 1 else -1
        missed = None if arrived[fit[0]] else best.evaluate(grid, fit).fitted
        curves.append(Curve(cells.labels[code], colour, x, y, y - margin, y + margin, missed))

    points = Points(
        actual,
        fitted,
        np.where(arrived[fits] & ~measurable, 0, actual - fitted),  # an exact fit leaves only noise
        standardised,
        _normal_quantiles(standardised, stands_for),
        measures.leverage,
        np.where(measurable, measures.cook, np.nan),
        flagged,
        rows.weights(encoding.weight),
        rows.file,
        rows.line,
        series.codes if series_name else np.full(len(rows), -1),
    )
    return Scene(
        name,
        encoding.variables[encoding.target].name,
        None if diverged else outcome.summary,
        solution.failures[int(ran.argmax())] if diverged else None,
        outcome.setup.files,
        row_counts(solution.survey.account.counts)[0],
        total,
        points,
        all_flagged - int(flagged.sum()),
        series_name,
        series.labels if series_name else [],
        axis,
        curves,
        len(cells.labels) - len(curves) if axis else 0,
        level,
        ranks.pop() if len(ranks) == 1 else None,
        _trail(outcome, ran, shown),
        _surface(outcome),
    )


def commonest(codes: Ints, most: int) -> list[int]:
    """In their own order. A negative code is a gap."""
    distinct, counts = np.unique(codes[codes >= 0], return_counts=True)
    return sorted(distinct[np.argsort(-counts, kind="stable")[:most]].tolist())


def _thinned(sample: Sample, shown: Flags, seed: int) -> tuple[Ints, int]:
    """The rows to draw, and how many are flagged: a flood of those must not crowd out the rest."""
    measures, candidates = sample.measures, shown[sample.fits]
    extreme = measures.stands_out & (np.abs(measures.standardised) > EXTREME_RESIDUAL)
    first = np.flatnonzero(candidates & (sample.ruling | extreme))
    others = np.flatnonzero(candidates & ~(sample.ruling | extreme))
    if len(first) + len(others) > MOST_POINTS:
        cook = np.nan_to_num(measures.cook[first], nan=np.inf)
        first = first[np.lexsort((-cook, ~sample.ruling[first]))[:MOST_FLAGGED]]
    drawn = others[scramble(others, seed).argsort()[: MOST_POINTS - len(first)]]
    return np.sort(np.r_[first, drawn]), int((candidates & sample.ruling).sum())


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


def _normal_quantiles(values: Floats, stands_for: Floats) -> Floats:
    """In a sample, a flagged row stands for itself and any other for many."""
    order = values.argsort()[: np.isfinite(values).sum()]
    rows, quantiles = stands_for[order], np.full(len(values), np.nan)
    quantiles[order] = special.ndtri((rows.cumsum() - rows / 2) / rows.sum())
    return quantiles


def _trail(outcome: Outcome, ran: Flags, shown: Flags) -> Trail:
    history, solution = outcome.history, outcome.analysis.solution
    assert history is not None
    best, path, own = solution.best, history.path, shown[ran]
    optimum = best.coefficients.rounded()[shown, -len(history.terms) :, 0]
    return Trail(
        [group for group, keep in zip(history.groups, own, strict=True) if keep],
        history.terms,
        path if own.all() else Path(path.coefficients[:, own], path.mse[:, own]),
        Path(optimum, best.rss.over(best.total_weight)[shown]),
        solution.schedule.scale,
        float(solution.run.rate[shown][0]),
        outcome.options.descent != Descent(),
    )


def _surface(outcome: Outcome) -> Surface | None:
    best = outcome.analysis.solution.best
    if best.kept.shape != (1, 2) or not best.kept.all():
        return None
    intercept, slope = best.coefficients.rounded()[0, :, 0].tolist()
    least = float(best.rss.over(best.total_weight)[0])
    return Surface(
        (intercept, slope), least, float(best.means[0, 1]), float(best.correlations[1][0, 1] ** 2)
    )
