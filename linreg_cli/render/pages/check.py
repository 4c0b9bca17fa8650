"""The page of `linreg check`."""

from linreg_cli.render.document import Page, PageColumn, PageTable, Paragraph, Remark, figure
from linreg_cli.render.pages.parts import notes_part, remarks_part
from linreg_cli.results import CheckResult, Verdict
from linreg_cli.wording import counted


def subject(verdict: Verdict) -> str:
    """The named check and the group that a verdict is about."""
    group = [f"{column}={label}" for column, label in (verdict.group or {}).items()]
    return ", ".join(filter(None, [verdict.name, *group]))


def _detail(verdict: Verdict) -> str:
    text, where = f"{verdict.check}. {verdict.message}", subject(verdict)
    return f"{where}: {text}" if where else text


def check_page(result: CheckResult) -> Page:
    checks = result.checks
    failed, warned = (sum(each.status == status for each in checks) for status in ("fail", "warn"))
    headline = f"FAILED: {failed:,} of" if failed else "PASSED:"
    headline += f" {counted(len(checks), 'check')}"
    if warned:
        headline += f", with {counted(warned, 'warning')}"
    subjects = [subject(each) for each in checks]
    statuses = [each.status for each in checks]
    columns = [PageColumn("Status", [*statuses], numeric=False, tones=[*statuses])]
    if any(subjects):
        columns.append(PageColumn("For", subjects, numeric=False))
    columns += [
        PageColumn("Check", [each.check for each in checks], numeric=False),
        PageColumn("Value", [figure(each.value) for each in checks]),
    ]
    details = [
        Remark(each.status, _detail(each), each.status)
        for each in checks
        if each.message and each.status != "pass"
    ]
    verdict = Paragraph(headline, "fail" if failed else "pass")
    return [
        verdict,
        PageTable("Checks", columns, labels=0),
        *remarks_part("Details", details),
        *notes_part(result.notes),
    ]
