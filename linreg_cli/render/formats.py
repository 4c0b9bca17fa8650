"""Results for programs: JSON, CSV and JUnit XML."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

import orjson

from linreg_cli.group_labels import group_levels
from linreg_cli.model.fit_run import History
from linreg_cli.reading.cells.numbers import numeral
from linreg_cli.reading.cells.shapes import shape_of
from linreg_cli.render.pages.check import COMPARED, subject
from linreg_cli.results import (
    AnovaRow,
    CheckResult,
    Coefficient,
    FileFacts,
    Fit,
    GroupedFit,
    HypothesisTest,
    Score,
    Summary,
    by_columns,
    good_fits,
)
from linreg_cli.wording import printable, quoted

CsvContent = tuple[list[str], Iterable[list[Any]]]  # a header, and the rows
TABLES: dict[str, Any] = {"coefficients": Coefficient, "tests": HypothesisTest, "anova": AnovaRow}
GROUPS_AT_ONCE = 200
BEYOND_ASCII = re.compile(rb"[\x7f-\xff]+")
FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")


def as_json(result: object) -> bytes:
    text = orjson.dumps(result, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    return text if text.isascii() else BEYOND_ASCII.sub(_json_escape, text)


def json_pieces(result: object) -> Iterator[bytes]:
    """`as_json`, a few groups at a time: the text of them all may take hundreds of MB."""
    if not isinstance(result, GroupedFit):
        yield as_json(result)
        return
    opening, closing = b'\n  "groups": [', b"\n  ]"  # no string holds a bare line feed
    before, after = as_json(replace(result, groups=[])).split(opening + b"]")
    for start in range(0, len(result.groups), GROUPS_AT_ONCE):
        text = as_json({"groups": result.groups[start : start + GROUPS_AT_ONCE]})
        yield b"," if start else before + opening
        yield text[len(b"{" + opening) : text.rindex(closing)]
    yield closing + after


def _json_escape(match: re.Match[bytes]) -> bytes:
    """So that JSON is the same in every encoding, and holds no control code."""
    units = match[0].decode().encode("utf-16-be").hex()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4)).encode()


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run it. A number is left alone, and so is a lone dash."""
    if not FORMULA.match(cell) or cell.strip() in ("", "-"):
        return False
    found = numeral(shape_of(cell))
    if found is None:
        return True
    unit = found.unit(cell)
    return unit[:1].isalpha() and f" {unit}" not in cell  # -5 kg is a number; -5kg is in doubt


def csv_line(cells: Iterable[object], sep: str = ",", verbatim: bool = False) -> str:
    texts = []
    for cell in cells:
        text = "" if cell is None else str(cell)
        if isinstance(cell, str):
            text = f"'{text}" if not verbatim and is_formula(text) else text
            if sep in text or '"' in text or "\n" in text or "\r" in text:
                text = '"' + text.replace('"', '""') + '"'
        texts.append(text)
    return sep.join(texts)


def as_csv(
    header: Sequence[str], rows: Iterable[Sequence[object]], verbatim: bool = False
) -> Iterator[str]:
    yield csv_line(header, verbatim=verbatim) + "\n"
    for row in rows:
        yield csv_line(row, verbatim=verbatim) + "\n"


def beside(existing: Sequence[str], added: Sequence[str]) -> list[str]:
    """The added columns' names, each with a number if that name is taken."""
    taken, names = {name.casefold() for name in existing}, []
    for name in added:
        tries = (name if count == 1 else f"{name}_{count}" for count in range(1, len(taken) + 3))
        names.append(next(each for each in tries if each.casefold() not in taken))
        taken.add(names[-1].casefold())
    return names


def renamings(usual: Sequence[str], names: Sequence[str]) -> list[str]:
    """A warning for each name that `beside` changed."""
    return [
        f"The data has a column {quoted(wanted)}, so the new one is called {quoted(name)}."
        for wanted, name in zip(usual, names, strict=True)
        if name != wanted
    ]


