"""Clustered errors where the formula gives zero, and what --cluster and --absorb refuse."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from linreg_cli import UsageError, compare, fit

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame({"state": [0, 1] * 60, "firm": np.arange(120) // 2}).assign(
    x=RANDOM.normal(size=120), y=RANDOM.normal(size=120)
)


@pytest.mark.parametrize(("x", "absorb"), [("state", []), ("x", ["firm"])])
def test_residuals_that_cancel_in_every_cluster_give_no_error(x, absorb):
    found = fit(FRAME, "y", x, absorb=absorb, cluster="state", test=f"coef({x}) = 0", anova=True)
    assert found.coefficients[["std_error", "t", "p", "ci_low"]].isna().all(axis=None)
    assert found.tests[["std_error", "f", "p"]].isna().all(axis=None)
    assert found.anova.p.isna().all()
    assert found.metrics["f"] is None
    assert f"'{x}'. The model makes their residuals cancel" in found.warnings[1]


def test_the_other_coefficients_keep_their_errors():
    frame = FRAME.assign(x=FRAME.x - FRAME.groupby("state").x.transform("mean"))
    short, long = (fit(frame, "y", x, cluster="state") for x in ("x", "x,state"))
    theirs = smf.ols("y ~ x + state", frame).fit(
        cov_type="cluster", cov_kwds={"groups": frame.state}
    )
    expected = [np.nan, theirs.bse["x"], np.nan]
    assert long.coefficients.std_error.tolist() == pytest.approx(expected, nan_ok=True)
    assert [each.f for each in compare(short, long).nested] == [None]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"absorb": "state^firm"}, "cannot cross"),
        ({"cluster": "x,state:firm"}, "cannot cross"),
        ({"absorb": "state", "test": "coef(state[1]) = 0"}, "from --absorb to --x"),
        ({"test": "x = 0"}, r"write each as coef\(TERM\)"),
    ],
)
def test_other_tools_habits_get_advice(options, said):
    with pytest.raises(UsageError, match=said):
        fit(FRAME, "y", "x", **options)


def test_the_mean_has_no_interval_of_zero_width():
    with pytest.warns(UserWarning, match="left empty"):
        found = fit(FRAME, "y", "state", cluster="state").predict(FRAME[:2], interval="mean")
    assert found[["lower", "upper"]].isna().all(axis=None)


@pytest.mark.parametrize("option", ["by", "absorb", "cluster"])
@pytest.mark.parametrize("typed", ["firm > 30", "log(firm)", "cat(state)"])
def test_an_expression_is_not_taken_for_a_misspelt_column(option, typed):
    with pytest.raises(UsageError, match=f"--{option} takes columns, not an expression"):
        fit(FRAME, "y", "x", **{option: typed})


def test_an_anova_says_when_clusters_are_too_few(linreg, write):
    path = write(FRAME.assign(g=list("abc") * 40).to_csv(index=False))
    out = linreg("fit", path, "--y", "y", "--x", "x,g", "--cluster", "state", "--anova").out
    assert out.count("needs over 2 clusters") == 1


def repaired_errors(size):
    """In units of `size`, which two columns have. Each group has few clusters, and is repaired."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 4)), columns=[*"abcy"])
    frame = frame.assign(a=frame.a * size, c=frame.c * size, g=frame.index // 100)
    frame[["firm", "year"]] = random.integers(0, 3, (600, 2))
    found = fit(frame, "y", "a,b,c", by="g", cluster="firm,year")
    assert "not positive semi-definite in 6 groups" in found.warnings[1]
    return found.coefficients.std_error.to_numpy().reshape(-1, 4) * [1, size, 1, size]


@pytest.mark.parametrize("size", [1e-16, 1e-30, 1e-58, 1e16, 1e30, 1e58])
def test_repaired_errors_settle_as_columns_grow_unlike_in_size(size):
    assert repaired_errors(size) == pytest.approx(repaired_errors(1e8 if size > 1 else 1e-8))


def test_repaired_errors_are_withheld_where_they_would_underflow():
    assert np.isnan(repaired_errors(1e-150)).all()
