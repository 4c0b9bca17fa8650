"""Ridge, the lasso and the elastic net: against scikit-learn, and the optimality conditions."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from flint import fmpq, fmpq_mat
from sklearn.linear_model import ElasticNet, Ridge

import linreg_cli
from linreg_cli import LinearRegression
from linreg_cli.encoding.folds import fold_of, is_held_out
from linreg_cli.fitting.penalised import active_set, proximal
from linreg_cli.jobs.fit import run_descent
from linreg_cli.options import FitOptions, Modelling, Validation

IRIS = ("--y", "petal_width", "--x", "sepal_length,sepal_width,petal_length")


def problem(seed, rows=60, columns=6, shared=0.7):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns)) * (1 - shared) + shared * random.normal(size=(rows, 1))
    y = 3 + X[:, 0] - 2 * X[:, 1] + random.normal(size=rows) / 4
    scaled = X * 10.0 ** random.integers(-2, 3, columns) + random.normal(size=columns)
    return scaled, y, random.uniform(0.2, 3, rows)


def frame_of(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def sds_of(X, weights=None):
    return np.sqrt(np.diag(np.cov(X.T, aweights=weights, ddof=0)))


def reference(X, y, lasso, ridge, weights=None, intercept=True):
    """scikit-learn's fit to the standardised columns, as an intercept and slopes."""
    sds = sds_of(X, weights)
    if lasso:
        size = lasso + ridge
        model = ElasticNet(size, l1_ratio=lasso / size, tol=1e-13, max_iter=10**7)
    else:
        model = Ridge(ridge * (len(y) if weights is None else weights.sum()))
    model.set_params(fit_intercept=intercept).fit(X / sds, y, sample_weight=weights)
    return model.intercept_, model.coef_ / sds


def assert_optimal(model, X, y, weights):
    """The Karush-Kuhn-Tucker conditions, on the rows themselves."""
    shares, sds = weights / weights.sum(), sds_of(X, weights)
    residuals, slopes = y - model.predict(X), model.coef_ * sds
    pulls = (shares * residuals) @ (X / sds) - model.ridge_ * slopes
    zero, rounding = slopes == 0, 1e-10
    assert pulls[~zero] == pytest.approx(model.lasso_ * np.sign(slopes[~zero]), abs=rounding)
    assert (np.abs(pulls[zero]) <= model.lasso_ + rounding).all()
    assert not model.fit_intercept or abs(shares @ residuals) < rounding


@pytest.mark.parametrize(("lasso", "ridge"), [(0.05, 0), (0, 0.3), (0.02, 0.1)])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
def test_it_is_scikit_learns_fit(lasso, ridge, intercept, weighted):
    X, y, weights = problem(1)
    X = X - X.mean(axis=0) + X.std(axis=0)  # far from zero, the reference converges too slowly
    weights = weights if weighted else None
    model = LinearRegression(lasso=lasso, ridge=ridge, fit_intercept=intercept).fit(X, y, weights)
    offset, slopes = reference(X, y, lasso, ridge, weights, intercept)
    assert model.coef_ == pytest.approx(slopes, rel=1e-7, abs=0)
    assert model.intercept_ == pytest.approx(offset, rel=1e-7)


@pytest.mark.parametrize("epochs", [1, proximal.MOST_EPOCHS])
@pytest.mark.parametrize("seed", range(24))
def test_the_optimality_conditions_hold(seed, epochs, monkeypatch):
    """Wide, tangled and repeated columns; after one epoch, the exact finish has all the work."""
    monkeypatch.setattr(proximal, "MOST_EPOCHS", epochs)
    random = np.random.default_rng(seed)
    rows, columns = random.integers(4, 30), random.integers(4, 14)
    X, y, weights = problem(seed, rows, columns, shared=random.choice([0, 0.9, 0.9999]))
    if seed % 2:
        X = np.column_stack([X, X[:, 0], -3 * X[:, 1], X[:, 0] + X[:, 1]])
    lasso, ridge = 10 ** random.uniform([-5, -6], [0, 1]) * [(1, 0), (0, 1), (1, 1)][seed % 3]
    model = LinearRegression(lasso=lasso, ridge=ridge, fit_intercept=seed % 5 > 0)
    assert_optimal(model.fit(X, y, weights), X, y, weights)


