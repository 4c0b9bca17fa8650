"""Which rows are held out or in which fold, and the errors of predictions on them."""

from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, reciprocal, scramble


def fold_of(positions: Ints, folds: int, seed: int) -> Ints:
    """Each run of `folds` rows is dealt out to all the folds, from a random first one."""
    runs = positions // folds
    first = runs.min()
    shifts = scramble(np.arange(first, runs.max() + 1), seed) % folds
    dealt = positions + shifts[runs - first]
    return dealt - dealt // folds * folds  # numpy divides far faster than it takes remainders


def is_held_out(positions: Ints, share: float, seed: int) -> Flags:
    """One row at random from each run of 1 / share rows."""
    rows = 10**6
    held = max(1, round(share * rows))
    run = positions * held // rows
    first, end = -(-run * rows // held), -(-(run + 1) * rows // held)
    return positions == first + scramble(run, seed) % (end - first)


@dataclass
class Errors:
    """For each fit, the mean errors of its predictions so far, and the spread of the target."""

    rows: Floats
    skipped: Floats  # rows that the line cannot predict
    weight: Floats
    rmse: Floats
    mae: Floats
    mean: Floats
    sd: Floats

    @staticmethod
    def of(fits: Ints, count: int, target: Floats, errors: Floats, weights: Floats) -> "Errors":
        """A row whose error is not finite is skipped."""
        known = np.isfinite(errors)
        errors, weights = np.where(known, errors, 0), weights * known

        def total(values: Floats | Flags) -> Floats:
            if count == 1:
                return np.array([values.sum()], float)
            return np.bincount(fits, values, count).astype(float)

        def root_mean_square(values: Floats) -> Floats:
            unit = np.abs(values).max(initial=0) or 1  # so that no square overflows
            return unit * np.sqrt(total(shares * np.square(values / unit)))

        weight = total(weights)
        shares = weights * reciprocal(weight)[fits]
        mean = total(shares * target)
        mean += total(shares * (target - mean[fits]))  # which makes it exact for a constant
        rmse, sd = root_mean_square(errors), root_mean_square((target - mean[fits]) * known)
        mae = total(shares * np.abs(errors))
        return Errors(total(known), total(~known), weight, rmse, mae, mean, sd)

    @staticmethod
    def empty(count: int) -> "Errors":
        return Errors(*np.zeros((7, count)))

    def add(self, other: "Errors") -> None:
        both = self.weight + other.weight
        mine, theirs = (each / np.where(both > 0, both, 1) for each in (self.weight, other.weight))
        shift = other.mean - self.mean
        within = np.hypot(self.sd * np.sqrt(mine), other.sd * np.sqrt(theirs))
        self.sd = np.hypot(within, shift * np.sqrt(mine * theirs))
        self.rmse = np.hypot(self.rmse * np.sqrt(mine), other.rmse * np.sqrt(theirs))
        self.mae = self.mae * mine + other.mae * theirs
        self.mean, self.weight = self.mean + shift * theirs, both
        self.rows, self.skipped = self.rows + other.rows, self.skipped + other.skipped

    def metrics(self, centred: bool) -> dict[str, Floats]:
        rmse, mae = (np.where(self.weight > 0, each, np.nan) for each in (self.rmse, self.mae))
        r2 = 1 - np.square(rmse / (self.sd if centred else np.hypot(self.sd, self.mean)))
        return {"r2": r2, "mse": np.square(rmse), "rmse": rmse, "mae": mae}
