"""A small frame's residual pass waits until it is needed, and no caller can tell."""

import copy
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from linreg_cli import DataError, NoFitError, fit
from linreg_cli.api import fitting
from linreg_cli.jobs import fit as fit_job


def numbers():
    """A line with one wild row, in an array that the caller keeps."""
    random = np.random.default_rng(0)
    x = random.normal(size=60)
    table = np.column_stack([x, 1 + 2 * x + random.normal(size=60), np.arange(60) % 3])
    table[7, :2] = 4, -40
    return table


def frame_of(table):
    frame = pd.DataFrame(table, columns=["x", "y", "g"], copy=False)
    frame["name"] = [f"town {at}" for at in range(60)]
    return frame


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"by": "g"},
        {"cv": 3},
        {"holdout": 0.3},
        {"loss": "huber"},
        {"lasso": "auto"},
        {"se": "hc3"},
        {"absorb": "g"},
        {"where": "g > 0", "weights": "g", "test": "coef(x) = 2", "anova": True},
        {"learning_rate": 0.01, "epochs": 5},
    ],
    ids=str,
)
def test_a_result_is_that_of_the_frame_as_it_was(options, monkeypatch):
    table = numbers()
    frame = frame_of(table)
    late = fit(frame, "y", "x", **options)
    table[:] = 0
    frame.loc[7, "name"] = "elsewhere"
    copies = [pickle.loads(pickle.dumps(late)), copy.deepcopy(late)]

    monkeypatch.setattr(fitting, "MOST_COPIED_CELLS", 0)
    at_once = fit(frame_of(numbers()), "y", "x", **options)
    for result in (*copies, late):
        pd.testing.assert_frame_equal(result.coefficients, at_once.coefficients, check_exact=True)
        assert result.to_dict() == at_once.to_dict()


def test_a_row_keeps_the_label_that_it_had():
    frame = frame_of(numbers())
    frame["name"] = [[name] for name in frame["name"]]
    result = fit(frame, "y", "x")
    frame.at[7, "name"].clear()
    assert "town 7" in result.findings[0].message


def test_an_arrow_column_may_lie_in_an_array_that_the_caller_changes():
    frame = frame_of(numbers())
    expected, target = fit(frame, "y", "x").metrics, frame["y"].to_numpy(copy=True)
    frame["y"] = pd.arrays.ArrowExtensionArray(pa.array(target))
    result = fit(frame, "y", "x")
    target[:] = 0
    assert result.metrics == expected


def test_so_may_an_index():
    frame, ids = frame_of(numbers())[["x", "y"]], np.arange(1000, 1060)
    frame.index = pd.Index(ids, copy=False)
    result = fit(frame, "y", "x")
    ids[:] = 0
    assert "1007" in result.findings[0].message


def test_the_pass_is_made_once_and_not_for_the_coefficients(monkeypatch):
    calls, examine = [], fit_job.examine_residuals
    monkeypatch.setattr(fit_job, "examine_residuals", lambda *a: calls.append(a) or examine(*a))
    result = fit(frame_of(numbers()), "y", "x")
    assert result.coefficients["std_error"].notna().all() and not calls
    assert "town 7" in str(result) and result.explain() and len(calls) == 1


def test_the_coefficients_are_an_ordinary_frame_of_their_own():
    frame = frame_of(numbers())
    changed = fit(frame, "y", "x").coefficients
    changed.columns.name = "figure"
    changed.loc[0, ["term", "estimate"]] = "constant", 0
    result = fit(frame, "y", "x")
    expected = pd.DataFrame(result.to_dict()["coefficients"])
    pd.testing.assert_frame_equal(result.coefficients, expected, check_exact=True)


def test_errors_come_from_fit_itself():
    frame = frame_of(numbers())
    with pytest.raises(NoFitError, match="diverge"):
        fit(frame, "y", "x", learning_rate=100)
    with pytest.raises(DataError, match="row 5"):
        fit(frame.assign(x=frame["x"].mask(frame.index == 5, np.inf)), "y", "x")


def test_changing_one_results_coefficients_leaves_the_next_ones_alone():
    frame = frame_of(numbers())
    first = fit(frame, "y", "x").coefficients
    untouched = first.copy(deep=True)
    first.loc[0, "term"], first.index.name, first.columns.name = "changed", "row", "figure"
    pd.testing.assert_frame_equal(fit(frame, "y", "x").coefficients, untouched)
