"""Workers read a file's stretches for themselves, and hand each other their places."""

import gzip
import threading
import time
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pytest

from linreg_cli import DataError, fit
from linreg_cli.reading.csv import block_size
from linreg_cli.reading.csv.stretches import Streamed, stretches
from linreg_cli.reading.csv.text import TextFile
from linreg_cli.reading.relay import Relay
from linreg_cli.reading.source import Request
from linreg_cli.running.workers import LocalWorkers

RANDOM = np.random.default_rng(5)
FRAME = pd.DataFrame(
    {
        "x": RANDOM.normal(size=400).round(3),
        "y": RANDOM.normal(size=400).round(3),
        # Some run over several lines, and some over several stretches.
        "note": [
            ("é,\n" * 400 if at % 97 == 5 else "a\nb" if at % 3 else "c") for at in range(400)
        ],
    }
)


def as_saved(ending):
    return ("\ufeffA title\n\n" + FRAME.to_csv(index=False)).replace("\n", ending).encode()


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_and_a_stream_have_the_same_edges(ending, write, small_blocks):
    content = as_saved(ending)
    file = TextFile(str(write(content)), "utf-8")
    stored = [file.read(each.content) for each in stretches(file.text(), lambda _: 700, ",")]
    streamed = stretches(Streamed(iter([content[3:]])), lambda _: 700, ",")
    assert len(stored) > 10
    assert stored == [each.content for each in streamed]
    assert b"".join(stored) == content[3:]


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["data.csv", "data.csv.gz"])
def test_rows_keep_their_lines(name, ending, jobs, write, small_blocks):
    content = as_saved(ending)
    path = write(gzip.compress(content) if name.endswith(".gz") else content, name)
    rows = fit(path, y="y", x="x", jobs=jobs, residuals=True).residuals
    lines = 4 + np.cumsum([0, *(FRAME.note.str.count("\n") + 1)])[:-1]
    assert rows["line"].tolist() == lines.tolist()
    assert rows["x"].tolist() == FRAME.x.tolist()


def test_a_quote_that_never_closes_is_named_by_its_own_line(write, small_blocks):
    rows = [f"{at},{at % 7},a\n" for at in range(3000)]
    rows[2000] = '1,2,"a\n'
    with pytest.raises(DataError, match="line 2002: a quote opens"):
        fit(write("x,y,note\n" + "".join(rows)), y="y", x="x", jobs=3)


def test_a_long_footer_is_skipped_whole_up_to_a_limit(write, small_blocks, monkeypatch):
    path = write(FRAME[["x", "y"]].to_csv(index=False))
    expected = pytest.approx(np.polyfit(FRAME.x[:280], FRAME.y[:280], 1)[::-1])
    assert fit(path, y="y", skip_footer=120).coefficients["estimate"].tolist() == expected
    monkeypatch.setattr(block_size, "LONGEST_FOOTER", 500)
    with pytest.raises(DataError, match="--drop-lines N-"):
        fit(path, y="y", skip_footer=120)
    assert fit(path, y="y", drop_lines="282-").coefficients["estimate"].tolist() == expected


def test_a_relay_goes_round_in_order():
    relay = Relay("")

    def work(turn):
        time.sleep(0.002 * (turn % 3 == 0))
        before = relay.take(turn)
        relay.hand_on(turn, before + chr(ord("a") + turn))
        return before

    alphabet = "abcdefghijklmnopqrst"
    found = LocalWorkers(4).map(work, range(20), [relay])
    assert list(found) == [alphabet[:turn] for turn in range(20)]
    assert relay.take(20) == alphabet


def test_a_failed_turn_leaves_no_worker_waiting():
    relay, threads = Relay(0), threading.active_count()

    def work(turn):
        if turn == 2:
            raise DataError("the third")
        relay.hand_on(turn, relay.take(turn))

    with pytest.raises(DataError, match="the third"):
        list(LocalWorkers(4).map(work, range(20), [relay]))
    assert threading.active_count() <= threads


def test_no_thread_waits_for_a_failed_turn_that_the_caller_never_reaches():
    """Python would wait for that thread at its exit."""
    relay, ended = Relay(0), threading.Event()

    def work(turn):
        if turn == 1:
            raise DataError("the second")
        try:
            relay.hand_on(turn, relay.take(turn))
        finally:
            if turn == 2:
                ended.set()

    with closing(LocalWorkers(2).map(work, range(20), [relay])) as results:
        next(results)
        assert ended.wait(30)


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(("long_rows", "chunks"), [(25, 1), (8000, 3), (40_000, 8)])
def test_a_stretch_ends_soon_after_its_rows_get_short(ending, long_rows, chunks):
    """A chunk of short rows has far more cells, and so takes far more memory."""
    content = (b"1,2," + b"a" * 300 + ending) * long_rows + (b"1,2," + ending) * 2_000_000
    text = Streamed(iter([above := bytes(32 << 20), content]))
    assert block_size.stretch_size(text, 2**20, 3, Request([0, 1]), len(above)) == chunks * 2**20


def test_a_file_of_9_mb_has_stretches_for_four_workers():
    text = Streamed(iter([(b"1,2," + b"a" * 295 + b"\n") * 30_000]))
    size_from = partial(block_size.stretch_size, text, 2**20, 3, Request([0, 1]))
    *shared, _last = stretches(text, size_from, ",")
    assert len(shared) >= 4
