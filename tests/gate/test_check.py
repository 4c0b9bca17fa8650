from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import IRIS_LINE

from linreg_cli import UsageError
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
