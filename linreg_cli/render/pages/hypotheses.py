"""The tables of --test and --anova. With --by, each row starts with its group."""

from collections.abc import Sequence

from linreg_cli.group_labels import group_levels
from linreg_cli.render.document import Page, PageColumn, PageTable, figure, probability
from linreg_cli.render.pages.parts import interval_columns
from linreg_cli.results import (
    AnovaRow,
    Fit,
    HypothesisTest,
    JointTest,
    NestedTest,
    Summary,
    by_columns,
    good_fits,
)
from linreg_cli.wording import counted


def tests_part(summary: Summary) -> Page:
    fits = [fit for _, fit in good_fits(summary)]
    page: Page = []
    if any(fit.tests for fit in fits):
        columns = _test_columns([test for fit in fits for test in fit.tests], fits[0].method.level)
        page.append(_table("Tests", summary, [len(fit.tests) for fit in fits], columns))
    if any(fit.anova for fit in fits):
        counts = [len(fit.anova) + 1 for fit in fits]
        page.append(_table("ANOVA (Type II)", summary, counts, _anova_columns(fits)))
    return page


def f_columns(
    tests: Sequence[JointTest | HypothesisTest | AnovaRow | NestedTest],
) -> list[PageColumn]:
    return [
        PageColumn("F", [figure(each.f, 4) for each in tests]),
        PageColumn("df", [figure(each.df) for each in tests]),
        PageColumn("p", [probability(each.p) for each in tests]),
    ]


def _table(title: str, summary: Summary, counts: list[int], columns: list[PageColumn]) -> PageTable:
    """`counts` has the number of rows of each fit."""
    groups = zip(good_fits(summary), counts, strict=True)
    by = by_columns(summary)
    levels = [group_levels(label or "", len(by)) for (label, _), n in groups for _ in range(n)]
    named = [
        PageColumn(name, [each[at] for each in levels], numeric=False) for at, name in enumerate(by)
    ]
    return PageTable(title, [*named, *columns], labels=len(by) + 1)


def _test_columns(tests: list[HypothesisTest], level: float) -> list[PageColumn]:
    columns = [PageColumn("Hypothesis", [each.test for each in tests], numeric=False)]
    if any(each.estimate is not None for each in tests):
        columns += [
            PageColumn("Left - right", [figure(each.estimate) for each in tests]),
            PageColumn("Std. error", [figure(each.std_error, 4) for each in tests]),
            *interval_columns([(each.ci_low, each.ci_high) for each in tests], level),
        ]
    columns += f_columns(tests)
    if any(each.note for each in tests):
        columns.append(PageColumn("Note", [each.note or "" for each in tests], numeric=False))
    return columns


def _anova_columns(fits: list[Fit]) -> list[PageColumn]:
    rows = [row for fit in fits for row in (*fit.anova, _residuals(fit))]
    columns = [
        PageColumn("Term", [each.term for each in rows], numeric=False),
        PageColumn("Sum of squares", [figure(each.ss) for each in rows]),
        *f_columns(rows),
    ]
    notes = [note for fit in fits for note in (*(_why_no_f(row, fit) for row in fit.anova), "")]
    if any(notes):
        columns.append(PageColumn("Note", notes, numeric=False))
    return columns


def _why_no_f(row: AnovaRow, fit: Fit) -> str:
    """The scores of G clusters add up to zero, so they span at most G - 1 directions."""
    clusters = fit.method.clusters
    if row.f is not None:
        return ""
    if not row.df:
        return "the other terms imply it"
    if clusters is not None and clusters <= row.df:
        return f"needs over {counted(row.df, 'cluster')}"
    if all(each.std_error is None for each in fit.coefficients):
        return "the fit has no standard errors"
    return "the fit is exact" if fit.metrics["residual_sd"] == 0 else "its covariance is singular"


def _residuals(fit: Fit) -> AnovaRow:
    sd, df = fit.metrics["residual_sd"], int(fit.metrics["df"] or 0)
    is_least_squares = fit.descent.converged and fit.huber is None
    ss = sd * sd * df if sd is not None and is_least_squares else None
    return AnovaRow(term="(residuals)", ss=ss, df=df, f=None, p=None)
