"""Generated files, against the standard library and pandas."""

import csv
import io
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from linreg_cli.errors import LinregError
from linreg_cli.options import Reading
from linreg_cli.reading.csv import records, stretches
from linreg_cli.reading.csv.cuts import Cutter
from linreg_cli.reading.csv.source import CsvSource
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.source import Request
from linreg_cli.running.workers import LocalWorkers

NAMES = ["shop", "x", "y"]


def read(content, numbers, texts=(), chunk=1 << 20, wanted=None, **options):
    """The values of each number column, and the levels of each text column."""
    content = content.encode() if isinstance(content, str) else content
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("linreg_cli.reading.csv.text.CHUNK_BYTES", chunk)
        patch.setattr(stretches, "FOOT_BYTES", 400)
        source = TextFile("data.csv", "utf-8", content)
        table = CsvSource(
            source, Reading(**options), [*numbers, *texts] if wanted is None else wanted
        )
        request = Request(*([*map(table.names.position, each)] for each in (numbers, texts)))
        table.settle(request.numbers)
        blocks = list(table.map_blocks(request, lambda block: block, LocalWorkers(1).map))
    levels = [
        [block.texts[at].labels[code] for block in blocks for code in block.texts[at].codes]
        for at in range(len(texts))
    ]
    return [*np.hstack([block.numbers for block in blocks]).tolist(), *levels]


@st.composite
def styles(draw):
    """A way to write numbers, and the factor that it stands for."""
    decimal = draw(st.sampled_from(".,"))
    thousands = draw(st.sampled_from(["", ".,".replace(decimal, ""), "'", "\u00a0"]))
    unit = draw(st.sampled_from(["{}", "{}", "${}", "{} €", "{}kg", "{}%"]))
    negative = draw(st.sampled_from(["-{}", "−{}", "({})"]))

    def write(value):
        digits = f"{abs(value):,f}".translate({ord(","): thousands, ord("."): decimal})
        return (negative if value < 0 else "{}").format(unit.format(digits))

    return write, Decimal("0.01") if "%" in unit else 1


@st.composite
def saved_tables(draw):
    """A table's columns, and a file that holds it."""
    random, maybe = draw(st.randoms(use_true_random=True)), lambda: draw(st.booleans())
    count = draw(st.sampled_from([3, 4, 9, 30, 120]))
    words = ["Oak", "Köln", "a, b", "c;d", 'the "e"', "two\nlines", "#4", "None", "f|g", "New York"]
    shops = random.choices(words, k=count)
    xs, ys = ([Decimal(random.randint(-(10**5), 10**6)) / 100 for _ in shops] for _ in "xy")
    xs, ys = ([value.quantize(Decimal("0.01")) for value in each] for each in (xs, ys))
    (write_x, x_factor), (write_y, y_factor) = draw(styles()), draw(styles())

    rows = [[shop, write_x(x), write_y(y)] for shop, x, y in zip(shops, xs, ys, strict=True)]
    top = [["Shop report"], ["Made on", "2024-03-01"], []] * maybe() + [NAMES]
    top += [["", "kg", "EUR"]] * maybe()
    for extra in ([[]], [["", "", ""]], top):
        at = random.randrange(1, len(rows))
        rows[at:at] = extra * maybe()
    rows += [[draw(st.sampled_from(["Total", ""])), write_x(sum(xs)), write_y(sum(ys))]] * maybe()
    rows += [[], ["Source: own survey"], ["Figures are not final"]] * maybe()
    width = draw(st.sampled_from([0, 3, 5]))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t|")),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(row + [""] * (width - len(row)) for row in top + rows)
    columns = [[float(x * x_factor) for x in xs], [float(y * y_factor) for y in ys], shops]
    line_end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    return columns, "\ufeff" * maybe() + text.getvalue().replace("\r\n", line_end)


@settings(max_examples=250)
@given(saved_tables(), st.integers(40, 900), st.sampled_from([NAMES, ["y"], []]))
def test_a_table_reads_back_wherever_the_blocks_are_cut(table, chunk, wanted):
    columns, text = table
    assert read(text, ["x", "y"], ["shop"], chunk, wanted) == columns


