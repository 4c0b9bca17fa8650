"""Go back to a file for a few rows' labels. Only those rows are split into cells."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from linreg_cli.data.arrays import Ints
from linreg_cli.errors import DataError
from linreg_cli.reading.csv.layout import Layout
from linreg_cli.reading.csv.records import Cut, find_records, split_cells
from linreg_cli.reading.labels import RowName, are_labels


def label_column(layout: Layout) -> int | None:
    texts = (at for at in range(len(layout.names)) if at not in layout.numeric)
    return next((at for at in texts if are_labels([row[at] for row in layout.sample])), None)


def find_row_names(
    cuts: Iterable[Cut], layout: Layout, column: int | None, lines: Ints
) -> dict[int, RowName]:
    """Of a pipe, only the start can be read again, and that may end inside a row or a quote."""
    names = {}
    with suppress(DataError):
        for raw in cuts:
            next_line = raw.first_line + raw.scan.line_feeds.total
            if ((raw.first_line <= lines) & (lines < next_line)).any():
                records = find_records(raw, name="")
                for at in np.flatnonzero(np.isin(records.lines, lines)).tolist():
                    row, line, label = records.raw(at), int(records.lines[at]), ""
                    cells = split_cells(row.decode(errors="replace"), records.sep)
                    if column is not None and len(cells) >= len(layout.names):
                        label = cells[column].strip()
                    names[line] = RowName(line + row.count(b"\n"), label)
            if next_line > lines.max():
                break
    return names
