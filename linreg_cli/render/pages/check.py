"""The page of `linreg check`."""

from linreg_cli.render.document import (
    Column,
    Page,
    Paragraph,
    Remark,
    Table,
    figure,
)
from linreg_cli.render.pages.parts import notes_part, remarks_part
from linreg_cli.results import (
    CheckResult,
    Verdict,
)
from linreg_cli.wording import counted


def subject(verdict: Verdict) -> str:
    """The named check and the group that a verdict is about."""
    group = [f"{column}={label}" for column, label in (verdict.group or {}).items()]
    return ", ".join(filter(None, [verdict.name, *group]))


def check_page(result: CheckResult) -> Page:
    checks = result.checks
    failed, warned = (sum(each.status == status for each in checks) for status in ("fail", "warn"))
    headline = f"FAILED: {failed:,} of" if failed else "PASSED:"
    headline += f" {counted(len(checks), 'check')}" + f", with {counted(warned, 'warning')}" * bool(
        warned
    )
    subjects = [subject(each) for each in checks]
    columns = [
        Column("Status", [each.status for each in checks], False, [each.status for each in checks]),
        *[Column("For", subjects, numeric=False)] * any(subjects),
        Column("Check", [each.check for each in checks], numeric=False),
        Column("Value", [figure(each.value) for each in checks]),
    ]
    details = [
        Remark(each.status, f"{where}{': ' * bool(where)}{each.check}. {each.message}", each.status)
        for each, where in zip(checks, subjects, strict=True)
        if each.message and each.status != "pass"
    ]
    verdict = Paragraph(headline, "fail" if failed else "pass")
    return [
        verdict,
        Table("Checks", columns, 0),
        *remarks_part("Details", details),
        *notes_part(result.notes),
    ]
