"""Each result as a page for people to read."""

import math
from collections.abc import Sequence

from linreg_cli.jobs.results import (
    ERRORS,
    CheckResult,
    ColumnFacts,
    FailedGroup,
    FileFacts,
    Fit,
    GroupedFit,
    Method,
    RowCounts,
    Score,
    Summary,
    Validated,
    Verdict,
    each_fit,
    good_fits,
)
from linreg_cli.reading.dates import date_text
from linreg_cli.reading.layout import separator_name
from linreg_cli.render.document import (
    UNDEFINED,
    Column,
    Page,
    Paragraph,
    Remark,
    Remarks,
    Table,
    figure,
    probability,
)
from linreg_cli.terms.columns import INTERCEPT
from linreg_cli.wording import counted, listed, number, quoted

EQUATION_TERMS = 12
GROUPS_WITH_FULL_FINDINGS = 5
LABELS = {
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "mse": "MSE",
    "rmse": "RMSE",
    "mae": "MAE",
    "residual_sd": "Residual SD",
    "r": "Correlation",
    "f": "F",
    "aic": "AIC",
    "bic": "BIC",
}
DIAGNOSTICS = {
    "reset_p": ("RESET p", "small if the line bends"),
    "breusch_pagan_p": ("Breusch-Pagan p", "small if the variance changes"),
    "jarque_bera_p": ("Jarque-Bera p", "small if residuals are not normal"),
    "durbin_watson": ("Durbin-Watson", "near 2 if rows are independent"),
    "max_cook": ("Largest Cook's D", "over 1 if a row rules the fit"),
}


def fit_page(summary: Summary, diagnostics: bool = False) -> Page:
    body = (
        _one_fit(summary, diagnostics)
        if isinstance(summary, Fit)
        else _groups(summary, diagnostics)
    )
    return [*body, *_remarks("Findings", findings_of(summary)), *notes_part(summary.notes)]


def notes_part(notes: Sequence[str]) -> Page:
    return _remarks("Notes", [Remark("", note) for note in notes])


def warnings_part(warnings: Sequence[str]) -> Page:
    return _remarks("Warnings", [Remark("", warning, "warn") for warning in warnings])


def _remarks(title: str, items: list[Remark]) -> Page:
    return [Remarks(title, items)] if items else []


def findings_of(summary: Summary) -> list[Remark]:
    """With many groups, the first few of each kind are given in full."""
    by_tag: dict[str, list[tuple[str | None, str]]] = {}
    for label, fit in each_fit(summary):
        found = (
            [("failed", fit.error)]
            if isinstance(fit, FailedGroup)
            else [(f.code, f.message) for f in fit.findings]
        )
        for tag, message in found:
            by_tag.setdefault(tag, []).append((label, message))
    remarks = []
    for tag, found_in in by_tag.items():
        shown, rest = found_in[:GROUPS_WITH_FULL_FINDINGS], found_in[GROUPS_WITH_FULL_FINDINGS:]
        if isinstance(summary, Fit):
            shown, rest = found_in, []
        texts = [message if label is None else f"{label}: {message}" for label, message in shown]
        if rest:
            texts.append(f"Also {listed([str(label) for label, _ in rest])}. See --format json.")
        remarks += [Remark(tag, text, "fail" if tag == "failed" else "warn") for text in texts]
    return remarks


def equation(fit: Fit) -> str:
    """With more digits where the terms nearly cancel, as they do for timestamps."""
    terms = [(each.term, each.estimate) for each in fit.coefficients if each.estimate is not None]
    offset, rmse = abs(dict(terms).get(INTERCEPT, 0)), fit.metrics["rmse"]
    digits = min(15, max(6, 3 + int(math.log10(min(1e20, 1 + offset / rmse))))) if rmse else 15
    pieces = [
        f"{'-' if value < 0 else '+'} {number(abs(value), digits)}"
        + ("" if term == INTERCEPT else f" × {term}")
        for term, value in terms[:EQUATION_TERMS]
    ]
    if len(terms) > EQUATION_TERMS:
        pieces.append(f"+ {counted(len(terms) - EQUATION_TERMS, 'more term')}")
    right = " ".join(pieces)
    return f"{fit.target} = {'-' * right.startswith('-')}{right[2:]}"


