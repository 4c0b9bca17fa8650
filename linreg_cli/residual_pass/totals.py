"""The totals of the residual pass. Each is a type of its own, and only those asked for run."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from linreg_cli.data.arrays import Ints
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.structs import struct


class Total(Protocol):
    def add(self, later: Self) -> None:
        """Take in the total of the rows that come next."""


Summer = Callable[[Residuals], Total]  # it may be sent to a worker, so no lambda
T = TypeVar("T", bound=Total)


@struct(frozen=False)
class SumsByFit:
    """A total whose other fields are arrays, with an entry for each of the `fits` seen so far."""

    combine: ClassVar[np.ufunc] = np.add
    fits: Ints

    def add(self, later: Self) -> None:
        at = self.make_room(later.fits)
        for name, values in vars(self).items():
            if name != "fits":
                own = values[at] if isinstance(at, slice) else values.take(at, axis=0)
                values[at] = self.combine(own, getattr(later, name), out=own)

    def make_room(self, fits: Ints) -> Ints | slice:
        """Start these fits at zero, where they are new. Returns their entries."""
        if np.array_equal(self.fits, fits):
            return slice(None)
        entries = np.full(max(self.fits[-1], fits[-1]) + 1, -1)  # by fit
        entries[self.fits] = np.arange(len(self.fits))
        if (at := entries[fits]).min() >= 0:
            return at
        is_there = entries >= 0
        is_there[fits] = True
        sources = entries[is_there]
        new = np.flatnonzero(sources < 0)
        for name, values in vars(self).items():
            setattr(self, name, larger := values.take(sources, axis=0))
            larger[new] = 0
        self.fits = np.flatnonzero(is_there)
        return np.cumsum(is_there)[fits] - 1


class Totals:
    """Looked up by type: `totals[ResidualPowers]`."""

    def __init__(self, totals: Iterable[Total] = ()) -> None:
        self._by_type: dict[type, Any] = {type(total): total for total in totals}

    def __getitem__(self, kind: type[T]) -> T:
        return self._by_type[kind]

    def get(self, kind: type[T]) -> T | None:
        return self._by_type.get(kind)

    def add(self, later: "Totals") -> None:
        for kind, total in later._by_type.items():
            if kind in self._by_type:
                self._by_type[kind].add(total)
            else:
                self._by_type[kind] = total

    merge = add

    def cover(self, fits: int) -> None:
        """Give an entry to the fits that had no rows, too."""
        for total in self._by_type.values():
            if isinstance(total, SumsByFit):
                total.make_room(np.arange(fits))
