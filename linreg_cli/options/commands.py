"""The options of `predict` and `check`, and the panels of a picture."""

import math
from collections.abc import Sequence
from typing import Literal

from linreg_cli.errors import UsageError
from linreg_cli.options.group import Group, converted, option, require
from linreg_cli.structs import struct

PICTURE_PANELS = (
    "fit",
    "effects",
    "residuals",
    "qq",
    "influence",
    "coefficients",
    "path",
    "penalty",
    "loss",
    "trace",
    "contour",
    "surface",
)


@struct
class Predicting(Group):
    interval: Literal["prediction", "mean"] | None = option(
        None, "Add bounds for a new observation, or for the mean.", "prediction|mean"
    )
    level: float | None = option(None, "The intervals' level. Default: the model's.", "SHARE")
    residuals: bool = option(False, "Add each row's residual, and its z score.")
    solve: str | None = option(
        None, "Find the value of this predictor that gives the target.", "COL"
    )

    def _check(self) -> None:
        self._share("level")
        if self.residuals and self.solve is not None:
            raise UsageError(
                "A solution leaves no residual. Choose one of --residuals and --solve."
            )


ALLOWABLE = ("drift", "scatter", "wild", "values", "dropped", "levels", "groups", "few-rows")


@struct
class Rules(Group):
    assert_: Sequence[str] = option((), "Fail unless this holds: 'r2 >= 0.6'. Repeats.", "EXPR")
    warn: Sequence[str] = option((), "Warn unless this holds. Repeats.", "EXPR")
    deny: Sequence[str] = option((), "Fail on this finding, such as curvature. Repeats.", "CODE")
    baseline: str | None = option(None, "Refit this saved model, and fail on drift.", "MODEL")
    max_drift: str | None = option(
        None, "How far predictions may move, as a share of the target's SD. Default: 10%.", "SHARE"
    )
    allow: Sequence[str] = option(
        (), f"Only warn of this change from the baseline: {', '.join(ALLOWABLE)}. Repeats.", "KIND"
    )

    def _check(self) -> None:
        if self.max_drift is not None and self.baseline is None:
            raise UsageError("--max-drift needs --baseline MODEL as well.")
        if self.allow and self.baseline is None:
            raise UsageError("--allow needs --baseline MODEL as well.")
        for name in ("deny", "allow"):
            self._set(name, tuple(each.lower() for each in getattr(self, name)))
        for kind in self.allow:
            require(kind in ALLOWABLE, "allow", kind, f"one of {', '.join(ALLOWABLE)}")
        require(0 <= self.drift_share < math.inf, "max_drift", self.max_drift, "like 10% or 0.1")

    @property
    def drift_share(self) -> float:
        text = "10%" if self.max_drift is None else str(self.max_drift).strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            return math.nan
        if text.endswith("%"):
            return number / 100
        return number if number < 1 else math.nan  # a bare 10 could mean 10% or 1000%


def panel_names(typed: str | Sequence[str]) -> tuple[str, ...]:
    lists = converted("panels", typed, Sequence[str])
    names = tuple(name.strip().lower() for each in lists for name in each.split(","))
    for name in names:
        if name not in PICTURE_PANELS:
            raise UsageError(f"--panels takes {', '.join(PICTURE_PANELS)}; not {name!r}.")
    return names
