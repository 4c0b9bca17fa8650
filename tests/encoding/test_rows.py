"""Which rows and levels reach the fit, and which are refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import ROW, SMALL, random_frame

from linreg_cli import DataError, fit


def test_the_base_level_may_first_appear_in_the_last_block(write, small_blocks):
    frame = random_frame(1).sort_values("a", ascending=False)[:-100]
    means = frame.groupby("a").y.mean()
    table = fit(write(frame.to_csv(index=False)), "y", "a").coefficients
    assert_allclose(table.estimate, [means.a, means.b - means.a, means.c - means.a])


def test_gaps_and_zero_weights_drop_their_rows():
    frame = SMALL.assign(x=SMALL.x.mask(ROW <= 2), w=SMALL.w.mask(ROW == 3, 0))
    result = fit(frame, "y", "x", weights="w")
    assert (result.rows.used, result.rows.dropped, result.metrics["df"]) == (33, 3, 31)
    rest = SMALL[3:]
    assert_allclose(
        result.coefficients.estimate[::-1], np.polyfit(rest.x, rest.y, 1, w=rest.w**0.5)
    )


@pytest.mark.parametrize("flags", [("--x", "log(x)"), ("--x", "x", "--weights", "w")])
def test_an_impossible_value_names_its_line(linreg, flags):
    text = "x,w,y\n1,1,2\n2,1,3\n0,-1,5\n4,1,4\n"
    assert "line 4" in linreg("fit", "-", "--y", "y", *flags, stdin=text, code=3).err


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (2_001, {"x": "cat(id)"}, "'id'.*2,000 columns"),
        (100_001, {"x": "x", "by": "id"}, "'id'.*100,000"),
        (5_000, {"x": "cat(x)", "by": "id"}, "'id'.*memory limit"),
    ],
)
def test_limits_name_the_column(rows, options, words):
    at = np.arange(rows)
    with pytest.raises(DataError, match=words):
        fit(pd.DataFrame({"id": at, "x": at % 97, "y": at % 89}), "y", **options)
