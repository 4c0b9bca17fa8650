"""Many numbers or dates at once, as the cells of a CSV file. NaN is an empty cell."""

import numpy as np
import orjson

from linreg_cli.data.arrays import Array, Floats
from linreg_cli.data.rows import chunks
from linreg_cli.terms.functions import MILLISECONDS_A_DAY

CELLS_AT_ONCE = 2**15  # so that the arrays made on the way stay small
COMMA, POINT, LINE_FEED = b",.\n"


def number_rows(values: Floats, whole: bool = False) -> bytes:
    """From (column, row), a line for each row. With `whole`, 3.0 is written as 3.

    JSON's numbers are the shortest that read back the same, and far faster than repr.
    """
    at_once = max(1, CELLS_AT_ONCE // len(values))
    return b"\n".join(_lines(values[:, some], whole) for some in chunks(values.shape[1], at_once))


def _lines(values: Floats, whole: bool) -> bytes:
    """One JSON list, with line feeds for some of its commas, and without each null or ".0"."""
    cells = values.T.ravel()
    as_list = orjson.dumps(cells, option=orjson.OPT_SERIALIZE_NUMPY)
    text = np.frombuffer(as_list, np.uint8, offset=len("[")).copy()
    text[-1] = COMMA  # in place of "]", so that a comma ends each cell
    ends = np.flatnonzero(text == COMMA)
    text[ends[len(values) - 1 :: len(values)]] = LINE_FEED
    kept = np.ones(len(text), bool)
    null_ends = ends[np.flatnonzero(~np.isfinite(cells))]
    kept[null_ends[:, None] - np.arange(1, len("null") + 1)] = False
    if whole:
        round_ends = ends[np.flatnonzero(cells == np.rint(cells))]
        round_ends = round_ends[text[round_ends - 2] == POINT]  # not so in 1e16
        kept[round_ends - 2] = kept[round_ends - 1] = False
    return text[kept][:-1].tobytes()


def moments(days: Floats) -> Array:
    """From days since 1970-01-01."""
    return np.rint(days * MILLISECONDS_A_DAY).astype("datetime64[ms]")


def date_cells(days: Floats) -> list[bytes]:
    """As 2024-07-01, with the time of day if it is not midnight."""
    distinct, codes = np.unique(days, return_inverse=True)
    text = "".join(f"{each}\n" for each in np.datetime_as_string(moments(distinct)).tolist())
    text = text.replace("NaT", "").replace(".000\n", "\n").replace("T00:00:00\n", "\n")
    return np.array(text.replace("T", " ").encode().split(b"\n"), object)[codes].tolist()
