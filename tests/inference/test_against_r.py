"""Robust errors and diagnostics against R's sandwich and lmtest: see references/from_r.R."""

import pytest
from numpy.testing import assert_allclose
from samples import FROM_R, SMALL

from linreg_cli import fit

ERRORS = {
    "hc1": {"se": "hc1"},
    "hc3": {"se": "hc3"},
    "hac": {"se": "hac"},  # 3 lags, by default
    "cluster": {"cluster": "firm"},
}
MODELS = {"plain": {}, "weighted": {"weights": "w"}, "no_intercept": {"no_intercept": True}}


@pytest.mark.parametrize("kind", ERRORS)
def test_robust_errors_match_r(kind):
    result = fit(SMALL, "y", "x,z", weights="w", **ERRORS[kind])
    assert_allclose(result.coefficients.std_error, FROM_R["robust_errors"][kind], rtol=1e-11)
    assert any("7 clusters" in each for each in result.warnings) == (kind == "cluster")


@pytest.mark.parametrize("model", MODELS)
def test_diagnostics_match_r(model):
    result, expected = fit(SMALL, "y", "x,z", **MODELS[model]), FROM_R["diagnostics"][model]
    found = {**result.diagnostics, "aic": result.metrics["aic"]}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("bases", ["x*a,a*c,z", "x*cat(a,base=c),a*cat(c,base=w),z"])
@pytest.mark.parametrize("se", ["classic", "hc3"])
def test_joint_tests_are_cars_type_two_at_any_base(se, bases):
    frame = SMALL.assign(a=[*"bca"] * 12, c=["uvw"[row // 6 % 3] for row in range(1, 37)])
    result = fit(frame.drop([0, 1, 3, 8]), "y", bases, weights="w", se=se)
    tests = {each.term: [each.df, each.f, each.p] for each in result.summary.joint_tests}
    assert list(tests) == ["a", "c", "x:a", "a:c"]
    for term, found in tests.items():
        assert_allclose(found, FROM_R["anova"][se][term][-3:], rtol=1e-9)
