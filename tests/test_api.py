"""fit, load and LinearRegression from Python."""

import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import IRIS_LINE
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from linreg_cli import DataError, LinearRegression, UsageError, fit, load

RNG = np.random.default_rng(0)
X = RNG.normal(3, 1, (60, 3))
Y = X @ [1, -2, 0.5] + 4 + RNG.normal(size=60)
FRAME = pd.DataFrame({"x": RNG.integers(0, 100, 60), "g": [*"GH"] * 30, "y": Y})


def test_a_frame_a_path_and_the_command_agree(linreg, iris):
    flags = ("--y", "petal_width", "--x", "sepal_length*species", "--cv", 3, "--format", "json")
    printed = linreg("fit", iris, *flags).json
    for source in (iris, str(iris), pd.read_csv(iris)):
        result = fit(source, y="petal_width", x=["sepal_length*species"], cv=3)
        assert result.metrics == pytest.approx(printed["metrics"])
        assert result.validation == pytest.approx(printed["validation"])
        pd.testing.assert_frame_equal(result.coefficients, pd.DataFrame(printed["coefficients"]))


@pytest.mark.parametrize(
    "column",
    [
        *(FRAME.x.astype(dtype) for dtype in ("uint8", "float32", "Int64", "Float64", object, str)),
        FRAME.x.map(Decimal),
        FRAME.x.astype("Sparse[int]"),
        pd.to_datetime(FRAME.x, unit="D"),
        pd.to_datetime(FRAME.x, unit="D", utc=True).dt.tz_convert("+09:00"),
    ],
    ids=lambda column: str(column.dtype),
)
def test_dtypes_of_numbers(column):
    frame = FRAME.assign(x=column if column.dtype == "uint8" else column.mask(FRAME.index == 0))
    rows = FRAME[frame.x.notna()]
    assert_allclose(fit(frame, "y", "x").coefficients.estimate[::-1], np.polyfit(rows.x, rows.y, 1))


@pytest.mark.parametrize(
    ("column", "term"),
    [
        (FRAME.g == "H", "g[True]"),
        (pd.Categorical(FRAME.g, ["unused", "G", "H"]), "g[H]"),
        (pd.Categorical([5, 10] * 30), "g[10]"),
    ],
    ids=["bool", "category", "category of numbers"],
)
def test_dtypes_of_levels(column, term):
    table = fit(FRAME.assign(g=column), "y", "g").coefficients
    assert table.term[1] == term
    assert_allclose(table.estimate, [Y[::2].mean(), Y[1::2].mean() - Y[::2].mean()])


@pytest.mark.parametrize("table", [dict, pd.DataFrame])
@pytest.mark.parametrize("dtype", [">i4", ">f8"])
def test_big_endian_numbers_serve_as_values_and_as_levels(table, dtype):
    data = table({"x": np.array([5, 10] * 30, dtype), "y": Y.astype(">f8")})
    step = Y[1::2].mean() - Y[::2].mean()
    assert_allclose(fit(data, "y", "x").coefficients.estimate[1], step / 5)
    levels = fit(data, "y", "cat(x)").coefficients
    assert levels.term[1] == "x[10]"
    assert_allclose(levels.estimate[1], step)


def test_columns_may_be_labelled_by_integers():
    found = fit(pd.DataFrame(np.c_[X, Y]), 3, [0]).coefficients.estimate
    assert_allclose(found[::-1], np.polyfit(X[:, 0], Y, 1))


def test_numpy_scalars_serve_as_options(tmp_path):
    options = {"no_intercept": np.True_, "by": np.str_("g"), "cv": np.int64(3)}
    fit(FRAME, "y", "x", level=np.float32(0.5), **options).save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").coefficients.term.tolist() == ["x", "x"]


@pytest.mark.parametrize(
    "options",
    [{"wieghts": "x"}, {"weights": FRAME.x}, {"se": "hc9"}, {"level": 95}, {"learning_rate": "a"}],
    ids=lambda options: next(iter(options)),
)
def test_wrong_options_are_usage_errors(options):
    with pytest.raises(UsageError):
        fit(FRAME, "y", "x", **options)


@pytest.mark.parametrize(
    "frame", [FRAME[:0], FRAME[["y"]], FRAME[["x", "x", "y"]], FRAME.assign(x=np.inf)]
)
def test_wrong_frames_are_data_errors(frame):
    with pytest.raises(DataError):
        fit(frame, "y", "x")


