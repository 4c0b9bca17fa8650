"""Robust errors and diagnostics against R."""

import pytest
from numpy.testing import assert_allclose
from samples import SMALL

from linreg_cli import fit


@pytest.mark.parametrize(
    ("options", "expected"),
    [  # R's sandwich, on lm(y ~ x + z, weights = w)
        ({"se": "hc1"}, [2.5137294276, 0.31804232892, 0.54275717524]),
        ({"se": "hc3"}, [2.6780407568, 0.34486523689, 0.59089665509]),
        ({"se": "hac"}, [2.5719921886, 0.24611125232, 0.58664492673]),  # 3 lags, by default
        ({"cluster": "firm"}, [2.0784127835, 0.42197988134, 0.31637012481]),
    ],
)
def test_robust_errors_match_r(options, expected):
    result = fit(SMALL, "y", "x,z", weights="w", **options)
    assert_allclose(result.coefficients.std_error, expected, rtol=1e-9)
    assert any("7 clusters" in each for each in result.warnings) == ("cluster" in options)


@pytest.mark.parametrize(
    ("options", "expected"),
    [  # R's resettest, bptest, dwtest, max(cooks.distance) and AIC
        ({}, [0.43337981938, 0.74289609244, 1.2839734049, 0.13646008515, 234.51545735]),
        ({"weights": "w"}, [0.4011530414, 0.82197131193, 1.431453545, 0.19350385424, 239.961573]),
        ({"no_intercept": True}, [0.0329178877, 0.5047801176, 1.422772096, 0.108720972, 238.87082]),
    ],
)
def test_diagnostics_match_r(options, expected):
    result = fit(SMALL, "y", "x,z", **options)
    names = "reset_p", "breusch_pagan_p", "durbin_watson", "max_cook"
    assert_allclose([*map(result.diagnostics.get, names), result.metrics["aic"]], expected, 1e-8)
