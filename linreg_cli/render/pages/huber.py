"""The rows that Huber's fit trusted least."""

from linreg_cli.render.document import Page, PageColumn, PageTable, Paragraph, Remark, figure
from linreg_cli.results import Fit, Summary, good_fits
from linreg_cli.wording import counted

ROWS_SHOWN = 10


def least_trusted_part(summary: Summary) -> Page:
    """With --by, the worst of all the groups."""
    found = [
        (group, row)
        for group, fit in good_fits(summary)
        for row in (fit.huber.least_trusted if fit.huber else ())
    ]
    if not found:
        return []
    groups, rows = zip(*sorted(found, key=lambda each: each[1].weight)[:ROWS_SHOWN], strict=True)
    texts = {
        "Group": groups,
        "File": [row.file for row in rows],
        "Line": [str(row.line) for row in rows],
        "Label": [row.label for row in rows],
    }
    columns = [
        PageColumn(heading, [cell or "" for cell in cells], numeric=heading == "Line")
        for heading, cells in texts.items()
        if any(cells)
    ]
    columns += [
        PageColumn("Residual", [figure(row.residual, 4) for row in rows]),
        PageColumn("Trust", [figure(row.weight, 3) for row in rows]),
    ]
    note = "The rows trusted least. Trust is a row's weight in Huber's fit, where most have 1."
    return [PageTable("Least trusted rows", columns), Paragraph(note, "quiet")]


def loss_remarks(fits: list[Fit]) -> list[Remark]:
    found = [fit.huber for fit in fits if fit.huber]
    if not found:
        return []
    text = f"Huber, with less weight on {counted(sum(each.downweighted for each in found), 'row')}"
    if len(found) == 1 and found[0].threshold and not fits[0].method.weights:
        text += f" over {figure(found[0].threshold, 4)} from the line"
    untested = "curvature, unequal variance and row order"
    return [Remark("Loss", text), Remark("Untested", untested)]
