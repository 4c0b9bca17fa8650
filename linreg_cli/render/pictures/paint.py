"""One chart on a sheet: its title, legend, axes, layers and note."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm, to_rgba
from matplotlib.lines import Line2D

from linreg_cli.data.arrays import Floats
from linreg_cli.render.pictures.chart import (
    FAINT,
    GREY,
    INK,
    Area,
    Chart,
    Dots,
    Layer,
    Line,
    Marks,
    short,
)
from linreg_cli.render.pictures.sheet import (
    LARGE,
    LEADING,
    NORMAL,
    SMALL,
    Box,
    Sheet,
    width_of,
    wrapped,
)

GRID_COLOUR = "#e9edf0"
ROW = SMALL * LEADING
KEY_WIDTH, KEY_GAP = 16, 10
LETTER = 0.62 * SMALL
MANY_DOTS = 600  # more are kept as pixels in an SVG or PDF, which would otherwise be huge
MANY_MARKS = 40
USUAL_LABELS = 40  # the width that the vertical axis takes
BAND_ALPHA = 0.17
DEPTHS = LinearSegmentedColormap.from_list("depths", ["#4f9bc8", "#eef5fa"])


def head_height(chart: Chart, width: float) -> float:
    return LARGE * LEADING + 7 + ROW * len(_legend_rows(chart, width))


def foot_height(chart: Chart, width: float) -> float:
    return ROW * len(wrapped(chart.note, width))


def paint(sheet: Sheet, chart: Chart, box: Box, head: float, foot: float) -> None:
    """Charts side by side share `head` and `foot`, so that their axes line up."""
    sheet.write_lines(box.left, box.top, [chart.title], LARGE, weight="bold")
    for at, row in enumerate(_legend_rows(chart, box.width)):
        y = box.top - LARGE * LEADING - 2 - (at + 0.5) * ROW
        for x, layer in row:
            _paint_key(sheet, layer, box.left + x, y)
    sheet.write_lines(
        box.left, box.bottom + foot, wrapped(chart.note, box.width), SMALL, color=GREY
    )
    body = Box(box.left, box.bottom + foot, box.right, box.top - head)
    (_paint_solid if chart.heights else _paint_flat)(sheet, chart, body)


def _legend_rows(chart: Chart, width: float) -> list[list[tuple[float, Layer]]]:
    rows: list[list[tuple[float, Layer]]] = []
    x = np.inf
    for layer in chart.legend:
        own = KEY_WIDTH + width_of(layer.label)
        if x + own > width:
            rows.append([])
            x = 0
        rows[-1].append((x, layer))
        x += own + KEY_GAP
    return rows


def _paint_key(sheet: Sheet, layer: Layer, x: float, y: float) -> None:
    xs = [x, x + 12] if isinstance(layer, Line | Area) else [x + 7]
    style = _style(layer)
    if "markersize" in style:
        style["markersize"] = min(style["markersize"], 10 if layer.look.shape == "*" else 7.5)
    sheet.figure.add_artist(Line2D(xs, [y] * len(xs), transform=sheet.points, **style))
    sheet.write(x + KEY_WIDTH, y, layer.label)


def _style(layer: Layer) -> dict[str, Any]:
    look = layer.look
    if isinstance(layer, Area):
        return {"color": to_rgba(look.colour, BAND_ALPHA), "linewidth": 7, "solid_capstyle": "butt"}
    if isinstance(layer, Line):
        dashes = (0, (4, 2.5)) if look.dashed else "-"
        return {"color": look.colour, "linewidth": 1 if layer.thin else 1.9, "linestyle": dashes}
    style = {"color": look.colour, "marker": look.shape, "linestyle": "none"}
    if isinstance(layer, Dots):
        return style | {"markersize": 5.5, "markeredgewidth": 0}
    if look.shape == "ring":
        size = 5 if len(layer.x) > MANY_MARKS else 11 if look.colour == INK else 6.5
        return style | {"marker": "o", "fillstyle": "none", "markersize": size}
    if look.shape == "*":
        return style | {"markersize": 11, "markeredgecolor": INK, "markeredgewidth": 0.5}
    return style | {"markersize": 7, "markeredgecolor": "white", "markeredgewidth": 0.7}


def _fitted_label(label: str, room: float) -> str:
    while width_of(label, NORMAL) > room and len(label) > 8:
        label = short(label, len(label) - 2)
    return label


def _paint_flat(sheet: Sheet, chart: Chart, body: Box) -> None:
    bottom, named = body.bottom + 36, chart.y.kind == "names"
    height = body.top - bottom
    chart = chart.shaped((body.width - USUAL_LABELS) / height)
    rows = chart.y.ticks(max(3, int(height / (SMALL if named else 26))))
    beside = max((width_of(text) for _, text in rows), default=0) + 5
    if chart.y.label:
        beside += 17
    margin = max((width_of(text) + 6 for text in chart.margin), default=0)
    box = Box(body.left + beside, bottom, body.right - margin, body.top)
    columns = chart.x.ticks(8, box.width / LETTER)

    axes = sheet.axes(box)
    sheet.painted.append((axes, chart))
    axes.set_axis_off()  # its ticks cost more to make than all the rest
    lines = {"colors": GRID_COLOUR, "linewidths": 0.7, "zorder": 0}
    axes.hlines([at for at, _ in rows], 0, 1, **lines)
    axes.vlines([at for at, _ in columns], 0, 1, **lines)
    axes.plot([0, 0, 1], [1, 0, 0], color=FAINT, linewidth=0.8, clip_on=False)
    for at, text in rows:
        sheet.write(
            box.left - 5, bottom + at * height, text, ha="right", color=INK if named else GREY
        )
    for at, text in enumerate(chart.margin):
        sheet.write(
            body.right, bottom + float(chart.y.position(at)) * height, text, ha="right", color=GREY
        )
    for at, text in columns:
        middle = min(box.left + at * box.width, body.right + 8 - width_of(text) / 2)
        sheet.write(middle, bottom - 9, text, ha="center", color=GREY)
    across, up = _fitted_label(chart.x.label, box.width), _fitted_label(chart.y.label, height + 20)
    sheet.write(box.left + box.width / 2, bottom - 23, across, NORMAL, ha="center")
    sheet.write(
        body.left + 5, bottom + height / 2, up, NORMAL, ha="center", va="center", rotation=90
    )

    dots = sum(len(each.x) for each in chart.layers if isinstance(each, Dots))
    for order, layer in enumerate(chart.layers, 3):
        x, y = chart.x.position(layer.x), chart.y.position(layer.y)
        paint_layer(axes, layer, x, y, order, dots)
        if isinstance(layer, Marks) and layer.texts:
            _paint_texts(sheet, layer.texts, box.left + x * box.width, bottom + y * height, box)


def paint_layer(axes: Any, layer: Layer, x: Floats, y: Floats, order: int, dots: int) -> None:
    colour = layer.look.colour
    if isinstance(layer, Area):
        known = np.isfinite(x) & np.isfinite(y)
        face, edge = to_rgba(colour, 0.07 if layer.outlined else BAND_ALPHA), to_rgba(colour, 0.4)
        outline = 0.5 if layer.outlined else 0.0
        axes.fill(x[known], y[known], fc=face, ec=edge, lw=outline, zorder=order)
    elif isinstance(layer, Dots):
        area = np.interp(dots, [150, 1000, 5000], [20, 11, 6])
        alpha = 0.75 - 0.4 * min(1, dots / 4000)
        sizes = layer.sizes if np.ptp(layer.sizes) else np.max(layer.sizes)  # one size is faster
        style = {"color": colour, "marker": layer.look.shape, "alpha": alpha, "linewidths": 0}
        axes.scatter(x, y, area * sizes, zorder=order, rasterized=dots > MANY_DOTS, **style)
    else:
        crowd = isinstance(layer, Marks) and len(x) > MANY_DOTS
        axes.plot(x, y, zorder=order, rasterized=crowd, **_style(layer))


def _paint_texts(sheet: Sheet, texts: list[str], xs: Floats, ys: Floats, box: Box) -> None:
    """Each goes on a side of its mark that is free, or nowhere."""
    taken = [Box(x - 5, y - 5, x + 5, y + 5) for x, y in zip(xs[:MANY_MARKS], ys, strict=False)]
    for text, x, y in zip(texts, xs, ys, strict=False):
        width = width_of(text)
        sides = [(dx, dy) for dy in (0, 11, -11) for dx in (8, -8 - width)]
        for dx, dy in sides:
            own = Box(x + dx, y + dy - 5, x + dx + width, y + dy + 5)
            inside = box.left <= own.left and own.right <= box.right
            if inside and not any(map(own.overlaps, taken)):
                taken.append(own)
                backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
                sheet.write(own.left, y + dy, text, bbox=backing)
                break


def _paint_solid(sheet: Sheet, chart: Chart, body: Box) -> None:
    assert chart.heights is not None
    z, grid, heights = chart.heights
    box = Box(body.left, body.bottom + 20, body.right - 16, body.top + 10)
    axes = sheet.axes(box, projection="3d", computed_zorder=False, zlim=(0, 1), facecolor="none")
    axes.view_init(elev=30, azim=-62)
    axes.set_box_aspect((4, 4, 2.7), zoom=1.06)
    side = np.linspace(0, 1, len(grid))
    shading = {"cmap": DEPTHS, "norm": PowerNorm(0.5), "edgecolor": "#ffffff80", "linewidth": 0.25}
    axes.plot_surface(
        *np.meshgrid(side, side), np.nan_to_num(z.position(grid)), zorder=1, **shading
    )
    for layer, height in zip(chart.layers, heights, strict=True):
        style = _style(layer) | ({"markersize": 3.5} if isinstance(layer, Dots) else {})
        axes.plot(
            chart.x.position(layer.x),
            chart.y.position(layer.y),
            z.position(height),
            zorder=2,
            **style,
        )
    for axis, ruler in ((axes.xaxis, chart.x), (axes.yaxis, chart.y), (axes.zaxis, z)):
        ticks = ruler.ticks(4)
        longest = min(7, max((len(text) for _, text in ticks), default=0))
        longest = min(longest, 4) if axis is axes.xaxis else longest  # its labels hang below it
        axis.set_ticks([at for at, _ in ticks], [text for _, text in ticks])
        axis.set_tick_params(labelsize=SMALL - 1, pad=longest - 4, colors=GREY)
        axis.set_label_text(short(ruler.label, 24), size=NORMAL, color=INK)
        axis.labelpad = max(-1, 2.5 * longest - 9)
        axis.set_pane_color("white")
        axis.line.set_color(FAINT)
