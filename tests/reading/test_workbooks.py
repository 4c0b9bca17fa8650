"""A sheet is read by the rules of a CSV file. Every table here lies on y = 2x + 1."""

from datetime import date, datetime
from zipfile import ZipFile

import pytest
import xlsxwriter

from linreg_cli import DataError, UsageError, fit
from linreg_cli.reading.workbook import limits

TABLE = [["x", "y"], [1.125, 3.25], [950, 1901], [11.2023, 23.4046], [4, 9], [70, 141]]


@pytest.fixture
def book(tmp_path):
    def book(corner=(0, 0), stray=None, **sheets):
        path = tmp_path / "b.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as made:
            for name, rows in sheets.items():
                sheet = made.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(corner[0] + at, corner[1], row)
                if stray:
                    sheet.write(*stray, 1)
                sheet.write_blank(900_000, 9000, None, made.add_format({"bold": True}))
                sheet.write_formula(corner[0] + len(rows), corner[1], "=1/0", None, "#DIV/0!")
        return path

    return book


def line(data, **options):
    return pytest.approx(fit(data, "y", "x", **options).coefficients.estimate.tolist())


def test_numbers_have_one_reading_whatever_the_mark(book):
    assert line(book(A=TABLE)) == [1, 2]
    assert line(book(A=[*TABLE, ["1,5", "4,0"]]), decimal=",") == [1, 2]


def test_titles_and_totals_are_left_out(book):
    rows = [["shop", *TABLE[0]], *(["a", *row] for row in TABLE[1:])]
    path = book(A=[["Sales, 2024"], [], *rows, ["Total", 1036.3273, 2077.6546]])
    assert fit(path, "y", "x").rows.used == 5
    assert line(path) == [1, 2]


def test_a_message_has_the_sheets_row_number(book):
    rows = [["x", "y", "note"], [1, 3, "two\nlines"], [2, 5], ["soon", 7], [4, 9], [5, 11]]
    path = book(corner=(4, 2), A=rows)
    with pytest.raises(DataError, match="line 8, column 'x'"):
        fit(path, "y", "x")
    assert line(path, drop_lines="8") == [1, 2]


def test_a_number_typed_as_text_may_be_in_doubt(book):
    path = book(corner=(1, 1), A=[*TABLE, ["1.200", 2401]])
    with pytest.raises(DataError, match=r"line 8.*--decimal ,"):
        fit(path, "y", "x")
    assert line(path, decimal=",") == [1, 2]


def test_dates_stay_dates(book):
    days = [[date(1970, 1, 2), 3], [datetime(1970, 1, 3, 12), 6], [date(1970, 2, 1), 63]]
    assert line(book(A=[["x", "y"], *days])) == [1, 2]


def test_sheets_are_named(book):
    path = book(About=[["x", "y"], [1, 1], [2, 2], [3, 3]], Data=TABLE, Empty=[])
    assert "Read the sheet 'About', not 'Data' or 'Empty' (--sheet)." in fit(path, "y").notes
    assert line(path, sheet="data") == [1, 2]
    with pytest.raises(DataError, match=r"'About', 'Data' and 'Empty'\.$"):
        fit(path, "y", sheet="Dta")
    with pytest.raises(DataError, match="empty"):
        fit(path, "y", sheet="Empty")


def test_limits(book, monkeypatch):
    with pytest.raises(DataError, match="row 1,000,000 and column 16,000"):
        fit(book(stray=(999_999, 15_999), A=TABLE), "y")
    monkeypatch.setattr(limits, "MOST_BYTES", 10_000)
    with pytest.raises(DataError, match="unpacks to"):
        fit(book(A=TABLE), "y")


def test_a_cut_off_workbook_is_refused(book, write):
    with pytest.raises(DataError, match="cut off"):
        fit(write(book(A=TABLE).read_bytes()[:-200], "cut.xlsx"), "y")


def ods_cell(value, attributes=""):
    kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    return (
        f"<table:table-cell {attributes} office:value-type={kind}>"
        f"<text:p>{value}</text:p></table:table-cell>"
    )


def ods_rows(rows):
    return "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)


def ods_book(path, **sheets):
    tables = "".join(
        f'<table:table table:name="{name}">{rows}</table:table>' for name, rows in sheets.items()
    )
    with ZipFile(path, "w") as made:
        made.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        made.writestr("META-INF/manifest.xml", "<manifest/>")
        made.writestr("content.xml", f"<office:spreadsheet>{tables}</office:spreadsheet>")
    return path


def ods(path, last_row):
    return ods_book(
        path,
        A=ods_rows(map(ods_cell, row) for row in TABLE)
        + '<table:table-row table:number-rows-repeated="1000000">'
        f'<table:table-cell table:number-columns-repeated="1000" {last_row}/></table:table-row>',
    )


def test_a_merged_cell_of_an_ods_file_holds_for_each_of_its_rows(tmp_path):
    covered, empty = "<table:covered-table-cell/>", "<table:table-cell/>"
    north = ods_cell("north", 'table:number-columns-spanned="1" table:number-rows-spanned="3"')
    south = ods_cell("south", 'table:number-rows-spanned="2"')
    margin = '<table:table-cell table:number-columns-repeated="2"/>'

    def sheet(*shops):
        return ods_rows(
            [margin, *map(ods_cell, row), shop]
            for row, shop in zip([*TABLE, [7, 15]], [ods_cell("shop"), *shops], strict=True)
        )

    path = ods_book(
        tmp_path / "a.ods",
        A=sheet(ods_cell("north"), empty, empty, ods_cell("south"), empty, ods_cell("south")),
        B=sheet(north, covered, covered, south, covered, empty),
    )
    assert fit(path, "y", "x,shop", sheet="A").rows.used == 3
    assert fit(path, "y", "x,shop", sheet="B").rows.used == 5


