"""A wide model finds the leverage of few rows, and reports what it would with that of all."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from linreg_cli import fit
from linreg_cli.residual_pass import residuals, sample, screening, whitened

ROWS, COLUMNS = 3000, 12


@pytest.fixture(autouse=True)
def evaluated(monkeypatch):
    """How many rows had their leverage found, in a model that counts as wide and large."""
    monkeypatch.setattr(residuals, "WIDE", 4)
    monkeypatch.setattr(sample, "MOST_ROWS", 200)
    counts, original = [], whitened.Factored.squared_lengths

    def counted(self):
        counts.append(self.segments.rows)
        return original(self)

    monkeypatch.setattr(whitened.Factored, "squared_lengths", counted)
    return counts


def table(seed=0):
    random = np.random.default_rng(seed)
    x = random.standard_t(8, (ROWS, COLUMNS)) * np.logspace(-3, 3, COLUMNS)
    x[:, 1] += 2 * x[:, 0]
    frame = pd.DataFrame(x).add_prefix("x")
    return frame.assign(y=frame.x6 + random.normal(size=ROWS))


@given(st.integers(0, 2**32), st.integers(1, 8))
def test_no_leverage_passes_its_ceiling(seed, columns):
    random = np.random.default_rng(seed)
    mixing = np.eye(columns) + random.normal(0, 0.1, (columns, columns))
    x = random.normal(size=(200, columns)) @ mixing * 10.0 ** random.integers(-3, 3, columns)
    reach = screening.reach_of(np.linalg.inv(x.T @ x), vif=np.ones(columns))
    assert (x**2 @ reach >= np.square(np.linalg.qr(x)[0]).sum(axis=1)).all()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_largest_cook_distance(seed, weighted, evaluated):
    frame = table(seed)
    x = sm.add_constant(frame.drop(columns="y"))
    w = pd.Series(np.random.default_rng(9).uniform(0.1, 30, ROWS) if weighted else np.ones(ROWS))
    ours = fit(frame.assign(w=w), y="y", x=[*x][1:], weights="w" if weighted else None)
    theirs = sm.OLS(frame.y * w**0.5, x.mul(w**0.5, axis=0)).fit().get_influence()
    assert ours.diagnostics["max_cook"] == pytest.approx(theirs.cooks_distance[0].max(), rel=1e-9)
    assert 0 < sum(evaluated) < ROWS / 2


@pytest.mark.parametrize(
    "spoil",
    [{"y": 500}, {"x6": 90}, {"x3": 9999, "y": 40}, {"lone": 1}],
    ids=["wild", "far", "both", "full leverage"],
)
def test_findings_are_those_without_screening(spoil, evaluated, monkeypatch):
    frame = table()
    for column, value in spoil.items():
        frame.loc[1234, column] = value
    frame = frame.fillna(0)
    screened = fit(frame, y="y")
    messages, cook = [each.message for each in screened.findings], screened.diagnostics["max_cook"]
    assert evaluated
    monkeypatch.setattr(residuals, "WIDE", np.inf)
    plain = fit(frame, y="y")
    assert messages == [each.message for each in plain.findings]
    if "lone" in spoil:
        assert cook is plain.diagnostics["max_cook"] is None
    else:
        assert "influential" in [each.code for each in plain.findings]
        assert cook == pytest.approx(plain.diagnostics["max_cook"], rel=1e-7)


@pytest.mark.parametrize("huge", ["x3", "copy"], ids=["fitted", "aliased"])
def test_a_wild_row_is_found_beside_a_column_whose_square_overflows(huge):
    frame = table()
    frame.loc[1234, "y"] = 500
    found = fit(frame.assign(**{huge: frame.x3 * 2.0**600}), y="y").findings
    assert any(each.code == "influential" and "Row 1234" in each.message for each in found)


def test_alike_columns_are_not_screened(evaluated):
    frame = table()
    assert fit(frame.assign(x5=frame.x5 + 30 * frame.x6), y="y").diagnostics["max_cook"] > 0
    assert not evaluated
