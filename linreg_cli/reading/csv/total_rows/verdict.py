"""At a file's end: leave out the rows that are certainly totals, and ask about the others."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from linreg_cli.data.arrays import Flags
from linreg_cli.reading.csv.lines import DroppedLines, LineRange
from linreg_cli.reading.csv.records import Records
from linreg_cli.reading.csv.total_rows.ledger import Entries, Ledger
from linreg_cli.reading.csv.total_rows.summaries import find_summary
from linreg_cli.reading.csv.total_rows.sums import (
    find_grand_total,
    find_stale_totals,
    find_subtotals,
)
from linreg_cli.reading.csv.total_rows.table import Remembered
from linreg_cli.wording import counted, listed, quoted

LARGE_GROUP = 100  # rows; a subtotal of so many stands out, and the ledger keeps it
_Kind = Literal["certain", "doubtful", "subtotals"]


@dataclass(frozen=True, order=True)
class TotalsRow:
    line: int
    text: str = field(compare=False)
    is_certain: bool
    is_subtotal: bool
    is_labelled: bool
    is_complete: bool  # otherwise its gap keeps it out of a fit anyway

    @property
    def lines(self) -> LineRange:
        return self.line, self.line + self.text.count("\n")


@np.errstate(all="ignore")
def find_totals(ledger: Ledger, sep: str) -> list[TotalsRow]:
    """In the file's order. Each find is taken out, since it may hide another."""
    table, found = Remembered.of(ledger, sep), []
    while len(table) > 2:
        entries, kind = _likeliest(table)
        if not entries:
            break
        found += [_row(table, at, kind) for at in entries]
        table = table.without(entries)
    return sorted(found)


def _likeliest(table: Remembered) -> tuple[list[int], _Kind]:
    """Some entries that hold totals."""
    summary = find_summary(table)
    if summary and summary.is_certain:
        return summary.entries, "certain"
    subtotals = find_subtotals(table)
    if summary and len(subtotals) < 2:
        return summary.entries, "doubtful"
    if subtotals:
        return subtotals, "subtotals" if len(subtotals) > 2 else "doubtful"
    return find_grand_total(table) or find_stale_totals(table), "doubtful"


def _row(table: Remembered, at: int, kind: _Kind) -> TotalsRow:
    entries = table.ledger.entries
    return TotalsRow(
        line=int(entries.line[at]),
        text=entries.text[at].decode(),
        is_certain=kind == "certain",
        is_subtotal=kind == "subtotals",
        is_labelled=bool(table.says_sum[at] or table.says_statistic[at]),
        is_complete=bool(np.isfinite(entries.figures[:, at]).all()),
    )


def certain_totals(totals: list[TotalsRow], last: Records, for_output: bool) -> list[TotalsRow]:
    """Those to leave out unasked. They must be in the `last` block: the others have been fitted.

    In rows that are written back, one too many is plain to see, and one too few is not.
    """
    certain = [row for row in totals if row.is_certain and row.line in last.lines]
    if for_output:
        return [row for row in certain if row.is_labelled]
    return certain


def left_out_note(totals: list[TotalsRow]) -> str:
    lines = listed([str(row.line) for row in totals], 12)
    where = f"line {lines}" if len(totals) == 1 else f"lines {lines}"
    return f"Left out the totals on {where}: {quoted(totals[0].text)} (--keep-totals)."


def what_to_ask(
    found: list[TotalsRow],
    every: list[TotalsRow] | None,
    left_out: list[TotalsRow],
    ledger: Ledger,
    dropped: DroppedLines,
) -> str | None:
    """None if no totals would be fitted. `every` is None where a long table may have more."""
    removed = set(ledger.entries.line[ledger.entries.removed].tolist())
    fitted = [row for row in every or found if row.line not in removed]
    subtotals = [row for row in found if row.is_subtotal]
    if any(row.is_complete and row not in left_out for row in fitted):
        if every or np.median(np.diff([row.line for row in subtotals])) > LARGE_GROUP:
            return _question(fitted, dropped)
        return _too_many(fitted)
    if every is None and not _filtered_by_label(found, ledger.entries):
        return _too_many(subtotals)
    return None


def _filtered_by_label(totals: list[TotalsRow], entries: Entries) -> bool:
    """The filter tells subtotals from their own rows by text, so it removes the unknown ones too.

    One that goes by size, or removes whole groups, may keep a smaller subtotal.
    """
    is_total = np.isin(entries.line, [row.line for row in totals])
    is_subtotal = np.isin(entries.line, [row.line for row in totals if row.is_subtotal])
    by_text = entries.removed_by_text

    def are_beside(rows: Flags) -> Flags:
        positions = entries.position[rows & ~is_total]
        return np.isin(entries.position[is_subtotal], [positions - 1, positions + 1])

    among_kept_rows = are_beside(~by_text) & ~are_beside(by_text)
    return bool(by_text[is_subtotal].all() and among_kept_rows.any())


def _too_many(totals: list[TotalsRow]) -> str:
    """Where a list of lines would mend only some."""
    return (
        f"line {totals[0].line}: {quoted(totals[0].text)} seems to be one of many subtotals, which "
        "cannot all be listed. Save the table without them; or add --keep-totals, if they are data "
        "or if a --where removes them by their label."
    )


def _question(totals: list[TotalsRow], dropped: DroppedLines) -> str:
    """What to say of rows that may not be fitted unasked. It starts with the first one's line."""
    others, them = "", "it"
    if len(totals) > 1:
        others, them = f", like {counted(len(totals) - 1, 'more row')},", "them"
    return (
        f"line {totals[0].line}: {quoted(totals[0].text)}{others} seems to hold totals or "
        f"statistics of other rows. To leave {them} out, "
        f"{dropped.advice(row.lines for row in totals)} and run again; to fit {them} as data, "
        "add --keep-totals instead."
    )
