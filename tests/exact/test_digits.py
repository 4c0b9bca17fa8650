"""Digits against Fractions."""

from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import fractions, seeds

from linreg_cli.exact.digits import BITS, Scaled, split


def digits_of(values):
    column = np.array([values], float)
    with np.errstate(all="ignore"):
        [(_, digits)] = split(Scaled.of(column))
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
