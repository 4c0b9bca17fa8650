"""Hold a block's records to the file's layout: drop what is not a row, and refuse a broken one."""

import codecs
from collections.abc import Iterable

import numpy as np

from linreg_cli.data.arrays import Flags
from linreg_cli.errors import DataError
from linreg_cli.options import TO_THE_END
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.profiles import is_value
from linreg_cli.reading.cells.shapes import shape_of
from linreg_cli.reading.csv.bits import Bits
from linreg_cli.reading.csv.foot import MOST_NOTES, Columns, count_notes
from linreg_cli.reading.csv.head import filled_width
from linreg_cli.reading.csv.layout import Layout, separator_name
from linreg_cli.reading.csv.lines import DroppedLines
from linreg_cli.reading.csv.records import Cut, Records, find_records
from linreg_cli.reading.csv.scan import ALIGNED, LINE_FEED, QUOTE, SPACE, TAB
from linreg_cli.reading.csv.second_table import find_second_table
from linreg_cli.reading.csv.text import require_text
from linreg_cli.reading.names import loose
from linreg_cli.structs import struct
from linreg_cli.wording import counted, quoted

MOST_SUSPECTS = 20  # of a block's odd lines, at each of its ends
LONG_CELLS = "Some quoted cells run over several lines."


@struct
class RowRules:
    name: str  # of the file
    layout: Layout
    gaps: Gaps
    skip_footer: int | None
    dropped: DroppedLines

    def data_rows(self, block: Cut, keep_empty: bool) -> tuple[Records, list[str]]:
        """The rows, and notes on what was left out.

        With `keep_empty`, a row whose cells are all empty is still a row, unless it ends the table.
        """
        layout, notes = self.layout, []
        require_text(block.scan.data, self.name, block.first_line)
        found = find_records(block, self.name)
        if block.scan.has_long_cells:
            self._refuse_ditto_marks(block)
            notes.append(LONG_CELLS)
        repeated, blank = _repeats_the_top(found, layout), _is_blank(found, layout)
        odd = repeated | (found.widths != layout.width)
        odd[1:] |= blank[:-1]
        if (odd := odd[~blank]).any():
            self._refuse_second_table(found.keep(~blank), np.flatnonzero(odd).tolist())
        if repeated.any():
            notes.append("Left out the header where it repeats, as it does in joined files.")

        records = found.keep(~repeated & ~blank)
        if block.last and (foot := self._count_foot(records, block)):
            first = len(records) - foot
            notes.append(
                f"Left out {counted(foot, 'line')} below the table, from line "
                f"{records.lines[first]}: {quoted(records.raw(first).decode())} (--skip-footer)."
            )
            records = records.keep(np.arange(len(records)) < first)
        if keep_empty and (empty := blank & (found.widths == layout.width)).any():
            empty &= ~self.dropped.has(found.lines)
            inside = found.lines <= records.lines.max(initial=0) if block.last else True
            records = found.keep(inside & ~repeated & (empty | ~blank))
        self._refuse_broken_rows(records, block.last)
        return records, notes

    def explain_bad_cells(self, block: Cut, lines: Iterable[int]) -> None:
        """Words among numbers may be a second table's header, which has its own mend."""
        found = find_records(block, self.name)
        records = found.keep(~_is_blank(found, self.layout))
        self._refuse_second_table(records, np.searchsorted(records.lines, sorted(lines)).tolist())

    def _refuse_second_table(self, records: Records, suspects: list[int]) -> None:
        suspects = sorted({*suspects[:MOST_SUSPECTS], *suspects[-MOST_SUSPECTS:]})
        repeated = _repeats_the_top(records, self.layout)
        if found := find_second_table(records, suspects, repeated, self.layout.numeric, self.gaps):
            first, last = (int(records.lines[at]) for at in found)
            mend = f"To leave it out, {self.dropped.advice([(first, TO_THE_END)])} and run again."
            names = {loose(cell) for cell in records.cells(found[1])}
            if repeated[found[1]] or not names & {*map(loose, self.layout.names)} - {""}:
                titles = self.dropped.advice([(first, last)])
                mend += f" If the rows below belong to the first, {titles} instead."
            raise DataError(
                f"{self._place(records, found[0])} seems to begin a second table. {mend}"
            )

    def _refuse_ditto_marks(self, block: Cut) -> None:
        """A lone `"` on each of two rows would pass for one quoted cell, and make them one row."""
        sep = self.layout.sep
        text, edges = block.scan.text, [ord(sep), LINE_FEED]
        opens, closes = block.scan.spans
        alone = np.isin(text[opens + 1], edges) & np.isin(text[closes - 1], edges)
        for start, end in zip(opens[alone].tolist(), closes[alone].tolist(), strict=True):
            cell = block.scan.data[start:end]
            if cell.count(sep.encode()) == cell.count(b"\n") * (self.layout.width - 1) > 0:
                line = block.first_line + block.scan.data.count(b"\n", 0, start)
                raise DataError(
                    f"{self.name}, line {line}: a quote stands alone in a cell, and would join the "
                    "rows down to the next one. If it means 'the same as above', write the value."
                )

    def _count_foot(self, records: Records, block: Cut) -> int:
        if self.skip_footer is not None:
            if self.skip_footer > len(records) and block.first_line > self.layout.data_line:
                raise DataError(
                    f"{self.name}: the last {self.skip_footer:,} lines are too long for "
                    "--skip-footer. Use --drop-lines N- instead, where N is the first of them."
                )
            return min(self.skip_footer, len(records))
        first, layout = max(0, len(records) - MOST_NOTES - 1), self.layout
        spacing = np.diff(records.lines[first:], prepend=0) - 1
        if spacing[1:].any():  # line breaks inside a cell are not empty lines
            spacing[1:] -= [records.raw(at).count(b"\n") for at in range(first, len(records) - 1)]
        columns = Columns((layout.width, len(layout.names)), layout.numeric, self.gaps)
        empty_lines = spacing.tolist()
        return count_notes(lambda at: records.cells(first + at), empty_lines, columns, block.ended)

    def _refuse_broken_rows(self, records: Records, last: bool) -> None:
        layout = self.layout
        doubtful = records.widths != layout.width
        for back in range(1, layout.width - len(layout.names) + 1):  # these cells must be empty
            doubtful |= records.text.take(records.ends - back, mode="clip") != ord(records.sep)
        rows = ((at, _cells(records, at)) for at in np.flatnonzero(doubtful).tolist())
        broken = ((at, cells) for at, cells in rows if not self._is_sound(cells))
        for at, cells in broken:
            if self._has_numbers(cells) or (last and at == len(records) - 1):
                fault = self._fault(cells, int(records.lines[at]), last and at == len(records) - 1)
            else:
                others = (other for other, its in broken if not self._has_numbers(its))
                lines = records.lines[[at, *others]].tolist()
                fault = (
                    f"has {counted(len(cells), 'cell')} where the table has {layout.width}. If it "
                    f"is a comment, {self.dropped.advice(zip(lines, lines, strict=True))} to leave "
                    "such lines out; if a row, give it all its cells"
                )
            raise DataError(
                f"{self._place(records, at)} {fault}. "
                f"Cells were split at {separator_name(layout.sep)} (--sep)."
            )

    def _has_numbers(self, cells: list[str]) -> bool:
        is_comment = cells[0].startswith("# ")
        return not is_comment and any(is_value(shape_of(cell)) for cell in cells)

    def _is_sound(self, cells: list[str]) -> bool:
        """It lacks only the empty cells that end the others, or has a remark after its numbers."""
        layout, named, filled = self.layout, len(self.layout.names), filled_width(cells)
        if layout.sep == ALIGNED and len(cells) > named and named - 1 in layout.numeric:
            last, remark = cells[named - 1 : named + 1]
            is_a_word = not is_value(shape_of(remark)) and not self.gaps.in_numbers(remark)
            return is_a_word and (is_value(shape_of(last)) or self.gaps.in_numbers(last))
        return len(cells) == filled == named or (len(cells) == layout.width and filled <= named)

    def _fault(self, cells: list[str], line: int, is_last: bool) -> str:
        """What is wrong with a row, and how to mend it."""
        width = self.layout.width
        if len(cells) == width:
            return (
                f"has {quoted(cells[filled_width(cells) - 1])} beyond the last named column. "
                "Name that column in the header, or quote the cell that holds a separator"
            )
        leave_out = f"{self.dropped.advice([(line, line)])} to leave it out"
        if len(cells) > width:
            mend = 'Put quotes round a cell that holds the separator, as in "1,234"'
            if line == self.layout.data_line and self.layout.first_row_advice:
                mend = self.layout.first_row_advice.removesuffix(".")
            elif is_last:
                mend += f"; if the line is a note, {leave_out}"
        elif is_last:
            mend = f"The file may be cut off: copy it again, or {leave_out}"
        else:
            mend = f"Add the missing cells, even if they are empty; if it is no row, {leave_out}"
        return f"has {counted(len(cells), 'cell')} where the table has {width}. {mend}"

    def _place(self, records: Records, at: int) -> str:
        return f"{self.name}, line {records.lines[at]}: {quoted(records.raw(at).decode())}"


