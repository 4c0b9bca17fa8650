"""The race, the validation curve, the round bowl, one screenful, and the animation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageSequence

from linreg_cli.jobs.fit import run_fit
from linreg_cli.options import Descent, FitOptions, Modelling, Validation
from linreg_cli.render.pictures.panels import charts_of
from linreg_cli.scenes.build import scene_of

LINE = ("--y", "petal_width", "--x", "sepal_length")


def scene(iris, holdout=None, **descent):
    options = FitOptions(
        modelling=Modelling("petal_width", "sepal_length"),
        validation=Validation(holdout=holdout),
        descent=Descent(**descent),
    )
    return scene_of(run_fit([str(iris)], options, keep_trace=True))


def labelled(scene, panel):
    (chart,) = charts_of(scene, [panel])
    return chart, {each.label: each for each in chart.legend}


def test_a_race_overlays_its_curves_without_squashing_them(iris):
    chart, curves = labelled(scene(iris, learning_rate=[0.001, 0.01, 0.06]), "loss")
    assert [*curves][1:] == ["rate 0.001", "rate 0.01", "rate 0.06, diverges"]
    assert chart.y.position(curves["rate 0.06, diverges"].y[-1]) > 1
    assert np.ptp(chart.y.position(curves["rate 0.01"].y)) > 0.4


def test_the_validation_curve_ends_at_the_validation_mse(iris):
    drawn = scene(iris, holdout=0.3, learning_rate=0.01, epochs=50)
    curve = labelled(drawn, "loss")[1]["held-out rows"]
    assert curve.y[-1] == pytest.approx(drawn.summary.validation.mse)


def test_standardised_contours_are_circles_about_the_optimum(iris):
    x, y = pd.read_csv(iris)[["sepal_length", "petal_width"]].to_numpy().T
    slope, intercept = np.polyfit((x - x.mean()) / x.std(), y, 1)
    chart, _ = labelled(scene(iris, learning_rate=0.5, scale="standard"), "contour")
    ring = chart.layers[0]
    assert np.ptp(np.hypot(ring.x - intercept, ring.y - slope)) < 1e-7
    wide = chart.shaped(aspect=2)
    assert wide.x.high - wide.x.low == pytest.approx(2 * (wide.y.high - wide.y.low))


def test_a_replay_has_each_epochs_line(iris):
    x, y = pd.read_csv(iris)[["sepal_length", "petal_width"]].to_numpy().T
    drawn = scene(iris, learning_rate=0.01, epochs=5)
    first_step = 0.01 * (y.mean() + np.mean(x * y) * drawn.curves[0].x)
    assert_allclose(drawn.replay.curves(1)[0], first_step)


@pytest.mark.parametrize(
    "more",
    [(), ("--lr", "0.001,0.01,0.06"), ("--by", "species"), ("--x", "species,petal_length")],
)
def test_the_plot_fits_a_small_terminal(linreg, iris, monkeypatch, more):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    lines = linreg("fit", iris, *LINE, *more, "--plot", "--get", "r2", "--quiet").err.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert any(line.startswith(("The fit", "Actual against")) for line in lines)


@pytest.mark.parametrize(
    ("more", "code"),
    [
        (("--lr", 0.05), 0),
        (("--lr", 0.06), 4),
        (("--by", "species"), 0),
        (("--x", "petal_length", "--lr", "0.01,0.001", "--epochs", 4), 0),
    ],
)
def test_the_animation_loops_and_moves(linreg, iris, tmp_path, more, code):
    path = tmp_path / "descent.gif"
    linreg("fit", iris, *LINE, *more, "--plot-file", path, code=code)
    with Image.open(path) as image:
        assert image.info["loop"] == 0
        frames = [np.asarray(each.convert("L")) for each in ImageSequence.Iterator(image)]
    for half in np.array_split((frames[0] != frames[-1])[100:], 2, axis=1):
        assert half.any()
    assert path.stat().st_size < 500_000


def test_an_animation_takes_no_panels(linreg, iris, tmp_path):
    run = linreg("fit", iris, *LINE, "--plot-file", tmp_path / "a.gif", "--panels", "qq", code=2)
    assert "Drop --panels" in run.err
