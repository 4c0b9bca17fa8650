"""Each figure in a sentence is held to statsmodels, to the last digit that is printed."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from patsy import dmatrix
from sklearn.linear_model import Lasso

from linreg_cli.findings.collect import RULES
from linreg_cli.render.explanation.trust import MEANINGS

FIGURE = re.compile(r"\d[\d,]*(?:\.\d+)?")


@pytest.fixture(scope="module")
def frame():
    random, rows = np.random.default_rng(3), 300
    frame = pd.DataFrame(
        {
            "x": random.uniform(1, 9, rows).round(2),
            "z": random.uniform(10, 30, rows).round(2),
            "mass": random.uniform(1000, 6000, rows).round(),
            "noise": random.normal(size=rows).round(3),
            "on": random.integers(0, 2, rows),
            "w": random.uniform(0.5, 3, rows).round(2),
            "zone": random.choice(["east", "north", "west"], rows),
            "shop": [f"s{at % 20:02}" for at in range(rows)],
            "days": random.integers(0, 2000, rows),
            "rate": random.integers(0, 40, rows),
        }
    )
    x, z, west = frame.x, frame.z, frame.zone == "west"
    signal = 3 * x + 0.3 * x**2 - 0.9 * z + 0.1 * x * z + west * (8 + 2 * x) + frame.mass / 200
    signal += 9 * frame.on + frame.days / 60 + frame.rate / 2
    return frame.assign(
        y=(40 + signal + random.normal(size=rows)).round(3),
        won=(x + 3 * random.normal(size=rows) > 5).astype(int),
        day=(pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.days, "D")).dt.date,
        share=frame.rate.astype(str) + "%",
        twice=2 * x,
        xsq=(x**2).round(4),
        cross=(x * z).round(2),
        switched=x * frame.on,
        both=frame.on * (z > 20),
        high=(z > 20).astype(int),
        ln=np.log(x).round(4),
        size=frame.index % 20,
        scaled=(x - x.min()) / (x.max() - x.min()),
    )


@pytest.fixture(scope="module")
def path(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("explanation") / "data.csv"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture
def explain(linreg, path):
    def explain(y, x, *options):
        return linreg("fit", path, "--y", y, "--x", x, *options, "--explain").out

    return explain


def after(start, text):
    (line,) = (each for each in text.splitlines() if each.startswith(f"- {start}"))
    return line[2 + len(start) :]


def assert_figures(said, expected):
    figures = FIGURE.findall(said)
    assert len(figures) == len(expected), said
    for figure, value in zip(figures, expected, strict=True):
        half_a_digit = 0.5001 * 10.0 ** -len(figure.partition(".")[2])
        assert float(figure.replace(",", "")) == pytest.approx(value, abs=half_a_digit), said


def assert_difference(said, fit, frame, start, end, scale=lambda value: value, alpha=0.05):
    rows = pd.DataFrame([frame.iloc[0].to_dict() | start, frame.iloc[0].to_dict() | start | end])
    both = pd.concat([rows, frame])  # so that every level has its column
    design = np.asarray(dmatrix(fit.model.formula.partition("~")[2], both))
    test = fit.t_test((design[1] - design[0])[None])
    estimate, low, high = map(scale, (test.effect.item(), *test.conf_int(alpha)[0]))
    if low < 0 < high:
        assert "no clear link" in said
        assert_figures(said, [-low, high])
    else:
        assert ("higher" if estimate > 0 else "lower") in said and "no clear" not in said
        assert_figures(said, [abs(estimate), *sorted([abs(low), abs(high)])])


@pytest.mark.parametrize(
    "terms, formula, opening, start, end",
    [
        ("x,z", "x+z", "For each rise of 1 in x,", {"x": 0}, {"x": 1}),
        ("x,noise", "x+noise", "For each rise of 1 in noise,", {"noise": 0}, {"noise": 1}),
        ("mass", "mass", "For each rise of 100 in mass,", {"mass": 0}, {"mass": 100}),
        ("day", "days", "For each year that passes (day),", {"days": 0}, {"days": 365.25}),
        (
            "share",
            "rate",
            "For each rise of 1 percentage point in share,",
            {"rate": 0},
            {"rate": 1},
        ),
        ("on", "on", "Where on is 1 rather than 0,", {"on": 0}, {"on": 1}),
        ("x>5", "I(x>5)", "Where x>5 holds rather than not,", {"x": 1}, {"x": 6}),
        ("log(x)", "np.log(x)", "For each rise of 10% in x,", {"x": 2}, {"x": 2.2}),
        ("log2(x)", "np.log(x)", "For each rise of 10% in x,", {"x": 2}, {"x": 2.2}),
        ("log10(x)", "np.log(x)", "For each rise of 10% in x,", {"x": 2}, {"x": 2.2}),
        ("log1p(x)", "np.log1p(x)", "For each rise of 10% in 1 + x,", {"x": 1}, {"x": 1.2}),
        ("x/z", "I(x/z)", "For each rise of 0.1 in x/z,", {"x": 0, "z": 1}, {"x": 0.1}),
        ("poly(x,3)", "x+I(x**2)+I(x**3)", "Where x is 7 rather than 5,", {"x": 5}, {"x": 7}),
        ("x,log(x)", "x+np.log(x)", "Where x is 5 rather than 3,", {"x": 3}, {"x": 5}),
        ("sqrt(x)", "np.sqrt(x)", "Where x is 5 rather than 3,", {"x": 3}, {"x": 5}),
        ("x*z", "x*z", "For each rise of 1 in x, when z is 19,", {"x": 0, "z": 19}, {"x": 1}),
        ("x:z", "x:z", "For each rise of 1 in x, when z is 19,", {"x": 0, "z": 19}, {"x": 1}),
        ("x*on", "x*on", "For each rise of 1 in x, when on is 1,", {"x": 0, "on": 1}, {"x": 1}),
        (
            "x*log(z)",
            "x*np.log(z)",
            "For each rise of 1 in x, when z is 19,",
            {"x": 0, "z": 19},
            {"x": 1},
        ),
        (
            "x,x/z",
            "x+I(x/z)",
            "Where x is 7 rather than 5, when z is 19,",
            {"x": 5, "z": 19},
            {"x": 7},
        ),
        (
            "x*zone",
            "x*zone",
            "For each rise of 1 in x, when zone is west,",
            {"x": 0, "zone": "west"},
            {"x": 1},
        ),
        (
            "x*zone",
            "x*zone",
            "Where zone is west rather than east, when x is 5,",
            {"x": 5, "zone": "east"},
            {"zone": "west"},
        ),
        (
            "cat(on)*zone",
            "on*zone",
            "Where on is 1 rather than 0, when zone is north,",
            {"on": 0, "zone": "north"},
            {"on": 1},
        ),
    ],
)
def test_a_predictor(explain, frame, terms, formula, opening, start, end):
    said = after(opening, explain("y", terms))
    assert_difference(said, smf.ols(f"y ~ {formula}", frame).fit(), frame, start, end)


EACH_X, X_MOVES = "For each rise of 1 in x,", ({"x": 0}, {"x": 1})


@pytest.mark.parametrize("function", ["log", "log2", "log10"])
def test_a_logged_target_changes_by_a_percentage(explain, frame, function):
    text, fit = explain(f"{function}(y)", "x,z"), smf.ols("np.log(y) ~ x + z", frame).fit()
    said = after(EACH_X, text)
    assert said.startswith(" y is") and said.count("%") == 3
    assert_difference(said, fit, frame, *X_MOVES, scale=lambda value: 100 * np.expm1(value))
    factor = text.partition("by a factor of")[2].partition(", ")[0]
    assert_figures(factor, [np.exp(fit.resid.abs().mean())])


@pytest.mark.parametrize("options", [(), ("--weights", "w")])
def test_a_target_of_0_or_1_changes_by_percentage_points(explain, frame, options):
    said = after(f"{EACH_X} the chance of won = 1 is", explain("won", "x", *options))
    fit = smf.wls("won ~ x", frame, weights=frame.w if options else 1.0).fit()
    assert "percentage points" in said
    assert_difference(said, fit, frame, *X_MOVES, scale=lambda value: 100 * value)
    assert "chance" not in explain("scaled", "z", *options)


def test_weights_a_filter_robust_errors_and_a_level(explain, frame):
    text = explain("y", "x", "--weights", "w", "--where", "z>15", "--se", "hc1", "--level", 0.9)
    kept = frame[frame.z > 15]
    fit = smf.wls("y ~ x", kept, weights=kept.w).fit(cov_type="HC1", use_t=True)
    assert_difference(after(EACH_X, text), fit, frame, *X_MOVES, alpha=0.1)
    miss = np.average(fit.resid.abs(), weights=kept.w)
    assert_figures(after("On the", text), [len(kept), miss, 100 * fit.rsquared])
    assert "where z>15 only" in text and "weighted by w" in text and "90% confidence" in text


def test_absorbed_effects(explain, frame):
    text = explain("y", "x,size", "--absorb", "shop")
    assert_difference(after(EACH_X, text), smf.ols("y ~ x + shop", frame).fit(), frame, *X_MOVES)
    assert "cannot tell the link with size apart" in text and "not tested for" in text


def test_hubers_fit_quotes_its_own_interval(explain, linreg, path):
    fit = linreg("fit", path, "--y", "y", "--x", "x", "--loss", "huber", "--format", "json").json
    expected = [fit["coefficients"][1][key] for key in ("estimate", "ci_low", "ci_high")]
    assert_figures(after(EACH_X, explain("y", "x", "--loss", "huber")), expected)


def test_a_penalised_fit_has_no_intervals(explain, frame):
    text, columns = explain("y", "x,noise", "--lasso", 3), frame[["x", "noise"]]
    fit = Lasso(3, tol=1e-12).fit(columns / columns.std(ddof=0), frame.y)
    assert_figures(after(EACH_X, text), [fit.coef_[0] / frame.x.std(ddof=0)])
    assert fit.coef_[1] == 0 and "The penalty left out noise." in text
    assert "confidence" not in text


def test_unseen_rows_are_named_as_that(explain, frame):
    misses = smf.ols("y ~ x", frame).fit().get_influence().resid_press
    r2 = 1 - np.mean(misses**2) / frame.y.var(ddof=0)
    said = after("On 300 unseen rows", explain("y", "x", "--cv", "loo"))
    assert_figures(said, [np.abs(misses).mean(), 100 * r2])
    assert "On new rows it may do worse" in explain("y", "x")


def test_each_group_has_its_own_base_and_findings_are_grouped(linreg, frame, write):
    frame = frame[(frame.on == 0) | (frame.zone != "east")]
    frame = frame.assign(y=frame.y + 5 * frame.x**2)
    path = write(frame.to_csv(index=False))
    text = linreg("fit", path, "--y", "y", "--x", "x,zone", "--by", "on", "--explain").out
    for on, base in enumerate(["east", "north"]):
        own, said = frame[frame.on == on], f"{on}: where zone is west rather than {base},"
        fit = smf.ols("y ~ x + zone", own).fit()
        assert_difference(after(said, text), fit, own, {"zone": base}, {"zone": "west"})
    assert text.count("the data bends") == 1 and "In all 2 groups, the data bends" in text


def test_of_many_levels_only_the_extremes_are_told(explain, frame):
    text, fit = explain("y", "shop"), smf.ols("y ~ shop", frame).fit()
    top = fit.params.iloc[1:].idxmax()[-4:-1]
    said, _, rank = after(f"Where shop is {top} rather than s00,", text).partition("; ")
    assert_difference(said, fit, frame, {"shop": "s00"}, {"shop": top})
    assert rank == "that is the highest of 19 such comparisons." and text.count("- Where") == 2


def test_of_many_predictors_the_clearest_are_told(explain):
    text = explain("y", "noise,w,x,z,mass,on,days,rate,zone,size")
    assert text.splitlines()[1].startswith(f"- {EACH_X}")
    assert len(after("No clear link:", text).split(" and ")) == 2


@pytest.mark.parametrize(
    "terms, expected",
    [
        ("x,twice", "The data cannot tell the link with x apart"),
        ("x,xsq", "No one figure tells the link with x and xsq:"),
        ("x,ln", "No one figure tells the link with x and ln:"),
        ("x,z,cross", "No one figure tells the link with x, z and cross:"),
        ("x,on,switched", "No one figure tells the link with x, on and switched:"),
        ("on,high,both", "No one figure tells the link with on, high and both:"),
        ("x,z,xsq,cross", "No one figure tells the link with x, z, xsq and cross:"),
        ("x*shop", "The link with x depends on shop"),
        ("x,cat(x>5)", "The link with x is not a steady one"),
        ("x*sin(z)", "The link with the cycle in z is not a steady one"),
    ],
)
def test_a_coefficient_that_is_no_effect_is_not_quoted(explain, terms, expected):
    text = explain("y", terms)
    assert expected in text and "rise of 1 in x" not in text


def test_a_saved_model_knows_its_made_columns(linreg, path, frame, tmp_path):
    linreg("fit", path, "--y", "y", "--x", "x,z,cross,on", "--save", tmp_path / "m.json")
    text = linreg("show", tmp_path / "m.json", "--explain").out
    assert "No one figure tells the link with x, z and cross:" in text
    said, fit = (
        after("Where on is 1 rather than 0,", text),
        smf.ols("y ~ x + z + cross + on", frame),
    )
    assert_difference(said, fit.fit(), frame, {"on": 0}, {"on": 1})


def test_a_difference_that_the_model_rules_out_is_not_claimed_of_the_data(explain):
    said = after("For each rise of 1 in x, when on is 0,", explain("y", "x:on"))
    assert said == " the model has no difference in y."


def test_a_chance_cannot_differ_by_over_100_points(linreg, write):
    rows = "".join(
        f"{at % 10 + 10 * (at > 19)},{'ab'[at > 19]},{at % 10 // 5}\n" for at in range(40)
    )
    path = write(f"x,kind,won\n{rows}")
    text = linreg("fit", path, "--y", "won", "--x", "x,kind", "--explain").out
    assert "more than 100 percentage points lower, which cannot be" in text  # 10 steps of 5/33


def test_a_trend_is_told_apart_from_its_seasons(explain, frame):
    frame = frame.assign(month=pd.to_datetime(frame.day).dt.month)
    text, fit = explain("y", "day,cat(month(day))"), smf.ols("y ~ days + C(month)", frame).fit()
    said = after("For each year that passes (day),", text)
    assert_difference(said, fit, frame, {"days": 0}, {"days": 365.25})
    assert "leave out its seasons" in text


def test_an_unfinished_descent_is_the_first_thing_said(explain):
    text = explain("y", "x", "--lr", 0.001, "--epochs", 5)
    assert text.startswith("The fitting stopped") and "between" not in after(EACH_X, text)


def test_units_are_those_of_the_cells(linreg, write):
    path = write("km,fare\n" + "".join(f"{km} km,${3 + 1.5 * km:.2f}\n" for km in range(1, 20)))
    text = linreg("fit", path, "--y", "fare", "--explain").out
    assert "- For each rise of 1 km in km, fare is $1.50 higher.\n" in text


def test_each_finding_has_plain_words():
    assert MEANINGS.keys() == RULES.keys()


def test_a_saved_model_says_the_same(explain, linreg, tmp_path):
    text = explain("log(y)", "x*zone,log(z)", "--save", tmp_path / "m.json", "--format", "markdown")
    assert text.startswith("### What goes with y\n")
    assert linreg("show", tmp_path / "m.json", "--explain", "--format", "markdown").out == text


def test_a_model_of_format_1_is_explained(linreg, data):
    text = linreg("show", data / "model-format-1.json", "--explain").out
    assert text.startswith("What goes with") and "(between " in text


@pytest.mark.parametrize("options", [("--format", "json"), ("--format", "csv"), ("--get", "r2")])
def test_sentences_are_not_for_programs(linreg, path, options):
    assert "--explain" in linreg("fit", path, "--y", "y", "--explain", *options, code=2).err
