import numpy as np
import pytest
from following_advice import choices, findings, line, said
from statsmodels.api import OLS, add_constant
from statsmodels.stats.stattools import durbin_watson


def series():
    frame, e = line()
    return frame.assign(y=frame.z + np.convolve(e, [1, 0.7, 0.4], "same")).drop(columns="x")


def test_it_needs_no_time_predictor_and_outlasts_hc3():
    frame = series()
    expected = durbin_watson(OLS(frame.y, add_constant(frame.z)).fit().resid)
    assert f"Durbin-Watson {expected:.3g}" in said(frame, "autocorrelated", se="hc3")


def test_hac_clears_it(linreg, write):
    command = ["fit", write(series().to_csv(index=False)), "--y", "y"]
    assert choices(findings(linreg, *command)["autocorrelated"]) == [["--se", "hac"]]
    assert findings(linreg, *command, "--se", "hac") == {}


@pytest.mark.parametrize("x", ["z", "z,firm"])
def test_a_panel_is_told_its_column(linreg, write, x):
    frame, e = line(400)
    firm = frame.index // 20
    frame = frame.assign(firm=[f"f{each}" for each in firm], year=frame.index % 20)
    frame["y"] = frame.z + e[firm] * frame.year + e
    command = ["fit", write(frame.to_csv(index=False)), "--y", "y", "--x", x]
    assert choices(findings(linreg, *command)["autocorrelated"])[0] == ["--cluster", "firm"]
    assert "autocorrelated" not in findings(linreg, *command, "--cluster", "firm")


@pytest.mark.parametrize("ascending", [True, False])
@pytest.mark.parametrize(
    ("levels", "x"), [(1, ["z"]), (10, ["z"]), (10, ["z", "cat(g)"]), (3000, ["z"])]
)
def test_a_file_sorted_by_the_target_has_none(ascending, levels, x):
    frame, e = line(max(200, 20 * levels))
    frame = frame.assign(y=frame.z + 2 * e, g=frame.index % levels)
    assert said(frame.sort_values(["g", "y"], ascending=ascending), "autocorrelated", x=x) is None


def test_a_target_that_only_grows_with_time_is_judged():
    frame, e = line()
    growing = frame.assign(x=frame.index, y=np.abs(e).cumsum())
    assert "--se hac" in said(growing, "autocorrelated", x=["x"])


def test_a_missed_curve_comes_first():
    frame, e = line()
    frame["y"] += frame.x**2 + e
    assert "poly(x,2)" in said(frame, "curvature")
    assert "Mend the curvature first" in said(frame, "autocorrelated")


def test_a_file_sorted_by_a_total_of_the_target_has_none():
    frame, e = line()
    frame["y"] += 3 * e
    total = frame.y + np.random.default_rng(1).normal(0, 0.5, len(frame))
    assert said(frame.iloc[total.argsort()], "autocorrelated") is None


@pytest.mark.parametrize("x", [["--x", "z"], []])
def test_a_category_in_few_runs_is_advised_as_a_predictor(linreg, write, x):
    frame, e = line(300)
    kind = frame.index // 100
    frame = frame.assign(kind=np.array([*"abc"])[kind], y=frame.z + 3 * (kind == 1) + e)
    command = ["fit", write(frame.drop(columns="x").to_csv(index=False)), "--y", "y", *x]
    advice = ["--x", "kind"] if x else ["--x", "z", "--x", "kind"]
    assert f"adding {' '.join(advice)} since" in findings(linreg, *command)["autocorrelated"]
    assert "autocorrelated" not in findings(linreg, *command, *advice)
