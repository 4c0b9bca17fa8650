"""The findings for a reader who will not run the command: what each means for the answer."""

import re

from linreg_cli.render.document import Remark
from linreg_cli.results import FailedGroup, Fit, Summary, each_fit, good_fits
from linreg_cli.wording import counted, listed

MEANINGS = {
    "not_converged": "the fitting stopped short of the best line, so every figure may be off",
    "influential": "a few unusual rows sway the result; check them for mistakes",
    "sentinel": "a value that looks like a code for missing data was counted as a real number, "
    "so the figures may be far off",
    "aliased": "some terms only repeat others, so their separate links are unknown",
    "collinear": "some predictors move together so closely that their separate links are "
    "uncertain, though predictions suffer little",
    "curvature": "the data bends in a way that the model misses, so the figures are too high in "
    "some ranges and too low in others",
    "unequal_variance": "the model misses by more for some rows than for others, so the ranges "
    "may be too narrow or too wide",
    "autocorrelated": "the misses of neighbouring rows are related, so the ranges may be wrong, "
    "and are often too narrow",
}
FEW_SPARE_ROWS = 10  # beyond the coefficients; with fewer, only a gross fault is found
NEXT_SENTENCE = re.compile(r"(?<=\.) (?=[A-Z][a-z]* )")


def trust_remarks(summary: Summary) -> list[Remark]:
    fits, total = good_fits(summary), len(each_fit(summary))

    def doubt(clause: str, labels: list[str | None]) -> Remark:
        if isinstance(summary, Fit):
            return Remark("", f"{clause[0].upper()}{clause[1:]}.", "warn")
        where = f"{len(labels):,} of {counted(total, 'group')} ({listed([*map(str, labels)], 5)})"
        if len(labels) == total > 1:
            where = f"all {total:,} groups"
        return Remark("", f"In {where}, {clause}.", "warn")

    concerns = {
        "no fit could be made": [
            label for label, fit in each_fit(summary) if isinstance(fit, FailedGroup)
        ]
    }
    for label, fit in fits:
        for code in dict.fromkeys(each.code for each in fit.findings):
            concerns.setdefault(MEANINGS.get(code, f"there is a finding: {code}"), []).append(label)
    concerns["there are too few rows for most faults to show"] = [
        label for label, fit in fits if (fit.metrics["df"] or 0) < FEW_SPARE_ROWS
    ]
    remarks = [doubt(clause, labels) for clause, labels in concerns.items() if labels]
    # A warning's first sentence says what is wrong, and the rest what to type.
    warnings = (each for each in summary.warnings if not each.endswith("could not be fitted."))
    remarks += [Remark("", NEXT_SENTENCE.split(each)[0], "warn") for each in warnings]
    if not remarks:
        remarks.append(Remark("", "The routine tests found nothing wrong with the fit."))
    return remarks + [Remark("", text) for text in _limits(summary, fits[0][1])]


def _limits(summary: Summary, fit: Fit) -> list[str]:
    said, rows = [], summary.rows
    if fit.method.absorbed:
        said.append("This kind of fit is not tested for unusual rows, bends or uneven misses.")
    elif fit.huber:
        said.append("This kind of fit is not tested for bends or uneven misses.")
    elif fit.penalty:
        said.append("This kind of fit is not tested for most faults, such as bends.")
    if rows.dropped:
        said.append(
            f"Left out for missing or unusable values: {rows.dropped:,} of "
            f"{counted(rows.selected, 'row')}. The answer may not hold for rows like those."
        )
    return said
