"""`linreg columns` describes a file, even a bad one."""

import pytest

EXPORT = """Orders;;;;

day;shop;price;share;spare
13.01.2024;Oak;1.200,50 €;10%;
14.01.2024;Elm;300,25 €;n/a;
15.01.2024;Oak;about 7;30%;
16.01.2024;;99,25 €;50%;
"""


@pytest.fixture
def describe(linreg, write):
    def describe(text, *flags):
        facts = linreg("columns", write(text), "--format", "json", *flags).json
        return facts, {each["name"]: each for each in facts["columns"]}

    return describe


def test_the_layout(describe):
    facts, _ = describe(EXPORT)
    assert (facts["separator"], facts["header_line"], facts["rows"]) == (";", 3, 4)
    assert "Skipped 1 line" in " ".join(facts["notes"])


def test_each_kind_of_column(describe):
    _, columns = describe(EXPORT)
    assert {name: (each["kind"], each["gaps"]) for name, each in columns.items()} == {
        "day": ("date", 0),
        "shop": ("text", 1),
        "price": ("number", 0),
        "share": ("number", 1),
        "spare": ("empty", 4),
    }
    price = columns["price"]
    assert (price["min"], price["max"], price["unit"]) == (99.25, 1200.5, "€")
    assert price["mean"] == pytest.approx(1600 / 3)
    assert columns["share"]["mean"] == pytest.approx(0.3)
    assert columns["shop"]["commonest"] == {"Oak": 2, "Elm": 1}
    assert price["first_bad_cell"].startswith("line 6: 'about 7'")


def test_the_table_for_people(linreg):
    shown = linreg("columns", "-", stdin=EXPORT).out
    assert [
        each for each in ("semicolons", "2024-01-13", "Oak", "about 7") if each not in shown
    ] == []


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        (["pending", "1", "2", "3"], "line 2: 'pending'"),
        (["1", "pending", "2", "3", "4", "5", "6"], "line 3: 'pending'"),
        (["1.234", "2.345"], "--decimal"),
        (["01/02/2024", "02/03/2024"], "--date-format"),
        (["EU", "NA", "AS"], "--keep-na"),
        (["1", "inf", "2"], "finite"),
    ],
)
def test_a_bad_column_is_described(cells, named, describe):
    text = "shop;x\n" + "".join(f"s{'h' * at};{cell}\n" for at, cell in enumerate(cells))
    facts, columns = describe(text)
    assert facts["rows"] == len(cells)
    assert named in columns["x"]["first_bad_cell"]


def test_doubtful_totals_are_described(describe):
    facts, _ = describe("shop,x,y\na,1,2\nb,2,5\nc,4,6\nTotal,7,10\n")
    assert facts["rows"] == 4
    assert "--drop-lines 5" in facts["notes"][0]


def test_years_as_names(describe):
    assert list(describe("country,2019,2020\nChad,1.5,2\nPeru,3,4\n")[1]) == [
        "country",
        "2019",
        "2020",
    ]


def test_one_column_of_names_is_not_split_at_spaces(describe):
    facts, columns = describe("name\nAl Smith\nBo Jones\n")
    assert (facts["rows"], list(columns)) == (2, ["name"])


def test_blocks_add_up(describe, small_blocks):
    rows = "".join(f"{'x' if n in (700, 900) else n},{'ab'[n % 3 == 0]}\n" for n in range(1000))
    facts, columns = describe("n,kind\n" + rows)
    assert (facts["rows"], columns["n"]["min"], columns["n"]["max"]) == (1000, 0, 999)
    assert columns["n"]["mean"] == pytest.approx((499_500 - 1600) / 998)
    assert columns["n"]["first_bad_cell"].startswith("line 702")
    assert (columns["kind"]["commonest"], columns["n"]["gaps"]) == ({"a": 666, "b": 334}, 0)


def test_a_broken_row_is_still_refused(linreg):
    assert "line 3" in linreg("columns", "-", stdin="x,y\n1,2\n3\n4,5\n6,7\n", code=3).err
