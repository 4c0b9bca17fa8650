"""How many degrees of freedom the effects take.

A factor takes one for each level, less one for each set of levels that rows connect with those of
an earlier factor (Abowd, Creecy and Kramarz 2002). That is exact for two factors. A later one is
held against the earlier one with the most such sets, as in reghdfe. That overcounts where
three are tied, and so those ties are counted too.
"""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels
from linreg_cli.fitting.absorbed.ties import Ties


class Ranks:
    def __init__(
        self,
        levels: AbsorbedLevels,
        weights: Floats,
        pairs: sparse.csr_array,
        slack: Floats,
        fits: int,
    ) -> None:
        self._levels, spans = levels, levels.spans
        self.counts = np.array([np.bincount(levels.fits[s], minlength=fits) for s in spans])
        self._sets = np.zeros((len(spans), len(spans), fits), np.int64)  # earlier, later, fit
        for earlier, later in combinations(range(len(spans)), 2):
            own = spans[earlier]
            firsts = _first_of_each_set(
                pairs if len(spans) == 2 else _only(pairs, own, spans[later]), own
            )
            self._sets[earlier, later] = np.bincount(levels.fits[own][firsts], minlength=fits)
        self._ties = Ties(levels, weights, pairs, slack) if len(spans) > 2 else None

    def of(self, chosen: Flags) -> Ints:
        """For each fit, those of the `chosen` factors (factor, fit), beside the constant's."""
        shared = np.where(chosen[:, None], self._sets, 0).max(axis=0)
        shifts = np.where(chosen, shared, 0).sum(axis=0)
        if self._ties:
            for fit in self._ties.fits[chosen[:, self._ties.fits].sum(axis=0) > 2]:
                shifts[fit] = max(shifts[fit], self._ties.count(fit, chosen[:, fit]))
        return np.maximum(np.where(chosen, self.counts, 0).sum(axis=0) - shifts - 1, 0)

    def nested(self, within_one_cluster: Flags) -> Flags:
        """Factor, fit: in some column of clusters, each of its levels lies within one."""
        levels, nested = self._levels, np.zeros(self.counts.shape, bool)
        for within in within_one_cluster:
            for own, span in zip(nested, levels.spans, strict=True):
                own |= np.bincount(levels.fits[span][~within[span]], minlength=len(own)) == 0
        return nested


def _only(pairs: sparse.csr_array, earlier: slice, later: slice) -> sparse.coo_array:
    block = pairs[earlier, later].tocoo()
    places = block.row + earlier.start, block.col + later.start
    return sparse.coo_array((block.data, places), pairs.shape)


def _first_of_each_set(links: sparse.sparray, among: slice) -> Ints:
    _, sets = connected_components(links, directed=False)
    return np.unique(sets[among], return_index=True)[1]
