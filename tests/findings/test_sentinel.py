import shlex

import numpy as np
import pandas as pd
import pytest

from linreg_cli import fit

ROWS = np.arange(100)
NOISE = np.random.default_rng(0).normal(size=100).round(3)


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        (ROWS.astype(str), "-999"),
        ([f"{row}%" for row in ROWS], "-999%"),
        (pd.date_range("2020-01-01", periods=100).astype(str), "1900-01-01"),
    ],
)
def test_the_advice_makes_the_code_a_gap(linreg, write, cells, code):
    frame = pd.DataFrame({"x": np.where(ROWS % 25 == 3, code, cells), "y": ROWS + NOISE})
    command = ["fit", write(frame.to_csv(index=False)), "--y", "y", "--x", "x", "--format", "json"]
    said = next(f["message"] for f in linreg(*command).json["findings"] if f["code"] == "sentinel")
    assert said.startswith(f"'x' is {code} on 4 rows")
    after = linreg(*command, *shlex.split(said[said.index("--na") :])[:2]).json
    assert (after["rows"]["dropped"], after["findings"]) == (4, [])


def test_na_is_not_offered_where_it_would_remove_real_values():
    frame = pd.DataFrame({"x": np.where(ROWS % 25 == 3, 99, ROWS % 7), "z": ROWS + 20, "y": NOISE})
    said = next(f.message for f in fit(frame, y="y").findings if f.code == "sentinel")
    assert said.endswith("empty those cells: --na would also remove it from 'z'.")
