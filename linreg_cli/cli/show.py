"""linreg show"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from linreg_cli.cli.groups import Getting, Output, SavedModel, Showing
from linreg_cli.cli.output import print_result, remark, write_text
from linreg_cli.errors import UsageError
from linreg_cli.group_labels import group_levels
from linreg_cli.render.document import Page
from linreg_cli.wording import printable

if TYPE_CHECKING:
    from linreg_cli.gate.quantities import Figure
    from linreg_cli.model.model import Model
from linreg_cli.results import Summary, by_columns

EXAMPLES = (
    "fit sample_data/sensor.csv --y reading --save model.json",
    "show model.json",
    "show model.json --get 'coef(reference)'",
)


def command(model: SavedModel, output: Output, showing: Showing) -> None:
    """Print a saved fit again."""
    from linreg_cli.model.saved.file import load_model

    saved = load_model(model)
    print_fit(saved.summary, output, showing, saved if showing.explain else None)


def parse_figures(showing: Getting, output: Output) -> list["Figure"]:
    from linreg_cli.gate.quantities import parse_figure

    if showing.get and output.format != "table":
        raise UsageError("--get prints bare values, so it does not go with --format.")
    is_for_programs = showing.get or output.format not in ("table", "markdown")
    if isinstance(showing, Showing) and showing.explain and is_for_programs:
        raise UsageError(
            "--explain prints sentences, so it does not go with --get, or --format json or csv."
        )
    return [parse_figure(text) for text in showing.get]


def bare_line(value: float | None) -> str:
    return f"{'null' if value is None else value}\n"


def print_fit(
    summary: "Summary", output: Output, showing: Showing, to_explain: "Model | None"
) -> None:
    from linreg_cli.render import formats
    from linreg_cli.render.bases import bases_note
    from linreg_cli.render.pages.fit import findings_of, fit_page
    from linreg_cli.results import Fit, each_fit

    def findings() -> Iterator[str]:
        yield from (f"{each.tag}: {each.text}" for each in findings_of(summary))

    quantities = parse_figures(showing, output)
    if not quantities:
        folds = output.format == "table" and not showing.all_levels
        to_unfold = "--all-levels lists them." if folds else None

        def page(_: Summary) -> Page:
            tables = fit_page(summary, showing.diagnostics, to_unfold)
            if to_explain is None:
                return tables
            from linreg_cli.render.explanation.page import explanation_page

            return explanation_page(to_explain) + tables

        print_result(summary, output, page, formats.fit_rows, findings(), bases_note(summary))
        return
    for quantity in quantities:
        quantity.require_terms(summary)
    lines = []
    for label, fit in each_fit(summary):
        values = [quantity.of(fit) if isinstance(fit, Fit) else None for quantity in quantities]
        levels = group_levels(label or "", len(by_columns(summary)))
        prefix = "".join(f"{printable(level)}\t" for level in levels)
        lines += [prefix + bare_line(value) for value in values]
    write_text("".join(lines))
    remark(output.quiet, summary.notes, [*findings(), *summary.warnings])
