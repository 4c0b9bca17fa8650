"""What became of the rows that were read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import field
from enum import IntEnum, auto

import numpy as np

from linreg_cli.data.arrays import Flags, Ints
from linreg_cli.data.labels import LabelCounts
from linreg_cli.data.rows import Coded
from linreg_cli.data.tally import Piece, Tally
from linreg_cli.errors import DataError, NoFitError
from linreg_cli.results import RowCounts
from linreg_cli.structs import struct
from linreg_cli.wording import counted, listed, quoted


class Fate(IntEnum):
    """What is counted, beside the reasons for dropping a row, which go by their names."""

    READ = auto()
    USED = auto()
    HELD_OUT = auto()
    FILTERED = auto()


FATES = tuple(Fate)
Counted = Fate | str


@struct(frozen=False)
class Account:
    by_group: Tally = field(default_factory=lambda: Tally(2, np.int64))  # group, what
    in_all: Counter[Counted] = field(default_factory=Counter)  # with the rows that have no group
    notes: dict[tuple[int, str], None] = field(default_factory=dict)  # each with its file
    first_na: dict[str, str] = field(default_factory=dict)  # for each text column: where it is
    spellings: dict[str, LabelCounts] = field(default_factory=dict)  # by column, on all rows

    def count(self, groups: Coded, flags: Mapping[Counted, Flags]) -> None:
        counts = np.array([_by_group(groups, each) for each in flags.values()]).T
        self.by_group.add(Piece([groups.labels, list(flags)], counts[1:]))
        self.in_all.update(dict(zip(flags, counts.sum(axis=0).tolist(), strict=True)))

    def drop(self, rows: int, reason: str) -> None:
        """Of those that were counted as used."""
        self.in_all.update({Fate.USED: -rows, reason: rows})

    def drop_from(self, groups: Sequence[str], rows: Ints, reason: str) -> None:
        """The same, with a number of rows for each of these groups."""
        self.by_group.add(Piece([groups, [Fate.USED, reason]], np.stack([-rows, rows], axis=1)))
        self.drop(int(rows.sum()), reason)

    def merge(self, later: "Account") -> None:
        self.by_group.add(later.by_group.piece())
        self.in_all.update(later.in_all)
        self.notes |= later.notes
        self.first_na = later.first_na | self.first_na
        for column, counts in later.spellings.items():
            if column in self.spellings:
                self.spellings[column].add(counts)
            else:
                self.spellings[column] = counts

    def take_spellings(self) -> dict[str, dict[str, int]]:
        """It keeps none: those of clusters are too many."""
        spellings, self.spellings = self.spellings, {}
        return {column: counts.by_label() for column, counts in spellings.items()}

    @property
    def groups(self) -> list[str]:
        """Without those that the filter removes whole."""
        groups = list(self.by_group.axes[0])
        if Fate.FILTERED not in self.in_all:
            return groups
        counts = zip(groups, self.of_groups(groups), strict=True)
        return [group for group, rows in counts if rows.selected]

    def used(self, groups: Sequence[str]) -> Ints:
        return self.by_group.rows(groups)[:, self.by_group.axes[1][Fate.USED]]

    def of_groups(self, groups: Sequence[str]) -> list[RowCounts]:
        what, rows = self.by_group.axes[1].labels, self.by_group.rows(groups).tolist()
        return [_row_counts(dict(zip(what, counts, strict=True))) for counts in rows]

    def of_all(self) -> RowCounts:
        return _row_counts(self.in_all)

    def require_rows(self, data: str, hints: Sequence[str] = ()) -> None:
        """`data` is the name to blame, and the `hints` say why a filter may have left no row."""
        rows = self.of_all()
        if rows.held_out and not rows.used:
            raise NoFitError("Every usable row was held out. Use a smaller --holdout.")
        if not rows.read:
            raise DataError(f"{data} has a header, but no rows of data.")
        if rows.filtered and not rows.used:
            gaps = listed([*map(quoted, rows.dropped_by)])
            rest = f", and the others were dropped, for {gaps}" if rows.dropped else ""
            removed = f"--where removes {rows.filtered:,} of {counted(rows.read, 'row')}{rest}"
            hint = " ".join(hints) or "`linreg columns` shows each column's levels and range."
            raise DataError(f"{data} has no row left: {removed}. {hint}")
        if not rows.used:
            causes = [f"{quoted(name)} ({count:,})" for name, count in rows.dropped_by.items()]
            raise DataError(
                f"{data} has no usable row: of {counted(rows.read, 'row')}, all were dropped, "
                f"for {listed(causes)}. `linreg columns` shows each column's gaps."
            )


def _row_counts(counts: Mapping[Counted, int]) -> RowCounts:
    read, used, held_out, filtered = map(counts.get, FATES, (0, 0, 0, 0))
    dropped = {what: rows for what, rows in counts.items() if rows and isinstance(what, str)}
    return RowCounts(
        read=read,
        used=used,
        dropped=read - used - held_out - filtered,
        filtered=filtered,
        held_out=held_out,
        dropped_by=dropped,
    )


def _by_group(groups: Coded, flags: Flags) -> Ints:
    """First the flagged rows that have no group, then those of each."""
    if groups.labels == [""]:
        return np.array([0, np.count_nonzero(flags)])
    return np.bincount(groups.codes[flags] + 1, minlength=len(groups.labels) + 1)
