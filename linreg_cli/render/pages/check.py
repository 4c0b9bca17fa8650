"""The page of `linreg check`."""

from linreg_cli.render.document import Page, PageColumn, PageTable, Paragraph, Remark, figure
from linreg_cli.render.pages.parts import notes_part, remarks_part, rows_text
from linreg_cli.results import CheckResult, Verdict
from linreg_cli.wording import counted

COMPARED = ("old", "new", "change", "limit")


def subject(verdict: Verdict) -> str:
    """The named check and the group that a verdict is about."""
    group = [f"{column}={label}" for column, label in (verdict.group or {}).items()]
    return ", ".join(filter(None, [verdict.name, *group]))


def _detail(verdict: Verdict) -> str:
    text, where = f"{verdict.check}. {verdict.message}", subject(verdict)
    return f"{where}: {text}" if where else text


def headline_of(result: CheckResult) -> Paragraph:
    checks = result.checks
    failed, warned = (sum(each.status == status for each in checks) for status in ("fail", "warn"))
    headline = f"FAILED: {failed:,} of" if failed else "PASSED:"
    headline += f" {counted(len(checks), 'check')}"
    if warned:
        headline += f", with {counted(warned, 'warning')}"
    return Paragraph(headline, "fail" if failed else "pass")


def check_page(result: CheckResult) -> Page:
    checks = result.checks
    details = [
        Remark(each.status, _detail(each), each.status)
        for each in checks
        if each.message and each.status != "pass"
    ]
    read = [Remark(rows.name or "Rows", rows_text(rows)) for rows in result.rows]
    return [
        headline_of(result),
        *remarks_part("", read),
        *_table("Checks", [each for each in checks if not each.kind], ("value",)),
        *_table("Against the baseline", [each for each in checks if each.kind], COMPARED),
        *remarks_part("Details", details),
        *notes_part(result.notes),
    ]


def _table(title: str, checks: list[Verdict], keys: tuple[str, ...]) -> Page:
    if not checks:
        return []
    subjects = [subject(each) for each in checks]
    statuses = [each.status for each in checks]
    columns = [PageColumn("Status", [*statuses], numeric=False, tones=[*statuses])]
    if any(subjects):
        columns.append(PageColumn("For", subjects, numeric=False))
    columns.append(PageColumn("Check", [each.check for each in checks], numeric=False))
    labels, digits = (len(columns), 4) if len(keys) > 1 else (0, 6)
    for key in keys:
        cells = [figure(getattr(each, key), digits) for each in checks]
        columns.append(PageColumn(key.capitalize(), cells))
    return [PageTable(title, columns, labels=labels)]
