"""Momentum, races, mini-batches and the validation curve, against a textbook's loop over rows."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from linreg_cli import LinearRegression, fit
from linreg_cli.encoding.folds import fold_of, is_held_out
from linreg_cli.fitting.mini_batches import row_store
from linreg_cli.jobs.fit import run_fit
from linreg_cli.options import Descent, FitOptions, Modelling

LINE = ("--y", "petal_width", "--x", "sepal_length")
JSON = ("--format", "json")


def textbook(x, y, rate, epochs, momentum=0.0, size=None, seed=None, weights=None):
    """Theta after each epoch."""
    weights = np.ones(len(y)) if weights is None else weights / weights.mean()
    theta, velocity, size = np.zeros(x.shape[1]), 0, size or len(y)
    path, shuffler = [theta], np.random.default_rng(seed)
    for _ in range(epochs):
        order = np.arange(len(y)) if seed is None else shuffler.permutation(len(y))
        for start in range(0, len(y), size):
            at = order[start : start + size]
            gradient = x[at].T @ (weights[at] * (x[at] @ theta - y[at])) / len(at)
            velocity = momentum * velocity + gradient
            theta = theta - rate * velocity
        path.append(theta)
    return np.array(path)


@pytest.fixture(scope="module")
def frame(iris):
    return pd.read_csv(iris)


def line_of(frame):
    return np.c_[np.ones(len(frame)), frame.sepal_length], frame.petal_width.to_numpy()


def with_species(frame):
    return np.c_[line_of(frame)[0], frame.species == "versicolor", frame.species == "virginica"]


def estimates(result):
    return [each["estimate"] for each in result["coefficients"]]


def advice(run):
    (message,) = [f["message"] for f in run.json["findings"] if f["code"] == "not_converged"]
    return message


@pytest.mark.parametrize("scale", ["none", "standard", "whiten"])
@pytest.mark.parametrize(
    ("options", "loop"),
    [
        (("--momentum", 0.9), {"momentum": 0.9}),
        (("--batch-size", 16, "--no-shuffle"), {"size": 16}),
        (("--batch-size", 1, "--seed", 3), {"size": 1, "seed": 3}),
        (("--batch-size", 7, "--momentum", 0.5), {"size": 7, "seed": 0, "momentum": 0.5}),
        (("--batch-size", 1000), {}),
    ],
)
def test_every_epoch_matches_the_textbook(linreg, iris, frame, tmp_path, scale, options, loop):
    x, y, weights = with_species(frame), line_of(frame)[1], frame.sepal_width.to_numpy()
    gram, to_data = x.T @ (weights[:, None] * x) / weights.sum(), np.eye(4)
    if scale == "whiten":
        to_data = np.linalg.inv(np.linalg.cholesky(gram)).T
    elif scale == "standard":
        to_data[0, 1:] = -gram[0, 1:]
        to_data /= np.sqrt(np.diag(to_data.T @ gram @ to_data))
    path = textbook(x @ to_data, y, 0.005, 12, weights=weights, **loop) @ to_data.T
    model = (*LINE, "--x", "species", "--weights", "sepal_width", "--scale", scale)
    linreg(
        "fit", iris, *model, "--lr", 0.005, "--epochs", 12, *options, "--history", tmp_path / "h"
    )
    history = pd.read_csv(tmp_path / "h")
    assert_allclose(history.iloc[:, 2:], path, rtol=1e-9, atol=1e-13)
    assert_allclose(history.mse, np.average((path @ x.T - y) ** 2, 1, weights), rtol=1e-10)


def test_momentum_has_its_own_largest_stable_rate(linreg, iris, frame):
    x, _ = line_of(frame)
    limit = 2 * 1.9 / np.linalg.eigvalsh(x.T @ x / len(x))[-1]
    run = ("fit", iris, *LINE, "--momentum", 0.9, "--lr")
    assert linreg(*run, limit * 0.99, *JSON).json["descent"]["converged"]
    assert "with momentum 0.9 is 0.106" in linreg(*run, limit * 1.001, code=4).err


def test_momentum_does_not_stop_where_it_turns(linreg, iris):
    """Here the second step is exactly zero, half-way past the optimum."""
    run = linreg("fit", iris, *LINE, "--scale", "standard", "--lr", 1.5, "--momentum", 0.5, *JSON)
    assert run.json["descent"]["converged"]


@pytest.mark.parametrize("momentum", [0.3, 0.9, 0.96, 0.99])
@pytest.mark.parametrize(("scale", "rate"), [("none", 0.02), ("none", 0.07), ("standard", 0.003)])
def test_the_epochs_advised_for_momentum_suffice(linreg, iris, scale, rate, momentum):
    run = ("fit", iris, *LINE, "--scale", scale, "--lr", rate, "--momentum", momentum, *JSON)
    epochs = int(re.search(r"add --epochs (\d+)", advice(linreg(*run, "--epochs", 60)))[1])
    assert linreg(*run, "--epochs", epochs).json["descent"]["converged"]
    assert not linreg(*run, "--epochs", epochs // 2).json["descent"]["converged"]


def test_a_race_shows_its_best_run(linreg, iris, frame, tmp_path):
    x, y = line_of(frame)
    race = ("fit", iris, *LINE, "--lr", "0.001,0.06,0.01", "--epochs", 40)
    result = linreg(*race, *JSON, "--history", tmp_path / "h").json
    paths = {rate: textbook(x, y, rate, 40) for rate in (0.001, 0.06, 0.01)}
    assert_allclose(estimates(result), paths[0.01][-1], rtol=1e-11)
    slow, wild, best = result["descent"]["runs"]
    assert slow["mse"] == pytest.approx(np.mean((x @ paths[0.001][-1] - y) ** 2))
    assert (wild["diverged"], wild["mse"], best["mse"]) == (True, None, result["metrics"]["mse"])
    history = pd.read_csv(tmp_path / "h")
    assert list(history.columns[:3]) == ["learning_rate", "epoch", "mse"]
    assert_allclose(history.iloc[:, 3:], np.vstack([*paths.values()]), rtol=1e-10)
    assert re.search(r"0.06 +40 +- +diverged", linreg(*race).out)


def test_a_race_fails_only_if_all_diverge(linreg, iris):
    assert "every learning rate, even 0.1:" in linreg("fit", iris, *LINE, "--lr=1,.1", code=4).err


def test_each_group_keeps_its_own_best_rate(linreg, iris, frame):
    race = ("--lr", "0.01,0.06", "--epochs", 30, "--by", "species", "--cv", 3)
    groups = linreg("fit", iris, *LINE, *race, *JSON).json["groups"]
    for group, rate in zip(groups, (0.06, 0.01, 0.01), strict=True):
        x, y = line_of(frame[frame.species == group["group"]["species"]])
        assert_allclose(estimates(group), textbook(x, y, rate, 30)[-1], rtol=1e-10)
        assert group["validation"]["mse"] > 0


def test_groups_and_folds_have_batches_of_their_own(linreg, iris, frame):
    options = ("--lr", 0.01, "--epochs", 5, "--batch-size", 4, "--by", "species", "--cv", 3)
    for group in linreg("fit", iris, *LINE, *options, *JSON).json["groups"]:
        own = frame[frame.species == group["group"]["species"]]
        (x, y), folds, squares = line_of(own), fold_of(own.index.to_numpy(), 3, 0), 0
        assert_allclose(estimates(group), textbook(x, y, 0.01, 5, size=4, seed=0)[-1], rtol=1e-10)
        for held in (folds == fold for fold in range(3)):
            theta = textbook(x[~held], y[~held], 0.01, 5, size=4, seed=0)[-1]
            squares += np.sum((x[held] @ theta - y[held]) ** 2)
        assert group["validation"]["mse"] == pytest.approx(squares / len(y), rel=1e-10)


@pytest.mark.parametrize("size", [7, 64])
def test_batches_span_windows_blocks_and_files(
    linreg, frame, write, small_blocks, monkeypatch, size
):
    monkeypatch.setattr(row_store, "WINDOW_VALUES", 100)
    monkeypatch.setattr(row_store, "PAGES_PER_WINDOW", 5)
    files = [write(frame[:70].to_csv(index=False)), write(frame[70:].to_csv(index=False), "b.csv")]
    run = ("fit", *files, *LINE, "--lr", 0.01, "--epochs", 4, *JSON, "--batch-size")
    x, y = line_of(frame)
    in_order = linreg(*run, size, "--no-shuffle").json
    assert_allclose(estimates(in_order), textbook(x, y, 0.01, 4, size=size)[-1], rtol=1e-10)
    assert linreg(*run, size, "--jobs", 1).out == linreg(*run, size, "--jobs", 3).out
    each_row_once = linreg(*run, 150).json
    assert_allclose(estimates(each_row_once), textbook(x, y, 0.01, 4)[-1], rtol=1e-10)


def test_noise_is_told_from_a_lack_of_epochs(linreg, iris):
    run = ("fit", iris, *LINE, "--lr", 0.01, "--batch-size", 8, *JSON, "--epochs")
    early = advice(linreg(*run, 5))
    assert "noise" not in early
    late = advice(linreg(*run, re.search(r"add --epochs (\d+)", early)[1]))
    assert "noise of the batches" in late
    assert "add --epochs" not in late


@pytest.mark.parametrize("rate", [0.07, 5, 1e300])
def test_diverging_batches_are_caught_and_the_advice_works(linreg, iris, rate):
    run = ("fit", iris, *LINE, "--batch-size", 1, "--epochs", 20, "--lr")
    linreg(*run, re.search(r"Try --learning-rate ([\d.]+)", linreg(*run, rate, code=4).err)[1])


def test_batches_report_progress_and_have_a_default_of_their_own(iris):
    calls = []
    options = FitOptions(
        modelling=Modelling("petal_width", "sepal_length"), descent=Descent(batch_size=50)
    )
    run = run_fit([str(iris)], options, lambda *call: calls.append(call))
    assert run.summary.descent.epochs == 1000
    shares = [done / total for doing, done, total in calls if doing.startswith("Descending")]
    assert shares == pytest.approx(np.arange(1, 1001) / 1000)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--momentum", 1), "--momentum must be"),
        (("--momentum", "nan"), "--momentum must be"),
        (("--batch-size", 0), "--batch-size must be"),
        (("--batch-size", 1, "--absorb", "species"), "Drop --batch-size, or move"),
        (("--no-shuffle",), "needs --batch-size"),
        (("--lr", "0.1,"), "above 0"),
        (("--lr", ",".join("1" * 13)), "at most 12"),
        (("--batch-size", 1, "--epochs", 10**6), "--epochs 66666 or fewer"),
        (("--batch-size", 1, "--scheduler", "local"), "Drop --batch-size or --scheduler"),
    ],
)
def test_refusals(linreg, iris, options, said):
    assert said in linreg("fit", iris, *LINE, *options, code=2).err


@pytest.mark.parametrize("size", [None, 10])
def test_the_validation_curve(linreg, iris, frame, tmp_path, small_blocks, size):
    x, y, weights = with_species(frame), line_of(frame)[1], frame.sepal_width.to_numpy()
    held = is_held_out(np.arange(150), 0.3, 0)
    model = (*LINE, "--x", "species", "--weights", "sepal_width", "--holdout", 0.3)
    descent = ("--lr", "0.01,0.02", "--epochs", 9, *(("--batch-size", size) if size else ()))
    linreg("fit", iris, *model, *descent, "--history", tmp_path / "h")
    loop = {"size": size, "seed": 0, "weights": weights[~held]}
    path = np.vstack([textbook(x[~held], y[~held], rate, 9, **loop) for rate in (0.01, 0.02)])
    history = pd.read_csv(tmp_path / "h")
    assert history.columns[-1] == "val_mse"
    expected = np.average((path @ x[held].T - y[held]) ** 2, 1, weights[held])
    assert_allclose(history.val_mse, expected, rtol=1e-10)


def test_python_a_saved_model_and_a_config_take_the_same_options(linreg, iris, frame, write):
    x, y = line_of(frame)
    expected = textbook(x, y, 0.01, 6, momentum=0.5, size=8, seed=2)[-1]
    options = {"epochs": 6, "momentum": 0.5, "batch_size": 8, "seed": 2}
    with pytest.warns(UserWarning, match="not reached the optimum"):
        model = LinearRegression([1e-5, 0.01], **options).fit(x[:, 1:2], y)
    assert_allclose([model.intercept_, *model.coef_], expected, rtol=1e-10)
    assert model.learning_rate_ == 0.01

    saved = write("", "model.json")
    fit(frame, y="petal_width", x="sepal_length", learning_rate=[1e-5, 0.01], **options).save(saved)
    shown = linreg("show", saved, *JSON).json
    assert_allclose(estimates(shown), expected, rtol=1e-10)
    assert (len(shown["descent"]["runs"]), shown["descent"]["batch_size"]) == (2, 8)

    check = f"[checks.a]\ndata = '{iris}'\ny = 'petal_width'\nx = 'sepal_length'\nmomentum = 0.9\n"
    for rates in ("0.08", "[0.08, 1]", "'0.08,1'"):
        config = write(f"{check}lr = {rates}\nassert = 'r2 > 0.66'", "checks.toml")
        linreg("check", "--config", config)


@pytest.mark.parametrize(
    "way",
    [
        ("--absorb", "species", "--lr", 0.01, "--epochs", 5),
        ("--x", "cat(sepal_width)", "--lr", 0.01, "--epochs", 5, "--batch-size", 9),
        ("--ridge", 0.1),
    ],
)
def test_the_validation_curve_ends_at_the_fits_own_figure(linreg, iris, tmp_path, way):
    run = linreg("fit", iris, *LINE, *way, "--holdout", 0.3, "--history", tmp_path / "h", *JSON)
    last = pd.read_csv(tmp_path / "h").val_mse.iloc[-1]
    assert last == pytest.approx(run.json["validation"]["mse"], rel=1e-11)
