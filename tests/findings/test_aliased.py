import numpy as np
import pandas as pd
import pytest

from linreg_cli import fit


@pytest.fixture
def frame():
    a, b, y = np.random.default_rng(0).integers(0, 100, (3, 60))
    return pd.DataFrame({"a": a, "b": b, "c": a + b, "y": y, "g": [*"pqr" * 20]})


def said(result):
    return next(each.message for each in result.findings if each.code == "aliased")


def test_a_whole_term_can_be_left_out(frame):
    result = fit(frame, y="y", x=["a", "b", "c"])
    assert said(result).endswith(
        "counted in a and b. The fit is the same with an --x that leaves out c."
    )
    assert fit(frame, y="y", x=["a", "b"]).metrics == pytest.approx(result.metrics)


def test_a_copied_category_is_named_by_its_term(frame):
    assert said(fit(frame.assign(h=frame.g), y="y", x=["g", "h"])).endswith("leaves out h.")


def test_a_level_cannot_be_left_out(frame):
    message = said(
        fit(frame.assign(area=frame.g.map({"p": 1, "q": 2, "r": 5})), y="y", x=["area", "g"])
    )
    assert "is counted in area and g[q]" in message
    assert "--x" not in message


def test_a_term_that_another_group_needs_stays(frame):
    frame["b"] = frame.b.mask(frame.g == "p", 7)
    assert "--x" not in said(fit(frame, y="y", x=["a", "b"], by="g").groups["p"])
