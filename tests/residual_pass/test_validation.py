"""Holdout, folds and leave-one-out against refitting by brute force."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from linreg_cli import UsageError, fit
from linreg_cli.encoding.folds import fold_of, is_held_out

RNG, ROWS = np.random.default_rng(0), 90
FRAME = pd.DataFrame(
    {
        "x": RNG.normal(5, 2, ROWS),
        "w": RNG.uniform(0.5, 3, ROWS),
        "a": RNG.choice([*"pq"], ROWS),
        "g": RNG.choice([*"GH"], ROWS),
    }
).assign(y=lambda d: 2 + d.x + (d.a == "q") + RNG.normal(size=ROWS))
METHODS = [{"holdout": 0.3}, {"cv": 4}, {"cv": "loo"}]


def splits(frame, method, seed):
    """For each refit, which rows it is tested on. The index is a row's position in the data."""
    positions = frame.index.to_numpy()
    if "holdout" in method:
        return [is_held_out(positions, method["holdout"], seed)]
    folds = positions if method["cv"] == "loo" else fold_of(positions, method["cv"], seed)
    return [folds == fold for fold in np.unique(folds)]


def brute_force(frame, tests, weighted):
    x, y = np.c_[np.ones(len(frame)), frame.x, frame.a == "q"], frame.y.to_numpy()
    weights = frame.w.to_numpy() if weighted else np.ones(len(frame))
    errors, tested = np.zeros(len(frame)), np.any(tests, axis=0)
    for test in tests:
        root = np.sqrt(weights) * ~test
        errors[test] = (y - x @ np.linalg.lstsq(x * root[:, None], y * root)[0])[test]

    def mean(values):
        return np.average(values, weights=weights * tested)

    mse = mean(errors**2)
    figures = {"mse": mse, "rmse": mse**0.5, "mae": mean(np.abs(errors))}
    return {"rows": tested.sum(), "r2": 1 - mse / mean((y - mean(y)) ** 2), **figures}


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"weights": "w", "by": "g"}], ids=str)
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_against_refitting(method, options, write, small_blocks):
    frame = FRAME.assign(x=FRAME.x.mask(FRAME.index % 20 == 3))  # a gap keeps its position
    files = [write(frame[at : at + 47].to_csv(index=False), f"{at}.csv") for at in (0, 47)]
    found = fit(files, "y", "x,a", seed=7, **method, **options).to_dict()
    frames = [each for _, each in frame.dropna().groupby("g")]
    for each, rows in zip(
        found.get("groups", [found]), frames if "by" in options else [frame.dropna()], strict=True
    ):
        expected = brute_force(rows, splits(rows, method, 7), "weights" in options)
        assert {name: each["validation"][name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_only_a_holdout_changes_the_fit(method):
    rows = FRAME[~splits(FRAME, method, 0)[0]] if "holdout" in method else FRAME
    result = fit(FRAME, "y", "x", **method)
    assert (result.rows.used, result.rows.dropped) == (len(rows), 0)
    assert_allclose(result.coefficients.estimate[::-1], np.polyfit(rows.x, rows.y, 1))


@given(st.integers(2, 40), st.integers(100, 999), st.integers(0, 2**60))
def test_folds_are_near_equal_and_follow_the_seed(folds, rows, seed):
    dealt = fold_of(np.arange(rows), folds, seed)
    assert np.ptp(np.bincount(dealt, minlength=folds)) <= 1
    assert (dealt[50:] == fold_of(np.arange(50, rows), folds, seed)).all()
    assert any((dealt != fold_of(np.arange(rows), folds, seed + n)).any() for n in (1, 2, 3))


@given(st.floats(0.01, 0.99), st.integers(100, 999), st.integers(0, 2**60))
def test_a_holdout_is_its_share_of_the_rows(share, rows, seed):
    assert abs(is_held_out(np.arange(rows), share, seed).sum() - share * rows) < 1.01


@pytest.mark.parametrize("period", [2, 4])
def test_periodic_rows_do_not_line_up_with_the_split(period):
    positions = np.arange(4000)
    for tested in (fold_of(positions, 4, 0) == 0, is_held_out(positions, 0.25, 0)):
        assert tested[::period].mean() == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("cv", [5, "loo"])
def test_a_level_with_one_row_is_skipped_and_counted(cv):
    result = fit(FRAME.assign(a=["lone", *FRAME.a[1:]]), "y", "x,a", cv=cv)
    assert (result.validation["rows"], result.validation["skipped"]) == (ROWS - 1, 1)
    assert "1 row" in result.warnings[0]


@pytest.mark.parametrize("unit", [1e200, 1e-200])
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_extreme_targets(method, unit):
    expected = brute_force(FRAME, splits(FRAME, method, 0), False)
    found = fit(FRAME.assign(y=FRAME.y * unit), "y", "x,a", **method).validation
    assert [found["r2"], found["rmse"] / unit] == pytest.approx([expected["r2"], expected["rmse"]])


def test_folds_that_diverge_give_no_figures_from_the_others():
    x = np.c_[np.ones(ROWS), FRAME.x]
    rate = 0.999 * 2 / np.linalg.eigvalsh(x.T @ x / ROWS)[-1]
    result = fit(FRAME, "y", "x", cv=5, learning_rate=rate, epochs=50)  # stable only on all rows
    assert result.validation["r2"] is None
    assert "diverges in a fold" in " ".join(result.warnings)


@pytest.mark.parametrize(
    "options", [{"cv": 1}, {"cv": "many"}, {"holdout": 1}, {"holdout": 0.2, "cv": 3}], ids=str
)
def test_bad_options(options):
    with pytest.raises(UsageError):
        fit(FRAME, "y", "x", **options)
