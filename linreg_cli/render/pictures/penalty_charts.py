"""The search for a penalty: each slope along the path, and the error that chose among them."""

import numpy as np

from linreg_cli.render.pictures.chart import (
    COLOURS,
    FAINT,
    GUIDE,
    VERMILION,
    Chart,
    Layer,
    Line,
    Look,
    Marks,
    look_of,
    sentences,
    short,
)
from linreg_cli.render.pictures.ruler import Ruler
from linreg_cli.scenes.scene import Scene
from linreg_cli.wording import number

MOST_FAINT = 100


def path(scene: Scene) -> list[Chart]:
    """The slopes that are largest at the chosen penalty are named."""
    found, terms = scene.penalty_path, scene.trail.terms
    assert found is not None
    slopes = found.slopes[-len(terms) :]
    order = np.lexsort((-np.abs(slopes).sum(axis=1), -np.abs(slopes[:, found.chosen])))
    order = order[slopes[order].any(axis=1)]
    named, faint = order[: len(COLOURS)], order[len(COLOURS) :][:MOST_FAINT]
    x, chosen = found.penalties, found.penalties[found.chosen]
    y = Ruler.around("slope per SD", slopes, 0)
    layers: list[Layer] = [Line(x, slopes[at], Look(FAINT), thin=True) for at in faint]
    layers.append(Line(np.full(2, chosen), np.array([y.low, y.high]), GUIDE, thin=True))
    for place, at in enumerate(named):
        layers.append(Line(x, slopes[at], look_of(place), short(terms[at], 28)))
    note = sentences(
        f"The upright line is the chosen {found.name}, {number(chosen)}.",
        f"The {len(named)} largest slopes there are named." if len(faint) else "",
    )
    return [Chart("Penalty path", _penalty_ruler(scene), y, layers, note=note)]


def validation_curve(scene: Scene) -> list[Chart]:
    found = scene.penalty_path
    assert found is not None
    best = slice(found.chosen, found.chosen + 1)
    layers: list[Layer] = [
        Line(found.penalties, found.rmse),
        Marks(found.penalties[best], found.rmse[best], Look(VERMILION), "chosen"),
    ]
    y = Ruler.around("cross-validated RMSE", found.rmse)
    note = "The least error flatters the penalty that it chose. --cv is fair."
    return [Chart("Choice of penalty", _penalty_ruler(scene), y, layers, note=note)]


def _penalty_ruler(scene: Scene) -> Ruler:
    found = scene.penalty_path
    assert found is not None
    return Ruler.around(f"{found.name} (log scale)", found.penalties, kind="log")
