"""Hold a block's records to the file's layout: drop what is not a row, and refuse a broken one."""

import codecs
from dataclasses import dataclass

import numpy as np

from linreg_cli.core.arrays import Flags
from linreg_cli.errors import DataError
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.csv.foot import MOST_NOTES, Columns, count_notes
from linreg_cli.reading.csv.head import filled_width
from linreg_cli.reading.csv.layout import Layout, separator_name
from linreg_cli.reading.csv.records import (
    ALIGNED,
    LINE_FEED,
    QUOTE,
    SPACE,
    TAB,
    Counter,
    Cut,
    Records,
    find_records,
)
from linreg_cli.reading.csv.text import decoded
from linreg_cli.wording import counted, quoted


@dataclass(frozen=True)
class DataRows:
    records: Records
    notes: list[str]  # on what was left out
    foot: int = 0  # how many records were left out below the table


def data_rows(
    block: Cut,
    layout: Layout,
    name: str,
    gaps: Gaps,
    skip_footer: int | None,
    ended: bool,
    keep_empty: bool,
) -> DataRows:
    """`ended` is whether the file's last line had its line feed.

    With `keep_empty`, a row whose cells are all empty is still a row, unless it ends the table.
    """
    if not block.data.isascii():
        decoded(block.data, name, block.first_line)
    found = find_records(block, layout.sep, name)
    notes, foot = [], 0
    if len(block.spans[0]) and _has_line_breaks_in_cells(found):
        _refuse_ditto_marks(block, layout, name)
        notes.append("Some quoted cells run over several lines.")
    repeated, blank = _repeats_furniture(found, layout), _is_blank(found, layout)
    if repeated.any():
        notes.append("Left out the header where it repeats, as it does in files that were joined.")
    records = found.keep(~repeated & ~blank)
    if block.last:
        foot = _count_notes(records, layout, gaps, ended) if skip_footer is None else skip_footer
        first = max(0, len(records) - foot)
        if first < len(records):
            notes.append(
                f"Left out {counted(len(records) - first, 'line')} below the table, from line "
                f"{records.lines[first]}: {quoted(records.raw(first).decode())} (--skip-footer)."
            )
            records = records.keep(np.arange(len(records)) < first)
    if keep_empty and (empty := blank & (found.widths == layout.width)).any():
        inside = found.lines <= records.lines.max(initial=0) if block.last else True
        records = found.keep(inside & ~repeated & (empty | ~blank))
    _refuse_broken_rows(records, layout, name, block.last)
    return DataRows(records, notes, foot)


def _has_line_breaks_in_cells(records: Records) -> bool:
    return records.lines[-1] - records.lines[0] >= len(records) or b"\n" in records.raw(-1)


def _refuse_ditto_marks(block: Cut, layout: Layout, name: str) -> None:
    """A lone `"` on each of two rows would pass for one quoted cell, and make them one row."""
    text, edges = np.frombuffer(block.data, np.uint8), [ord(layout.sep), LINE_FEED]
    opens, closes = block.spans
    alone = np.isin(text[opens + 1], edges) & np.isin(text[closes - 1], edges)
    for start, end in zip(opens[alone].tolist(), closes[alone].tolist(), strict=True):
        cell = block.data[start:end]
        separators = cell.count(layout.sep.encode())
        if separators == cell.count(b"\n") * (layout.width - 1) > 0:
            line = block.first_line + block.data.count(b"\n", 0, start)
            raise DataError(
                f"{name}, line {line}: a quote stands alone in a cell, and would join the rows "
                "down to the next one. If it means 'the same as above', write the value out."
            )


def _count_notes(records: Records, layout: Layout, gaps: Gaps, ended: bool) -> int:
    first = max(0, len(records) - MOST_NOTES - 1)
    spacing = np.diff(records.lines[first:], prepend=0) - 1
    if spacing[1:].any():  # line breaks inside a cell are not empty lines
        spacing[1:] -= [records.raw(at).count(b"\n") for at in range(first, len(records) - 1)]
    columns = Columns((layout.width, len(layout.names)), layout.numeric, gaps)
    return count_notes(lambda at: records.cells(first + at), spacing.tolist(), columns, ended)


def _is_blank(records: Records, layout: Layout) -> Flags:
    """Empty, or bare separators. In a table of one column, `""` is a row with a gap."""
    fillers = [LINE_FEED, SPACE, TAB, ord(records.sep), *[QUOTE] * (len(layout.names) > 1)]
    is_filler = np.zeros(256, bool)
    is_filler[fillers] = True
    text = records.text
    blank = is_filler[text[records.starts]] & is_filler[text[records.ends - 1]]
    blank |= records.starts == records.ends
    if blank.any():
        content = text != fillers[0]
        for filler in fillers[1:]:
            content &= text != filler
        blank = np.diff(Counter(content).before(records.ends), prepend=0) == 0
    return blank


def _repeats_furniture(records: Records, layout: Layout) -> Flags:
    """Only records with the first byte, length and middle byte of such a line are compared."""
    lines = set(layout.furniture)
    if layout.sep == ALIGNED:
        lines = {b"\t".join(line.split()) for line in lines}
    lines |= {codecs.BOM_UTF8 + line for line in lines}
    repeated = np.zeros(len(records), bool)
    firsts = np.zeros(256, bool)
    firsts[[line[0] for line in lines]] = True
    suspects = np.flatnonzero(firsts[records.text[records.starts]])
    if len(suspects):
        starts, ends = records.starts[suspects], records.ends[suspects]
        marks = (ends - starts) * 256 + records.text[(starts + ends) // 2]
        known = [len(line) * 256 + line[len(line) // 2] for line in lines]
        for at in suspects[np.isin(marks, known)].tolist():
            repeated[at] = records.raw(at) in lines
    return repeated


def _refuse_broken_rows(records: Records, layout: Layout, name: str, last: bool) -> None:
    named = len(layout.names)
    doubtful = records.widths != layout.width
    for back in range(1, layout.width - named + 1):  # cells past the last name must be empty
        doubtful |= records.text.take(records.ends - back, mode="clip") != ord(records.sep)
    for at in np.flatnonzero(doubtful).tolist():
        cells = [cell.strip() for cell in records.cells(at)]
        filled = filled_width(cells)
        lacks_only_padding = len(cells) == filled == named
        if lacks_only_padding or (len(cells) == layout.width and filled <= named):
            continue
        is_first, is_last = records.lines[at] == layout.data_line, last and at == len(records) - 1
        raise DataError(
            f"{name}, line {records.lines[at]}: {quoted(records.raw(at).decode())} "
            f"{_fault(cells, layout.width, is_first, is_last)}. "
            f"Cells were split at {separator_name(layout.sep)} (--sep)."
        )


def _fault(cells: list[str], width: int, is_first: bool, is_last: bool) -> str:
    """What is wrong with a row, and how to mend it."""
    if len(cells) == width:
        return (
            f"has {quoted(cells[filled_width(cells) - 1])} beyond the last named column. "
            "Name that column in the header, or quote the cell that holds a separator"
        )
    if len(cells) > width:
        mend = 'Put quotes round a cell that holds the separator, as in "1,234"'
        mend += "; if rows start with names, add --row-names yes" if is_first else ""
        mend += "; if it is a note, add --skip-footer 1" if is_last else ""
    elif is_last:
        mend = "The file may be cut off: copy it again, or add --skip-footer 1"
    else:
        mend = "Add the missing cells, even if they are empty, or remove the line"
    return f"has {counted(len(cells), 'cell')} where the table has {width}. {mend}"
