"""Descent at each scale against a plain loop over the rows."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import IRIS_LINE

from linreg_cli import fit

TEXTBOOK = ("--y", "petal_width", "--x", "sepal_length")
X = ["sepal_length", "sepal_width"]


def plain_loop(x, y, rate, epochs, weights):
    path = [np.zeros(x.shape[1])]
    for _ in range(epochs):
        path.append(path[-1] - rate * x.T @ (weights * (x @ path[-1] - y)) / weights.sum())
    return np.array(path)


def to_data_units(x, weights, scale, intercept):
    """The matrix that carries coefficients at this scale back to the columns of x."""
    if scale == "none":
        return np.eye(x.shape[1])
    gram = x.T @ (weights[:, None] * x) / weights.sum()
    if scale == "whiten":
        return np.linalg.inv(np.linalg.cholesky(gram)).T
    centring = np.eye(x.shape[1])
    if intercept:
        centring[0, 1:] = -gram[0, 1:]
    return centring / np.sqrt(np.diag(centring.T @ gram @ centring))


@pytest.mark.parametrize("rate", [0.01, None])
@pytest.mark.parametrize("model", [(), ("--no-intercept",), ("--weights", "petal_length")])
@pytest.mark.parametrize("scale", ["none", "standard", "whiten"])
def test_every_epoch_matches_a_plain_loop(linreg, iris, tmp_path, scale, model, rate):
    frame, intercept = pd.read_csv(iris), "--no-intercept" not in model
    x, y = np.c_[np.ones((150, int(intercept))), frame[X]], frame.petal_width.to_numpy()
    weights = frame.petal_length.to_numpy() if "--weights" in model else np.ones(150)
    back = to_data_units(x, weights, scale, intercept)
    scaled = x @ back
    step = rate or 1 / np.linalg.eigvalsh((scaled.T * weights) @ scaled / weights.sum())[-1]

    flags = ("--scale", scale, "--epochs", 25, *model, *(("--lr", rate) if rate else ()))
    outputs = ("--history", tmp_path / "history.csv", "--format", "json")
    done = linreg("fit", iris, "--y", "petal_width", "--x", ",".join(X), *flags, *outputs)
    history, descent = pd.read_csv(tmp_path / "history.csv"), done.json["descent"]
    path = plain_loop(scaled, y, step, descent["epochs"], weights) @ back.T
    errors = path @ x.T - y
    # The default rate is quick where the columns are whitened, or centred and scaled.
    is_quick = rate is None and (scale == "whiten" or (scale == "standard" and intercept))
    assert descent["converged"] == is_quick
    assert (descent["epochs"] < 25) == is_quick
    assert descent["learning_rate"] == pytest.approx(step)
    assert list(history) == ["epoch", "mse", *["(intercept)"] * intercept, *X]
    assert history.epoch.tolist() == list(range(len(path)))
    assert_allclose(history.iloc[:, 2:], path, rtol=1e-8)
    assert_allclose(history.mse, np.average(errors**2, axis=1, weights=weights), rtol=1e-8)
    assert_allclose(list(done.estimates.values()), path[-1], rtol=1e-8)
    assert_allclose(done.json["metrics"]["mse"], np.average(errors[-1] ** 2, weights=weights))
    assert_allclose(done.json["metrics"]["mae"], np.average(abs(errors[-1]), weights=weights))


def test_the_textbook_run_withholds_inference_and_its_advice_works(linreg, iris):
    done = linreg("fit", iris, *TEXTBOOK, "--lr", 0.01, "--epochs", 9999, "--format", "json")
    assert_allclose(
        list(done.estimates.values()), IRIS_LINE["after_9999_epochs"]["estimates"], 1e-12
    )
    for each in done.json["coefficients"]:
        assert {each[key] for key in ("std_error", "t", "p", "ci_low", "ci_high")} == {None}
    [advice] = [f["message"] for f in done.json["findings"] if f["code"] == "not_converged"]
    epochs = int(re.search(r"--epochs (\d+)", advice)[1])
    longer = fit(iris, "petal_width", "sepal_length", learning_rate=0.01, epochs=epochs)
    assert longer.to_dict()["descent"]["converged"]
    assert_allclose(longer.coefficients.estimate, IRIS_LINE["estimates"], rtol=1e-6)
    assert longer.coefficients.std_error.notna().all()


@pytest.mark.parametrize(("rate", "epochs"), [(0.056, 1), (0.1, 10_000), (1e308, 3)])
def test_divergence_names_the_largest_stable_rate(linreg, iris, rate, epochs):
    done = linreg("fit", iris, *TEXTBOOK, "--lr", rate, "--epochs", epochs, code=4)
    assert "0.0558" in done.err  # R's largest_stable_rate, rounded down
    assert "--scale" in done.err and not done.out


def test_one_group_can_diverge_alone(iris):
    options = {"by": "species", "learning_rate": 0.06, "epochs": 40}
    groups = fit(iris, "petal_width", "sepal_length", **options).to_dict()["groups"]
    assert [each["status"] for each in groups] == ["ok", "failed", "failed"]
    setosa = pd.read_csv(iris)[:50]
    x = np.c_[np.ones(50), setosa.sepal_length]
    expected = plain_loop(x, setosa.petal_width.to_numpy(), 0.06, 40, np.ones(50))[-1]
    assert_allclose([each["estimate"] for each in groups[0]["coefficients"]], expected)


@pytest.mark.parametrize("scale", ["none", "standard", "whiten"])
def test_an_aliased_column_takes_no_share(scale):
    frame = pd.DataFrame({"x": [-1, 0, 1, 2], "twice": [-2, 0, 2, 4], "y": [0, 1, 1, 4]})
    assert_allclose(fit(frame, "y", scale=scale).coefficients.estimate, [0.9, 1.2, np.nan])
