"""`compare`. Its F tests are those of R's car: see references/from_r.R."""

import io
import json

import pandas as pd
import pytest
from samples import FROM_R, SMALL, random_frame

from linreg_cli import DataError, UsageError, compare, fit, load

FRAME = SMALL.assign(a=[*"bca"] * 12)
ERRORS = {"classic": {}, "hc3": {"se": "hc3"}, "cluster": {"cluster": "firm"}}


@pytest.fixture
def saved(tmp_path):
    def saved(name, *model, **options):
        fit(*model, **options).save(path := tmp_path / f"{name}.json")
        return path

    return saved


@pytest.mark.parametrize("kind", ERRORS)
def test_nested_fits_are_tested_with_the_largers_errors(linreg, saved, kind):
    long = saved("long", FRAME, "y", "a,x,z", weights="w", **ERRORS[kind])
    short = saved("short", FRAME[::-1], "y", "x", weights="w")
    found = linreg("compare", long, short, "--format", "json").json
    f, p = map(pytest.approx, FROM_R["hypotheses"][kind]["nested"])
    assert found["nested"] == [
        {"smaller": "short", "larger": "long", "f": f, "df": 3, "p": p, "se": kind}
    ]
    assert found["models"][0] == load(long).to_dict() | {"name": "long"}
    assert found["warnings"] == []


def test_the_same_rows_are_known_in_any_order_and_blocks(write, small_blocks):
    frame = random_frame(4)
    first = write(frame.to_csv(index=False), "first.csv")
    second = write(frame.sample(frac=1, random_state=0).to_csv(index=False), "second.csv")
    short = fit(first, "log(z)", "x,a", weights="w")
    long = fit(second, "log(z)", "y,a*poly(x,2)", weights="w")
    assert [(each.smaller, each.df) for each in compare(short, long).nested] == [("(1)", 6)]


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ({"data": FRAME[1:]}, "rows differ"),
        ({"data": FRAME.assign(x=FRAME.x[::-1].to_numpy())}, "rows differ"),
        ({"data": FRAME.assign(y=FRAME.y + 1e-9)}, "rows differ"),
        ({"y": "log(y+9)"}, "targets differ"),
        ({"weights": "w"}, "weights differ"),
        ({"no_intercept": True}, "uncentred"),
    ],
)
def test_what_is_not_comparable_is_not_tested(other, said):
    found = compare(fit(FRAME, "y", "x"), fit(**{"data": FRAME, "y": "y", "x": "x,z,a"} | other))
    assert found.nested == []
    assert [said in each for each in found.warnings] == [True]


def test_other_terms_on_the_same_rows_get_no_test_and_no_warning():
    found = compare(fit(FRAME, "y", "x"), fit(FRAME, "y", "z,a"))
    assert (found.nested, found.warnings) == ([], [])


def test_an_aliased_column_adds_no_degree_of_freedom():
    frame = FRAME.assign(twice=FRAME.x * 2)
    short, long = fit(frame, "y", "x"), fit(frame, "y", "twice,x,z")
    (test,) = compare(short, long).nested
    assert (test.df, test.f) == (1, pytest.approx(long.coefficients.t[3] ** 2))


def test_a_fit_short_of_its_optimum_is_not_tested():
    found = compare(fit(FRAME, "y", "x", epochs=2, learning_rate=0.001), fit(FRAME, "y", "x,z"))
    assert [each.f for each in found.nested] == [None]
    assert "did not converge" in found.warnings[0]


@pytest.mark.parametrize("errors", [{}, {"se": "hc1"}])
def test_absorbed_effects_are_compared_as_their_dummies(saved, errors):
    frame, models = random_frame(5), [("x", []), ("x", ["firm"]), ("x,z,a", ["firm"])]
    absorbed = compare(
        [saved(f"m{at}", frame, "y", x, absorb=e, **errors) for at, (x, e) in enumerate(models)]
    )
    dummies = compare(
        [fit(frame, "y", [x, *(f"cat({n})" for n in e)], **errors) for x, e in models]
    )
    expected = [each.f for each in dummies.nested]
    if errors:  # the effects have no robust covariance
        expected[:2] = None, None
    assert [each.f for each in absorbed.nested] == [f and pytest.approx(f) for f in expected]
    assert [each.df for each in absorbed.nested] == [39, 42, 3]
    assert absorbed.warnings == []
    assert "Absorbed" in repr(absorbed)


