"""The errors of predictions on rows that the line was not fitted to."""

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, reciprocal
from linreg_cli.structs import struct


@struct(frozen=False, kw_only=True)
class PredictionErrors:
    """For each fit, weighted means so far. They merge as roots, so that no square overflows."""

    rows: Floats
    skipped: Floats  # rows that the line cannot predict
    weight: Floats
    rmse: Floats
    mae: Floats
    mean: Floats  # of the target
    sd: Floats

    @staticmethod
    def of(
        fits: Ints, count: int, target: Floats, errors: Floats, weights: Floats
    ) -> "PredictionErrors":
        """Each row belongs to one of `count` fits. A row whose error is not finite is skipped."""
        known = np.isfinite(errors)
        if not known.all():
            errors, weights = np.where(known, errors, 0), np.where(known, weights, 0)
        own = slice(None) if count == 1 else fits  # picks each row's entry, or what broadcasts

        def total(values: Floats | Flags) -> Floats:
            if count == 1:
                return np.array([values.sum()], float)
            return np.bincount(fits, values, count).astype(float)

        def root_mean_square(values: Floats) -> Floats:
            unit = np.abs(values).max(initial=0) or 1
            return unit * np.sqrt(total(shares * np.square(values / unit)))

        weight = total(weights)
        shares = weights * reciprocal(weight)[own]
        mean = total(shares * target)
        mean += total(shares * (target - mean[own]))  # which makes it exact for a constant
        return PredictionErrors(
            rows=total(known),
            skipped=total(~known),
            weight=weight,
            rmse=root_mean_square(errors),
            mae=total(shares * np.abs(errors)),
            mean=mean,
            sd=root_mean_square(np.where(known, target - mean[own], 0)),
        )

    @staticmethod
    def empty(count: int) -> "PredictionErrors":
        nothing = np.empty(0)
        return PredictionErrors.of(np.empty(0, np.int64), count, nothing, nothing, nothing)

    def add(self, later: "PredictionErrors") -> None:
        """With shares a and b of the weight: var = a var_a + b var_b + a b (mean_b - mean_a)^2."""
        both = self.weight + later.weight
        mine, theirs = (each / np.where(both > 0, both, 1) for each in (self.weight, later.weight))
        shift = later.mean - self.mean
        within = np.hypot(self.sd * np.sqrt(mine), later.sd * np.sqrt(theirs))
        self.sd = np.hypot(within, shift * np.sqrt(mine * theirs))
        self.rmse = np.hypot(self.rmse * np.sqrt(mine), later.rmse * np.sqrt(theirs))
        self.mae = self.mae * mine + later.mae * theirs
        self.mean, self.weight = self.mean + shift * theirs, both
        self.rows, self.skipped = self.rows + later.rows, self.skipped + later.skipped

    def metrics(self, centred: bool) -> dict[str, Floats]:
        rmse, mae = (np.where(self.weight > 0, each, np.nan) for each in (self.rmse, self.mae))
        r2 = 1 - np.square(rmse / (self.sd if centred else np.hypot(self.sd, self.mean)))
        return {"r2": r2, "mse": np.square(rmse), "rmse": rmse, "mae": mae}