def test_an_ods_file_may_repeat_empty_cells_but_not_values(tmp_path):
    assert line(ods(tmp_path / "a.ods", "")) == [1, 2]
    with pytest.raises(DataError, match="limit is 25,000,000 cells"):
        fit(ods(tmp_path / "b.ods", 'office:value-type="float" office:value="1"'), "y")


def test_an_empty_first_sheet_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "b.xlsx") as made:
        made.add_worksheet("Blank")
        sheet = made.add_worksheet("Data")
        for at, row in enumerate(TABLE):
            sheet.write_row(at, 0, row)
    assert line(path) == [1, 2]
    assert "Read the sheet 'Data', not 'Blank' (--sheet)." in fit(path, "y").notes


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "b.xlsx") as made:
        sheet = made.add_worksheet()
        sheet.merge_range("B1:D1", "Sales")
        sheet.merge_range("B2:B3", "shop")
        sheet.write_row("C2", ["x", "y"])
        sheet.write_row("C3", ["kg", "EUR"])
        sheet.merge_range("B4:B6", "north")
        sheet.merge_range("B7:B8", "south")
        for at, row in enumerate([*TABLE[1:], [7, 15]]):
            sheet.write_row(3 + at, 2, row)
    result = fit(path, "y", "x,shop")
    assert (result.rows.used, result.rows.dropped) == (5, 1)  # the last row has no shop
    assert "Read a merged cell as the value of each of its rows, from line 5." in result.notes


def test_a_formula_that_was_never_calculated_is_not_zero(tmp_path):
    def written(result):
        with xlsxwriter.Workbook(path := tmp_path / "b.xlsx") as made:
            sheet = made.add_worksheet()
            for at, row in enumerate([[*TABLE[0], "z"], *([*row, "=1-1"] for row in TABLE[1:])]):
                sheet.write_row(at, 1, row)
            sheet.write_formula("B7", "=SUM(B2:B6)", None, result[0])
            sheet.write_formula("C7", "=SUM(C2:C6)", None, result[1])
        return path

    with pytest.raises(DataError, match="line 7, column 'x': its formula shows 0"):
        fit(written([0, 0]), "y", "x")
    assert line(written([0, 0]), drop_lines="7") == [1, 2]
    with pytest.raises(DataError, match="line 7, column 'x'"):
        fit(written([0, 1]), "y", "x")
    assert line(written([0, 1]), zero="0") == [1, 2]


@pytest.mark.parametrize("mode", ["auto", "manual"])
@pytest.mark.parametrize(("x", "place"), [("a", 4), ("b", 3), ("cat(c)", 5)])
def test_a_result_that_is_lacking_among_others_is_not_zero(tmp_path, x, place, mode):
    with xlsxwriter.Workbook(path := tmp_path / "b.xlsx") as made:
        made.set_calc_mode(mode)
        sheet = made.add_worksheet()
        for at, row in enumerate(TABLE):
            sheet.write_row(at, 0, [*row, *(["a", "b", "c"] if at == 0 else [at, at, "no"])])
        sheet.write_formula("C2", "=A2", None, 1.125)
        sheet.write_formula("C4", "=A4")
        sheet.write_array_formula("D2:D6", "{=A2:A6}", None, 1.125)
        sheet.write_formula("E5", '="yes"')
    with pytest.raises(DataError, match=f"line {place}, column '.': its formula shows 0"):
        fit(path, "y", x)
    assert line(path) == [1, 2]


@pytest.mark.parametrize("kind", ["shared", "merged", "ods"])
def test_a_text_counts_toward_the_limit_each_time_it_repeats(tmp_path, monkeypatch, kind):
    text, path = "a" * 30_000, tmp_path / "b.xlsx"
    if kind == "ods":
        cell = ods_cell(text, 'table:number-columns-repeated="50"')
        rows = [[*map(ods_cell, row), cell] for row in TABLE]
        path = ods_book(tmp_path / "b.ods", A=ods_rows(rows))
    else:
        with xlsxwriter.Workbook(path) as made:
            sheet = made.add_worksheet()
            sheet.write_row(0, 0, ["x", "y", "note"])
            for at in range(1, 51):
                sheet.write_row(at, 0, [at, 2 * at + 1, text if kind == "shared" else None])
            if kind == "merged":
                sheet.merge_range("C2:C51", text)
        assert line(path) == [1, 2]
    monkeypatch.setattr(limits, "MOST_BYTES", 1 << 20)
    if kind != "merged":  # it must be refused before the library copies it to each cell
        monkeypatch.delattr("linreg_cli.reading.workbook.sheets.Sheet")
    with pytest.raises(DataError, match="text comes to over 1 MiB"):
        fit(path, "y", "x")


def test_an_option_for_another_format_is_not_passed_over(book, iris):
    assert (
        "Did not apply --sep, since this is a workbook." in fit(book(A=TABLE), "y", sep=";").notes
    )
    with pytest.raises(UsageError, match="--sheet needs a workbook"):
        fit(iris, "petal_width", sheet="A")
