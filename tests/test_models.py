"""Whole fits against statsmodels, R's printed values and invariances."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.stattools import jarque_bera

from linreg_cli import DataError, NoFitError, UsageError, fit

ROW = np.arange(1, 37)
SMALL = pd.DataFrame(
    {"x": ROW * 7 % 11 + 1, "z": ROW * 5 % 13 / 2, "w": ROW % 4 + 1, "firm": ROW % 7}
).assign(y=lambda d: 3 + d.x**2 / 4 - d.z + ROW**2 % 17)

ERRORS = ["classic", "hc1", "hc3", "hac", "cluster"]
MODELS = ["x", "x,log(z)", "poly(x,2),a", "x*a", "a*b,z", "x*z*b", "x,many"]


def random_frame(seed, rows=360):
    rng = np.random.default_rng(seed)
    columns = {
        "x": rng.normal(3, 2, rows).round(2),
        "z": rng.uniform(1, 9, rows),
        "w": rng.uniform(0.2, 3, rows).round(3),
        "a": rng.choice([*"abc"], rows),
        "b": rng.choice([*"pq"], rows),
        "many": rng.permutation(np.resize([*"abcdefghijklmn"], rows)),
        "firm": rng.integers(0, 40, rows),
        "g": rng.choice([*"GH"], rows),
    }
    return pd.DataFrame(columns).assign(y=lambda d: 9 + d.x / 4 + rng.normal(size=rows) * d.z)


def design(frame, terms):
    """The columns that these coefficients' names stand for."""

    def factor(name):
        if name.endswith("]"):
            column, level = name[:-1].split("[")
            return frame[column] == level
        made = {"(intercept)": frame.x * 0 + 1, "log(z)": np.log(frame.z), "x^2": frame.x**2}
        return made[name] if name in made else frame[name]

    return np.array([np.prod([*map(factor, term.split(":"))], axis=0) for term in terms], float).T


def reference(frame, terms, weights, errors):
    root = np.sqrt(weights)
    model = OLS(frame.y.to_numpy() * root, design(frame, terms) * root[:, None])
    kind, keywords = {
        "classic": ("nonrobust", None),
        "hac": ("HAC", {"maxlags": 5, "use_correction": True}),
        "cluster": ("cluster", {"groups": frame.firm.to_numpy()}),
    }.get(errors, (errors.upper(), None))
    return model.fit(cov_type=kind, cov_kwds=keywords, use_t=True)


def check_against_statsmodels(found, frame, weighted, errors, intercept):
    table, metrics = pd.DataFrame(found["coefficients"]), found["metrics"]
    weights = frame.w.to_numpy() if weighted else np.ones(len(frame))
    peer = reference(frame, table.term, weights, errors)
    expected = np.c_[peer.params, peer.bse, peer.tvalues, peer.pvalues, peer.conf_int(0.1)]
    columns = ["estimate", "std_error", "t", "p", "ci_low", "ci_high"]
    assert_allclose(table[columns], expected, rtol=1e-7)

    rows, identity = len(frame), np.eye(len(table))
    centre = np.average(frame.y, weights=weights) * intercept
    unexplained = peer.ssr / (weights * (frame.y - centre) ** 2).sum()
    wald, deviance = peer.f_test(identity[intercept:]), -2 * peer.llf - np.log(weights).sum()
    figures = {
        "r2": 1 - unexplained,
        "adj_r2": 1 - unexplained * (rows - intercept) / peer.df_resid,
        "mse": peer.ssr / weights.sum(),
        "mae": np.abs(peer.resid) @ np.sqrt(weights) / weights.sum(),
        "residual_sd": np.sqrt(peer.ssr / peer.df_resid),
        "df": peer.df_resid,
        "f": wald.fvalue,
        "f_p": wald.pvalue,
        "aic": deviance + 2 * (len(table) + 1),
        "bic": deviance + np.log(rows) * (len(table) + 1),
    }
    assert {name: metrics[name] for name in figures} == pytest.approx(figures, rel=1e-7, abs=0)
    assert_allclose(found["diagnostics"]["jarque_bera_p"], jarque_bera(peer.resid)[1], rtol=1e-7)
    steps = np.diff(peer.resid)
    assert_allclose(found["diagnostics"]["durbin_watson"], steps @ steps / peer.ssr)

    owners = table.term.str.replace(r"\[\w+\]", "", regex=True)
    joint = {
        term: peer.f_test(identity[owners == term]) for term in owners[owners.duplicated()].unique()
    }
    assert [each["term"] for each in found["joint_tests"]] == list(joint)
    for each, test in zip(found["joint_tests"], joint.values(), strict=True):
        assert_allclose([each["f"], each["df"], each["p"]], [test.fvalue, test.df_num, test.pvalue])


