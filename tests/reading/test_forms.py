"""A file as people save it gives the clean file's result, and says what it assumed."""

import bz2
import gzip
import lzma
from datetime import date, timedelta

import pytest
from reading_forms import (
    EXPORT,
    FORMS,
    NAMED,
    PLAIN,
    XS,
    YS,
    comma,
    german,
    halves,
    line_through,
    rows,
)

from linreg_cli import fit


def read(path, x="x", **options):
    result = fit(path, y="y", x=x, **options)
    return result.coefficients["estimate"].tolist(), result.summary


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_result(form, write):
    text, note = FORMS[form]
    estimates, summary = read(write(text))
    assert estimates == line_through(XS, YS)
    assert (summary.rows.read, summary.rows.used) == (12, 12)
    assert note is None or note in " ".join(summary.notes)


# With no names, such a second line may as well be the header below a title, or a bad row.
UNCLEAR_UNITS = ("unknown units", "units with numbers")


@pytest.mark.parametrize("form", [each for each in FORMS if each not in UNCLEAR_UNITS])
def test_columns_finds_the_same_table_with_no_names_to_go_by(form, write, linreg):
    facts = linreg("columns", write(FORMS[form][0]), "--format", "json").json
    x = next(each for each in facts["columns"] if each["name"].lower() == "x")
    assert (facts["rows"], x["min"], x["max"], x["first_bad_cell"]) == (12, 1.8, 30.9, None)


@pytest.mark.parametrize(
    "form",
    ["a German export", "row names", "foot longer than the table", "details that name a column"],
)
def test_by_pipe_and_with_no_x(form, linreg):
    run = linreg("fit", "-", "--y", "y", "--format", "json", stdin=FORMS[form][0])
    assert list(run.estimates.values()) == line_through(XS, YS)


def test_a_clean_file_has_no_notes(write):
    assert read(write(NAMED))[1].notes == []


@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_archives(suffix, pack, write):
    path = write(pack.compress(EXPORT.encode()), f"data.csv.{suffix}")
    assert read(path)[0] == line_through(XS, YS)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (PLAIN.replace(",", "~"), {"sep": "~"}),
        (("x,y,é\n" + rows("{x},{y},°")).encode("cp1252"), {"encoding": "cp1252"}),
        (PLAIN.encode("utf-16"), {"encoding": "utf-16"}),
        ("1,2\n3,4\n" + PLAIN, {"skip_rows": 2}),
        (PLAIN + "7,7\n8\n", {"skip_footer": 2}),
        ("x,y\n1,1000\n" + rows(), {"units_row": "yes"}),
        ("x,y\n" + rows("7,{x},{y}"), {"row_names": "yes"}),
        (PLAIN + "-999.0,5\n6,lost\n", {"na": ["-999", "LOST"]}),
        ("x,y\n" + rows("{x}%,{y}"), {"keep_percent": True}),
    ],
)
def test_a_flag_overrides_the_guess(text, options, write):
    assert read(write(text), **options)[0] == line_through(XS, YS)


def test_no_header(write):
    result = fit(write("Title\n" + rows()), y="c2", x="c1", no_header=True)
    assert result.coefficients["estimate"].tolist() == line_through(XS, YS)


@pytest.mark.parametrize(
    "gap",
    ["", "NA", "n/a", "NAN", "Null", "None", "?", ".", "-", "***", "#N/A", "#div/0!", '""', " "],
)
def test_a_gap_drops_its_row_wherever_it_is(gap, write):
    estimates, summary = read(
        write(f"x,y\n{gap},1\n{halves(rows(), f'2,{gap}{chr(10)}')}{gap},3\n")
    )
    assert estimates == line_through(XS, YS)
    assert summary.rows.dropped == 3


@pytest.mark.parametrize("negative", ["({})", "−{}", "-${}", "(${})", "$-{}"])
def test_negative_numbers(negative, write):
    path = write("x,y\n" + rows(y=negative.format))
    assert read(path)[0] == line_through(XS, [f"-{y}" for y in YS])


@pytest.mark.parametrize(
    "body",
    [
        "a,1,2\nb,2,4\nc,3,6",
        "a,1,2\nb,2,4\n,4,7",
        "a,1,5\nb,3,1\nc,5,3\nd,3,4\nTotal,3,3",  # its figures are the means
        "Average,1,2\nGood,5,6\nPoor,3,4\nAverage,3,4",
        "a,10,21\nb,30,41\nc,20,28\nSocial media,20,30",
        "\n".join(f"day {n},{n},{2**n}" for n in range(14)),  # each is nearly the sum of the rest
        "\n".join(f"shop {n}:,{n},{n * n}" for n in range(9)),
        "y,1,2\nx,2,5\nc,4,6",
    ],
)
def test_rows_that_resemble_totals_notes_or_a_header_are_kept(body, write):
    _, xs, ys = zip(*(line.split(",") for line in body.splitlines()), strict=True)
    path = write(f"shop,x,y\n{body}\n")
    assert read(path)[0] == read(path, x=None)[0] == line_through(xs, ys)


def test_totals_of_figures_that_cancel(write):
    text = "shop,x,y\na,10.25,-7.5\nb,-9.5,12.75\nc,3.5,-2.5\nTotal,4.25,2.75\n"
    assert read(write(text))[0] == line_through([10.25, -9.5, 3.5], [-7.5, 12.75, -2.5])


@pytest.mark.parametrize(
    ("header", "name"), [("Unit_Price", "unit price"), ("Cafe\u0301", "Café"), ("# beds", "# beds")]
)
def test_names(header, name, write):
    assert read(write(f"{header},y\n" + rows()), x=name)[0] == line_through(XS, YS)


