"""--absorb, held to statsmodels with a dummy for each level, and to fixest."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import linreg_cli
from linreg_cli.encoding import limits
from linreg_cli.fitting.absorbed import pairs, solver

FIXEST = json.loads((Path(__file__).parents[1] / "references/from_r.json").read_text())["absorbed"]
JSON = ("--format", "json")
TERMS = {  # ours, and statsmodels'
    "x": "x",
    "x,z": "x + z",
    "x*z": "x * z",
    "poly(x,2),kind": "x + I(x**2) + kind",
    "x*kind": "x * kind",
}


def panel(seed=0, rows=240, firms=20):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"firm": rng.integers(firms, size=rows)})
    for name, levels in {"year": 6, "shop": 4, "part": 2}.items():
        frame[name] = rng.integers(levels, size=rows)
    frame["kind"] = rng.choice(["a", "b", "c"], rows)
    frame["x"] = (rng.normal(size=rows) + frame.firm / 5).round(3)
    frame["z"] = (rng.normal(size=rows) + frame.year).round(3)
    frame["w"] = rng.uniform(0.5, 4, rows).round(2)
    effects = 3 * np.sin(frame.firm) + frame.year**2 / 4 + frame.shop
    frame["y"] = (2 * frame.x - frame.z + effects + rng.normal(size=rows)).round(3)
    return frame


def without_lone_rows(frame, absorbed):
    while (alone := ~np.all([frame[c].duplicated(keep=False) for c in absorbed], axis=0)).any():
        frame = frame[~alone]
    return frame


def with_dummies(frame, terms, absorbed, weighted=False, **errors):
    formula = " + ".join([f"y ~ {terms}", *(f"C({column})" for column in absorbed)])
    return smf.wls(formula, frame, weights=frame.w if weighted else 1.0).fit(**errors)


def figures(fit, name):
    return [each[name] for each in fit["coefficients"]]


@pytest.fixture
def fit(linreg, write):
    def fit(frame, *options, code=0):
        path = write(frame.to_csv(index=False))
        return linreg("fit", path, "--y", "y", *options, *JSON, code=code)

    return fit


@pytest.mark.parametrize("seed", range(20))
def test_random_models_agree_with_dummies(fit, small_blocks, seed):
    rng, terms = np.random.default_rng(seed), list(TERMS)[seed % 5]
    absorbed = rng.permutation(["firm", "year", "shop"])[: 1 + seed % 3].tolist()
    weighted, robust = rng.integers(2, size=2)
    frame = panel(seed, firms=rng.choice([20, 90]))
    options = [*(["--weights", "w"] if weighted else []), *(["--se", "hc1"] if robust else [])]
    ours = fit(frame, "--x", terms, "--absorb", ",".join(absorbed), *options).json

    used = without_lone_rows(frame, absorbed)
    errors = {"cov_type": "HC1" if robust else "nonrobust", "use_t": True}
    theirs = with_dummies(used, TERMS[terms], absorbed, weighted, **errors)
    shown = [name for name in theirs.params.index[1:] if not name.startswith("C(")]
    for name, expected in {"estimate": theirs.params, "std_error": theirs.bse}.items():
        assert sorted(figures(ours, name)) == approx(sorted(expected[shown]), rel=1e-9)
    assert (ours["rows"]["used"], ours["rows"]["dropped"]) == (len(used), len(frame) - len(used))
    expected = {
        "r2": theirs.rsquared,
        "adj_r2": theirs.rsquared_adj,
        "within_r2": 1 - theirs.ssr / with_dummies(used, "1", absorbed, weighted).ssr,
        "df": theirs.df_resid,
        "aic": theirs.aic + 2,  # R counts the variance
        "mae": np.average(np.abs(theirs.resid), weights=used.w if weighted else None),
        "f": theirs.f_test(np.eye(len(theirs.params))[theirs.params.index.isin(shown)]).fvalue,
    }
    assert {name: ours["metrics"][name] for name in expected} == approx(expected, rel=1e-9)
    levels = [{"column": column, "levels": used[column].nunique()} for column in absorbed]
    assert ours["method"]["absorbed"] == levels


@pytest.mark.parametrize("options", FIXEST)
def test_clustered_errors_agree_with_fixest(fit, options):
    row = np.arange(1, 121)  # as in from_r.R
    frame = pd.DataFrame({"firm": row % 24, "year": row // 25, "x": row * 7 % 11, "w": row % 5 + 1})
    frame = frame.assign(sector=frame.firm // 3, other=row % 7, y=frame.x / 2 + row**2 % 17)
    ours = fit(frame, "--x", "x", *options.split()).json
    found = [figures(ours, name)[0] for name in ("estimate", "std_error", "p")]
    assert [*found, ours["metrics"]["within_r2"]] == approx(FIXEST[options], rel=1e-9)


def test_one_absorbed_column_has_leverage(fit):
    frame, options = panel(), ("--x", "x,z", "--absorb", "firm")
    ours = fit(frame, *options, "--se", "hc3", "--cv", "loo").json
    theirs = with_dummies(frame, "x + z", ["firm"], cov_type="HC3")
    influence = smf.ols("y ~ x + z + C(firm)", frame).fit().get_influence()
    assert figures(ours, "std_error") == approx(theirs.bse[["x", "z"]].tolist(), rel=1e-10)
    assert ours["diagnostics"]["max_cook"] == approx(influence.cooks_distance[0].max(), rel=1e-10)
    assert ours["validation"]["mse"] == approx(np.mean(influence.resid_press**2), rel=1e-10)


@pytest.mark.parametrize("options", ["--se hac", "--holdout 0.2", "--weights w --se hc1"])
def test_it_is_the_fit_with_categories(fit, options):
    ours = fit(panel(), "--x", "x", "--absorb", "firm", "--absorb", "year", *options.split()).json
    theirs = fit(panel(), "--x", "x,cat(firm),cat(year)", *options.split()).json
    assert figures(ours, "std_error") == approx(figures(theirs, "std_error")[1:2], rel=1e-10)
    held_out = [(each["validation"] or {"mse": 0})["mse"] for each in (ours, theirs)]
    assert held_out[0] == approx(held_out[1], rel=1e-10)


def test_each_group_is_fitted_as_if_alone(fit, linreg, tmp_path, small_blocks):
    frame, options = panel(firms=50), ("--x", "x,z", "--absorb", "firm,year", "--cluster", "firm")
    frame.loc[0, "part"] = -1  # a group that loses its only row
    model = tmp_path / "model.json"
    failed, *groups = fit(frame, *options, "--by", "part", "--save", model, code=None).json[
        "groups"
    ]
    predicted = pd.read_csv(io.StringIO(linreg("predict", model, tmp_path / "data.csv").out))
    assert failed["rows"]["dropped_by"] == {"alone in a level": 1}
    for part, ours in enumerate(groups):
        alone = fit(frame[frame.part == part], *options).json
        assert ours["rows"] == alone["rows"]
        assert figures(ours, "std_error") == approx(figures(alone, "std_error"), rel=1e-11)
        used = without_lone_rows(frame[frame.part == part], ["firm", "year"])
        expected = with_dummies(used, "x + z", ["firm", "year"]).fittedvalues
        assert predicted.prediction[used.index].tolist() == approx(expected.tolist(), abs=1e-9)


def test_lone_rows_are_dropped_repeatedly(fit):
    chain = panel(1, rows=5).assign(firm=[0, 50, 50, 51, 51], year=[10, 10, 11, 11, 12])
    lonely = panel(2, rows=1).assign(firm=60, year=20)
    options = "--x", "x", "--absorb", "firm,year"
    ours = fit(pd.concat([panel(), chain, lonely]), *options).json
    assert ours["rows"]["dropped_by"] == {"alone in a level": 6}
    assert figures(ours, "p") == approx(figures(fit(panel(), *options).json, "p"), rel=1e-9)


@pytest.mark.parametrize("absorb", ["firm", "firm,year", "year,shop,firm"])
def test_a_swallowed_predictor_is_aliased(fit, linreg, tmp_path, absorb):
    frame, model = panel(), tmp_path / "model.json"
    frame["size"] = np.sqrt(frame.firm + 2) + (frame.year / 7 if "year" in absorb else 0)
    frame["shifted"] = frame.x + frame.firm**2
    ours = fit(frame, "--x", "size,x,shifted", "--absorb", absorb, "--save", model)
    slope = with_dummies(frame, "x", absorb.split(",")).params["x"]
    assert ours.estimates == {"size": None, "x": approx(slope, rel=1e-10), "shifted": None}
    assert "size is determined by the absorbed effects" in ours.json["findings"][0]["message"]
    new = frame[:3].copy()
    new.loc[0, "size"] += 0.01
    out = linreg("predict", model, "-", stdin=new.to_csv(index=False)).out
    assert pd.read_csv(io.StringIO(out)).status.tolist() == ["extrapolated", "ok", "ok"]


def test_unconnected_levels_take_fewer_df_and_have_no_prediction(fit, linreg, write, tmp_path):
    frame, model = panel(), tmp_path / "model.json"
    frame["year"] += 10 * (frame.firm % 2)
    ours = fit(frame, "--x", "x", "--absorb", "firm,year", "--save", model).json
    dummies = pd.get_dummies(frame[["firm", "year"]].astype(str)).assign(x=frame.x).astype(float)
    assert ours["metrics"]["df"] == len(frame) - np.linalg.matrix_rank(dummies)
    new = write("firm,year,x\n2,1,1\n2,11,1\n99,1,1\n,1,1\n", "new.csv")
    found = pd.read_csv(io.StringIO(linreg("predict", model, new).out))
    assert found.status.tolist() == ["ok", "unseen_level", "unseen_level", "missing"]
    assert found.prediction.notna().tolist() == [True, False, False, False]
    score = linreg("score", model, tmp_path / "data.csv", *JSON).json
    assert score["metrics"]["r2"] == approx(ours["metrics"]["r2"], rel=1e-12)
    assert "no intervals" in linreg("predict", model, new, "--interval", "mean", code=2).err


def test_a_target_that_the_effects_explain_leaves_nothing_to_test(fit):
    frame = panel().assign(y=lambda rows: rows.firm / 10 + rows.year / 7)
    ours = fit(frame, "--x", "x", "--absorb", "firm,year").json
    assert (figures(ours, "estimate"), figures(ours, "p")) == ([0], [None])
    assert (ours["metrics"]["r2"], ours["metrics"]["within_r2"]) == (1, None)


def test_large_offsets_cost_no_digits(fit):
    frame, options = panel(), ("--x", "x,z", "--absorb", "firm,year")
    moved = frame.assign(x=(frame.x + 1e9).round(3), y=(frame.y - 1e11).round(3))
    for name in ("estimate", "std_error"):
        expected = figures(fit(frame, *options).json, name)
        assert figures(fit(moved, *options).json, name) == approx(expected, rel=1e-13)


def test_the_number_of_workers_changes_no_bit(fit, small_blocks):
    options = "--x", "x*kind", "--absorb", "firm,year,shop", "--weights", "w", "--cluster", "firm"
    one, three = (fit(panel(firms=90), *options, "--jobs", jobs).out for jobs in (1, 3))
    assert one == three


def test_hypotheses_and_nested_fits_count_the_effects(fit, linreg, tmp_path):
    frame, absorb = panel(), ("--absorb", "firm,year")
    small, large, pooled = (tmp_path / f"{name}.json" for name in ("small", "large", "pooled"))
    fit(frame, "--x", "x", "--save", pooled)
    fit(frame, "--x", "x", *absorb, "--save", small)
    tests = "--anova", "--test", "coef(x) = 2"
    ours = fit(frame, "--x", "x,kind", *absorb, *tests, "--save", large).json
    theirs = with_dummies(frame, "x + kind", ["firm", "year"])
    _, p, _ = theirs.compare_f_test(with_dummies(frame, "x", ["firm", "year"]))
    assert ours["tests"][0]["p"] == approx(theirs.f_test("x = 2").pvalue, rel=1e-9)
    assert {each["term"]: each["p"] for each in ours["anova"]}["kind"] == approx(p, rel=1e-9)
    nested = linreg("compare", pooled, small, large, *JSON).json["nested"]
    assert [each["smaller"] for each in nested] == ["pooled", "pooled", "small"]
    assert nested[-1]["p"] == approx(p, rel=1e-9)
    fit(frame, "--x", "x", *absorb, "--test", "coef(intercept) = 0", code=2)


def test_python_takes_a_frame():
    result = linreg_cli.fit(panel(), y="y", x="x", absorb=["firm", "year"])
    expected = with_dummies(panel(), "x", ["firm", "year"]).fittedvalues
    assert result.predict(panel()).prediction.tolist() == approx(expected.tolist(), abs=1e-10)


def test_a_baseline_sees_a_slope_drift(fit, linreg, tmp_path):
    model = tmp_path / "model.json"
    fit(panel(rows=600), "--x", "x,z", "--absorb", "firm,year", "--save", model)
    new = panel(1, rows=600)
    for frame, code in (new, 0), (new.assign(y=new.y + new.x - 2), 1):
        options = "--baseline", model, "--assert", "within_r2 > 0.5"
        linreg("check", "-", *options, stdin=frame.to_csv(index=False), code=code)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--absorb firm --no-intercept", "intercept's place"),
        ("--absorb firm --cv 5", "--cv loo"),
        ("--absorb firm,year --cv loo", "leverage"),
        ("--absorb firm,year --se hc3", "leverage"),
        ("--absorb y", "is the target"),
    ],
)
def test_what_would_be_wrong_is_refused(fit, options, said):
    assert said in fit(panel(), "--x", "x", *options.split(), code=2).err


def test_an_untested_finding_cannot_be_denied(linreg):
    options = "--y", "y", "--absorb", "firm", "--deny", "curvature"
    assert "not tested" in linreg("check", "-", *options, stdin=panel().to_csv(), code=2).err


def test_limits_are_said(fit, monkeypatch):
    monkeypatch.setattr(limits, "MOST_COLUMNS", 10)
    assert "--absorb firm" in fit(panel(), "--x", "x,cat(firm)", code=3).err
    monkeypatch.setattr(solver, "MOST_STEPS", 2)
    assert "not converge" in fit(panel(), "--x", "x", "--absorb", "firm,year", code=4).err
    monkeypatch.setattr(limits, "MOST_ABSORBED_LEVELS", 10)
    assert "more than 10 levels" in fit(panel(), "--x", "x", "--absorb", "firm", code=3).err


def test_a_swallowed_category_of_many_levels_folds(linreg):
    options = "--y", "y", "--x", "x,cat(firm)", "--absorb", "firm"
    out = linreg("fit", "-", *options, stdin=panel().to_csv(index=False)).out
    assert "Categories of many levels" in out


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("absorbed", [["firm", "year"], ["year", "shop", "firm"]])
def test_pairs_of_levels_add_up_over_blocks_and_files(
    linreg, write, small_blocks, monkeypatch, absorbed, weighted
):
    monkeypatch.setattr(pairs, "LEAST_WAITING", 50)
    frame = panel(3, rows=600, firms=200)
    files = [write(frame[at::3].to_csv(index=False), f"{at}.csv") for at in range(3)]
    options = ["--absorb", ",".join(absorbed), *(["--weights", "w"] if weighted else [])]
    ours = linreg("fit", *files, "--y", "y", "--x", "x", *options, *JSON).json
    used = without_lone_rows(frame, absorbed)
    theirs = with_dummies(used, "x", absorbed, weighted)
    assert ours["rows"]["used"] == len(used) < len(frame)
    assert figures(ours, "estimate") == approx([theirs.params["x"]], rel=1e-10)
    assert figures(ours, "std_error") == approx([theirs.bse["x"]], rel=1e-10)


@pytest.mark.parametrize("moves", [False, True])
def test_a_level_that_changes_cluster_between_files_is_not_nested(linreg, write, moves):
    frame = panel()
    is_late = np.arange(len(frame)) >= 120
    frame["state"] = (frame.firm + (is_late & moves & (frame.firm == 0))) % 5
    files = [write(part.to_csv(index=False), f"{at}.csv") for at, part in frame.groupby(is_late)]
    options = "--y", "y", "--x", "x", "--absorb", "firm", "--cluster", "state"
    ours = linreg("fit", *files, *options, *JSON).json
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": frame.state}}
    theirs = with_dummies(frame, "x", ["firm"], **errors)
    df = theirs.df_resid if moves else len(frame) - 2  # fixest leaves nested effects out of k
    expected = theirs.bse["x"] * np.sqrt(theirs.df_resid / df)
    assert figures(ours, "std_error") == approx([expected], rel=1e-10)


def cohorts():
    frame = panel(rows=400, firms=8).rename(columns={"firm": "age"})
    return frame.assign(born=frame.year - frame.age, both=frame.year + frame.shop)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "absorbed", ["age,year,born", "shop,born,part,age,year", "age,year,born,shop,both"]
)
@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_a_tie_among_three_columns_takes_no_degree_of_freedom(absorbed, weighted):
    frame, names = cohorts(), absorbed.split(",")
    options = {"absorb": absorbed, "weights": "w" if weighted else None}
    groups = linreg_cli.fit(frame, "y", "x", by="kind", **options).groups
    found = [(frame, linreg_cli.fit(frame, "y", "x", **options).summary)]
    for rows, ours in found + [(rows, groups[kind]) for kind, rows in frame.groupby("kind")]:
        theirs = with_dummies(without_lone_rows(rows, names), "x", names, weighted)
        assert ours.metrics["df"] == theirs.df_resid
        assert ours.coefficients[0].std_error == approx(theirs.bse["x"])
