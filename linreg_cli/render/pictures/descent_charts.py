"""The charts that show the descent: over the epochs, and over the cost surface."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.render.folding import names_of
from linreg_cli.render.pictures.chart import (
    BLUE,
    GUIDE,
    INK,
    ORANGE,
    VERMILION,
    Area,
    Chart,
    Dots,
    Layer,
    Line,
    Look,
    Marks,
    look_of,
    sentences,
    short,
)
from linreg_cli.render.pictures.epochs import drawn_epochs, epoch_ruler, mse_ruler
from linreg_cli.render.pictures.fit_charts import nuisance_terms
from linreg_cli.render.pictures.race_charts import race
from linreg_cli.render.pictures.ruler import Ruler
from linreg_cli.scenes.scene import MOST_CURVES, Scene, Trail
from linreg_cli.terms.columns import INTERCEPT
from linreg_cli.wording import counted, number

RINGS, RING_RATIO = 8, 3
GRID = 31
CLEARLY_LOWER = 0.999


def _epochs(trail: Trail, until_blown_up: bool = False) -> Ints:
    return drawn_epochs(trail.path.mse, until_blown_up)


def _epoch_ruler(scene: Scene, epochs: Ints) -> Ruler:
    return epoch_ruler(int(epochs[-1]), diverged=scene.failure is not None)


def settings(trail: Trail) -> str:
    if trail.rate is None:
        return f"Scale {trail.scale}{trail.manner}"
    return f"Rate {number(trail.rate, 3)}, scale {trail.scale}{trail.manner}"


def _cut_short(trail: Trail, epochs: Ints) -> str:
    if epochs[-1] < len(trail.path.mse) - 1:
        return f"After epoch {epochs[-1]:,} it is far off the chart."
    return ""


def _over_epochs(epochs: Ints, runs: list[tuple[str, Floats, float]]) -> tuple[list[Layer], str]:
    """From each run's label, values and goal. With a note on those that are left out."""
    layers: list[Layer] = []
    x, ends = epochs.astype(float), np.array([0.0, max(1, epochs[-1])])
    for at, (label, values, goal) in enumerate(runs[:MOST_CURVES]):
        look, alone = look_of(at), len(runs) == 1
        guide = GUIDE if alone else Look(look.colour, dashed=True)
        layers.append(Line(ends, np.full(2, goal), guide, thin=True))
        layers.append(Line(x, values, look, "" if alone else label))
        if len(epochs) <= 30:
            layers.append(Dots(x, values, look))
    return layers, f"The first {MOST_CURVES} of {len(runs):,}." if len(runs) > MOST_CURVES else ""


def loss(scene: Scene) -> list[Chart]:
    trail, epochs = scene.trail, _epochs(scene.trail)
    if trail.race:
        return race(trail)
    mse, least = trail.path.mse[epochs], trail.optimum.mse
    runs = [(short(group, 28), mse[:, at], least[at]) for at, group in enumerate(trail.groups)]
    layers, left_out = _over_epochs(epochs, runs)
    note = f"{settings(trail)}. The optimum is the level line."
    if len(runs) == 1:
        goal = "at the optimum" if scene.is_penalised else "least possible"
        layers[0] = replace(layers[0], label=f"{goal}, {number(least[0], 4)}")
        ended = f"{number(mse[-1, 0], 4)} after {counted(int(epochs[-1]), 'epoch')}"
        note = f"{settings(trail)}: {ended}."
    held_out = _validation_curves(trail, epochs)
    if held_out and len(runs) == 1:
        layers[1] = replace(layers[1], label="fitted rows")
    elif held_out:
        note = sentences(note, "Thin lines are the held-out rows'.")
    drawn = np.column_stack([mse[:, :MOST_CURVES], *(each.y for each in held_out[:MOST_CURVES])])
    x, y = _epoch_ruler(scene, epochs), mse_ruler(drawn, least[:MOST_CURVES])
    layers += held_out + _lowest_held_out(trail)
    return [Chart("MSE by epoch", x, y, layers, note=sentences(note, left_out))]


def _validation_curves(trail: Trail, epochs: Ints) -> list[Layer]:
    if trail.path.val_mse is None or np.isnan(trail.path.val_mse[0]).all():
        return []
    x, curves = epochs.astype(float), trail.path.val_mse[epochs].T[:MOST_CURVES]
    if len(curves) == 1:
        return [Line(x, curves[0], Look(ORANGE), "held-out rows")]
    return [Line(x, curve, look_of(at), thin=True) for at, curve in enumerate(curves)]


def _lowest_held_out(trail: Trail) -> list[Layer]:
    """Where a lone validation curve turns up again, which is where to stop early."""
    curve = trail.path.val_mse
    if curve is None or curve.shape[1] > 1 or not curve.min() < curve[-1, 0] * CLEARLY_LOWER:
        return []
    epoch = int(curve.argmin())
    label = f"lowest, {number(curve[epoch, 0], 4)} at epoch {epoch:,}"
    return [Marks(np.array([float(epoch)]), curve[epoch], Look(INK, "ring"), label)]


