"""The answer first: what goes with the target, how well it is predicted, and what to doubt."""

from linreg_cli.explaining.links import Link, link_of
from linreg_cli.explaining.predictors import predictors_of
from linreg_cli.model.model import Model
from linreg_cli.render.document import Page, Paragraph, Remark, Remarks
from linreg_cli.render.explanation.accuracy import SEEN_ROWS, accuracy_clause, unseen_figures
from linreg_cli.render.explanation.amounts import Target, target_of
from linreg_cli.render.explanation.links import in_group, limits_of, link_sentences
from linreg_cli.render.explanation.trust import trust_remarks
from linreg_cli.results import Fit, GroupedFit, good_fits
from linreg_cli.wording import listed, printable

MOST_PREDICTORS, MOST_PREDICTORS_OF_GROUPS, MOST_GROUPS = 8, 4, 8
UNFINISHED = "The fitting stopped before it reached the best line{}. Do not rely on these figures."


def explanation_page(model: Model) -> Page:
    summary, fits = model.summary, good_fits(model.summary)
    if not fits:
        return []
    by_size = sorted(range(len(fits)), key=lambda at: -fits[at][1].rows.used)
    shown = sorted(by_size[:MOST_GROUPS])
    targets = {at: target_of(model, at, fits[at][1]) for at in shown}
    labels = {at: fits[at][0] for at in shown}
    accuracy = [in_group(accuracy_clause(fits[at][1], targets[at]), labels[at]) for at in shown]
    page: Page = []
    if stopped := [str(label) for label, fit in fits if not fit.descent.converged]:
        where = f" for {listed(stopped, 5)}" if isinstance(summary, GroupedFit) else ""
        page.append(Paragraph(UNFINISHED.format(where), "fail"))
    if len(fits) > len(shown):
        text = (
            f"These are the {len(shown)} largest of {len(fits):,} groups. The table has them all."
        )
        page.append(Paragraph(text))
    page += _links_part(model, targets, labels, fits[0][1])
    page.append(Remarks("How well it predicts", [Remark("", text) for text in accuracy]))
    if not any(unseen_figures(fits[at][1]) for at in shown):
        page.append(Paragraph(SEEN_ROWS, "quiet"))
    return [*page, Remarks("Whether to trust it", trust_remarks(summary))]


def _links_part(
    model: Model, targets: dict[int, Target], labels: dict[int, str | None], first: Fit
) -> Page:
    """The clearest predictors come first. With groups, each has a list of its own."""
    by_predictor = [
        {at: link_of(model, at, predictor) for at in targets} for predictor in predictors_of(model)
    ]
    by_predictor.sort(key=lambda links: -max(map(_clarity, links.values())))
    is_grouped = isinstance(model.summary, GroupedFit)
    most = MOST_PREDICTORS_OF_GROUPS if is_grouped else MOST_PREDICTORS
    lead = next(iter(targets))
    title = f"What goes with {targets[lead].name}"
    lists: dict[str, list[str]] = {}
    limits = []
    for links in by_predictor[:most]:
        heading = title
        if isinstance(model.summary, GroupedFit):
            heading = f"{title} in each {model.summary.by}: {links[lead].predictor.name}"
        for at, link in links.items():
            said = link_sentences(model, link, targets[at], labels[at])
            lists.setdefault(heading, []).extend(said)
            limits += limits_of(link)
    if rest := by_predictor[most:]:
        lists.setdefault("Other predictors" if is_grouped else title, []).extend(_others(rest))
    if not lists:
        return [Remarks(printable(title), [Remark("", "The model has no predictors.")])]
    notes = [*_how_to_read(first, several=len(by_predictor) > 1), *dict.fromkeys(limits)]
    if model.made_columns is None and len(model.predictors) > 1:
        notes.append("No figure holds for a column whose square or product is another.")
    return [
        *(
            Remarks(printable(heading), [Remark("", text) for text in texts])
            for heading, texts in lists.items()
        ),
        Paragraph(" ".join(notes), "quiet"),
    ]


def _clarity(link: Link) -> float:
    """Over 1 where an interval is clear of zero. With no intervals, the link's size stands in."""
    if not link.differences and not link.is_constant:
        return 1
    ratios = [abs(each.estimate) / each.margin for each in link.differences if each.margin > 0]
    return max(ratios, default=link.size)


def _others(rest: list[dict[int, Link]]) -> list[str]:
    kinds: dict[str, list[str]] = {}
    for links in rest:
        differences = [each for link in links.values() for each in link.differences]
        kind = "Also in the model, and in the table"
        if differences and all(each.is_unclear for each in differences):
            kind = "No clear link"
        elif differences and not any(each.estimate for each in differences):
            kind = "Left out by the penalty"
        kinds.setdefault(kind, []).append(next(iter(links.values())).predictor.name)
    return [f"{kind}: {listed(names)}." for kind, names in kinds.items()]


def _how_to_read(fit: Fit, several: bool) -> list[str]:
    method = fit.method
    said = ["These are typical differences in the data, and do not show what causes what."]
    if several:
        said.append("Each compares rows that are alike in the other predictors.")
    if method.absorbed:
        columns = listed([each.column for each in method.absorbed])
        said.append(f"All steady differences by {columns} are allowed for.")
    if method.where:
        said.append(f"They are for the rows where {method.where} only.")
    if method.weights:
        said.append(f"Rows are weighted by {method.weights}.")
    if fit.huber:
        said.append("Rows that lie far from the rest count for less.")
    if fit.penalty:
        said.append(
            "A penalty shrinks the figures to steady the predictions, so they have no ranges."
        )
    elif any(each.ci_low is not None for each in fit.coefficients):
        said.append(f"Ranges are {method.level * 100:g}% confidence intervals.")
    return said
