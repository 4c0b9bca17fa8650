"""What a chart is made of, whether it ends up in a file or a terminal. All text is plain."""

from dataclasses import KW_ONLY, field, replace

from rich.cells import cell_len, set_cell_size

from linreg_cli.data.arrays import Floats
from linreg_cli.render.pictures.ruler import Ruler
from linreg_cli.structs import struct
from linreg_cli.wording import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, less the faint yellow.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION = COLOURS
INK, GREY, FAINT = "#1f2933", "#6b7580", "#b4bcc4"
SHAPES = "os^DvP"  # in matplotlib's codes, as are "*" and "X"; "ring" is a hollow circle


@struct
class Look:
    colour: str = BLUE
    shape: str = "o"
    dashed: bool = False


def look_of(index: int) -> Look:
    """When the colours run out they repeat, with other shapes and with dashes."""
    lap, at = divmod(index, len(COLOURS))
    return Look(COLOURS[at], SHAPES[(at + 3 * lap) % len(SHAPES)], dashed=lap % 2 == 1)


GUIDE = Look(GREY, dashed=True)


@struct
class Layer:
    x: Floats
    y: Floats
    look: Look = Look()
    label: str = ""  # for the legend


@struct
class Dots(Layer):
    """Rows of data."""

    _: KW_ONLY
    sizes: Floats | float = 1.0


@struct
class Line(Layer):
    """NaN breaks it."""

    thin: bool = False


@struct
class Area(Layer):
    """A translucent polygon."""

    outlined: bool = False


@struct
class Marks(Layer):
    """Points that stand out. The first few may have a text, shown where there is room."""

    _: KW_ONLY
    texts: list[str] = field(default_factory=list)


@struct
class Chart:
    title: str
    x: Ruler
    y: Ruler
    layers: list[Layer]
    _: KW_ONLY
    note: str = ""
    margin: list[str] = field(default_factory=list)  # a figure to the right of each name on y
    heights: tuple[Ruler, Floats, list[Floats]] | None = None  # in 3D: of a grid, and each layer
    is_to_scale: bool = False  # a unit is as long across as up, so that a circle looks round

    def shaped(self, aspect: float) -> "Chart":
        """For axes that are `aspect` times as wide as they are high."""
        if not self.is_to_scale:
            return self
        up = max(self.y.high - self.y.low, (self.x.high - self.x.low) / aspect)
        return replace(self, x=self.x.spanning(up * aspect), y=self.y.spanning(up))

    @property
    def legend(self) -> list[Layer]:
        labelled = [layer for layer in self.layers if layer.label]
        return sorted(labelled, key=lambda layer: not isinstance(layer, Dots))

    @property
    def subject(self) -> str:
        """Its axes, in words."""
        if not self.y.label:
            return self.x.label
        if self.y.kind == "names":
            return f"{self.x.label} by {self.y.label}"
        return f"{self.y.label} against {self.x.label}"


def short(name: str, most: int = 40) -> str:
    """A user's name, safe to draw. The middle goes, since names often differ at either end."""
    name = printable(name)
    if cell_len(name) <= most:
        return name
    tail = max(0, most - 3) // 2
    ending = set_cell_size(name[::-1], tail).rstrip()[::-1]
    return f"{set_cell_size(name, max(1, most - 3 - tail)).rstrip()}...{ending}"


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