def _one_fit(fit: Fit, diagnostics: bool) -> Page:
    rows, share = fit.coefficients, f"{fit.method.level * 100:g}%"
    columns = [
        Column("Term", [each.term for each in rows], numeric=False),
        Column("Estimate", [figure(each.estimate) for each in rows]),
        Column("Std. error", [figure(each.std_error, 4) for each in rows]),
        Column("t", [figure(each.t, 4) for each in rows]),
        Column("p", [probability(each.p) for each in rows]),
        Column(
            f"{share} low",
            [figure(each.ci_low, _interval_digits(each.ci_low, each.ci_high)) for each in rows],
        ),
        Column(
            f"{share} high",
            [figure(each.ci_high, _interval_digits(each.ci_low, each.ci_high)) for each in rows],
        ),
        *[Column("VIF", [figure(each.vif, 3) for each in rows])] * diagnostics,
    ]
    if all(each.std_error is None for each in rows):
        columns = columns[:2] + columns[7:]
    page: Page = [Paragraph(equation(fit), "strong"), Table("Coefficients", columns)]
    if tests := fit.joint_tests:
        joint = [
            Column("Term", [each.term for each in tests], numeric=False),
            Column("F", [figure(each.f, 4) for each in tests]),
            Column("df", [figure(each.df) for each in tests]),
            Column("p", [probability(each.p) for each in tests]),
        ]
        page.append(Table("Joint tests", joint))
    page.append(_metrics(fit))
    if diagnostics:
        values = [_diagnostic(name, fit) for name in DIAGNOSTICS]
        names, meanings = map(list, zip(*DIAGNOSTICS.values(), strict=True))
        tests_table = [
            Column("Test", names, False),
            Column("Value", values),
            Column("", meanings, False),
        ]
        page.append(Table("Diagnostics", tests_table))
    return [*page, _method(fit.rows, [fit])]


def _interval_digits(low: float | None, high: float | None) -> int:
    """Enough to tell the two ends apart."""
    if low is None or high is None or not 0 < high - low < math.inf:
        return 5
    return min(17, max(5, 3 + int(math.log10(max(abs(low), abs(high)) / (high - low)))))


def _diagnostic(name: str, fit: Fit) -> str:
    value = fit.diagnostics[name]
    return probability(value) if name.endswith("_p") else figure(value, 4)


def _label(name: str, intercept: bool) -> str:
    return LABELS[name] + " (uncentred)" * (name.endswith("r2") and not intercept)


def _metrics(fit: Fit) -> Table:
    metrics = fit.metrics
    names = [name for name in LABELS if name != "r" or metrics["r"] is not None]
    remarks = {"residual_sd": f"{figure(metrics['df'])} df"}
    if metrics["f_p"] is not None:
        remarks["f"] = f"p = {probability(metrics['f_p'])}".replace("= <", "< ")
    if r := metrics["r"]:
        strength = "strong" if abs(r) >= 0.7 else "moderate" if abs(r) >= 0.3 else "weak"
        remarks["r"] = f"{strength}, {'positive' if r > 0 else 'negative'}"
    columns = [
        Column("Metric", [_label(name, fit.method.intercept) for name in names], numeric=False),
        Column(
            "Training" if fit.validation else "Value", [figure(metrics[name]) for name in names]
        ),
    ]
    if held := fit.validation:
        cells = [figure(getattr(held, name)) if name in ERRORS else "" for name in names]
        columns.append(Column(_validation_name(held), cells))
    return Table(
        "Metrics", [*columns, Column("", [remarks.get(name, "") for name in names], False)]
    )


def _validation_name(validated: Validated) -> str:
    return {"holdout": "Held out", "loo": "Leave-one-out"}.get(validated.method, validated.method)


def rows_text(rows: RowCounts) -> str:
    causes = listed([f"{name}: {count:,}" for name, count in rows.dropped_by.items()], last="and")
    held = f"{rows.held_out:,} held out, " * bool(rows.held_out)
    return (
        f"{rows.read:,} read, {rows.used:,} used, {held}{rows.dropped:,} dropped"
        + f" ({causes})" * bool(causes)
    )


def _method(rows: RowCounts, fits: list[Fit]) -> Remarks:
    method, descent = fits[0].method, fits[0].descent
    rates = sorted({each.descent.learning_rate for each in fits})
    rate = " to ".join(dict.fromkeys([number(rates[0]), number(rates[-1])]))
    ended = "converged" if all(each.descent.converged for each in fits) else "not converged"
    epochs = counted(descent.epochs, "epoch")
    items = [
        Remark("Rows", rows_text(rows)),
        Remark(
            "Descent",
            f"{ended} after {epochs} (scale {descent.scale}, rate {rate})",
        ),
    ]
    if method.weights:
        items.append(Remark("Weights", method.weights))
    if method.se != "classic":
        items.append(Remark("Errors", _errors_text(method, alone=len(fits) == 1)))
    return Remarks("", items)


