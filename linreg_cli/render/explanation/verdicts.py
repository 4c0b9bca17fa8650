"""The checks that did not pass, for a reader who did not write them."""

from linreg_cli.gate.quantities import parse_condition
from linreg_cli.render.document import Page, Remark, Tone
from linreg_cli.render.explanation.trust import MEANINGS
from linreg_cli.render.pages.check import headline_of, subject
from linreg_cli.render.pages.parts import remarks_part
from linreg_cli.results import CheckResult, Verdict
from linreg_cli.terms.tree import Quantity
from linreg_cli.wording import listed, number

OF_THE_RUN = {
    "the check can run": "the check could not be run",
    "the group can be fitted": "no fit could be made",
    "descent converged": MEANINGS["not_converged"],
}
CHANGES = {
    "drift": "the fit has moved away from the saved model",
    "scatter": "the size of the model's misses has changed since it was saved",
    "wild": "some rows are wilder than those that the saved model was fitted to",
    "values": "the data's values are unlike those that the saved model was fitted to",
    "dropped": "more of the rows are unusable than when the model was saved",
    "levels": "the mix of a category's levels has changed since the model was saved",
    "groups": "the mix of groups has changed since the model was saved",
    "few-rows": "there are too few rows to compare with the saved model",
}
QUANTITIES = {
    "r2": "the share of the variation that the model accounts for",
    "rmse": "the model's typical miss",
    "mae": "the model's average miss",
    "val_r2": "the share of the variation that the model accounts for on unseen rows",
    "val_rmse": "the model's typical miss on unseen rows",
    "val_mae": "the model's average miss on unseen rows",
    "rows": "the number of rows used",
    "dropped": "the number of unusable rows",
    "dropped_share": "the share of the rows that are unusable",
    "coef": "the model's figure for {term}",
}
TAGS: dict[Tone, str] = {"fail": "Failed", "warn": "Warning"}


def verdicts_page(result: CheckResult) -> Page:
    """Failures come first. What holds for several groups is said once."""
    remarks = []
    for status, tag in TAGS.items():
        subjects: dict[str, list[str]] = {}
        for verdict in result.checks:
            if verdict.status == status:
                subjects.setdefault(_clause(verdict), []).append(subject(verdict))
        for clause, own in subjects.items():
            named = [*filter(None, dict.fromkeys(own))]
            text = f"for {listed(named, 5)}, {clause}" if named else clause
            remarks.append(Remark(tag, f"{text[0].upper()}{text[1:]}.", status))
    return [headline_of(result), *remarks_part("", remarks)]


def _clause(verdict: Verdict) -> str:
    if verdict.check in OF_THE_RUN:
        return OF_THE_RUN[verdict.check]
    if verdict.kind == "drift" and verdict.value is None:
        return "part of the fit cannot be compared with the saved model"
    if verdict.kind:
        return CHANGES[verdict.kind]
    if (code := verdict.check.removeprefix("no ")) in MEANINGS:
        return MEANINGS[code] if verdict.value else f"the fit could not be tested for {code}"
    first, *others = parse_condition(verdict.check).figures
    if verdict.value is None:
        return f"the rule {verdict.check} could not be tested"
    if others:
        return f"the rule {verdict.check} does not hold"
    what = "the value"
    if isinstance(first.expression, Quantity) and first.expression.name in QUANTITIES:
        what = QUANTITIES[first.expression.name].format(term=first.expression.term)
    return f"{what} is {number(verdict.value)}, which breaks the rule {verdict.check}"
