"""Costs that grow with digits, lags or clusters are refused, with advice that works."""

import re

import numpy as np
import pandas as pd
import pytest

from linreg_cli import DataError, fit
from linreg_cli.data.rows import CONSTANT
from linreg_cli.data.tally import Piece
from linreg_cli.encoding import limits
from linreg_cli.exact.digit_sums import DigitSums


@pytest.fixture
def frame():
    x, y = np.random.default_rng(0).normal(size=(2, 3000))
    return pd.DataFrame({"x": x, "y": y, "id": np.arange(3000), "g": np.arange(3000) // 30})


def test_high_powers_in_many_groups(frame):
    with pytest.raises(DataError, match=r"100 groups.*lower powers"):
        fit(frame, "y", "poly(x,20)", by="g")
    assert len(fit(frame, "y", "poly(x,2)", by="g").groups) == 100


def test_groups_that_come_a_few_to_a_block(frame, write, small_blocks, monkeypatch):
    monkeypatch.setattr(limits, "MOST_DIGIT_SUMS", 2000)
    with pytest.raises(DataError, match="memory limit of 2,000"):
        fit(write(frame.to_csv(index=False)), "y", "x", by="g")


@pytest.mark.parametrize(("limit", "by"), [("MOST_LAGGED_OF_A_FIT", None), ("MOST_LAGGED", "g")])
def test_the_lags_that_are_advised_are_admitted(frame, monkeypatch, limit, by):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(DataError, match="memory limit") as refusal:
        fit(frame, "y", "x", se="hac", lags=100_000, by=by)
    lags = int(re.search(r"--lags (\d+)", str(refusal.value))[1])
    assert fit(frame, "y", "x", se="hac", lags=lags, by=by).rows.used == 3000


def test_too_many_clusters_for_the_columns(frame, monkeypatch):
    limits.check_clusters(1_000_000, 15)  # an ordinary use
    monkeypatch.setattr(limits, "MOST_CLUSTER_SUMS", 7 * 2999)
    with pytest.raises(DataError, match="more than 2,999 clusters"):
        fit(frame, "y", "x", cluster="id")


def test_moments_carry_past_64_bits():
    one = [((), ((), 0, 0))]
    values = {"a": 2**60 - 1, "b": 3 - 2**60}
    totals = [DigitSums(), DigitSums()]
    for total, keys in zip(totals, ("a" * 41, "b" * 23 + "a"), strict=True):
        for key in keys:
            total.add([Piece([[key], one, one], np.full((1, 1, 1), values[key]))])
    totals[0].merge(totals[1])
    sums = totals[0].cross(["a", "b"], [CONSTANT], [CONSTANT]).ints.ravel().tolist()
    assert sums == [42 * values["a"], 23 * values["b"]]
