"""What several pages share."""

import math
from collections.abc import Sequence

from linreg_cli.render.document import Page, PageColumn, Remark, Remarks, figure
from linreg_cli.results import RowCounts

LABELS = {
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "within_r2": "Within R²",
    "mse": "MSE",
    "rmse": "RMSE",
    "mae": "MAE",
    "residual_sd": "Residual SD",
    "r": "Correlation",
    "f": "F",
    "aic": "AIC",
    "bic": "BIC",
}


def notes_part(notes: Sequence[str]) -> Page:
    return remarks_part("Notes", [Remark("", note) for note in notes])


def warnings_part(warnings: Sequence[str]) -> Page:
    return remarks_part("Warnings", [Remark("", warning, "warn") for warning in warnings])


def remarks_part(title: str, items: list[Remark]) -> Page:
    return [Remarks(title, items)] if items else []


def metric_label(name: str, intercept: bool) -> str:
    if name.endswith("r2") and not intercept:
        return f"{LABELS[name]} (uncentred)"
    return LABELS[name]


def interval_columns(
    intervals: Sequence[tuple[float | None, float | None]], level: float
) -> list[PageColumn]:
    ends, share = [(*each, _interval_digits(*each)) for each in intervals], f"{level * 100:g}%"
    return [
        PageColumn(f"{share} low", [figure(low, digits) for low, _, digits in ends]),
        PageColumn(f"{share} high", [figure(high, digits) for _, high, digits in ends]),
    ]


def _interval_digits(low: float | None, high: float | None) -> int:
    """Enough to tell the two ends apart."""
    if low is None or high is None or not 0 < high - low < math.inf:
        return 5
    return min(17, max(5, 3 + int(math.log10(max(abs(low), abs(high)) / (high - low)))))


def rows_text(rows: RowCounts) -> str:
    causes = ", ".join(f"{name}: {count:,}" for name, count in rows.dropped_by.items())
    held = f"{rows.held_out:,} held out, " if rows.held_out else ""
    filtered = f"{rows.filtered:,} filtered out, " if rows.filtered else ""
    text = f"{rows.read:,} read, {filtered}{rows.used:,} used, {held}{rows.dropped:,} dropped"
    return f"{text} ({causes})" if causes else text
