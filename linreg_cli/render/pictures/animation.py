"""Descent as a looping GIF: the fit settling on the points, beside its path or its loss.

The charts are drawn once. Each frame paints only what moves over a copy of them.
"""

import io
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from linreg_cli.data.arrays import Ints
from linreg_cli.render.pictures import descent_charts, fit_charts
from linreg_cli.render.pictures.chart import (
    GUIDE,
    INK,
    VERMILION,
    Area,
    Chart,
    Dots,
    Layer,
    Line,
    Look,
    Marks,
    short,
)
from linreg_cli.render.pictures.epochs import drawn_epochs
from linreg_cli.render.pictures.figure import EDGE, laid_out, our_settings
from linreg_cli.render.pictures.paint import paint_layer
from linreg_cli.render.pictures.panels import headline, obstacle
from linreg_cli.render.pictures.ruler import Ruler
from linreg_cli.render.pictures.sheet import LARGE
from linreg_cli.scenes.scene import MOST_CURVES, Scene
from linreg_cli.structs import struct
from linreg_cli.wording import number

WIDTH, DPI, COLOURS = 720, 90, 128
MOST_FRAMES, MOST_MOVING_DOTS = 48, 500
PLAY_MS, SLOWEST_FRAME_MS, HOLD_MS = 6000, 700, 1500
NOWHERE = np.empty(0)
HERE = Look(INK, "o")


@struct
class _Stage:
    still: Chart
    moving: Callable[[int], list[Layer]]  # after an epoch


