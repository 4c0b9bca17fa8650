"""With many levels, sums are taken before whitening. The figures are statsmodels'."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.diagnostic import het_breuschpagan

from linreg_cli import fit
from linreg_cli.residual_pass import whitened


@pytest.fixture
def factored(monkeypatch):
    calls, original = [], whitened.Factored.squared_lengths
    monkeypatch.setattr(
        whitened.Factored, "squared_lengths", lambda self: calls.append(1) or original(self)
    )
    return calls


def many_levels(offset=0):
    random, rows = np.random.default_rng(0), 1500
    frame = pd.DataFrame({name: random.integers(0, 20, rows).astype(str) for name in "gh"})
    frame = ("level " + frame).assign(x=random.normal(size=rows), w=random.uniform(1, 9, rows))
    return frame.assign(y=frame.x * random.normal(1, 1, rows), x=frame.x + offset)


@pytest.mark.parametrize("terms", ["x+g", "x+g+h", "x*g+h"])
@pytest.mark.parametrize("se", ["hc1", "hc3"])
def test_weighted_robust_errors(terms, se, factored):
    frame = many_levels()
    ours = fit(frame, y="y", x=terms.split("+"), weights="w", se=se)
    theirs = smf.wls(f"y ~ {terms}", frame, weights=frame.w).fit(cov_type=se.upper())
    assert factored
    assert sorted(ours.coefficients.std_error) == pytest.approx(sorted(theirs.bse), rel=1e-11)


def test_diagnostics(factored):
    frame = many_levels()
    ours, theirs = fit(frame, y="y", x=["x", "g", "h"]), smf.ols("y ~ x+g+h", frame).fit()
    assert ours.diagnostics["max_cook"] == pytest.approx(
        theirs.get_influence().cooks_distance[0].max(), rel=1e-11
    )
    expected = het_breuschpagan(theirs.resid, theirs.model.exog)[1]
    assert ours.diagnostics["breusch_pagan_p"] == pytest.approx(expected, rel=1e-9)
    assert factored


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("se", ["hc1", "hc3"])
def test_a_column_whose_square_is_no_float(unit, se):
    frame = many_levels()
    ours = fit(frame.assign(x=frame.x * unit), y="y", x=["x", "g"], se=se)
    theirs = smf.ols("y ~ x+g", frame).fit(cov_type=se.upper())
    assert ours.coefficients.std_error[1] * unit == pytest.approx(theirs.bse["x"], rel=1e-11)
    assert ours.diagnostics["max_cook"] == pytest.approx(
        theirs.get_influence().cooks_distance[0].max(), rel=1e-11
    )


def test_tangled_columns_are_whitened_first(factored):
    assert fit(many_levels(offset=1e6), y="y", x="x*g", se="hc3").coefficients.std_error.all()
    assert not factored
