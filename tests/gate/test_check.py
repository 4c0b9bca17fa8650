from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import IRIS_LINE

from linreg_cli import UsageError, fit
from linreg_cli.gate.quantities import parse_condition

IRIS_R2 = IRIS_LINE["r2"]


@pytest.fixture
def check(linreg, iris):
    def check(*arguments, code=0):
        model = "--y", "petal_width", "--x", "sepal_length"
        return linreg("check", iris, *model, *arguments, code=code)

    return check


def statuses(run):
    return [each["status"] for each in run.json["checks"]]


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("r2 >= 0.6", 0),
        ("r2>=0.7", 1),
        ("0.7 < coef(sepal_length) < 0.8", 0),
        ("0.7 < coef(Sepal Length) < 0.75", 1),
        ("coef(intercept) < -3", 0),
        ("ci_low(sepal_length) < ci_high(sepal_length)", 0),
        ("rows == 150", 0),
        ("dropped_share < 1%", 0),
        ("p(sepal_length) > 1e-30", 1),
        ("vif(intercept) != 5", 1),
        ("val_rmse < 9", 1),
        ("r3 > 0", 2),
        ("coef(nope) > 0", 2),
        ("r2 = 1", 2),
        ("r2", 2),
        ("1 < 2", 2),
        ("r2 < inf", 2),
        ("__import__('os') > 0", 2),
    ],
)
def test_assertions(check, expression, code):
    run = check("--assert", expression, code=code)
    assert ("PASSED", "FAILED", "")[code] in run.out
    assert bool(run.err) == (code == 2)


def test_every_check_is_shown_with_its_value(check):
    run = check(
        "--assert",
        "r2 > 0.9",
        "--assert",
        "rows > 1",
        "--warn",
        "r2 > 0.9",
        "--format",
        "json",
        code=1,
    )
    assert statuses(run) == ["fail", "pass", "warn"]
    assert [each["value"] for each in run.json["checks"]] == pytest.approx([IRIS_R2, 150, IRIS_R2])


@pytest.mark.parametrize("arguments", [[], ["--deny", "curvy"], ["--max-drift", "5%"]])
def test_no_usable_check_is_a_usage_error(check, arguments):
    assert check(*arguments, code=2).out == ""


def test_an_unconverged_descent_fails(check):
    assert "descent converged" in check("--lr", 0.01, "--warn", "r2 > 0", code=1).out


def test_a_group_that_cannot_be_fitted_fails(linreg):
    rows = "g,x,y\na,1,2\na,2,4\na,3,7\nb,1,1\n"
    run = linreg("check", "-", "--y", "y", "--by", "g", "--warn", "r2 > 0", stdin=rows, code=1)
    assert "g=b" in run.out


def test_deny(linreg, data):
    for number, code in ((1, 0), (2, 1)):
        run = linreg(
            "check", data / f"anscombe-{number}.csv", "--y", "y", "--deny", "curvature", code=code
        )
        assert ("poly(x,2)" in run.out) == bool(code)


def test_a_test_that_cannot_run_does_not_pass(linreg):
    run = linreg(
        "check", "-", "--y", "y", "--deny", "curvature", stdin="x,y\n1,1\n2,4\n3,9\n", code=1
    )
    assert "too few rows" in run.out


def test_junit_keeps_text_as_text(linreg, write, tmp_path):
    rows = "g,x,y\n" + "".join(f"<a>&\x1b,{x},{x * x}\n" for x in range(5))
    arguments = (
        "--by",
        "g",
        "--assert",
        "r2 < 0.1",
        "--assert",
        "rows > 1",
        "--junit",
        tmp_path / "j.xml",
    )
    linreg("check", write(rows), "--y", "y", *arguments, code=1)
    cases = ElementTree.parse(tmp_path / "j.xml").findall(".//testcase")
    assert [case.find("failure") is not None for case in cases] == [True, False]
    assert cases[0].get("classname") == "g=<a>&\\x1b"


@given(st.text("r2coef()[]<>=! .-e%`x019", max_size=24))
def test_any_text_before_an_open_comparison_is_refused(text):
    with pytest.raises(UsageError, match="'"):
        parse_condition(f"{text} <")


@given(
    st.lists(st.sampled_from(["r2", "coef(x)", "coef(a[<=])", "-1e3", ".5", "10%"]), min_size=1),
    st.sampled_from(["<", "<=", ">", ">=", "=="]),
    st.sampled_from(["", " "]),
)
def test_any_chain_of_comparisons_parses(operands, sign, space):
    comparison = parse_condition(f"{space}{sign}{space}".join(["rmse", *operands]))
    assert comparison.expression.signs == (sign,) * len(operands)
    assert len(comparison.expression.operands) == len(operands) + 1


def sample(seed, rows=300, slope=2, offset=0, levels="abc"):
    random = np.random.default_rng(seed)
    x, g = random.normal(1000, 1, rows), random.choice(list(levels), rows)
    y = 50 + offset + slope * (x - 1000) + 10 * (g != "a") + random.normal(size=rows)
    return pd.DataFrame({"x": x, "g": g, "y": y})


@pytest.fixture
def against_baseline(linreg, tmp_path):
    def run(new, *arguments, code=0, **options):
        fit(sample(0), y="y", **(options or {"x": "x,g"})).save(model := tmp_path / "model.json")
        command = "check", "-", "--baseline", model, "--format", "json", *arguments
        return linreg(*command, stdin=new.to_csv(index=False), code=code)

    return run


def failed(run):
    return [each["check"] for each in run.json["checks"] if each["status"] == "fail"]


