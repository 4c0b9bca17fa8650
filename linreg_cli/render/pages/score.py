"""The page of `linreg score`."""

from linreg_cli.render.document import Page, PageColumn, PageTable, Remark, Remarks, figure
from linreg_cli.render.pages.parts import metric_label, notes_part, rows_text
from linreg_cli.results import ERRORS, Score


def score_page(score: Score) -> Page:
    columns = [
        PageColumn(
            "Metric", [metric_label(name, score.intercept) for name in ERRORS], numeric=False
        ),
        PageColumn("Value", [figure(score.metrics[name]) for name in ERRORS]),
    ]
    rows = Remarks("", [Remark("Rows", rows_text(score.rows))])
    return [PageTable(f"Score for {score.target}", columns), rows, *notes_part(score.notes)]