@pytest.mark.parametrize("errors", ERRORS)
@pytest.mark.parametrize("x", MODELS)
def test_random_models_across_blocks_and_files(x, errors, write, small_blocks):
    seed = MODELS.index(x) * len(ERRORS) + ERRORS.index(errors)
    weighted, grouped, intercept = seed % 2, seed % 3 == 0, int(seed % 7 > 1)
    frame = random_frame(seed)
    pieces = frame[:150], frame[150:152].iloc[:, ::-1], frame[152:]
    files = [write(piece.to_csv(index=False), f"{at}.csv") for at, piece in enumerate(pieces)]
    options = {"cluster": {"cluster": "firm"}, "hac": {"se": "hac", "lags": 5}}.get(
        errors, {"se": errors}
    )
    options |= {"weights": "w" if weighted else None, "by": "g" if grouped else None}
    found = fit(files, "y", x, level=0.9, no_intercept=not intercept, **options).to_dict()
    frames = [each for _, each in frame.groupby("g")] if grouped else [frame]
    for each, rows in zip(found.get("groups", [found]), frames, strict=True):
        check_against_statsmodels(each, rows, weighted, errors, intercept)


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


def test_vif_and_correlation_are_weighted():
    covariance = np.cov([SMALL.x, SMALL.z, SMALL.x * SMALL.z, SMALL.y], aweights=SMALL.w)
    vif = np.diag(np.linalg.inv(covariance[:3, :3])) * np.diag(covariance)[:3]
    assert_allclose(fit(SMALL, "y", "x*z", weights="w").coefficients.vif, [np.nan, *vif])
    r = covariance[1, 3] / np.sqrt(covariance[1, 1] * covariance[3, 3])
    assert_allclose(fit(SMALL, "y", "z", weights="w").metrics["r"], r)


def test_the_base_level_may_first_appear_in_the_last_block(write, small_blocks):
    frame = random_frame(1).sort_values("a", ascending=False)[:-100]
    means = frame.groupby("a").y.mean()
    table = fit(write(frame.to_csv(index=False)), "y", "a").coefficients
    assert_allclose(table.estimate, [means.a, means.b - means.a, means.c - means.a])


def test_results_do_not_depend_on_the_threads(write, small_blocks):
    path = write(random_frame(2).to_csv(index=False))
    one, three = (fit(path, "y", "x*a", se="hac", cv=3, jobs=n).to_dict() for n in (1, 3))
    assert one == three


def test_gaps_and_zero_weights_drop_their_rows():
    frame = SMALL.assign(x=SMALL.x.mask(ROW <= 2), w=SMALL.w.mask(ROW == 3, 0))
    result = fit(frame, "y", "x", weights="w")
    assert (result.rows.used, result.rows.dropped, result.metrics["df"]) == (33, 3, 31)
    rest = SMALL[3:]
    assert_allclose(
        result.coefficients.estimate[::-1], np.polyfit(rest.x, rest.y, 1, w=rest.w**0.5)
    )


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


@pytest.mark.parametrize("flags", [("--x", "log(x)"), ("--x", "x", "--weights", "w")])
def test_an_impossible_value_names_its_line(linreg, flags):
    text = "x,w,y\n1,1,2\n2,1,3\n0,-1,5\n4,1,4\n"
    assert "line 4" in linreg("fit", "-", "--y", "y", *flags, stdin=text, code=3).err


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (2_001, {"x": "cat(id)"}, "'id'.*2,000 columns"),
        (100_001, {"x": "x", "by": "id"}, "'id'.*100,000"),
        (5_000, {"x": "cat(x)", "by": "id"}, "'id'.*memory limit"),
    ],
)
def test_limits_name_the_column(rows, options, words):
    at = np.arange(rows)
    with pytest.raises(DataError, match=words):
        fit(pd.DataFrame({"id": at, "x": at % 97, "y": at % 89}), "y", **options)


def test_a_category_of_many_levels_with_robust_errors_and_intervals():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=3000), "g": np.arange(3000) % 120})
    frame["y"] = frame.x * frame.g + random.normal(size=3000)
    ours = fit(frame, "y", "x*cat(g)", se="hc3")
    theirs = smf.ols("y ~ x + C(g) + x:C(g)", frame).fit(cov_type="HC3")
    assert_allclose(np.sort(ours.coefficients.std_error), np.sort(theirs.bse), rtol=1e-8)
    bounds = theirs.get_prediction(frame[:200]).summary_frame()
    upper = bounds["mean"] + bounds.mean_se * stats.t.ppf(0.975, theirs.df_resid)
    assert_allclose(ours.predict(frame[:200], "mean").upper, upper, rtol=1e-8)
