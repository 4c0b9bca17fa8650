"""`predict --solve`, `--residuals` and grids, against statsmodels' predictions."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from linreg_cli import UsageError, fit

pytestmark = pytest.mark.filterwarnings("ignore:The model has", "error::RuntimeWarning")


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(8)
    x, z, g = random.uniform(1, 10, 90), random.uniform(1, 2, 90), random.choice(["a", "b"], 90)
    y = 5 + 2 * x * z + (g == "b") + random.normal(0, 0.5, 90)
    return pd.DataFrame({"x": x, "z": z, "g": g, "y": y, "noise": random.normal(size=90)})


@pytest.mark.parametrize("interval", ["prediction", "mean"])
@pytest.mark.parametrize(
    ("target", "terms", "formula", "forward"),
    [
        ("y", "x*z,g", "y ~ x*z + g", float),
        ("y", "poly(x,3),z", "y ~ x + I(x**2) + I(x**3) + z", float),
        ("log(y)", "log(x)*g,z", "np.log(y) ~ np.log(x)*g + z", np.log),
        ("y^-1", "x^-1,z", "I(1/y) ~ I(1/x) + z", lambda y: 1 / y),
        ("y", "sqrt(x*z),x", "y ~ np.sqrt(x*z) + x", float),
    ],
)
def test_the_solution_and_its_bounds_predict_the_target(
    frame, target, terms, formula, forward, interval
):
    given = {"y": 19.0, "z": 1.5, "g": "b"}
    found = fit(frame, target, terms).predict(at=given, solve="x", interval=interval).iloc[0]
    rows = pd.DataFrame({**given, "x": [found.solution, found.lower, found.upper]})
    table = smf.ols(formula, frame).fit().get_prediction(rows).summary_frame()
    ends = table.filter(like="obs_ci" if interval == "prediction" else "mean_ci").to_numpy()
    assert found.lower < found.solution < found.upper
    assert table["mean"][0] == pytest.approx(forward(19), rel=1e-10)
    assert np.abs(ends[1:] / forward(19) - 1).min(axis=1).max() < 1e-9


def test_weights_follow_the_unknown(frame):
    found = fit(frame, "y", "x", weights="x^-2").predict(
        at={"y": 20}, solve="x", interval="prediction"
    )
    upper = found.upper.to_numpy()
    wls = smf.wls("y ~ x", frame, weights=frame.x**-2).fit()
    table = wls.get_prediction(pd.DataFrame({"x": upper}), weights=upper**-2).summary_frame()
    assert table.obs_ci_lower[0] == pytest.approx(20, rel=1e-10)


def test_a_parabola_has_none_one_or_two():
    x = np.arange(11.0)
    result = fit(pd.DataFrame({"x": x, "y": (x - 3.3) ** 2}), "y", "poly(x,2)")
    found = result.predict(at={"y": [-1, 1e-6, 4, 25, 100]}, solve="x")
    assert list(found.status) == ["no_solution", "several", "several", "ok", "several_extrapolated"]
    assert list(found.solution[1:]) == pytest.approx([3.299, 1.3, 8.3, 13.3])
    assert list(found.alternative[1:]) == pytest.approx([3.301, 5.3, -1.7, -6.7])


def test_a_jump_or_a_pole_is_no_solution():
    x = np.arange(1.0, 11)
    step = fit(pd.DataFrame({"x": x, "y": x + 10 * (x > 5)}), "y", "x,(x>5)")
    assert list(step.predict(at={"y": [10, 17]}, solve="x").status) == ["no_solution", "ok"]
    pole = fit(pd.DataFrame({"x": x, "y": 2 + 6 / x}), "y", "x^-1")
    found = pole.predict(at={"y": [4, 1, 602]}, solve="x")
    assert list(found.solution) == pytest.approx([3, -6, 0.01])
    assert list(found.status) == ["ok", "extrapolated", "extrapolated"]


def test_a_slope_that_may_be_zero_bounds_nothing(frame):
    found = fit(frame, "noise", "x").predict(at={"noise": [0, 9]}, solve="x", interval="prediction")
    assert list(found.status) == ["unbounded", "unbounded_extrapolated"]
    assert found[["lower", "upper"]].isna().all(axis=None)


def test_rows_of_a_file_in_groups_get_dates(linreg, write, tmp_path):
    rows = [f"{g},2024-01-0{d},{d * rate}" for g, rate in (("a", 2), ("b", 4)) for d in range(1, 6)]
    data, model = write("\n".join(["disk,day,used", *rows])), tmp_path / "m.json"
    linreg("fit", data, "--y", "used", "--x", "day", "--by", "disk", "--save", model)
    new = write("disk,used\na,6\nb,42\nc,1\na,\n", "new.csv")
    assert linreg("predict", model, new, "--solve", "day").out.splitlines() == [
        "disk,used,solution,status",
        "a,6,2024-01-03,ok",
        "b,42,2024-01-10 12:00:00,extrapolated",
        "c,1,,unseen_level",
        "a,,,missing",
    ]
    assert "--at used=VALUE" in linreg("predict", model, "--at=disk=a", "--solve=day", code=3).err


@pytest.mark.parametrize(
    "more", [{"solve": "g"}, {"solve": "z"}, {"solve": "x", "residuals": True}]
)
def test_what_has_no_meaning_is_refused(frame, more):
    with pytest.raises(UsageError, match="--solve"):
        fit(frame, "y", "x,z,g").predict(at={"y": 20, "z": 1}, **more)


def test_z_is_on_the_fits_scale_and_the_residual_in_the_targets_units(frame):
    new = frame[60:].assign(y=[np.nan, *frame.y[61:]])
    found = fit(frame[:60], "log(y)", "x", weights="z").predict(new, residuals=True)
    wls = smf.wls("np.log(y) ~ x", frame[:60], weights=frame.z[:60]).fit()
    reference = wls.get_prediction(new, weights=new.z.to_numpy())
    mean = reference.predicted_mean
    np.testing.assert_allclose(found.residual, new.y - np.exp(mean), rtol=1e-9)
    np.testing.assert_allclose(found.z, (np.log(new.y) - mean) / reference.se_obs, rtol=1e-9)


def test_a_repeated_at_gives_a_grid_up_to_a_limit(linreg, frame, tmp_path):
    fit(frame, "y", "x,z").save(model := tmp_path / "m.json")
    run = linreg("predict", model, *(f"--at={at}" for at in ("x=1", "z=1", "x=2", "z=2", "x=3")))
    found = pd.read_csv(io.StringIO(run.out))
    assert (list(found.x), list(found.z)) == ([1, 1, 2, 2, 3, 3], [1, 2] * 3)
    np.testing.assert_allclose(found.prediction, smf.ols("y ~ x + z", frame).fit().predict(found))
    many = [f"--at={name}={value}" for name in "xz" for value in range(400)]
    assert "100,000" in linreg("predict", model, *many, code=2).err


def test_a_target_that_has_no_log_has_a_residual_but_no_z_and_no_solution(frame):
    result = fit(frame, "log(y)", "x")
    found = result.predict(at={"y": 0, "x": 3}, residuals=True).iloc[0]
    assert found.residual == -found.prediction
    assert np.isnan(found.z)
    assert list(result.predict(at={"y": [0, 15]}, solve="x").status) == ["no_solution", "ok"]


def test_a_list_in_at_is_not_read_as_a_decimal(linreg, write, tmp_path):
    model = tmp_path / "m.json"
    linreg("fit", write("x,y\n1,2\n2,4\n4,8\n"), "--y", "y", "--save", model)
    assert "write --at x=1 --at x=2" in linreg("predict", model, "--at", "x=1,2", code=2).err
    assert '"2,4"' in linreg("predict", model, "--at", "x=1,2", "--decimal", ",").out
    linreg("fit", write("x;y\n1,5;3\n2;4\n4;8\n"), "--y", "y", "--save", model)
    assert '"2,4"' in linreg("predict", model, "--at", "x=1,2").out


@pytest.mark.parametrize("origin", [0, 1e9])
def test_a_lines_bounds_are_fiellers_near_and_far(frame, origin):
    rows = frame.assign(x=frame.x.round(2) * 100 // 1)
    result = fit(rows.assign(x=rows.x + origin), "y", "x", se="hc3")
    found = result.predict(at={"y": [20, -1e6, 1e19]}, solve="x", interval="mean")
    ols = smf.ols("y ~ x", rows).fit(cov_type="HC3")
    (a, b), v, t2 = ols.params, ols.cov_params().to_numpy(), stats.t.ppf(0.975, 88) ** 2
    for y, row in found.iterrows():
        quadratic = [
            b * b - t2 * v[1, 1],
            2 * (b * (a - y) - t2 * v[0, 1]),
            (a - y) ** 2 - t2 * v[0, 0],
        ]
        expected = [(y - a) / b, *sorted(np.roots(quadratic))]
        assert [each - origin for each in row.iloc[:3]] == pytest.approx(expected, rel=1e-9)


def seasonal(dates, sign=1):
    days = np.arange(len(dates))
    noise = np.random.default_rng(4).normal(0, 5, len(dates))
    season = 30 * (dates.day_of_week == 2) + 40 * (dates.hour == 9)
    return pd.DataFrame({"day": dates, "t": days, "y": sign * (days + season + noise)})


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("every", "term", "peer"),
    [
        ("D", "cat(weekday(day))", "C(day.dt.day_of_week)"),
        ("D", "(weekday(day)==3)", "I(day.dt.day_of_week == 2)"),
        ("h", "cat(hour(day))", "C(day.dt.hour)"),
    ],
)
def test_a_seasonal_model_gives_the_first_date_that_reaches_the_target(every, term, peer, sign):
    ahead = seasonal(pd.date_range("2024-01-01", periods=3000, freq=every), sign)
    targets = [sign * 150, sign * 2500, -sign * 100]
    found = fit(ahead[:200], "y", f"day,{term}").predict(
        at={"y": targets}, solve="day", interval="prediction"
    )
    table = smf.ols(f"y ~ t + {peer}", ahead[:200]).fit().get_prediction(ahead).summary_frame()
    near, far = ["obs_ci_upper", "obs_ci_lower"][::sign]
    for y in targets[:2]:
        firsts = [ahead.day[(sign * (table[end] - y) >= 0).argmax()] for end in ("mean", near, far)]
        assert list(found.loc[y, ["solution", "lower", "upper"]]) == firsts
    assert list(found.status) == ["ok", "extrapolated", "no_solution"]


def test_unseen_weekends_are_passed_over_but_unseen_months_are_not():
    days = pd.bdate_range("2024-01-01", "2024-06-28")
    rows = pd.DataFrame({"day": days, "y": (days - days[0]).days})
    found = fit(rows, "y", "day,cat(weekday(day))").predict(at={"y": 4.5}, solve="day")
    assert list(found.solution) == [pd.Timestamp("2024-01-08")]
    found = fit(rows, "y", "day,cat(month(day))").predict(at={"y": [4.5, 400]}, solve="day")
    assert list(found.status) == ["ok", "unseen_level"]


def test_a_fast_wave_hides_no_solution():
    """A weekly wave on a slow rise first gets to the target at a crest, as a fine scan shows."""

    def level(day):
        return np.sin(2 * np.pi * day / 7) + day / 1000

    days = np.arange(3000.0)
    result = fit(pd.DataFrame({"day": days, "y": level(days)}), "y", "day,sin(2*pi*day/7)")
    targets = [1.5, 2.5, 3.9, 4.5]
    fine = np.arange(0, 4000, 0.01)
    first = [fine[(level(fine) >= target).argmax()] for target in targets]
    found = result.predict(at={"y": targets}, solve="day")
    assert found.solution.tolist() == pytest.approx(first, abs=0.01)
    too_fast = fit(pd.DataFrame({"day": days, "y": level(days)}), "y", "day,sin(50*day)")
    with pytest.raises(UsageError, match="up to 20,000 turns"):
        too_fast.predict(at={"y": 1}, solve="day")
