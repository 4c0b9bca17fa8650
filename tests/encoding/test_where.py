"""--where, quoted levels and dates, and cat() of an expression. References: pandas, statsmodels."""

import random
import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from distributed import LocalCluster
from numpy.testing import assert_allclose

from linreg_cli import DataError, UsageError, fit, load
from linreg_cli.terms.columns import sorted_levels

pytestmark = pytest.mark.filterwarnings("ignore:The model has the finding")
DRAW = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "x": DRAW.uniform(1, 9, 240).round(2),
        "n": DRAW.integers(0, 5, 240),
        "town": DRAW.choice(["Ely", "Bath", "St. Ives, Cambs"], 240),
        "deny": DRAW.choice(["yes", "no"], 240),
        "day": pd.date_range("2024-01-01", periods=240).astype(str),
    }
)
FRAME["y"] = (2 * FRAME.x + FRAME.n + DRAW.normal(9, 1, 240)).round(3)
CSV = FRAME.to_csv(index=False)


def random_condition(draw, depth):
    """Its text, and the rows that pandas says it holds for."""
    if depth == 0:
        cut, day = draw.randrange(2, 8), draw.choice(FRAME.day[40:200].tolist())
        return draw.choice(
            [
                (f"x/2 + n > {cut}", FRAME.x / 2 + FRAME.n > cut),
                ('deny == "yes"', FRAME.deny == "yes"),
                ("'Ely' != town", FRAME.town != "Ely"),
                ('town in ("bath", "St. Ives, Cambs")', FRAME.town != "Ely"),
                ("n not in (0, 3)", ~FRAME.n.isin([0, 3])),
                (f'"2024-01-09" < day <= "{day}"', (FRAME.day > "2024-01-09") & (FRAME.day <= day)),
                ("weekday(day) >= 6", pd.to_datetime(FRAME.day).dt.day_of_week >= 5),
            ]
        )
    (left, a), (right, b) = (random_condition(draw, draw.randrange(depth)) for _ in range(2))
    forms = [(f"({left} and {right})", a & b), (f"({left} or {right})", a | b)]
    return draw.choice([*forms, (f"(not {left})", ~a)])


@pytest.mark.parametrize("seed", range(12))
def test_a_random_condition_filters_and_predicts_as_in_pandas(seed, write, small_blocks, tmp_path):
    draw, holds = random.Random(seed), []
    while not 20 < sum(holds) < 220:
        text, holds = random_condition(draw, 3)
    data = write(CSV) if seed % 2 else FRAME
    result = fit(data, "y", "x", where=text, weights="x", se="hc1")
    peer = smf.wls("y ~ x", FRAME[holds], weights=FRAME.x[holds]).fit(cov_type="HC1")
    assert (result.rows.used, result.rows.filtered) == (holds.sum(), (~holds).sum())
    assert_allclose(result.coefficients[["estimate", "std_error"]].T, [peer.params, peer.bse])
    result.save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    assert model.score(data)["rmse"] == pytest.approx(result.metrics["rmse"])
    assert_allclose(model.predict(FRAME[["x"]]).prediction, peer.predict(FRAME))

    fit(data, "y", ["x", text]).save(tmp_path / "m.json")
    peer = smf.ols("y ~ x + holds", FRAME.assign(holds=holds)).fit()
    assert_allclose(load(tmp_path / "m.json").predict(FRAME).prediction, peer.fittedvalues)


def test_a_compared_target_is_not_needed_to_predict_and_is_named(linreg, tmp_path):
    model = tmp_path / "m.json"
    run = linreg("fit", "-", "--y", 'deny=="yes"', "--x", "x>4", "--save", model, stdin=CSV)
    assert run.out.startswith('(deny=="yes") = ') and "× (x>4)" in run.out
    run = linreg("predict", model, "--at", "x=50")
    expected = (FRAME.deny[FRAME.x > 4] == "yes").mean()
    _, prediction, status = run.out.splitlines()[1].split(",")
    assert (float(prediction), status) == (pytest.approx(expected), "ok")
    assert """predictions are of 'deny=="yes"'""" in run.err


def test_a_quoted_level_means_the_spellings_that_the_reader_joins():
    frame = FRAME.assign(deny=FRAME.deny.where(FRAME.n > 1, FRAME.deny.str.upper()))
    assert fit(frame, "y", "x", where='deny=="Yes"').rows.used == (FRAME.deny == "yes").sum()
    apart = fit(frame, "y", "x", where='deny=="yes"', keep_levels=True)
    assert apart.rows.used == (frame.deny == "yes").sum()


