"""Numbers as cells, against Python's own `repr` and `float`."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from linreg_cli.render.cells import number_rows

NUMBERS = st.floats() | st.integers(-(10**17), 10**17).map(float)


@given(st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), min_size=1), st.booleans())
def test_each_number_reads_back_and_a_gap_is_empty(rows, whole):
    lines = number_rows(np.array(rows).T, whole).decode().split("\n")
    cells = [line.split(",") for line in lines]
    assert [[float(cell) if cell else None for cell in row] for row in cells] == [
        [value if np.isfinite(value) else None for value in row] for row in rows
    ]


def test_whole_numbers_may_lose_their_point():
    values = np.array([[3.0, 10.05], [np.nan, -20.0]])
    assert number_rows(values) == b"3.0,\n10.05,-20.0"
    assert number_rows(values, whole=True) == b"3,\n10.05,-20"