def test_an_exact_name_comes_first(write):
    assert read(write("X,x,y\n" + rows("{n},{x},{y}")))[0] == line_through(XS, YS)


def test_years_as_names(write):
    result = fit(write("shop,2019,2020\n" + rows("{shop},{x},{y}")), y="2020", x="2019")
    assert result.coefficients["estimate"].tolist() == line_through(XS, YS)


@pytest.mark.parametrize(
    ("pattern", "stated"),
    [
        *((each, None) for each in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y")),
        ('"%B %d, %Y"', None),
        ("%Y-%m-%dT02:00:00+02:00", None),
        ("%Y%m%d", "%Y%m%d"),
        ("%y/%m/%d", "%y/%m/%d"),
    ],
)
def test_dates_are_days_since_1970(pattern, stated, write):
    days = [19_700 + 9 * at for at in range(12)]
    cells = [(date(1970, 1, 1) + timedelta(day)).strftime(pattern) for day in days]
    path = write("x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(cells, YS, strict=True)))
    assert read(path, date_format=stated)[0] == line_through(days, YS)


def test_none_is_a_level_and_na_a_gap(write):
    result = fit(write("x,y\nNone,1\nNone,3\n Oak ,7\nOak,9\nNA,100\n"), y="y", x="x")
    assert result.coefficients[["term", "estimate"]].values.tolist() == [
        ["(intercept)", 2],
        ["x[Oak]", 6],
    ]


def test_a_first_row_of_1000_t_is_data_among_tonnes(write):
    path = write("x,y\n1000 t,1000 t\n900 t,5 t\n700 t,8 t\n")
    assert read(path)[0] == line_through([1000, 900, 700], [1000, 5, 8])


def test_merge_levels(write):
    path = write("x,y\nElm,1\nELM,2\nｅｌｍ,3\nOak.,7\noak,9\n")
    assert read(path, merge_levels=True)[0] == [2, 6]


def test_ranges_are_levels(write):
    text = "".join(f"{low}-{low + 4},{low}\n" for low in range(0, 60, 5)) * 2
    assert len(read(write("x,y\n" + text))[0]) == 12


def test_files_are_matched_by_name(write):
    first = write("x,y\n" + "".join(rows().splitlines(True)[:5]), "a.csv")
    rest = rows("{y};{shop};{x}", comma, german).splitlines(True)[5:]
    second = write("Title\nY;shop;X\n" + "".join(rest), "b.csv")
    assert read([first, second])[0] == line_through(XS, YS)


@pytest.mark.parametrize(
    ("late", "value", "note"),
    [("2,5", "2.5", "decimal comma"), ("1.234,5", "1234.5", "decimal comma"), ("2.5", "2.5", "")],
)
def test_a_mark_that_first_appears_far_down(late, value, note, write):
    xs = [str(n % 50) for n in range(1200)]
    path = write("x;y\n" + "".join(f"{x};{x}\n" for x in xs) + f"{late};7\n")
    estimates, summary = read(path)
    assert estimates == line_through([*xs, value], [*xs, 7])
    assert note in " ".join(summary.notes)


def test_thousands_that_first_appear_far_down_are_noted(write):
    xs = [str(n % 50) for n in range(1200)]
    estimates, summary = read(write("x,y\n" + "".join(f"{x},{x}\n" for x in xs) + '"3,200",7\n'))
    assert estimates == line_through([*xs, 3200], [*xs, 7])
    assert summary.notes == ["Read 'x' with a comma between thousands (--decimal)."]


def test_a_column_that_begins_empty(linreg, monkeypatch):
    monkeypatch.setattr("linreg_cli.reading.csv.text.CHUNK_BYTES", 100_000)
    text = "x;y\n" + ";1\n" * 150_000 + rows("{x};{y}", comma, comma)
    run = linreg("fit", "-", "--y", "y", "--x", "x", "--format", "json", stdin=text)
    assert list(run.estimates.values()) == line_through(XS, YS)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,5|2,25", [4, 5.5]),
        ("1 200|2 300", [2401, 4601]),
        ("5 kg|6 kg", [11, 13]),
        ('1|""|NA|3', [3, None, None, 7]),
        ("7", [15]),
        ("1|2|3", [3, 5, 7]),
        ("1|2||Source: a guess", [3, 5]),
    ],
)
def test_one_column_of_numbers(cells, expected, write):
    unit = " kg" * ("kg" in cells)
    model = fit(write(f"x,y\n0{unit},1\n1{unit},3\n2{unit},5\n"), y="y", x="x")
    found = model.predict(write("x\n" + cells.replace("|", "\n") + "\n", "new.csv"))["prediction"]
    assert found.astype(object).where(found.notna(), None).tolist() == expected


@pytest.mark.parametrize(
    "levels", [("New York", "Los Angeles"), ("Paris, France", "Rome, Italy"), ("a", "Other: (b)")]
)
def test_one_column_of_text(levels, write):
    one, two = levels
    model = fit(write(f'x,y\n"{one}",1\n"{one}",3\n"{two}",5\n"{two}",7\n'), y="y", x="x")
    assert model.predict(write(f"x\n{one}\n{two}\n", "new.csv"))["prediction"].tolist() == [2, 6]


def test_a_last_block_that_starts_with_a_hollow_row(write, monkeypatch):
    monkeypatch.setattr("linreg_cli.reading.csv.text.CHUNK_BYTES", 40_000)
    rows = [f"{at},{at * at},{'long ' * 7000},{'a' * (at < 18)}" for at in range(20)]
    assert fit(write("\n".join(["x,y,text,mark", *rows])), y="y", x="x").rows.used == 20
