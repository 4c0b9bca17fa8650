import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from following_advice import choices, findings, following, line, said

from linreg_cli import fit

SHAPES = {
    "square": (lambda f, e: f.y + f.z**2 + e, "poly(z,2)"),
    "cube": (lambda f, e: f.y + 0.05 * (f.x - 5.5) ** 3 + e, "poly(x,3)"),
    "log": (lambda f, e: 30 * np.log(f.x) + e / 3, "log(x)"),
    "product": (lambda f, e: f.y + f.x * f.z + e, "x*z"),
    "growth": (lambda f, e: np.exp(f.y / 2 + e / 10), "log(y)"),
    "two squares": (lambda f, e: f.z**2 + 0.2 * f.x**2 + e, "poly(x,2)"),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("given", [[], ["--x", "x,z"]])
def test_the_advice_names_the_term_and_clears_the_finding(linreg, write, shape, seed, given):
    (frame, e), (target, term) = line(seed=seed), SHAPES[shape]
    command = ["fit", write(frame.assign(y=target(frame, e)).to_csv(index=False)), "--y", "y"]
    message = findings(linreg, *command, *given)["curvature"]
    assert term in message
    for choice in choices(message):
        after = linreg(*following([*command, *given], choice), "--format", "json")
        assert {"x", "z"} <= after.estimates.keys()
        assert not {"curvature", "aliased"} & {f["code"] for f in after.json["findings"]}


@pytest.mark.parametrize("name", ["dose (mg)", "a, b", "a:b", "two words", "km/h", "J-D", "2020"])
def test_advice_runs_whatever_the_name(linreg, write, name):
    frame, e = line()
    frame = frame.assign(y=frame.y + frame.z**2 + e).rename(columns={"z": name})
    command = ["fit", write(frame.to_csv(index=False)), "--y", "y"]
    (choice,) = choices(findings(linreg, *command)["curvature"])
    assert "curvature" not in findings(linreg, *command, *choice)


def test_its_size_is_what_the_square_explains():
    frame, e = line()
    frame["y"] += frame.z**2 + e
    before, after = (smf.ols(f"y ~ x + z {more}", frame).fit().ssr for more in ("", "+ I(z**2)"))
    assert f"explain {1 - after / before:.0%} " in said(frame, "curvature")


def test_a_typed_square_is_not_advised_again():
    frame, e = line()
    message = said(frame.assign(y=frame.z**3 + e, zsq=frame.z**2), "curvature")
    assert "'z^3'" in message
    assert "poly(z," not in message


def test_no_log_of_a_date_or_of_a_log():
    frame, e = line()
    frame["y"] = 30 * np.log(frame.x) + e / 3
    dated = frame.assign(x=pd.to_datetime((frame.x * 1000).round(), unit="D"))
    assert "log(" not in said(dated, "curvature", x=["x"])
    assert "log(log" not in said(frame.assign(x=np.exp(frame.x)), "curvature", x=["log(x)"])
    assert "log(log" not in said(frame.rename(columns={"x": "log_x"}), "curvature")


def test_it_says_when_nothing_clears_it():
    frame, e = line(2000)
    frame = frame.assign(y=1 / (frame.x - 0.99) ** 0.5 + e / 1000 - 1).sample(
        frac=1, random_state=0
    )
    assert "No power, log or interaction that was tried" in said(frame, "curvature")


def test_a_clear_but_tiny_curve_is_no_finding():
    frame, e = line(200_000)
    result = fit(frame.assign(y=frame.y + 0.01 * frame.x**2 + e), y="y")
    assert result.diagnostics["reset_p"] < 1e-20
    assert result.findings == []


def test_the_sample_of_a_large_file_shows_a_curve_but_no_wandering():
    frame, e = line(100_000)
    assert "poly(x,2)" in said(frame.assign(y=frame.y + 0.05 * frame.x**2 + e), "curvature")
    assert said(frame.assign(y=frame.y + e.cumsum()), "curvature") is None


def test_groups_with_thin_samples_are_judged_on_all_rows():
    frame, e = line(200_000)
    frame["g"] = frame.index % 400
    frame["y"] += e + 0.1 * frame.x**2 * (frame.g < 20)
    groups = fit(frame, y="y", by="g").groups
    bent = {int(g) for g, each in groups.items() if "curvature" in [f.code for f in each.findings]}
    assert len(bent & set(range(20))) >= 19
    assert len(bent) <= 22


def test_a_product_is_found_beside_hundreds_of_levels():
    random = np.random.default_rng(0)
    x, z, e = random.normal(size=(3, 2100))
    store = [f"s{at % 510}" for at in range(2100)]
    frame = pd.DataFrame({"x": x, "z": z, "store": store, "y": x + 0.4 * x * z + e})
    assert "x*z" in said(frame, "curvature", x="x,z,store")
