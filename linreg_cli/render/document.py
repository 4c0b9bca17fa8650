"""What a page is made of, whether it ends up in a terminal, Markdown or HTML.

All text is plain: each output escapes it in its own way.
"""

import math
from dataclasses import KW_ONLY
from typing import Literal

from linreg_cli.structs import struct
from linreg_cli.wording import number

Tone = Literal["plain", "strong", "quiet", "pass", "warn", "fail"]


@struct
class Paragraph:
    text: str
    tone: Tone = "plain"


@struct
class PageColumn:
    heading: str
    cells: list[str]
    _: KW_ONLY
    numeric: bool = True
    tones: list[Tone] | None = None


@struct
class PageTable:
    """The first `labels` columns name the rows, and repeat if the table has to be split."""

    title: str
    columns: list[PageColumn]
    _: KW_ONLY
    labels: int = 1


@struct
class Remark:
    tag: str
    text: str
    tone: Tone = "plain"


@struct
class Remarks:
    title: str
    items: list[Remark]


Page = list[Paragraph | PageTable | Remarks]
UNDEFINED = "-"


def figure(value: float | None, digits: int = 6) -> str:
    """With its trailing zeros, so that a column's figures have equally many digits."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if isinstance(value, int):
        return f"{value:,}"
    full = f"{value:#.{digits}g}"
    if "e" not in full and full[-1] not in "0.":  # most have no zero to lose
        return full
    short = number(value, digits)
    if float(short) == value or (
        short.lstrip("-").isdecimal() and abs(value) >= 10 ** (digits - 1)
    ):
        return short
    return full.removesuffix(".")


def probability(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    if p < 1e-300:
        return "<1e-300"
    return f"{p:.1e}" if p < 0.001 else f"{p:.3f}"
