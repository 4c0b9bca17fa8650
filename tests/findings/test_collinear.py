import numpy as np
import pandas as pd
import pytest

from linreg_cli import fit


def near_copies(rows=200, noise=1, seed=0):
    """The correlation of a and b is 0.985."""
    a, apart, c, e = np.random.default_rng(seed).normal(size=(4, rows))
    b = 0.985 * a + np.sqrt(1 - 0.985**2) * apart
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": a + b + c + noise * e})


def said(frame, **options):
    findings = fit(frame, y="y", **options).findings
    return next((each.message for each in findings if each.code == "collinear"), "")


def test_near_copies_are_named_together_and_none_is_to_be_dropped():
    assert all(said(near_copies(seed=seed)) for seed in range(20))
    message = said(near_copies())
    assert message.startswith("The effects of 'a' and 'b' (VIF")
    assert "--x" not in message


def test_separate_tangles_are_named_apart():
    other = near_copies(seed=1)
    message = said(near_copies().assign(d=other.a, e=other.b))
    assert "'a' and 'b' (" in message
    assert "nor can those of 'd' and 'e' (" in message


def test_precise_estimates_need_no_finding():
    assert not said(near_copies(noise=0.01))


@pytest.mark.parametrize(
    "typed",
    [
        lambda f: {"square": (f.a**2).round(1)},
        lambda f: {"square": f.a**2 / 100, "cube": f.a**3},
        lambda f: {"product": f.a * f.c},
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_typed_power_or_product_is_tangled_by_design(typed, order):
    frame = near_copies().drop(columns="b").assign(a=lambda f: 5 * f.a + 40, c=lambda f: f.c + 9)
    frame = frame.assign(**typed(frame))
    assert not said(frame.iloc[:, ::order])


def test_a_near_copy_still_counts_beside_a_typed_square():
    frame = near_copies().assign(square=lambda f: (f.c + 20) ** 2)
    assert said(frame).startswith("The effects of 'a' and 'b' (")
    assert "square" not in said(frame)


def test_fixed_effects_are_tangled_by_design():
    frame = near_copies().assign(state=np.arange(200) % 10)
    frame["tax"] = frame.state + 0.1 * frame.a
    assert not said(frame, x=["tax", "c", "cat(state)"])
    dummies = pd.get_dummies(frame.state, prefix="s", drop_first=True, dtype=int)
    assert not said(frame[["y", "tax", "c"]].join(dummies))


def test_comparisons_of_different_columns_are_different_columns():
    frame = near_copies(rows=400)
    frame["p"] = np.where(frame.a > 0, "yes", "no")
    frame["q"] = np.where((frame.a > 0) ^ (frame.index < 4), "yes", "no")
    assert """'p=="yes"' and 'q=="yes"' (VIF""" in said(frame, x='p=="yes",q=="yes",c')