@np.errstate(all="ignore")
def animation_bytes(scene: Scene) -> bytes:
    epochs = _frame_epochs(scene)
    has_curves = scene.axis is not None and scene.axis.levels is None
    stages = [_line(scene) if has_curves else _predictions(scene)]
    if not obstacle(scene, "contour"):
        stages.append(_path(scene, epochs))
    elif not obstacle(scene, "loss"):
        stages.append(_loss(scene))
    with our_settings():
        frames = _frames(scene, stages, epochs)
    first, *others = _on_one_palette(frames)
    durations = [min(SLOWEST_FRAME_MS, PLAY_MS // len(frames))] * len(others) + [HOLD_MS]
    content = io.BytesIO()
    duration = durations if others else HOLD_MS
    first.save(content, "GIF", save_all=True, append_images=others, duration=duration, loop=0)
    return content.getvalue()


def _on_one_palette(frames: list[Image.Image]) -> list[Image.Image]:
    """So that the file holds only what changes from one to the next."""
    shared = frames[-1].quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
    indexed = [each.quantize(palette=shared, dither=Image.Dither.NONE) for each in frames]
    palette, paper = np.reshape(shared.getpalette() or [], (-1, 3)), np.asarray(indexed[0])[0, 0]
    palette[paper] = 255  # Pillow's coarse matching may take a pale grey for white
    for each in indexed:
        each.putpalette(palette.ravel().tolist())
    return indexed


def _frame_epochs(scene: Scene) -> Ints:
    """Every one at first, then ever further apart, since descent slows as it goes."""
    last = drawn_epochs(scene.trail.path.mse, until_blown_up=True)[-1]
    frames = np.arange(min(MOST_FRAMES, last + 1))
    return np.maximum(frames, np.rint(np.geomspace(1, last + 1, len(frames))).astype(int) - 1)


def _frames(scene: Scene, stages: list[_Stage], epochs: Ints) -> list[Image.Image]:
    charts = [each.still for each in stages]
    subtitle = f"{descent_charts.settings(scene.trail)}."
    sheet = laid_out([charts], WIDTH, EDGE, headline(scene), subtitle)
    sheet.figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(sheet.figure)
    canvas.draw()
    background, frames = canvas.copy_from_bbox(sheet.figure.bbox), []
    sheet.write(WIDTH - EDGE, sheet.height - EDGE - 29, "", LARGE, ha="right")
    counter = sheet.figure.texts[-1]
    for epoch in epochs.tolist():
        canvas.restore_region(background)
        for stage, (axes, chart) in zip(stages, sheet.painted, strict=True):
            still = set(axes.get_children())
            for layer in stage.moving(epoch):
                x, y = chart.x.position(layer.x), chart.y.position(layer.y)
                paint_layer(axes, layer, x, y, order=100, dots=len(x))
            for artist in [each for each in axes.get_children() if each not in still]:
                axes.draw_artist(artist)
                artist.remove()
        mse = scene.trail.path.mse[epoch]
        loss = f", MSE {number(mse[0], 4)}" if len(mse) == 1 else ""
        counter.set_text(f"epoch {epoch:,}{loss}")
        sheet.figure.draw_artist(counter)
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    return frames


def _from_zero(ruler: Ruler) -> Ruler:
    """Descent starts at zero, which is shown unless that would squash the data."""
    if 0 < max(ruler.low, -ruler.high) < ruler.high - ruler.low:
        return Ruler.around(ruler.label, [0, ruler.low, ruler.high])
    return ruler


def _line(scene: Scene) -> _Stage:
    (chart,), looks = fit_charts.fit(scene), fit_charts.curve_looks(scene)
    still: list[Layer] = [each for each in chart.layers if not isinstance(each, Line | Area)]
    for curve, (look, label) in zip(scene.curves, looks, strict=True):
        goal = curve.y if curve.best is None else curve.best
        name = "last epoch" if scene.is_huber else "optimum"  # Huber's may not have been reached
        named = name if curve is scene.curves[0] else ""
        still += [Line(curve.x, goal, GUIDE, named, thin=True), Line(NOWHERE, NOWHERE, look, label)]

    def moving(epoch: int) -> list[Layer]:
        reached = zip(scene.curves, scene.replay.curves(epoch), looks, strict=True)
        return [Line(curve.x, y, look) for curve, y, (look, _) in reached]

    y = _from_zero(Ruler.around(chart.y.label, *(each.y for each in still)))
    return _Stage(replace(chart, y=y, layers=still, note=""), moving)


def _predictions(scene: Scene) -> _Stage:
    actual, target = scene.points.actual, short(scene.target)
    some = slice(None, None, -(-len(actual) // MOST_MOVING_DOTS))
    x = _from_zero(Ruler.around(f"predicted {target}", actual, scene.points.fitted))
    ends = np.array([x.low, x.high])
    diagonal: list[Layer] = [Line(ends, ends, GUIDE, thin=True)]
    note = "A perfect fit lies on the diagonal."
    chart = Chart("Actual against predicted", x, Ruler.around(target, actual), diagonal, note=note)
    return _Stage(chart, lambda epoch: [Dots(scene.replay.fitted(epoch)[some], actual[some])])


def _path(scene: Scene, epochs: Ints) -> _Stage:
    assert scene.surface is not None
    (chart,), path = descent_charts.contour(scene), scene.trail.path
    across, up = scene.surface.on_plane(path.coefficients[:, 0]).T
    drawn = np.union1d(drawn_epochs(path.mse, until_blown_up=True), epochs)
    ends = [each for each in chart.layers if isinstance(each, Marks) and each.look.shape != "ring"]
    rings = [each for each in chart.layers if isinstance(each, Area)]

    def moving(epoch: int) -> list[Layer]:
        so_far = drawn[drawn <= epoch]
        here = Marks(across[[epoch]], up[[epoch]], HERE)
        return [Line(across[so_far], up[so_far], Look(VERMILION), thin=True), here]

    return _Stage(replace(chart, layers=[*rings, *ends]), moving)


def _loss(scene: Scene) -> _Stage:
    chart = descent_charts.loss(scene)[0]
    mse = scene.trail.path.mse[:, :1] if scene.trail.race else scene.trail.path.mse[:, :MOST_CURVES]
    return _Stage(chart, lambda epoch: [Marks(np.full(mse.shape[1], epoch), mse[epoch], HERE)])
