"""What the absorbed levels add to a fit: their effects, and the degrees of freedom they take."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.rows import Rows
from linreg_cli.data.segments import Segments
from linreg_cli.exact.moments import Moments
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels
from linreg_cli.structs import struct

UNDETERMINED = 1e-6  # a sum of `slack`, which is about 1 in size where it is not zero


def by_level(values: Floats) -> Floats:
    """(column, level), laid out for `summed`: a level's values are neighbours in memory."""
    return np.asfortranarray(values)


def summed(values: Floats, at: Ints) -> Floats:
    """From (column, level) and each row's levels (factor, row) to (column, row)."""
    total = values.T.take(at[0], axis=0)
    for levels in at[1:]:
        total += values.T.take(levels, axis=0)
    return total.T


@struct(frozen=False, kw_only=True)
class Effects:
    """A row's effect is the sum of its levels' `values`.

    With several factors, effects can shift against each other without changing any fitted row.
    `slack` is one such shift, at random. So it adds up to zero just where a sum is determined.
    """

    levels: AbsorbedLevels
    values: Floats  # column, level
    slack: Floats  # level

    def __post_init__(self) -> None:
        self.values = by_level(self.values)

    def on_fitted(self, rows: Rows, fits: Ints) -> Floats:
        """Column, row: for rows that the effects were fitted to."""
        return summed(self.values, self.levels.of(rows, fits))

    def on(self, rows: Rows, fits: Ints) -> tuple[Floats, Flags]:
        """Column, row; and the rows with a new level, or with levels that nothing connects."""
        at = self.levels.of(rows, fits)
        unseen = (at < 0).any(axis=0) | (np.abs(summed(self.slack, at)) > UNDETERMINED)
        return summed(self.values, at), unseen

    def of_fits(self, fits: Flags) -> "Effects":
        own = fits[self.levels.fits]
        return Effects(
            levels=self.levels.of_fits(fits), values=self.values[:, own], slack=self.slack[own]
        )


@struct(kw_only=True)
class Absorbed:
    """Arrays go by fit, unless they say otherwise."""

    effects: Effects  # on each working column, and then on the target; they average zero
    weights: Floats  # of each level
    counts: Ints  # fit, factor: how many levels
    df: Ints  # that the effects take, beside the constant's
    nested_df: Ints  # the part of that which lies within clusters
    whole: Moments  # the moments before the effects were taken out
    # Factor, column of `whole`: the share of its variance that lies between levels. Not by fit:
    # it is for `compare`, so it is None where there are several.
    between_shares: Floats | None

    @property
    def columns(self) -> list[str]:
        return [factor.column for factor in self.effects.levels.factors]

    def added_to(self, matrix: Floats, lines: list[int]) -> Effects:
        """What each level adds to `working columns @ matrix[fit]`.

        That is less the columns' own effects; and plus the target's, where the result is a line.
        """
        effects, levels = self.effects, self.effects.levels
        parts = [
            Segments(levels.fits[span]).apply(-matrix, effects.values[:-1, span])
            for span in levels.spans
        ]
        values = np.concatenate(parts, axis=1)
        values[lines] += effects.values[-1]
        return replace(effects, values=values)

    def with_leverage(self, effects: Effects) -> Effects:
        """With one more column: what the levels add to a row's leverage, for a unit of its weight.

        For one factor that is 1 / the level's weight, less the constant's part. Several would
        need the inverse of a matrix with a row for each level, so there it is NaN.
        """
        share = np.full(len(self.weights), np.nan)
        if len(self.columns) == 1:
            share = 1 / self.weights - 1 / self.whole.total_weight.rounded()[effects.levels.fits]
        return replace(effects, values=np.vstack([effects.values, share]))
