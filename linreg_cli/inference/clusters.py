"""Each cluster's score: the sum of its rows' scores. With two ways, each pair of clusters'."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, pick, sort_order
from linreg_cli.data.keys import add_at, renumbered
from linreg_cli.data.known_labels import Labels
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.limits import check_clusters
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.running.passes import changed_while_read

LEAST_WAITING = 2**21  # scores. A block has fewer, so its worker leaves the adding to the total.
MOST_PARTS = 256  # however small they are


class _Scores(NamedTuple):
    keys: Ints
    values: Floats  # column, key


class ClusterScores:
    """A key is a flat index into `shape`, whose axes are the fits and each way's labels."""

    def __init__(self, shape: tuple[int, ...], scores: _Scores) -> None:
        self._shape, self.ways = shape, len(shape) - 1
        self._parts = [scores]  # the first is the total so far, and the others wait to join it

    @staticmethod
    def of(ways: Mapping[str, Labels], residuals: Residuals) -> "ClusterScores":
        shape = len(residuals.projection.rank), *map(len, ways.values())
        numbers = [labels.of(residuals.rows.texts[column]) for column, labels in ways.items()]
        if any(each.min() < 0 for each in numbers):
            raise changed_while_read()
        keys = np.ravel_multi_index((residuals.fits, *numbers), shape)
        scores = _Scores(keys, residuals.whitened.values * residuals.scaled)
        return ClusterScores(shape, _summed([scores], shape))

    def add(self, later: "ClusterScores") -> None:
        self._parts += later._parts
        held, *waiting = (part.values.size for part in self._parts)
        if sum(waiting) > max(LEAST_WAITING, held // 2) or len(waiting) > MOST_PARTS:
            self._total()

    def products(self, fits: int, way: int | None = None) -> tuple[Floats, Ints]:
        """For each fit, the sum of its clusters' score @ score.T, and how many it has.

        With a `way`, the pairs are first summed over the clusters of the other way.
        """
        (keys, sums), shape = self._total(), self._shape
        if way is not None:
            owners, *numbers = np.unravel_index(keys, shape)
            shape = fits, shape[1 + way]
            keys = np.ravel_multi_index((owners, numbers[way]), shape)
            keys, sums = _summed([_Scores(keys, sums)], shape)
        owners = keys // prod(shape[1:])
        order = sort_order(owners)
        segments, scores = Segments(owners[order]), pick(sums, order)
        products = np.zeros((fits, len(sums), len(sums)))
        products[segments.keys] = segments.cross(scores, scores)
        return products, np.bincount(owners, minlength=fits)

    def _total(self) -> _Scores:
        if len(self._parts) > 1:
            self._parts = [_summed(self._parts, self._shape)]
        return self._parts[0]


def _summed(parts: Sequence[_Scores], shape: tuple[int, ...]) -> _Scores:
    """With each key once."""
    codes, keys = renumbered(np.concatenate([part.keys for part in parts]), prod(shape))
    columns = len(parts[0].values)
    check_clusters(len(keys), columns)
    sums, start = np.zeros((columns, len(keys))), 0
    for part in parts:
        add_at(sums, codes[start : start + len(part.keys)], part.values)
        start += len(part.keys)
    return _Scores(keys, sums)
