"""What is remembered of a file of any size: its columns' sums, and the rows that may be totals."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.extents import Extents
from linreg_cli.reading.csv.records import Records
from linreg_cli.structs import struct

EDGE = 12  # rows at either end, where a block of summary statistics may stand
FIRST_ROWS, LAST_ROWS, MOST_ROWS = 100, 50, 400
STANDS_OUT = 8  # times the size of an ordinary row


@struct
class Entries:
    """Some of a table's rows, in order. Of a small table, all of them."""

    figures: Floats  # column, entry; NaN for a gap
    above: Floats  # column, entry: the sum of all the table's rows above it
    position: Ints  # the number of those rows
    line: Ints
    text: np.ndarray  # of bytes
    size: Floats  # in ordinary rows; infinite near the table's ends, so that those are kept
    removed: Flags  # by the filter, so that it does no harm if it holds totals
    removed_by_text: Flags  # the filter would remove it whatever its numbers were

    def take(self, chosen: Flags | Ints) -> "Entries":
        return Entries(**{name: values[..., chosen] for name, values in vars(self).items()})

    def then(self, later: "Entries") -> "Entries":
        pairs = ((name, [values, vars(later)[name]]) for name, values in vars(self).items())
        return Entries(**{name: np.concatenate(both, axis=-1) for name, both in pairs})


@struct
class Ledger:
    entries: Entries
    rows: int
    count: Floats  # this and the next four are of each column, without its gaps
    total: Floats
    squares: Floats
    low: Floats  # this and `high` leave out the rows at the edges, which are among the entries
    high: Floats

    @staticmethod
    @np.errstate(all="ignore")
    def of(
        numbers: Floats, records: Records, first: bool, last: bool, inner: Extents | None = None
    ) -> "Ledger":
        """For one block, whose `numbers` have a row for each column.

        `inner` has their extents, if those are known and the block is at neither end.
        """
        rows = len(records)
        start, end = min(EDGE, rows) if first else 0, rows - EDGE if last else rows
        end = max(start, end)
        whole = inner = inner or Extents.of(numbers[:, start:end])
        if first or last:
            whole = inner.merged(Extents.of(np.hstack([numbers[:, :start], numbers[:, end:]])))
        filled = numbers if (whole.count == rows).all() else np.where(np.isnan(numbers), 0, numbers)

        at, size = _notable_rows(filled, np.maximum(inner.high, -inner.low), first, last)
        above = np.empty((len(numbers), 0))
        if len(at):
            from_each = np.add.reduceat(filled, at, axis=1)[:, :-1]  # to the next
            above = np.column_stack([filled[:, : at[0]].sum(axis=1), from_each]).cumsum(axis=1)
        text = np.array([records.raw(row) for row in at.tolist()], object)
        entries = Entries(
            figures=numbers[:, at],
            above=above,
            position=at,
            line=records.lines[at],
            text=text,
            size=size,
            removed=np.zeros(len(at), bool),
            removed_by_text=np.zeros(len(at), bool),
        )
        squares = np.vecdot(filled, filled)
        return Ledger(
            entries=entries,
            rows=rows,
            count=whole.count,
            total=whole.total,
            squares=squares,
            low=inner.low,
            high=inner.high,
        )

    @np.errstate(all="ignore")
    def then(self, later: "Ledger") -> "Ledger":
        """With the next block's."""
        entries, own = self.entries, later.entries
        if len(own.line):
            above, position = own.above + self.total[:, None], own.position + self.rows
            entries = entries.then(replace(own, above=above, position=position))
            entries = entries.take(_largest(entries.size))
        return Ledger(
            entries=entries,
            rows=self.rows + later.rows,
            count=self.count + later.count,
            total=self.total + later.total,
            squares=self.squares + later.squares,
            low=np.minimum(self.low, later.low),
            high=np.maximum(self.high, later.high),
        )

    def without(self, removed: Flags) -> "Ledger":
        """As if these entries were not in the table."""
        entries = self.entries
        gone = np.where(removed, np.nan_to_num(entries.figures), 0)
        above, position = entries.above - gone.cumsum(axis=1), entries.position - removed.cumsum()
        return replace(
            self,
            entries=replace(entries, above=above, position=position).take(~removed),
            rows=self.rows - int(removed.sum()),
            count=self.count - np.isfinite(entries.figures[:, removed]).sum(axis=1),
            total=self.total - gone.sum(axis=1),
            squares=self.squares - np.square(gone).sum(axis=1),
        )


def _notable_rows(values: Floats, largest: Floats, first: bool, last: bool) -> tuple[Ints, Floats]:
    """The rows near the table's ends, and the largest; with their sizes."""
    rows = values.shape[1]
    ordinary = np.abs(values[:, :: rows // 1000 + 1]).mean(axis=1) if rows else largest
    least = 0 if first or last else STANDS_OUT
    if not (first or last or (largest > least * ordinary).any()):
        return np.empty(0, np.int64), np.empty(0)
    size = np.zeros(rows)
    for column, unit in zip(values, ordinary, strict=True):
        np.fmax(size, np.abs(column) / (unit or 1), out=size)
    if first:
        size[:FIRST_ROWS] = np.inf
    if last:
        size[-LAST_ROWS:] = np.inf
    at = np.flatnonzero(size >= least)
    at = at[_largest(size[at])]
    return at, size[at]


def _largest(size: Floats) -> Ints:
    if len(size) <= MOST_ROWS:
        return np.arange(len(size))
    return np.sort(np.argpartition(-size, MOST_ROWS)[:MOST_ROWS])
