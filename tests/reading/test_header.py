"""The top of a file: which line is the header, and where the data begins."""

import re

import pytest
from reading_forms import NAMED, PLAIN, XS, YS, grouped, line_through, rows

from linreg_cli import fit
from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.csv.head import is_years
from linreg_cli.reading.dataset import Dataset

BODY = rows("{shop},{x},{y}")
ALIGNED = rows("{x:>6} {y:>8}")
CLEAN = line_through(XS, YS)  # in exact fractions


def estimates(path, **options):
    return fit(path, y="y", x="x", **options).coefficients["estimate"].tolist()


def layout_of(path, wanted=("x", "y"), **options):
    return Dataset([path], Reading(**options), wanted).sources[0].layout


def advised(message):
    """Each run of flags in a message, as it would be copied."""
    run = r"(?<!\()--no-header(?: --\S+ \S+)?|(?<!\()--\S+ \S+(?: --\S+ \S+)?"
    return [each.split() for each in re.findall(run, message)]


# The lines above the data, and the header's line.
TOPS = {
    "thousands": ("shop,x,y\n,(000),(000)\n", 1),
    "thousands of money": ("shop,x,y\nname,1000s,$000\n", 1),
    "numbered columns": ("shop,x,y\n(1),(2),(3)\n", 1),
    "numbered figures": ("shop,x,y\n,(1),(2)\n", 1),
    "units, then numbers": ("shop,x,y\n,kg,EUR\n(1),(2),(3)\n", 1),
    "a survey": ('shop,x,y\nWhere?,Age at wave 1,Rate it from 1 to 5\n{"a"},{"b"},{"c"}\n', 1),
    "descriptions": ("shop,x,y\nName of shop,Floor area,Yearly sales\n", 1),
    "one unit for all": ("shop,x,y\nname,years,years\n", 1),
    "a logger": ('"TOA5","Site","CR300","1","Daily"\nshop,x,y\nRN,Deg C,W/m^2\n"",Max,Avg\n', 2),
    "many rows": ("shop,x,y\n" + "".join(f"a{c},b{c},c{c}\n" for c in "defghijklmnopq"), 1),
    "groups of columns": ("Place,Size,Size\nshop,x,y\n", 2),
    "years over the names": (",2020,2021\nshop,x,y\n", 2),
    "a title with commas": ("Sales, by shop, in euros\nshop,x,y\n", 2),
    "a comment with names": ("# x,y\nshop,x,y\n", 2),
    "a long rule": ("-" * 60_000 + " end\nshop,x,y\n", 2),
}


@pytest.mark.parametrize("top", TOPS)
def test_fit_and_columns_find_the_same_header_and_rows(top, write, linreg):
    text, line = TOPS[top]
    path = write(text + BODY)
    assert estimates(path) == CLEAN
    facts = linreg("columns", path, "--format", "json").json
    assert (facts["header_line"], facts["rows"]) == (line, 12)


def test_numbered_columns_repeat_in_joined_files(write):
    assert fit(write(("shop,x,y\n(1),(2),(3)\n" + BODY) * 2), y="y", x="x").rows.read == 24


@pytest.mark.parametrize(
    ("top", "units"),
    [(",kg,[EUR]\n,Max,Avg", ["", "kg", "EUR"]), ("(1),(2),(3)", [""] * 3), (",Why?,", [""] * 3)],
)
def test_only_units_are_kept_as_units(top, units, write):
    assert layout_of(write(f"shop,x,y\n{top}\n{BODY}")).units == units


@pytest.mark.parametrize("name", ["units", "(kg)", "How old?", "Mean", ""])
def test_no_word_drops_a_first_row_with_numbers(name, write):
    assert estimates(write(NAMED.replace("shop a", name))) == CLEAN


@pytest.mark.parametrize(
    ("text", "xs", "ys"),
    [
        ("(12),(30)\n5,(8)\n7,9\n", [-12, 5, 7], [-30, -8, 9]),
        ("(1.5),(2.5)\n5,8\n7,9\n", [-1.5, 5, 7], [-2.5, 8, 9]),
        ("(1),2\n5,8\n7,9\n", [-1, 5, 7], [2, 8, 9]),
        ("$1000,$2000\n$5,$8\n$7,$9\n", [1000, 5, 7], [2000, 8, 9]),
    ],
)
def test_a_first_row_in_brackets_may_be_data(text, xs, ys, write):
    assert estimates(write("x,y\n" + text)) == line_through(xs, ys)


