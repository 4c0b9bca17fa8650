"""Huber's fit: against MASS::rlm (references/from_r.R), and against its own defining equations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import FROM_R, SMALL
from scipy import stats

from linreg_cli import LinearRegression, fit
from linreg_cli.encoding.folds import fold_of

K = 1.345
GAMMA = stats.norm.expect(np.square, lb=-K, ub=K) + 2 * K**2 * stats.norm.sf(K)
WILD = SMALL.copy()
WILD.loc[[3, 16, 29], "y"] = [250, -90, 1e9]
MODELS = {
    "plain": {"x": "x,z"},
    "weighted": {"x": "x,z", "weights": "w"},
    "no_intercept": {"x": "x,z", "no_intercept": True},
    "levels": {"x": "x,cat(firm)"},
}
HUBER = ("--y", "y", "--x", "x,z", "--loss", "huber")


def noisy(seed, rows=200, wild=1e9, share=0.1):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["x", "z"])
    frame["y"] = 1 + 2 * frame.x - frame.z + rng.normal(size=rows)
    frame.loc[rng.random(rows) < share, "y"] = wild
    return frame


@pytest.fixture
def wild(write):
    return write(WILD.to_csv(index=False))


@pytest.mark.parametrize("model", MODELS)
def test_it_matches_rlm(model):
    result, expected = fit(WILD, "y", loss="huber", **MODELS[model]), FROM_R["huber"][model]
    assert_allclose(result.coefficients.estimate, expected["estimate"], rtol=1e-9)
    assert_allclose(result.coefficients.std_error, expected["std_error"], rtol=1e-9)
    assert result.metrics["residual_sd"] == pytest.approx(expected["scale"], rel=1e-9)


def test_the_least_trusted_rows_are_rlms(linreg, write):
    path = write(WILD.assign(name=[f"row{at}" for at in WILD.index]).to_csv(index=False))
    found = linreg("fit", path, *HUBER, "--weights", "w", "--format", "json").json["huber"]
    trust = np.array(FROM_R["huber"]["weighted"]["trust"])
    worst = trust.argsort()[: (trust < 1).sum()]
    assert found["downweighted"] == len(worst)
    rows = pd.DataFrame(found["least_trusted"])
    assert rows.line.tolist() == (worst + 2).tolist()
    assert rows.label.tolist() == [f"row{at}" for at in worst]
    assert_allclose(rows.weight, trust[worst], rtol=1e-8)
    assert "row29" in linreg("fit", path, *HUBER).out


@pytest.mark.parametrize("seed", range(40))
def test_the_estimating_equations_hold(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([6, 12, 40, 500]), rng.integers(1, 4)
    x, weights = rng.standard_t(3, (rows, width)), rng.uniform(0.2, 5, rows)
    y = x.sum(axis=1) + rng.standard_cauchy(rows)
    y[rng.random(rows) < rng.choice([0, 0.1, 0.35])] = rng.choice([50, 1e9, 1e37])
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y, w=weights)
    result = fit(frame, "y", list(frame.columns[:width]), weights="w", loss="huber")
    design, root = np.column_stack([np.ones(rows), x]), np.sqrt(weights)
    residuals = root * (y - design @ result.coefficients.estimate.to_numpy())
    psi = (residuals / result.metrics["residual_sd"]).clip(-K, K)
    assert_allclose((psi * root) @ design, 0, atol=1e-8)
    assert psi @ psi == pytest.approx((rows - width - 1) * GAMMA, rel=1e-9)


@pytest.mark.filterwarnings("ignore:The model has the finding sentinel")
@pytest.mark.parametrize("wild", [1e9, 9.97e36, 1e150])
def test_how_far_a_wild_target_lies_changes_nothing(wild):
    near, far = (fit(noisy(1, wild=each), "y", "x,z", loss="huber") for each in (1e3, wild))
    assert_allclose(far.coefficients.std_error, near.coefficients.std_error, rtol=1e-11)
    assert far.metrics["f"] == pytest.approx(near.metrics["f"], rel=1e-10)
    assert far.huber["downweighted"] == near.huber["downweighted"]
    assert_allclose(far.predict(noisy(2)).prediction, near.predict(noisy(2)).prediction, atol=1e-11)


@pytest.mark.parametrize("slope", [0, 0.3])
@pytest.mark.parametrize("off", [0, 3])
def test_rows_exactly_on_a_line_give_it(slope, off):
    frame = pd.DataFrame({"x": np.arange(30), "y": (slope * np.arange(30)).round(1)})
    frame.loc[[5, 11, 20][:off], "y"] += 40
    result = fit(frame, "y", "x", loss="huber")
    assert_allclose(result.coefficients.estimate, [0, slope], rtol=1e-15)
    assert result.metrics["residual_sd"] == 0
    assert any("exactly on one line" in each for each in result.warnings) == bool(off)


def test_a_level_of_two_rows_that_disagree_is_said_to_be_loose():
    frame = noisy(3, share=0).assign(level=["b"] * 2 + ["a"] * 198)
    frame.loc[0, "y"] += 100
    assert "not the only best" in fit(frame, "y", "x,z,level", loss="huber").warnings[0]


def test_groups_are_fitted_as_if_alone_even_tiny_or_aliased(linreg, write):
    frame = noisy(4).assign(g=["a"] * 100 + ["b"] * 91 + ["c"] * 4 + ["d"] * 3 + ["e"] * 2)
    frame.loc[frame.g == "b", "z"] = 1
    path = write(frame.to_csv(index=False))
    *groups, last = linreg("fit", path, *HUBER, "--by", "g", "--format", "json").json["groups"]
    assert last["status"] == "failed"
    for group in groups:
        alone = fit(frame[frame.g == group["group"]["g"]], "y", "x,z", loss="huber").coefficients
        found = pd.DataFrame(group["coefficients"])[["estimate", "std_error"]].astype(float)
        assert_allclose(found, alone[["estimate", "std_error"]], rtol=1e-9)


def test_each_fold_has_a_huber_fit_of_its_own(linreg, write):
    frame, misses = noisy(5, wild=30), []
    folds = fold_of(np.arange(len(frame)), 4, 0)
    for fold in range(4):
        rest, own = frame[folds != fold], frame[folds == fold]
        model = LinearRegression(loss="huber").fit(rest[["x", "z"]], rest.y)
        misses += [*(own.y - model.predict(own[["x", "z"]]))]
    found = linreg("fit", write(frame.to_csv(index=False)), *HUBER, "--cv", 4, "--format", "json")
    assert found.json["validation"]["mae"] == pytest.approx(np.abs(misses).mean(), rel=1e-10)


def test_anova_has_wald_tests_and_no_sums_of_squares(linreg, wild):
    rlm = FROM_R["huber"]["plain"]
    anova = linreg("fit", wild, *HUBER, "--anova", "--format", "json").json["anova"]
    assert [each["ss"] for each in anova] == [None, None]
    t = np.divide(rlm["estimate"], rlm["std_error"])[1:]
    assert_allclose([each["f"] for each in anova], t**2, rtol=1e-8)
    assert "(residuals) - " in " ".join(linreg("fit", wild, *HUBER, "--anova").out.split())


def test_workers_change_no_bit(linreg, write, small_blocks):
    path = write(noisy(6).to_csv(index=False))
    one, three = (linreg("fit", path, *HUBER, "--format", "json", "--jobs", n) for n in (1, 3))
    assert one.out == three.out


def test_too_few_epochs_withhold_the_errors(linreg, wild):
    found = linreg("fit", wild, *HUBER, "--epochs", 1, "--format", "json").json
    assert "not_converged" in [each["code"] for each in found["findings"]]
    assert found["coefficients"][1]["std_error"] is None


def test_a_saved_fit_has_intervals_from_the_scale(linreg, wild, tmp_path):
    linreg("fit", wild, *HUBER, "--save", saved := tmp_path / "model.json")
    at = ("--at", "x=0", "--at", "z=0", "--interval", "prediction")
    *_, lower, upper, _ = linreg("predict", saved, *at).out.strip().split(",")
    rlm = FROM_R["huber"]["plain"]
    margin = stats.t.ppf(0.975, 33) * np.hypot(rlm["std_error"][0], rlm["scale"])
    assert_allclose([float(lower), float(upper)], rlm["estimate"][0] + np.r_[-margin, margin])


def test_wild_rows_hide_no_drift_from_a_baseline(linreg, write, tmp_path):
    old, same, moved = (noisy(seed, 1000) for seed in (7, 8, 9))
    moved["y"] += moved.x.where(moved.y < 100, 0)
    saved = tmp_path / "model.json"
    linreg("fit", write(old.to_csv(index=False)), *HUBER, "--save", saved)
    linreg("check", write(same.to_csv(index=False)), "--baseline", saved)
    options = ("--baseline", saved, "--format", "json")
    checks = linreg("check", write(moved.to_csv(index=False)), *options, code=1).json["checks"]
    assert {each["kind"] for each in checks if each["status"] == "fail"} == {"drift"}


@pytest.mark.parametrize("figure", ["aic", "bic", "adj_r2", "max_cook", "durbin_watson"])
def test_an_assertion_on_a_withheld_figure_fails(linreg, wild, figure):
    assert "undefined" in linreg("check", wild, *HUBER, "--assert", f"{figure} < 1e99", code=1).out


@pytest.mark.parametrize(
    "option",
    ["--se hc3", "--cluster firm", "--absorb firm", "--cv loo", "--lr 0.1", "--deny curvature"],
)
def test_what_it_cannot_do_is_refused(linreg, wild, option):
    error = linreg("check", wild, *HUBER, "--assert", "df > 0", *option.split(), code=2).err
    assert "--loss" in error and option.split()[0].replace("--lr", "--learning-rate") in error


@pytest.mark.parametrize(("column", "helps"), [("y", True), ("x", False)])
def test_it_is_offered_only_against_a_wild_target(linreg, write, column, helps):
    frame = noisy(10, share=0)
    frame.loc[7, column] = 500
    command = ("fit", write(frame.to_csv(index=False)), "--y", "y", "--format", "json")

    def influential(*more):
        findings = linreg(*command, *more).json["findings"]
        return [each["message"] for each in findings if each["code"] == "influential"]

    assert ("--loss huber" in influential()[0]) == helps
    assert ["no defence" in each for each in influential("--loss", "huber")] == (
        [] if helps else [True]
    )


def test_score_counts_every_row_of_new_data(linreg, write, tmp_path):
    old, new, saved = noisy(11, wild=40), noisy(12, wild=40), tmp_path / "model.json"
    options = (*HUBER, "--save", saved, "--format", "json")
    line = linreg("fit", write(old.to_csv(index=False)), *options).estimates
    errors = new.y - line["(intercept)"] - line["x"] * new.x - line["z"] * new.z
    score = linreg("score", saved, write(new.to_csv(index=False)), "--get", "mse")
    assert float(score.out) == pytest.approx(np.mean(errors**2), rel=1e-12)


def test_a_fit_cut_short_describes_the_line_that_it_reached(linreg, write):
    frame = noisy(13, wild=40)
    command = ("fit", write(frame.to_csv(index=False)), "--y", "y", "--x", "x", "--loss", "huber")
    run = linreg(*command, "--epochs", 1, "--format", "json")
    residuals = frame.y - run.estimates["(intercept)"] - run.estimates["x"] * frame.x
    huber = run.json["huber"]
    assert huber["downweighted"] == (residuals.abs() > huber["threshold"]).sum()
    drawn = linreg(*command, "--epochs", 1, "--plot", "--panels", "fit").out.split("The fit")[-1]
    assert "least squares" not in drawn
    assert "Huber's line" not in drawn  # where that lies is not known
