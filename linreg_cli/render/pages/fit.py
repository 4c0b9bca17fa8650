"""The page of a fit, or of a fit for each group."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from linreg_cli.render.bases import bases_note
from linreg_cli.render.document import (
    UNDEFINED,
    Page,
    PageColumn,
    PageTable,
    Paragraph,
    Remark,
    Remarks,
    figure,
    probability,
)
from linreg_cli.render.folding import Folded, crowded_terms, folded_table, names_of, without
from linreg_cli.render.pages.descent import manner, race_part
from linreg_cli.render.pages.huber import least_trusted_part, loss_remarks
from linreg_cli.render.pages.hypotheses import f_columns, tests_part
from linreg_cli.render.pages.parts import (
    LABELS,
    interval_columns,
    metric_label,
    notes_part,
    remarks_part,
    rows_text,
)
from linreg_cli.render.pages.penalty import penalty_cells, penalty_remarks
from linreg_cli.results import (
    ERRORS,
    FailedGroup,
    Fit,
    GroupedFit,
    Method,
    RowCounts,
    Summary,
    Validated,
    by_columns,
    each_fit,
    good_fits,
)
from linreg_cli.terms.columns import INTERCEPT
from linreg_cli.wording import counted, listed, number

EQUATION_TERMS = 12
ENCLOSED = re.compile(r"""\([^()]*\)|\[[^\[\]]*\]|"[^"]*"|'[^']*'|`[^`]*`""")
LOOSE = re.compile(r"[<>=]|\w[-+]\w|^not | (and|or|in) ")  # binds less tightly than a product
GROUPS_WITH_FULL_FINDINGS = 5
DIAGNOSTICS = {
    "reset_p": ("RESET p", "small if the line bends"),
    "breusch_pagan_p": ("Breusch-Pagan p", "small if the variance changes"),
    "jarque_bera_p": ("Jarque-Bera p", "small if residuals are not normal"),
    "durbin_watson": ("Durbin-Watson", "near 2 if rows are independent"),
    "max_cook": ("Largest Cook's D", "over 1 if one row moves the line far"),
}


def fit_page(summary: Summary, diagnostics: bool = False, to_unfold: str | None = None) -> Page:
    """Categories of many levels are folded if `to_unfold` says how to see them all."""
    folded = crowded_terms(summary) if to_unfold else {}
    if isinstance(summary, Fit):
        body = _one_fit(summary, diagnostics, folded)
    else:
        body = _groups(summary, diagnostics, folded)
    if folded:  # below the equation and the coefficients
        body[2:2] = [folded_table(summary, folded), Paragraph(str(to_unfold), "quiet")]
    body += race_part(summary)
    return [*body, *remarks_part("Findings", findings_of(summary)), *notes_part(summary.notes)]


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
            texts.append(
                f"Also {listed([str(label) for label, _ in rest])}. --format json has them all."
            )
        remarks += [Remark(tag, text, "fail" if tag == "failed" else "warn") for text in texts]
    return remarks


def equation(fit: Fit) -> str:
    """With more digits where the terms nearly cancel, as they do for timestamps."""
    terms = [(each.term, each.estimate) for each in fit.coefficients if each.estimate is not None]
    if fit.penalty:
        terms = [(term, value) for term, value in terms if value] or terms[:1]
    offset, rmse = abs(dict(terms).get(INTERCEPT, 0)), fit.metrics["rmse"]
    digits = min(15, max(6, 3 + int(math.log10(min(1e20, 1 + abs(offset / rmse)))))) if rmse else 15
    crowded = names_of(crowded_terms(fit))
    shown = [each for each in terms if each[0] not in crowded][:EQUATION_TERMS] or terms[:1]
    pieces = [
        f"{'-' if value < 0 else '+'} {number(abs(value), digits)}"
        + ("" if term == INTERCEPT else f" × {_as_factor(term)}")
        for term, value in shown
    ]
    if len(terms) > len(shown):
        pieces.append(f"+ {counted(len(terms) - len(shown), 'more term')}")
    if absorbed := [each.column for each in fit.method.absorbed]:
        pieces.append(f"+ effects of {listed(absorbed)}")
    right = " ".join(pieces)
    sign = "-" if right.startswith("-") else ""
    target = f"({fit.target})" if re.search("[<>=]", _outside_brackets(fit.target)) else fit.target
    return f"{target} = {sign}{right[2:]}"