def test_a_category_of_an_expression(tmp_path):
    result = fit(FRAME, "y", "x,cat(month(day),base=2)")
    frame = FRAME.assign(month=pd.to_datetime(FRAME.day).dt.month)
    peer = smf.ols("y ~ x + C(month, Treatment(2))", frame).fit()
    assert result.coefficients.term[2:4].tolist() == ["month(day)[1]", "month(day)[3]"]
    result.save(tmp_path / "m.json")
    new = pd.DataFrame({"x": 5, "day": ["2031-03-04", "2024-12-01", None]})
    found = load(tmp_path / "m.json").predict(new)
    assert found.status.tolist() == ["ok", "unseen_level", "missing"]
    assert found.prediction[0] == pytest.approx(peer.predict({"x": 5, "month": 3})[0])


def test_a_ratio_outside_its_range_is_extrapolated():
    frame = FRAME.assign(size=FRAME.x * (10 + FRAME.n))
    new = pd.DataFrame({"size": [100, 60], "x": [2, 5]})
    assert fit(frame, "y", "size/x").predict(new).status.tolist() == ["extrapolated", "ok"]


def test_months_and_weekdays_sort_by_the_calendar():
    assert sorted_levels({"APR", "Sept.", "january"}) == ["january", "APR", "Sept."]
    assert sorted_levels({"Sun", "Thurs", "Monday"}) == ["Monday", "Thurs", "Sun"]
    assert sorted_levels({"May", "Alice", "June"}) == ["Alice", "June", "May"]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--x", "log(n),sqrt(x-2)"], "n > 0 and x >= 2"),
        (["--x", "log(x/n-1)"], "n > 0 and x > n"),
        (["--x", "n^-1", "--where", "x < 3 or x > 6"], "n > 0 and (x < 3 or x > 6)"),
        (["--x", "x", "--where", "log(n) > 1"], "n > 2"),
        (["--x", "x", "--weights", "x-1.995"], "x >= 2"),
    ],
)
def test_the_filter_advised_for_an_undefined_value_works_as_printed(linreg, options, kept):
    command = ["fit", "-", "--y", "y", "--format", "json"]
    error = linreg(*command, *options, stdin=CSV, code=3).err
    [advice] = shlex.split(error.split("--where")[1])
    for others in (options, options[:2] if "--where" in options else options):
        run = linreg(*command, *others, "--where", advice, stdin=CSV)
        assert run.json["rows"]["used"] == len(FRAME.query(kept))


@pytest.mark.parametrize(
    ("where", "error", "words"),
    [
        ("town != Ely", UsageError, '"Ely" in quotes'),
        ("day >= 2024-07-01", UsageError, "date in quotes"),
        ('day >= "1/7/2024"', UsageError, "no ISO date"),
        ('x >= "2024-07-01"', DataError, "beside numbers"),
        ("n == 1 or 2", UsageError, "stands alone"),
        ('town > "E"', DataError, "no order"),
        ("x > 100", DataError, "removes 240 of 240 rows"),
        ('town == "Elly"', DataError, "no row left.*Did you mean 'Ely'"),
        ("x = 1", UsageError, "the filter 'x = 1' at character 3"),
    ],
)
def test_refusals(where, error, words):
    with pytest.raises(error, match=words):
        fit(FRAME, "y", "x", where=where)


def test_a_level_that_never_occurs_is_a_warning():
    assert fit(FRAME, "y", "x", where='town != "Elly"').warnings == [
        "Column 'town' has no level 'Elly'. Did you mean 'Ely'?"
    ]


def test_a_gap_in_the_filters_column_drops_the_row_and_others_do_not_count():
    frame = FRAME.assign(n=FRAME.n.where(FRAME.index > 4), x=FRAME.x.where(FRAME.n > 1))
    rows = fit(frame, "y", "x", where=["n > 1", "y > 0"]).rows
    assert (rows.dropped, rows.dropped_by["n"]) == (5, 5)
    assert rows.filtered == (frame.n <= 1).sum()


@pytest.mark.parametrize("is_file", [True, False])
def test_a_bad_cell_matters_only_in_a_row_that_is_kept(write, is_file):
    frame = FRAME.astype(str)
    frame.loc[FRAME.index[FRAME.town == "Ely"][:2], "x"] = ["broken", ""]
    data = write(frame.to_csv(index=False)) if is_file else frame
    found = fit(data, "y", "x", where='town != "Ely"', missing="error").coefficients.estimate
    assert_allclose(found, smf.ols("y ~ x", FRAME[FRAME.town != "Ely"]).fit().params)
    with pytest.raises(DataError, match="broken"):
        fit(data, "y", "x", where='town != "Bath"')


