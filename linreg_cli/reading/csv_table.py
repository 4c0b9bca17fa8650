"""A CSV file as a table: cut in order, parsed side by side, and checked in order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading import sources
from linreg_cli.reading.cells import BadCell
from linreg_cli.reading.foot import MOST_TOTALS, ClosingRow, Sums
from linreg_cli.reading.layout import find_layout
from linreg_cli.reading.parse import Parser
from linreg_cli.reading.profiles import NUMBER
from linreg_cli.reading.records import Cut, Records, cut
from linreg_cli.reading.rows import data_rows
from linreg_cli.reading.table import Block, Mapper, Request, Table
from linreg_cli.wording import quoted


@dataclass
class _Parsed:
    block: Block
    sums: Sums
    marks: dict[int, tuple[str, BadCell]]
    last: bool


class CsvTable(Table):
    def __init__(self, source: sources.Source, options: Reading, wanted: Sequence[str]) -> None:
        self.source = source
        self.layout = layout = find_layout(source, options, wanted)
        where = f"{source.name}, line {layout.header_line}" if layout.header_line else source.name
        super().__init__(source.name, layout.names, where, options)
        self.sep, self.rereadable = layout.sep, source.is_file
        self.notes = list(layout.notes)

    def progress(self) -> tuple[int, int | None]:
        return self.source.bytes_read, self.source.size

    def close(self) -> None:
        self.source.close()

    def stated_unit(self, position: int) -> str:
        unit = self.layout.units[position]
        return "" if self.gaps.in_numbers(unit) else unit

    def blocks(self, request: Request, mapper: Mapper) -> Iterator[Block]:
        parser = Parser.of(self, request, self.layout.width, self.layout.sample)
        sums, rows = Sums.of(np.empty((len(request.numbers), 0))), 0
        marks: dict[int, str] = {}
        for parsed in mapper(partial(self._parse, parser), self._cuts()):
            block = parsed.block
            for at, (mark, cell) in parsed.marks.items():
                if marks.setdefault(at, mark) != mark:
                    block.bad[at] = cell.among(block.lines)
            if parsed.last and len(block) and self.options.skip_footer is None:
                block = self._without_totals(block, sums, parser)
            self.admit(block, request)
            block.first_row, block.records = rows, block.records if request.keep_records else None
            sums, rows = sums + parsed.sums, rows + len(block)
            yield block

    def _cuts(self, only_looking: bool = False) -> Iterator[Cut]:
        # pandas has a cost for each column of each block, so wide tables get larger blocks.
        size = sources.CHUNK_BYTES * (min(4, 1 + self.layout.width // 64) * 2 - 1) // 2
        chunks = _after(self.source.chunks(only_looking), self.layout.data_offset)
        return cut(chunks, self.layout.sep, size, self.layout.data_line, self.name)

    def _rows(self, block: Cut) -> tuple[Records, list[str]]:
        return data_rows(block, self.layout, self.name, self.gaps, self.options.skip_footer)

    def _parse(self, parser: Parser, raw: Cut) -> _Parsed:
        records, notes = self._rows(raw)
        block, marks = parser.parse(records)
        block.notes = notes
        block.records = records if raw.last or parser.request.keep_records else None
        with np.errstate(all="ignore"):
            return _Parsed(block, Sums.of(block.numbers), marks, raw.last)

    def _without_totals(self, block: Block, earlier: Sums, parser: Parser) -> Block:
        records, layout, request = block.records, self.layout, parser.request
        assert records is not None
        used = [row for row, at in enumerate(request.numbers) if parser.formats[at].kind == NUMBER]
        positions = [request.numbers[row] for row in used]
        percent = [
            parser.formats[at].unit == "%" and not self.options.keep_percent for at in positions
        ]
        sample = layout.sample[:-1] if layout.sample_is_whole else layout.sample
        filled = [all(row[at] for row in sample[:200]) for at in range(len(layout.names))]

        def closing(at: int) -> ClosingRow:
            cells = [cell.strip() for cell in records.cells(at)]
            return ClosingRow(
                cells, positions, block.numbers[used, at], np.where(percent, 0.01, 1), filled
            )

        end = first = len(block)
        while first > max(0, end - MOST_TOTALS) and closing(first - 1).label(layout, self.gaps):
            first -= 1
        for start in range(min(first, end - 1), end):
            with np.errstate(all="ignore"):
                above = (earlier + Sums.of(block.numbers[:, :start])).of_columns(used)
                verdicts = [
                    closing(at).verdict(above, layout, self.gaps) for at in range(start, end)
                ]
            if verdicts[0] is False:
                continue
            line, text = block.lines[start], quoted(records.raw(start).decode())
            if all(verdicts):
                block.notes.append(f"Left out the totals on line {line}: {text} (--skip-footer 0).")
                return _first_rows(block, start)
            doubt = (
                f"{text} looks like totals, but not all its figures are the columns' sums or means. "
                "Leave it out with --skip-footer N, where N counts it and the lines with text "
                "below it, or keep it with --skip-footer 0."
            )
            if not request.lenient:
                raise DataError(f"{self.name}, line {line}: {doubt}")
            block.notes.append(f"Line {line}: {doubt}")
        return block

    def _first_cells(self, position: int) -> Counter[str]:
        return Counter(row[position] for row in self.layout.sample)

    def _later_cells(self, positions: list[int]) -> Iterator[list[Counter[str]]]:
        if self.layout.sample_is_whole:
            return
        parser = Parser.of(self, Request(), self.layout.width, [])
        for raw in self._cuts(only_looking=True):
            records, _ = self._rows(raw)
            if len(records):
                found = [parser.distinct_texts(records, at) for at in positions]
                yield [
                    Counter(dict(zip(texts, np.bincount(codes).tolist(), strict=True)))
                    for codes, texts in found
                ]

    def _evidence_columns(self) -> Iterable[int]:
        return {*self._profiles, *(at for at in self.layout.numeric if at < len(self.header))}


def _after(chunks: Iterator[bytes], skipped: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[skipped:]
        skipped = max(0, skipped - len(chunk))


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
