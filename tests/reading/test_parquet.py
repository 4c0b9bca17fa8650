"""Parquet files and tables in memory give what the same table gives as CSV."""

import csv
import io
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linreg_cli import DataError, UsageError, fit
from linreg_cli.reading import parquet

ROWS = range(40)
Y = [float(n * n % 17 + n) for n in ROWS]
EAST = timezone(timedelta(hours=5, minutes=30))


def gappy(make):
    return [None if n % 9 == 4 else make(n) for n in ROWS]


# Each column's values, whose `str` is their CSV cell, and its type.
COLUMNS = {
    "int": (gappy(lambda n: n * 7 % 11), pa.int16()),
    "float": (gappy(lambda n: n / 7), pa.float64()),
    "float32": (gappy(lambda n: round(1000 + n * 0.01, 2)), pa.float32()),
    "decimal": (gappy(lambda n: Decimal(n * 37) / 100), pa.decimal128(12, 2)),
    "bool": (gappy(lambda n: n % 3 == 0), pa.bool_()),
    "string": (gappy(lambda n: ["a,b", 'c"', "=d"][n % 3]), pa.string()),
    "dictionary": (gappy(lambda n: "pqr"[n % 3]), pa.dictionary(pa.int8(), pa.string())),
    "money": (gappy(lambda n: f"${n}.50"), pa.large_string()),
    "date": (gappy(lambda n: date(2024, 1, 1) + timedelta(n * 3)), pa.date32()),
    "zoned": (
        gappy(lambda n: datetime(2024, 1, 1, tzinfo=EAST) + timedelta(hours=n * 5)),
        pa.timestamp("ns", "Asia/Kolkata"),
    ),
    "id": (gappy(lambda n: 2**60 + n % 3), pa.int64()),
    "long_id": (gappy(lambda n: Decimal(10**25 + n % 3)), pa.decimal128(38, 0)),
}
TERMS = {name: f"cat({name})" if name.endswith("id") else name for name in COLUMNS}
TABLE = pa.table({"y": Y} | {name: pa.array(*each) for name, each in COLUMNS.items()})


@pytest.fixture
def twin(write):
    text = io.StringIO()
    cells = zip(Y, *(values for values, _ in COLUMNS.values()), strict=True)
    csv.writer(text).writerows([TABLE.column_names, *cells])
    return write(text.getvalue())


@pytest.fixture
def saved(tmp_path):
    def save(table=TABLE, **options):
        pq.write_table(table, tmp_path / "t.parquet", **options)
        return tmp_path / "t.parquet"

    return save


def figures(data, x=None, **options):
    found = fit(data, "y", x, **options).to_dict()
    return found["coefficients"], found["rows"]["used"]


@pytest.mark.parametrize("name", COLUMNS)
def test_each_type_fits_as_its_csv_does(name, twin, saved):
    expected = figures(twin, TERMS[name])
    assert figures(saved(row_group_size=7), TERMS[name]) == expected
    assert figures(TABLE, TERMS[name]) == expected
    assert figures(pl.from_arrow(TABLE.select(["y", name])), TERMS[name]) == expected
    assert figures({"y": np.array(Y), name: TABLE[name]}, TERMS[name]) == expected


@pytest.mark.parametrize("group", [100, 700, 9000])
def test_groups_that_are_joined_whole_or_split_keep_every_row(group, saved, monkeypatch):
    monkeypatch.setattr(parquet, "BLOCK_VALUES", 1)
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(9000, 2)), columns=["x", "y"])
    path = saved(pa.table(frame), row_group_size=group)
    found, expected = (fit(data, "y", cv=5, residuals=True, jobs=2) for data in (path, frame))
    assert found.coefficients.estimate.tolist() == pytest.approx(
        np.polyfit(frame.x, frame.y, 1)[::-1]
    )
    assert found.validation["rmse"] == pytest.approx(expected.validation["rmse"], rel=1e-12)
    assert found.residuals.row.tolist() == list(range(1, 9001))


