"""A value has one reading, or we ask. Lines are exact fractions; days come from `datetime`."""

import random
import re
import shlex
from collections import Counter
from datetime import date, timedelta

import pandas as pd
import pytest
from reading_forms import line_through

from linreg_cli import DataError, fit
from linreg_cli.options import Reading
from linreg_cli.reading.dataset import Dataset
from linreg_cli.reading.source import Request
from linreg_cli.running.workers import LocalWorkers

EPOCH = date(1970, 1, 1)


def ys(count):
    return [at * 3 + at * at % 7 for at in range(count)]


def table(cells, sep=",", other=None):
    """With `other`, a third column that is not used."""
    columns = [["x", *cells], ["y", *ys(len(cells))], *([["z", *other]] if other else [])]
    rows = (
        [f'"{c}"' if sep in str(c) else str(c) for c in row] for row in zip(*columns, strict=True)
    )
    return "".join(sep.join(row) + "\n" for row in rows)


def run(linreg, text, *flags, code=0):
    arguments = "fit", "-", "--y", "y", "--x", "x", "--format", "json", *flags
    return linreg(*arguments, stdin=text, code=code)


def reads_as(done, xs):
    kept = [(x, y) for x, y in zip(xs, ys(len(xs)), strict=True) if x is not None]
    return list(done.estimates.values()) == line_through(*zip(*kept, strict=True))


def advice(message):
    """Each flag and its value, as a shell would take them if they were copied."""
    found = re.findall(r"(--(?:na|zero|decimal|date-format)) ('[^']*'\S*|\S+)", message)
    return [(flag, *shlex.split(value)) for flag, value in found]


def days(dates):
    return [(each - EPOCH).days for each in dates]


def series(start, step, count):
    return [start + timedelta(step * at) for at in range(count)]


@pytest.mark.parametrize(
    ("cells", "sep", "other", "xs"),
    [
        (["1.234", "2.345", "3.100"], ",", ["1,2", "2,3", "3"], ["1.234", "2.345", "3.1"]),
        (["1.234", "2.345", "3.100"], ",", ["2,1", "1,2,3", "3"], ["1.234", "2.345", "3.1"]),
        (["950", "1.200", "1.480"], ";", ["12,50", "3,20", "7,00"], [950, 1200, 1480]),
        (["1", "2.125", "3"], ",", None, [1, "2.125", 3]),
        (["$ 12.50", "$ -", "$ (4.00)", " $-  "], ",", None, ["12.5", 0, -4, 0]),
        (["1,50 €", "- €", "4,00 €"], ";", None, ["1.5", 0, 4]),
        (["1.5", "-", "4", "9"], ",", None, ["1.5", None, 4, 9]),
        (["11.2023", "5.2011", "7.4321"], ",", None, ["11.2023", "5.2011", "7.4321"]),
        (["12.2023", "01.2024", "03.2024"], ",", None, [19692, 19723, 19783]),
    ],
)
def test_one_reading(cells, sep, other, xs, linreg):
    assert reads_as(run(linreg, table(cells, sep, other)), xs)


THOUSANDS = [["0.95e3", "1.2", "1.48"], [950, 1200, 1480]]


@pytest.mark.parametrize(
    ("cells", "sep", "other", "readings"),
    [
        (["950", "1.200", "1.480"], ";", ["01.2024", "02.2024", "03.2024"], THOUSANDS),
        (["950", "1.200", "1.480"], ";", ["10.2024", "11.2024", "12.2024"], THOUSANDS),
        (["950", "1.200", "1.480"], ";", ["1,2", "2,3", "1"], THOUSANDS),
        (["950 €", "1.200 €", "1.480 €"], ",", None, THOUSANDS),
        (["95", "1.200", "1.480"], ",", None, [[95, "1.2", "1.48"], [95, 1200, 1480]]),
        (["80€", "1.234€"], ",", ["0.5", "7.25"], [[80, "1.234"], [80, 1234]]),
        (["1.234", "2.345"], ",", ["3,1", "2,2"], [["1.234", "2.345"], [1234, 2345]]),
        (["1.234", "2.345"], ";", ["24.12", "25.12"], [["1.234", "2.345"], [1234, 2345]]),
        (["1.234", "2.345"], ";", ["2024.1", "2024.2"], [["1.234", "2.345"], [1234, 2345]]),
        (["21/12/31", "22/12/31"], ",", None, [[22634, 22635], [18992, 19357]]),
        (["950 €", "1.200 €", "1.480 €"], ",", ["0.5", "7.25", "3.1"], THOUSANDS),
        (
            ["10.2023", "11.2023", "12.2023"],
            ",",
            None,
            [[19631, 19662, 19692], ["10.2023", "11.2023", "12.2023"]],
        ),
        (["0.4", "-", "-0.1", "2"], ";", None, [["0.4", 0, "-0.1", 2], ["0.4", None, "-0.1", 2]]),
        (["$4", "–", "$1", "$2"], ",", None, [[4, 0, 1, 2], [4, None, 1, 2]]),
        (["+4", "--", "+1", "+2"], ",", None, [[4, 0, 1, 2], [4, None, 1, 2]]),
        (["4", "...", "1", "2"], ",", None, [[4, None, 1, 2]]),
        (["4", "not known", "1", "2"], ",", None, [[4, None, 1, 2]]),
    ],
)
def test_each_mend_gives_its_reading(cells, sep, other, readings, linreg):
    text = table(cells, sep, other)
    mends = advice(run(linreg, text, code=3).err)
    for mend, xs in zip(mends, readings, strict=True):
        assert reads_as(run(linreg, text, *mend), xs)


