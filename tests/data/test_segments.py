"""Sums per key against a loop over the keys."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import seeds

from linreg_cli.data.segments import Segments


@given(seeds, st.lists(st.sampled_from([1, 2, 7, 40, 900]), min_size=1, max_size=6))
def test_segments(seed, sizes):
    rng = np.random.default_rng(seed)
    keys = np.repeat(2 * np.arange(len(sizes)), sizes)
    left, right = rng.integers(-99, 99, (2, 3, len(keys))).astype(float)
    matrices = rng.integers(-9, 9, (2 * len(sizes), 3, 2)).astype(float)
    segments, own = Segments(keys), [keys == key for key in np.unique(keys)]
    same = np.testing.assert_array_equal
    same(segments.sum(left), [left[:, at].sum(axis=1) for at in own])
    same(segments.sum(left > 0), [(left[:, at] > 0).sum(axis=1) for at in own])
    same(segments.cross(left, right), [left[:, at] @ right[:, at].T for at in own])
    same(segments.apply(matrices, left), np.einsum("nij,in->jn", matrices[keys], left))
