"""A bounded sample of each fit's rows, with all that stand out. For a small file, every row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Floats, Ints, reciprocal, scramble, sort_order
from linreg_cli.data.rows import Coded, Rows
from linreg_cli.exact.digit_sums import DigitSums, block_sums
from linreg_cli.exact.digits import Scaled
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE, Residuals
from linreg_cli.structs import struct
from linreg_cli.terms.design import Design

MOST_ROWS, MOST_VALUES, LEAST_OF_A_GROUP = 20_000, 1_000_000, 40
JOINED = 8  # parts at a time, once they are of like size


@struct(kw_only=True)
class Sample:
    """Once it is finished, it is sorted by fit, and in row order within one."""

    rows: Rows
    fits: Ints
    standardised: Floats
    leverage: Floats
    cook: Floats  # NaN at full leverage
    stands_out: Flags  # these are all here, and stand only for themselves
    decimal_places: (
        Array  # row, variable: as its block's moments had them; for a row that stands out
    )

    def take(self, rows: Array | slice) -> "Sample":
        arrays = {name: values[rows] for name, values in vars(self).items() if name != "rows"}
        return Sample(rows=self.rows.take(rows), **arrays)

    @staticmethod
    def joined(parts: Sequence["Sample"]) -> "Sample":
        names = vars(parts[0]).keys() - {"rows"}
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return Sample(rows=Rows.joined([part.rows for part in parts]), **arrays)

    def digit_sums(self, design: Design) -> DigitSums:
        """By group. Each row is written as its block was, so that taking it away is exact."""
        total, weight = DigitSums(), design.encoding.weight
        for places in np.unique(self.decimal_places, axis=0).astype(np.int64):
            rows = self.rows.take((self.decimal_places == places).all(axis=1)).compact()
            keys, labels = rows.group.codes, rows.group.labels
            scaled = Scaled.to(rows.values, places)
            total.add(block_sums(rows, design.parts, weight, scaled, keys, labels))
        return total


@struct(frozen=False)
class Drawn:
    """The sample so far, in ever fewer, larger parts: tiny arrays would fragment the heap.

    Until it is finished, only `fits` tells a row's group, since labels are slow to join.
    """

    parts: list[Sample]

    def add(self, later: "Drawn") -> None:
        parts = self.parts
        for part in later.parts:
            parts.append(part)
            while len(parts) >= JOINED and len(parts[-JOINED].fits) <= 2 * len(parts[-1].fits):
                parts[-JOINED:] = [Sample.joined(parts[-JOINED:])]

    def finished(self, groups: Sequence[str]) -> Sample:
        """It takes the parts' place, since with many small groups it has every row."""
        self.parts = [sample := Sample.joined(self.parts)]
        sample = sample.take(sort_order(sample.fits))
        self.parts = [replace(sample, rows=replace(sample.rows, group=Coded(sample.fits, groups)))]
        return self.parts[0]


@struct(kw_only=True)
class Sampler:
    """Its arrays go by fit."""

    seed: int
    share: Floats  # the chance that a row is drawn
    large_square: Floats  # of a standardised residual: at most 100 rows can pass it
    high_leverage: Floats  # at most 100 rows a column can

    @staticmethod
    def of(estimate: Estimate, seed: int) -> "Sampler":
        rows = estimate.problem.rows
        budget = min(MOST_ROWS, MOST_VALUES // len(estimate.problem.encoding.variables))
        quota = np.maximum(LEAST_OF_A_GROUP, budget * rows / rows.sum())
        return Sampler(
            seed=seed,
            share=(quota * reciprocal(rows) * (1 + 1e-9)).clip(max=1),
            large_square=np.maximum(4, rows / 100),
            high_leverage=(5 * (estimate.rank + estimate.problem.absorbed_df) / rows).clip(
                0.01, FULL_LEVERAGE
            ),
        )

    def __call__(self, residuals: Residuals) -> Drawn:
        if residuals.ceiling:
            may_be_kept = self._stands_out(residuals.ceiling) | self._is_drawn(residuals)
            if not may_be_kept.any():
                return Drawn([])
            residuals = residuals.take(may_be_kept)
        rows, stands_out = residuals.rows, self._stands_out(residuals)
        kept = np.flatnonzero(stands_out | self._is_drawn(residuals))
        places = np.zeros((len(kept), len(rows.values)), np.int8)
        if stands_out.any() or len(kept) == len(rows):
            places[:] = residuals.batch.decimal_places
        sample = Sample(
            rows=replace(rows.take(kept), group=Coded.constant(len(kept))).compact(),
            fits=residuals.fits[kept],
            standardised=residuals.scaled[kept] * np.sqrt(residuals.rough_inflation[kept]),
            leverage=residuals.leverage[kept],
            cook=residuals.cook[kept],
            stands_out=stands_out[kept],
            decimal_places=places,
        )
        return Drawn([sample] if len(kept) else [])

    def _stands_out(self, residuals: Residuals) -> Flags:
        spread = residuals.segments.spread
        is_large = residuals.squared * residuals.rough_inflation > spread(self.large_square)
        return is_large | (residuals.leverage > spread(self.high_leverage)) | (residuals.cook > 1)

    def _is_drawn(self, residuals: Residuals) -> Flags:
        origin = residuals.rows.origin
        draws = scramble(origin.position, self.seed + 1 + int(origin.file[0]))
        return draws <= residuals.segments.spread(self.share) * 2.0**63
