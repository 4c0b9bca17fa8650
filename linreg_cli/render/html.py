"""A page as HTML, for a notebook or the report. The templates escape all that they are given."""

from functools import cache
from typing import TYPE_CHECKING

from linreg_cli.render.document import Page
from linreg_cli.wording import printable

if TYPE_CHECKING:
    from jinja2 import Environment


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
    return environment


def for_a_notebook(page: Page) -> str:
    """The classes stop Jupyter from reading the text between two dollar signs as TeX."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{as_html(page)}</div>'


def as_html(page: Page) -> str:
    return templates().get_template("page.html").render(page=page)
