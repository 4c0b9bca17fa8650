"""Makes the pictures in docs/images, by running linreg on iris: python docs/make_images.py"""

import io
import os
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.text import Text

from linreg_cli.cli.main import main

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "docs" / "images"
FIT = "fit sample_data/iris.csv --y petal_width --x sepal_length"
FIGURES = {  # the options, and the exit code that they lead to
    "iris.png": (
        "--hue species --lr 0.05 --epochs 50000 --panels fit,residuals,qq,loss,contour,surface",
        0,
    ),
    "rate-too-small.png": ("--lr 0.001 --panels fit,loss,contour", 0),
    "rate-right.png": ("--lr 0.05 --epochs 20000 --panels fit,loss,contour", 0),
    "rate-too-large.png": ("--lr 0.06 --panels loss,contour,surface", 4),
    "rate-scaled.png": ("--lr 0.5 --scale standard --panels fit,loss,contour", 0),
    "rate-race.png": ("--lr 0.001,0.01,0.05,0.06 --panels loss", 0),
    "momentum.png": ("--lr 0.05 --momentum 0.9 --panels loss,contour", 0),
    "batches.png": (
        "--lr 0.1 --scale standard --batch-size 1 --epochs 30 --panels loss,contour",
        0,
    ),
}
ANIMATION = "--lr 0.05 --epochs 20000"
COLUMNS = 88
# Rich's own template would fetch a font from the web.
SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{
font: {char_height}px/{line_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace;
}}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


class Terminal(io.TextIOWrapper):
    def isatty(self) -> bool:
        return True


def run(command: str, code: int = 0) -> str:
    """What the command shows in a terminal."""
    screen = Terminal(io.BytesIO(), "utf-8")
    with chdir(ROOT), redirect_stdout(screen), redirect_stderr(screen):
        ended = main(shlex.split(command))
    screen.seek(0)
    if ended != code:
        raise SystemExit(f"linreg {command} exited with {ended}:\n{screen.read()}")
    return screen.read()


def make_terminal(path: Path) -> None:
    command = f"{FIT} --plot --panels fit"
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    console.print(Text(f"$ linreg {command}\n", "bold"))
    console.print(Text.from_ansi(run(command).rstrip()))
    path.write_text(console.export_svg(title="", code_format=SVG, unique_id="t"), "utf-8")


def make_figure(path: Path, options: str, code: int) -> None:
    """With a palette, the file is less than half the size."""
    run(f"{FIT} {options} --plot-file {shlex.quote(str(path))}", code)
    with Image.open(path) as image:
        small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
    small.save(path, optimize=True)


if __name__ == "__main__":
    os.environ.update(COLUMNS=str(COLUMNS), TERM="xterm-256color", COLORTERM="truecolor")
    os.environ.pop("NO_COLOR", None)
    IMAGES.mkdir(exist_ok=True)
    make_terminal(IMAGES / "terminal.svg")
    run(f"{FIT} {ANIMATION} --plot-file {shlex.quote(str(IMAGES / 'descent.gif'))}")
    for name, (options, code) in FIGURES.items():
        make_figure(IMAGES / name, options, code)
