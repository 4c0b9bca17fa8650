"""Whole fits against statsmodels and numpy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from samples import SMALL, random_frame
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.stattools import jarque_bera

from linreg_cli import fit

ERRORS = ["classic", "hc1", "hc3", "hac", "cluster"]
MODELS = ["x", "x,log(z)", "poly(x,2),a", "x*a", "a*b,z", "x*z*b", "x,many"]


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
    terms = owners[owners.duplicated()].unique()
    assert [each["term"] for each in found["joint_tests"]] == list(terms)
    for each, term in zip(found["joint_tests"], terms, strict=True):
        # Type II: Wald's statistic with the interactions that contain the term, less theirs alone.
        containing = owners.map(lambda owner, own=term: {*own.split(":")} < {*owner.split(":")})
        wald = [
            peer.f_test(identity[tested]).fvalue * tested.sum() if tested.any() else 0
            for tested in (containing | (owners == term), containing)
        ]
        df = (owners == term).sum()
        assert_allclose([each["f"], each["df"]], [(wald[0] - wald[1]) / df, df])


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


def test_a_lone_predictor_has_a_vif_of_exactly_one():
    x, y = np.random.default_rng(0).normal(size=(2, 500))
    fits = fit(pd.DataFrame({"x": x, "y": y, "g": np.arange(500) % 50}), "y", "x", by="g")
    assert fits.coefficients.vif.dropna().tolist() == [1] * 50


def test_a_lasso_with_no_slopes_explains_exactly_nothing():
    metrics = fit(SMALL, "y", "x", lasso=1e6).metrics
    assert (metrics["r2"], metrics["adj_r2"]) == (0, 0)


def test_vif_and_correlation_are_weighted():
    covariance = np.cov([SMALL.x, SMALL.z, SMALL.x * SMALL.z, SMALL.y], aweights=SMALL.w)
    vif = np.diag(np.linalg.inv(covariance[:3, :3])) * np.diag(covariance)[:3]
    assert_allclose(fit(SMALL, "y", "x*z", weights="w").coefficients.vif, [np.nan, *vif])
    r = covariance[1, 3] / np.sqrt(covariance[1, 1] * covariance[3, 3])
    assert_allclose(fit(SMALL, "y", "z", weights="w").metrics["r"], r)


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
