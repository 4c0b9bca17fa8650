"""A saved model's prediction, interval and status for each row."""

from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.rows import Rows
from linreg_cli.errors import UsageError
from linreg_cli.findings.caveats import caveats
from linreg_cli.fitting.lines import Evaluation
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.model.model import Model
from linreg_cli.options import Predicting
from linreg_cli.results import Fit, good_fits
from linreg_cli.structs import struct
from linreg_cli.terms import chains
from linreg_cli.terms.design import compared_columns
from linreg_cli.terms.tree import Column
from linreg_cli.wording import quoted

STATUSES = (
    *("ok", "extrapolated", "missing", "unseen_level", "no_solution"),
    *("several", "several_extrapolated", "unbounded", "unbounded_extrapolated"),
)
OK, EXTRAPOLATED, MISSING, UNSEEN_LEVEL, NO_SOLUTION = range(5)
SEVERAL, SEVERAL_EXTRAPOLATED, UNBOUNDED, UNBOUNDED_EXTRAPOLATED = range(5, len(STATUSES))


@struct
class Predictions:
    values: Floats  # added column, row; NaN where there is none
    status: Ints


@struct
class Predictor:
    model: Model
    options: Predicting

    def __post_init__(self) -> None:
        if self.model.modelling.is_penalised and self.options.interval:
            raise UsageError(
                "The model is penalised, so it has no standard errors to make intervals from. "
                "Leave out --interval, or fit it again without --ridge and --lasso."
            )
        if self.options.interval and self.model.encoding.absorbed:
            raise UsageError(
                "The model has no standard errors for its absorbed effects, so it has no "
                "intervals. Drop --interval, or fit those columns in --x, with cat()."
            )

    @property
    def columns(self) -> list[str]:
        """Those that it adds to the data."""
        bounds = ["lower", "upper"] if self.options.interval else []
        residuals = ["residual", "z"] if self.options.residuals else []
        return ["prediction", *bounds, *residuals, "status"]

    @property
    def gives_dates(self) -> bool:
        return False

    @property
    def needed(self) -> list[int]:
        """The columns of numbers without which a row has no answer."""
        return self.model.predictors

    @property
    def optional(self) -> list[int]:
        """Those that only its interval or its residual needs."""
        encoding = self.model.encoding
        of_target = encoding.sources(encoding.target) if self.options.residuals else []
        of_weight = [] if self.weight is None else encoding.sources(self.weight)
        return [at for at in dict.fromkeys(of_target + of_weight) if at not in self.needed]

    @property
    def text_columns(self) -> list[str]:
        """Those that the data must have."""
        encoding = self.model.encoding
        also = [encoding.target] if self.options.residuals or self.options.solve else []
        also += [] if self.weight is None else [self.weight]
        compared = compared_columns(encoding.variables[at] for at in also)
        return list(dict.fromkeys([*self.model.text_columns, *compared]))

    @property
    def weight(self) -> int | None:
        """The model's, where each row's own is needed."""
        is_for_a_new_row = self.options.interval == "prediction" or self.options.residuals
        return self.model.encoding.weight if is_for_a_new_row else None

    @cached_property
    def t(self) -> Floats:
        t = t_quantile(self.model.df, 1 - (self.options.level or self.model.modelling.level))
        if self.options.interval == "mean":  # where clusters give no error, it can have no width
            t[[_lacks_an_error(fit) for _, fit in good_fits(self.model.summary)]] = np.nan
        return t

    @property
    def notes(self) -> list[str]:
        target = self.model.encoding.variables[self.model.encoding.target]
        steps, predicted = chains.undone(target.expression)
        if isinstance(predicted, Column) or self.options.solve:
            return []
        name = str(predicted).replace("`", "") if steps else target.name
        return [f"The predictions are of {quoted(name)}."]

    @property
    def warnings(self) -> list[str]:
        wanted = {"Intervals are": self.options.interval, "z is": self.options.residuals}
        asked = [what for what, is_wanted in wanted.items() if is_wanted]
        said = caveats(self.model.summary, bool(asked))
        if (np.isnan(self.model.residual_sd) | np.isnan(self.t)).any():
            where = "where the fit did not converge or has no standard errors"
            said += [f"{what} left empty {where}." for what in asked]
        elif self.options.residuals and self.model.encoding.absorbed:
            said.append("z is left empty, since absorbed effects have no standard errors.")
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
        with_error = interval is not None or self.options.residuals
        found = model.lines.evaluate(rows, fits, with_error)
        values = [target.undo(found.fitted)]
        status = np.where(self._is_outside(rows, fits, found), EXTRAPOLATED, OK)
        if self.weight is not None:
            status[~(rows.values[self.weight] > 0)] = MISSING
        if interval:
            margin = self.t[fits] * self._error(rows, fits, found, interval)
            ends = [target.undo(found.fitted + side * margin) for side in (-1, 1)]
            lower, upper = np.minimum(*ends), np.maximum(*ends)
            bounded = (lower <= values[0]) & (values[0] <= upper)  # 1/y has none across zero
            values += [np.where(bounded, end, np.nan) for end in (lower, upper)]
        if self.options.residuals:
            values += self._residuals(rows, fits, found, values[0])
        status[~np.isfinite(values[0])] = EXTRAPOLATED
        return np.where(found.unseen, np.nan, values), np.where(found.unseen, UNSEEN_LEVEL, status)

    def _is_outside(self, rows: Rows, fits: Ints, found: Evaluation) -> Flags:
        outside = found.inestimable.copy()
        for at, (low, high) in self.model.ranges.items():
            outside |= (rows.values[at] < low[fits]) | (rows.values[at] > high[fits])
        return outside

    def _error(self, rows: Rows, fits: Ints, found: Evaluation, interval: str | None) -> Floats:
        """The standard error of the mean, or of a new row, which has its own noise too."""
        if interval == "mean":
            return found.error
        weights = rows.weights(self.weight)
        noise = self.model.residual_sd[fits] / np.sqrt(np.where(weights > 0, weights, np.nan))
        return np.hypot(found.error, noise)

    def _residuals(
        self, rows: Rows, fits: Ints, found: Evaluation, prediction: Floats
    ) -> list[Floats]:
        """The residual in the prediction's units, and z on the fit's scale, with the same sign."""
        encoding = self.model.encoding
        actual = rows.values[encoding.target]
        miss = actual - found.fitted
        steps, predicted = chains.undone(encoding.variables[encoding.target].expression)
        if steps:
            actual = predicted.evaluate(self.model.scope(rows))
        z = np.copysign(miss / self._error(rows, fits, found, "prediction"), actual - prediction)
        return [actual - prediction, np.where(np.isfinite(z), z, np.nan)]


def _lacks_an_error(fit: Fit) -> bool:
    return any(each.estimate is not None and each.std_error is None for each in fit.coefficients)
