"""The expression language: its grammar, its names, and its use in fits and checks."""

import ast
import math
import operator
import random
import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from linreg_cli import DataError, UsageError, fit, load
from linreg_cli.gate.quantities import QuantityParser
from linreg_cli.terms.parser import parse_expression
from linreg_cli.terms.syntax import parse_terms, possible_names
from linreg_cli.terms.tree import Quantity

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (30, 3)), columns=[*"aby"])
ROW = {"a": 1.5, "b": -2.0, "c": 3.0}


def random_text(draw, depth):
    """Brackets are left to chance, so that precedence decides the meaning."""
    if depth == 0:
        return draw.choice([*ROW, "2.0", "0.5", "pi"])
    left, right = (random_text(draw, draw.randrange(depth)) for _ in range(2))
    forms = [f"{left}{sign}{right}" for sign in "+-*/^"]
    forms += [f"-{left}", f"({left})", f"abs({left})", f"cos({left})", f"({left} <= {right} < c)"]
    return draw.choice([*forms, f"({left} > a and not {right} > b or b in (1, -3))"])


def in_python(node):
    """Walks Python's own parse of the text, which has a mathematician's precedence too."""
    kind = type(node).__name__
    if kind == "Constant":
        return node.value
    if kind == "Name":
        return (ROW | {"pi": math.pi})[node.id]
    if kind == "Tuple":
        return [*map(in_python, node.elts)]
    if kind == "Call":
        return {"abs": abs, "cos": math.cos}[node.func.id](in_python(node.args[0]))
    if kind == "BoolOp":
        return (all if isinstance(node.op, ast.And) else any)([*map(in_python, node.values)])
    if kind == "UnaryOp":
        return OPERATIONS[type(node.op)](in_python(node.operand))
    if kind == "BinOp":
        return OPERATIONS[type(node.op)](in_python(node.left), in_python(node.right))
    sides = [*map(in_python, [node.left, *node.comparators])]
    return all(OPERATIONS[type(op)](*sides[at : at + 2]) for at, op in enumerate(node.ops))


OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.In: lambda value, choices: value in choices,
}


def test_random_expressions_agree_with_python_and_parse_back():
    draw, compared = random.Random(0), 0
    for text in (random_text(draw, 5) for _ in range(600)):
        tree = parse_expression(text, ROW.__contains__)
        assert parse_expression(str(tree)) == tree, text
        try:
            expected = float(in_python(ast.parse(text.replace("^", "**"), mode="eval").body))
        except (ArithmeticError, ValueError):
            continue
        with np.errstate(all="ignore"):
            found = float(tree.evaluate(lambda column: ROW[column.name]))
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-12), text
        compared += 1
    assert compared > 400


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('day >= "2024-07-01"', [0, 1, 1]),
        ("year(day)*100 + month(day)", [196912, 202407, 202412]),
        ("weekday(day)", [3, 1, 7]),
        ("hour(day)", [23, 7, 0]),
        ("x > 0 and log(x) > 0", [0, 0, 1]),
        ("1/(1/x)", [np.nan, 1, 2]),
        ("x*5%", [0, 0.05, 0.1]),
    ],
)
def test_dates_and_undefined_values(text, expected):
    days = [-1 / 24, 19905 + 7 / 24, 20086]  # Wed 1969-12-31, Mon 2024-07-01, Sun 2024-12-29
    columns = {"day": days, "x": [0, 1, 2]}
    tree = parse_expression(text, columns.__contains__)
    assert parse_expression(str(tree)) == tree
    with np.errstate(all="ignore"):
        assert_allclose(tree.evaluate(lambda column: columns[column.name]), expected)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("J-D/J", "`J-D`/`J`"),
        ("log(Price (USD))", "log(`Price (USD)`)"),
        ("x °C^-1", "`x °C`^-1"),
        ("log(2019)", "log(`2019`)"),
        ("(`2019`-2019.0)", "`2019`-2019"),
        ("J:D:x °C", "`J` `D` `x °C`"),
        ("in and out/not sure", "`in and out`/`not sure`"),
        ("a`b", "`a``b`"),
    ],
)
def test_the_longest_name_is_the_operand(text, canonical):
    header = {
        "J",
        "D",
        "J-D",
        "J:D",
        "Price (USD)",
        "x °C",
        "2019",
        "in and out",
        "not sure",
        "a`b",
    }
    [term] = parse_terms(text, header.__contains__)
    assert " ".join(str(factor.value) for factor in term) == canonical
    assert all(parse_expression(str(factor.value)) == factor.value for factor in term)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a/2019", "`2019` for the column"),
        ("log(a))", "character 7"),
        ("a-1", "--no-intercept"),
        ("2*a", "crosses"),
        ("a" + " " * 200_000, "longer than"),
        ("(" * 500 + "a" + ")" * 500, "nested"),
        ("/".join("a" * 500), "at most 100"),
    ],
    ids=lambda text: text[:12],
)
def test_refusals(text, words):
    with pytest.raises(UsageError, match=words):
        parse_terms(text, {"a", "2019"}.__contains__)


