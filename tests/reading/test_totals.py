"""No row of totals is fitted, and no sound table loses a row."""

import re
import statistics
from contextlib import suppress

import numpy as np
import pytest
from reading_forms import line_through

from linreg_cli import fit
from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.csv.source import CsvSource
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.csv.total_rows import summaries
from linreg_cli.reading.source import Request
from linreg_cli.running.workers import LocalWorkers

COMMENTS = [
    *("ok", "", "soup was average", "Average", "total disaster", "all good", "Mean Streets"),
    *("(c) Unsure", "Source: a friend", "Note: late", "max", "sum of its parts", "* see above"),
]
LABELS = ["Total", "World", "Yhteensä", "合計", "Full year", "", None]
KINDS = ("ratings", "counts", "amounts", "measures", "sales")


def numbers(random, kind, rows):
    """Two columns that go together, as a fit's do."""
    if kind == "ratings":
        x = random.integers(1, 6, rows)
        return np.array([x, (x + random.integers(-2, 3, rows)).clip(1, 5)])
    if kind == "counts":
        x = random.poisson(random.choice([2, 6, 40]) * random.gamma(3, 1 / 3, rows))
        return np.array([x, random.poisson(1 + 2 * x)])
    if kind == "amounts":
        x = random.lognormal(5, random.choice([0.5, 1, 1.5]), rows)
        return np.round([x, 3 * x * random.lognormal(0, 0.4, rows)], random.choice([0, 2]))
    if kind == "sales":
        x = random.integers(1, 5, rows)
        return np.round([x, x * random.choice([2.5, 9.99, 14.95], rows)], 2)
    x = random.normal(50, 15, rows)
    return np.round([x, 20 + 2 * x + random.normal(0, 9, rows)], 1)


def table(labels, figures, label_first=True):
    rows = [("name", "x", "y"), *zip(labels, *np.round(figures, 4).tolist(), strict=True)]
    if labels[0] is None:
        rows = [row[1:] for row in rows]
    elif not label_first:
        rows = [(*row[1:], row[0]) for row in rows]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def lines_read(text, **options):
    reading = Reading(**options)
    file = TextFile("t.csv", "utf-8", text.encode(), reading.dropped_lines)
    source = CsvSource(file, reading, ["x", "y"])
    request = Request([source.names.position(name) for name in "xy"])
    return [
        line
        for block in source.map_blocks(request, lambda block: block, LocalWorkers(1).map)
        for line in block.lines.tolist()
    ]


def advised(refusal):
    return re.search(r"--drop-lines (\S+)", str(refusal))[1]


def sound_tables(seed, count):
    random = np.random.default_rng(seed)
    for at in range(count):
        rows = int(random.choice([5, 6, 8, 10, 12, 20, 30, 60]))
        labels = random.choice(COMMENTS, rows).tolist() if at % 3 else [None] * rows
        yield rows, table(labels, numbers(random, KINDS[at % 5], rows), label_first=at % 2)


def tables_with_totals(seed, count):
    """Each with the line of its totals."""
    random = np.random.default_rng(seed)
    for at in range(count):
        rows = int(random.choice([6, 8, 10, 12, 20, 30, 60]))
        figures, label = numbers(random, KINDS[at % 5], rows), LABELS[at % 7]
        totals = figures.sum(axis=1) * (1 + random.uniform(-0.03, 0.03, 2) * (at % 4 == 0))
        totals = totals.round(0 if (figures % 1 == 0).all() else 2)
        place = random.choice([0, rows, random.integers(1, rows)])
        labels = [None if label is None else f"shop {n}" for n in range(rows)]
        labels.insert(place, label)
        yield place + 2, table(labels, np.insert(figures.astype(float), place, totals, axis=1))


def test_no_sound_table_loses_a_row_and_few_are_refused():
    refused = 0
    for rows, text in sound_tables(1, 800):
        try:
            assert len(lines_read(text)) == rows, text
        except DataError:
            refused += 1
    assert refused <= 4


def test_columns_about_zero_are_seldom_taken_for_subtotals():
    """Their running sums wander, so some run of rows always adds up to some row."""
    random, refused = np.random.default_rng(0), 0
    for _ in range(150):
        figures = (random.normal(size=(7, 300)) + random.normal(size=300)).round(3)
        text = "".join(",".join(map(str, row)) + "\n" for row in [[*"xyabcde"], *figures.T])
        try:
            fit(TextFile("data.csv", "utf-8", text.encode()), y="y")
        except DataError:
            refused += 1
    assert refused == 0


def test_no_row_of_totals_is_fitted_and_half_need_no_question():
    refused = 0
    for line, text in tables_with_totals(2, 350):
        others = [each for each in range(2, text.count("\n") + 1) if each != line]
        try:
            assert lines_read(text) == others, text
        except DataError as refusal:
            assert advised(refusal) == str(line), text
            refused += 1
    assert refused <= 175


