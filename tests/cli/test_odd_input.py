"""Whatever is typed, named or edited gets a result or a clear refusal, and never exit 5."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from linreg_cli import DataError, LinearRegression

FIT = ["--y", "petal_width", "--x", "sepal_length"]
NOT_UTF8 = "caf\udce9"  # as Python holds the bytes of a Latin-1 name


@pytest.mark.parametrize(
    "more",
    [
        ["--y", "petal_length"],
        ["--y", "petal_width"],
        ["--weights", "sepal_width", "--weights", "petal_length"],
        ["--hue", "species", "--hue", "sepal_width"],
        ["--lr", 0.01, "--learning-rate", 0.02],
        ["--skip-rows", 0, "--skip-rows", 1],
        ["--se", "hc1", "--se", "hc3"],
    ],
)
def test_a_rival_value_is_refused(linreg, iris, more):
    assert "takes one value" in linreg("fit", iris, *FIT, *more, code=2).err


def test_a_harmless_repeat_is_allowed(linreg, iris):
    more = "--level", "0.9", "--level", ".90", "--format", "csv", "--format", "json"
    assert linreg("fit", iris, *FIT, *more).json["method"]["level"] == 0.9


@pytest.mark.parametrize("flag", ["--na", "--zero", "--x", "--by", "--date-format", "--get"])
def test_a_value_that_is_not_utf8_is_refused(linreg, iris, flag):
    assert "must be UTF-8" in linreg("fit", iris, *FIT, flag, NOT_UTF8, code=2).err


@pytest.mark.parametrize("form", ["table", "json", "csv", "markdown"])
def test_a_files_name_need_not_be_utf8(linreg, iris, write, form):
    path = write("# a title\n" + iris.read_text(), f"{NOT_UTF8}.csv")
    model = path.with_suffix(".json")
    linreg("fit", path, iris, *FIT, "--save", model, "--format", form)
    assert "caf\\udce9.csv" in linreg("show", model).out
    linreg("columns", path, "--format", form)
    linreg("check", path, iris, "--baseline", model, "--format", form)


def test_a_report_spells_out_such_a_name(linreg, iris, tmp_path):
    path, report = shutil.copy(iris, tmp_path / f"{NOT_UTF8}.csv"), tmp_path / "r.html"
    linreg("fit", path, *FIT, "--report", report, "--panels", "fit")
    assert "caf\\udce9.csv" in report.read_text()


@pytest.mark.parametrize(
    "setting",
    [
        'data = "a\\u0000"',
        'data = "a"\nbaseline = "a\\u0000"',
        'data = "a"\nencoding = "a\\u0000"',
        "na = " + "[" * 5000 + "]" * 5000,
        "na" + ".a" * 2000 + " = 1",
        "seed = 0x" + "f" * 5000,
        f'data = "a"\ncv = "{"9" * 5000}"',
    ],
    ids=lambda setting: setting[:20],
)
def test_an_outlandish_config_is_refused(linreg, write, setting):
    config = write(f"[checks.a]\n{setting}\n", "checks.toml")
    assert "checks.toml" in linreg("check", "--config", config, code=2).err


@pytest.mark.parametrize("value", [1e308, -1.7e308, 5e-324, -1])
def test_extreme_figures_in_a_model_are_shown(linreg, iris, tmp_path, value):
    path = tmp_path / "m.json"
    linreg("fit", iris, *FIT, "--save", path)
    model = json.loads(path.read_text())
    model["arrays"]["coefficients"][0][1] = model["arrays"]["residual_sd"][0] = value
    model["fit"]["metrics"]["rmse"] = model["fit"]["coefficients"][0]["ci_high"] = value
    path.write_text(json.dumps(model))
    assert "petal_width =" in linreg("show", path).out
    assert "drift of sepal_length" in linreg("check", iris, "--baseline", path, code=1).out


class Frame(SimpleNamespace):
    """As a frame of polars (`columns`) or of pyarrow (`column_names`) looks from outside."""

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize(
    "frame",
    [
        lambda values, names: pd.DataFrame(values, columns=names),
        lambda values, names: pd.DataFrame(values, columns=[*map(ord, names)]),
        lambda values, names: Frame(values=values, columns=names),
        lambda values, names: Frame(values=values, columns=[*values.T], column_names=names),
    ],
)
def test_the_estimator_refuses_reordered_columns(frame):
    values = np.random.default_rng(0).normal(size=(20, 2))
    y = values @ [2, 5]
    model = LinearRegression().fit(frame(values, ["a", "b"]), y)
    assert model.predict(frame(values, ["a", "b"])) == pytest.approx(y)
    with pytest.raises(DataError, match="in order"):
        model.score(frame(values[:, ::-1], ["b", "a"]), y)
