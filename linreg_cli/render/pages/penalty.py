"""What a page says of a penalty: its size, how it was chosen, and what it kept."""

from collections.abc import Sequence

from linreg_cli.render.document import Remark, figure
from linreg_cli.results import Fit, Penalty
from linreg_cli.terms.columns import INTERCEPT
from linreg_cli.wording import counted, listed, number

NAMED = 12


def penalty_text(penalty: Penalty) -> str:
    sizes = {"lasso": penalty.lasso, "ridge": penalty.ridge}
    shown = [name for name, size in sizes.items() if size or name in penalty.chosen]
    return " and ".join(f"{name} {number(sizes[name])}" for name in shown)


def penalty_remarks(fits: Sequence[Fit]) -> list[Remark]:
    penalty, alone = fits[0].penalty, len(fits) == 1
    if penalty is None:
        return []
    text = penalty_text(penalty)
    if penalty.chosen:
        text = text if alone else "each group's own"
        text += f", chosen by {penalty.folds}-fold cross-validation"
    remarks = [Remark("Penalty", text)]
    if alone and penalty.lasso:
        slopes, kept = _slopes(fits[0]), _kept(fits[0])
        names = f": {listed(kept, NAMED)}" if 0 < len(kept) < len(slopes) else ""
        remarks.append(Remark("Kept", f"{len(kept):,} of {counted(len(slopes), 'slope')}{names}"))
    return remarks


def penalty_cells(fits: Sequence[Fit]) -> dict[str, list[str]]:
    """For the table of groups: by heading, a cell for each."""
    penalties = [fit.penalty for fit in fits if fit.penalty]
    cells = {
        name.capitalize(): [figure(getattr(each, name), 3) for each in penalties]
        for name in (penalties[0].chosen if penalties else ())
    }
    if any(each.lasso for each in penalties):
        cells["Kept"] = [figure(len(_kept(fit))) for fit in fits]
    return cells


def _slopes(fit: Fit) -> dict[str, float | None]:
    return {each.term: each.estimate for each in fit.coefficients if each.term != INTERCEPT}


def _kept(fit: Fit) -> list[str]:
    return [term for term, estimate in _slopes(fit).items() if estimate]