def coefficient_rows(summary: Summary) -> CsvContent:
    return table_rows(summary, "coefficients")


def table_rows(summary: Summary, table: str) -> CsvContent:
    """One of a fit's TABLES."""
    header = [each.name for each in fields(TABLES[table])]
    return _by_group(summary, header, lambda fit: map(vars, getattr(fit, table)))


def fit_rows(summary: Summary) -> CsvContent:
    """The coefficients, and below them any tests, with a column that says which each row is."""
    if not any(fit.tests or fit.anova for _, fit in good_fits(summary)):
        return coefficient_rows(summary)

    def records(fit: Fit) -> Iterator[dict[str, Any]]:
        yield from ({"kind": "coefficient", **vars(each)} for each in fit.coefficients)
        yield from ({"kind": "test", "term": each.test, **vars(each)} for each in fit.tests)
        yield from ({"kind": "anova", **vars(each)} for each in fit.anova)

    header = [*(each.name for each in fields(Coefficient)), "kind", "ss", "df", "f", "note"]
    return _by_group(summary, header, records)


def _by_group(
    summary: Summary, header: list[str], records: Callable[[Fit], Iterable[dict[str, Any]]]
) -> CsvContent:
    by = beside(header, by_columns(summary))
    groups = ((group_levels(label or "", len(by)), fit) for label, fit in good_fits(summary))
    rows = ([*group, *map(each.get, header)] for group, fit in groups for each in records(fit))
    return by + header, rows


def score_rows(score: Score) -> CsvContent:
    return ["rows", *score.metrics], [[score.rows.used, *score.metrics.values()]]


def check_rows(result: CheckResult) -> CsvContent:
    keys = ["check", "status", "value", "message", "kind", *COMPARED]
    rows = [[subject(each), *(getattr(each, key) for key in keys)] for each in result.checks]
    return ["for", *keys], rows


def column_rows(facts: FileFacts) -> CsvContent:
    header = ["name", "kind", "unit", "gaps", "min", "max", "mean", "distinct", "first_bad_cell"]
    return header, [[getattr(column, name) for name in header] for column in facts.columns]


def history_csv(history: History, verbatim: bool) -> Iterator[str]:
    before = ["learning_rate"] if history.race else []
    after = [] if history.trace.val_mse is None else ["val_mse"]
    own = [*before, "epoch", "mse", *after]
    by = beside([*own, *history.terms], history.by)
    header = [*before, *by, "epoch", "mse", *beside(own, history.terms), *after]
    runs = [([rate], trace) for rate, trace in history.race] or [([], history.trace)]
    rows = (
        [
            *rate,
            *group_levels(group, len(by)),
            epoch,
            *(value if math.isfinite(value) else None for value in row.tolist()),
        ]
        for rate, trace in runs
        for at, group in enumerate(history.groups)
        for epoch, row in enumerate(trace.table_of(at))
    )
    return as_csv(header, rows, verbatim)


def as_junit(result: CheckResult) -> bytes:
    from xml.etree import ElementTree

    failures = sum(each.status == "fail" for each in result.checks)
    counts = {
        "name": "linreg check",
        "tests": str(len(result.checks)),
        "failures": str(failures),
        "errors": "0",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts)
    for each in result.checks:
        names = {"classname": printable(subject(each) or "linreg"), "name": printable(each.check)}
        case = ElementTree.SubElement(suite, "testcase", names)
        value = "undefined" if each.value is None else each.value
        figures = f"the value is {value}"
        if each.kind:
            known = [key for key in COMPARED if getattr(each, key) is not None]
            figures = ", ".join(f"{key} {getattr(each, key)}" for key in known) or each.check
        said = printable(f"{each.status}: {figures}. {each.message or ''}".strip())
        tag, attributes = (
            ("failure", {"message": said}) if each.status == "fail" else ("system-out", {})
        )
        ElementTree.SubElement(case, tag, attributes).text = said
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
