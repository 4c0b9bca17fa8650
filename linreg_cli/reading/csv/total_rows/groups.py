"""Follow a long table from subtotal to subtotal, to name those that the ledger has forgotten."""

import numpy as np

from linreg_cli.data.arrays import Floats, Ints

MOST_GROUPS = 10_000  # their lines still fit on a command line
MOST_CELLS = 10_000_000  # that are held for this, on the way to a refusal


def all_subtotals(numbers: Floats, known: Ints) -> Ints | None:
    """The positions of all subtotals among `numbers` (column, row), given some of them.

    None unless exact sums, in all the columns or in one, lead through the known ones to the end.
    """
    values = np.nan_to_num(numbers)
    rows = values.shape[1]
    reach = 100 + 10 * int(np.median(np.diff(known)))
    for columns in (values, *values[:, None]):
        for order in (np.arange(rows), np.arange(rows)[::-1]):  # a pivot's sums come first
            for start in (0, 1):  # past a grand total
                chain = _chain(columns[:, order], start, reach)
                if chain and chain[-1] >= rows - 2 and np.isin(known, order[chain]).all():
                    return np.sort(order[chain])
    return None


def _chain(values: Floats, start: int, reach: int) -> list[int]:
    """Each row that is the sum of those since the last such row."""
    chain: list[int] = []
    while len(chain) < MOST_GROUPS:
        ahead = values[:, start : start + reach]
        misses = np.abs(ahead[:, :-1].cumsum(axis=1) - ahead[:, 1:])
        parts = 1 + np.flatnonzero((misses <= 1e-9 * (1 + np.abs(ahead[:, 1:]))).all(axis=0))
        if not len(parts):
            break
        # Two equal rows are a group and its subtotal only if no longer run fits.
        chain.append(start + int(parts[1] if parts[0] == 1 and len(parts) > 1 else parts[0]))
        start = chain[-1] + 1
    return chain