def _errors_text(method: Method, alone: bool) -> str:
    if method.se == "cluster":
        return (
            f"clustered by {method.cluster}"
            + f", {counted(method.clusters or 0, 'cluster')}" * alone
        )
    if method.se == "hac":
        return "Newey-West" + f", {counted(method.lags or 0, 'lag')}" * alone
    return f"robust, {method.se.upper()}"


def _groups(summary: GroupedFit, diagnostics: bool) -> Page:
    labels, fits = zip(*each_fit(summary), strict=True)
    good = [fit for _, fit in good_fits(summary)]
    estimates = [{c.term: c.estimate for c in getattr(fit, "coefficients", ())} for fit in fits]
    terms = dict.fromkeys(term for each in estimates for term in each)

    def column(heading: str, cells: Sequence[str]) -> Column:
        """From a cell for each group that was fitted."""
        rest = iter(cells)
        return Column(heading, [next(rest) if isinstance(fit, Fit) else UNDEFINED for fit in fits])

    columns = [
        Column(summary.by, [*map(str, labels)], numeric=False),
        Column("Rows", [figure(fit.rows.used) for fit in fits]),
        *(Column(term, [figure(each.get(term)) for each in estimates]) for term in terms),
    ]
    for name in ("r2", "rmse") if good else ():
        heading = _label(name, good[0].method.intercept)
        columns.append(column(heading, [figure(fit.metrics[name], 4) for fit in good]))
    if good and (held := good[0].validation):
        cells = [figure(getattr(fit.validation, "rmse", None), 4) for fit in good]
        columns.append(column(f"{_validation_name(held)} RMSE", cells))
    for name, (heading, _) in DIAGNOSTICS.items() if diagnostics else ():
        columns.append(column(heading, [_diagnostic(name, fit) for fit in good]))
    flags = [
        ", ".join(dict.fromkeys(f.code for f in fit.findings)) if isinstance(fit, Fit) else "failed"
        for fit in fits
    ]
    if any(flags):
        columns.append(Column("Findings", flags, numeric=False))
    return [
        Paragraph(f"{summary.target} by {summary.by}: {counted(len(fits), 'group')}", "strong"),
        Table("Coefficients", columns),
        *([_method(summary.rows, good)] if good else []),
    ]


def score_page(score: Score) -> Page:
    columns = [
        Column("Metric", [_label(name, score.intercept) for name in ERRORS], numeric=False),
        Column("Value", [figure(score.metrics[name]) for name in ERRORS]),
    ]
    rows = Remarks("", [Remark("Rows", rows_text(score.rows))])
    return [Table(f"Score for {score.target}", columns), rows, *notes_part(score.notes)]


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
        *_remarks("Details", details),
        *notes_part(result.notes),
    ]


def columns_page(facts: FileFacts) -> Page:
    header = "no header" if facts.header_line is None else f"header on line {facts.header_line}"
    size = f"{counted(facts.rows, 'row')}, {counted(len(facts.columns), 'column')}"
    columns = [
        Column("Column", [each.name for each in facts.columns], numeric=False),
        Column(
            "Kind",
            [each.kind + f" ({each.unit})" * bool(each.unit) for each in facts.columns],
            False,
        ),
        Column("Gaps", [figure(each.gaps) for each in facts.columns]),
        Column("Values", [_values_text(each) for each in facts.columns], numeric=False),
    ]
    bad = [
        Remark("", f"{quoted(c.name)}, {c.first_bad_cell}", "warn")
        for c in facts.columns
        if c.first_bad_cell
    ]
    return [
        Paragraph(
            f"{facts.file}: {size}, {header}, separated by {separator_name(facts.separator)}",
            "strong",
        ),
        Table("Columns", columns),
        *_remarks("First bad cells", bad),
        *notes_part(facts.notes),
    ]


def _values_text(column: ColumnFacts) -> str:
    if column.commonest:
        count = "many levels" if column.distinct is None else counted(column.distinct, "level")
        commonest = [
            f"{quoted(level[:24] + '...' * (len(level) > 24))} {n:,}"
            for level, n in column.commonest.items()
        ]
        return f"{count}: {', '.join(commonest)}"
    if column.min is None or column.max is None:
        return ""
    if column.kind == "date":
        return f"{date_text(column.min)} to {date_text(column.max)}"
    return f"{number(column.min, 10)} to {number(column.max, 10)}, mean {number(column.mean)}"
