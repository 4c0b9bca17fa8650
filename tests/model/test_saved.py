"""Model files: what they keep, and what loading refuses."""

import json
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.regression.linear_model import WLS

from linreg_cli import DataError, fit, load

RICH = ("--y", "log(petal_width)", "--x", "poly(sepal_length,2),sqrt(petal_length)*species")


@pytest.fixture
def format_1(data):
    """Saved from iris with RICH, --weights sepal_width --se hc1 --cv 5 --level 0.9 --na -999."""
    return data / "model-format-1.json"


def test_format_1_still_predicts(format_1, iris):
    frame, model = pd.read_csv(iris), load(format_1)
    species = pd.get_dummies(frame.species).to_numpy(float)
    slopes = species * np.sqrt(frame[["petal_length"]].to_numpy())
    x = np.c_[frame.sepal_length, frame.sepal_length**2, species, slopes]
    weights = frame.sepal_width.to_numpy()
    peer = WLS(np.log(frame.petal_width), x, weights).fit(cov_type="HC1", use_t=True)
    expected = peer.get_prediction(x, weights=weights)
    for interval in ("mean", "prediction"):
        bounds = expected.conf_int(obs=interval == "prediction", alpha=0.1)
        found = model.predict(frame, interval)[["prediction", "lower", "upper"]]
        assert_allclose(found, np.exp(np.c_[expected.predicted_mean, bounds]), rtol=1e-8)
    assert_allclose([model.metrics["r2"], model.score(iris)["r2"]], peer.rsquared)
    assert model.predict(frame[:1].assign(sepal_length=-999)).status.tolist() == ["missing"]


@pytest.mark.parametrize("form", ["table", "json", "csv", "markdown"])
@pytest.mark.parametrize(
    "model", [(*RICH, "--holdout", 0.2), ("--y", "petal_width", "--by", "species", "--se", "hc3")]
)
def test_show_prints_what_fit_did(linreg, iris, tmp_path, model, form):
    fitted = linreg("fit", iris, *model, "--format", form, "--save", tmp_path / "m.json")
    assert linreg("show", tmp_path / "m.json", "--format", form).out == fitted.out != ""


def test_a_quartic_in_calendar_years_survives_saving(tmp_path):
    years, new = np.arange(1990, 2021), np.array([1990.5, 2005, 2024])
    y = np.random.default_rng(0).normal(size=len(years)).round(3)
    fit(pd.DataFrame({"year": years, "y": y}), "y", "poly(year,4)").save(tmp_path / "m.json")
    found = load(tmp_path / "m.json").predict(pd.DataFrame({"year": new}), "mean")
    peer = WLS(y, np.vander((years - 2005) / 16, 5)).fit()
    expected = peer.get_prediction(np.vander((new - 2005) / 16, 5))
    assert_allclose(found.iloc[:, :3], np.c_[expected.predicted_mean, expected.conf_int()], 1e-11)


def test_a_model_holds_no_rows(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(2, 5000))
    fit(pd.DataFrame({"x": x, "y": y}), "y").save(tmp_path / "m.json")
    text = (tmp_path / "m.json").read_text()
    assert len(text) < 5000 and json.loads(text, parse_constant=pytest.fail)["format"] == 2


@pytest.mark.parametrize("content", [b"", b"x,y\n1,2\n", b"[]", b'{"format": 1}', b'{"fo', b"\xff"])
def test_what_is_no_model(linreg, write, content):
    assert "not a linreg model" in linreg("show", write(content, "m.json"), code=3).err


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (["format"], 99, "Upgrade"),
        (["arrays", "coefficients", 0], [1.0], "damaged"),
        (["arrays", "coefficients", 0, 0], None, "damaged"),
        (["arrays", "centre"], "text", "damaged"),
        (["arrays", "bases", 0, 0], 3, "damaged"),
        (["encoding", "target"], 99, "damaged"),
        (["encoding", "variables", -1, "steps"], ["sin"], "damaged"),
        (["levels", 0], [], "damaged"),
        (["groups"], [], "damaged"),
        (["modelling", "level"], 2, "damaged"),
        (["fit", "metrics"], {}, "damaged"),
        (["conventions", "date_format"], "none", "damaged"),
    ],
    ids=str,
)
def test_a_changed_file_is_refused(format_1, write, path, value, words):
    content = json.loads(format_1.read_text())
    reduce(getitem, path[:-1], content)[path[-1]] = value
    with pytest.raises(DataError, match=words):
        load(write(json.dumps(content), "m.json"))


@pytest.mark.parametrize("command", ["predict", "score"])
@pytest.mark.parametrize(("row", "code"), [("$2,5%,1", 0), ("€2,5%,1", 3), ("$2,5,1", 3)])
def test_new_data_must_be_in_the_models_units(linreg, write, tmp_path, command, row, code):
    training = write("x,p,y\n$1,5%,2\n$2,7%,3\n$3,1%,7\n$6,9%,4\n$4,3%,4\n")
    fit(training, "y", "x,p").save(tmp_path / "m.json")
    done = linreg(command, tmp_path / "m.json", "-", stdin=f"x,p,y\n{row}\n", code=code)
    assert ("one unit" in done.err) == (code == 3)


def test_a_model_never_replaces_its_data(write):
    path = write("x,y\n1,2\n2,3\n3,7\n")
    with pytest.raises(ValueError, match=r"data\.csv"):
        fit(path, "y").save(path)
    assert path.read_text() == "x,y\n1,2\n2,3\n3,7\n"


@pytest.mark.parametrize("name", ["", "-dates", "-groups", "-simple", "-terms"])
def test_format_1_opens_whole_and_is_saved_as_format_2(linreg, data, tmp_path, name):
    path = data / f"model-format-1{name}.json"
    load(path).save(tmp_path / "m.json")
    old, new = (json.loads(each.read_text()) for each in (path, tmp_path / "m.json"))
    renamed = {"error_root": "covariance_root", "ties": "null_space"}
    renamed["tie_is_a_level"] = "null_is_a_level"
    assert new["format"] == 2
    assert new["arrays"] == {renamed.get(key, key): each for key, each in old["arrays"].items()}
    shown = linreg("show", tmp_path / "m.json", "--format", "json").json
    for each in shown.get("groups", [shown]):
        for added in ("bases", "tests", "anova", "penalty", "huber"):
            each.pop(added, None)
        each.get("method", {}).pop("clusters_by_column", None)
        each.get("method", {}).pop("absorbed", None)
        each.get("method", {}).pop("where", None)
        each.get("method", {}).pop("loss", None)
        for added in ("momentum", "batch_size", "shuffled", "runs"):
            each.get("descent", {}).pop(added, None)
    for each in [shown, *shown.get("groups", [])]:
        assert each["rows"].pop("filtered") == 0
    assert shown == old["fit"]


@pytest.mark.parametrize("expression", ["log(", "`absent`+1", "2", "__import__('os')"])
def test_a_changed_expression_is_refused(format_1, tmp_path, write, expression):
    load(format_1).save(tmp_path / "m.json")
    content = json.loads((tmp_path / "m.json").read_text())
    content["encoding"]["variables"][-1]["expression"] = expression
    with pytest.raises(DataError, match="damaged"):
        load(write(json.dumps(content), "changed.json"))
