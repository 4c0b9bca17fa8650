"""Least squares against elimination in Fractions, and numpy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import fractions, seeds

from linreg_cli.exact.moments import Moments
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.optimum import find_optimum


def least_squares(*columns):
    table = Exact.of(np.array(columns, float)[None])
    with np.errstate(all="ignore"):
        return find_optimum(Moments(table @ table.transposed), np.ones((1, len(columns) - 1), bool))


def eliminate(augmented):
    for at in range(len(augmented)):
        pivot = augmented[at] / augmented[at, at]
        augmented = augmented - np.outer(augmented[:, at], pivot)
        augmented[at] = pivot
    return augmented[:, len(augmented) :]


@given(seeds, st.integers(1, 5), st.integers(0, 10))
def test_whitened_descent_solves_ill_conditioned_systems(seed, width, closeness):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=12) + rng.normal(size=(width, 12)) * 10.0**-closeness
    x = np.vstack([np.ones(12), x * 10.0 ** rng.integers(-40, 40, (width, 1))])
    y = rng.normal(size=12)
    best, exact = least_squares(*x, y), fractions(x)
    identity = np.eye(width + 1, dtype=object)
    solved = eliminate(np.c_[exact @ exact.T, exact @ fractions(y), identity]).astype(float)
    np.testing.assert_allclose(best.coefficients.rounded().ravel(), solved[:, 0], rtol=1e-15)
    np.testing.assert_allclose(
        best.whitening.unit_errors[0] ** 2, solved[:, 1:].diagonal(), rtol=1e-12
    )


@given(seeds, st.sampled_from(["sum", "multiple", "constant", "zero"]))
def test_the_later_of_repeating_columns_is_dropped(seed, kind):
    a, b, c, y = np.random.default_rng(seed).normal(100, 1, (4, 15))
    repeat = {"sum": a + b, "multiple": a / 3, "constant": a * 0 + 0.1, "zero": a * 0}[kind]
    best = least_squares(np.ones(15), a, b, repeat, c, y)
    assert best.whitening.kept.tolist() == [[True, True, True, False, True]]
    expected = np.linalg.lstsq(np.c_[np.ones(15), a, b, c], y)[0]
    np.testing.assert_allclose(
        best.coefficients.rounded()[best.whitening.kept].ravel(), expected, rtol=1e-6
    )