def test_a_dash_far_down(linreg, small_blocks):
    xs = [at % 9 - 4 for at in range(1500)]
    text = table([*xs, "-", 1])
    assert "line 1502" in run(linreg, text, code=3).err
    assert reads_as(run(linreg, text, "--zero", "-"), [*xs, 0, 1])
    assert reads_as(run(linreg, text, "--na", "-"), [*xs, None, 1])


@pytest.mark.parametrize("ends", [("-", -4), (-4, "-")])
def test_a_dash_far_from_the_only_negative_number(ends, linreg, small_blocks):
    filler = [at % 9 for at in range(3000)]
    cells = [*filler, ends[0], *filler, ends[1], 1]
    assert f"line {cells.index('-') + 2}," in run(linreg, table(cells), code=3).err
    with pytest.raises(DataError, match="zero or a gap"):
        fit(
            pd.DataFrame({"x": [*map(str, cells[:3001] + filler * 30 + cells[3001:])]}).assign(
                y=1.0
            ),
            y="y",
            x="x",
        )


@pytest.mark.parametrize(
    ("late", "flags", "value"),
    [
        ("1.200", ("--decimal", ","), 1200),
        ("1.000", ("--decimal", ","), 1000),
        ("1,200", (), 1200),
        ("1.25", (), "1.25"),
    ],
)
def test_a_mark_far_below_whole_hundreds(late, flags, value, linreg, small_blocks):
    xs = [500 + at % 400 for at in range(1500)]
    text = table([*xs, late])
    if flags:
        assert flags in advice(run(linreg, text, code=3).err)
    assert reads_as(run(linreg, text, *flags), [*xs, value])


def test_a_dash_that_is_a_gap_in_one_column_is_not_in_all(linreg):
    assert "column 'y'" in run(linreg, "x,y\n1,-2\n-,3\n3,-\n4,5\n6,1\n", code=3).err


@pytest.mark.parametrize("token", ["nil", "<0.1", "-999"])
def test_zero_tokens(token, linreg):
    assert reads_as(run(linreg, table([token, 2, token, 5]), "--zero", token), [0, 2, 0, 5])


def test_a_dash_in_a_data_frame():
    frame = pd.DataFrame({"x": ["$4", "-", "$1", "$ -"], "y": ys(4)})
    found = fit(frame, y="y", x="x", zero="-").coefficients["estimate"].tolist()
    assert found == line_through([4, 0, 1, 0], ys(4))


BIRTHS = [date(year, 3, 15) for year in range(1950, 1999, 4)]