def test_predict_writes_every_column_back(linreg, saved, twin, tmp_path):
    fit(twin, "y", "float").save(model := tmp_path / "m.json")
    path = saved(TABLE.append_column("tags", pa.array([{"a": [n, 2]} for n in ROWS])))
    rows = list(csv.DictReader(io.StringIO(linreg("predict", model, path, twin).out)))
    assert [row["prediction"] for row in rows[:40]] == [row["prediction"] for row in rows[40:]]
    names = ("float32", "string", "date", "id", "tags")
    expected = ["1000.02", "'=d", "2024-01-07", str(2**60 + 2), '{"a":[2,2]}']
    assert [rows[2][name] for name in names] == expected
    assert datetime.fromisoformat(rows[2]["zoned"]) == datetime(2024, 1, 1, 4, 30, tzinfo=UTC)
    assert (rows[4]["int"], rows[4]["status"]) == ("", "missing")
    assert [row["string"] for row in rows[:2]] == ["a,b", 'c"']


def test_columns_describes_it(linreg, saved, twin):
    found, expected = (linreg("columns", each, "--format", "json").json for each in (saved(), twin))
    assert found["columns"] == expected["columns"]
    assert (found["rows"], found["separator"]) == (40, None)


def test_saved_row_numbers_and_empty_columns_are_not_predictors(tmp_path):
    frame = pd.DataFrame({"x": ROWS, "none": np.nan, "y": Y}).iloc[[5, 1, 9, 2, 30]]
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert fit(path, "y").coefficients.term.tolist() == ["(intercept)", "x"]


def test_a_bad_cell_is_placed(saved):
    with pytest.raises(DataError, match="row 2, column 'x'"):
        fit(saved(pa.table({"x": [1, np.inf, 3], "y": [1, 2, 4]})), "y")


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:60] + b"\xff" * 40 + b[100:]])
def test_damage_is_refused(damage, saved, write):
    path = write(damage(saved(write_page_checksum=True).read_bytes()), "d.parquet")
    with pytest.raises(DataError, match="cut off or damaged"):
        fit(path, "y", "int")


def test_it_has_no_lines_to_drop(saved):
    with pytest.raises(UsageError, match="--where"):
        fit(saved(), "y", drop_lines="2")


def test_the_command_loads_pyarrow_late(saved, twin, tmp_path):
    fit(twin, "y", "zoned,string").save(model := tmp_path / "m.json")
    command = [sys.executable, "-m", "linreg_cli", "predict", model, saved()]
    assert subprocess.run(command, capture_output=True, check=True).stdout.count(b"\n") == 41


def test_without_pyarrow_polars_works_and_parquet_names_the_extra(saved):
    code = """
import sys; sys.modules["pyarrow"] = None
import polars as pl, linreg_cli
frame = pl.read_parquet(sys.argv[1], columns=["y", "int", "dictionary", "date", "bool", "money"])
found = linreg_cli.fit(frame, "y", "int,dictionary,date")
print(len(found.predict(frame)), found.score(frame)["r2"] > 0)
linreg_cli.fit(sys.argv[1], "y")
"""
    path = saved(TABLE.drop_columns("zoned"))
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert done.stdout == "40 True\n"
    assert 'pip install ".[parquet]"' in done.stderr


def test_a_dict_of_lists():
    found = fit({"x": [1, 2, None, 4], "y": (3, 5, 0, 9)}, "y")
    assert found.predict({"x": range(2)}).prediction.tolist() == pytest.approx([1, 3])


@pytest.mark.parametrize(
    ("data", "error", "said"),
    [
        ({"x": [1, 2], "y": [1]}, DataError, "1 value"),
        ({"x": 1, "y": [1]}, UsageError, "list or array"),
        ({"x": pd.Series([1], [1]), "y": pd.Series([1])}, DataError, "indexes"),
        (pl.LazyFrame({"y": [1]}), UsageError, "collect"),
    ],
)
def test_what_is_not_a_table_is_refused(data, error, said):
    with pytest.raises(error, match=said):
        fit(data, "y")


def test_a_file_of_no_rows_still_gives_a_header(linreg, saved, twin, tmp_path):
    fit(twin, "y", "int,string").save(model := tmp_path / "m.json")
    path = saved(TABLE.select(["int", "string"])[:0])
    assert linreg("predict", model, path).out == "int,string,prediction,status\n"