def test_predictions_keep_the_index_even_after_pickling():
    result, new = pickle.loads(pickle.dumps(fit(FRAME, "y", "x"))), FRAME.iloc[[7, 7, 2]]
    found = result.predict(new)
    assert found.index.tolist() == [7, 7, 2] and list(found) == ["prediction", "status"]
    assert_allclose(found.prediction, np.polyval(np.polyfit(FRAME.x, Y, 1), new.x))
    assert result.predict(new[:0]).shape == (0, 2)


def test_grouped_results():
    result = fit(FRAME, "y", "x", by="g")
    assert result.coefficients.g.tolist() == [*"GGHH"]
    assert_allclose(result.groups["H"].metrics["r"], np.corrcoef(FRAME.x[1::2], Y[1::2])[0, 1])
    with pytest.raises(UsageError, match="groups"):
        _ = result.metrics


def test_results_print_in_a_terminal_and_a_notebook():
    result = fit(FRAME.rename(columns={"x": "<b>"}), "y", "<b>")
    assert "<b>" in repr(result) and "R²" in repr(result) and "\x1b" not in repr(result)
    assert "<table" in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()


@pytest.mark.parametrize("weights", [None, np.arange(60) % 4])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_estimator_agrees_with_scikit_learn(intercept, weights):
    ours = LinearRegression(fit_intercept=intercept).fit(X, Y, weights)
    peer = linear_model.LinearRegression(fit_intercept=intercept).fit(X, Y, weights)
    assert_allclose([ours.intercept_, *ours.coef_], [peer.intercept_, *peer.coef_])
    assert_allclose(ours.predict(X), peer.predict(X))
    assert_allclose(ours.score(X, Y, weights), peer.score(X, Y, weights))


def test_the_estimator_runs_the_textbook_rule(iris):
    frame = pd.read_csv(iris)
    with pytest.warns(UserWarning, match="not reached the optimum"):
        model = LinearRegression(0.01, 9999).fit(frame.sepal_length, frame.petal_width)
    assert_allclose([model.intercept_, *model.coef_], IRIS_LINE["after_9999_epochs"]["estimates"])
    last = ((model.predict(frame.sepal_length) - frame.petal_width) ** 2).mean()
    assert len(model.loss_history_) == 10_000
    assert_allclose(model.loss_history_[[0, -1]], [(frame.petal_width**2).mean(), last])


def test_in_a_cross_validated_pipeline():
    ours, peer = (
        cross_val_score(make_pipeline(PolynomialFeatures(), StandardScaler(), model), X, Y)
        for model in (LinearRegression(), linear_model.LinearRegression())
    )
    assert_allclose(ours, peer)


@pytest.mark.filterwarnings("ignore:Descent has not reached")
def test_in_a_grid_search():
    search = GridSearchCV(LinearRegression(epochs=20), {"learning_rate": [1e-6, None]}, cv=3)
    assert search.fit(X, Y).best_params_ == {"learning_rate": None}
    assert repr(search.best_estimator_) == "LinearRegression(epochs=20)"


def test_the_estimator_does_not_load_scikit_learn():
    code = "import sys, linreg_cli; linreg_cli.LinearRegression().fit([1, 2], [2, 4]).predict([3])"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'sklearn' not in sys.modules"], check=True
    )


@pytest.mark.parametrize(
    ("x", "y", "error"),
    [
        ([1, np.nan, 3], [1, 2, 4], DataError),
        (pd.to_datetime(["2020-01-01", None, "2020-01-03"]), [1, 2, 4], DataError),
        ([*"abc"], [1, 2, 4], DataError),
        (X, Y[1:], DataError),
        (X[:, 0], Y, DataError),
    ],
    ids=["NaN", "NaT", "text", "lengths", "a flat array"],
)
def test_the_estimator_refuses(x, y, error):
    with pytest.raises(error):
        LinearRegression().fit(x, y)


def test_the_estimator_predicts_only_from_what_was_fitted():
    frame, model = pd.DataFrame(X, columns=[*"abc"]), LinearRegression()
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(frame)
    for wrong in (frame[[*"cba"]], X[:, :2]):
        with pytest.raises(DataError):
            model.fit(frame, Y).predict(wrong)
