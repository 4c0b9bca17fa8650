"""Extreme units, degenerate data, and fits that are refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import SMALL

from linreg_cli import DataError, NoFitError, UsageError, fit


@pytest.mark.parametrize("se", ["classic", "hc3", "hac"])
@pytest.mark.parametrize(
    ("x_unit", "y_unit", "shift"),
    [(1e200, 1, 0), (1e-200, 1, 0), (1, 1e200, 0), (1e-200, 1e-200, 0), (1, 1, 1.7e12)],
)
def test_units_and_origins_change_no_test(x_unit, y_unit, shift, se):
    moved = SMALL.assign(x=SMALL.x * x_unit + shift, y=SMALL.y * y_unit)
    plain, result = fit(SMALL, "y", "x,z", se=se), fit(moved, "y", "x,z", se=se)
    assert_allclose(result.coefficients.t[1:], plain.coefficients.t[1:], rtol=1e-10)
    assert result.diagnostics == pytest.approx(plain.diagnostics, rel=1e-9)
    for name, unit in {"r2": 1, "f": 1, "rmse": y_unit, "mae": y_unit}.items():
        assert_allclose(result.metrics[name], plain.metrics[name] * unit, rtol=1e-10)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_a_slope_beyond_a_float_is_refused(unit):
    with pytest.raises(DataError, match="unit"):
        fit(SMALL.assign(x=SMALL.x * unit, y=SMALL.y / unit), "y", "x")


@pytest.mark.parametrize("options", [{}, {"se": "hc3"}, {"se": "hac"}, {"cluster": "x"}])
def test_as_many_rows_as_coefficients(options):
    result = fit(pd.DataFrame({"x": [1, 2], "y": [2, 5]}), "y", "x", **options)
    assert result.coefficients.estimate.tolist() == [-1, 3]
    assert result.coefficients[["std_error", "p", "ci_low"]].isna().all(axis=None)
    assert [result.metrics[name] for name in ("r2", "adj_r2", "df", "f")] == [1, None, 0, None]


def test_a_constant_target_has_no_r2():
    result = fit(SMALL.assign(y=0.1), "y", "x")
    assert result.coefficients.estimate.tolist() == [0.1, 0]
    assert [result.metrics[name] for name in ("r2", "r", "mse")] == [None, None, 0]


def test_a_failed_group_does_not_stop_the_rest():
    frame = SMALL.assign(g=["lone", *["rest"] * 35])
    lone, rest = fit(frame, "y", "x", by="g").to_dict()["groups"]
    assert (lone["status"], rest["status"]) == ("failed", "ok") and "1 usable row" in lone["error"]
    assert_allclose(rest["coefficients"][1]["estimate"], np.polyfit(SMALL.x[1:], SMALL.y[1:], 1)[0])


@pytest.mark.parametrize(
    ("frame", "options", "error", "words"),
    [
        (SMALL[:1], {}, NoFitError, "2 coefficients"),
        (SMALL[:7], {"by": "firm"}, NoFitError, "No group"),
        (SMALL.assign(x=0), {"no_intercept": True}, NoFitError, "zero"),
        (SMALL.assign(w=0), {"weights": "w"}, DataError, "no usable row"),
        (SMALL, {"cluster": "firm", "se": "hc3"}, UsageError, "--cluster"),
        (SMALL, {"cluster": "firm", "se": "hac"}, UsageError, "--cluster"),
        (SMALL, {"lags": 2}, UsageError, "--lags"),
    ],
)
def test_refusals(frame, options, error, words):
    with pytest.raises(error, match=words):
        fit(frame, "y", "x", **options)
