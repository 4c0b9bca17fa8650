"""What cannot be read for sure is refused, with where it is and how to mend it."""

import gzip

import pytest

from linreg_cli import fit
from linreg_cli.errors import DataError
from linreg_cli.reading.csv import layout, records

ROWS = "1,3\n2,5\n3,8\n4,9\n"
PLAIN = "x,y\n" + ROWS
NAMED = "shop,x,y\na,11,30\nb,12,52\nc,13,81\nd,14,93\ne,17,99\n"  # sums: 67 and 355


def column(*cells, sep=","):
    return f"x{sep}y\n" + "".join(f"{cell}{sep}{y}\n" for y, cell in enumerate(cells))


# The file, and what the message must name.
REFUSALS = {
    "a word": (column(1, 2, "about 12", 4), "line 4", "column 'x'", "'about 12'", "--na"),
    "a word in the first row": (column("pending", 1, 2, 3), "line 2", "'pending'"),
    "a word in the last row": (column(1, 2, 3, "pending"), "line 5", "'pending'"),
    "words in the first row": ("x,y\nerror,error\n" + ROWS, "line 2", "'error'"),
    "words in a named first row": (NAMED.replace("11,30", "away,away"), "line 2", "'away'"),
    "words in a named last row": (NAMED + "f,away,away\n", "line 7", "'away'"),
    "mostly one word": (column(*["tbd"] * 9, 1, 2, 3), "'tbd'"),
    "a limit of detection": (column(1, "<0.5", "<0.2", "<0.1"), "line 3", "'<0.5'"),
    "infinity": (column(1, 2, "-inf", 4), "line 4", "finite"),
    "overflow": (column(1, 2, "1e999", 4), "line 4", "finite"),
    "a truth value": (column(1, 2, "True", 4), "line 4", "'True'"),
    "mixed units": (column("1 kg", "2 kg", "3 lb"), "line 4", "'3 lb'", "'kg'"),
    "mixed currencies": (column("$1", "€2", "$3"), "line 3", "'€2'"),
    "a lone percent": (column(1, 2, "3%"), "line 4", "'3%'"),
    "two marks": (column("1,5", "2,5", "3.5", sep=";"), "line 4", "'3.5'", "--decimal"),
    "a comma among points": (column(1.5, 2.5, '"3,5"'), "line 4", "'3,5'"),
    "point or thousands": (column("1.234", "2.345", "3.456", sep=";"), "line 2", "--decimal"),
    "comma or thousands": (column('"1,234"', '"2,345"', '"3,456"'), "line 2", "--decimal"),
    "day or month": (column("01/02/2024", "02/03/2024", "03/04/2024"), "line 2", "--date-format"),
    "day and month": (column("13/02/2024", "14/02/2024", "02/15/2024"), "line 4", "day first"),
    "no such date": (column("2023-02-27", "2023-02-28", "2023-02-29"), "line 4", "not a date"),
    "an unknown unit": (column(*(f"{n}0 sq ft" for n in range(1, 10))), "'10 sq ft'", "cat(x)"),
    "months": (column(*(f"{m}-2{y}" for m in ("Jan", "Jul") for y in range(5))), "--date-format"),
    "durations": (column(*(f"1:0{n}:30" for n in range(9))), "'1:00:30'", "cat(x)"),
    "numbers kept as text": (column(*(f"'{n}.5" for n in range(9))), "line 2", "cat(x)"),
    "NA among codes": (column("EU", "NA", "EU", "AS"), "line 3", "--keep-na", "--na NA"),
    "too many cells": ("x,y\n1,2\n3,1,234\n5,6\n7,8\n", "line 3", "3 cells", "quotes"),
    "too many cells on each row": ("x,y\n1,1,200\n2,1,350\n3,2,100\n", "line 2", "quotes"),
    "years are not row names": ("x;y\n2001;5;7\n2002;6;9\n2003;8;9\n", "line 2", "--row-names"),
    "spaced thousands in aligned columns": ("x y\n1 1 200\n2 1 300\n3 2 100\n", "line 2"),
    "too few cells": ("x,y\n1,2\n3\n5,6\n7,8\n", "line 3", "1 cell"),
    "a cell past the names": ("x,y\n1,2,\n3,1,234\n5,6,\n7,8,\n", "line 3", "'234'"),
    "a gap in aligned columns": ("x y z\n1 2 3\n4   6\n7 8 9\n1 1 1\n", "line 3", "2 cells"),
    "cut off": (PLAIN + "5", "line 6", "cut off", "--drop-lines 6"),
    "cut off after a name": (NAMED + "f,1", "line 7", "cut off"),
    "cut off in a name": (NAMED + "New York Ci", "line 7", "cut off"),
    "cut off, double-spaced": (NAMED.replace("\n", "\n\n") + "f,1", "line 13", "cut off"),
    "an unclosed quote": (NAMED.replace("b,", '"b,'), "line 3", "quote"),
    "two stray quotes": (NAMED.replace("b,", '"b,').replace("d,", '"d,'), "line 3", "quote"),
    "ditto marks": (NAMED.replace("b,", '",').replace("c,", '",'), "line 3", "quote"),
    "a name twice": ("x,y,x\n1,2,3\n4,5,7\n", "line 1", "'x'", "more than one"),
    "a misspelt name": ("xx,y\n" + ROWS, "no column 'x'", "'xx'"),
    "no header": (ROWS, "line 1", "--no-header"),
    "data above the header": (ROWS + PLAIN, "line 1", "--skip-rows 4"),
    "sorted with its header": ("a,1\nb,2\nc,3\nx,y\nz,4\n", "line 1", "--skip-rows 3"),
    "joined in another order": (PLAIN + "y,x\n" + ROWS, "line 6"),
    "no rows": ("x,y\n", "no rows"),
    "nothing": ("", "empty"),
    "not UTF-8": (NAMED.replace("c,", "é,").encode("cp1252"), "line 4", "--encoding"),
    "UTF-16": (PLAIN.encode("utf-16"), "--encoding"),
    "a workbook": (b"PK\x03\x04" + bytes(40), "workbook", "as CSV"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_the_cause(case, write):
    content, *named = REFUSALS[case]
    with pytest.raises(DataError) as refusal:
        fit(write(content), y="y", x="x")
    assert [each for each in ("data.csv", *named) if each not in str(refusal.value)] == []


def test_a_refusal_exits_3_and_prints_no_result(linreg):
    run = linreg("fit", "-", "--y", "y", stdin=REFUSALS["a word"][0], code=3)
    assert run.out == ""
    assert "standard input, line 4" in run.err


@pytest.mark.parametrize(
    ("bad", "named"),
    [(b"12o,1,a", "'12o'"), (b"1,2", "2 cells"), (b'1,2,"a', "quote"), (b"1,2,\xe9", "--encoding")],
)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_line_numbers_are_true_at_any_depth(bad, named, line_end, write, small_blocks):
    above = b"Title\n\nx,y,note\n" + b'1,2,"two\nlines"\n\n3,5,b\n' * 150
    path = write((above + bad + b"\n4,4,c\n" * 50).replace(b"\n", line_end))
    with pytest.raises(DataError, match=rf"line 604\b.*{named}"):
        fit(path, y="y", x="x")


def test_blocks_may_not_settle_on_different_marks(write, small_blocks):
    whole = "1;2\n3;5\n" * 600
    with pytest.raises(DataError, match=r"line 2403.*'2\.5'"):
        fit(write(f"x;y\n{whole}1,5;1\n{whole}2.5;1\n"), y="y", x="x")


def test_numbers_below_a_long_run_of_words(write):
    path = write(column(*["waiting", "lost"] * 600, *range(50)))
    with pytest.raises(DataError, match=r"line 1202.*begins with words"):
        fit(path, y="y", x="x")


def test_with_no_x_a_column_that_began_empty_must_stay_so(write):
    path = write("x,z,y\n" + "1,,2\n3,,5\n" * 600 + "4,7,5\n")
    with pytest.raises(DataError, match=r"line 1202, column 'z'.*--x"):
        fit(path, y="y")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (column("1 kg", "2 kg"), column("3 lb", "4 lb")),
        (column("1%", "2%"), column(3, 4)),
        ("x,y\nkg,m\n" + ROWS, "x,y\nlb,m\n" + ROWS),
        (column("2024-01-01", "2024-01-02"), column(3, 4)),
    ],
)
def test_files_must_agree_on_units(first, second, write):
    with pytest.raises(DataError, match=r"b\.csv, column 'x'.*a\.csv"):
        fit([write(first, "a.csv"), write(second, "b.csv")], y="y", x="x")


def test_a_cut_off_archive(write):
    with pytest.raises(DataError, match="cut off"):
        fit(write(gzip.compress(PLAIN.encode())[:-6], "data.csv.gz"), y="y")


@pytest.mark.parametrize(("above", "line"), [("", 1), (PLAIN + ROWS * 5, 26)])
def test_a_line_over_the_limit(above, line, write):
    assert records.LONGEST_RECORD == layout.LONGEST_RECORD == 16 << 20
    with pytest.raises(DataError, match=f"line {line}: .*16 MiB"):
        fit(write(above + "7" * (17 << 20)), y="y", x="x")


def test_a_model_over_the_limit(write):
    names = ",".join(f"x{n}" for n in range(2001))
    with pytest.raises(DataError, match="2,000"):
        fit(write(f"y,{names}\n" + ("1," * 2001 + "1\n") * 3), y="y")