def test_powers_of_a_year_reach_the_last_digits():
    """Against the optimality conditions, solved in fractions with the fit's own signs."""
    years = np.arange(1950.0, 2020)
    X, y = years[:, None] ** [1, 2, 3], np.round((years - 1985) ** 3 / 100 + years % 7)
    model = LinearRegression(lasso=1e-7).fit(X, y)
    Z = fmpq_mat([[1, *map(int, row)] for row in X])
    pulls = len(y) * 1e-7 * np.sign(model.coef_) * X.std(axis=0)
    penalty = fmpq_mat([[fmpq(*pull.as_integer_ratio())] for pull in (0.0, *pulls.tolist())])
    target = fmpq_mat([[int(each)] for each in y])
    exact = (Z.transpose() * Z).solve(Z.transpose() * target - penalty)
    expected = [float(each) for each in exact.entries()]
    assert [model.intercept_, *model.coef_] == pytest.approx(expected, rel=1e-14, abs=0)


def test_a_lasso_that_keeps_nothing_explains_nothing(linreg, iris):
    assert linreg("fit", iris, *IRIS, "--lasso", 9, "--format", "json").json["metrics"]["r2"] == 0


def test_of_two_copies_a_lasso_keeps_the_first_and_a_ridge_shares():
    X, y, _ = problem(2, columns=2)
    X = X[:, [0, 1, 0]]
    lasso, ridge = (LinearRegression(**{name: 0.01}).fit(X, y) for name in ("lasso", "ridge"))
    assert lasso.coef_ == pytest.approx([*reference(X[:, :2], y, 0.01, 0)[1], 0], rel=1e-9, abs=0)
    assert ridge.coef_[0] == ridge.coef_[2]


def test_a_fit_that_is_not_optimal_is_an_error(linreg, iris, monkeypatch):
    monkeypatch.setattr(active_set, "LEAST_ROUNDS", 1)
    monkeypatch.setattr(active_set, "ROUNDS_A_COLUMN", 0)
    monkeypatch.setattr(proximal, "MOST_EPOCHS", 1)
    assert "optimality conditions" in linreg("fit", iris, *IRIS, "--lasso", 0.05, code=4).err


def cross_validated(X, y, folds, **penalty):
    errors = np.empty(len(y))
    for fold in np.unique(folds):
        out = folds == fold
        offset, slopes = reference(X[~out], y[~out], **({"lasso": 0, "ridge": 0} | penalty))
        errors[out] = y[out] - offset - X[out] @ slopes
    return np.mean(errors**2)


@pytest.mark.parametrize("name", ["lasso", "ridge"])
def test_auto_takes_the_least_cross_validated_error(name):
    X, y, _ = problem(3, shared=0.5)
    chosen = getattr(LinearRegression(**{name: "auto"}).fit(X, y), f"{name}_")
    folds = fold_of(np.arange(len(y)), 10, 0)
    errors = [cross_validated(X, y, folds, **{name: chosen * k}) for k in (1, 0.1, 0.7, 1.4, 10)]
    assert np.argmin(errors) == 0


def quartic_in_years():
    years = np.arange(1960.0, 2021)
    noise = np.random.default_rng(0).normal(0, 0.1, len(years))
    y = np.polyval([-5, 4, 2, 3, 10], (years - 1990) / 30) + noise
    return pd.DataFrame({"year": years, "y": y})