def test_times_of_day_are_the_levels_of_a_csv_file(tmp_path):
    frame = pd.DataFrame({"shift": [time(6 + n % 2 * 8) for n in ROWS], "y": Y})
    frame.to_parquet(path := tmp_path / "a.parquet")
    result = fit(path, "y", "cat(shift)", encoding="cp1252")
    assert list(result.coefficients.term) == ["(intercept)", "shift[14:00:00]"]
    assert "Did not apply --encoding" in result.notes[0]


def test_a_folder_of_parts_is_told_its_files(tmp_path):
    pd.DataFrame({"y": Y}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(DataError, match=r"is a folder. Name its files: .*/\*\.parquet$"):
        fit(tmp_path, "y")


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", None])
def test_a_timestamp_is_one_level_in_csv_and_parquet(linreg, write, tmp_path, form):
    times = [datetime(2024, 1, 1, 12 * (n % 2), tzinfo=UTC) for n in ROWS]
    pq.write_table(pa.table({"t": times, "y": Y}), stored := tmp_path / "data.parquet")
    cells = [each.strftime(form) if form else each.astimezone(EAST) for each in times]
    text = write("t,y\n" + "".join(f"{t},{y}\n" for t, y in zip(cells, Y, strict=True)))
    model, as_json = tmp_path / "model.json", ("--format", "json")
    both = linreg("fit", text, stored, "--y", "y", "--x", "cat(t)", "--save", model, *as_json)
    assert [*map(abs, both.estimates.values())][1:] == pytest.approx(
        [abs(np.mean(Y[1::2]) - np.mean(Y[::2]))]
    )
    for path in (text, stored):
        assert "40 rows: 40 ok" in linreg("predict", model, path).err


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y", "%d-%b-%Y", "%B %d, %Y", "%Y/%m/%d"])
def test_a_date_is_one_level_however_each_file_writes_it(linreg, write, tmp_path, form):
    days = [date(2024, 1, 2 + 18 * (n % 2)) for n in ROWS]

    def written(form, name):
        rows = (f'"{day.strftime(form)}",{y}\n' for day, y in zip(days, Y, strict=True))
        return write("t,y\n" + "".join(rows), name)

    pq.write_table(pa.table({"t": days, "y": Y}), stored := tmp_path / "data.parquet")
    text, model = written(form, "a.csv"), tmp_path / "model.json"
    first, second = np.mean(Y[::2]), np.mean(Y[1::2])
    for other in (written("%m/%d/%Y", "b.csv"), stored):
        both = fit([text, other], "y", "cat(t)")
        estimates = dict(zip(both.coefficients.term, both.coefficients.estimate, strict=True))
        assert estimates == pytest.approx({"(intercept)": first, "t[2024-01-20]": second - first})
    both.save(model)
    assert "40 rows: 40 ok" in linreg("predict", model, text).err
    assert list(fit([stored, text], "y", "cat(t)", by="t").groups) == ["2024-01-02", "2024-01-20"]
    assert fit([text, text], "y", "cat(t)").bases == {"t": days[0].strftime(form)}


def test_a_level_whose_date_has_two_readings_is_asked_about(write, tmp_path):
    days = [date(2024, 2, 1), date(2024, 2, 3)]
    pq.write_table(pa.table({"t": days, "y": [1, 5]}), stored := tmp_path / "data.parquet")
    files = [stored, write("t,y\n01/02/2024,3\n03/02/2024,7\n")]
    with pytest.raises(DataError, match="--date-format %d/%m/%Y"):
        fit(files, "y", "cat(t)")
    told = fit(files, "y", "cat(t)", date_format="%d/%m/%Y")
    assert told.coefficients.estimate.tolist() == [2, 4]


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize(
    "spellings",
    [("2/1/2024", "02/01/2024", "20/01/2024"), ("2 Jan 24", "2 January 24", "20 Jan 24")],
)
def test_two_spellings_of_a_date_are_one_level(write, spellings, files):
    one, other, later = spellings
    parts = [f"{one},1\n{later},5\n", f"{other},3\n{later},7\n"]
    texts = parts if files == 2 else ["".join(parts)]
    paths = [write("t,y\n" + text, f"{at}.csv") for at, text in enumerate(texts)]
    assert fit(paths, "y", "cat(t)").coefficients.estimate.tolist() == [2, 4]
