"""A saved model's prediction, interval and status for each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.rows import Rows
from linreg_cli.findings.caveats import caveats
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.model.model import Model
from linreg_cli.options import Predicting

STATUSES = ("ok", "extrapolated", "missing", "unseen_level")
OK, EXTRAPOLATED, MISSING, UNSEEN_LEVEL = range(len(STATUSES))


@dataclass(frozen=True)
class Predictions:
    values: Floats  # the prediction, then any lower and upper bound; NaN where there is none
    status: Ints


@dataclass(frozen=True)
class Predictor:
    model: Model
    options: Predicting

    @property
    def columns(self) -> list[str]:
        """Those that it adds to the data."""
        bounds = ["lower", "upper"] if self.options.interval else []
        return ["prediction", *bounds, "status"]

    @property
    def weight(self) -> int | None:
        """The model's, where each row's own is needed."""
        return self.model.encoding.weight if self.options.interval == "prediction" else None

    @cached_property
    def t(self) -> Floats:
        return t_quantile(self.model.df, 1 - (self.options.level or self.model.modelling.level))

    @property
    def warnings(self) -> list[str]:
        intervals = self.options.interval is not None
        said = caveats(self.model.summary, intervals)
        if intervals and (np.isnan(self.model.residual_sd) | np.isnan(self.t)).any():
            said.append(
                "Intervals are left empty where the fit did not converge or has no standard errors."
            )
        return said

    def __call__(self, rows: Rows, complete: Flags) -> Predictions:
        fits = rows.group.lookup(self.model.index)
        at = np.flatnonzero(complete & (fits >= 0))
        values = np.full((len(self.columns) - 1, len(rows)), np.nan)
        status = np.where(complete, UNSEEN_LEVEL, MISSING)
        if len(at):
            some = rows if len(at) == len(rows) else rows.take(at).compact()
            values[:, at], status[at] = self._evaluate(some, fits[at])
        return Predictions(values, status)

    def _evaluate(self, rows: Rows, fits: Ints) -> tuple[Floats, Ints]:
        model, interval = self.model, self.options.interval
        target = model.encoding.variables[model.encoding.target]
        found = model.lines.evaluate(rows, fits, with_error=interval is not None)
        values = [target.undo(found.fitted)]
        outside = found.inestimable
        for at in model.predictors:
            outside |= (rows.values[at] < model.low[fits, at]) | (
                rows.values[at] > model.high[fits, at]
            )
        status = np.where(outside, EXTRAPOLATED, OK)
        if interval:
            error = found.error
            if interval == "prediction":  # a new row has its own noise too
                weights = rows.weights(self.weight)
                error = np.hypot(error, model.residual_sd[fits] / np.sqrt(weights))
                error[~(weights > 0)], status[~(weights > 0)] = np.nan, MISSING
            ends = [target.undo(found.fitted + side * self.t[fits] * error) for side in (-1, 1)]
            lower, upper = np.minimum(*ends), np.maximum(*ends)
            bounded = (lower <= values[0]) & (values[0] <= upper)  # 1/y has none across zero
            values += [np.where(bounded, end, np.nan) for end in (lower, upper)]
        status[~np.isfinite(values[0])] = EXTRAPOLATED
        return np.where(found.unseen, np.nan, values), np.where(found.unseen, UNSEEN_LEVEL, status)
