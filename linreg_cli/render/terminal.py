"""A page in a terminal. Users' text is never markup, and no figure is ever cut short."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import IO

from rich import box
from rich.cells import cell_len, chop_cells
from rich.console import Console, detect_legacy_windows
from rich.segment import Segment, Segments
from rich.table import Table as RichTable
from rich.text import Text

from linreg_cli.render.document import Page, PageColumn, PageTable, Paragraph, Remarks, Tone
from linreg_cli.wording import printable

STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "quiet": "dim",
    "pass": "bold green",
    "warn": "bold yellow",
    "fail": "bold red",
}
GAP = 2
LEAST_TEXT_WIDTH = 14
UNLIMITED = 1_000_000
WHOLE_PART = re.compile(r"[^.e*)]*")
WORD = re.compile(r"[^\W\de]")  # a letter that no figure has

Sized = list[tuple[PageColumn, int]]  # columns, each with its width


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means that a check failed


def console_on(stream: IO[str], buffer: IO[str] | None = None) -> Console:
    """Suited to `stream`, even if it writes to `buffer`. A pipe has no width, but for COLUMNS."""
    sized = stream.isatty() or os.environ.get("COLUMNS", "").isdecimal()
    # An old Windows console prints colour codes as they are, and text from a buffer has them.
    has_colour = stream.isatty() and not os.environ.get("NO_COLOR") and not detect_legacy_windows()
    return _Console(
        file=buffer or stream,
        force_terminal=stream.isatty(),
        width=None if sized else UNLIMITED,
        color_system="auto" if has_colour else None,
        force_jupyter=False,
        markup=False,
        emoji=False,
        highlight=False,
    )


def as_text(page: Page, stream: IO[str] | None = None) -> str:
    """As it would show on `stream`; with none, plainly."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    buffer = io.TextIOWrapper(io.BytesIO(), encoding, "backslashreplace", newline="\n")
    show(page, console_on(stream or buffer, buffer))
    buffer.seek(0)
    return "\n".join(line.rstrip(" \n") for line in buffer)


def show(page: Page, console: Console) -> None:
    for at, part in enumerate(page):
        if at:
            console.print()
        if isinstance(part, Paragraph):
            console.print(Text(printable(part.text), STYLES[part.tone]))
        elif isinstance(part, Remarks):
            _show_remarks(part, console)
        else:
            console.print(Text(printable(part.title), "bold cyan"))
            for index, columns in enumerate(_tables(part, console.width)):
                if index:
                    console.print()
                console.print(_heading(columns), Segments(_body(columns, console)), crop=False)


def _show_remarks(remarks: Remarks, console: Console) -> None:
    if remarks.title:
        console.print(Text(remarks.title, "bold cyan"))
    for item in remarks.items:
        tag = f"{item.tag}: " if item.tag else "- "
        text = Text.assemble((tag, STYLES[item.tone] or "bold"), printable(item.text))
        for at, line in enumerate(text.wrap(console, max(1, console.width - GAP))):
            line.rstrip()
            console.print(Text(" " * GAP if at else "") + line)


def _tables(table: PageTable, width: int) -> Iterator[Sized]:
    """As many side by side as fit; the other columns follow below, with their labels again."""
    columns = [_aligned(column) for column in table.columns]
    widths = [_widest([column.heading, *column.cells]) for column in columns]
    texts = [at for at, column in enumerate(columns) if not column.numeric]
    if (over := sum(widths) + GAP * (len(widths) - 1) - width) > 0:
        longest = max(texts, key=widths.__getitem__)
        if widths[longest] - over >= 2 * LEAST_TEXT_WIDTH or not table.labels:
            widths[longest] = max(LEAST_TEXT_WIDTH, widths[longest] - over)
        else:
            for at in range(len(columns)):
                figures = _widest(columns[at].cells) if columns[at].numeric else 0
                widths[at] = min(widths[at], max(figures, LEAST_TEXT_WIDTH, width // 2 - 1))
    labels = list(range(table.labels))
    chosen = list(labels)
    for at in range(table.labels, len(columns)):
        if chosen != labels and sum(widths[i] + GAP for i in chosen) + widths[at] > width:
            yield [(columns[i], widths[i]) for i in chosen]
            chosen = list(labels)
        chosen.append(at)
    yield [(columns[i], widths[i]) for i in chosen]


def _aligned(column: PageColumn) -> PageColumn:
    """Figures are padded so that their decimal points line up. Words among them go right."""
    is_printable = printable(text := "".join(column.cells)) == text
    cells = list(column.cells if is_printable else map(printable, column.cells))
    if column.numeric:
        has_words = WORD.search(text) or not is_printable
        figures = [at for at, cell in enumerate(cells) if not (has_words and WORD.search(cell))]
        wholes = [WHOLE_PART.match(cells[at]).end() for at in figures]  # type: ignore[union-attr]
        left = max(wholes, default=0)
        padded = [
            " " * (left - whole) + cells[at] for at, whole in zip(figures, wholes, strict=True)
        ]
        right = max(map(len, padded), default=0)
        for at, cell in zip(figures, padded, strict=True):
            cells[at] = cell.ljust(right)
    return PageColumn(printable(column.heading), cells, numeric=column.numeric, tones=column.tones)


def _heading(columns: Sized) -> RichTable:
    total = sum(width for _, width in columns) + GAP * (len(columns) - 1)
    table = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False, width=total
    )
    for column, width in columns:
        heading = Text(column.heading, justify="right" if column.numeric else "left")
        table.add_column(heading, width=width, overflow="fold")
    return table


def _body(columns: Sized, console: Console) -> Iterator[Segment]:
    """Laid out here: rich takes many times as long over a table of many groups."""
    widths, gap = [width for _, width in columns], " " * GAP
    has_tones = any(column.tones for column, _ in columns)
    folds = any(_widest(column.cells) > width for column, width in columns)
    for at, cells in enumerate(zip(*(column.cells for column, _ in columns), strict=True)):
        for line in zip_longest(*map(_fold, cells, widths), fillvalue="") if folds else [cells]:
            texts = map(_padded, line, columns)
            if has_tones:
                for text, (column, _) in zip(texts, columns, strict=True):
                    style = console.get_style(STYLES[column.tones[at]]) if column.tones else None
                    yield from (Segment(text, style), Segment(gap))
                yield Segment.line()
            else:
                yield Segment(gap.join(texts) + "\n")


def _padded(text: str, sized: tuple[PageColumn, int]) -> str:
    column, width = sized
    padding = " " * (width - _width(text))
    return padding + text if column.numeric else text + padding


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _widest(cells: Sequence[str]) -> int:
    return max(map(len if "".join(cells).isascii() else cell_len, cells), default=0)


def _fold(cell: str, width: int) -> list[str]:
    if _width(cell) <= width:
        return [cell]
    lines = [""]
    for word in cell.split(" "):
        if lines[-1] and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, width)
    return lines[1:] or lines