def _as_factor(term: str) -> str:
    """Each comparison or sum in a coefficient's name is bracketed, to stand in a product."""
    outside = _outside_brackets(term)
    edges = [-1, *(colon.start() for colon in re.finditer(":", outside)), len(term)]
    parts = [slice(start + 1, end) for start, end in pairwise(edges)]
    return ":".join(f"({term[at]})" if LOOSE.search(outside[at]) else term[at] for at in parts)


def _outside_brackets(text: str) -> str:
    """With all that is bracketed or quoted blanked out."""
    found = 1
    while found:
        text, found = ENCLOSED.subn(lambda match: "_" * len(match[0]), text)
    return text


def _coefficients(fit: Fit, diagnostics: bool) -> PageTable:
    rows = fit.coefficients
    columns = [
        PageColumn("Term", [each.term for each in rows], numeric=False),
        PageColumn("Estimate", [figure(each.estimate) for each in rows]),
    ]
    if any(each.std_error is not None for each in rows):
        columns += [
            PageColumn("Std. error", [figure(each.std_error, 4) for each in rows]),
            PageColumn("t", [figure(each.t, 4) for each in rows]),
            PageColumn("p", [probability(each.p) for each in rows]),
            *interval_columns([(each.ci_low, each.ci_high) for each in rows], fit.method.level),
        ]
    if diagnostics:
        columns.append(PageColumn("VIF", [figure(each.vif, 3) for each in rows]))
    return PageTable("Coefficients", columns)


def _one_fit(fit: Fit, diagnostics: bool, folded: Folded) -> Page:
    shown = without(fit, folded)
    page: Page = [Paragraph(equation(fit), "strong"), _coefficients(shown, diagnostics)]
    page += map(Paragraph, bases_note(fit))
    if (tests := shown.joint_tests) and not fit.anova:  # which has them too
        terms = PageColumn("Term", [each.term for each in tests], numeric=False)
        page.append(PageTable("Joint tests", [terms, *f_columns(tests)]))
    page += [*tests_part(fit), _metrics(fit)]
    if diagnostics:
        values = [_diagnostic(name, fit) for name in DIAGNOSTICS]
        names, meanings = map(list, zip(*DIAGNOSTICS.values(), strict=True))
        tests_table = [
            PageColumn("Test", names, numeric=False),
            PageColumn("Value", values),
            PageColumn("", meanings, numeric=False),
        ]
        page.append(PageTable("Diagnostics", tests_table))
    return [*page, *least_trusted_part(fit), _method(fit.rows, [fit])]


def _diagnostic(name: str, fit: Fit) -> str:
    value = fit.diagnostics[name]
    return probability(value) if name.endswith("_p") else figure(value, 4)


def _metrics(fit: Fit) -> PageTable:
    metrics = fit.metrics
    names = [
        name for name in LABELS if name in metrics and (name != "r" or metrics["r"] is not None)
    ]
    remarks = {"residual_sd": f"{figure(metrics['df'])} df"}
    if fit.huber:
        names = [name for name in names if name not in ("adj_r2", "aic", "bic")]
        remarks["residual_sd"] = f"Huber's scale, {remarks['residual_sd']}"
        remarks["r2"] = "of all rows, wild ones too"
    if metrics["f_p"] is not None:
        remarks["f"] = f"p = {probability(metrics['f_p'])}".replace("= <", "< ")
    if r := metrics["r"]:
        strength = "strong" if abs(r) >= 0.7 else "moderate" if abs(r) >= 0.3 else "weak"
        remarks["r"] = f"{strength}, {'positive' if r > 0 else 'negative'}"
    columns = [
        PageColumn(
            "Metric", [metric_label(name, fit.method.intercept) for name in names], numeric=False
        ),
        PageColumn(
            "Training" if fit.validation else "Value", [figure(metrics[name]) for name in names]
        ),
    ]
    if held := fit.validation:
        cells = [figure(getattr(held, name)) if name in ERRORS else "" for name in names]
        columns.append(PageColumn(_validation_name(held), cells))
    return PageTable(
        "Metrics",
        [*columns, PageColumn("", [remarks.get(name, "") for name in names], numeric=False)],
    )


