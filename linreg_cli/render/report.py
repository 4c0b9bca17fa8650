"""The report: one HTML page that needs nothing from outside."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from linreg_cli.explaining.predictors import predictors_of
from linreg_cli.render.document import Page, PageColumn, PageTable, Paragraph, Remark, Remarks
from linreg_cli.render.explanation.page import explanation_page
from linreg_cli.render.explanation.verdicts import verdicts_page
from linreg_cli.render.html import templates
from linreg_cli.render.pages.check import check_page
from linreg_cli.render.pages.fit import fit_page
from linreg_cli.render.pages.parts import rows_text, warnings_part
from linreg_cli.render.pictures.chart import Chart, sentences, short
from linreg_cli.render.pictures.figure import chart_svg
from linreg_cli.render.pictures.panels import (
    OF_DESCENT,
    caption,
    charts_of,
    chosen_panels,
    headline,
)
from linreg_cli.results import CheckResult, GroupedFit
from linreg_cli.scenes.scene import Scene
from linreg_cli.structs import struct
from linreg_cli.version import __version__
from linreg_cli.wording import counted, listed

MOST_COLUMNS = 8
NAMED_IN_HEADING = 3


@struct
class Picture:
    address: str
    description: str


@struct(kw_only=True)
class Section:
    """One fit, in the page's order: its last parts are for the person who ran it."""

    title: str
    source: str
    answer: Page
    pictures: list[Picture]
    caption: str
    tables: Page
    method: Page
    descent_pictures: list[Picture]


def report_html(
    scenes: Sequence[Scene],
    panels: Sequence[str],
    command: str,
    checked: CheckResult | None,
    title: str | None = None,
) -> str:
    sections = [_section(scene, panels, with_notes=checked is None) for scene in scenes]
    verdicts, advice, usual_title = [], [], sections[0].title if sections else ""
    if checked:
        verdicts = verdicts_page(checked)
        _headline, *in_full = check_page(checked)
        advice = in_full + warnings_part(checked.warnings)
        usual_title = "Checks passed" if checked.passed else "Checks failed"
    return (
        templates()
        .get_template("report.html")
        .render(
            title=title or usual_title,
            verdicts=verdicts,
            sections=sections,
            advice=_narrowed(advice),
            command=command,
            version=__version__,
        )
    )


def _section(scene: Scene, asked: Sequence[str], with_notes: bool) -> Section:
    """A check has notes and warnings of its own, which include its fits'."""
    summary, panels = scene.summary, chosen_panels(scene, asked)
    data, source = Remark("Data", listed(scene.files)), ""
    tables: Page = []
    if summary is None:
        answer: Page = [Paragraph(str(scene.failure), "fail")]
        method: Page = [Remarks("", [data, Remark("Rows", rows_text(scene.counts))])]
    else:
        source = f"From {counted(summary.rows.used, 'row')} of {listed(scene.files, 3)}."
        answer, page = explanation_page(scene.model()), fit_page(summary, diagnostics=True)
        first = next(at for at, part in enumerate(page) if isinstance(part, Remarks))
        tables, (how, *rest) = page[:first], page[first:]
        assert isinstance(how, Remarks)
        method = [Remarks("", [data, *how.items])]
        method += [part for part in rest if with_notes or getattr(part, "title", "") != "Notes"]
        if isinstance(summary, GroupedFit):
            method = [each for part in method for each in _by_finding(part)]
        method += warnings_part(summary.warnings if with_notes else ())
    last = [each for each in panels if each in OF_DESCENT and summary is not None]
    return Section(
        title=f"{scene.name}: {_heading(scene)}" if scene.name else _heading(scene),
        source=source,
        answer=answer,
        pictures=_pictures(scene, [each for each in panels if each not in last]),
        caption=caption(scene, asked, panels),
        tables=_narrowed(tables),
        method=method,
        descent_pictures=_pictures(scene, last),
    )


def _by_finding(part: Paragraph | PageTable | Remarks) -> Page:
    """Each kind is named once, above what it says of each group."""
    if not (isinstance(part, Remarks) and part.title == "Findings"):
        return [part]
    return [
        Remarks(f"Finding: {tag}", [Remark("", each.text) for each in items])
        for tag, items in groupby(part.items, key=lambda each: each.tag)
    ]


def _heading(scene: Scene) -> str:
    """A picture's headline counts terms, which says nothing to the report's reader."""
    if scene.axis or scene.summary is None:
        return headline(scene)
    names = [short(each.name) for each in predictors_of(scene.model())]
    if not names:
        return headline(scene)
    against = listed(names) if len(names) <= NAMED_IN_HEADING else counted(len(names), "predictor")
    by = f", by {short(scene.summary.by)}" if isinstance(scene.summary, GroupedFit) else ""
    return f"{short(scene.target)} against {against}{by}"


def _narrowed(page: Page) -> Page:
    return [
        each for part in page for each in (_split(part) if isinstance(part, PageTable) else [part])
    ]


def _split(table: PageTable) -> Page:
    """A table too wide for the page goes on below, with its rows' names again."""
    if len(table.columns) <= MOST_COLUMNS:
        return [table]
    labels = list(takewhile(lambda column: not column.numeric, table.columns))
    parts: list[list[PageColumn]] = []
    for column in table.columns[len(labels) :]:
        is_full = not parts or len(labels) + len(parts[-1]) >= MOST_COLUMNS - 1
        if is_full and column.heading != "± SE":  # an error stays by its estimate
            parts.append([])
        parts[-1].append(column)
    return [
        replace(table, title="" if at else table.title, columns=labels + part)
        for at, part in enumerate(parts)
    ]


def _pictures(scene: Scene, panels: Sequence[str]) -> list[Picture]:
    return [_picture(chart) for chart in charts_of(scene, panels)]


def _picture(chart: Chart) -> Picture:
    """As an image, an SVG can run nothing, and its ids cannot clash with another's."""
    return Picture(
        f"data:image/svg+xml;base64,{base64.b64encode(chart_svg(chart)).decode()}",
        sentences(f"{chart.title}: {chart.subject}.", chart.note),
    )