def _run_label(term: str | None, group: str) -> str:
    names = [] if term is None else [short(term, 24)]
    if group:
        names.append(short(group, 20))
    return ": ".join(names)


def trace(scene: Scene) -> list[Chart]:
    """The intercept has a chart of its own, as it is seldom of the others' size."""
    trail, epochs, charts = scene.trail, _epochs(scene.trail, until_blown_up=True), []
    path, nuisances = trail.path.coefficients[epochs], names_of(nuisance_terms(scene))
    columns = [each for each in enumerate(trail.terms) if each[1] not in nuisances]
    for title, terms in (
        ("Intercept", [each for each in columns if each[1] == INTERCEPT]),
        ("Coefficients", [each for each in columns if each[1] != INTERCEPT]),
    ):
        runs = [
            (
                _run_label(term if len(terms) > 1 else None, group),
                path[:, fit, at],
                trail.optimum.coefficients[fit, at],
            )
            for at, term in terms
            for fit, group in enumerate(trail.groups)
            if np.isfinite(path[0, fit, at])
        ]
        if runs:
            layers, left_out = _over_epochs(epochs, runs)
            label = f"estimate of {short(terms[0][1], 28)}" if len(terms) == 1 else "estimate"
            y = Ruler.around(label, *(each.y for each in layers))
            note = sentences(
                "Least squares is the level line.", left_out, _cut_short(trail, epochs)
            )
            charts.append(
                Chart(f"{title} by epoch", _epoch_ruler(scene, epochs), y, layers, note=note)
            )
    return charts


def _walk(scene: Scene) -> Chart:
    """The path in the plane of the intercept and the slope."""
    trail, epochs, cost = scene.trail, _epochs(scene.trail, until_blown_up=True), scene.surface
    assert cost is not None
    path, mse = cost.on_plane(trail.path.coefficients[:, 0]), trail.path.mse[:, 0]
    lowest, (across, up) = int(np.nanargmin(mse)), path[epochs].T
    reached, least = f"lowest reached, {number(mse[lowest], 4)}", number(cost.least_mse, 4)
    optimum = np.array(cost.optimum)
    layers: list[Layer] = [
        Line(across, up, Look(VERMILION), thin=len(epochs) > 30),
        Dots(across[:30], up[:30], Look(VERMILION)),
        Marks(across[:1], up[:1], Look(VERMILION, "s"), "start"),
        Marks(path[lowest, :1], path[lowest, 1:], Look(INK, "ring"), reached),
        Marks(optimum[:1], optimum[1:], Look(ORANGE, "*"), f"optimum, {least}"),
    ]
    x = Ruler.around("intercept", across, cost.optimum[0], pad=0.25)
    y = Ruler.around(f"slope of {short(trail.terms[1], 28)}", up, cost.optimum[1], pad=0.25)
    whose = (
        f"The path is that of rate {number(trail.rate, 3)}." if trail.race and trail.rate else ""
    )
    walk = Chart("", x, y, layers, note=sentences(whose, _cut_short(trail, epochs)))
    if cost.standardised_by is None:
        return walk
    x, y = (
        replace(each, label=f"standardised {name}")
        for each, name in ((x, "intercept"), (y, "slope"))
    )
    return replace(walk, x=x, y=y, is_to_scale=True).shaped(aspect=1)


def _cost_grid(scene: Scene, walk: Chart) -> Floats:
    assert scene.surface is not None
    sides = (np.linspace(each.low, each.high, GRID) for each in (walk.x, walk.y))
    return scene.surface.mse(*np.meshgrid(*sides))


def contour(scene: Scene) -> list[Chart]:
    walk, cost = _walk(scene), scene.surface
    assert cost is not None
    highest, reach = _cost_grid(scene, walk).max() - cost.least_mse, (walk.y.high - walk.y.low) / 20
    if walk.is_to_scale:  # its rulers may yet grow, so the rings are whole
        reach = np.inf
    slopes = walk.y.low - reach, walk.y.high + reach
    rings: list[Layer] = [
        Area(*cost.ring(highest / RING_RATIO ** (at + 0.5), slopes), Look(BLUE), outlined=True)
        for at in range(RINGS)
    ]
    note = sentences("The MSE is the same all along a contour.", walk.note)
    return [replace(walk, title="Path over the MSE", layers=rings + walk.layers, note=note)]


def surface(scene: Scene) -> list[Chart]:
    walk, cost = _walk(scene), scene.surface
    assert cost is not None
    grid, layers = _cost_grid(scene, walk), list(walk.layers)
    if len(layers[0].x) <= 30:  # a long step is laid on the surface, not strung above it
        steps = np.arange(len(layers[0].x))
        fine = np.linspace(0, steps[-1], 12 * steps[-1] + 1)
        x, y = (np.interp(fine, steps, each) for each in (layers[0].x, layers[0].y))
        layers[0] = replace(layers[0], x=x, y=y)
    heights = Ruler.around("MSE", grid), grid, [cost.mse(each.x, each.y) for each in layers]
    return [replace(walk, title="The cost surface", layers=layers, heights=heights)]
