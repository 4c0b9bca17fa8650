"""The report: one HTML page that needs nothing from outside."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

from linreg_cli.render.document import Page, Paragraph, Remark, Remarks
from linreg_cli.render.html import templates
from linreg_cli.render.pages.check import check_page
from linreg_cli.render.pages.fit import findings_of, fit_page
from linreg_cli.render.pages.parts import rows_text, warnings_part
from linreg_cli.render.pictures.chart import Chart, sentences
from linreg_cli.render.pictures.figure import chart_svg
from linreg_cli.render.pictures.panels import caption, charts_of, chosen_panels, headline
from linreg_cli.results import CheckResult
from linreg_cli.scenes.scene import Scene
from linreg_cli.version import __version__
from linreg_cli.wording import listed


@dataclass(frozen=True)
class Picture:
    address: str
    description: str


@dataclass(frozen=True)
class Section:
    """One fit: what to know first, then the pictures, then the tables."""

    title: str
    lead: Page
    pictures: list[Picture]
    caption: str
    details: Page


def report_html(
    scenes: Sequence[Scene], panels: Sequence[str], command: str, checked: CheckResult | None
) -> str:
    sections = [_section(scene, panels, with_notes=checked is None) for scene in scenes]
    verdicts, title = [], sections[0].title if sections else ""
    if checked:
        verdicts = check_page(checked) + warnings_part(checked.warnings)
        title = "Checks passed" if checked.passed else "Checks failed"
    return (
        templates()
        .get_template("report.html")
        .render(
            title=title, verdicts=verdicts, sections=sections, command=command, version=__version__
        )
    )


def _section(scene: Scene, asked: Sequence[str], with_notes: bool) -> Section:
    """A check's notes and warnings stand with its verdicts instead."""
    summary, panels = scene.summary, chosen_panels(scene, asked)
    source = Remark("Data", listed(scene.files))
    details: Page = []
    if summary is None:
        read = Remarks("", [source, Remark("Rows", rows_text(scene.counts))])
        lead: Page = [Paragraph(str(scene.failure), "fail"), read]
    else:
        equation, *rest = fit_page(summary, diagnostics=True)
        method, *remarks = [part for part in rest if isinstance(part, Remarks)]
        details = [part for part in rest if not isinstance(part, Remarks)]
        lead = [equation, Remarks("", [source, *method.items])]
        if not findings_of(summary):
            lead.append(Remarks("Findings", [Remark("", "None.")]))
        lead += [part for part in remarks if with_notes or part.title != "Notes"]
        lead += warnings_part(summary.warnings if with_notes else ())
    return Section(
        title=f"{scene.name}: {headline(scene)}" if scene.name else headline(scene),
        lead=lead,
        pictures=[_picture(chart) for chart in charts_of(scene, panels)],
        caption=caption(scene, asked, panels),
        details=details,
    )


def _picture(chart: Chart) -> Picture:
    """As an image, an SVG can run nothing, and its ids cannot clash with another's."""
    return Picture(
        f"data:image/svg+xml;base64,{base64.b64encode(chart_svg(chart)).decode()}",
        sentences(f"{chart.title}: {chart.subject}.", chart.note),
    )
