"""Hold a block's records to the file's layout: drop what is not a row, and refuse a broken one."""

import codecs

import numpy as np

from linreg_cli.core.arrays import Flags
from linreg_cli.errors import DataError
from linreg_cli.reading.foot import count_notes
from linreg_cli.reading.gaps import Gaps
from linreg_cli.reading.layout import Layout, separator_name
from linreg_cli.reading.records import (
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
from linreg_cli.reading.sources import decoded
from linreg_cli.wording import counted, quoted


def data_rows(
    block: Cut, layout: Layout, name: str, gaps: Gaps, skip_footer: int | None
) -> tuple[Records, list[str]]:
    """The rows, and notes on what was left out."""
    if not block.data.isascii():
        decoded(block.data, name, block.first_line)
    records = find_records(block, layout.sep, name)
    notes = []
    if records.lines[-1] - records.lines[0] >= len(records):
        notes.append("Some quoted cells run over several lines.")
    repeated = _repeats_furniture(records, layout)
    if repeated.any():
        notes.append("Left out the header where it repeats, as it does in files that were joined.")
    records = records.keep(~repeated & ~_is_blank(records, layout))
    if block.last:
        count = count_notes(records, layout, gaps) if skip_footer is None else skip_footer
        first = max(0, len(records) - count)
        if first < len(records):
            notes.append(
                f"Left out {counted(len(records) - first, 'line')} below the table, from line "
                f"{records.lines[first]}: {quoted(records.raw(first).decode())} (--skip-footer)."
            )
            records = records.keep(np.arange(len(records)) < first)
    _refuse_broken_rows(records, layout, name, block.last)
    return records, notes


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
    for back in range(1, layout.width - named + 1):
        doubtful |= records.text.take(records.ends - back, mode="clip") != ord(records.sep)
    for at in np.flatnonzero(doubtful).tolist():
        cells = [cell.strip() for cell in records.cells(at)]
        filled = max((i + 1 for i, cell in enumerate(cells) if cell), default=0)
        if (len(cells) == layout.width and filled <= named) or len(cells) == filled == named:
            continue
        if len(cells) == layout.width:
            problem = f"has {quoted(cells[filled - 1])} beyond the last named column"
            mend = "Name that column in the header, or quote the cell that holds a separator"
        else:
            problem = f"has {counted(len(cells), 'cell')} where the table has {layout.width}"
            mend = "Add the missing cells, even if they are empty"
            if len(cells) > layout.width:
                mend = 'Put quotes round a cell that holds the separator, as in "1,234"'
                mend += "; if rows start with names, add --row-names yes" * (at == 0)
            elif last and at == len(records) - 1:
                mend = "The file may be cut off: copy it again, or add --skip-footer 1"
        raise DataError(
            f"{name}, line {records.lines[at]}: {quoted(records.raw(at).decode())} {problem}. "
            f"{mend}. Cells were split at {separator_name(layout.sep)} (--sep)."
        )
