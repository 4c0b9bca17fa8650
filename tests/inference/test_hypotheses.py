"""Two-way clusters, --test and --anova against R's sandwich and car: see references/from_r.R."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import FROM_R, SMALL, random_frame

from linreg_cli import UsageError, fit, load

FRAME = SMALL.assign(a=[*"bca"] * 12, c=["uvw"[row // 6 % 3] for row in range(1, 37)])
ERRORS = {"classic": {}, "hc3": {"se": "hc3"}, "cluster": {"cluster": "firm"}}
MODEL = ("--y", "y", "--x", "x,z,a", "--weights", "w")
ONE = "coef(x) + 2*coef(z) = 1/2"


@pytest.fixture
def path(write):
    return write(FRAME.to_csv(index=False))


@pytest.mark.parametrize("case", FROM_R["two_ways"])
def test_two_way_clusters_match_r(case):
    (x, cluster), expected = case.split(), FROM_R["two_ways"][case]
    result = fit(FRAME, "y", x, cluster=cluster)
    assert_allclose(result.coefficients.std_error, expected["errors"], rtol=1e-10)
    is_repaired = any("semi-definite" in each for each in result.warnings)
    assert is_repaired == (expected["least_eigenvalue"] < 0)
    assert result.summary.method.clusters == min(FRAME[cluster.split(",")].nunique())


def test_two_ways_hold_in_groups_and_across_blocks(write, small_blocks, tmp_path):
    frame, options = random_frame(1), {"cluster": ["firm", "many"], "weights": "w"}
    fit(write(frame.to_csv(index=False)), "y", "x,z", by="g", **options).save(tmp_path / "m.json")
    for label, found in load(tmp_path / "m.json").groups.items():
        alone = fit(frame[frame.g == label], "y", "x,z", **options)
        assert_allclose([each.p for each in found.coefficients], alone.coefficients.p, rtol=1e-9)


def test_a_way_within_another_adds_nothing():
    frame = random_frame(2).assign(region=lambda d: d.firm // 4)
    both, one = (fit(frame, "y", "x,z", cluster=each) for each in ("firm,region", "region"))
    assert_allclose(both.coefficients.p, one.coefficients.p, rtol=1e-10)
    assert both.warnings == one.warnings


def test_three_ways_are_refused(linreg, path):
    assert "one column or two" in linreg("fit", path, *MODEL, "--cluster", "firm,a,c", code=2).err


@pytest.mark.parametrize("kind", ERRORS)
def test_hypotheses_match_car(kind):
    tests = [ONE, "coef(a[b]) = coef(a[c]), -coef(x) = -3"]
    one, two = fit(FRAME, "y", "x,z,a", weights="w", test=tests, **ERRORS[kind]).summary.tests
    expected = FROM_R["hypotheses"][kind]
    assert_allclose([one.f, one.p, one.estimate, one.std_error], expected["one"], rtol=1e-9)
    assert_allclose([two.f, two.p], expected["two"], rtol=1e-9)
    assert (one.df, two.df, two.estimate) == (1, 2, None)


def test_nearly_dependent_coefficients_are_tested_to_the_last_digits():
    frame = FRAME.assign(t=FRAME.x + 20_000)
    result = fit(frame, "y", "poly(t,3)", test="coef(t) = coef(t^2) = coef(t^3) = 0")
    assert result.tests.f[0] == pytest.approx(fit(frame, "y", "poly(x,3)").metrics["f"], rel=1e-11)


def test_a_redundant_equation_is_left_out():
    tests = ["coef(x) = 0.1", "coef(x) = 0.1, 3*coef(x) = 3*0.1, coef(x)/10 = 1%"]
    plain, redundant = fit(FRAME, "y", "x,z", test=tests).summary.tests
    assert (redundant.f, redundant.df) == (plain.f, 1)
    assert redundant.note == "2 redundant equations left out"


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ("coef(x) / coef(z) = 1", "not linear"),
        ("log(coef(x)) = 1", "not linear"),
        ("coef(x) = 0, coef(x) = 1", "contradicts"),
        ("coef(x) = coef(X)", "whatever"),
        ("coef(x) / 0 = 1", "divides by zero"),
        ("coef(x) = log(0)", "no value"),
        ("r2 = 0", "alone"),
        ("coef(x) > 0", "= is missing"),
        ("coef(a[a]) = 0", "base level"),
    ],
)
def test_a_wrong_hypothesis_is_refused(test, said):
    with pytest.raises(UsageError, match=said):
        fit(FRAME, "y", "x,z,a", test=test)


@pytest.mark.parametrize(
    ("options", "test", "note"),
    [
        ({}, "coef(twice) = 0", "no estimate of twice"),
        ({"epochs": 2, "learning_rate": 0.001}, "coef(x) = 0", "the fit has no standard errors"),
        ({"cluster": "odd"}, "coef(x) = coef(z) = 0", "its covariance is singular"),
    ],
)
def test_an_undefined_test_says_why(options, test, note):
    frame = FRAME.assign(twice=FRAME.x * 2, odd=FRAME.firm % 2)
    (found,) = fit(frame, "y", "x,z,twice", test=test, **options).summary.tests
    assert (found.f, found.p, found.estimate, found.note) == (None, None, None, note)


@pytest.mark.parametrize("se", ["classic", "hc3"])
def test_anova_matches_car(se):
    rows = FRAME.drop([0, 1, 3, 8])
    table = fit(rows, "y", "x*a,a*c,z", weights="w", se=se, anova=True).summary.anova
    assert {each.term for each in table} == FROM_R["anova"][se].keys()
    for each in table:
        expected = [FROM_R["anova"]["classic"][each.term][0], *FROM_R["anova"][se][each.term][-3:]]
        assert_allclose([each.ss, each.df, each.f, each.p], expected, rtol=1e-9)


def test_a_term_that_another_swallows_explains_nothing():
    table = fit(FRAME.assign(half=FRAME.firm < 3), "y", "half,cat(firm),x", anova=True).anova
    expected = FROM_R["aliased_anova"]
    assert list(table.df) == expected["df"]
    assert_allclose(table[["ss", "f"]].T, [[np.nan, *expected[k]] for k in ("ss", "f")], rtol=1e-9)


def test_anova_is_withheld_short_of_the_optimum():
    table = fit(FRAME, "y", "x,a", anova=True, epochs=2, learning_rate=0.001).anova
    assert table[["ss", "f", "p"]].isna().all(axis=None)


@pytest.mark.parametrize("x", ["x*a,z", "x,cat(firm),half,z"])
def test_anova_does_not_depend_on_the_targets_mean(x):
    frame = FRAME.assign(half=FRAME.firm < 3)
    near, far = (fit(frame.assign(y=frame.y + m), "y", x, anova=True) for m in (0, 2.0**40))
    assert_allclose(far.anova.f, near.anova.f, rtol=1e-11)


def test_an_exact_fit_has_exact_zeros():
    result = fit(FRAME.assign(y=FRAME.x * 2), "y", "x,z", test="coef(x) = 2", anova=True)
    assert (result.tests.estimate[0], result.anova.ss[1]) == (0, 0)
    assert result.tests.note[0] == "the fit is exact"


def test_absorbed_effects_give_the_tests_of_their_dummies():
    frame, options = random_frame(6), {"test": "coef(x) = coef(z)", "anova": True, "se": "hc1"}
    absorbed = fit(frame, "y", "x*a,z", absorb="firm", **options)
    dummies = fit(frame, "y", "x*a,z,cat(firm)", **options)
    assert_allclose(absorbed.tests.f, dummies.tests.f, rtol=1e-8)
    assert_allclose(
        absorbed.anova.f, dummies.anova.set_index("term").f[absorbed.anova.term], rtol=1e-8
    )
    with pytest.raises(UsageError, match="no coefficient"):
        fit(frame, "y", "x", absorb="firm", test="coef(intercept) = 0")


def test_a_swallowed_predictor_stays_out_of_the_anova():
    frame = random_frame(6).assign(size=lambda d: d.firm / 7)
    both, one = (fit(frame, "y", x, absorb="firm,many", anova=True).anova for x in ("size,x", "x"))
    assert list(both.df) == [0, 1]
    assert both.f[1] == pytest.approx(one.f[0])


def test_each_group_is_tested_as_if_alone():
    frame, options = random_frame(3), {"test": "coef(a[c]) = coef(x)", "anova": True, "se": "hc1"}
    frame = frame[(frame.g == "G") | (frame.a != "c")]
    result, alone = (
        fit(frame, "y", "x*a", by="g", **options),
        fit(frame[frame.g == "G"], "y", "x*a", **options),
    )
    assert_allclose(result.anova.f[:3], alone.anova.f, rtol=1e-10)
    assert_allclose(result.tests.f, [alone.tests.f[0], np.nan], rtol=1e-10)
    assert "no estimate of a[c]" in repr(result)


def test_tests_are_saved_and_shown_in_every_format(linreg, path, tmp_path):
    model, expected = tmp_path / "m.json", FROM_R["hypotheses"]["classic"]["one"]
    shown = linreg("fit", path, *MODEL, "--test", ONE, "--anova", "--save", model).out
    assert ONE in shown
    assert linreg("show", model).out == shown
    assert "### ANOVA (Type II)" in linreg("show", model, "--format", "markdown").out
    table = pd.read_csv(io.StringIO(linreg("show", model, "--format", "csv").out))
    assert list(table.kind) == ["coefficient"] * 5 + ["test"] + ["anova"] * 3
    assert table.f[5] == pytest.approx(expected[0])
    values = linreg("show", model, "--get", "test_p(1)", "--get", "anova_p(z) - p(z)").out.split()
    assert [*map(float, values)] == pytest.approx([expected[1], 0])


def test_checks_judge_tests(linreg, path):
    check = ("check", path, *MODEL, "--test", "coef(x) = 0", "--assert")
    linreg(*check, "test_p(1) < 0.01")
    linreg(*check, "test_p(1) > 0.01", code=1)
    assert "has 1 test" in linreg(*check, "test_p(2) < 1", code=2).err
    assert "--anova" in linreg(*check, "anova_p(a) < 1", code=2).err