@pytest.mark.parametrize(
    ("top", "x", "y"),
    [
        (",(12),(30)", -12, -30),
        ("shop m,(1),(2)", -1, -2),
        (",kg,EUR\n,(12),(30)", -12, -30),
        (",2020,2021", 2020, 2021),
        (",2020,2020", 2020, 2020),
    ],
)
def test_a_row_that_may_be_either_is_asked_about(top, x, y, write, linreg):
    command = "fit", write(f"shop,x,y\n{top}\n{BODY}"), "--y", "y", "--x", "x", "--format", "json"
    as_label, as_data = advised(linreg(*command, code=3).err)
    assert list(linreg(*command, *as_label).estimates.values()) == CLEAN
    with_it = line_through([x, *XS], [y, *YS])
    assert list(linreg(*command, *as_data).estimates.values()) == with_it


@pytest.mark.parametrize(
    "text", ["3,4\n" + PLAIN, "Title\nm,3,4\n" + NAMED, "m,3,\n" + NAMED, "3,4\n\n" + PLAIN]
)
def test_data_above_the_header_is_not_skipped_unasked(text, write, linreg):
    command = "fit", write(text), "--y", "y", "--x", "x", "--format", "json"
    (flags,) = advised(linreg(*command, code=3).err)
    assert list(linreg(*command, *flags).estimates.values()) == CLEAN


@pytest.mark.parametrize("top", ["", "# Means\n#  x  y\n", "#x y\n", "# x y and some more\n"])
def test_a_comment_of_another_width_is_not_the_header(top, write, linreg):
    path = write(top + rows("{n} {x} {y}"))
    (flags,) = advised(linreg("fit", path, "--y", "y", "--x", "x", code=3).err)
    run = linreg("fit", path, "--y", "c3", "--x", "c2", "--format", "json", *flags)
    assert list(run.estimates.values()) == CLEAN


def test_a_comment_that_was_stated_to_be_the_header(write):
    layout = layout_of(write("Means\n# x y\n" + rows("{n} {x} {y}")), skip_rows=1)
    assert advised(layout.first_row_advice) == [["--no-header", "--skip-rows", "2"]]


def test_row_names_are_offered_where_they_are_plausible(write):
    path = write("x,y\n" + rows("{n}0,{x},{y}"))
    assert advised(layout_of(path).first_row_advice) == [["--row-names", "yes"]]
    assert estimates(path, row_names="yes") == CLEAN


@pytest.mark.parametrize(
    "body",
    [
        rows(y=grouped),
        "1,1,200\n2,950\n3,1,350\n4,2,100\n",
        "1,200,5.5\n2.5,1,400\n3,100,7.5\n",
        rows("{x},{y},{shop}"),
    ],
)
def test_row_names_are_not_offered_where_they_would_shift_the_columns(body, write):
    path = write("x,y\n" + body)
    assert layout_of(path).first_row_advice is None
    with pytest.raises(DataError, match="line 2"):
        estimates(path)


@pytest.mark.parametrize("wanted", [("x", "y"), ()])
@pytest.mark.parametrize("plain", [1, 6, 11])
@pytest.mark.parametrize("remark", ["Provisional", "revised in 2020"])
def test_remarks_do_not_widen_aligned_columns(remark, plain, wanted, write):
    lines = ALIGNED.splitlines()
    body = [*lines[:plain], *(f"{line} {remark}" for line in lines[plain:])]
    layout = layout_of(write("\n".join(["x y", *body, ""])), wanted)
    assert (layout.names, layout.width, len(layout.sample)) == (["x", "y"], 2, 12)


@pytest.mark.parametrize(("indent", "gap"), [("", " "), ("    ", "   ")])
def test_row_names_in_aligned_columns_that_end_in_text(indent, gap, write):
    assert (
        estimates(write(f"{indent}x y g\n" + rows(gap.join(["{n}", "{x}", "{y}", "a"])))) == CLEAN
    )


@pytest.mark.parametrize("row", ["{n}0 {y} ok", "{n:<2} {y}  ok"])
def test_a_word_after_every_row_may_be_a_remark_or_a_column(row, write):
    path = write("x y\n" + rows(row))
    with pytest.raises(DataError, match=r"--row-names yes .*--row-names no "):
        estimates(path)
    assert layout_of(path, row_names="no").width == 2


@pytest.mark.parametrize("years", ["2019,2020", "2021,2020", "1975,2000"])
def test_a_header_of_years(years, write, linreg):
    path = write(f"Sales\nshop,{years}\n{BODY}")
    x, y = years.split(",")
    assert fit(path, y=y, x=x).coefficients["estimate"].tolist() == CLEAN
    assert linreg("columns", path, "--format", "json").json["header_line"] == 2


@pytest.mark.parametrize("cells", ["a,2020", "2020,2020", "2019,2021,2020", "2019,2020,7", "a,b"])
def test_what_is_not_years(cells):
    assert not is_years(cells.split(","))