@pytest.mark.parametrize("names", [["lasso"], ["ridge"], ["lasso", "ridge"]])
def test_auto_does_not_flatten_the_powers_of_a_year(names):
    """Against numpy's least squares. On the way, the ridge's error is level for decades."""
    frame, asked = quartic_in_years(), {"y": "y", "x": "poly(year,4)"}
    least = np.polynomial.Polynomial.fit(frame.year, frame.y, 4)(frame.year)
    fit = linreg_cli.fit(frame, **asked, **dict.fromkeys(names, "auto"))
    assert fit.metrics["mse"] == pytest.approx(np.mean((frame.y - least) ** 2), rel=0.01)
    chosen = {name: fit.penalty[name] for name in names}
    assert linreg_cli.fit(frame, **asked, **chosen).metrics == fit.metrics


def test_each_group_and_fold_goes_as_far_down_the_path_as_it_needs():
    curved = quartic_in_years().assign(g="curved")
    flat = curved.assign(g="flat", y=np.random.default_rng(1).normal(size=len(curved)))
    options = FitOptions(
        modelling=Modelling("y", ["poly(year,4)"], ridge="auto", by=["g"]),
        validation=Validation(cv="3"),
    )
    ridges = run_descent(pd.concat([curved, flat]), options).penalties.ridge
    assert ridges[0] < 1e-14 < 1e-7 <= ridges[1]
    fit = linreg_cli.fit(curved, y="y", x="poly(year,4)", ridge="auto", cv=3)
    assert fit.validation["rmse"] == pytest.approx(0.1, rel=0.2)  # the noise's SD


@pytest.mark.parametrize(("name", "columns"), [("lasso", 4), ("ridge", 4), ("lasso", 20)])
def test_auto_goes_on_while_the_error_is_falling(name, columns):
    random = np.random.default_rng(0)
    X = random.normal(size=(20, columns))
    y = X[:, 0] - 2 * X[:, 1] + random.normal(size=len(X)) * 1e-10
    model = LinearRegression(**{name: "auto"}).fit(X, y)
    assert model.coef_[:2] == pytest.approx([1, -2], rel=1e-9)


def test_the_drawn_path_reaches_the_chosen_penalty():
    options = FitOptions(modelling=Modelling("y", ["poly(year,4)"], ridge="auto"))
    found = run_descent(quartic_in_years(), options).penalties
    assert found.path.penalties[found.path.chosen] == found.ridge[0]
    assert found.path.slopes.shape == (5, len(found.path.rmse))


def test_cross_validation_refits_each_fold():
    X, y, _ = problem(4)
    fit = linreg_cli.fit(frame_of(X, y), y="y", lasso=0.03, ridge=0.1, cv=4)
    expected = cross_validated(X, y, fold_of(np.arange(len(y)), 4, 0), lasso=0.03, ridge=0.1)
    assert fit.validation["mse"] == pytest.approx(expected, rel=1e-9)


def test_a_folds_rows_have_no_say_in_the_fit_that_predicts_them():
    X, y, _ = problem(5)
    options = FitOptions(modelling=Modelling("y", lasso="auto"), validation=Validation(cv="4"))
    spoilt = np.where(fold_of(np.arange(len(y)), 4, 0) == 0, -9 * y, y)
    first, second = (run_descent(frame_of(X, each), options).folds.lines for each in (y, spoilt))
    assert first.coefficients[0, 1:] == pytest.approx(second.coefficients[0, 1:], rel=1e-12)
    assert first.coefficients[1, 1:] != pytest.approx(second.coefficients[1, 1:], rel=0.1)


def test_held_out_rows_have_no_say_in_the_penalty():
    X, y, _ = problem(6)
    spoilt = np.where(is_held_out(np.arange(len(y)), 0.25, 0), -9 * y, y)
    first, second = (
        linreg_cli.fit(frame_of(X, each), y="y", lasso="auto", ridge="auto", holdout=0.25)
        for each in (y, spoilt)
    )
    assert first.penalty == second.penalty
    assert first.validation["mse"] < second.validation["mse"]


