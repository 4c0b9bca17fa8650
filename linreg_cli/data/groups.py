"""The groups that several columns of levels make together."""

from collections.abc import Sequence

import numpy as np

from linreg_cli.data.rows import Coded
from linreg_cli.group_labels import group_label


def combine(columns: Sequence[Coded], rows: int) -> Coded:
    """Each row's group. A row with a gap in any of the columns has none."""
    if len(columns) < 2:
        return columns[0] if columns else Coded.constant(rows)
    codes, combinations = np.zeros(rows, np.int64), [list[str]()]
    for column in columns:
        width, known = len(column.labels), (codes >= 0) & (column.codes >= 0)
        joint = (codes * width + column.codes)[known]
        codes = np.full(rows, -1)
        if len(combinations) * width <= rows:  # counting is quicker than sorting
            occurs = np.bincount(joint) > 0
            present, codes[known] = np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[joint]
        else:
            present, codes[known] = np.unique(joint, return_inverse=True)
        pairs = (divmod(each, width) for each in present.tolist())
        combinations = [[*combinations[earlier], column.labels[own]] for earlier, own in pairs]
    return Coded(codes, [*map(group_label, combinations)])
