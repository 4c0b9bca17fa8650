"""How well a fit predicts, and on which rows that was measured."""

from linreg_cli.render.explanation.amounts import Target, digits_for, rounded, with_unit
from linreg_cli.results import Fit, Validated
from linreg_cli.wording import counted, listed

SEEN_ROWS = (
    "This was measured on the rows that the model was fitted to. On new rows it may do worse."
)


def unseen_figures(fit: Fit) -> Validated | None:
    return fit.validation if fit.validation and fit.validation.mae is not None else None


def accuracy_clause(fit: Fit, target: Target) -> str:
    held = unseen_figures(fit)
    mae, r2 = (held.mae, held.r2) if held else (fit.metrics["mae"], fit.metrics["r2"])
    rows = f"on the {counted(fit.rows.used, 'fitted row')}"
    if held:
        how = "held out of the fit" if held.method == "holdout" else "by cross-validation"
        rows = f"on {counted(held.rows, 'unseen row')} ({how})"
    said = []
    if mae is not None and not (target.is_chance and fit.method.intercept and r2 is not None):
        said.append(_miss(mae, target))
    if r2 is not None and fit.method.intercept:  # otherwise it is no share of the variation
        said.append(_share(r2, fit.target))
        within = fit.metrics.get("within_r2")
        if within is not None and not held:
            columns = listed([each.column for each in fit.method.absorbed])
            said[-1] += f", or {_percent(within)} of what is left after {columns}"
    return f"{rows}, the model {', and '.join(said) or 'cannot be judged'}"


def _miss(mae: float, target: Target) -> str:
    if mae == 0:
        return f"predicts {target.name} exactly"
    if target.log_base is None:
        amount = with_unit(rounded(target.change(mae)), target.unit)
        return f"misses {target.name} by {amount} on average"
    ratio = target.ratio(mae)
    factor = rounded(ratio, digits=digits_for(ratio, (ratio - 1) / 10))
    return f"typically misses {target.name} by a factor of {factor}"


def _share(r2: float, target: str) -> str:
    if r2 <= 0:
        return "does no better than always guessing the average"
    return f"accounts for {_percent(r2)} of the variation in {target}"


def _percent(share: float) -> str:
    """Never rounded to all or nothing."""
    if 0.999 < share < 1:
        return "over 99.9%"
    if 0 < share < 0.01:
        return "under 1%"
    return f"{max(share, 0):.{1 if 0.99 < share < 1 else 0}%}"
