"""Charts in the terminal. Plotext draws what is inside the frame; users' names never reach it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import IO

import numpy as np
import plotext
from rich.cells import cell_len
from rich.color import Color
from rich.console import Console
from rich.text import Text

from linreg_cli.data.arrays import Floats
from linreg_cli.render.pages.fit import equation
from linreg_cli.render.pictures.chart import (
    FAINT,
    INK,
    Area,
    Chart,
    Dots,
    Layer,
    Line,
    Marks,
    sentences,
    short,
)
from linreg_cli.render.pictures.panels import caption, charts_of, chosen_panels
from linreg_cli.render.pictures.ruler import Ticks
from linreg_cli.render.terminal import UNLIMITED, console_on
from linreg_cli.results import Fit
from linreg_cli.scenes.scene import Scene
from linreg_cli.wording import printable

PIPE_WIDTH, LEAST_WIDTH, MOST_WIDTH = 80, 20, 100
HEIGHT, MOST_NAMES = 14, 40
LEAST_HEIGHT, LEAST_BESIDE, GUTTER = 6, 34, 2  # of charts that share a screen
PROMPT_LINES, MOST_HEAD_LINES = 1, 3
CELL_ASPECT, USUAL_LABELS = 0.5, 5  # a cell's width over its height; cells left of the frame
MANY_DOTS = 1000
SYMBOLS = dict(zip([*"os^DvPX*", "ring"], "•x+#v=?*O", strict=True))
TO_ASCII = str.maketrans("│┤└─┬•·━╌", "|++-+o.*-")
BRAILLE = "braille"  # plotext's marker with eight dots to a cell


def text_plots(scene: Scene, panels: Sequence[str], stream: IO[str]) -> str:
    console = console_on(stream)
    width = PIPE_WIDTH if console.width == UNLIMITED else console.width
    console.width = max(LEAST_WIDTH, min(width, MOST_WIDTH))
    chosen = chosen_panels(scene, panels, brief=True)
    flat = dict.fromkeys("contour" if each == "surface" else each for each in chosen)
    note = caption(scene, panels, chosen)
    if "surface" in chosen:
        note = sentences(note, "A terminal shows the surface from above; --plot-file has it in 3D.")
    screen, prefix = _Screen(console, console.width), f"{short(scene.name)}: " if scene.name else ""
    charts = charts_of(scene, list(flat))
    lines = [line for chart in charts for line in (Text(), *screen.lines(chart, prefix))]
    if note:
        lines += [Text(), *screen.wrapped(screen.text(note, "dim"))]
    has_height = stream.isatty() or os.environ.get("LINES", "").isdecimal()
    if has_height and not panels and len(lines) > console.height - PROMPT_LINES:
        lines = _one_screenful(console, scene, chosen, prefix)
    with console.capture() as captured:
        for line in lines:
            console.print(line, no_wrap=True, overflow="crop")
    return "".join(line.rstrip(" ") + "\n" for line in captured.get().splitlines())


def _one_screenful(console: Console, scene: Scene, panels: list[str], prefix: str) -> list[Text]:
    """The equation, and below it the fit beside its loss or its residuals; or the fit alone.

    After a search for a penalty, its two charts matter more.
    """
    whole, room = _Screen(console, console.width), console.height - PROMPT_LINES
    head = [Text()]
    if isinstance(scene.summary, Fit):
        head += whole.wrapped(whole.text(printable(equation(scene.summary)), "bold"))
    if len(head) > MOST_HEAD_LINES:
        head = head[:1]
    companions = [each for each in ("loss", "residuals") if each in panels]
    layouts = [panels[:1]]
    if companions and console.width >= 2 * LEAST_BESIDE + GUTTER:
        layouts.insert(0, ["path", "penalty"] if "path" in panels else [panels[0], companions[0]])
    for shown in layouts:
        charts = [charts_of(scene, [each])[0] for each in shown]
        each = _Screen(console, (console.width + GUTTER) // len(charts) - GUTTER)
        rest = [panel for panel in panels if panel not in shown]
        more = f"For more, add --panels {','.join(rest)}." if rest else ""
        foot = whole.wrapped(whole.text(sentences(caption(scene, (), shown), more), "dim"))
        for height in range(HEIGHT, LEAST_HEIGHT - 1, -1):
            lines = [*head, *each.side_by_side(charts, prefix, height), *foot]
            if len(lines) <= room:
                return lines
    return lines


class _Screen:
    def __init__(self, console: Console, width: int) -> None:
        self._console, self._width, self._ascii = console, width, console.options.ascii_only

    def text(self, text: str, style: str = "") -> Text:
        """As the stream will show it, so that its width is known."""
        encoding = self._console.encoding
        return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)

    def _drawn(self, symbols: str, style: str = "dim") -> Text:
        return Text(symbols.translate(TO_ASCII) if self._ascii else symbols, style)

    def wrapped(self, text: Text) -> list[Text]:
        return list(text.wrap(self._console, self._width)) if text else []

    def lines(self, chart: Chart, prefix: str) -> list[Text]:
        title = self.text(prefix + chart.title, "bold cyan")
        heading = Text.assemble(title, self.text(f": {chart.subject}"))
        return [*self.wrapped(heading), *self._body(chart, HEIGHT)]

    def side_by_side(self, charts: list[Chart], prefix: str, height: int) -> list[Text]:
        subjects = [self.wrapped(self.text(chart.subject)) for chart in charts]
        depth = max(map(len, subjects))  # so that the frames line up
        columns = [
            [
                self.text(short(prefix + chart.title, self._width), "bold cyan"),
                *subject,
                *(Text() for _ in range(depth - len(subject))),
                *self._body(chart, height),
            ]
            for chart, subject in zip(charts, subjects, strict=True)
        ]
        for line in chain(*columns):
            line.truncate(self._width, overflow="crop", pad=True)
        rows = zip_longest(*columns, fillvalue=Text(" " * self._width))
        return [Text(" " * GUTTER).join(row) for row in rows]

    def _body(self, chart: Chart, height: int) -> list[Text]:
        # At this resolution a confidence band would only blur its line, and close contours merge.
        rings = [each for each in chart.layers if isinstance(each, Area) and each.outlined]
        others = [each for each in chart.layers if not isinstance(each, Area)]
        chart = replace(chart, layers=[*rings[:6:2], *others])
        chart = chart.shaped((self._width - USUAL_LABELS) * CELL_ASPECT / height)
        below = [*self._legend(chart), self.text(chart.note, "dim")]
        return [*self._framed(chart, height), *chain(*map(self.wrapped, below))]

    def _legend(self, chart: Chart) -> list[Text]:
        lines: list[Text] = []
        for key in (self._key(each, chart) for each in chart.legend):
            if lines and lines[-1].cell_len + key.cell_len + 3 <= self._width:
                lines[-1] = Text("   ").join([lines[-1], key])
            else:
                lines.append(key)
        return lines

    def _key(self, layer: Layer, chart: Chart) -> Text:
        symbol = _symbol(layer, chart)
        if symbol == BRAILLE:
            symbol = "·" if _is_guide(layer) else "━"
        key = self._drawn(symbol, "" if layer.look.colour == INK else layer.look.colour)
        named = f": {'; '.join(layer.texts)}" if isinstance(layer, Marks) and layer.texts else ""
        return Text.assemble(key, self.text(f" {layer.label}{named}"))

    def _framed(self, chart: Chart, height: int) -> list[Text]:
        count, room = len(chart.y.names), self._width
        if count:  # whole rows for each name
            roomy = any(isinstance(each, Dots) for each in chart.layers) and count <= 6
            height = min(count * (3 if roomy else 1), MOST_NAMES)
            chart = replace(chart, y=replace(chart.y, low=count - 0.5, high=-0.5))
        labels = {
            _cell(1 - at, height): short(self.text(text).plain, room // 3 if count else room)
            for at, text in chart.y.ticks(height if count else min(6, height // 2 + 1))
        }
        left = max(map(cell_len, labels.values()), default=0)
        right = max((len(each) + 1 for each in chart.margin), default=0)
        width = max(4, room - left - 1 - right)
        lines = []
        for row, canvas in enumerate(self._canvas(chart, width, height)):
            label = labels.get(row, "")
            frame = self._drawn("┤" if row in labels else "│")
            margin = chart.margin[row].rjust(right) if right else ""
            lines.append(
                Text.assemble(" " * (left - cell_len(label)), label, frame, canvas, margin)
            )
        ticks = chart.x.ticks(8, width * 0.8)
        marked = {_cell(at, width) for at, _ in ticks}
        rule = "".join("┬" if at in marked else "─" for at in range(width))
        return [*lines, self._drawn(" " * left + "└" + rule), _tick_line(ticks, left + 1, width)]

    def _canvas(self, chart: Chart, width: int, height: int) -> list[Text]:
        figure = plotext.figure
        plotext.terminal.limit(False, False)
        figure.clear()
        figure.plot_size(width, height)
        figure.theme("colorless")
        figure.axes(False)
        for axis in "xy":
            ruler = figure.ruler(axis)
            ruler.lim(0, 1)
            ruler.alignment(lim="edge")
            ruler.frequency(0)
        # Guides go underneath: a cell has room for only one thing.
        for layer in sorted(chart.layers, key=lambda each: not _is_guide(each)):
            x, y = chart.x.position(layer.x), chart.y.position(layer.y)
            symbol = _symbol(layer, chart)
            if isinstance(layer, Line | Area):
                sparse = _is_guide(layer) and symbol == BRAILLE
                x, y = _filled_in(x, y, width // 2 if sparse else 4 * width)
                if self._ascii and symbol == BRAILLE:
                    symbol = "." if sparse else "*"
            if (inside := (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)).any():
                if self._ascii:
                    symbol = symbol.translate(TO_ASCII)
                colour = layer.look.colour
                pixel = plotext.pixel(
                    None if colour == INK else tuple(Color.parse(colour).get_truecolor())
                )
                marker = plotext.marker(symbol, pixel)
                figure.draw(figure.signal(x[inside].tolist(), y[inside].tolist(), marker=marker))
        return [Text.from_ansi(line) for line in figure.build().string().splitlines()[:height]]


def _is_guide(layer: Layer) -> bool:
    return isinstance(layer, Area) or (isinstance(layer, Line) and layer.thin and layer.look.dashed)


def _symbol(layer: Layer, chart: Chart) -> str:
    if isinstance(layer, Line | Area):
        return "╌" if _is_guide(layer) and not np.ptp(layer.y) else BRAILLE
    crowded = sum(len(each.x) for each in chart.layers if isinstance(each, Dots)) > MANY_DOTS
    if layer.look.colour == FAINT or (
        crowded and isinstance(layer, Dots) and layer.look.shape == "o"
    ):
        return "·"
    return SYMBOLS[layer.look.shape]


def _filled_in(x: Floats, y: Floats, per_side: int) -> tuple[Floats, Floats]:
    """Evenly spaced points along a line, which unlike its corners can be cut at the frame."""
    lengths = np.hypot(np.diff(x), np.diff(y))
    along = np.r_[0, np.nan_to_num(lengths).cumsum()]
    wanted = np.linspace(0, along[-1], min(20_000, int(along[-1] * per_side) + 2))
    return np.interp(wanted, along, x), np.interp(wanted, along, y)


def _cell(position: float, cells: int) -> int:
    return min(cells - 1, int(position * cells))


def _tick_line(ticks: Ticks, indent: int, width: int) -> Text:
    line = ""
    for at, text in ticks:
        start = min(indent + _cell(at, width) - len(text) // 2, indent + width - len(text))
        if start > len(line) or not line:
            line = line.ljust(start) + text
    return Text(line)
