"""The numerical core against Fractions and brute force."""

from fractions import Fraction
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linreg_cli.data.rows import Coded, Rows
from linreg_cli.data.segments import Segments
from linreg_cli.exact import moments
from linreg_cli.exact.digits import BITS, decimal_places, split
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.least_squares import LeastSquares
from linreg_cli.inference.sandwich import Serial

seeds = st.integers(0, 2**32)
floats = st.lists(st.floats(-1e280, 1e280), min_size=1, max_size=8)
fractions = np.frompyfunc(Fraction, 1, 1)


def value_of(exact):
    return exact.ints * Fraction(1, exact.denominator)


def digits_of(values):
    column = np.array([values], float)
    with np.errstate(all="ignore"):
        [(_, digits)] = split(column, decimal_places(column))
    return digits


def number_in(digits):
    base, lowest = Fraction(2**BITS), int(digits.lowest[0])
    assert np.abs(digits.digits).max() <= base / 2
    total = sum(fractions(row[0]) * base ** (lowest + at) for at, row in enumerate(digits.digits))
    return total / 10 ** int(digits.places[0])


@given(st.lists(st.integers(-(10**14), 10**14), min_size=1, max_size=80), st.integers(0, 15))
def test_short_decimals_are_split_as_typed(integers, places):
    typed = [Fraction(each, 10**places) for each in integers]
    assert number_in(digits_of(typed)).tolist() == typed


@given(st.lists(st.floats(-1e100, 1e100).filter(lambda x: not 0 < abs(x) < 1e-100), max_size=8))
def test_other_floats_are_split_without_loss(values):
    values = [*values, np.pi]
    assert number_in(digits_of(values)).tolist() == [*map(Fraction, values)]


@given(seeds)
def test_long_multiplication(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, 9)) * 10.0 ** rng.integers(-30, 30, (2, 9))
    assert (number_in(digits_of(a) * digits_of(b)) == fractions(a) * fractions(b)).all()


@given(floats, st.floats(1e-20, 1e20))
def test_exact_arithmetic(values, other):
    exact, expected = Exact.of(np.array(values)), fractions(values)
    assert exact.rounded().tolist() == values
    assert (value_of(exact * other - exact) == expected * Fraction(other) - expected).all()
    assert exact.over(Exact.of(other)).tolist() == [each / other for each in values]
    assert (exact * exact).sqrt().tolist() == [*map(abs, values)]


def test_exact_values_beyond_a_float():
    exact = Exact.of(np.array([1e200, -1e200, 1.0]))
    assert (exact * 1e200).rounded().tolist() == [np.inf, -np.inf, 1e200]
    assert np.isnan(exact.over(Exact.of(0.0))).all()


@pytest.mark.parametrize("size", [3, 25])
def test_exact_matrix_products(size):
    a, b = np.random.default_rng(size).normal(size=(2, 1, size, size))
    assert (value_of(Exact.of(a) @ Exact.of(b)) == fractions(a) @ fractions(b)).all()


def moments_of(values, codes, keys, parts, weight):
    count = len(keys)
    text = Coded(codes, [str(code) for code in range(codes.max() + 1)]).compact()
    rows = Rows(values, (text,), Coded.constant(count), *np.zeros((3, count), np.int64))
    total = moments.Moments()
    total.add(moments.block_moments(rows, parts, weight, decimal_places(values), keys, [0, 1]))
    return total


@pytest.mark.parametrize("weight", [None, 2])
@pytest.mark.parametrize("levels", [2, 20])
def test_merged_moments_are_the_exact_cross_products(weight, levels):
    rng = np.random.default_rng(levels)
    cents, tenths = rng.integers(-(10**9), 10**9, 60), rng.integers(1, 50, 60)
    values = np.array([cents / 100, rng.normal(size=60), tenths / 10])
    typed = [fractions(cents.tolist()) / 100, fractions(values[1]), fractions(tenths.tolist()) / 10]
    codes, keys = rng.integers(0, levels, 60), rng.integers(0, 2, 60)
    parts = {(): [(), ((0, 1),), ((0, 3),), ((0, 1), (1, 1))], (0,): [(), ((1, 1),)]}
    total = moments.Moments()
    for at in (slice(0, 25), slice(25, 26), slice(26, 60)):
        total.merge(moments_of(values[:, at], codes[at], keys[at], parts, weight))

    columns = [(monomial, ()) for monomial in parts[()]]
    columns += [(monomial, ((0, level),)) for monomial in parts[(0,)] for level in "01"]
    design = np.array(
        [
            prod((typed[v] ** n for v, n in monomial), start=np.ones(60, object))
            * (codes == int(cell[0][1]) if cell else 1)
            for monomial, cell in columns
        ]
    )
    weighted = design if weight is None else design * typed[weight]
    expected = [(weighted * (keys == key)) @ design.T for key in (0, 1)]
    assert (value_of(total.cross([0, 1], columns, columns)) == expected).all()


def test_the_largest_digits_sum_exactly_past_64_bits():
    count, value, x = 50_001, 2**20 - 1, ((0, 1),)
    zeros = np.zeros(count, np.int64)
    part = moments_of(np.full((1, count), float(value)), zeros, zeros, {(): [(), x]}, None)
    total = moments.Moments()
    for _ in range(500):
        total.merge(part)
    assert value_of(total.cross([0], [(x, ())], [(x, ())])).item() == 500 * count * value**2 > 2**64


def least_squares(*columns):
    table = Exact.of(np.array(columns, float)[None])
    with np.errstate(all="ignore"):
        return LeastSquares(table @ table.transposed, np.ones((1, len(columns) - 1), bool))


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
    np.testing.assert_allclose(best.unit_errors[0] ** 2, solved[:, 1:].diagonal(), rtol=1e-12)


@given(seeds, st.sampled_from(["sum", "multiple", "constant", "zero"]))
def test_the_later_of_repeating_columns_is_dropped(seed, kind):
    a, b, c, y = np.random.default_rng(seed).normal(100, 1, (4, 15))
    repeat = {"sum": a + b, "multiple": a / 3, "constant": a * 0 + 0.1, "zero": a * 0}[kind]
    best = least_squares(np.ones(15), a, b, repeat, c, y)
    assert best.kept.tolist() == [[True, True, True, False, True]]
    expected = np.linalg.lstsq(np.c_[np.ones(15), a, b, c], y)[0]
    np.testing.assert_allclose(best.coefficients.rounded()[best.kept].ravel(), expected, rtol=1e-6)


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


@given(seeds, st.integers(0, 30), st.lists(st.integers(1, 12), min_size=1, max_size=5))
def test_newey_west_sums_join_across_any_cuts(seed, lags, sizes):
    scores = np.random.default_rng(seed).normal(size=(2, sum(sizes)))
    first, *later = np.split(scores, np.cumsum(sizes)[:-1], axis=1)
    serial = Serial.of(first, lags)
    for each in later:
        serial = serial.then(Serial.of(each, lags))
    at = np.arange(sum(sizes))
    bartlett = (1 - np.abs(at[:, None] - at) / (lags + 1)).clip(0)
    np.testing.assert_allclose(serial.total, scores @ bartlett @ scores.T, atol=1e-10)
