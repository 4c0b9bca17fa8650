import io
import re
import subprocess
import sys
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rich.cells import cell_len
from samples import IRIS_LINE
from scipy.stats import norm

from linreg_cli.cli.groups import PICTURE_PANELS
from linreg_cli.jobs.fit import run_fit
from linreg_cli.options import Descent, FitOptions, Modelling
from linreg_cli.render.pictures.panels import CHARTS, charts_of, chosen_panels
from linreg_cli.render.pictures.ruler import Ruler
from linreg_cli.render.pictures.text import text_plots
from linreg_cli.scenes import points
from linreg_cli.scenes.build import scene_of

OF_ONE_PREDICTOR = [each for each in PICTURE_PANELS if each not in ("effects", "path", "penalty")]
IRIS = ("--y", "petal_width", "--x", "sepal_length")
XY = ("--y", "y", "--x", "x")


def scene_for(path, y="petal_width", x=("sepal_length",), rate=None, **modelling):
    options = FitOptions(
        modelling=Modelling(y=y, x=x, **modelling), descent=Descent(learning_rate=rate)
    )
    return scene_of(run_fit([str(path)], options, keep_trace=True))


@pytest.fixture
def texts(linreg, tmp_path):
    """Draws an SVG, and gives each text in it."""

    def texts(*arguments, code=0):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            linreg("fit", *arguments, "--plot", "--plot-file", tmp_path / "f.svg", code=code)
        return [each.text for each in ElementTree.parse(tmp_path / "f.svg").iterfind(".//{*}text")]

    return texts


@pytest.fixture
def table(write):
    return lambda **columns: write(pd.DataFrame(columns).to_csv(index=False))


def noisy(rows):
    x = np.linspace(1, 10, rows)
    return x, 2 * x + np.random.default_rng(0).normal(size=rows)


def test_points_and_band_are_those_of_statsmodels(iris):
    frame, scene = pd.read_csv(iris), scene_for(iris, weights="petal_length")
    design, root = sm.add_constant(frame.sepal_length.values), np.sqrt(frame.petal_length.values)
    theirs = sm.OLS(frame.petal_width.values * root, design * root[:, None]).fit()
    (curve,), influence = scene.curves, theirs.get_influence()
    band = theirs.get_prediction(sm.add_constant(curve.x)).conf_int()
    assert np.c_[curve.low, curve.high] == pytest.approx(band)
    assert scene.points.standardised == pytest.approx(influence.resid_studentized_internal)
    assert scene.points.leverage == pytest.approx(influence.hat_matrix_diag)
    limit = scene.residual_at_cook_one(scene.points.leverage)
    assert (scene.points.standardised / limit) ** 2 == pytest.approx(influence.cooks_distance[0])


def test_a_contour_has_one_mse_and_the_marks_are_the_lowest_and_the_optimum(iris):
    frame, scene = pd.read_csv(iris), scene_for(iris, rate=0.01)
    (chart,) = charts_of(scene, ["contour"])

    def mse(layer):
        lines = layer.x + layer.y * frame.sepal_length.values[:, None]
        return np.square(lines - frame.petal_width.values[:, None]).mean(axis=0)

    innermost, (start, lowest, optimum) = chart.layers[7], chart.legend
    assert np.ptp(mse(innermost)) < 1e-9
    assert (start.x, start.y) == (0, 0)
    assert mse(lowest) == pytest.approx(IRIS_LINE["after_10000_epochs"]["mse"])
    assert [*optimum.x, *optimum.y] == pytest.approx(IRIS_LINE["estimates"])


@pytest.mark.parametrize(
    ("options", "in_a_file", "in_a_terminal"),
    [
        ({}, "fit residuals qq influence", "fit residuals"),
        ({"by": "species"}, "fit residuals qq influence coefficients", "fit residuals"),
        ({"rate": 0.06}, "fit loss trace contour surface", "fit loss"),
        (
            {"x": ("sepal_length", "sepal_width"), "rate": 0.01},
            "fit effects residuals qq influence coefficients loss trace",
            "fit effects residuals loss",
        ),
    ],
)
def test_panels_suit_the_fit(iris, options, in_a_file, in_a_terminal):
    scene = scene_for(iris, **options)
    assert chosen_panels(scene, ()) == in_a_file.split()
    assert chosen_panels(scene, (), brief=True) == in_a_terminal.split()


def test_every_panel_is_drawn_in_the_order_asked(texts, iris):
    assert tuple(CHARTS) == PICTURE_PANELS
    found = texts(iris, *IRIS, "--lr", 0.01, "--panels", ",".join(OF_ONE_PREDICTOR[::-1]))
    titles = ["The cost surface", "Path over the MSE", "Intercept by epoch", "MSE by epoch"]
    titles += ["Coefficients", "Influence", "Normal Q-Q", "Residuals", "The fit"]
    assert [each for each in found if each in titles] == titles
    # The MSEs are those of IRIS_LINE, rounded.
    assert {"lowest reached, 0.1956", "optimum, 0.191", "least squares"} <= set(found)