def test_drift_needs_both_size_and_certainty(against_baseline):
    assert failed(against_baseline(sample(1, slope=3), code=1)) == ["drift of x <= 10%"]
    assert not failed(against_baseline(sample(1, slope=3), "--max-drift", "80%"))
    small = against_baseline(sample(1, rows=8, slope=2.5), "--max-drift", "1%")
    assert "too small" in small.out


def test_an_offset_is_drift_however_far_the_intercept(against_baseline):
    assert "mean" in failed(against_baseline(sample(1, offset=9), code=1))[0]


def test_samples_of_one_population_seldom_drift(against_baseline):
    runs = [
        against_baseline(sample(seed, 40), "--max-drift", "0%", code=None) for seed in range(1, 41)
    ]
    assert Counter(run.code for run in runs)[0] >= 38


def test_changed_levels_are_reported(against_baseline):
    assert "Vanished: 'c'. New: 'A'." in against_baseline(sample(1, levels="Aab")).out
    assert failed(against_baseline(sample(1, levels="bc"), code=1)) == ["same levels of g"]


def test_changed_groups_are_reported(against_baseline):
    run = against_baseline(sample(1, levels="abd"), x="x", by="g")
    said = {each["group"]["g"]: each["message"] for each in run.json["checks"]}
    assert "vanished" in said["c"]
    assert "new" in said["d"]
    assert failed(against_baseline(sample(1, levels="yz"), x="x", by="g", code=1)) == ["drift"]


def test_a_baseline_keeps_its_own_terms(against_baseline):
    assert "--x" in against_baseline(sample(1), "--x", "log(x)", code=2).err


CONFIG = """
[{prefix}checks.good]
data = "iris.csv"
y = "petal_width"
x = "sepal_length"
cv = 5
assert = ["r2 > 0.6", "val_r2 > 0.6"]

[{prefix}checks.bad]
data = ["iris.csv"]
y = "petal_width"
no-intercept = true
assert = "rows > 150"
"""


def test_config_paths_are_relative_to_the_file(linreg, write, iris):
    write(iris.read_text(), "iris.csv")
    run = linreg(
        "check", "--config", write(CONFIG.format(prefix=""), "c.toml"), "--format", "json", code=1
    )
    assert [each["name"] for each in run.json["checks"]] == ["good", "good", "bad"]
    assert statuses(run) == ["pass", "pass", "fail"]


def test_pyproject_is_the_default_config(linreg, write, iris, monkeypatch):
    monkeypatch.chdir(write(iris.read_text(), "iris.csv").parent)
    write('[project]\nname = "a"\n' + CONFIG.format(prefix="tool.linreg."), "pyproject.toml")
    assert statuses(linreg("check", "--format", "json", code=1)) == ["pass", "pass", "fail"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[checks.a]\ndata = "d"\nasert = "r2 > 0"', "'assert'"),
        ('[checks.a]\ndata = "d"\nno-intercept = "no"', "no-intercept"),
        ('[checks.a]\ndata = "d"\ny = "y"', "nothing to check"),
        ('[checks.a]\nassert = "r2 > 0"', "data"),
        ('[check.a]\ndata = "d"', "'check'"),
        ("", "no checks"),
        ("[", "TOML"),
    ],
)
def test_a_wrong_config_is_a_usage_error(linreg, write, text, named):
    assert named in linreg("check", "--config", write(text, "c.toml"), code=2).err


def test_a_check_that_cannot_run_does_not_hide_the_others(linreg, write, iris):
    write(iris.read_text(), "iris.csv")
    config = write(CONFIG.format(prefix="").replace('"iris.csv"', '"gone.csv"', 1), "c.toml")
    run = linreg("check", "--config", config, "--format", "json", code=3)
    assert [each["name"] for each in run.json["checks"]] == ["good", "bad"]
    assert "gone.csv" in run.err


def test_rows_with_no_group_count_as_dropped(linreg):
    rows = "g,x,y\na,1,2\na,2,4\na,3,7\n,1,1\n"
    linreg("check", "-", "--y", "y", "--by", "g", "--assert", "dropped == 0", stdin=rows, code=1)


def drifts(linreg, path, old, new, *arguments, **model):
    fit(old, **model).save(path)
    rows = new.to_csv(index=False)
    return linreg("check", "-", "--baseline", path, *arguments, stdin=rows, code=None).code


def test_a_new_slope_is_drift_in_a_polynomial_of_years(linreg, tmp_path):
    old, new = (sample(seed).assign(y=lambda f: f.y + (f.x - 1000) ** 2) for seed in (0, 1))
    tilted = new.assign(y=new.y + 3 * (new.x - 1000))
    model = {"y": "y", "x": "poly(x,2),g"}
    assert [drifts(linreg, tmp_path / "m", old, each, **model) for each in (new, tilted)] == [0, 1]


def test_a_log_target_drifts_in_its_own_units(linreg, tmp_path):
    old, new = (sample(seed).assign(y=lambda f: f.y * 1e6) for seed in (0, 1))
    assert drifts(linreg, tmp_path / "m", old, new.assign(y=new.y * 1.5), y="log(y)", x="x") == 1


def test_unequal_variance_is_not_taken_for_drift(linreg, tmp_path):
    def fan(seed):
        random = np.random.default_rng(seed)
        x = random.lognormal(size=300)
        return pd.DataFrame({"x": x, "y": x + x * random.normal(size=300)})

    codes = [drifts(linreg, tmp_path / "m", fan(at), fan(100 + at), y="y") for at in range(40)]
    assert codes.count(0) >= 38