def _validation_name(validated: Validated) -> str:
    return {"holdout": "Held out", "loo": "Leave-one-out"}.get(validated.method, validated.method)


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
            f"{ended} after {epochs} (scale {descent.scale}, rate {rate}{manner(descent)})",
        ),
    ]
    if method.absorbed:
        items.append(Remark("Absorbed", _absorbed_text(method, alone=len(fits) == 1)))
        items.append(Remark("Untested", "outlying rows, curvature, unequal variance and row order"))
    if method.where:
        items.insert(0, Remark("Where", method.where))
    items += penalty_remarks(fits)
    items += loss_remarks(fits)
    if method.weights:
        items.append(Remark("Weights", method.weights))
    if method.se != "classic":
        items.append(Remark("Errors", _errors_text(method, alone=len(fits) == 1)))
    return Remarks("", items)


def _absorbed_text(method: Method, alone: bool) -> str:
    return ", ".join(
        f"{each.column} ({counted(each.levels, 'level')})" if alone else each.column
        for each in method.absorbed
    )


def _errors_text(method: Method, alone: bool) -> str:
    if method.se == "cluster":
        name, count = f"clustered by {method.cluster}", counted(method.clusters or 0, "cluster")
        if len(ways := method.clusters_by_column) > 1:
            name = f"clustered by {listed([*ways])}"
            count = f"{listed([f'{each:,}' for each in ways.values()])} clusters"
    elif method.se == "hac":
        name, count = "Newey-West", counted(method.lags or 0, "lag")
    else:
        return f"robust, {method.se.upper()}"
    return f"{name}, {count}" if alone else name  # each group has a count of its own


def _groups(summary: GroupedFit, diagnostics: bool, folded: Folded) -> Page:
    fits = [without(fit, folded) if isinstance(fit, Fit) else fit for fit in summary.groups]
    good = [fit for _, fit in good_fits(summary)]
    tables = [{c.term: c for c in getattr(fit, "coefficients", ())} for fit in fits]

    def column(heading: str, cells: Sequence[str]) -> PageColumn:
        """From a cell for each group that was fitted."""
        rest = iter(cells)
        return PageColumn(
            heading, [next(rest) if isinstance(fit, Fit) else UNDEFINED for fit in fits]
        )

    columns = [
        *(
            PageColumn(name, [fit.group[name] for fit in fits], numeric=False)
            for name in by_columns(summary)
        ),
        PageColumn("Rows", [figure(fit.rows.used) for fit in fits]),
    ]
    for term in dict.fromkeys(term for table in tables for term in table):
        found = [table.get(term) for table in tables]
        columns.append(PageColumn(term, [figure(each and each.estimate) for each in found]))
        errors = [each and each.std_error for each in found]
        if any(error is not None for error in errors):
            columns.append(PageColumn("± SE", [figure(error, 3) for error in errors]))
    columns += [column(heading, cells) for heading, cells in penalty_cells(good).items()]
    for name in ("r2", "rmse") if good else ():
        heading = metric_label(name, good[0].method.intercept)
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
        columns.append(PageColumn("Findings", flags, numeric=False))
    return [
        Paragraph(f"{summary.target} by {summary.by}: {counted(len(fits), 'group')}", "strong"),
        PageTable("Coefficients", columns),
        *map(Paragraph, bases_note(summary)),
        *tests_part(summary),
        *least_trusted_part(summary),
        *([_method(summary.rows, good)] if good else []),
    ]
