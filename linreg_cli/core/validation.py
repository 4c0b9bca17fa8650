"""Which rows are held out or in which fold, and the errors of predictions on them."""

from dataclasses import dataclass

import numpy as np

from linreg_cli.core.arrays import Flags, Floats, Ints, reciprocal, scramble


def fold_of(positions: Ints, folds: int, seed: int) -> Ints:
    """Each run of `folds` rows is dealt out to all the folds, from a random first one."""
    return (positions + scramble(positions // folds, seed) % folds) % folds


def is_held_out(positions: Ints, share: float, seed: int) -> Flags:
    """One row at random from each run of 1 / share rows."""
    rows = 10**6
    held = max(1, round(share * rows))
    run = positions * held // rows
    first, end = -(-run * rows // held), -(-(run + 1) * rows // held)
    return positions == first + scramble(run, seed) % (end - first)


@dataclass
class Errors:
    """For each fit, running sums of prediction errors and of the target's spread."""

    rows: Floats
    skipped: Floats  # rows that the line cannot predict
    weight: Floats
    squared: Floats
    absolute: Floats
    mean: Floats
    spread: Floats

    @staticmethod
    def of(fits: Ints, count: int, target: Floats, errors: Floats, weights: Floats) -> "Errors":
        """A row whose error is not finite is skipped."""
        known = np.isfinite(errors)
        errors, weights = np.where(known, errors, 0), weights * known

        def total(values: Floats | Flags) -> Floats:
            return np.bincount(fits, values, count).astype(float)

        weight = total(weights)
        mean = total(weights * target) * reciprocal(weight)
        mean += total(weights * (target - mean[fits])) * reciprocal(weight)  # exact if constant
        squared, absolute = total(weights * errors * errors), total(weights * np.abs(errors))
        spread = total(weights * np.square(target - mean[fits]))
        return Errors(total(known), total(~known), weight, squared, absolute, mean, spread)

    @staticmethod
    def empty(count: int) -> "Errors":
        return Errors(*np.zeros((7, count)))

    def add(self, other: "Errors") -> None:
        share = other.weight * reciprocal(self.weight + other.weight)
        shift = other.mean - self.mean
        self.spread += other.spread + shift * shift * self.weight * share
        self.mean += shift * share
        for name in ("rows", "skipped", "weight", "squared", "absolute"):
            getattr(self, name)[:] += getattr(other, name)

    def metrics(self, centred: bool) -> dict[str, Floats]:
        total = self.spread if centred else self.spread + self.weight * self.mean**2
        mse = self.squared / self.weight
        mae = self.absolute / self.weight
        return {"r2": 1 - self.squared / total, "mse": mse, "rmse": np.sqrt(mse), "mae": mae}
