"""The values that an expression reads from some rows, and which spellings a quoted level means."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.data.rows import Coded, Rows
from linreg_cli.options import Reading
from linreg_cli.reading.cells.levels import normal_level
from linreg_cli.reading.cells.spellings import Relation, level_key, relation
from linreg_cli.structs import struct
from linreg_cli.terms.design import Encoding
from linreg_cli.terms.tree import Column, Expression, IsLevel


def spellings_meant(
    levels: Sequence[str], spellings: Collection[str], reading: Reading
) -> set[str]:
    """Those of a column's `spellings` that the reader would join with one of the `levels`."""
    wanted = {normal_level(level, reading.merge_levels) for level in levels} | {*levels}
    if reading.keep_levels:
        return wanted.intersection(spellings)
    by_key: dict[str, list[str]] = {}
    for level in wanted:
        by_key.setdefault(level_key(level), []).append(level)
    return {
        spelling
        for spelling in spellings
        for level in by_key.get(level_key(spelling), ())
        if relation([spelling, level]) is Relation.SAME
    }


@struct(kw_only=True)
class RowScope:
    names: Sequence[str]  # of the columns of numbers
    numbers: Floats  # column, row
    texts: Mapping[str, Coded]
    reading: Reading

    @staticmethod
    def of(rows: Rows, encoding: Encoding, reading: Reading) -> "RowScope":
        return RowScope(
            names=encoding.numbers, numbers=rows.values, texts=rows.texts, reading=reading
        )

    def __call__(self, node: Column | IsLevel) -> Floats:
        """NaN for a gap, and for a column of levels that was not read."""
        if isinstance(node, Column):
            return self.numbers[self.names.index(node.name)]
        if (text := self.texts.get(node.column)) is None:
            return np.full(self.numbers.shape[1], np.nan)
        meant = spellings_meant(node.levels, text.labels, self.reading)
        return np.array([*(label in meant for label in text.labels), np.nan])[text.codes]

    def lacks_input(self, expression: Expression) -> Flags:
        """The rows with a gap in one of its columns."""
        inputs = [node for node in expression.walk() if isinstance(node, Column | IsLevel)]
        return np.any([np.isnan(self(node)) for node in inputs], axis=0)
