"""The page of `linreg columns`."""

from linreg_cli.reading.cells.dates import date_text
from linreg_cli.reading.csv.layout import separator_name
from linreg_cli.render.document import Page, PageColumn, PageTable, Paragraph, Remark, figure
from linreg_cli.render.pages.parts import notes_part, remarks_part
from linreg_cli.results import ColumnFacts, FileFacts
from linreg_cli.wording import counted, number, quoted


def columns_page(facts: FileFacts) -> Page:
    about = [counted(facts.rows, "row"), counted(len(facts.columns), "column")]
    if facts.header_line is not None:
        about.append(f"header on line {facts.header_line}")
    elif facts.separator:
        about.append("no header")
    if facts.separator:
        about.append(f"separated by {separator_name(facts.separator)}")
    columns = [
        PageColumn("Column", [each.name for each in facts.columns], numeric=False),
        PageColumn("Kind", [_kind_text(each) for each in facts.columns], numeric=False),
        PageColumn("Gaps", [figure(each.gaps) for each in facts.columns]),
        PageColumn("Values", [_values_text(each) for each in facts.columns], numeric=False),
    ]
    bad = [
        Remark("", f"{quoted(c.name)}, {c.first_bad_cell}", "warn")
        for c in facts.columns
        if c.first_bad_cell
    ]
    return [
        Paragraph(f"{facts.file}: {', '.join(about)}", "strong"),
        PageTable("Columns", columns),
        *remarks_part("First bad cells", bad),
        *notes_part(facts.notes),
    ]


def _kind_text(column: ColumnFacts) -> str:
    return f"{column.kind} ({column.unit})" if column.unit else column.kind


def _clipped(level: str) -> str:
    return f"{level[:24]}..." if len(level) > 24 else level


def _values_text(column: ColumnFacts) -> str:
    if column.commonest:
        count = "many levels" if column.distinct is None else counted(column.distinct, "level")
        commonest = [f"{quoted(_clipped(level))} {n:,}" for level, n in column.commonest.items()]
        return f"{count}: {', '.join(commonest)}"
    if column.min is None or column.max is None:
        return ""
    if column.kind == "date":
        return f"{date_text(column.min)} to {date_text(column.max)}"
    return f"{number(column.min, 10)} to {number(column.max, 10)}, mean {number(column.mean)}"
