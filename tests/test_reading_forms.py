"""A file as people save it gives the clean file's result, and says what it assumed."""

import bz2
import gzip
import lzma
from datetime import date, timedelta
from fractions import Fraction

import pytest

from linreg_cli import fit

XS = "4.5 25.25 23.1 8.4 17.75 12.3 30.9 6.6 19.05 1.8 27.2 13.6".split()  # noqa: SIM905
YS = [f"{1000 + 70 * float(x) + (at * 37) % 101 - 50:.2f}" for at, x in enumerate(XS)]
SHOPS = [f"shop {letter}" for letter in "abcdefghijkl"]
SUM_X, SUM_Y = (f"{float(sum(map(Fraction, each))):.2f}" for each in (XS, YS))
MEAN_X, MEAN_Y = (f"{float(each) / len(XS):.2f}" for each in (SUM_X, SUM_Y))


def line_through(xs, ys):
    xs, ys = [*map(Fraction, xs)], [*map(Fraction, ys)]
    mean_x, mean_y = sum(xs) / len(xs), sum(ys) / len(ys)
    slope = sum((x - mean_x) * y for x, y in zip(xs, ys, strict=True))
    slope /= sum((x - mean_x) ** 2 for x in xs)
    return pytest.approx([float(mean_y - slope * mean_x), float(slope)], rel=1e-11)


def rows(template="{x},{y}", x=str, y=str):
    return "".join(
        template.format(x=x(one), y=y(two), shop=shop, n=n) + "\n"
        for n, (one, two, shop) in enumerate(zip(XS, YS, SHOPS, strict=True), 1)
    )


def comma(text):
    return text.replace(".", ",")


def grouped(text):
    return f"{float(text):,.2f}"


def german(text):
    return grouped(text).translate(str.maketrans(".,", ",."))


def halves(text, between):
    lines = text.splitlines(keepends=True)
    return "".join(lines[:7]) + between + "".join(lines[7:])


PLAIN, NAMED = "x,y\n" + rows(), "shop,x,y\n" + rows("{shop},{x},{y}")
EXPORT = (
    "\ufeffUmsatz 2024;;\nStand:;01.03.2024;\n;;\nshop;x;y\n;kg;EUR\n"
    + rows("{shop};{x};{y}", comma, german)
    + f";;\nGesamt;{comma(SUM_X)};{german(SUM_Y)}\n;;\nQuelle: eigene Erhebung, 2024;;\n"
).replace("\n", "\r\n")

