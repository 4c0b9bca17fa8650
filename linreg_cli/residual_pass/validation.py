"""The three ways to validate, as totals of the residual pass."""

from collections.abc import Mapping

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Rows
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.lines import Lines
from linreg_cli.options import Validation
from linreg_cli.residual_pass.prediction_errors import PredictionErrors
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import Summer
from linreg_cli.structs import struct


@struct(kw_only=True)
class Validator:
    options: Validation
    lines: Lines  # that predict the held-out rows, or each fold
    index: Mapping[str, int]  # each group's fit
    weight: int | None

    @staticmethod
    def of(estimate: Estimate, options: Validation) -> "Validator":
        lines = estimate.folds.lines if estimate.folds else estimate.lines
        problem = estimate.problem
        weight = problem.encoding.weight
        return Validator(options=options, lines=lines, index=problem.index, weight=weight)

    @property
    def summers(self) -> list[Summer]:
        if self.options.cv is None:
            return []
        return [self._leaving_one_out if self.options.cv == "loo" else self._by_fold]

    def of_held_out(self, rows: Rows) -> PredictionErrors:
        fits = rows.group.lookup(self.index)
        return self._errors(rows, fits, self._misses(rows, fits))

    def _by_fold(self, residuals: Residuals) -> PredictionErrors:
        rows, fits = residuals.rows, residuals.fits
        lines = fits * self.options.folds + residuals.batch.folds(rows, self.options)
        return self._errors(rows, fits, self._misses(rows, lines))

    def _leaving_one_out(self, residuals: Residuals) -> PredictionErrors:
        """A row's error under the fit to all the others is e / (1 - h)."""
        return self._errors(residuals.rows, residuals.fits, residuals.raw * residuals.inflation)

    def _misses(self, rows: Rows, lines: Ints) -> Floats:
        return self.lines.evaluate(rows, lines).errors_of(rows.values[self.lines.target])

    def _errors(self, rows: Rows, fits: Ints, errors: Floats) -> PredictionErrors:
        target, weights = rows.values[self.lines.target], rows.weights(self.weight)
        return PredictionErrors.of(fits, len(self.index), target, errors, weights)