def test_an_impossible_panel_is_refused_before_anything_is_written(linreg, iris, tmp_path):
    files = "--plot-file", tmp_path / "f.png", "--history", tmp_path / "h.csv"
    run = linreg("fit", iris, "--y", "petal_width", "--panels", "contour", *files, code=2)
    assert "'contour' cannot be drawn" in run.err and "exactly one other coefficient" in run.err
    assert not run.out and not list(tmp_path.iterdir())


def test_a_diverging_run_draws_what_it_can_and_exits_4(texts, iris):
    found = " ".join(texts(iris, *IRIS, "--lr", 0.06, "--panels", "qq,loss", code=4))
    assert "descent diverged" in found and "1e120" in found
    assert "Not drawn for this run: qq." in found


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--x sepal_length --by species", {"setosa", "sepal_length: virginica"}),
        ("--x sepal_length,species --hue sepal_width", {"fit: setosa", "2 to 2.5"}),
        ("--x species", {"setosa", "species[virginica]"}),
        ("--x log(sepal_length) --level 0.9", {"log(sepal_length)", "90% confidence"}),
        ("--x poly(sepal_length,2)", {"sepal_length", "sepal_length^2"}),
        ("--weights sepal_width", {"Actual against predicted", "predicted petal_width"}),
    ],
)
def test_each_kind_of_model_has_its_picture(texts, iris, options, expected):
    found = texts(iris, "--y", "petal_width", *options.split(), "--panels", "fit,coefficients")
    assert expected <= set(found)


def test_dates_are_on_the_axis(texts, table):
    path = table(x=pd.date_range("2020-01-01", periods=48, freq="MS"), y=noisy(48)[1])
    assert {"2021", "2022"} <= set(texts(path, *XY, "--panels", "fit"))


def test_the_hue_marks_the_points_while_each_group_keeps_its_line(linreg, texts, table):
    x, y = noisy(60)
    path = table(x=x, y=y, g=np.resize(["a", "b"], 60), shop=np.resize(["p", "q", "r"], 60))
    grouped = path, *XY, "--by", "g"
    found = texts(*grouped, "--hue", "shop", "--panels", "fit")
    assert {"p", "q", "r", "fit: a", "fit: b"} <= set(found)
    assert "Points are marked by shop." in " ".join(found)

    as_json = "fit", *grouped, "--format", "json"
    coloured = linreg(*as_json, "--hue", "shop", "--plot-file", path.with_suffix(".svg"))
    assert coloured.json == linreg(*as_json).json


def test_rare_levels_and_gaps_of_the_hue_keep_their_rows(texts, table):
    x, y = noisy(60)
    path = table(x=x, y=y, shop=["", *(f"s{at}" for at in range(19)), *["main"] * 40])
    found = texts(path, *XY, "--hue", "shop", "--panels", "fit")
    assert {"(missing)", "main", "(others)"} <= set(found) and "60 rows" in found[1]


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1, 2], [2, 5]),
        ([1, 2, 3, 4], [7, 7, 7, 7]),
        ([5, 5, 5, 5], [1, 2, 4, 3]),
        ([1, 2, 3, 4], [1e200, 3e200, 2e200, 5e200]),
        (1_700_000_000 + np.arange(4), [1, 2, 4, 3]),
    ],
)
def test_no_panel_of_a_degenerate_fit_is_empty(table, x, y):
    scene = scene_for(table(x=x, y=y), "y", ("x",), rate=0.01)
    for chart in charts_of(scene, chosen_panels(scene, ())):
        places = np.hstack([[chart.x.position(e.x), chart.y.position(e.y)] for e in chart.layers])
        assert ((places >= 0) & (places <= 1)).all(axis=0).any(), chart.title
        assert chart.x.ticks(8, 50) and chart.y.ticks(8), chart.title


def test_an_exact_fit_shows_no_rounding_noise(linreg, texts, table):
    path = table(x=[0.1, 0.2, 0.3, 0.7], y=[0.3, 0.6, 0.9, 2.1])
    assert "Residuals" not in texts(path, *XY)
    assert "The fit is exact: every residual is zero." in texts(path, *XY, "--panels", "residuals")
    assert "exact" in linreg("fit", path, *XY, "--plot", "--panels", "qq", code=2).err


def test_names_stay_text(linreg, texts, table, tmp_path):
    x, y = noisy(12)
    levels = ["_x", "温度", "a\x1b[31mb", "long" * 50] * 3
    path = table(**{"<script>": x, "$y^$": y, "kind": levels})
    options = path, "--y", "$y^$", "--x", "<script>", "--hue", "kind", "--panels", "fit"
    found = texts(*options)
    assert {"<script>", "$y^$", "_x", "温度", "a\\x1b[31mb"} <= set(found)
    assert "longlonglongl...longlonglong" in found
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run = linreg("fit", *options, "--plot", "--plot-file", tmp_path / "f.png")
    assert not run.err and "\x1b" not in run.out and "温度" in run.out


