"""Many numbers or dates at once, as the cells of a CSV file. NaN is an empty cell."""

import numpy as np
import orjson

from linreg_cli.data.arrays import Array, Floats
from linreg_cli.terms.functions import MILLISECONDS_A_DAY


def number_rows(values: Floats, whole: bool = False) -> bytes:
    """From (column, row), a line for each row. With `whole`, 3.0 is written as 3.

    JSON's numbers are the shortest that read back the same, and far faster than repr.
    """
    text = orjson.dumps(np.ascontiguousarray(values.T), option=orjson.OPT_SERIALIZE_NUMPY)
    if whole:
        text = text.replace(b".0,", b",").replace(b".0]", b"]")
    return text[2:-2].replace(b"null", b"").replace(b"],[", b"\n")


def moments(days: Floats) -> Array:
    """From days since 1970-01-01."""
    return np.rint(days * MILLISECONDS_A_DAY).astype("datetime64[ms]")


def date_cells(days: Floats) -> list[bytes]:
    """As 2024-07-01, with the time of day if it is not midnight."""
    distinct, codes = np.unique(days, return_inverse=True)
    text = "".join(f"{each}\n" for each in np.datetime_as_string(moments(distinct)).tolist())
    text = text.replace("NaT", "").replace(".000\n", "\n").replace("T00:00:00\n", "\n")
    return np.array(text.replace("T", " ").encode().split(b"\n"), object)[codes].tolist()
