"""Which panels a fit gets, in the terminal, a file and the report alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from linreg_cli.errors import UsageError
from linreg_cli.render.folding import crowded_terms, names_of
from linreg_cli.render.pictures import descent_charts, fit_charts, penalty_charts
from linreg_cli.render.pictures.chart import Chart, Dots, sentences, short
from linreg_cli.render.pictures.series import rows_caption
from linreg_cli.results import Fit, GroupedFit, each_fit, good_fits
from linreg_cli.scenes.scene import MOST_CURVES, Scene
from linreg_cli.terms.columns import INTERCEPT
from linreg_cli.wording import counted, listed, quoted

CHARTS: dict[str, Callable[[Scene], list[Chart]]] = {
    "fit": fit_charts.fit,
    "effects": fit_charts.effects,
    "residuals": fit_charts.residuals,
    "qq": fit_charts.qq,
    "influence": fit_charts.influence,
    "coefficients": fit_charts.coefficients,
    "path": penalty_charts.path,
    "penalty": penalty_charts.validation_curve,
    "loss": descent_charts.loss,
    "trace": descent_charts.trace,
    "contour": descent_charts.contour,
    "surface": descent_charts.surface,
}
OF_ROWS = ("fit", "effects", "residuals", "qq", "influence")
OF_DESCENT = ("loss", "trace", "contour", "surface")
BRIEF = ("fit", "effects", "residuals", "path", "penalty", "loss")


def obstacle(scene: Scene, panel: str) -> str | None:
    """Why the panel cannot be drawn."""
    trail = scene.trail
    if scene.failure and panel not in ("fit", *OF_DESCENT):
        return "descent diverged"
    if scene.is_huber and panel in ("influence", *OF_DESCENT):
        return "it shows least squares, and this is Huber's fit"
    if panel == "effects" and not scene.effects:
        which = "that are kept" if scene.is_penalised else "that are not aliased"
        return f"it needs several predictors {which}, and at most {MOST_CURVES} groups"
    if panel in ("path", "penalty") and scene.penalty_path is None:
        return "it needs one fit with --lasso auto or --ridge auto"
    if panel in ("influence", "contour", "surface") and scene.is_penalised:
        return "it shows least squares, and this fit is penalised"
    if panel in ("qq", "influence") and np.isnan(scene.points.standardised).all():
        return "the fit is exact, so it has no residuals to judge"
    if panel == "influence" and np.isnan(scene.points.leverage).all():
        return "leverage is not known with several absorbed columns"
    if panel in ("contour", "surface") and scene.surface is None:
        return "it needs one fit with an intercept and exactly one other coefficient"
    if panel in ("loss", "contour", "surface") and not 0 < trail.path.mse[0].max() < np.inf:
        return "the MSE is zero from the start, or too large for a number"
    return None


def require_panels(scene: Scene, asked: Sequence[str]) -> None:
    """A run that diverged draws what it can instead, so that its own error is the one shown."""
    for panel in asked if scene.failure is None else ():
        if reason := obstacle(scene, panel):
            possible = [each for each in CHARTS if not obstacle(scene, each)]
            which = f"the check {quoted(scene.name)}" if scene.name else "this fit"
            raise UsageError(
                f"The panel {quoted(panel)} cannot be drawn for {which}: {reason}. "
                f"--panels can take {listed(possible, last='or')}."
            )


def chosen_panels(scene: Scene, asked: Sequence[str], brief: bool = False) -> list[str]:
    """Those asked for, or else those that suit. A terminal has room only for the `brief` few."""
    require_panels(scene, asked)
    if possible := [each for each in dict.fromkeys(asked) if not obstacle(scene, each)]:
        return possible
    rows = fit_charts.named_coefficients(scene)
    suits = dict.fromkeys(OF_DESCENT, scene.trail.was_chosen) | {
        "residuals": bool(scene.points.residual.any()),
        "coefficients": sum(each.term != INTERCEPT for _, each in rows) > 1,
    }
    offered = BRIEF if brief else CHARTS
    return [each for each in offered if suits.get(each, True) and not obstacle(scene, each)]


@np.errstate(all="ignore")  # what overflows has no place on a chart, and is left off it
def charts_of(scene: Scene, panels: Sequence[str]) -> list[Chart]:
    return [chart for panel in panels for chart in CHARTS[panel](scene)]


def headline(scene: Scene) -> str:
    title, summary = short(scene.target), scene.summary
    if scene.axis:
        title += f" against {short(scene.axis.name)}"
    else:
        crowded = crowded_terms(summary) if summary else {}
        terms = {*scene.trail.terms, *crowded} - names_of(crowded) - {INTERCEPT}
        title += f" against {counted(len(terms), 'term')}"
    if isinstance(summary, GroupedFit):
        title += f", by {short(summary.by)}"
    if scene.failure:
        title += ": descent diverged"
    elif isinstance(summary, Fit) and not summary.descent.converged:
        title += ": not converged"
    return title


def caption(scene: Scene, asked: Sequence[str], panels: Sequence[str]) -> str:
    """What holds for all the panels."""
    lost = [each for each in asked if obstacle(scene, each)]
    failed = len(each_fit(scene.summary)) - len(good_fits(scene.summary)) if scene.summary else 0
    notes = []
    if failed:
        notes.append(f"Left out: {counted(failed, 'group')} that could not be fitted.")
    if any(each in OF_ROWS for each in panels):
        notes.append(rows_caption(scene))
    if lost:
        notes.append(f"Not drawn for this run: {listed(lost)}.")
    return sentences(*notes)


def new_in_legend(chart: Chart, shown: set[str]) -> Chart:
    """Charts that are seen together name the points' colours once. Adds to `shown`."""
    layers = [
        replace(each, label="") if isinstance(each, Dots) and each.label in shown else each
        for each in chart.layers
    ]
    shown.update(each.label for each in chart.layers if isinstance(each, Dots))
    return replace(chart, layers=layers)
