"""The moments against sums of Fractions."""

import tracemalloc
from math import prod

import numpy as np
import pytest
from samples import fractions, value_of

from linreg_cli.data.rows import Coded, Origin, Rows
from linreg_cli.exact import digit_sums
from linreg_cli.exact.digits import Scaled


def moments_of(values, codes, keys, parts, weight):
    count = len(keys)
    text = Coded(codes, [str(code) for code in range(codes.max() + 1)]).compact()
    rows = Rows(
        values=values,
        categories=(text,),
        group=Coded.constant(count),
        origin=Origin(*np.zeros((3, count), np.int64)),
    )
    total = digit_sums.DigitSums()
    total.add(digit_sums.block_sums(rows, parts, weight, Scaled.of(values), keys, [0, 1]))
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
    total = digit_sums.DigitSums()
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
    total = digit_sums.DigitSums()
    for _ in range(500):
        total.merge(part)
    assert value_of(total.cross([0], [(x, ())], [(x, ())])).item() == 500 * count * value**2 > 2**64


@pytest.mark.parametrize(("highest", "weight"), [(6, None), (3, 1)])
def test_powers_of_long_floats_are_summed_in_little_memory(highest, weight):
    count, x = 70_000, (((0, 1),), ())
    values, zeros = np.random.default_rng(0).lognormal(size=(2, count)), np.zeros(count, np.int64)
    parts = {(): [(), *(((0, power),) for power in range(1, highest + 1))]}
    tracemalloc.start()
    total = moments_of(values, zeros, zeros, parts, weight)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000_000
    squares = np.square(values[0]) * (1 if weight is None else values[weight])
    assert total.cross([0], [x], [x]).rounded().item() == pytest.approx(squares.sum(), rel=1e-13)
