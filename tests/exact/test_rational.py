"""Exact matrices against Fractions."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import fractions, value_of

from linreg_cli.exact.rational import Exact

floats = st.lists(st.floats(-1e280, 1e280), min_size=1, max_size=8)


@given(floats, st.floats(1e-20, 1e20))
def test_exact_arithmetic(values, other):
    exact, expected = Exact.of(np.array(values)), fractions(values)
    assert exact.rounded().tolist() == values
    assert (value_of(exact * other - exact) == expected * Fraction(other) - expected).all()
    assert exact.over(Exact.of(other)).tolist() == [each / other for each in values]
    assert (exact * exact).sqrt().tolist() == [*map(abs, values)]


@given(floats)
def test_many_floats_convert_as_a_few_do(values):
    assert (value_of(Exact.of(np.array(values * 40))) == fractions(values * 40)).all()


def test_exact_values_beyond_a_float():
    exact = Exact.of(np.array([1e200, -1e200, 1.0]))
    assert (exact * 1e200).rounded().tolist() == [np.inf, -np.inf, 1e200]
    assert np.isnan(exact.over(Exact.of(0.0))).all()


def test_a_product_skips_zeros():
    random = np.random.default_rng(1)
    a = random.normal(size=(2, 30, 40)) * (random.random((2, 30, 40)) < 0.03)
    a[:, [0, 7, 29]] = 0
    b = random.normal(size=(2, 40, 3))
    assert (value_of(Exact.of(a) @ Exact.of(b)) == fractions(a) @ fractions(b)).all()


@given(st.integers(-(2**1100), 2**1100), st.integers(0, 1200))
def test_rounding_over_a_power_of_two(numerator, bits):
    denominator = 2 ** max(bits, numerator.bit_length() - 1000)
    rounded = Exact(np.array([numerator], object), denominator).rounded()
    assert rounded.tolist() == [float(Fraction(numerator, denominator))]


@pytest.mark.parametrize("size", [3, 25])
def test_exact_matrix_products(size):
    a, b = np.random.default_rng(size).normal(size=(2, 1, size, size))
    assert (value_of(Exact.of(a) @ Exact.of(b)) == fractions(a) @ fractions(b)).all()
