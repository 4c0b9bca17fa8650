"""Data and helpers that tests in several folders share."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import strategies as st

# R's figures, made by the script beside them.
FROM_R = json.loads((Path(__file__).parent / "references" / "from_r.json").read_text())
IRIS_LINE = FROM_R["iris_line"]  # petal_width on sepal_length

seeds = st.integers(0, 2**32)
fractions = np.frompyfunc(Fraction, 1, 1)


def value_of(exact):
    return exact.ints * Fraction(1, exact.denominator)


ROW = np.arange(1, 37)
SMALL = pd.DataFrame(
    {"x": ROW * 7 % 11 + 1, "z": ROW * 5 % 13 / 2, "w": ROW % 4 + 1, "firm": ROW % 7}
).assign(y=lambda d: 3 + d.x**2 / 4 - d.z + ROW**2 % 17)


def random_frame(seed, rows=360):
    rng = np.random.default_rng(seed)
    columns = {
        "x": rng.normal(3, 2, rows).round(2),
        "z": rng.uniform(1, 9, rows),
        "w": rng.uniform(0.2, 3, rows).round(3),
        "a": rng.choice([*"abc"], rows),
        "b": rng.choice([*"pq"], rows),
        "many": rng.permutation(np.resize([*"abcdefghijklmn"], rows)),
        "firm": rng.integers(0, 40, rows),
        "g": rng.choice([*"GH"], rows),
    }
    return pd.DataFrame(columns).assign(y=lambda d: 9 + d.x / 4 + rng.normal(size=rows) * d.z)
