"""`fit --residuals`, against statsmodels' OLSInfluence, which has R's definitions."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from distributed import LocalCluster

from linreg_cli import UsageError, fit

FIGURES = ["fitted", "residual", "studentised", "leverage", "cook"]
MODEL = ("--y", "y", "--x", "x")


@pytest.fixture
def frame():
    random = np.random.default_rng(3)
    x, w = random.normal(size=200).round(3), random.integers(1, 5, 200)
    y = (2 * x + random.normal(size=200)).round(3)
    return pd.DataFrame({"y": y, "x": x, "w": w, "g": random.choice(["a", "b", "c"], 200)})


def expected(rows, weights=1):
    root = np.sqrt(np.ones(len(rows)) * np.asarray(weights))
    ols = sm.OLS(rows.y.to_numpy() * root, np.c_[root, rows.x * root]).fit()
    found = ols.get_influence()
    figures = ols.fittedvalues / root, ols.resid / root, found.resid_studentized_external
    return np.c_[*figures, found.hat_matrix_diag, found.cooks_distance[0]]


@pytest.mark.usefixtures("small_blocks")
def test_weighted_groups_from_a_pipe_stay_in_order(linreg, frame, tmp_path):
    frame.loc[5, "x"], frame.loc[7, "w"] = np.nan, 0
    more = "--by", "g", "--weights", "w", "--residuals", tmp_path / "r.csv"
    linreg("fit", "-", *MODEL, *more, stdin=frame.to_csv(index=False))
    found = pd.read_csv(tmp_path / "r.csv")
    assert list(found) == ["line", "y", "x", "w", "g", *FIGURES]
    assert list(found.line) == list(frame.drop([5, 7]).index + 2)
    for _, rows in found.groupby("g"):
        assert rows[FIGURES].to_numpy() == pytest.approx(expected(rows, rows.w), rel=1e-9)


def test_a_cluster_writes_the_same_training_rows_of_several_files(linreg, frame, write, tmp_path):
    files = [write(frame[at::2].to_csv(index=False), f"{at}.csv") for at in range(2)]
    command = "fit", *files, *MODEL, "--holdout", 0.3, "--format", "json", "--residuals"
    used = linreg(*command, tmp_path / "here.csv").json["rows"]["used"]
    with LocalCluster(n_workers=1, processes=False, dashboard_address=None) as dask:
        linreg(*command, tmp_path / "there.csv", "--scheduler", dask.scheduler_address)
    found = pd.read_csv(tmp_path / "here.csv")
    assert (len(found), list(found.file.unique())) == (used, list(map(str, files)))
    assert found[FIGURES].to_numpy() == pytest.approx(expected(found), rel=1e-9)
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()


def test_dates_formulas_and_clashing_names(linreg, write, tmp_path):
    data = write(
        "fitted,day,line\n1,2024-01-01,=A1\n3,2024-01-02 06:30,=A1\n2,2024-01-04,=A1\n"
        '7,2024-01-05,=A1\n5,2024-01-09,"b,c"\n'
    )
    run = linreg("fit", data, "--y", "fitted", "--x", "day,line", "--residuals", tmp_path / "r")
    header, *rows = (tmp_path / "r").read_text().splitlines()
    assert header == "line_2,fitted,day,line,fitted_2,residual,studentised,leverage,cook"
    assert "line_2" in run.err
    assert rows[1].startswith("3,3,2024-01-02 06:30:00,'=A1,")
    assert rows[4].startswith('6,5,2024-01-09,"b,c",')
    assert rows[4].endswith(",,1,")  # alone in its level


def test_no_input_is_overwritten_and_a_failure_leaves_nothing(linreg, frame, write, tmp_path):
    data = write(frame.to_csv(index=False))
    linreg("fit", data, *MODEL, "--residuals", data, code=2)
    linreg("fit", data, *MODEL, "--lr", 50, "--residuals", tmp_path / "r", code=4)
    linreg("fit", data, *MODEL, "--get", "coef(z)", "--residuals", tmp_path / "r", code=2)
    assert list(tmp_path.iterdir()) == [data]


def test_a_failed_check_still_writes_its_rows(linreg, frame, write, tmp_path):
    data = write(frame.to_csv(index=False))
    linreg("check", data, *MODEL, "--assert", "r2 > 0.99", "--residuals", tmp_path / "r", code=1)
    assert len(pd.read_csv(io.StringIO((tmp_path / "r").read_text()))) == 200


def test_python_keeps_the_frames_index(frame):
    frame.index = [f"r{at}" for at in range(200)]
    frame.loc["r1", "x"] = np.nan
    found = fit(frame, "y", "x", residuals=True).residuals
    assert list(found.index) == list(frame.dropna().index)
    assert found[FIGURES].to_numpy() == pytest.approx(expected(frame.dropna()), rel=1e-9)
    with pytest.raises(UsageError, match="residuals=True"):
        _ = fit(frame, "y", "x").residuals
