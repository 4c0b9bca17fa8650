"""Ties among three or more factors, as of age, year and year of birth.

A tie is a shift of the effects that changes no fitted row: a null vector of D'WD, where D has the
levels' dummies. The solver's slack is a random one, so levels with the same slack move together in
all of them, and can be merged. That mostly leaves one level of each factor, and nothing to count.
Otherwise the largest factor is eliminated, as in the solver, and the rest's rank is found densely.
"""

import numpy as np
from scipy import sparse

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels

SAME_SLACK = 1e-9
NULL = 1e-11  # an eigenvalue, where each level has a weight of 1
MOST_LEVELS = 2000  # merged ones, beside the largest factor's


class Ties:
    def __init__(
        self, levels: AbsorbedLevels, weights: Floats, pairs: sparse.csr_array, slack: Floats
    ) -> None:
        """Merged levels are numbered by fit, and then by factor."""
        factors, fits = len(levels.spans), int(levels.fits.max()) + 1
        lengths = [span.stop - span.start for span in levels.spans]
        parts = levels.fits * factors + np.repeat(np.arange(factors), lengths)
        order = np.lexsort((slack, parts))
        is_first = np.r_[True, (np.diff(parts[order]) > 0) | (np.diff(slack[order]) > SAME_SLACK)]
        self._counts = np.bincount(parts[order][is_first], minlength=fits * factors)
        self._counts = self._counts.reshape(fits, factors)
        self._starts = np.r_[0, np.cumsum(self._counts.sum(axis=1))]
        self.fits = np.flatnonzero((self._counts > 1).sum(axis=1) > 2)  # that may have such a tie
        if len(self.fits):
            merge = sparse.csr_array((np.ones(len(order)), (order, np.cumsum(is_first) - 1)))
            shared = merge.T @ pairs @ merge
            scale = sparse.diags_array((merge.T @ weights) ** -0.5)
            self._shared = (scale @ (shared + shared.T) @ scale).tocsr()

    def count(self, fit: int, chosen: Flags) -> int:
        """All the independent shifts among the `chosen` factors; or 0, past the limit."""
        counts, own = self._counts[fit], slice(*self._starts[fit : fit + 2])
        factors: Ints = np.repeat(np.arange(len(counts)), counts)
        is_largest = factors == np.where(chosen, counts, 0).argmax()
        rest = np.flatnonzero(chosen[factors] & ~is_largest)
        if len(rest) > MOST_LEVELS:
            return 0
        from_rest = self._shared[own, own][rest]
        between = from_rest[:, np.flatnonzero(is_largest)]
        reduced = np.eye(len(rest)) + (from_rest[:, rest] - between @ between.T).toarray()
        return int((np.linalg.eigvalsh(reduced) < NULL).sum())