def result(path, asks=True):
    """The fit's estimates: after the advice that a refusal gives, if it `asks`."""
    options = {}
    if asks:
        with pytest.raises(DataError) as refusal:
            fit(path, y="y", x="x")
        options["drop_lines"] = advised(refusal.value)
    return fit(path, y="y", x="x", **options).coefficients["estimate"].tolist()


def in_groups(figures, sizes, label, pivot=False, grand=False):
    labels, rows = [], []
    for group in np.split(figures, np.cumsum(sizes)[:-1], axis=1):
        names, own = [f"shop {n}" for n in range(group.shape[1])], list(group.T)
        at = 0 if pivot else len(own)
        labels += [*names[:at], label, *names[at:]]
        rows += [*own[:at], group.sum(axis=1), *own[at:]]
    if grand:
        labels, rows = [*labels, "Everything"], [*rows, figures.sum(axis=1)]
    return table(labels, np.array(rows).T)


@pytest.mark.parametrize("grand", [False, True])
@pytest.mark.parametrize("pivot", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_subtotals_and_a_pivots_group_rows(kind, pivot, grand, write):
    random = np.random.default_rng(3)
    for label in ("Subtotal", "Välisumma", "", "North"):
        sizes = random.integers(4, 9, random.integers(3, 7))
        figures = numbers(random, kind, sizes.sum())
        text = in_groups(figures, sizes, label, pivot, grand)
        assert result(write(text)) == line_through(*figures.tolist()), text


@pytest.mark.parametrize("place", [0, 7, 1500, 2999, 3000])
@pytest.mark.parametrize("off", [1, 1.02])
def test_totals_anywhere_in_a_file_of_many_blocks(place, off, write, small_blocks):
    figures = numbers(np.random.default_rng(4), "amounts", 3000)
    with_totals = np.insert(figures, place, (figures.sum(axis=1) * off).round(2), axis=1)
    path, is_exact_and_last = write(table([None] * 3001, with_totals)), (place, off) == (3000, 1)
    assert result(path, asks=not is_exact_and_last) == line_through(*figures.tolist())


@pytest.mark.parametrize("pivot", [False, True])
def test_subtotals_in_a_file_of_many_blocks(pivot, write, monkeypatch):
    monkeypatch.setattr("linreg_cli.reading.csv.text.CHUNK_BYTES", 30_000)
    figures = numbers(np.random.default_rng(5), "measures", 12_000)
    text = in_groups(figures, [1000, 3000, 500, 2500, 5000], "Osa", pivot, grand=True)
    assert result(write(text)) == line_through(*figures.tolist())


STATISTICS = {
    "N": len,
    "Mean": statistics.mean,
    "SD": statistics.stdev,
    "Min": min,
    "Median": statistics.median,
    "Max": max,
    "Sum": sum,
}


@pytest.mark.parametrize("rows", [9, 2000])
@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("foreign", [False, True])
@pytest.mark.parametrize(
    "block", ["N Mean SD Min Max", "Mean", "Min Max Mean", "Sum Mean Median", "Mean SD"]
)
def test_a_block_of_statistics(block, foreign, on_top, rows, write):
    figures = numbers(np.random.default_rng(6), "measures", rows)
    names = block.split()
    summary = np.array([[STATISTICS[name](each) for name in names] for each in figures.tolist()])
    labels = [
        [f"shop {n}" for n in range(rows)],
        [name[::-1] + "ö" if foreign else name for name in names],
    ]
    order = slice(None, None, -1 if on_top else 1)
    text = table(
        [each for part in labels[order] for each in part], np.hstack([figures, summary][order])
    )
    asks = "Median" in block and rows == 2000  # the median of so many rows is not at hand
    assert result(write(text), asks) == line_through(*figures.tolist())


@pytest.mark.parametrize(
    ("xs", "ys"),
    [
        ([1, 2, 3], [2, 4, 6]),
        ([1000, 2000, 3000, 4000], [3.14, 6.28, 9.42, 12.57]),
        ([1000 * 2**n for n in range(9)], [20, 41, 82, 160, 321, 642, 1280, 2561, 5122]),
        ([2**n for n in range(24, 0, -1)], [3 * 2**n + n for n in range(24, 0, -1)]),
        ([1, 1, 2, 4, 8, 16, 32], [5, 5, 10, 20, 40, 80, 160]),
        ([1, 1, 2, 3, 5, 8, 13, 21, 34, 55], [89, 144, 233, 377, 610, 987, 1597, 2584, 4181, 6765]),
        (range(1000), range(1000)),
        ([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11], [98, 103, 99, 101, 97, 104, 100, 102, 96, 99, 1010]),
        ([10.5, 20.5, 10.5, 20.5, 15.5], [21.25, 41.25, 21.25, 41.25, 31.25]),
    ],
)
def test_series_that_resemble_totals_are_data(xs, ys):
    assert len(lines_read(table([None] * len(xs), np.array([xs, ys], float)))) == len(xs)


SHOPS = "shop,x,y\na,11,30\nb,12,52\nc,13,81\nd,14,93\ne,17,99\n"  # sums: 67 and 355


@pytest.mark.parametrize("keep", [{"keep_totals": True}, {"skip_footer": 0}])
def test_totals_can_be_fitted_on_purpose(keep, write):
    assert fit(write(SHOPS + "Total,67,355\n"), y="y", x="x", **keep).rows.used == 6


def test_advice_adds_to_the_lines_that_were_dropped_already(write):
    with pytest.raises(DataError, match="--drop-lines 2,8 "):
        fit(write(SHOPS.replace("\n", "\nz,1,1\n", 1) + "Total,68,350\n"), y="y", drop_lines="2")


def test_among_several_files_the_advice_is_to_delete_the_line(write):
    files = [write(SHOPS, "a.csv"), write(SHOPS + "Total,68,350\n", "b.csv")]
    with pytest.raises(DataError, match=r"b\.csv, line 7.*delete the file's lines 7 "):
        fit(files, y="y", x="x")


@pytest.mark.parametrize("chunk", [8000, 1 << 20])
@pytest.mark.parametrize("pivot", [False, True])
def test_one_refusal_names_hundreds_of_subtotals(pivot, chunk, write, monkeypatch):
    monkeypatch.setattr("linreg_cli.reading.csv.text.CHUNK_BYTES", chunk)
    figures = numbers(np.random.default_rng(7), "amounts", 2400)
    text = in_groups(figures, [3, 5, 1, 7] * 150, "Osa", pivot, grand=True)
    assert result(write(text)) == line_through(*figures.tolist())


def test_no_list_is_offered_that_would_mend_only_some_subtotals(write):
    figures = numbers(np.random.default_rng(7), "amounts", 2400)
    lines = in_groups(figures, [4] * 600, "Osa").splitlines(keepends=True)
    del lines[1502]  # so one group no longer adds up
    with pytest.raises(DataError, match="cannot all be listed"):
        fit(write("".join(lines)), y="y", x="x")


@pytest.mark.parametrize("pivot", [False, True])
def test_subtotals_of_two_rows_each(pivot, write):
    figures = numbers(np.random.default_rng(8), "measures", 6)
    text = in_groups(figures, [2, 2, 2], "Osa", pivot)
    assert result(write(text)) == line_through(*figures.tolist())


@pytest.mark.parametrize("label", ["Total", "Suomi"])
def test_totals_that_only_unused_columns_show(label, write):
    figures = numbers(np.random.default_rng(9), "measures", 12)
    counts = np.random.default_rng(9).integers(1000, 90_000, (2, 12))
    rates = (figures @ counts[0] / counts[0].sum()).round(1)
    rows = [("area", *row) for row in zip(*figures, *counts, strict=True)]
    rows = [("name", "x", "y", "people", "homes"), *rows, (label, *rates, *counts.sum(axis=1))]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    assert result(write(text)) == line_through(*figures.tolist())


@pytest.mark.parametrize("last", ["Total (all shops),100,600", "TOTAL 2024,69,40", "Median,13,81"])
def test_other_labelled_figures_at_the_foot(last, write):
    clean = line_through([11, 12, 13, 14, 17], [30, 52, 81, 93, 99])
    assert result(write(f"{SHOPS}{last}\n")) == clean


@pytest.mark.parametrize("last", ["Total Recall,15,70", "Total hip,40,300\nTotal knee,45,320"])
def test_names_that_begin_with_total_are_data(last):
    assert len(lines_read(f"{SHOPS}{last}\n")) == 6 + last.count("\n")


def test_zeros_that_add_up_to_zero_show_no_subtotal():
    random = np.random.default_rng(10)
    ages, pay = random.integers(17, 40, 300), random.lognormal(1, 1, 300).round(4)
    ages[200:204], pay[200:204] = [17, 18, 19, 54], 0
    assert len(lines_read(table([None] * 300, np.array([ages, pay])))) == 300


def test_standardised_counts_are_data():
    for seed in range(10):
        counts = np.random.default_rng(seed).poisson(50, (300, 2))
        counts[0] += -counts.sum(axis=0) % 300  # a whole mean, so that sums of runs recur
        scaled = (counts - counts.mean(axis=0)) / counts.std(axis=0)
        assert len(lines_read("x,y\n" + "".join(f"{x},{y}\n" for x, y in scaled))) == 300


@pytest.mark.parametrize("statistic", [np.sum, np.mean, np.std])
def test_the_screen_passes_every_block_that_statistics_explain(statistic, monkeypatch):
    screen, explained = summaries._worth_explaining, []

    def checked(remembered, blocks):
        passed = list(screen(remembered, blocks))
        explained.extend(
            block in passed for block in blocks if summaries._explain(remembered, block)
        )
        return passed

    monkeypatch.setattr(summaries, "_worth_explaining", checked)
    random = np.random.default_rng(3)
    for at in range(40):
        figures = numbers(random, KINDS[at % 5], rows := int(random.choice([6, 12, 30])))
        added = statistic(figures, axis=1).round(at % 4)
        figures = np.insert(figures.astype(float), random.choice([0, rows]), added, axis=1)
        with suppress(DataError):
            lines_read(table([None] * (rows + 1), figures))
    assert len(explained) > 20
    assert all(explained)
