"""predict and score."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.regression.linear_model import WLS

from linreg_cli import DataError, fit

LINE = pd.DataFrame({"x": [0, 1, 2, 3, 8, 9], "a": [*"ppqqpq"]}).assign(
    y=lambda d: 1 + 2 * d.x + 10 * (d.a == "q")
)
RNG = np.random.default_rng(0)
NOISY = pd.DataFrame(
    {"x": RNG.uniform(1, 5, 60), "w": RNG.uniform(1, 3, 60), "g": [*"GH"] * 30}
).assign(y=lambda d: 9 + d.x + (d.g == "H") + RNG.normal(0, 0.3, 60))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """y = 1 + 2x, and 10 more where a is q."""
    path = tmp_path_factory.mktemp("model") / "model.json"
    fit(LINE, "y", "x,a").save(path)
    return path


def table(done):
    return pd.read_csv(io.StringIO(done.out), skip_blank_lines=False)


def test_statuses_mark_rows_and_are_summed_up(linreg, model):
    done = linreg("predict", model, "-", stdin="x,a\n1,p\n20,q\n,p\n2,r\n3,\n4,q\n")
    statuses = ["ok", "extrapolated", "missing", "unseen_level", "missing", "ok"]
    assert table(done).status.tolist() == statuses
    assert_allclose(table(done).prediction, [3, 51, np.nan, np.nan, np.nan, 19])
    assert all(part in done.err for part in ("2 ok", "2 missing", "1 unseen_level"))


def test_every_cell_comes_back_as_typed_and_in_order(linreg, model, write, small_blocks):
    rows = [f'{n:05},{n % 9}.50,p,"say ""hi"", {n}"' for n in range(300)]
    done = linreg("predict", model, write("id,x,a,note\n" + "\n".join(rows)), "--jobs", 3)
    assert [line.rsplit(",", 2)[0] for line in done.out.splitlines()[1:]] == rows
    assert_allclose(table(done).prediction, np.arange(300) % 9 * 2 + 2)


def test_a_last_row_that_happens_to_be_the_sum_is_predicted(write):
    new = write("id,x,w,g\nA,1,2,G\nB,2,2,G\nC,3,4,H\nD,6,8,H\n")
    assert fit(NOISY, "y", "x,w,g").predict(new).prediction.count() == 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [("x,a\n1,p\n,\n2,p\n", [3, np.nan, 5]), ("x,a\n", [])],
    ids=["an empty row", "no rows"],
)
def test_no_row_is_lost(linreg, model, text, expected):
    found = table(linreg("predict", model, "-", stdin=text)).prediction
    assert_allclose(found.astype(float), expected)


@pytest.mark.parametrize(
    ("text", "sep", "mark"),
    [("x;a\n1,25;p\n", ";", ","), ("x\ta\n1.25\tp\n", "\t", "."), ("x     a\n1.25  p\n", ",", ".")],
)
def test_output_keeps_the_separator_and_decimal_mark(linreg, model, text, sep, mark):
    header, row = (
        line.split(sep) for line in linreg("predict", model, "-", stdin=text).out.splitlines()
    )
    assert header == ["x", "a", "prediction", "status"]
    assert row[0] == f"1{mark}25" and mark in row[2]
    assert float(row[2].replace(mark, ".")) == pytest.approx(3.5)


def test_files_are_matched_by_name(linreg, model, write):
    files = write("x,a\n1,p\n"), write("note,a,x\nhi,q,2\n", "more.csv")
    found = table(linreg("predict", model, *files)).fillna("").round(9)
    assert found.to_numpy().tolist() == [[1, "p", "", 3, "ok"], [2, "q", "hi", 15, "ok"]]


@pytest.mark.parametrize("verbatim", [False, True])
def test_formulas_are_defused_and_numbers_left_alone(linreg, model, verbatim):
    formulas, numbers = ["=1+1", "@SUM(A1)", "+cmd", "-1-1"], ["-1.5", "+2", "-3e-4"]
    text = "x,a,=note\n" + "".join(f"-1,p,{cell}\n" for cell in formulas + numbers)
    done = linreg("predict", model, "-", *["--verbatim"] * verbatim, stdin=text)
    quote = "" if verbatim else "'"
    expected = [quote + cell for cell in ["=note", *formulas]] + numbers
    assert [line.split(",")[2] for line in done.out.splitlines()] == expected
    assert_allclose(table(done)[["x", "prediction"]], -1)


def test_an_added_column_replaces_none(linreg, model):
    done = linreg("predict", model, "-", stdin="x,a,prediction,status\n1,p,old,paid\n")
    assert done.out.startswith("x,a,prediction,status,prediction_2,status_2\n1,p,old,paid,")
    assert "prediction_2" in done.err


def test_values_given_directly(linreg, model):
    found = table(linreg("predict", model, "--at", "x=2.5", "--at", "a=q"))
    assert_allclose(found.prediction, [16])
    assert "x" in linreg("predict", model, "--at", "a=q", code=3).err
    for wrong in ([], ["--at", "x"], ["-", "--at", "x=1"]):
        linreg("predict", model, *wrong, code=2)


def test_a_failed_run_leaves_the_output_file_alone(linreg, model, write, small_blocks):
    source, output = write("x,a\n" + "1,p\n" * 2000 + "oops,p\n1,p\n"), write("old", "out.csv")
    assert "line 2002" in linreg("predict", model, source, "--output", output, code=3).err
    assert output.read_text() == "old" and len(list(output.parent.iterdir())) == 2


@pytest.mark.parametrize("interval", ["mean", "prediction"])
@pytest.mark.parametrize(
    ("target", "forward", "back"),
    [
        ("y", np.positive, np.positive),
        ("log10(y)", np.log10, lambda values: 10**values),
        ("sqrt(y)", np.sqrt, np.square),
        ("y^-1", np.reciprocal, np.reciprocal),
    ],
)
def test_weighted_intervals_by_group_in_the_targets_units(target, forward, back, interval):
    found = fit(NOISY, target, "x", weights="w", by="g").predict(NOISY, interval, level=0.8)
    for _, rows in NOISY.groupby("g"):
        x, weights = np.c_[np.ones(len(rows)), rows.x], rows.w.to_numpy()
        peer = WLS(forward(rows.y), x, weights).fit().get_prediction(x, weights=weights)
        bounds = np.sort(back(peer.conf_int(obs=interval == "prediction", alpha=0.2)))
        assert_allclose(found.iloc[rows.index, :3], np.c_[back(peer.predicted_mean), bounds])


def test_only_a_prediction_interval_needs_the_weight():
    result = fit(NOISY, "y", "x", weights="w")
    assert result.predict(NOISY[["x"]], "mean").lower.notna().all()
    with pytest.raises(DataError, match=r"weight.*'w'"):
        result.predict(NOISY[["x"]], "prediction")


def test_an_unconverged_fit_has_no_intervals():
    found = fit(NOISY, "y", "x", learning_rate=0.01, epochs=5).predict(NOISY, "mean")
    assert found.prediction.notna().all() and found[["lower", "upper"]].isna().all(axis=None)


@pytest.mark.parametrize("options", [{"x": "a*b"}, {"x": "a:b"}, {"x": "a", "by": "b"}], ids=str)
def test_a_combination_that_was_never_fitted_is_unseen(options):
    frame = pd.DataFrame({"a": [*"ppqqpp"], "b": [*"uuuuvv"], "y": [1, 3, 5, 9, 2, 8]})
    found = fit(frame, "y", **options).predict(pd.DataFrame({"a": [*"qpqp"], "b": [*"uvvw"]}))
    assert found.status.tolist() == ["ok", "ok", "unseen_level", "unseen_level"]
    assert_allclose(found.prediction, [7, 5, np.nan, np.nan])


@pytest.mark.parametrize("x", ["dose*arm", "poly(dose,2):arm"])
def test_a_control_arm_whose_dose_is_always_zero_is_predicted(x):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        dose = np.r_[rng.uniform(1, 9, 20).round(1), np.zeros(10)]
        arm = np.where(dose > 0, "drug", "placebo")
        frame = pd.DataFrame({"dose": dose, "arm": arm, "y": rng.normal(dose)})
        result = fit(frame, "y", x, cv=5)
        assert set(result.predict(frame).status) == {"ok"}
        assert result.validation["skipped"] == 0


def test_score_counts_the_rows_that_it_cannot_use(linreg, model):
    text = "x,a,y\n1,p,4\n2,r,9\n3,p,\n2,q,12\n"
    found = linreg("score", model, "-", "--format", "json", stdin=text).json
    assert [found["rows"][key] for key in ("read", "used", "dropped")] == [4, 2, 2]
    expected = {"r2": 1 - 10 / 32, "mse": 5, "rmse": 5**0.5, "mae": 2}
    assert found["metrics"] == pytest.approx(expected)


@pytest.mark.parametrize("no_intercept", [False, True])
def test_score_is_on_the_fits_own_scale(write, small_blocks, no_intercept):
    result = fit(NOISY, "log(y)", "x", weights="w", no_intercept=no_intercept)
    x = np.c_[np.ones((60, int(not no_intercept))), NOISY.x]
    peer = WLS(np.log(NOISY.y), x, NOISY.w).fit()
    found = result.score(write(NOISY.to_csv(index=False)))
    assert_allclose([found["r2"], found["mse"]], [peer.rsquared, peer.ssr / NOISY.w.sum()])


def test_score_needs_no_clusters(linreg, write, tmp_path):
    """The fitted rows lie 1 above and below y = 2x, and the row with no cluster 4 above."""
    path = write("x,y,c\n1,3,a\n1,1,b\n2,5,b\n2,3,a\n3,10,\n")
    linreg("fit", path, "--y", "y", "--x", "x", "--cluster", "c", "--save", model := tmp_path / "m")
    assert linreg("score", model, path, "--get", "rows", "--get", "mse").out.split() == ["5", "4.0"]
