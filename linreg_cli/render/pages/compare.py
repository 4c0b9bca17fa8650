"""Fits side by side, as a paper sets them: a column each, with errors below the estimates."""

from collections.abc import Callable
from typing import Any

from linreg_cli.render.document import Page, PageColumn, PageTable, Paragraph, figure
from linreg_cli.render.formats import CsvContent, beside
from linreg_cli.render.pages.hypotheses import f_columns
from linreg_cli.render.pages.parts import LABELS, notes_part
from linreg_cli.render.pages.penalty import penalty_text
from linreg_cli.results import Coefficient, Comparison, Fit, NestedTest

METRICS = ("r2", "adj_r2", "within_r2", "residual_sd", "aic", "bic")
STARS = {"***": 0.001, "**": 0.01, "*": 0.05}
# How each fit was made. A row is shown if any fit has something in it.
FACTS: dict[str, Callable[[Fit], str | None]] = {
    "Target": lambda fit: fit.target,
    "Absorbed": lambda fit: ", ".join(each.column for each in fit.method.absorbed),
    "Weights": lambda fit: fit.method.weights,
    "Loss": lambda fit: "Huber" if fit.huber else None,
    "Penalty": lambda fit: penalty_text(fit.penalty) if fit.penalty else None,
    "Errors": lambda fit: "withheld" if fit.penalty else _errors(_kind(fit)),
    "Clusters": lambda fit: fit.method.cluster,
}


def compare_page(comparison: Comparison) -> Page:
    fits, rows = comparison.models, []
    for term, found in _terms(comparison).items():
        rows.append([term, *map(_estimate, found)])
        rows.append(["", *map(_error, found)])
    rows.append([""] * (len(fits) + 1))
    rows += _facts(comparison, blank="")
    rows.append(["Rows", *(figure(fit.rows.used) for fit in fits)])
    for name in _metrics(comparison):
        digits = 6 if name in ("aic", "bic") else 4
        rows.append([LABELS[name], *(figure(fit.metrics.get(name), digits) for fit in fits)])
    labels, *cells = map(list, zip(*rows, strict=True))
    columns = [PageColumn(fit.name, own) for fit, own in zip(fits, cells, strict=True)]
    legend = ", ".join(f"{stars} p < {limit}" for stars, limit in reversed(STARS.items()))
    return [
        PageTable("Fits", [PageColumn("Term", labels, numeric=False), *columns]),
        Paragraph(f"Standard errors in brackets. {legend}.", "quiet"),
        *_nested_part(comparison.nested),
        *notes_part(comparison.notes),
    ]


def compare_rows(comparison: Comparison) -> CsvContent:
    """At full precision. A nested test stands in the larger fit's column."""
    fits = comparison.models
    rows: list[list[Any]] = [
        [term, name, *(getattr(each, name, None) for each in found)]
        for term, found in _terms(comparison).items()
        for name in ("estimate", "std_error", "p")
    ]
    rows += [[None, label.lower(), *cells] for label, *cells in _facts(comparison, blank=None)]
    rows.append([None, "rows", *(fit.rows.used for fit in fits)])
    rows += [
        [None, name, *(fit.metrics.get(name) for fit in fits)] for name in _metrics(comparison)
    ]
    for smaller in dict.fromkeys(test.smaller for test in comparison.nested):
        tests = {test.larger: test for test in comparison.nested if test.smaller == smaller}
        rows += [
            [smaller, f"nested_{name}", *(getattr(tests.get(fit.name), name, None) for fit in fits)]
            for name in ("f", "df", "p")
        ]
    header = ["term", "statistic"]
    return [*header, *beside(header, [fit.name for fit in fits])], rows


def _terms(comparison: Comparison) -> dict[str, list[Coefficient | None]]:
    by_term = [{each.term: each for each in fit.coefficients} for fit in comparison.models]
    return {term: [each.get(term) for each in by_term] for own in by_term for term in own}


def _metrics(comparison: Comparison) -> list[str]:
    return [name for name in METRICS if any(name in fit.metrics for fit in comparison.models)]


def _facts(comparison: Comparison, blank: str | None) -> list[list[Any]]:
    rows = {label: [fact(fit) for fit in comparison.models] for label, fact in FACTS.items()}
    return [[label, *(cell or blank for cell in row)] for label, row in rows.items() if any(row)]


def _estimate(coefficient: Coefficient | None) -> str:
    if coefficient is None:
        return ""
    p = 1 if coefficient.p is None else coefficient.p
    stars = next((stars for stars, limit in STARS.items() if p < limit), "")
    return figure(coefficient.estimate, 4) + stars


def _error(coefficient: Coefficient | None) -> str:
    if coefficient is None or coefficient.std_error is None:
        return ""
    return f"({figure(coefficient.std_error, 4)})"


def _kind(fit: Fit) -> str:
    return "huber" if fit.huber else fit.method.se


def _errors(kind: str) -> str:
    return {"classic": kind, "cluster": "clustered", "hac": "Newey-West", "huber": "Huber"}.get(
        kind, kind.upper()
    )


def _nested_part(tests: list[NestedTest]) -> Page:
    columns = [
        PageColumn("Smaller", [each.smaller for each in tests], numeric=False),
        PageColumn("Larger", [each.larger for each in tests], numeric=False),
        *f_columns(tests),
        PageColumn("Errors", [_errors(each.se) for each in tests], numeric=False),
    ]
    return [PageTable("Nested fits", columns, labels=2)] if tests else []
