"""Rows anywhere in a table that are the sum of all the others, or of a run next to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.reading.csv.total_rows.chance import DOUBTFUL, chance_in_a_series
from linreg_cli.reading.csv.total_rows.ledger import EDGE
from linreg_cli.reading.csv.total_rows.table import Remembered
from linreg_cli.structs import struct

NEAR = 0.06  # a total may be this far off, as when a row was removed after it was typed
PRECISE = 100  # steps in a figure whose exact match counts, even if the row's others do not match
TWO_PARTS = 0.004  # the least chance of a sum of two rows: alone, it is never doubtful
ABOUT_ZERO = 0.4  # a mean, as a share of the root mean square
ANY_RUN = 30  # a factor on the odds of a subtotal, for the many runs that a row could match


def chance_of_sum(
    table: Remembered, entry: int, expected: Floats, columns: Flags, parts: Sequence[int]
) -> float:
    """That a row of data comes as near to the sum of `parts`, allowing for its label."""
    figures, windows = table.figures[columns, entry], table.windows(entry, expected)[columns]
    of_parts = np.nan_to_num(table.figures[columns][:, parts])
    chance = table.chance(entry, expected, columns, apart=[])
    chance = max(chance, chance_in_a_series(figures, windows, of_parts))
    if (np.count_nonzero(of_parts, axis=1) < 3).all():  # 1, 2, 3; or a part and its remainder
        chance = max(chance, TWO_PARTS)
    return chance * table.label_factor(entry, table.says_sum)


def find_grand_total(table: Remembered) -> list[int]:
    """Near the sum of all the other rows; or near the end, of those above; or the reverse."""
    ledger, figures = table.ledger, table.figures
    position, above = ledger.entries.position, ledger.entries.above
    below = ledger.total[:, None] - above - figures
    from_end = np.minimum(position, ledger.rows - 1 - position)
    near_end = (from_end > 0) & (from_end < min(EDGE, ledger.rows / 3))
    longer_side = np.where(position == from_end, below, above)
    present, found = np.isfinite(figures), []
    for expected, rows in ((above + below, True), (longer_side, near_end)):
        misses = np.abs(figures - expected)
        near = (misses <= NEAR * np.abs(figures)) & (figures != 0)
        exact = near & (misses <= table.rounding(slice(None), ledger.rows))
        for entry in np.flatnonzero(near.any(axis=0) & rows).tolist():
            columns = near[:, entry]
            is_whole = (columns == present[:, entry]).all()
            if not (is_whole or columns.sum() > 1 or table.is_marked[entry]):
                columns = exact[:, entry]  # a slipped decimal point is often near a column's sum
            if columns.any():
                others = [other for other in range(len(table)) if other != entry]
                tries = 2 if from_end[entry] == 0 else min(ledger.rows, 20)
                tries *= 1 if is_whole else 3 * len(figures)
                chance = chance_of_sum(table, entry, expected[:, entry], columns, others)
                found.append((chance * tries, entry))
    odds, entry = min(found, default=(1, 0))
    return [entry] if odds < DOUBTFUL else []


@struct
class _Run:
    """An entry, and the rows next to it that add up to it."""

    entry: int
    first: int  # with the entry itself, the first position that it covers
    end: int
    chance: float
    wanders: bool  # its columns lie about zero, so that a run of any length could have matched


@dataclass(frozen=True, order=True)
class _Chain:
    """Runs that follow each other without a break."""

    odds: float
    first: int
    entries: tuple[int, ...]


def find_subtotals(table: Remembered) -> list[int]:
    """One run may match by chance, but hardly a chain of them."""
    rows, found = table.ledger.rows, []
    for below in (False, True):
        chains: dict[int, _Chain] = {}  # by the position at which each ends
        for run in _runs(table, below):
            tries = ANY_RUN * (1 if run.first == 0 or run.end == rows else min(rows, 10_000))
            lengths = run.end - run.first  # that could have followed an earlier run
            if run.wanders:
                tries, lengths = tries * max(1, min(rows, 10_000) // 3), max(lengths, ANY_RUN)
            chain = _Chain(run.chance * tries, run.first, (run.entry,))
            if earlier := chains.get(run.first):
                odds = earlier.odds * min(1, run.chance * lengths)
                if odds <= chain.odds or earlier.first == 0:
                    chain = _Chain(
                        min(odds, chain.odds), earlier.first, (*earlier.entries, run.entry)
                    )
            chains[run.end] = min(chain, chains.get(run.end, chain))
        # A chain to the last row, or to a grand total there, is better than any part of it.
        found += [(end < rows - 1, chain) for end, chain in chains.items() if chain.odds < DOUBTFUL]
    if not found:
        return []
    entries = min(found)[1].entries
    labels = {table.label[entry] for entry in entries if table.says_sum[entry]}
    return [at for at, label in enumerate(table.label) if at in entries or label in labels]


def _runs(table: Remembered, below: bool) -> Iterator[_Run]:
    """Each entry that is the sum of the rows just above it, or with `below`, just below it."""
    ledger, figures = table.ledger, table.figures
    position, above = ledger.entries.position, ledger.entries.above
    through = above + np.nan_to_num(figures)
    # A run's far edge is next to an entry, or is an end of the table.
    edges, firsts = np.unique(np.r_[position, position + 1, 0, ledger.rows], return_index=True)
    sum_at_edge = np.column_stack([above, through, 0 * ledger.total, ledger.total])[:, firsts]
    wanted, slack = through + figures if below else above - figures, table.rounding(slice(None), 4)
    least, most = wanted - slack, wanted + slack
    suspects = np.flatnonzero(_meets_any(sum_at_edge, least, most) & np.nan_to_num(figures).any(0))
    if not len(suspects):
        return
    # Suspect, edge:
    own, sums = figures[:, suspects, None], sum_at_edge[:, None]
    parts = edges - position[suspects, None] - 1 if below else position[suspects, None] - edges
    matches = (sums >= least[:, suspects, None]) & (sums <= most[:, suspects, None])
    is_whole = (matches | np.isnan(own)).all(axis=0)
    is_marked = table.is_marked[suspects, None]
    is_precise = (np.abs(own) > PRECISE * table.step[:, None, None]) | is_marked
    is_partial = (matches & (is_precise & (own != 0))).any(axis=0)
    possible = is_partial & (parts > 1) | is_whole & (parts > 0)

    about_zero = np.abs(ledger.total) < ABOUT_ZERO * np.sqrt(ledger.count * ledger.squares)
    about_zero &= (figures < 0).any(axis=1) & (figures > 0).any(axis=1)
    for at in np.flatnonzero(possible.any(axis=1)).tolist():
        entry, options = int(suspects[at]), np.flatnonzero(possible[at])
        # The most columns, then the longest run, which takes in any rows of zeros.
        edge = options[np.lexsort((-parts[at, options], -matches[:, at, options].sum(0)))[0]]
        first, end = (position[entry], edges[edge]) if below else (edges[edge], position[entry] + 1)
        inside = np.flatnonzero((position >= first) & (position < end))
        near_side, columns = (through if below else above)[:, entry], matches[:, at, edge]
        expected = (sum_at_edge[:, edge] - near_side) * (1 if below else -1)
        chance = _chance_of_run(table, entry, expected, columns, inside, end - first)
        wanders = not table.is_marked[entry] and about_zero[columns].all()
        yield _Run(entry, int(first), int(end), chance=chance, wanders=bool(wanders))


def _meets_any(sums: Floats, least: Floats, most: Floats) -> Flags:
    """For each entry, whether a sum lies within its bounds in some column. Few do."""
    columns = zip(np.sort(sums), least, most, strict=True)
    found = [
        each.searchsorted(high, "right") > each.searchsorted(low) for each, low, high in columns
    ]
    return np.logical_or.reduce(found)


def _chance_of_run(
    table: Remembered, entry: int, expected: Floats, columns: Flags, inside: np.ndarray, rows: int
) -> float:
    sizes = np.abs(table.figures[columns])
    larger = (sizes > sizes[:, entry, None]).all(axis=0).mean()
    if rows == 2 or larger > 0.5:  # a repeated row, or a small one, is no evidence by itself
        return 0.001 if table.says_sum[entry] else 1
    parts = inside[inside != entry] if len(inside) == rows else np.delete(range(len(table)), entry)
    nonzero = columns & (table.figures[:, entry] != 0)  # 0 + 0 = 0 shows nothing
    chance = chance_of_sum(table, entry, expected, nonzero, parts.tolist())
    return chance * (1 if columns.all() else 3 * len(columns))


def find_stale_totals(table: Remembered) -> list[int]:
    """Totals that are far out of date. A shop called Total is not so big."""
    sizes = np.abs(np.nan_to_num(table.figures))
    called = table.says_sum.copy()
    called[-1] |= np.flatnonzero(table.mentions_sum).tolist() == [len(table) - 1]
    largest = sizes[:, ~called].max(axis=1, initial=0)
    is_large = (sizes > 1.5 * largest[:, None]) & (largest[:, None] > 0)
    return np.flatnonzero(called & (2 * is_large.sum(axis=0) > len(sizes))).tolist()
