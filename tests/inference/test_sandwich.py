"""Newey-West sums against Bartlett's weights, written out in full."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import seeds

from linreg_cli.inference.newey_west import Stretch


@given(seeds, st.integers(0, 30), st.lists(st.integers(1, 12), min_size=1, max_size=5))
def test_newey_west_sums_join_across_any_cuts(seed, lags, sizes):
    scores = np.random.default_rng(seed).normal(size=(2, sum(sizes)))
    first, *later = np.split(scores, np.cumsum(sizes)[:-1], axis=1)
    stretch = Stretch.of(first, lags)
    for each in later:
        stretch = stretch.then(Stretch.of(each, lags))
    at = np.arange(sum(sizes))
    bartlett = (1 - np.abs(at[:, None] - at) / (lags + 1)).clip(0)
    np.testing.assert_allclose(stretch.total, scores @ bartlett @ scores.T, atol=1e-10)