def test_the_chosen_penalty_as_printed_gives_the_same_fit(linreg, iris):
    auto = linreg("fit", iris, *IRIS, "--ridge", "auto", "--format", "json")
    typed = f"{auto.json['penalty']['ridge']:.6g}"
    assert auto.json["validation"] is None
    assert (
        auto.estimates == linreg("fit", iris, *IRIS, "--ridge", typed, "--format", "json").estimates
    )


def test_each_group_is_fitted_as_if_alone(linreg, iris):
    options = ("fit", iris, *IRIS, "--lasso", 0.02, "--format", "json")
    for group in linreg(*options, "--by", "species").json["groups"]:
        rows = pd.read_csv(iris).query(f"species == {group['group']['species']!r}")
        offset, slopes = reference(rows[IRIS[3].split(",")].values, rows[IRIS[1]].values, 0.02, 0)
        found = [each["estimate"] for each in group["coefficients"]]
        assert found == pytest.approx([offset, *slopes], rel=1e-8, abs=0)


def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix():
    X, y, _ = problem(7)
    values = np.linalg.eigvalsh(np.corrcoef(X.T))
    fit = linreg_cli.fit(frame_of(X, y), y="y", ridge=0.2)
    assert fit.metrics["df"] == pytest.approx(len(y) - 1 - (values / (values + 0.2)).sum())


def test_a_constant_column_is_aliased(linreg, write):
    path = write("y,a,c\n1,1,5\n2,3,5\n4,4,5\n3,6,5\n")
    run = linreg("fit", path, "--y", "y", "--ridge", 1, "--format", "json")
    assert run.estimates["c"] is None
    assert [each["code"] for each in run.json["findings"]] == ["aliased"]


def test_what_assumes_least_squares_is_withheld(linreg, iris, tmp_path):
    options, rows = (iris, *IRIS, "--x", "species", "--lasso", 0.05), tmp_path / "rows.csv"
    fit = linreg("fit", *options, "--format", "json", "--residuals", rows).json
    withheld = ("std_error", "t", "p", "ci_low", "ci_high", "vif")
    assert {each[name] for each in fit["coefficients"] for name in withheld} == {None}
    assert {fit["metrics"]["f"], *fit["diagnostics"].values()} == {None}
    assert any("withheld" in note for note in fit["notes"])
    assert pd.read_csv(rows)[["studentised", "cook"]].isna().all(axis=None)
    linreg("check", *options, "--assert", "p(petal_length) < 0.05", code=1)
    linreg("check", *options, "--deny", "curvature", code=2)


@pytest.mark.parametrize(
    "other",
    [
        "--se hc1",
        "--cluster species",
        "--level 0.9",
        "--anova",
        "--absorb species",
        "--loss huber",
        "--batch-size 8",
        "--cv loo",
        "--cv 2",
        "--epochs 5",
        "--scale none",
        "--ridge -1",
        "--ridge nan",
    ],
)
def test_what_cannot_go_with_a_penalty_is_refused(linreg, iris, other):
    run = linreg("fit", iris, *IRIS, "--lasso", "auto", *other.split(), code=2)
    assert other.split()[0] in run.err


def test_a_saved_model_predicts_and_guards_against_drift(linreg, tmp_path):
    X, y, _ = problem(8, rows=1200)
    old, new, moved, model = (tmp_path / name for name in ("a.csv", "b.csv", "c.csv", "m.json"))
    frame_of(X, y)[:600].to_csv(old, index=False)
    frame_of(X, y)[600:].to_csv(new, index=False)
    frame_of(X, y + 0.4)[600:].to_csv(moved, index=False)
    linreg("fit", old, "--y", "y", "--lasso", 0.02, "--save", model)
    offset, slopes = reference(X[:600], y[:600], 0.02, 0)
    rows = csv.DictReader(io.StringIO(linreg("predict", model, new).out))
    assert [float(row["prediction"]) for row in rows] == pytest.approx(offset + X[600:] @ slopes)
    assert "penalised" in linreg("predict", model, new, "--interval", "mean", code=2).err
    linreg("check", new, "--baseline", model)
    assert "drift" in linreg("check", moved, "--baseline", model, code=1).out


