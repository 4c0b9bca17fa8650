"""Whitening, in floats or not, against the exact T'G T."""

import numpy as np
import pytest

from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.gram_schmidt import gram_schmidt
from linreg_cli.fitting.whitening import whiten


def gram_of(columns):
    """Over a power of ten, as a file's decimals give, so that no float holds it."""
    exact = Exact(np.rint(columns * 1e6).astype(np.int64).astype(object), 10**6)
    return exact @ exact.transposed


def distance_from_orthonormal(gram, whitening):
    root = whitening.transform @ Exact.of(whitening.polish)
    identity = np.eye(whitening.kept.shape[1]) * whitening.kept[:, None, :]
    return np.abs((root.transposed @ (gram @ root) - identity).rounded()).max()


@pytest.mark.parametrize("width", [2, 5, 40])
@pytest.mark.parametrize(
    ("mean", "is_tame"), [(0, True), (30, True), (2000, True), (1e6, False), (1e11, False)]
)
def test_columns_are_orthonormal_to_the_last_digit(width, mean, is_tame):
    columns = np.random.default_rng(width).normal(mean, 1, (3, width, 100))
    columns[:, 0] = 1
    gram = gram_of(columns)
    whitening = whiten(gram, np.ones((3, width), bool))
    assert whitening.is_tame == is_tame
    assert whitening.kept.all()
    assert distance_from_orthonormal(gram, whitening) < 5e-16


def test_many_levels_with_some_left_out():
    random = np.random.default_rng(0)
    dummies = random.integers(80, size=(2, 1, 1000)) == np.arange(1, 80)[:, None]
    columns = np.concatenate([np.ones((2, 1, 1000)), random.normal(9, 1, (2, 1, 1000)), dummies], 1)
    gram, wanted = gram_of(columns), np.ones((2, 81), bool)
    wanted[1, [1, 50]] = False
    whitening = whiten(gram, wanted)
    assert whitening.is_tame
    assert (whitening.kept == wanted).all()
    assert distance_from_orthonormal(gram, whitening) < 5e-16


def test_a_repeated_column_is_dropped_from_its_own_fit_alone():
    columns = np.random.default_rng(0).integers(50, size=(2, 4, 20)).astype(float)
    columns[1, 2] = columns[1, 0] + 3 * columns[1, 1]
    whitening = whiten(gram_of(columns), np.ones((2, 4), bool))
    assert whitening.kept.tolist() == [[True] * 4, [True, True, False, True]]


@pytest.mark.parametrize("mean", [0, 300])
def test_a_huge_coordinate_leaves_the_others_their_digits(mean):
    columns = np.random.default_rng(0).normal(mean, 1, (1, 3, 100))
    columns[:, 0] = 1
    gram, theta = gram_of(columns), np.array([[[1e10], [2.0], [-3.0]]])
    whitening = whiten(gram, np.ones((1, 3), bool))
    coefficients = whitening.transform @ (Exact.of(whitening.polish) @ Exact.of(theta))
    assert whitening.coordinates(gram, coefficients) == pytest.approx(theta, rel=1e-14, abs=0)


@pytest.mark.parametrize("regions_first", [False, True])
def test_regions_of_whole_stores_leave_the_rest_tame(regions_first):
    store = np.random.default_rng(0).integers(120, size=3000)
    stores, regions = store == np.arange(1, 120)[:, None], store % 4 == np.arange(1, 4)[:, None]
    dummies = [regions, stores] if regions_first else [stores, regions]
    columns = np.vstack([np.ones(3000), *dummies])
    gram = gram_of(columns[None])
    whitening = whiten(gram, np.ones((1, 123), bool))
    assert whitening.is_tame
    # Either way, the last three columns are the last store of each region, or the regions.
    assert np.flatnonzero(~whitening.kept[0]).tolist() == [120, 121, 122]
    assert distance_from_orthonormal(gram, whitening) < 5e-16
    relations = whitening.null_space[0, :, 120:]
    assert np.abs(columns.T @ relations).max() < 1e-17
    assert np.count_nonzero(relations, axis=0).tolist() == [31, 31, 31]  # a region and its stores


@pytest.mark.parametrize(("gap", "is_kept"), [(0, False), (1e-6, True), (1, True)])
def test_a_column_that_all_but_repeats_another_is_kept(gap, is_kept):
    columns = np.random.default_rng(0).integers(10**5, size=(1, 4, 20)).astype(float)
    columns[0, 2] = columns[0, 1]
    columns[0, 2, 0] += gap
    gram = gram_of(columns)
    whitening = whiten(gram, np.ones((1, 4), bool))
    assert whitening.kept.tolist() == [[True, True, is_kept, True]]
    assert distance_from_orthonormal(gram, whitening) < 5e-16


@pytest.mark.parametrize("seed", range(5))
def test_gram_schmidt_gives_a_fit_the_same_alone_as_beside_a_singular_one(seed):
    """Alone it goes to LAPACK, and otherwise column by column. The reference is numpy's QR."""
    random = np.random.default_rng(seed)
    columns = random.normal(size=(2, 6, 40)) + random.normal(size=(2, 1, 40))
    columns /= np.linalg.norm(columns, axis=2, keepdims=True)
    columns[0, 2], columns[1, 4] = 0, columns[1, 1]
    cosines, there = columns @ columns.mT, [0, 1, 3, 4, 5]
    upper = np.linalg.qr(columns[0, there].T, mode="r")
    expected = np.linalg.inv(upper * np.sign(np.diag(upper))[:, None])
    for result, resolved in (gram_schmidt(cosines[:1]), gram_schmidt(cosines)):
        assert np.flatnonzero(resolved[0]).tolist() == there
        assert result[0][np.ix_(there, there)] == pytest.approx(expected, abs=1e-13)
    assert np.flatnonzero(~resolved[1]).tolist() == [4]
