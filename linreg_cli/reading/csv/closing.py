"""Apply the rules for totals to a file's last block: leave them out, or refuse in doubt."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from linreg_cli.core.arrays import Floats
from linreg_cli.errors import DataError
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.profiles import is_value
from linreg_cli.reading.cells.shapes import shape_of
from linreg_cli.reading.csv.layout import Layout
from linreg_cli.reading.csv.margins import is_failed_number
from linreg_cli.reading.csv.totals import (
    RECENT_ROWS,
    ClosingRow,
    Sums,
    Verdict,
    is_summary_label,
    judge,
    last_digit,
)
from linreg_cli.reading.source import Block, Request
from linreg_cli.wording import quoted

MOST_TOTALS = 8  # rows: sums, means, counts and the like
PRECEDENCE = (Verdict.TOTALS, Verdict.SUBTOTALS, Verdict.PARTLY, Verdict.KEPT)


class Closing:
    def __init__(
        self, block: Block, earlier: Sums, used: Mapping[int, int], layout: Layout, gaps: Gaps
    ) -> None:
        """`used` has the position in the file of each of the block's columns that can be summed."""
        assert block.records is not None
        self._block, self._records, self._layout, self._gaps = block, block.records, layout, gaps
        self._numbers, self._positions = block.numbers[list(used)], np.array([*used.values()], int)
        self._earlier = earlier.of_columns(list(used))
        # Rows with no figures, such as a padded note, must not hide the totals above them.
        with_figures = np.flatnonzero(np.isfinite(self._numbers).any(axis=0))
        self._end = int(with_figures[-1]) + 1 if len(with_figures) else 0
        window = range(max(0, self._end - MOST_TOTALS), self._end)
        self._cells = {at: [cell.strip() for cell in self._records.cells(at)] for at in window}
        self._labels = {at: self._label(cells) for at, cells in self._cells.items()}

    def without_totals(self, name: str, notes_below: int, request: Request) -> Block:
        block, verdicts = self._block, self._verdicts()
        if request.every_row:  # a row too many is plain to see there, and a row too few is not
            totals = (at for at, each in verdicts.items() if each is Verdict.TOTALS)
            verdicts = {at: Verdict.TOTALS for at in totals if self._labels[at]}
        for start, verdict in verdicts.items():
            line, text = self._shown(start)
            mend = f"--skip-footer {len(block) - start + notes_below}"
            if verdict is Verdict.TOTALS:
                below = " and what follows" * (start < len(block) - 1)
                note = f"Left out the totals on line {line}{below}: {text} (--skip-footer 0)."
                return _first_rows(replace(block, notes=[*block.notes, note]), start)
            if verdict is Verdict.KEPT:
                block.notes.append(f"Kept line {line}, {text}, which {verdict.value} ({mend}).")
                continue
            doubt = f"{text} {verdict.value}. Leave it out with {mend}, or keep it with "
            if not request.lenient:
                raise DataError(f"{name}, line {line}: {doubt}--skip-footer 0.")
            block.notes.append(f"Line {line}: {doubt}--skip-footer 0.")
        return block

    def notes_on_totals(self) -> list[str]:
        """For when --skip-footer has said where the table ends, but stops short of them."""
        starts = [at for at, verdict in self._verdicts().items() if verdict is not Verdict.KEPT]
        return [
            f"Kept line {line}, {text}, which looks like totals (--skip-footer)."
            for line, text in map(self._shown, starts[:1])
        ]

    def _verdicts(self) -> dict[int, Verdict]:
        """On each row that may not be data, with the one to act on first."""
        last = self._end - 1
        starts = [at for at in self._cells if at == last or self._labels[at] or self._hollow(at)]
        found = {start: self._verdict(start) for start in starts}
        return {at: each for each in PRECEDENCE for at in starts if found[at] is each}

    def _verdict(self, start: int) -> Verdict:
        """On the rows from `start` to the end, if the data were to stop there."""
        above = self._earlier + Sums.of(self._numbers[:, :start])
        first = judge(self._row(start, start, above))
        later = range(start + 1, self._end)
        if not later:
            return first
        if not self._labels[start] and first is not Verdict.TOTALS:
            return Verdict.DATA
        if not self._labels[start] and above.count.max() < MOST_TOTALS:
            return Verdict.DATA  # a gap early in a short table, and a match by chance
        verdicts = {first, *(judge(self._row(at, start, above)) for at in later)}
        if verdicts == {Verdict.TOTALS}:
            return Verdict.TOTALS
        is_summary = all(self._labels[at] for at in later)
        if first is Verdict.TOTALS or (is_summary and Verdict.TOTALS in verdicts):
            return Verdict.PARTLY
        return first if is_summary else Verdict.DATA

    def _row(self, at: int, start: int, above: Sums) -> ClosingRow:
        cells, label = self._cells[at], self._labels[at]
        present = np.isfinite(self._numbers[:, at])
        figures = self._numbers[present, at]
        typed = [cells[position] for position in self._positions[present]]
        return ClosingRow(
            label=label,
            label_recurs=label is not None and sum(label in r for r in self._layout.sample) > 1,
            is_hollow=self._hollow(at),
            is_named=any(cell and not is_value(shape_of(cell)) for cell in cells),
            figures=figures,
            last_digit=np.array(list(map(last_digit, typed, figures))),
            above=above.of_columns(present),
            recent=np.nan_to_num(self._numbers[present, max(0, start - RECENT_ROWS) : start]),
        )

    def _label(self, cells: list[str]) -> str | None:
        """Words that announce a summary, or words where a row's first number should stand."""
        words = [c for c in cells if not is_value(shape_of(c)) and not self._gaps.in_numbers(c)]
        if label := next(filter(is_summary_label, words), None):
            return label
        stands_for_a_number = 0 in self._layout.numeric and cells[0] in words
        return cells[0] if stands_for_a_number and not is_failed_number(cells[0]) else None

    def _hollow(self, at: int) -> bool:
        empty = [i for i, cell in enumerate(self._cells[at]) if cell in ("", "-")]
        named = len(self._layout.names)
        return any(i < named and self._is_usually_filled(i) for i in empty)

    def _is_usually_filled(self, position: int) -> bool:
        rows = self._layout.sample[:-1][:100]
        return 4 * sum(row[position] in ("", "-") for row in rows) <= len(rows)

    def _shown(self, at: int) -> tuple[int, str]:
        return self._block.lines[at], quoted(self._records.raw(at).decode())


@np.errstate(all="ignore")
def opening_totals(first: Floats, sums: Sums, layout: Layout) -> list[str]:
    """A note on a first row that is labelled, and is the sum of all the others."""
    label = next(filter(is_summary_label, layout.sample[0] if layout.sample else []), None)
    is_half = np.isclose(2 * first, sums.total, rtol=1e-3, atol=0) & (sums.count > 3)
    if label is None or not (is_half & (first != 0)).any():
        return []
    return [f"Kept the first row, {quoted(label)}, which seems to hold totals. If so, remove it."]


def _first_rows(block: Block, count: int) -> Block:
    assert block.records is not None
    return replace(
        block,
        numbers=block.numbers[:, :count],
        texts=[text.take(slice(count)).compact() for text in block.texts],
        lines=block.lines[:count],
        bad={at: bad for at, bad in block.bad.items() if bad.row < count},
        records=block.records.keep(np.arange(len(block)) < count),
    )
