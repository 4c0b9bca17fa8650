"""A result's covariance, pictures and report. Covariances are held to statsmodels."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from linreg_cli import UsageError, fit, load

RANDOM = np.random.default_rng(3)
FRAME = pd.DataFrame(RANDOM.normal(5, 1, (90, 3)), columns=[*"xzy"])
FRAME["g"], FRAME["firm"] = [*"abc"] * 30, np.arange(90) // 2


@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({}, {}),
        ({"se": "hc3"}, {"cov_type": "HC3"}),
        ({"cluster": "firm"}, {"cov_type": "cluster", "cov_kwds": {"groups": FRAME.firm}}),
    ],
)
@pytest.mark.parametrize("no_intercept", [False, True])
def test_the_covariance_is_of_the_fits_kind_and_is_saved(options, errors, no_intercept, tmp_path):
    result = fit(FRAME, "y", "g,x,x^3,x:z", no_intercept=no_intercept, **options)
    formula = f"y ~ {0 if no_intercept else 1} + g + x + I(x**3) + x:z"
    assert_allclose(result.covariance, smf.ols(formula, FRAME).fit(**errors).cov_params())
    assert [*result.covariance.index] == [*result.covariance] == [*result.coefficients.term]
    result.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").covariance.equals(result.covariance)


@pytest.mark.parametrize(
    "options",
    [
        {"x": "x,(2*x),z"},
        {"x": "x,x^2", "absorb": "g", "cluster": "firm"},
        {"x": "x,z", "loss": "huber"},
        {"x": "year,year^2,year^3,year^4", "se": "hc1"},
    ],
    ids=["aliased", "absorbed", "huber", "a quartic in years"],
)
def test_the_covariance_holds_the_standard_errors(options):
    result = fit(FRAME.assign(year=FRAME.firm + 1980), "y", **options)
    assert_allclose(np.diag(result.covariance) ** 0.5, result.coefficients.std_error, rtol=1e-11)


@pytest.mark.filterwarnings("error")
def test_each_group_has_its_covariance():
    frame = FRAME.assign(half=FRAME.firm % 2)
    own = frame[frame.g == "b"]
    assert_allclose(
        fit(frame, "y", "x", by="g").covariance.loc["b"], smf.ols("y ~ x", own).fit().cov_params()
    )
    expected = smf.ols("y ~ x", own[own.half == 1]).fit().cov_params()
    assert_allclose(fit(frame, "y", "x", by="g,half").covariance.loc["b", "1"], expected)


def test_where_there_is_no_covariance(data):
    with pytest.raises(UsageError, match="penalised"):
        _ = fit(FRAME, "y", "x", ridge=1).covariance
    with pytest.raises(UsageError, match="save it again"):
        _ = load(data / "model-format-1.json").covariance


@pytest.mark.parametrize("options", [{}, {"by": "g"}, {"lasso": 0.01}, {"loss": "huber"}], ids=str)
def test_a_result_draws_and_reports(options, tmp_path):
    name = "<i>$a_$"  # neither HTML nor TeX
    result = fit(FRAME.rename(columns={"x": name}), "y", [name, "z"], **options)
    figure = result.plot("Residuals,coefficients")
    assert isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG")
    figure.savefig(io.BytesIO(), format="svg")
    result.report(tmp_path / "report.html", panels="qq")
    for page in ((tmp_path / "report.html").read_text(encoding="utf-8"), result._repr_html_()):
        assert "&lt;i&gt;" in page and "<i>" not in page


def test_what_cannot_be_drawn_says_why(write, data):
    path = write(FRAME.to_csv(index=False))
    with pytest.raises(UsageError, match="write over"):
        fit(path, "y", "x").report(path)
    with pytest.raises(UsageError, match="panels"):
        fit(path, "y", "x").plot("pie")
    with pytest.raises(UsageError, match="no rows"):
        load(data / "model-format-1.json").plot()
    with pytest.raises(UsageError, match="--plot-file"):
        fit(path, "y", "x", by="g", epochs=50).plot()


def test_explain_gives_the_sentences_of_the_command(iris):
    text = fit(iris, y="petal_width", x="sepal_length").explain()
    assert "petal_width is 0.753 higher (between 0.667 and 0.839)" in text  # as R's confint


def test_a_title_must_be_text(iris, tmp_path):
    with pytest.raises(UsageError, match="title"):
        fit(iris, y="petal_width", x="sepal_length").report(tmp_path / "r.html", title=2024)