def _cells(records: Records, at: int) -> list[str]:
    return [cell.strip() for cell in records.cells(at)]


def _is_blank(records: Records, layout: Layout) -> Flags:
    """Empty, or bare separators. In a table of one column, `""` is a row with a gap."""
    fillers = [LINE_FEED, SPACE, TAB, ord(records.sep)]
    if len(layout.names) > 1:
        fillers.append(QUOTE)
    is_filler = np.zeros(256, bool)
    is_filler[fillers] = True
    text = records.text
    blank = is_filler.take(records.first_bytes)
    if blank.any():
        blank &= is_filler[text[records.ends - 1]]
    blank |= records.starts == records.ends
    if blank.any():
        content = text != fillers[0]
        for filler in fillers[1:]:
            content &= text != filler
        blank = np.diff(Bits.of(content).before(records.ends), prepend=0) == 0
    return blank


def _repeats_the_top(records: Records, layout: Layout) -> Flags:
    """Only records with the first byte, length and middle byte of such a line are compared."""
    lines = set(layout.top_lines)
    if layout.sep == ALIGNED:
        lines = {b"\t".join(line.split()) for line in lines}
    lines |= {codecs.BOM_UTF8 + line for line in lines}
    repeated = np.zeros(len(records), bool)
    firsts = np.zeros(256, bool)
    firsts[[line[0] for line in lines]] = True
    suspects = np.flatnonzero(firsts.take(records.first_bytes))
    if len(suspects):
        starts, ends = records.starts[suspects], records.ends[suspects]
        marks = (ends - starts) * 256 + records.text[(starts + ends) // 2]
        known = [len(line) * 256 + line[len(line) // 2] for line in lines]
        for at in suspects[np.isin(marks, known)].tolist():
            repeated[at] = records.raw(at) in lines
    return repeated
