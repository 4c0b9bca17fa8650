"""The levels of all the absorbed columns, numbered in one run. Each fit has levels of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Ints
from linreg_cli.data.known_labels import Labels
from linreg_cli.data.rows import Rows
from linreg_cli.structs import struct

SPARSE_KEYS = 4  # with more possible keys than this for each level, a search replaces a table


@struct
class AbsorbedFactor:
    """An absorbed column. A level's key is `fit * len(labels) + its label's number`."""

    column: str
    labels: Labels
    keys: Ints = field(repr=False)  # sorted

    def keys_of(self, rows: Rows, fits: Ints) -> Ints:
        numbers = self.labels.of(rows.texts[self.column])
        if not fits.any():
            return numbers
        return np.where(numbers < 0, -1, fits * len(self.labels) + numbers)

    def find(self, keys: Ints) -> Ints:
        """The place of each among its own, or -1."""
        if len(self.keys) == len(self.labels) == self.keys[-1] + 1:  # one fit, with every label
            return np.where(keys < len(self.keys), keys, -1)
        if self.keys[-1] < SPARSE_KEYS * len(self.keys):
            return self._places[keys.clip(max=len(self._places) - 1)]
        at = self.keys.searchsorted(keys)
        return np.where(self.keys.take(at, mode="clip") == keys, at, -1)

    @cached_property
    def _places(self) -> Ints:
        """By key. The last entry serves for -1, and for all that are too large."""
        places = np.full(self.keys[-1] + 2, -1)
        places[self.keys] = np.arange(len(self.keys))
        return places


@struct
class AbsorbedLevels:
    factors: Sequence[AbsorbedFactor]

    def __len__(self) -> int:
        return self.spans[-1].stop

    @cached_property
    def spans(self) -> list[slice]:
        """Each factor's part of the run."""
        ends = np.cumsum([0, *(len(factor.keys) for factor in self.factors)]).tolist()
        return list(map(slice, ends, ends[1:]))

    @cached_property
    def fits(self) -> Ints:
        """For each level."""
        return np.concatenate([factor.keys // len(factor.labels) for factor in self.factors])

    def of(self, rows: Rows, fits: Ints) -> Ints:
        """Factor, row: the level's number, or -1 where the fit has no such level."""
        found = np.empty((len(self.factors), len(rows)), np.int64)
        for own, factor, span in zip(found, self.factors, self.spans, strict=True):
            at = factor.find(factor.keys_of(rows, fits))
            np.add(at, span.start, out=own)
            own[at < 0] = -1
        return found

    def only(self, kept: Flags) -> "AbsorbedLevels":
        pairs = zip(self.factors, self.spans, strict=True)
        return AbsorbedLevels(
            [AbsorbedFactor(f.column, f.labels, f.keys[kept[span]]) for f, span in pairs]
        )

    def of_fits(self, fits: Flags) -> "AbsorbedLevels":
        """These fits, numbered anew."""
        numbers, factors = np.cumsum(fits) - 1, []
        for factor in self.only(fits[self.fits]).factors:
            fit, label = np.divmod(factor.keys, len(factor.labels))
            keys = numbers[fit] * len(factor.labels) + label
            factors.append(AbsorbedFactor(factor.column, factor.labels, keys))
        return AbsorbedLevels(factors)

    @staticmethod
    def of_one_fit(labels: Mapping[str, Labels]) -> "AbsorbedLevels":
        return AbsorbedLevels(
            [AbsorbedFactor(name, each, np.arange(len(each))) for name, each in labels.items()]
        )
