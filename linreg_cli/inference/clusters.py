"""Each cluster's score: the sum of its rows' scores. With two ways, each pair of clusters'."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, pick, sort_order
from linreg_cli.data.labels import Numbering, factorize
from linreg_cli.data.rows import Coded
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.limits import check_clusters
from linreg_cli.residual_pass.residuals import Residuals

MOST_WAITING = 2**20  # sums. A block has fewer, so its worker leaves the numbering to the total.


@dataclass(frozen=True)
class _Part:
    """The clusters that some rows have."""

    fits: Ints
    ways: list[Coded]
    sums: Floats  # column, cluster


class ClusterScores:
    def __init__(self, part: _Part, has_groups: bool) -> None:
        self.ways, self._waiting = len(part.ways), [part]
        self._numberings = [Numbering() for _ in part.ways]
        # By fit and cluster numbers. One way of one fit needs none: its numbers are its places.
        self._places: dict[int, int] | None = {} if has_groups or self.ways > 1 else None
        self._keys: Ints = np.zeros((1 + self.ways, 0), np.int64)  # the fit, and each way's number
        self._sums = np.zeros((len(part.sums), 0))

    @staticmethod
    def of(columns: Sequence[str], residuals: Residuals) -> "ClusterScores":
        ways, joint = [residuals.rows.texts[column] for column in columns], residuals.fits
        for way in ways:
            joint = joint * len(way.labels) + way.codes
        sums, examples = _summed(residuals.whitened.values * residuals.scaled, joint)
        part = _Part(residuals.fits[examples], [way.take(examples).compact() for way in ways], sums)
        return ClusterScores(part, has_groups=len(residuals.projection.rank) > 1)

    def add(self, later: "ClusterScores") -> None:
        self._waiting += later._parts()
        if sum(part.sums.size for part in self._waiting) > MOST_WAITING:
            self._take_in()

    def products(self, fits: int, way: int | None = None) -> tuple[Floats, Ints]:
        """For each fit, the sum of its clusters' score @ score.T, and how many it has.

        With a `way`, the pairs are first summed over the clusters of the other way.
        """
        self._take_in()
        owners, sums = self._keys[0, : self._count], self._sums[:, : self._count]
        if way is not None:
            joint = owners * len(self._numberings[way]) + self._keys[1 + way, : self._count]
            sums, examples = _summed(sums, joint)
            owners = owners[examples]
        order = sort_order(owners)
        segments, scores = Segments(owners[order]), pick(sums, order)
        products = np.zeros((fits, len(sums), len(sums)))
        products[segments.keys] = segments.cross(scores, scores)
        return products, np.bincount(owners, minlength=fits)

    @property
    def _count(self) -> int:
        return len(self._numberings[0] if self._places is None else self._places)

    def _parts(self) -> list[_Part]:
        if not self._count:
            return self._waiting
        fits, *numbers = self._keys[:, : self._count]
        labels = [list(numbering.numbers) for numbering in self._numberings]
        taken = _Part(fits, list(map(Coded, numbers, labels)), self._sums[:, : self._count])
        return [taken, *self._waiting]

    def _take_in(self) -> None:
        waiting, self._waiting = self._waiting, []
        for part in waiting:
            pairs = zip(self._numberings, part.ways, strict=True)
            keys = np.array([part.fits, *(each.add(way.labels)[way.codes] for each, way in pairs)])
            at = keys[1] if self._places is None else _places_of(keys, self._places)
            check_clusters(self._count, len(part.sums))
            if self._count > (room := self._sums.shape[1]):
                more = (0, 0), (0, max(self._count - room, room // 4))
                self._keys, self._sums = np.pad(self._keys, more), np.pad(self._sums, more)
            for own, values in zip(self._keys, keys, strict=True):
                own[at] = values
            for total, sums in zip(self._sums, part.sums, strict=True):
                total[at] += sums


def _summed(scores: Floats, keys: Ints) -> tuple[Floats, Ints]:
    """From (column, row) to (column, distinct key); and a row that has each key."""
    codes, distinct = factorize(keys)
    examples = np.empty(len(distinct), np.int64)
    examples[codes] = np.arange(len(codes))
    return np.array([np.bincount(codes, column) for column in scores]), examples


def _places_of(keys: Ints, places: dict[int, int]) -> Ints:
    """The limits keep a fit's number within 17 bits, and a cluster's within 23."""
    joint = keys[0]
    for numbers in keys[1:]:
        joint = joint << 23 | numbers
    return np.array([places.setdefault(key, len(places)) for key in joint.tolist()])
