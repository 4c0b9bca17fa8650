"""A matplotlib figure that is laid out by hand, in points from its lower left corner.

Matplotlib's own layout engines draw everything several times over, and give up on long names.
"""

from functools import cache, lru_cache
from typing import Any

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from linreg_cli.render.pictures.chart import INK, Chart
from linreg_cli.structs import struct

POINTS_PER_INCH = 72
SMALL, NORMAL, LARGE = 8.5, 9.5, 11.5
LEADING = 1.4
FALLBACK_FONTS = (  # for the scripts that matplotlib's own font lacks
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "WenQuanYi Zen Hei"),
    *("Droid Sans Fallback", "Hiragino Sans", "PingFang SC", "Arial Unicode MS"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Noto Sans Devanagari"),
    "Noto Sans Thai",
)


@cache
def fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]


def has_glyphs(text: str) -> bool:
    faces = [get_font(findfont(FontProperties(family=[name]))) for name in fonts()]
    return all(any(face.get_char_index(ord(each)) for face in faces) for each in set(text))


@lru_cache(4096)
def width_of(text: str, size: float = SMALL, bold: bool = False) -> float:
    font = FontProperties(family=fonts(), size=size, weight="bold" if bold else "normal")
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def wrapped(text: str, width: float, size: float = SMALL, bold: bool = False) -> list[str]:
    if width_of(text, size, bold) <= width:
        return [text] if text else []
    lines: list[str] = []
    for word in text.split(" "):
        if lines and width_of(f"{lines[-1]} {word}", size, bold) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


@struct
class Box:
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure((width / POINTS_PER_INCH, height / POINTS_PER_INCH))
        self.points = Affine2D().scale(1 / width, 1 / height) + self.figure.transFigure
        self.painted: list[tuple[Any, Chart]] = []  # each flat chart as drawn, with its axes

    def write(self, x: float, y: float, text: str, size: float = SMALL, **style: Any) -> None:
        style = {"color": INK, "va": "center_baseline"} | style
        self.figure.text(x, y, text, size=size, transform=self.points, **style)

    def write_lines(
        self, x: float, top: float, lines: list[str], size: float, **style: Any
    ) -> None:
        for at, line in enumerate(lines):
            self.write(x, top - (at + 0.5) * size * LEADING, line, size, **style)

    def axes(self, box: Box, **options: Any) -> Any:
        across, up = self.width, self.height
        shares = box.left / across, box.bottom / up, box.width / across, box.height / up
        return self.figure.add_axes(shares, xlim=(0, 1), ylim=(0, 1), **options)
