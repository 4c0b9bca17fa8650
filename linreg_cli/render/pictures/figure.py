"""Charts as a PNG, SVG or PDF file. The same scene always gives the same bytes."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from linreg_cli.render.pages.fit import equation
from linreg_cli.render.pictures.chart import GREY, Chart, sentences, short
from linreg_cli.render.pictures.paint import GRID_COLOUR, foot_height, head_height, paint
from linreg_cli.render.pictures.panels import (
    caption,
    charts_of,
    chosen_panels,
    headline,
    new_in_legend,
)
from linreg_cli.render.pictures.sheet import LEADING, NORMAL, Box, Sheet, fonts, has_glyphs, wrapped
from linreg_cli.results import Fit
from linreg_cli.scenes.scene import Scene
from linreg_cli.wording import counted, number

WIDTHS = {1: 540, 2: 780, 3: 1080}  # in points, by the most charts in a row
BODY_HEIGHT, NAME_HEIGHT, MOST_NAMES = 235, 11, 40
EDGE, GAP = 20, 26
HEADLINE = 15
LONE_WIDTH = 330
DPI = 130
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
NO_GLYPHS = "No installed font has all of these names' letters. An SVG leaves them to its viewer."


def figure_bytes(scene: Scene, panels: Sequence[str], kind: str) -> bytes:
    with our_settings():
        return _saved(_sheet_of(scene, panels, kind), kind)


def figure_of(scene: Scene, panels: Sequence[str]) -> Figure:
    """For the caller to keep. A notebook shows it, whether or not pyplot is in use."""
    sheet = _sheet_of(scene, panels, "png")
    vars(sheet.figure)["_repr_png_"] = partial(_saved, sheet, "png")
    return sheet.figure


def _sheet_of(scene: Scene, panels: Sequence[str], kind: str) -> Sheet:
    chosen, shown = chosen_panels(scene, panels), set[str]()
    charts = [new_in_legend(chart, shown) for chart in charts_of(scene, chosen)]
    with our_settings():
        title, subtitle = headline(scene), sentences(_gist(scene), caption(scene, panels, chosen))
        if kind != "svg" and not has_glyphs(title + subtitle + "".join(map(_names_in, charts))):
            subtitle = sentences(subtitle, NO_GLYPHS)
        rows = _in_rows(charts)
        return laid_out(rows, WIDTHS[len(rows[-1])], EDGE, title, subtitle)


def chart_svg(chart: Chart) -> bytes:
    """One chart alone, for a page that arranges them itself."""
    with our_settings():
        return _saved(laid_out([[chart]], LONE_WIDTH, edge=10), "svg")


@contextmanager
def our_settings() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()  # whatever a matplotlibrc says
        matplotlib.rcParams.update(
            {
                "font.family": [*fonts(), "sans-serif"],
                "grid.color": GRID_COLOUR,
                "pdf.fonttype": 42,
                "svg.fonttype": "none",
                "svg.hashsalt": "linreg",
                "text.parse_math": False,
            }
        )
        yield


def _gist(scene: Scene) -> str:
    fit, rows = scene.summary, counted(scene.rows, "row")
    if not isinstance(fit, Fit):
        return scene.failure or f"{rows}."
    formula, r2 = equation(fit), fit.metrics["r2"]
    gist = f"{rows}."
    if r2 is not None:
        name = "R²" if fit.method.intercept else "uncentred R²"
        gist = f"{rows}, {name} {_r2_text(r2)}."
    return f"{formula}. {gist}" if short(formula, 110) == formula else gist


def _r2_text(r2: float) -> str:
    """With enough digits that only an exact fit shows 1."""
    for digits in range(3, 7):
        if (text := number(r2, digits)) != "1" or r2 == 1:
            return text
    return "over 0.999999"


def _names_in(chart: Chart) -> str:
    labels = [layer.label for layer in chart.layers]
    return "".join([chart.x.label, chart.y.label, *chart.y.names, *labels])


def _in_rows(charts: list[Chart]) -> list[list[Chart]]:
    """Three to a row at most, and no gaps: the first rows have fewer and wider charts."""
    count, rest = math.ceil(len(charts) / 3), iter(charts)
    return [[next(rest) for _ in range((len(charts) + at) // count)] for at in range(count)]


def laid_out(
    rows: list[list[Chart]], width: float, edge: float, title: str = "", subtitle: str = ""
) -> Sheet:
    inner = width - 2 * edge
    titles, subtitles = wrapped(title, inner, HEADLINE, bold=True), wrapped(subtitle, inner, NORMAL)
    title_height = len(titles) * HEADLINE * LEADING
    depth = edge + title_height + len(subtitles) * NORMAL * LEADING
    if titles:
        depth += 14
    slots = []
    for row in rows:
        each = (inner - GAP * (len(row) - 1)) / len(row)
        head = max(head_height(chart, each) for chart in row)
        foot = max(foot_height(chart, each) for chart in row)
        names = min(MOST_NAMES, max(len(chart.y.names) for chart in row))
        height = head + max(BODY_HEIGHT, 0.58 * each, 36 + NAME_HEIGHT * names) + foot
        for at, chart in enumerate(row):
            slots.append((chart, edge + at * (each + GAP), depth, each, height, head, foot))
        depth += height + GAP

    sheet = Sheet(width, math.ceil(depth - GAP + edge))
    sheet.write_lines(edge, sheet.height - edge, titles, HEADLINE, weight="bold")
    sheet.write_lines(edge, sheet.height - edge - title_height, subtitles, NORMAL, color=GREY)
    for chart, left, depth, each, height, head, foot in slots:
        top = sheet.height - depth
        paint(sheet, chart, Box(left, top - height, left + each, top), head, foot)
    return sheet


def _saved(sheet: Sheet, kind: str) -> bytes:
    sheet.figure.savefig(content := io.BytesIO(), format=kind, dpi=DPI, metadata=UNDATED[kind])
    return content.getvalue()
