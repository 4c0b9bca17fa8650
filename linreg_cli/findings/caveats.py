"""The saved findings that bear on a model's predictions, as warnings."""

from linreg_cli.findings.collect import RULES
from linreg_cli.results import GroupedFit, Summary, good_fits
from linreg_cli.wording import counted, listed, quoted

GROUPS_NAMED = 3


def caveats(summary: Summary, intervals: bool = False) -> list[str]:
    """One for each kind of finding, however many groups have it."""
    fits, said = good_fits(summary), []
    for code, rule in RULES.items():
        if rule.caveat is None or (rule.caveat.only_for_intervals and not intervals):
            continue
        labels = [label for label, fit in fits if any(each.code == code for each in fit.findings)]
        if not labels:
            continue
        where = ""
        if isinstance(summary, GroupedFit):
            names = listed([quoted(str(label)) for label in labels], GROUPS_NAMED)
            where = f" in {len(labels):,} of {counted(len(fits), 'group')} ({names})"
        said.append(f"The model has the finding {code}{where}: {rule.caveat.text}.")
    return said