def test_both_readings_of_a_bare_plus_work_as_printed():
    with pytest.raises(UsageError) as error:
        fit(FRAME, "y", "a + b")
    ways = [shlex.split(piece)[0] for piece in str(error.value).split("--x ")[1:]]
    terms = [fit(FRAME, "y", x).coefficients.term.tolist()[1:] for x in ways]
    assert terms == [["a", "b"], ["(a+b)"]]


@pytest.mark.parametrize("x", ["sepal-length", "sepal_lenght/petal_length", "log(sepal_lengt)"])
def test_a_misspelt_name_gets_the_nearest(iris, x):
    with pytest.raises(DataError, match="Did you mean 'sepal_length'"):
        fit(iris, "petal_width", x)


def test_a_calendar_function_needs_dates():
    with pytest.raises(DataError, match="column of dates"):
        fit(FRAME, "y", "month(a)")


def test_names_are_offered_to_find_the_header():
    names = possible_names("log(J-D),students/teachers/100")
    assert names >= {"J-D", "students", "teachers"} and "100" not in names


@pytest.mark.parametrize(
    ("y", "values", "undo"),
    [
        ("log(y/b)", np.log(FRAME.y / FRAME.b), np.exp),
        ("y*b/1000", FRAME.y * FRAME.b / 1000, np.array),
        ("sqrt(y^2+b^2)", np.hypot(FRAME.y, FRAME.b), np.array),
    ],
    ids=["log", "arithmetic", "distance"],
)
def test_arithmetic_is_fitted_saved_and_predicted(tmp_path, y, values, undo):
    result = fit(FRAME, y, "poly(a / b,2)", weights="1/(a+b)")
    assert result.coefficients.term.tolist()[1:] == ["a/b", "(a/b)^2"]
    result.save(tmp_path / "m.json")
    x = FRAME.a / FRAME.b
    peer = np.polyfit(x, values, 2, w=(FRAME.a + FRAME.b) ** -0.5)
    found = load(tmp_path / "m.json").predict(FRAME[["a", "b"]]).prediction
    assert_allclose(found, undo(np.polyval(peer, x)), rtol=1e-9)


def test_a_division_by_zero_names_its_line(linreg):
    rows = "a,b,y\n1,2,3\n4,0,5\n2,2,1\n"
    run = linreg("fit", "-", "--y", "y", "--x", "a/b", stdin=rows, code=3)
    assert "line 3, columns 'a' and 'b': at 4 and 0" in run.err


@pytest.mark.parametrize(
    ("check", "code"),
    [
        ("abs(coef(log(x))*10 - 20) < 1 and rows in (4, 5)", 0),
        ("r2 < 0 or not rmse < 1", 1),
        ("r2 > 0 or val_r2 > 0", 1),
        ("r2/0 > 0", 1),
        ("r2 > 2 or rmse", 2),
    ],
)
def test_arithmetic_in_a_check(linreg, check, code):
    rows = "x,y\n1,0\n2,1.4\n4,2.8\n8,4.1\n"  # y is near 2 log(x)
    run = linreg(
        "check", "-", "--y", "y", "--x", "log(x)", "--assert", check, stdin=rows, code=None
    )
    assert run.code == code


def test_hypotheses_take_coefficients_as_raw_text():
    first, second = QuantityParser("coef(g[a), b]) = coef(x^2), 2*coef(z) = 1").equations()
    assert first.operands == (Quantity("coef", "g[a), b]"), Quantity("coef", "x^2"))
    assert str(second) == "2*coef(z)==1"
