"""Folded categories and partial effects. The expected values are statsmodels'."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from linreg_cli.jobs.fit import run_fit
from linreg_cli.options import FitOptions, Modelling
from linreg_cli.render.pictures.panels import charts_of
from linreg_cli.scenes.build import scene_of


@pytest.fixture(scope="module")
def panel():
    random = np.random.default_rng(5)
    firm, (x, z, noise) = np.arange(360) % 120, random.uniform(1, 3, (3, 360))
    names = [f"f[{each}]" for each in firm]
    frame = pd.DataFrame({"firm": names, "x": x, "z": z, "y": x * z + firm / 50 + noise})
    return frame.assign(g=random.choice(["a", "b"], 360), twice=2 * x)


def scene(frame, terms):
    return scene_of(
        run_fit(frame, FitOptions(modelling=Modelling(y="y", x=terms)), keep_trace=True)
    )


def test_many_levels_fold_into_a_line_in_the_terminal_alone(linreg, panel, write):
    command = "fit", write(panel.to_csv(index=False)), "--y", "y", "--x", "firm,x,g"
    lines = linreg(*command).out.splitlines()
    full, without = (smf.ols(f"y ~ x + g{more}", panel).fit() for more in (" + firm", ""))
    levels = full.params.filter(like="firm")
    (folded,) = [line.split() for line in lines if line.startswith("firm")]
    expected = [119, levels.min(), levels.max(), full.compare_f_test(without)[0], 119]
    assert list(map(float, folded[1:6])) == pytest.approx(expected, rel=1e-3)
    assert "× x" in lines[0]
    for more in (["--all-levels"], ["--format", "csv"]):
        assert linreg(*command, *more).out.count("\nfirm[") == 119
    assert "firm[f[7]]" not in linreg(*command, "--by", "g", "--x", "z").out


def test_numbered_columns_are_not_levels(linreg, write):
    names = ["y", *(f"q[{at}]" for at in range(15))]
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 16)), columns=names)
    assert "many levels" not in linreg("fit", write(frame.to_csv(index=False)), "--y", "y").out


def test_an_effect_is_the_average_prediction_with_its_interval(panel):
    ols = smf.ols("y ~ x*z + np.log(x) + g + firm", panel).fit()
    effects = scene(panel, "x*z,log(x),g,firm").effects
    assert [each.axis.name for each in effects] == ["x", "z", "g"]
    for effect, value in zip(effects, [panel.x.max(), panel.z.max(), "b"], strict=True):
        moved = smf.ols(
            ols.model.formula, pd.concat([panel, panel.assign(**{effect.axis.name: value})])
        )
        expected = ols.t_test(moved.exog[360:].mean(axis=0))
        (curve,) = effect.curves
        assert curve.y[-1] == pytest.approx(expected.effect[0])
        assert [curve.low[-1], curve.high[-1]] == pytest.approx(expected.conf_int()[0])


def test_nuisance_levels_stay_out_of_the_charts(panel):
    fit, effect, coefficients = charts_of(
        scene(panel, "x,firm"), ["fit", "effects", "coefficients"]
    )
    assert (fit.legend, list(coefficients.y.names)) == ([], ["x"])
    ols = smf.ols("y ~ x + firm", panel).fit()
    partial = ols.resid + ols.params["x"] * (panel.x - panel.x.mean()) + panel.y.mean()
    np.testing.assert_allclose(effect.layers[1].y, partial)


def test_aliased_predictors_have_no_effect_of_their_own(panel):
    assert [each.axis.name for each in scene(panel, "x,twice,z").effects] == ["z"]


def test_a_checks_diagnostics_fold_too(linreg, panel, write):
    data = write(panel.to_csv(index=False))
    command = "check", data, "--y", "y", "--x", "firm,x", "--assert", "r2 > 0", "--diagnostics"
    assert len(linreg(*command).out.splitlines()) < 60
    assert linreg(*command, "--format", "markdown").out.count("\n| firm") > 119


@pytest.mark.parametrize(("noise", "shown"), [(0.02, "0.9996"), (1e-5, "over 0.999999"), (0, "1")])
def test_only_an_exact_fit_is_said_to_have_an_r2_of_1(linreg, write, tmp_path, noise, shown):
    x, e = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])  # R² is 1 / (1 + noise²)
    data = write(pd.DataFrame({"x": x, "y": x + noise * e}).to_csv(index=False))
    linreg("fit", data, "--y", "y", "--plot-file", tmp_path / "p.svg", "--panels", "fit")
    assert f"R² {shown}.<" in (tmp_path / "p.svg").read_text()
