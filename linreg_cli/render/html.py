"""A page as HTML, for a notebook or the report. The templates escape all that they are given."""

import re
from functools import cache
from typing import TYPE_CHECKING

from linreg_cli.render.document import Page, PageTable
from linreg_cli.wording import printable

if TYPE_CHECKING:
    from jinja2 import Environment
    from markupsafe import Markup

# A number with its sign, which in an equation stands a space away; an exponent; or an option.
UNBROKEN = re.compile(
    r"((?<!\w)(?:[-+] ?[$£€]?\d[\d.,]*(?:e[-+]\d+)?|\d[\d.]*e[-+]\d+|--[a-z][a-z-]*))"
)
LONGEST_UNBROKEN = 30  # anything longer is a name, and may wrap
LONG_WORD = 14  # characters, past which a word in a table may be broken
PHONE_WIDTH = 40  # characters of a table


@cache
def templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("linreg_cli.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    environment.filters["prose"] = _prose
    environment.tests["long_worded"] = lambda text: _longest_word([text]) > LONG_WORD
    environment.tests["wide"] = _is_wide
    return environment


def for_a_notebook(page: Page) -> str:
    """The classes stop Jupyter from reading the text between two dollar signs as TeX."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{as_html(page)}</div>'


def _longest_word(texts: list[str]) -> int:
    return max((len(word) for text in texts for word in printable(text).split()), default=0)


def _is_wide(table: PageTable) -> bool:
    """For a phone, even with its text wrapped. A figure is never broken."""
    widths = [
        max(
            min(LONG_WORD, _longest_word([column.heading, *column.cells])),
            max(map(len, column.cells), default=0) if column.numeric else 0,
        )
        for column in table.columns
    ]
    return sum(widths) + 2 * (len(widths) - 1) > PHONE_WIDTH


def _prose(text: str) -> "Markup":
    """Escaped, and marked so that no line ends between a sign and its number."""
    from markupsafe import Markup

    unbroken = Markup('<span style="white-space: nowrap">{}</span>')
    return Markup().join(
        unbroken.format(piece) if at % 2 and len(piece) <= LONGEST_UNBROKEN else piece
        for at, piece in enumerate(UNBROKEN.split(printable(text)))
    )


def as_html(page: Page) -> str:
    return templates().get_template("page.html").render(page=page)
