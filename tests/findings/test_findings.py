import shlex

import numpy as np
import pandas as pd
import pytest

from linreg_cli import fit


def codes(frame, **options):
    return [finding.code for finding in fit(frame, y="y", **options).findings]


def message(frame, code, **options):
    return next(f.message for f in fit(frame, y="y", **options).findings if f.code == code)


def sound(rows=200, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": np.sort(random.uniform(1, 10, rows)), "z": random.normal(size=rows)})
    return frame.assign(y=frame.x + frame.z + random.normal(size=rows))


def noise(frame, seed=99):
    return np.random.default_rng(seed).normal(size=len(frame))


FAULTS = {
    "curvature": lambda f, e: f.assign(y=f.y + 0.08 * (f.x - 5) ** 2),
    "collinear": lambda f, e: f.assign(twin=f.x + 0.3 * e),
    "influential": lambda f, e: f.assign(y=f.y + 25 * (f.index == 190)),
    "unequal_variance": lambda f, e: f.assign(y=f.x + f.x * e),
    "autocorrelated": lambda f, e: f.assign(y=f.x + np.convolve(e, [1, 0.7, 0.4], "same")),
    "sentinel": lambda f, e: f.assign(z=f.z.mask(f.index % 20 == 3, -999)),
}


@pytest.mark.parametrize(
    ("number", "expected"),
    [(1, []), (2, ["curvature"]), (3, ["influential"]), (4, ["influential"])],
)
def test_anscombe(data, number, expected):
    assert codes(data / f"anscombe-{number}.csv") == expected


@pytest.mark.parametrize("code", ["curvature", "unequal_variance", "autocorrelated", "sentinel"])
def test_the_advice_cures_the_finding(linreg, write, code):
    frame = FAULTS[code](sound(), noise(sound()))
    command = [
        "fit",
        write(frame.to_csv(index=False)),
        "--y",
        "y",
        "--x",
        "x,z",
        "--format",
        "json",
    ]
    said = next(f["message"] for f in linreg(*command).json["findings"] if f["code"] == code)
    advice = shlex.split(said[said.index(" --") :])[:2]
    assert code not in [f["code"] for f in linreg(*command, *advice).json["findings"]]


def test_one_bad_row_gets_no_cure_for_what_it_caused():
    frame = sound()
    frame.loc[199, "y"] += 60
    result = fit(frame, y="y")
    assert result.diagnostics["reset_p"] < 1e-5
    assert [finding.code for finding in result.findings] == ["influential"]


def test_a_real_curve_outlasts_a_bad_row():
    frame = sound()
    frame["y"] += frame.x**2 + 200 * (frame.index == 199)
    assert codes(frame)[:2] == ["influential", "curvature"]


def test_own_powers_levels_and_interactions_are_not_collinear():
    frame = sound().assign(x=lambda f: f.x + 2000, g=list("abcd") * 50)
    result = fit(frame, y="y", x=["poly(x,2)", "x*z", "x*g"])
    assert result.coefficients.vif.max() > 1e4
    assert "collinear" not in [finding.code for finding in result.findings]


@pytest.mark.parametrize("values", [[0] * 19 + [1], [1, 2, 3, 4, 5], [0, 999], [1, 2, 4, 8, 16]])
def test_discrete_columns_hold_no_sentinel(values):
    assert "sentinel" not in codes(sound().assign(z=np.resize(values, 200)))


def test_an_exact_line_in_floats_has_no_findings():
    frame = sound()
    assert codes(frame.assign(y=0.1 * frame.x + frame.z / 3)) == []


def test_each_group_has_its_own_findings():
    straight, bent = sound(), FAULTS["curvature"](sound(seed=1), None)
    groups = fit(pd.concat([straight.assign(g="a"), bent.assign(g="b")]), y="y", by="g").groups
    assert groups["a"].findings == []
    assert groups["b"].findings[0].code == "curvature"


def test_two_codes_for_gaps_are_both_named():
    frame = sound()
    frame.loc[[5, 50, 90], "z"], frame.loc[[7, 70, 110], "z"] = -999, -888
    said = [f.message for f in fit(frame, y="y").findings if f.code == "sentinel"]
    assert sorted(each.rpartition("--na ")[2].split()[0] for each in said) == ["-888", "-999"]


def test_a_price_in_a_long_tail_is_no_sentinel():
    frame = sound(8000)
    prices = np.round(np.exp(1.5 * noise(frame) + 4), -1) + 9
    assert (prices == 999).sum() >= 2
    assert "sentinel" not in codes(frame.assign(z=prices))
