"""Naming rows in a message: by line and label, and as the option that leaves them out."""

import numpy as np

from linreg_cli.data.rows import Origin
from linreg_cli.reading.csv.lines import LineRange, drop_flag
from linreg_cli.reading.dataset import Dataset
from linreg_cli.reading.labels import RowName
from linreg_cli.structs import struct
from linreg_cli.wording import listed, quoted

MOST_NAMED, MOST_DROPPED = 10, 100


@struct(kw_only=True)
class RowNames:
    sources: list[tuple[str, str]]  # each one's name, and what its rows are counted in
    known: dict[tuple[int, int], RowName]  # by file and line
    dropped: list[LineRange] | None  # already; None where --drop-lines cannot be used

    @staticmethod
    def of(dataset: Dataset, origin: Origin) -> "RowNames":
        sources = dataset.sources
        known: dict[tuple[int, int], RowName] = {}
        for file in np.unique(origin.file).tolist():
            names = sources[file].row_names(origin.line[origin.file == file].tolist())
            known |= {(file, line): name for line, name in names.items()}
        is_one_file = len(sources) == 1 and dataset.first.place == "line"
        return RowNames(
            sources=[(source.name, source.place) for source in sources],
            known=known,
            dropped=list(dataset.options.dropped_lines) if is_one_file else None,
        )

    def listed(self, origin: Origin) -> str:
        """To begin a sentence."""
        rows = []
        for file, line, name in self.each(origin):
            row = f"{line} ({quoted(name.label)})" if name.label else str(line)
            source, place = self.sources[file]
            rows.append(row if len(self.sources) == 1 else f"{source}, {place} {row}")
        if len(self.sources) > 1:
            return listed(rows)
        noun = self.sources[0][1].capitalize()
        return f"{noun if len(rows) == 1 else noun + 's'} {listed(rows, MOST_NAMED)}"

    def drop_flag(self, origin: Origin) -> str | None:
        """It works in place of an earlier one, or beside it."""
        if self.dropped is None or len(origin.line) > MOST_DROPPED:
            return None
        more = [(line, name.last_line) for _, line, name in self.each(origin)]
        return drop_flag([*self.dropped, *more])

    def each(self, origin: Origin) -> list[tuple[int, int, RowName]]:
        places = zip(origin.file.tolist(), origin.line.tolist(), strict=True)
        return [(file, line, self.known.get((file, line), RowName(line))) for file, line in places]
