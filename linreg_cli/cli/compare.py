"""linreg compare"""

from typing import Annotated, Literal

import typer

from linreg_cli.cli.groups import Output, Writing
from linreg_cli.cli.output import print_result, remark, write
from linreg_cli.options import option
from linreg_cli.structs import struct

EXAMPLES = (
    "fit sample_data/iris.csv --y petal_width --x species --save a.json",
    "fit sample_data/iris.csv --y petal_width --save b.json",
    "compare a.json b.json",
    "compare a.json b.json --format latex > table.tex",
)

SavedModels = Annotated[
    list[str], typer.Argument(metavar="MODEL...", help="Files from fit --save.", show_default=False)
]


@struct
class PaperOutput(Writing):
    format: Literal["table", "json", "csv", "markdown", "latex"] = option(
        "table", "How to print the result.", "table|json|csv|markdown|latex"
    )


def command(models: SavedModels, output: PaperOutput) -> None:
    """Set saved fits side by side, and test those that are nested."""
    from linreg_cli.jobs.compare import names_of, run_compare
    from linreg_cli.model.saved.file import load_model
    from linreg_cli.render.latex import as_latex
    from linreg_cli.render.pages.compare import compare_page, compare_rows

    comparison = run_compare(dict(zip(names_of(models), map(load_model, models), strict=True)))
    if output.format == "latex":
        write(as_latex(compare_page(comparison)).encode())
        remark(output.quiet, comparison.notes, comparison.warnings)
    else:
        print_result(comparison, Output(**vars(output)), compare_page, compare_rows)
