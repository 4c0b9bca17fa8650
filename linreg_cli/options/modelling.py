"""What is fitted, and with which errors."""

import math
from collections.abc import Sequence
from typing import Literal

from linreg_cli.errors import UsageError
from linreg_cli.options.group import Group, option, require
from linreg_cli.structs import struct

AUTO = "auto"


@struct
class Modelling(Group):
    y: str | None = option(
        None, "The target: a column, or a term such as log(price).", "TERM", "--y", "-y"
    )
    x: Sequence[str] = option(
        (),
        "A predictor. Repeats, and takes a comma list. Default: all other numbers.",
        "TERM",
        "--x",
        "-x",
    )
    where: Sequence[str] = option(
        (), "Keep only the rows for which this holds, such as 'price > 0'. Repeats.", "EXPR"
    )
    no_intercept: bool = option(False, "Fit a line through the origin.")
    weights: str | None = option(None, "Each row's weight, such as n or sd^-2.", "TERM")
    by: Sequence[str] = option(
        (), "Fit each group of this column on its own. Repeats, and takes a comma list.", "COL"
    )
    absorb: Sequence[str] = option(
        (), "Fit an effect for each level of this column, unshown. Repeats, or a comma list.", "COL"
    )
    se: Literal["classic", "hc1", "hc3", "hac"] | None = option(
        None, "The kind of standard errors. Default: classic.", "classic|hc1|hc3|hac"
    )
    lags: int | None = option(None, "Lags for --se hac. Default: 4 * (rows / 100)^(2/9).", "N")
    cluster: Sequence[str] = option(
        (), "Cluster the standard errors by this column, or by two: firm,year.", "COL"
    )
    level: float = option(0.95, "The confidence level of intervals.", "SHARE")
    test: Sequence[str] = option(
        (), "Test a linear hypothesis: 'coef(a) = coef(b)'. Commas join several. Repeats.", "EXPR"
    )
    anova: bool = option(False, "Test each term, after the others (Type II).")
    ridge: str | None = option(
        None, "Shrink the standardised slopes by this penalty; auto cross-validates.", "A|auto"
    )
    lasso: str | None = option(
        None, "As --ridge, but it sets weak slopes to zero. Both make an elastic net.", "A|auto"
    )
    loss: Literal["squared", "huber"] | None = option(
        None, "huber gives wild targets less weight. Default: squared.", "squared|huber"
    )

    def _check(self) -> None:
        self._share("level")
        self._at_least(0, "lags")
        typed = {name: text for name in ("ridge", "lasso") if (text := getattr(self, name))}
        for name in ("ridge", "lasso"):
            self._set(name, _penalty(name, getattr(self, name)))
        self._set("_zeros", [name for name in typed if getattr(self, name) is None])
        if self.absorb and self.no_intercept:
            raise UsageError("Absorbed effects take the intercept's place: drop --no-intercept.")
        if self.lags is not None and self.se != "hac":
            raise UsageError("--lags needs --se hac as well.")
        if self.cluster and self.se in ("hc3", "hac"):
            raise UsageError(f"--cluster has errors of its own: drop --se {self.se} or --cluster.")

    @property
    def zero_penalties(self) -> list[str]:
        """Those that were typed as 0, and so are None."""
        return vars(self)["_zeros"]

    @property
    def is_penalised(self) -> bool:
        return self.ridge is not None or self.lasso is not None

    @property
    def searches(self) -> list[str]:
        """The penalties that cross-validation is to choose."""
        return [name for name in ("lasso", "ridge") if getattr(self, name) == AUTO]

    @property
    def errors(self) -> str:
        return "cluster" if self.cluster else self.se or "classic"


def _penalty(name: str, text: str | None) -> str | None:
    """In one spelling, so that equal penalties compare equal. Zero is no penalty."""
    if text is None or text.lower() == AUTO:
        return text and AUTO
    try:
        size = float(text)
    except ValueError:
        size = math.nan
    require(0 <= size < math.inf, name, text, "a number from 0 up, or auto")
    return repr(size) if size else None
