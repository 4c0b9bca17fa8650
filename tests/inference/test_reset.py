"""RESET, held to the same test in exact fractions."""

import numpy as np
import pandas as pd
import pytest
from flint import fmpq, fmpq_mat
from scipy import stats

from linreg_cli import fit

ROWS = 40


def exact_p(columns, y, roots):
    def scaled(*values):
        rows = zip(roots, *values, strict=True)
        return fmpq_mat([[int(root) * fmpq(int(v)) for v in row] for root, *row in rows])

    def fitted_and_rss(X):
        fitted = X * (X.transpose() * X).solve(X.transpose() * Y)
        return fitted, sum(each**2 for each in (Y - fitted).entries())

    X, Y = scaled(*columns), scaled(y)
    fitted, rss = fitted_and_rss(X)
    rows = zip(X.tolist(), fitted.entries(), strict=True)
    _, less = fitted_and_rss(fmpq_mat([[*row, f**2, f**3] for row, f in rows]))
    df = len(y) - len(columns) - 2
    return stats.f.sf(float((rss - less) / 2 / (less / df)), 2, df)


def table(mean):
    random = np.random.default_rng(0)
    x, noise, group = (random.integers(top, size=ROWS) for top in (30, 9, 2))
    columns = {"x": x, "far": x + mean, "one": 1, "g": group, "not_g": 1 - group}
    roots = {"even": 3, "varied": random.integers(1, 9, ROWS), "two": group + 1}
    return pd.DataFrame({**columns, **roots, "y": mean + x + x**2 // 90 + noise})


@pytest.mark.parametrize("mean", [0, 10**4, 10**9, -(10**10)])
@pytest.mark.parametrize("root", [None, "even", "varied"])
@pytest.mark.parametrize("x", ["x", "far", "one,x", "g,not_g,x", "intercept,x"])
def test_a_mean_that_dwarfs_the_spread_costs_no_digits(x, root, mean):
    frame = table(mean).assign(intercept=1)
    result = fit(
        frame,
        "y",
        x.removeprefix("intercept,"),
        no_intercept="intercept" not in x,
        weights=root and f"{root}^2",
    )
    expected = exact_p([frame[name] for name in x.split(",")], frame.y, frame[root or "one"])
    assert result.diagnostics["reset_p"] == pytest.approx(expected, rel=1e-5)


def test_what_is_lost_in_rounding_is_undefined():
    """With two weights, the scaled fitted values all but take just two values."""
    assert fit(table(10**9), "y", "x", weights="two^2").diagnostics["reset_p"] is None
    frame = table(0)
    found = fit(frame, "y", "x", weights="two^2").diagnostics["reset_p"]
    assert found == pytest.approx(exact_p([frame.one, frame.x], frame.y, frame.two))