# The file, and what a note must mention.
FORMS = {
    "semicolons": (PLAIN.replace(",", ";"), "semicolons"),
    "tabs": (PLAIN.replace(",", "\t"), "tabs"),
    "pipes": (PLAIN.replace(",", " | "), "pipes"),
    "aligned": ("     x        y\n" + rows("{x:>6} {y:>8}"), "spaces"),
    "aligned, quoted text": ("shop x y\n" + rows('"{shop}"  {x}\t{y}'), "spaces"),
    "markdown": ("| x | y |\n|---|--:|\n" + rows("| {x} | {y} |"), "pipes"),
    "psql": (" x | y\n---+---\n" + rows(" {x} | {y}") + "(12 rows)\n", "(12 rows)"),
    "mysql": (
        "+---+---+\n| x | y |\n+---+---+\n" + rows("| {x} | {y} |") + "+---+---+\n",
        "pipes",
    ),
    "sep line": ("sep=;\n" + PLAIN.replace(",", ";"), None),
    "CRLF": (PLAIN.replace("\n", "\r\n"), None),
    "CR": (PLAIN.replace("\n", "\r"), None),
    "CR CR LF": (PLAIN.replace("\n", "\r\r\n"), None),
    "byte-order mark": ("\ufeff" + PLAIN, None),
    "no last line feed": (PLAIN.strip(), None),
    "padded": (" x , y \n" + rows(" {x} ,  {y} "), None),
    "quoted": ('"x","y"\n' + rows('"{x}", "{y}"'), None),
    "quoted, closing separator": ('"x","y"\n' + rows('"{x}","{y}",'), None),
    "line breaks": ("x,y,note\n" + rows('{x},{y},"a\n7,7,""b"""'), "several lines"),
    "inches and hashes": ("note,x,y\n" + rows('#{n} 12" pipe,{x},{y}'), None),
    "title": ("Sales of y by x\n\n" + PLAIN, "Skipped 1 line"),
    "padded details": ("Report,,\nYear,2024,\n,,\n" + NAMED, "Skipped 2 lines"),
    "details that name a column": ("Target,y\nMade,2024-03-01\n\n" + PLAIN, "Skipped 2 lines"),
    "comments": ("# x, y and more\n#\n# 1,2\n" + PLAIN, "Skipped 3 lines"),
    "header in a comment": ("# x y\n" + rows("{x} {y}"), None),
    "header in a tight comment": ("#x,y\n" + rows(), None),
    "comment below the header": ("x,y\n# from 2 scales\n" + rows(), None),
    "grouped header": (",measured,\n" + NAMED, "Skipped 1 line"),
    "units": ("x,y\nkg,EUR\n" + rows(), "--units-row"),
    "units with numbers": ("x,y\n1/s,(1000 t)\n" + rows(), "--units-row"),
    "unknown units": ("x,y\nfurlongs,guineas\n" + rows(), "--units-row"),
    "units beside text": ("shop,x,y\nname,[m/s],-\n" + rows("{shop},{x},{y}"), "--units-row"),
    "empty rows": (halves(PLAIN, "\n,\n  \n") + ",\n,\n\n", None),
    "closing separators": ("x,y,,\n" + rows("{x},{y},,"), None),
    "closing separators on rows": ("x,y\n" + rows("{x},{y},"), None),
    "closing separator on the header": ("x,y,\n" + rows(), None),
    "row names": ('"x","y"\n' + rows('"{n}",{x},{y}'), "--row-names"),
    "row names, last column empty": ('"x","y","z"\n' + rows('"{n}",{x},{y},'), "--row-names"),
    "bare row names": ("x\ty\n" + rows("{shop}\t{x}\t{y}"), "--row-names"),
    "pandas' index": (",x,y\n" + rows("{n},{x},{y}"), None),
    "joined": (halves(PLAIN, "x,y\n"), "repeats"),
    "joined, with titles": (
        "\ufeffSales\nx,y\nkg,g\n" + halves(rows(), "\ufeffSales\nx,y\nkg,g\n"),
        "repeats",
    ),
    "joined to an empty file": ("x,y\n" + PLAIN, "repeats"),
    "foot note": (PLAIN + "Provisional\n", "Provisional"),
    "foot notes": (NAMED + "\nAll figures in euros\nsee 2, 3\n* estimated\n", "3 lines"),
    "foot sentence": (NAMED + "Figures are not final\n", "not final"),
    "foot note like a row": (NAMED + "Source: Smith, Jones, 2020\n", "Smith"),
    "foot longer than the table": (PLAIN + "".join(f"Note: {n} a,\n" for n in range(15)), "15 l"),
    "export stamp": (NAMED + "\nExported,2024-03-01,\n", "Exported"),
    "end-of-file mark": (NAMED + "\x1a", "1 line"),
    "totals": (NAMED + f"Total,{SUM_X},{SUM_Y}\n", "totals on line 14"),
    "rounded totals": (NAMED + f"Sum:,{float(SUM_X):.0f},{float(SUM_Y):.0f}\n", "totals"),
    "totals of one column": (PLAIN + f"Total,{SUM_Y}\n", "totals"),
    "totals with no label": (NAMED + f",{SUM_X},{SUM_Y}\n", "totals"),
    "totals in Finnish": (NAMED + f"Yhteensä,{SUM_X},{SUM_Y}\n", "totals"),
    "totals above a padded note": (NAMED + f"Total,{SUM_X},{SUM_Y}\nUnaudited,,\n", "totals"),
    "means": (NAMED + f"Average,{MEAN_X},{MEAN_Y}\n", "totals"),
    "means with no label": (NAMED + f",{MEAN_X},{MEAN_Y}\n", "totals"),
    "totals and means": (NAMED + f"Total,{SUM_X},{SUM_Y}\nMean,{MEAN_X},{MEAN_Y}\n", "totals"),
    "a shop called Total": (NAMED.replace("shop l", "Total"), "Kept line 13"),
    "a shop called Total, and totals": (
        NAMED.replace("shop l", "Total") + f"Total,{SUM_X},{SUM_Y}\n",
        "totals on line 14",
    ),
    "a last row like a note": (NAMED.replace("shop l", "Alien: Covenant"), None),
    "a last row set apart": (NAMED.replace("shop l", "\n* shop l"), None),
    "a last row with a bad unused cell": (
        "shop,n,x,y\n" + rows("({shop}),{n},{x},{y}").replace("l),12", "l),lost"),
        None,
    ),
    "names": (" X ,Y\n" + rows(), None),
    "decimal commas": ("x;y\n" + rows("{x};{y}", comma, comma), "decimal comma"),
    "quoted decimal commas": ("x,y\n" + rows('"{x}","{y}"', comma, comma), "decimal comma"),
    "thousands": ("x,y\n" + rows('{x},"{y}"', y=grouped), "comma between thousands"),
    "Swiss thousands": ("x;y\n" + rows("{x};{y}", y=lambda y: grouped(y).replace(",", "'")), None),
    "spaced thousands": (
        "x;y\n" + rows("{x};{y} €", comma, lambda y: german(y).replace(".", "\u202f")),
        "'€'",
    ),
    "exponents": ("x,y\n" + rows("{x}e0,+{y}E+00"), None),
    "currency and unit": ("x,y\n" + rows('{x} kg,"${y}"', y=grouped), "'$'"),
    "percent": ("x,y\n" + rows("{x}%,{y}", lambda x: int(Fraction(x) * 100)), "--keep-percent"),
    "a German export": (EXPORT, "totals"),
}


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


def test_sums_with_neither_label_nor_empty_cell_are_data(write):
    estimates, summary = read(write(PLAIN + f"{SUM_X},{SUM_Y}\n"))
    assert estimates == line_through([*XS, SUM_X], [*YS, SUM_Y])
    assert "--skip-footer 1" in summary.notes[0]


def test_skip_footer_0_keeps_totals(write):
    path = write(FORMS["totals"][0])
    assert read(path, skip_footer=0)[0] == line_through([*XS, SUM_X], [*YS, SUM_Y])


def test_totals_that_stay_are_noted(write):
    short = read(write(FORMS["totals"][0] + "Unaudited\n"), skip_footer=1)[1]
    assert "Kept line 14" in " ".join(short.notes)
    on_top = read(write(NAMED.replace("\n", f"\nTotal,{SUM_X},{SUM_Y}\n", 1)))[1]
    assert "Kept the first row" in " ".join(on_top.notes)


def test_totals_of_figures_that_cancel(write):
    text = "shop,x,y\na,10.25,-7.5\nb,-9.5,12.75\nc,3.5,-2.5\n,4.25,2.75\n"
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
    monkeypatch.setattr("linreg_cli.reading.sources.CHUNK_BYTES", 100_000)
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