def test_a_large_file_is_a_sample_that_keeps_and_labels_the_flagged_row(texts, table):
    x, y = noisy(30_000)
    y[12_345] += 500
    path = table(x=x, y=y)
    found = texts(path, *XY, "--panels", "influence")
    assert "line 12347" in found
    assert "a sample of 5,000 of 30,000 rows, with every flagged row" in " ".join(found)
    points = scene_for(path, "y", ("x",)).points
    assert points.normal_quantile[points.flagged] == pytest.approx(norm.isf(0.5 / 30_000), abs=0.01)


def test_a_flood_of_flagged_rows_keeps_the_worst(table, monkeypatch):
    monkeypatch.setattr(points, "MOST_POINTS", 50)
    monkeypatch.setattr(points, "MOST_FLAGGED", 2)
    x, y = noisy(1000)
    x[[100, 200, 300, 400]] = x.mean()  # so that the largest miss has the largest Cook's distance
    y[[100, 200, 300, 400]] += [500, 900, 600, 800]
    scene = scene_for(table(x=x, y=y), "y", ("x",))
    assert scene.points.line[scene.points.flagged].tolist() == [202, 402]
    assert (len(scene.points.line), scene.flagged_left_out) == (50, 2)


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")]
)
def test_the_same_fit_gives_the_same_bytes(linreg, iris, tmp_path, monkeypatch, kind, start):
    paths = [tmp_path / f"{name}.{kind}" for name in "ab"]
    for at, path in enumerate(paths):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(at * 10**9))
        linreg("fit", iris, *IRIS, "--panels", "fit", "--plot-file", path)
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_the_png_has_the_line_rising_through_the_points(linreg, iris, tmp_path):
    linreg("fit", iris, *IRIS, "--panels", "fit", "--plot-file", tmp_path / "f.png")
    with Image.open(tmp_path / "f.png") as image:
        pixels = np.asarray(image.convert("RGB"))
    down, across = np.nonzero((pixels == (0xD5, 0x5E, 0x00)).all(axis=2))
    assert len(down) > 500 and np.corrcoef(down, across)[0, 1] < -0.999


@pytest.mark.parametrize("columns", [24, 60, 100])
def test_the_terminal_plot_fits_the_width(iris, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    drawn = text_plots(scene_for(iris, rate=0.01), OF_ONE_PREDICTOR, io.StringIO())
    assert max(map(cell_len, drawn.splitlines())) == columns
    assert drawn.count("└") == 9 and "\x1b" not in drawn


def test_terminal_points_lie_at_their_ticks(linreg, table):
    path = table(x=[0, 10, 0, 10], y=[0, 0, 4, 4])
    lines = linreg("fit", path, *XY, "--plot", "--panels", "fit").out.splitlines()
    rule = next(line for line in lines if "└" in line)
    for row in ("4┤", "0┤"):
        line = next(line for line in lines if line.startswith(row))
        assert (line.find("•"), line.rfind("•")) == (rule.find("┬"), rule.rfind("┬"))


def test_only_a_terminal_gets_colour(iris, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    scene, terminal = scene_for(iris), io.StringIO()
    terminal.isatty = lambda: True
    assert "\x1b[38;" in text_plots(scene, (), terminal)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in text_plots(scene, (), terminal)


def test_an_ascii_stream_gets_ascii(table):
    path = table(**dict(zip(["温度", "y"], noisy(20), strict=True)))
    stream = io.TextIOWrapper(io.BytesIO(), "ascii")
    drawn = text_plots(scene_for(path, "y", ("温度",)), OF_ONE_PREDICTOR, stream)
    assert drawn.isascii() and "\\u6e29" in drawn and re.search(r"\*{3}", drawn)


def test_output_for_a_program_stays_clean(linreg, iris):
    run = linreg("fit", iris, *IRIS, "--plot", "--format", "json")
    assert run.json["rows"]["used"] == 150 and "The fit: petal_width against" in run.err
    assert float(linreg("fit", iris, *IRIS, "--plot", "--get", "r2").out) > 0.66


def test_a_terminal_plot_does_not_load_matplotlib(iris):
    script = (
        "import sys; from linreg_cli.cli.main import main; "
        "sys.exit(main(sys.argv[1:]) or 'matplotlib' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "fit", iris, *IRIS, "--plot"]
    subprocess.run(command, check=True, capture_output=True)


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=3), st.integers(20, 100))
def test_ticks_differ_and_stand_at_their_values(values, letters):
    ruler = Ruler.around("", values)
    places, labels = zip(*ruler.ticks(8, letters), strict=True)
    assert len(set(labels)) == len(labels)
    read = [float(label.replace(",", "")) for label in labels]
    assert ruler.position(read) == pytest.approx(places, abs=0.01)