def test_other_absorbed_effects_are_not_nested():
    frame = random_frame(5)
    assert not compare(
        fit(frame, "y", "x", absorb="a"), fit(frame, "y", "x,z", absorb="firm")
    ).nested


def test_format_1_opens_and_groups_are_refused(linreg, data):
    simple, terms, groups = (
        data / f"model-format-1-{n}.json" for n in ("simple", "terms", "groups")
    )
    assert "fit and --save it again" in linreg("compare", simple, terms).out
    assert "each group" in linreg("compare", simple, groups, code=2).err
    assert "twice" in linreg("compare", simple, simple, code=2).err


def test_users_text_stays_text(linreg, saved):
    frame = FRAME.assign(a=FRAME.a.map({"a": "0", "b": r"\input{x}_50%&", "c": "<b>|"}))
    models = saved("=1+1", frame, "y", "x"), saved("b_2", frame, "y", "x,a")
    latex = linreg("compare", *models, "--format", "latex").out
    assert r"a{[}\textbackslash{}input\{x\}\_50\%\&{]} &" in latex
    assert r"Term & =1+1 & b\_2 \\" in latex
    assert r"&lt;b>\|" in linreg("compare", *models, "--format", "markdown").out
    table = pd.read_csv(io.StringIO(linreg("compare", *models, "--format", "csv").out))
    assert list(table) == ["term", "statistic", "'=1+1", "b_2"]
    assert float(table.b_2[0]) == load(models[1]).coefficients.estimate[0]


def test_python_takes_names_and_paths(saved):
    found = compare({"short": saved("m", FRAME, "y", "x"), "long": fit(FRAME, "y", "x,z")})
    assert list(found.table)[2:] == ["short", "long"]
    assert "Nested fits" in repr(found)
    assert "tabular" in found.to_latex()
    with pytest.raises(UsageError, match="not DataFrame"):
        compare(FRAME)


def test_a_damaged_fingerprint_is_refused(saved, write):
    model = json.loads(saved("m", FRAME, "y", "x").read_text())
    model["nesting"]["fingerprint"].pop()
    with pytest.raises(DataError, match="nesting"):
        load(write(json.dumps(model), "damaged.json"))


def test_an_absorbed_column_must_put_the_same_rows_together(saved):
    frame = random_frame(5)
    short = saved("short", frame, "y", "x", absorb="firm", weights="w")
    renamed = frame.assign(firm=[f"new {each}" for each in frame.firm])[::-1]
    assert compare(short, fit(renamed, "y", "z,x", absorb="firm", weights="w")).nested
    shuffled = frame.assign(firm=frame.firm[::-1].to_numpy())
    found = compare(short, fit(shuffled, "y", "z,x", absorb="firm", weights="w"))
    assert found.nested == []
    assert "rows differ" in found.warnings[0]


def test_another_base_is_explained():
    found = compare(fit(FRAME, "y", "a"), fit(FRAME, "y", "cat(a,base=c),x"))
    assert found.nested == []
    assert ["same base=LEVEL" in each for each in found.notes] == [True]
    assert ["base of 'a' differs" in each for each in found.warnings] == [True]


def test_latex_names_the_symbols_that_pdflatex_lacks():
    frame = FRAME.assign(a=FRAME.a.map({"a": "age", "b": "age≥5", "c": "Δμ"}))
    latex = compare(fit(frame, "y", "a")).to_latex()
    assert latex.isascii()
    assert r"a{[}age$\geq$5{]} &" in latex
