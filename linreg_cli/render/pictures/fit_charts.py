"""The charts that judge a fit: its line, residuals, influence and coefficients."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.render.bases import bases_note
from linreg_cli.render.folding import Folded, crowded_terms, names_of
from linreg_cli.render.pictures.chart import (
    BLUE,
    GUIDE,
    INK,
    VERMILION,
    Area,
    Chart,
    Layer,
    Line,
    Look,
    Marks,
    look_of,
    sentences,
    short,
)
from linreg_cli.render.pictures.ruler import Ruler, date_label
from linreg_cli.render.pictures.series import row_layers, series_of
from linreg_cli.results import Coefficient, good_fits
from linreg_cli.scenes.scene import Axis, Scene
from linreg_cli.terms.columns import INTERCEPT
from linreg_cli.wording import counted, listed, number

MOST_COEFFICIENTS, MOST_BANDS = 24, 6
GOLDEN = 0.618_033_988_75  # its multiples spread evenly, so jitter needs no random numbers


def fit(scene: Scene) -> list[Chart]:
    if scene.axis is None:
        chart = _against_predicted(scene)
    elif scene.axis.levels is None:
        chart = _along_axis(scene, scene.axis)
    else:
        chart = _by_level(scene, scene.axis, scene.axis.levels)
    notes = [chart.note]
    if scene.failure is not None:
        notes.insert(0, "This is the least-squares fit, which descent missed.")
    if scene.curves_left_out:
        notes.append(f"Only the {len(scene.curves)} groups with the most points show their fit.")
    if np.ptp(scene.points.weight):
        notes.append("Larger points weigh more.")
    return [replace(chart, note=sentences(*notes))]


def effects(scene: Scene) -> list[Chart]:
    """Each is drawn as the fit to one predictor is, with partial residuals for the data."""
    charts: list[Chart] = []
    for effect in scene.effects:
        points = replace(scene.points, actual=effect.component + scene.points.residual)
        target, axis = f"adjusted {scene.target}", effect.axis
        partial = replace(scene, target=target, points=points, curves=effect.curves)
        if axis.levels is None:
            chart = _along_axis(partial, axis)
        else:
            chart = _by_level(partial, axis, axis.levels)
        note = "Points are the effect plus each row's residual."
        title = f"Partial effect of {short(axis.name, 24)}"
        charts.append(replace(chart, title=title, note="" if charts else note))
    if scene.effects_left_out:
        rest = f"Not drawn: {counted(scene.effects_left_out, 'other predictor')}."
        charts[-1] = replace(charts[-1], note=sentences(charts[-1].note, rest))
    return charts


def _against_predicted(scene: Scene) -> Chart:
    actual, fitted, target = scene.points.actual, scene.points.fitted, short(scene.target)
    x, y = Ruler.around(f"predicted {target}", fitted, actual), Ruler.around(target, fitted, actual)
    ends = np.array([x.low, x.high])
    layers = [*row_layers(scene, fitted, actual), Line(ends, ends, GUIDE, thin=True)]
    return Chart(
        "Actual against predicted", x, y, layers, note="A perfect fit lies on the diagonal."
    )


def curve_looks(scene: Scene) -> list[tuple[Look, str]]:
    """A curve takes the look of its points, or else has its own, with a label."""
    series = series_of(scene)
    if len(scene.curves) == 1:
        return [(Look(INK if scene.series_name else VERMILION, "D"), "")]
    of_points = {each.code: each.look for each in series}
    codes = [curve.series for curve in scene.curves]
    if len(set(codes) & of_points.keys()) == len(codes):
        return [(of_points[code], "") for code in codes]
    return [
        (look_of(len(series) + at), f"fit: {short(curve.label, 28)}")
        for at, curve in enumerate(scene.curves)
    ]


def _along_axis(scene: Scene, axis: Axis) -> Chart:
    actual, name = scene.points.actual, short(axis.name)
    bands: list[Layer] = []
    lines: list[Layer] = []
    for curve, (look, label) in zip(scene.curves, curve_looks(scene), strict=True):
        if (curve.high > curve.low).any() and len(scene.curves) <= MOST_BANDS:
            outline = np.r_[curve.x, curve.x[::-1]], np.r_[curve.low, curve.high[::-1]]
            legend = "" if bands else f"{scene.level * 100:g}% confidence"
            bands.append(Area(*outline, look, legend))
        if curve.best is not None:
            legend = "" if any(each.look == GUIDE for each in lines) else "least squares"
            lines.append(Line(curve.x, curve.best, GUIDE, legend, thin=True))
        lines.append(Line(curve.x, curve.y, look, label))
    y = Ruler.around(short(scene.target), actual, *(each.y for each in lines))
    # A band from a few rows can be vast, and must not squash the data.
    reach = (y.high - y.low) / 4
    edges = [band.y.clip(y.low - reach, y.high + reach) for band in bands]
    y = Ruler.around(y.label, actual, *(each.y for each in lines), *edges)
    x = Ruler.around(name, axis.values)
    if axis.is_date:
        x = Ruler.around(date_label(name, axis.values), axis.values, kind="date")
    stopped_short = any(curve.best is not None for curve in scene.curves)
    note = "Descent stopped short of the best line." if stopped_short else ""
    return Chart(
        "The fit", x, y, [*bands, *row_layers(scene, axis.values, actual), *lines], note=note
    )


def _by_level(scene: Scene, axis: Axis, levels: list[str]) -> Chart:
    actual = scene.points.actual
    jitter = np.arange(len(actual)) * GOLDEN % 1 * 0.4 - 0.3
    layers = row_layers(scene, actual, axis.values + jitter)
    for at, (look, label) in enumerate(curve_looks(scene)):
        curve = scene.curves[at]
        row = curve.x + 0.12 + 0.3 * (at + 0.5) / len(scene.curves)  # in a lane below the points
        look = Look(INK, "D") if len(scene.curves) == 1 else look
        layers += [_bars(curve.low, curve.high, row, look), Marks(curve.y, row, look, label)]
    x = Ruler.around(short(scene.target), *(each.x for each in layers))
    y = Ruler.of_names(short(axis.name), [short(level, 24) for level in levels])
    has_bars = any((curve.high > curve.low).any() for curve in scene.curves)
    interval = f", with their {scene.level * 100:g}% intervals" if has_bars else ""
    return Chart("The fit", x, y, layers, note=f"Below the points: fitted values{interval}.")


def _bars(low: Floats, high: Floats, row: Floats, look: Look) -> Line:
    x, y = np.c_[low, high, row * np.nan], np.c_[row, row, row]
    return Line(x.ravel(), y.ravel(), Look(look.colour))


def _zero_line(x: Ruler) -> Line:
    return Line(np.array([x.low, x.high]), np.zeros(2), GUIDE, thin=True)


def residuals(scene: Scene) -> list[Chart]:
    fitted, residual = scene.points.fitted, scene.points.residual
    x, y = (
        Ruler.around(f"fitted {short(scene.target)}", fitted),
        Ruler.around("residual", residual, 0),
    )
    note = "A sound fit leaves an even band, with no bend or funnel."
    if not residual.any():
        note = "The fit is exact: every residual is zero."
    elif np.ptp(scene.points.weight):
        note = "Heavier rows should lie nearer zero, with no bend."
    return [
        Chart("Residuals", x, y, [_zero_line(x), *row_layers(scene, fitted, residual)], note=note)
    ]


def qq(scene: Scene) -> list[Chart]:
    expected, found = scene.points.normal_quantile, scene.points.standardised
    x = Ruler.around("normal quantile", expected)
    y, ends = Ruler.around("standardised residual", found, expected), np.array([x.low, x.high])
    layers = [Line(ends, ends, GUIDE, thin=True), *row_layers(scene, expected, found)]
    return [Chart("Normal Q-Q", x, y, layers, note="Normal residuals follow the straight line.")]


def influence(scene: Scene) -> list[Chart]:
    points = scene.points
    alone = points.flagged & np.isnan(points.standardised)
    residual = np.where(alone, 0, points.standardised)
    x = Ruler.around("leverage", points.leverage[np.isfinite(residual)], 0)
    y = Ruler.around("standardised residual", residual, pad=0.1)
    layers = [_zero_line(x), *row_layers(scene, points.leverage, residual, labelled=True)]
    leverage = np.linspace(0, min(1, x.high), 200)[1:]
    limit = scene.residual_at_cook_one(leverage)
    if (limit < max(y.high, -y.low)).any():
        both = np.r_[leverage, np.nan, leverage], np.r_[limit, np.nan, -limit]
        layers.insert(0, Line(*both, Look(VERMILION, dashed=True), "Cook's distance 1", thin=True))
    flagged = int(points.flagged.sum()) + scene.flagged_left_out
    note = sentences(
        f"{counted(flagged, 'row')} flagged as influential or far out."
        if flagged
        else "No row is flagged.",
        "At leverage 1 a row has no residual." if alone.any() else "",
    )
    return [Chart("Influence", x, y, layers, note=note)]


def nuisance_terms(scene: Scene) -> Folded:
    """The categories of many levels, unless the model has nothing else."""
    if scene.summary is None:
        return {}
    crowded, fits = crowded_terms(scene.summary), good_fits(scene.summary)
    estimated = {c.term for _, each in fits for c in each.coefficients if c.estimate is not None}
    return crowded if estimated - names_of(crowded) - {INTERCEPT} else {}


def named_coefficients(scene: Scene) -> list[tuple[str, Coefficient]]:
    """By term, then group. Beside several others, the intercept would only dwarf them."""
    by_term: dict[str, list[tuple[str, Coefficient]]] = {}
    for group, each in good_fits(scene.summary) if scene.summary else ():
        for found in each.coefficients:
            if found.estimate is not None:
                name = (
                    f"{short(found.term, 18)}: {short(group, 14)}"
                    if group
                    else short(found.term, 30)
                )
                by_term.setdefault(found.term, []).append((name, found))
    left_out = {INTERCEPT, *names_of(nuisance_terms(scene))}
    others = [row for term, rows in by_term.items() if term not in left_out for row in rows]
    return others if len(others) > 1 or len(left_out) > 1 else by_term.get(INTERCEPT, []) + others


def coefficients(scene: Scene) -> list[Chart]:
    every, nuisances = named_coefficients(scene), list(map(short, nuisance_terms(scene)))
    clearest = sorted(
        range(len(every)), key=lambda at: (-abs(every[at][1].t or 0), not every[at][1].estimate)
    )
    names, shown = zip(*(every[at] for at in sorted(clearest[:MOST_COEFFICIENTS])), strict=True)
    estimate, low, high = np.array([(c.estimate, c.ci_low, c.ci_high) for c in shown], float).T
    row, unclear = np.arange(len(shown), dtype=float), (low < 0) & (high > 0)
    has_bars = bool(np.isfinite(low).any())
    label = f"estimate, with its {scene.level * 100:g}% interval" if has_bars else "estimate"
    x, y = Ruler.around(label, estimate, low, high, 0), Ruler.of_names("", names)
    layers: list[Layer] = [
        Line(np.zeros(2), np.array([y.low, y.high]), GUIDE, thin=True),
        _bars(low, high, row, Look(BLUE)),
        Marks(estimate[~unclear], row[~unclear]),
        Marks(
            estimate[unclear],
            row[unclear],
            Look(BLUE, "ring"),
            "may be zero" if unclear.any() else "",
        ),
    ]
    which = "with the largest |t|" if has_bars else "that come first, zeros last"
    note = sentences(
        f"The {len(shown)} of {len(every):,} {which}." if len(shown) < len(every) else "",
        "Each is in its own term's units.",
        f"Left out: the levels of {listed(nuisances, 3)}." if nuisances else "",
        *(short(each, 160) for each in (bases_note(scene.summary) if scene.summary else ())),
    )
    margin = [number(each.estimate, 3) for each in shown]
    return [Chart("Coefficients", x, y, layers, note=note, margin=margin)]