@pytest.mark.parametrize("has_subtotals", [True, False])
def test_totals_matter_only_if_the_filter_keeps_them(write, has_subtotals):
    table = FRAME[["town", "x", "y"]]
    parts = [part for _, part in table.groupby("town")] if has_subtotals else [table]
    totals = [part[["x", "y"]].sum().round(3).to_frame().T.assign(town="Total") for part in parts]
    both = [each for pair in zip(parts, totals, strict=True) for each in pair]
    data = write(pd.concat(both).to_csv(index=False))
    result = fit(data, "y", "x", where='town != "Total"')
    assert (result.rows.used, result.rows.filtered, result.warnings) == (240, len(parts), [])
    if has_subtotals:
        with pytest.raises(DataError, match="totals"):
            fit(data, "y", "x", where='town != "Ely"')
    else:
        assert fit(data, "y", "x", where='town != "Ely"').rows.used == (table.town != "Ely").sum()


def test_groups_of_two_columns_with_a_filter(linreg, write, tmp_path):
    frame = FRAME.rename(columns={"deny": "deny,ok"})
    data, model = write(frame.to_csv(index=False)), tmp_path / "m.json"
    options = ["--y", "y", "--x", "x", "--by", "deny,ok,town", "--where", 'town != "Bath"']
    groups = linreg("fit", data, *options, "--save", model, "--format", "json").json["groups"]
    keys = [(deny, town) for town in ("Ely", "St. Ives, Cambs") for deny in ("no", "yes")]
    assert [each["group"] for each in groups] == [{"deny,ok": a, "town": b} for a, b in keys]
    for key, own in FRAME[FRAME.town != "Bath"].groupby(["deny", "town"]):
        peer = smf.ols("y ~ x", own).fit()
        assert load(model).groups[key].coefficients[1].std_error == pytest.approx(peer.bse.x)
        new = frame.loc[own.index].assign(town=key[1].upper())
        assert_allclose(load(model).predict(new).prediction, peer.fittedvalues)
    checked = linreg("check", data, "--baseline", model, "--format", "json").json
    assert checked["rows"][0]["filtered"] == (FRAME.town == "Bath").sum()
    assert groups[3]["group"] in [each["group"] for each in checked["checks"]]
    rows = tmp_path / "rows.csv"
    linreg("fit", data, *options, "--residuals", rows, "--plot")
    assert pd.read_csv(rows)["deny,ok"].tolist() == FRAME.deny[FRAME.town != "Bath"].tolist()


@pytest.mark.parametrize("grand", [False, True])
def test_subtotals_that_cannot_all_be_listed_are_filtered_only_by_label(write, grand):
    random, lines, rows = np.random.default_rng(2), ["item,region,x,y"], []
    for group in range(600):
        region, least = ("small", 1) if 300 <= group < 310 else ("big", 1000)
        own = random.integers(least, 2 * least + 9, (4, 2)).tolist()
        sums = np.sum(own, axis=0) + (group == 400)  # one does not add up
        lines += [*(f"a,{region},{x},{y}" for x, y in own), f"Total,{region},{sums[0]},{sums[1]}"]
        rows += own
    table = pd.DataFrame(rows, columns=["x", "y"])
    data = write("\n".join(lines + [f"Total,all,{table.x.sum()},{table.y.sum()}"] * grand))
    for where in ("y < 3000", 'region == "small"'):
        with pytest.raises(DataError, match="cannot all be listed"):
            fit(data, "y", "x", where=where)
    found = fit(data, "y", "x", where='item != "Total" and x > 5').coefficients.estimate
    assert_allclose(found, smf.ols("y ~ x", table[table.x > 5]).fit().params)


def test_a_cluster_filters_and_groups_by_two_columns(write):
    data, options = write(FRAME.to_csv(index=False)), {"by": "deny,town", "where": 'town != "Bath"'}
    with LocalCluster(n_workers=2, processes=False, dashboard_address=None) as dask:
        result = fit(data, "y", "x", scheduler=dask.scheduler_address, **options)
    groups = FRAME[FRAME.town != "Bath"].groupby(["deny", "town"])
    assert (set(result.groups), result.rows.filtered) == (
        set(groups.groups),
        sum(FRAME.town == "Bath"),
    )
    for key, own in groups:
        found = [each.estimate for each in result.groups[key].coefficients]
        assert_allclose(found, smf.ols("y ~ x", own).fit().params)


@pytest.mark.parametrize(("sign", "word"), [("&", "and"), ("&&", "and"), ("|", "or")])
@pytest.mark.parametrize("first", ["x > 1", "(x > 1)", 'town == "Ely"'])
def test_other_languages_signs_are_told_their_words(first, sign, word):
    with pytest.raises(UsageError, match=f"write `{word}`"):
        fit(FRAME, "y", "x", where=f"{first} {sign} y < 9")


def test_an_exclamation_mark_and_a_months_name_are_told_what_to_write():
    with pytest.raises(UsageError, match="write `not`"):
        fit(FRAME, "y", "x", where="!(x > 1)")
    with pytest.raises(DataError, match="January is 1"):
        fit(FRAME, "y", "x", where='month(day) == "Jan"')
