"""Bits against plain flags, and quoted cells against a reading of one byte at a time."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linreg_cli.reading.csv.bits import Bits
from linreg_cli.reading.csv.scan import Scan


@pytest.mark.parametrize("share", [0, 0.01, 0.1, 0.5, 1])
@pytest.mark.parametrize("length", [1, 63, 64, 65, 128, 1000])
def test_bits_agree_with_flags(length, share):
    flags = np.random.default_rng(length).random(length) < share
    bits, running = Bits.of(flags), flags.cumsum()
    assert bits.total == flags.sum()
    assert bits.positions().tolist() == np.flatnonzero(flags).tolist()
    assert bits.before(np.arange(length + 1)).tolist() == [0, *running]
    assert bits.moved_on(first=True).flags(length + 1).tolist() == [True, *flags]
    assert bits.odd_so_far().flags(length).tolist() == (running % 2 == 1).tolist()


def record_ends(text):
    """And whether a quote is left open."""
    state, ends = "start", []
    for at, sign in enumerate(text):
        if state == "quoted":
            state = "closed" if sign == '"' else state
        elif sign == '"' and state in ("start", "closed"):
            state = "quoted"
        elif sign in ",\n":
            state = "start"
            ends += [at] * (sign == "\n")
        elif not (sign == " " and state == "start"):
            state = "text"
    return ends, state == "quoted"


PIECES = st.sampled_from(['"', '""', ',"', '",', '"\n', ",", "\n", " ", "a", "a" * 30])


@settings(max_examples=300)
@given(st.lists(PIECES, max_size=40).map("".join))
def test_records_end_outside_quotes(text):
    scan = Scan(text.encode(), ",")
    opens, closes = scan.spans
    assert (scan.ends.tolist(), len(opens) > len(closes)) == record_ends(text)
    assert all(text[at] == '"' for at in [*opens, *closes])