PIECES = [*b',;\t|" \n\r#.-(%$e\x00\xff', *b"0123456789"]
WORDS = ["x", "y", "x,y\n", "1,2\n", "1.5", "NA", "Total", "Source:", "sep=", "2024-01-02", "é"]
SOUP = st.lists(st.sampled_from([bytes([each]) for each in PIECES] + [*map(str.encode, WORDS)]))


@settings(max_examples=500)
@given(
    st.sampled_from([b"", b"x,y\n", b"x;y\n1;2\n"]), st.binary() | SOUP.map(b"".join), st.booleans()
)
@example(b"x,y\n", b"1e308,1e308\n" * 5, False)
def test_any_bytes_give_finite_numbers_or_a_clean_error(start, rest, no_header):
    name = "c1" if no_header else "x"
    try:
        (values,) = read(start + rest, [name], chunk=16, no_header=no_header)
    except LinregError as error:
        assert "data.csv" in str(error)
    else:
        assert not np.isinf(values).any()


@given(st.lists(st.decimals(-(10**15), 10**15, places=6), min_size=1), styles())
def test_numbers_are_rounded_once(values, style):
    write, factor = style
    text = "x|y\n" + "".join(f"{write(value)}|1\n" for value in values)
    assert read(text, ["x"]) == [[float(value * factor) for value in values]]


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,")
)
def test_any_float_reads_back(values, decimal):
    text = "x;y\n" + "".join(f"{value!r};1\n".replace(".", decimal) for value in values)
    assert read(text, ["x"], decimal=decimal, keep_totals=True) == [values]


@given(
    st.lists(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1))),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y-%m-%dT%H:%M:%S.%fZ",
            "%Y-%m-%d %H:%M-05:30",
            "%d/%m/%Y %H:%M",
            "%m/%d/%Y %I:%M:%S %p",
            "%a, %d %b %Y",
            "%B %Y",
        ]
    ),
)
def test_dates(moments, pattern):
    cells = [each.strftime(pattern) for each in [*moments, datetime(2024, 2, 29)]]
    parsed = [datetime.strptime(cell, pattern.replace("-05:30", "%z")) for cell in cells]
    days = [each.replace(tzinfo=each.tzinfo or UTC).timestamp() / 86_400 for each in parsed]
    (found,) = read("x;y\n" + "".join(f"{cell};1\n" for cell in cells), ["x"])
    assert found == pytest.approx(days, abs=1e-10, rel=0)


def split(data, size):
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stretches, "FOOT_BYTES", 2)
        cutter = Cutter(TextFile("f", "utf-8", data), ",", data_line=1, data_offset=0)
        parts = stretches.stretches(stretches.Streamed(chunks), lambda _: size, ",")
        cuts = filter(None, LocalWorkers(3).map(cutter.cut, parts, [cutter.relay]))
        blocks = [records.find_records(each, "f") for each in cuts]
    return [
        (block.cells(at), block.widths[at], block.lines[at])
        for block in blocks
        for at in range(len(block))
    ]


CELLS = st.text('a1," \n', max_size=6).map(lambda text: '"' + text.replace('"', '""') + '"')
CELLS |= st.from_regex(r'[a1][a1" ]{0,3}', fullmatch=True)


@settings(max_examples=120)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=1), st.integers(1, 40))
def test_records_split_as_in_the_csv_module_and_pandas(rows, size):
    text = "".join(",".join(row) + "\n" for row in rows)
    reader, expected, line = csv.reader(io.StringIO(text)), [], 1
    for cells in reader:
        expected.append((cells, len(cells), line))
        line = reader.line_num + 1
    assert split(text.encode(), size) == expected
    frame = pd.read_csv(
        io.StringIO(text), names=range(4), dtype=str, na_filter=False, skip_blank_lines=False
    )
    assert frame.values.tolist() == [(cells + [""] * 3)[:4] for cells, _, _ in expected]
