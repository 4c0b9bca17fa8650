"""The search for totals, applied to parsed blocks."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

import numpy as np

from linreg_cli.data.arrays import Floats, as_index
from linreg_cli.reading.cells.profiles import NUMBER
from linreg_cli.reading.csv.parse import BlockParser
from linreg_cli.reading.csv.records import Records
from linreg_cli.reading.csv.total_rows.groups import all_subtotals
from linreg_cli.reading.csv.total_rows.ledger import MOST_ROWS, Ledger
from linreg_cli.reading.csv.total_rows.verdict import TotalsRow, find_totals
from linreg_cli.reading.source import Block

SUMMED_COLUMNS = 6  # of the used ones, which are enough to show a row of totals


def ledger_of(block: Block, parser: BlockParser, first: bool, last: bool) -> Ledger | None:
    """It may be the file's `first` block, its `last`, or both. None if it has no numbers."""
    if not _summed(parser):
        return None
    summed, removes = as_index(_summed(parser)), parser.request.removes
    known = None if first or last else block.extents.take(summed)
    ledger = Ledger.of(block.numbers[summed], cast(Records, block.originals), first, last, known)
    if removes and len(noted := ledger.entries.position):
        unknown = np.full_like(block.numbers, np.nan)
        ledger.entries.removed[:] = removes(block)[noted]
        ledger.entries.removed_by_text[:] = removes(replace(block, numbers=unknown))[noted]
    return ledger


def with_every_subtotal(
    totals: list[TotalsRow], every_block: Iterable[Block], ledger: Ledger, parser: BlockParser
) -> list[TotalsRow] | None:
    """The ledger of a long table has only some of them. None if the others cannot be found."""
    known = [row for row in totals if row.is_subtotal]
    if not known or ledger.rows <= MOST_ROWS:
        return totals
    if not (blocks := list(every_block)):
        return None
    lines = np.concatenate([block.lines for block in blocks])
    numbers = np.hstack([block.numbers[_summed(parser)] for block in blocks])
    found = all_subtotals(numbers, np.searchsorted(lines, [row.line for row in known]))
    if found is None:
        return None
    forgotten = {*lines[found].tolist()} - {row.line for row in totals}
    if removes := parser.request.removes:
        forgotten -= {line for block in blocks for line in block.lines[removes(block)].tolist()}
    return totals + [replace(known[0], line=line, text="") for line in sorted(forgotten)]


def totals_in_other_columns(
    block: Block, parser: BlockParser, others: Floats, known: list[TotalsRow]
) -> list[TotalsRow]:
    """A total's rates and prices look like any row's, but its counts give it away.

    The block is the whole table, and `others` has a row for each of some unused columns.
    """
    if not len(others):
        return []
    records = cast(Records, block.originals)
    numbers = np.vstack([block.numbers[_summed(parser)], others])
    fitted = {*block.lines[np.isfinite(block.numbers).all(axis=0)].tolist()}
    fitted -= {row.line for row in known}
    found = find_totals(Ledger.of(numbers, records, first=True, last=True), records.sep)
    return [replace(row, is_certain=False, is_complete=True) for row in found if row.line in fitted]


def _summed(parser: BlockParser) -> list[int]:
    """The rows of a block's numbers in which to look for totals."""
    kinds = [parser.formats[at].kind for at in parser.request.numbers]
    return [row for row, kind in enumerate(kinds) if kind == NUMBER][-SUMMED_COLUMNS:]
