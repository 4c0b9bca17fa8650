"""The rows as coloured dots, and the flagged ones among them."""

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.render.pictures.chart import (
    FAINT,
    GREY,
    INK,
    SHAPES,
    Dots,
    Layer,
    Look,
    Marks,
    look_of,
    short,
)
from linreg_cli.scenes.scene import MOST_CURVES, Scene, commonest
from linreg_cli.structs import struct
from linreg_cli.wording import number

RAMP = ("#440154", "#3b528b", "#21918c", "#5ec962", "#d8c21a")  # viridis, with a darker end
MOST_LABELLED = 8


@struct
class Series:
    label: str
    look: Look
    rows: Flags
    code: int | None = None  # None if it is several of the scene's series, or none


def series_of(scene: Scene) -> list[Series]:
    """In drawing order. Past a dozen levels, numbers go in ranges and rare names turn grey."""
    codes, labels = scene.points.series, scene.series
    if scene.series_name is None:
        return [Series("", Look(), codes < 0)]
    found = [Series("(missing)", Look(GREY, "X"), codes < 0)]
    has_own_lines = any(curve.series >= 0 for curve in scene.curves)
    if len(labels) > MOST_CURVES and all(map(_is_number, labels)) and not has_own_lines:
        ranges = np.array_split(np.arange(len(labels)), len(RAMP))
        for own, colour, shape in zip(ranges, RAMP, SHAPES, strict=False):
            label = f"{_rounded(labels[own[0]])} to {_rounded(labels[own[-1]])}"
            found.append(Series(label, Look(colour, shape), np.isin(codes, own)))
    else:
        named = commonest(codes, MOST_CURVES)
        rest = (codes >= 0) & ~np.isin(codes, named)
        found.append(Series("(others)", Look(FAINT), rest))
        for at, code in enumerate(named):
            found.append(Series(short(labels[code], 28), look_of(at), codes == code, code))
    return [each for each in found if each.rows.any()]


def _is_number(label: str) -> bool:
    try:
        float(label.replace(",", "."))
    except ValueError:
        return False
    return True


def _rounded(label: str) -> str:
    return short(label) if len(label) <= 10 else number(float(label.replace(",", ".")), 4)


def _origin(scene: Scene, point: int) -> str:
    points = scene.points
    line = f"line {points.line[point]}"
    if len(scene.files) > 1:
        return f"{short(scene.files[points.file[point]], 20)}, {line}"
    return line


def row_layers(scene: Scene, x: Floats, y: Floats, labelled: bool = False) -> list[Layer]:
    points = scene.points
    sizes = (points.weight / np.median(points.weight)).clip(0.15, 6)
    layers: list[Layer] = [
        Dots(x[each.rows], y[each.rows], each.look, each.label, sizes=sizes[each.rows])
        for each in series_of(scene)
    ]
    flagged = np.flatnonzero(points.flagged & np.isfinite(x) & np.isfinite(y))
    if len(flagged):
        flagged = flagged[np.argsort(-np.nan_to_num(points.cook[flagged], nan=np.inf))]
        texts = [_origin(scene, at) for at in flagged[:MOST_LABELLED]] if labelled else []
        layers.append(Marks(x[flagged], y[flagged], Look(INK, "ring"), "flagged", texts=texts))
    return layers


def rows_caption(scene: Scene) -> str:
    """What the dots are, where that is not plain."""
    points, parts = scene.points, []
    if len(points.actual) < scene.rows:
        flagged, kept = int(points.flagged.sum()), ""
        if scene.flagged_left_out:
            every = flagged + scene.flagged_left_out
            kept = f", with the {flagged:,} most influential of {every:,} flagged"
        elif flagged:
            kept = ", with every flagged row"
        parts.append(
            f"The points are a sample of {len(points.actual):,} of {scene.rows:,} rows{kept}."
        )
        parts.append("The fit uses them all.")
    if scene.counts.held_out:
        parts.append("Held-out rows are not drawn.")
    if scene.series_name:
        parts.append(f"Points are marked by {short(scene.series_name)}.")
    return " ".join(parts)
