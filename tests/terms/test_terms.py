"""The term language, and the columns that terms give."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from linreg_cli import DataError, UsageError, fit
from linreg_cli.terms.parser import parse_expression
from linreg_cli.terms.syntax import parse_terms, parse_value
from linreg_cli.terms.tree import Arithmetic, Call, Column, Number

FUNCTIONS = ("log", "log2", "log10", "log1p", "sqrt", "exp", "abs", "sin", "cos")

ROW = np.arange(1, 37)
FRAME = pd.DataFrame(
    {
        "x": ROW * 7 % 11 + 1,
        "z": ROW * 5 % 13 / 2,
        "a": np.array([*"abc"])[ROW % 3],
        "b": np.array([*"pq"])[ROW // 3 % 2],
        "c": np.array([*"uvw"])[ROW // 6 % 3],
    }
).assign(y=lambda d: 3 + d.x**2 / 4 - d.z + ROW**2 % 17)

names = st.text("ab é,:*^()+=1", min_size=1, max_size=6).filter(lambda name: name == name.strip())


def terms_of(x, frame=FRAME, **options):
    return fit(frame, "y", x, **options).coefficients.term.tolist()


@st.composite
def values(draw):
    """A value as it is typed, and what that means."""
    column, steps = draw(names), draw(st.lists(st.sampled_from(FUNCTIONS), max_size=3))
    text, space = f"`{column}`", draw(st.sampled_from(["", " "]))
    value = Column(column)
    for step in steps:
        text, value = f"{step}({space}{text}{space})", Call(step, value)
    if power := draw(st.sampled_from([0, -1.0, 0.5])):
        text, value = f"{text}{space}^{space}{power}", Arithmetic("^", value, Number(power))
    return text, value


@given(st.lists(st.lists(values(), min_size=1, max_size=3), min_size=1, max_size=3))
def test_written_terms_parse_back(terms):
    text = ", ".join(":".join(typed for typed, _ in term) for term in terms)
    parsed = [[factor.value for factor in term] for term in parse_terms(text, lambda _: False)]
    assert parsed == [[value for _, value in term] for term in terms]


@given(names)
def test_a_columns_exact_name_needs_no_quotes(name):
    [[factor]] = parse_terms(name, name.__eq__)
    assert factor.value == parse_value(name, name.__eq__)[0] == Column(name)


@given(st.lists(st.sampled_from([*"x,:*^()` -2.", "log(", "poly(", "cat(", "base="]), max_size=12))
def test_any_text_is_refused_at_a_place_or_gives_terms_that_parse_back(pieces):
    try:
        terms = parse_terms("".join(pieces), "x".__eq__)
    except UsageError as error:
        assert re.match(r"Cannot read the term .* at (character \d+|its end)", str(error))
        return
    values = [factor.value for term in terms for factor in term]
    assert values and all(value.columns() for value in values)
    assert [parse_expression(str(value)) for value in values] == values


@pytest.mark.parametrize(
    "term",
    [
        *("log(x", "x,,z", "x**2", "x^", "x^0", "x^51", "x+z", "tan(x)", "`x", "y", "y:x"),
        *("poly(x)", "poly(x,0)", "poly(x,1.5)", "log(x,z)", "cat(x,3)", "cat(a,b)"),
    ],
)
def test_bad_terms(term):
    with pytest.raises(UsageError):
        terms_of(term)


@pytest.mark.parametrize(
    ("term", "column"),
    [
        *((f"{name}(x)", getattr(np, name)(FRAME.x)) for name in FUNCTIONS),
        ("x^3", FRAME.x**3),
        ("x^-1", 1 / FRAME.x),
        ("x^1.5", FRAME.x**1.5),
        ("log(x)^2", np.log(FRAME.x) ** 2),
        ("sqrt(log1p(x^2))", np.sqrt(np.log1p(FRAME.x**2))),
        ("log(x):z^2", np.log(FRAME.x) * FRAME.z**2),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_term_is_named_as_typed_and_holds_its_values(term, column):
    table = fit(FRAME, "y", term).coefficients
    assert table.term.tolist() == ["(intercept)", term]
    assert_allclose(table.estimate, np.polyfit(column, FRAME.y, 1)[::-1], rtol=1e-9)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ("poly(x,3),x^2,x", "x x^2 x^3"),
        ("x*z*b", "x z b[q] x:z x:b[q] z:b[q] x:z:b[q]"),
        ("x:z,z:x,x", "x x:z"),
        ("cat(a,base=b)", "a[a] a[c]"),
        ("a:x", "a[a]:x a[b]:x a[c]:x"),
        ("a,a:b", "a[b] a[c] a[a]:b[q] a[b]:b[q] a[c]:b[q]"),
    ],
)
def test_names_and_order(x, expected):
    assert terms_of(x) == ["(intercept)", *expected.split()]


@pytest.mark.parametrize(
    ("x", "with_intercept", "without"),
    [  # R's lm: length(coef(m)), m$rank, deviance(m)
        ("a,b", (4, 4, 3854.159722), (4, 4, 3854.159722)),
        ("a:b", (7, 6, 3705.96875), (6, 6, 3705.96875)),
        ("a:x", (4, 4, 1393.394288), (3, 3, 1449.479915)),
        ("x,a:x", (4, 4, 1393.394288), (4, 3, 1449.479915)),
        ("a,a:x", (6, 6, 1360.265904), (6, 6, 1360.265904)),
        ("a:x,b", (5, 5, 1352.563781), (5, 5, 1352.563781)),
        ("a:x,b:x", (5, 5, 1371.610783), (4, 4, 1432.881013)),
        ("a:b,a:c", (13, 12, 2916), (12, 12, 2916)),
        ("x:a,z:a,a:b", (10, 10, 799.2371874), (9, 9, 1087.19859)),
        ("a*b*c", (18, 18, 2332.90625), (18, 18, 2332.90625)),
        ("a,b,a:b:c", (22, 18, 2332.90625), (22, 18, 2332.90625)),
    ],
)
def test_levels_are_kept_as_r_keeps_them(x, with_intercept, without):
    for no_intercept, expected in enumerate([with_intercept, without]):
        result = fit(FRAME, "y", x, no_intercept=bool(no_intercept))
        estimates = result.coefficients.estimate
        found = len(estimates), estimates.count(), 36 * result.metrics["mse"]
        assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("cells", "after_the_base"),
    [
        (["10", "9", "-1.5"], ["9", "10"]),
        (["1", "1.0", "2"], ["2"]),
        (["b", "C", "a"], ["b", "C"]),
        (["\xe9", " e\u0301 ", "a"], ["\xe9"]),
    ],
)
def test_levels_are_normalised_and_sorted(cells, after_the_base):
    assert terms_of("cat(g)", FRAME.assign(g=cells * 12))[1:] == [f"g[{n}]" for n in after_the_base]


def test_an_empty_cell_and_a_lone_level_have_no_estimate():
    frame = FRAME[(FRAME.a != "c") | (FRAME.b != "q")].assign(g="only")
    table = fit(frame, "y", "a*b,g").coefficients
    assert table.term[table.estimate.isna()].tolist() == ["g[only]", "a[c]:b[q]"]


@pytest.mark.parametrize(("x", "words"), [("cat(a,base=d)", "no level 'd'"), ("log(a)", "text")])
def test_terms_that_the_data_cannot_give(x, words):
    with pytest.raises(DataError, match=words):
        terms_of(x)