def test_the_page_shows_what_was_kept_and_the_path(linreg, iris):
    assert "1 of 3 slopes: petal_length" in linreg("fit", iris, *IRIS, "--lasso", 0.2).out
    drawn = linreg("fit", iris, *IRIS, "--lasso", "auto", "--plot").out
    assert "Penalty path" in drawn
    assert "Choice of penalty" in drawn
    linreg("fit", iris, *IRIS, "--lasso", 0.2, "--plot", "--panels", "path", code=2)


def test_effects_are_drawn_only_for_what_a_lasso_kept(linreg, write):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 8))).add_prefix("x")
    frame["zone"], frame["idle"] = random.choice(["a", "b"], (2, len(frame)))
    frame["y"] = 3 * frame.x7 + 3 * frame.x6**2 + 6 * (frame.zone == "b")
    terms = "x0,x1,x2,x3,x4,x5,poly(x6,2),x7,idle,zone"
    options = ("--y", "y", "--x", terms, "--plot", "--panels", "effects")
    path = write(frame.to_csv(index=False))
    drawn = linreg("fit", path, *options, "--lasso", 0.5).out
    assert re.findall(r"Partial effect of (\w+)", drawn) == ["x6", "x7", "zone"]
    assert "that are kept" in linreg("fit", path, *options, "--lasso", 99, code=2).err


@pytest.mark.parametrize(
    ("saved", "typed", "code"),
    [
        ("", "--loss squared", 0),
        ("", "--ridge 0", 0),
        ("--lasso 0.1", "--lasso 0.10 --loss squared", 0),
        ("--lasso auto", "--lasso auto", 0),
        ("--lasso auto", "--lasso 0.1", 2),
        ("--loss huber", "--loss squared", 2),
    ],
)
def test_a_check_may_repeat_its_baselines_way_to_fit(linreg, iris, tmp_path, saved, typed, code):
    model = tmp_path / "model.json"
    linreg("fit", iris, *IRIS, *saved.split(), "--save", model)
    run = linreg("check", iris, "--baseline", model, *typed.split(), code=code)
    assert ("leave out" in run.err) == (code == 2)


@pytest.mark.parametrize("way", ["--lasso auto", "--ridge 0.1", "--loss huber"])
def test_a_baseline_sees_a_change_of_units(linreg, iris, write, tmp_path, way):
    model, in_mm = tmp_path / "model.json", pd.read_csv(iris).eval("sepal_width = 10 * sepal_width")
    linreg("fit", iris, *IRIS, *way.split(), "--save", model)
    options = ("--baseline", model, "--format", "json")
    checks = linreg("check", write(in_mm.to_csv(index=False)), *options, code=1).json["checks"]
    assert "values" in {each["kind"] for each in checks if each["status"] == "fail"}


@pytest.mark.parametrize(("noise", "most_steps"), [(0, 6), (1e-5, 2)])
def test_a_wide_lassos_path_ends_soon(noise, most_steps):
    random = np.random.default_rng(0)
    X = random.normal(size=(24, 40))
    y = X[:, 0] - 2 * X[:, 1] + noise * random.normal(size=len(X))
    estimate = run_descent(frame_of(X, y), FitOptions(modelling=Modelling("y", lasso="auto")))
    assert len(estimate.penalties.path.penalties) <= 101 + most_steps
    slopes = estimate.coefficients.rounded()[0, 1:, 0]
    assert slopes == pytest.approx([1, -2, *[0] * 38], abs=3 * noise + 1e-13)