@pytest.mark.parametrize(
    ("dates", "pattern", "flags"),
    [
        (series(date(2024, 7, 27), 1, 9), "%y/%m/%d", ()),
        (series(date(2024, 8, 4), -1, 9), "%y.%m.%d", ()),
        (series(date(2024, 7, 10), 1, 9), "%d/%m/%y", ()),
        ([date(year, 12, 31) for year in range(2015, 2024)], "%d/%m/%y", ()),
        ([date(2022 + at // 12, at % 12 + 1, 1) for at in range(30)], "%y/%m/%d", ()),
        (BIRTHS, "%m/%d/%y", ()),
        (series(date(1950, 1, 20), 160, 40), "%d/%m/%y", ()),
        (series(date(1941, 1, 20), 160, 60), "%d-%b-%y", ()),
        (series(date(2030, 1, 20), 160, 60), "%d-%b-%y", ()),
        (BIRTHS, "%d-%b-%y", ()),
        (BIRTHS, "%y%m%d", ("--date-format", "%y%m%d")),
        (series(date(1950, 1, 1), 5, 3500), "%d/%m/%y", ()),
        (series(date(2020, 1, 1), 900, 14), "%d/%m/%y", ()),
    ],
)
def test_two_digit_years(dates, pattern, flags, linreg):
    done = run(linreg, table([each.strftime(pattern) for each in dates]), *flags)
    assert reads_as(done, days(dates))
    assert f"{min(dates)} to {max(dates)}" in " ".join(done.json["notes"])


@pytest.mark.parametrize("years", [(1932, 1935, 1955, 1975), (2024, 2036, 2045, 2052)])
def test_two_digit_years_run_on_from_file_to_file(years, linreg, write):
    rows = [f"15-Mar-{year % 100},{year}\n" for year in years]
    files = [write("x,y\n" + "".join(rows[at : at + 2]), f"{at}.csv") for at in (0, 2)]
    notes = linreg("fit", *files, "--y", "y", "--x", "x", "--format", "json").json["notes"]
    assert f"{years[0]}-03-15 to {years[-1]}-03-15" in " ".join(notes)


def test_years_that_fill_a_century_between_two_files_are_refused(linreg, write):
    rows = [f"15-Mar-{year:02},{year}\n" for year in range(100)]
    files = [write("x,y\n" + "".join(rows[at : at + 50]), f"{at}.csv") for at in (0, 50)]
    assert "four digits" in linreg("fit", *files, "--y", "y", "--x", "x", code=3).err


def test_years_that_fill_a_century_are_refused(linreg):
    cells = [f"03/15/{year:02}" for year in range(100)]
    assert "four digits" in run(linreg, table(cells), code=3).err


def test_dates_are_read_rightly_or_the_advice_mends_them(linreg):
    chance, asked = random.Random(1), []
    for _ in range(90):
        pattern = chance.choice(["%d/%m/%y", "%m/%d/%y", "%y/%m/%d"])
        start = date(2005, 1, 1) + timedelta(chance.randrange(6000))
        dates = series(start, chance.choice([1, 7, 30]), chance.randrange(14, 60))
        if chance.random() < 0.3:
            chance.shuffle(dates)
        text = table([each.strftime(pattern) for each in dates])
        done = run(linreg, text, code=None)
        if done.code:
            asked.append(pattern)
            assert ("--date-format", pattern) in advice(done.err)
            done = run(linreg, text, "--date-format", pattern)
        assert reads_as(done, days(dates)), text
    assert Counter(asked) == {"%y/%m/%d": 16}


def test_codes_that_start_with_a_digit(write):
    styles = ["1Story", "2Story", "1.5Fin", "SLvl", "2.5Unf", "1Story"] * 3
    path = write(table(range(18), other=styles))
    assert fit(path, y="y").coefficients["term"].tolist() == ["(intercept)", "x"]
    assert len(fit(path, y="y", x="z").coefficients) == 5


@pytest.fixture
def saved(linreg, tmp_path):
    def saved(text, *flags):
        run(linreg, text, "--save", tmp_path / "model.json", *flags)
        return tmp_path / "model.json"

    return saved


def predicted(linreg, model, cell):
    return float(linreg("predict", model, "-", stdin=f"x\n{cell}\n").out.split(",")[-2])


@pytest.mark.parametrize(
    ("cells", "flags", "new", "plainly"),
    [
        (["1.000,5", "2.000", "500"], (), "1.200", "1200"),
        (["1.000,5", "2.000", "500"], (), "1.25", "125e-2"),
        (["1.000", "2.000", "500"], ("--decimal", ","), "1.200", "1200"),
        (["13/02/2024", "14/02/2024", "20/03/2024"], (), "01/03/2024", "2024-03-01"),
        (["24/07/30", "24/07/31", "24/08/01"], (), "24/08/05", "2024-08-05"),
        (["03/15/50", "03/15/70", "03/15/90"], (), "03/04/48", "1948-03-04"),
        (["12.2023", "01.2024", "03.2024"], (), "10.2024", "2024-10-01"),
        (["1", "nil", "3"], ("--zero", "nil"), "nil", "0"),
    ],
)
def test_a_model_reads_new_cells_as_its_fit_did(cells, flags, new, plainly, linreg, saved):
    model = saved(table(cells, ";"), *flags)
    assert predicted(linreg, model, new) == predicted(linreg, model, plainly)


def test_score_check_and_typed_values_keep_the_marks(linreg, saved):
    model, new = saved("x;y\n1.000,0;2\n2.000,0;4\n500,0;1\n"), "x,y\n1.500,3\n2.500,5\n3.000,6\n"
    score = linreg("score", model, "-", "--format", "json", stdin=new)
    assert score.json["metrics"]["rmse"] == pytest.approx(0, abs=1e-12)
    linreg("check", "-", "--baseline", model, "--assert", "coef(x) < 0.01", stdin=new)
    assert "2.4" in linreg("predict", model, "--at", "x=1.200").out


def test_a_point_that_the_fit_never_had_is_asked_about(linreg, saved):
    model = saved(table(["1,5", "2,5", "4,0"], ";"))
    assert "--decimal" in linreg("predict", model, "--at", "x=1.234", code=3).err


def test_a_model_of_format_1_has_the_year_last(linreg, data):
    model = data / "model-format-1-dates.json"
    out = linreg("predict", model, "-", stdin="day\n24/07/29\n").out
    assert out.replace("24/07/29", "2029-07-24") == (
        linreg("predict", model, "-", stdin="day\n2029-07-24\n").out
    )


def test_a_decimal_mark_below_the_sample_is_known_once_read(write):
    with Dataset(write(table([*range(1500), "2,5"], ";")), Reading()) as dataset:
        dataset.settle(["x"])
        assert sum(dataset.first.map_blocks(Request(numbers=[0]), len, LocalWorkers(1).map)) == 1501
        assert dataset.measures(["x"])["x"].habit.decimal == ","
