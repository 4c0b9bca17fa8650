"""A CSV file as a source: cut in order, parsed side by side, and checked in order."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import cast

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.cells.columns import ColumnType, TextColumns
from linreg_cli.reading.cells.profiles import NUMBER, Format, Habit
from linreg_cli.reading.cells.values import MARK_NAMES, BadCell
from linreg_cli.reading.csv import text
from linreg_cli.reading.csv.block_size import footer_bytes, stretch_size
from linreg_cli.reading.csv.cuts import Cutter
from linreg_cli.reading.csv.evidence import Evidence, WholeFile, parsed
from linreg_cli.reading.csv.layout import find_layout
from linreg_cli.reading.csv.lines import DroppedLines
from linreg_cli.reading.csv.parse import BlockParser
from linreg_cli.reading.csv.records import Cut, Records
from linreg_cli.reading.csv.row_labels import find_row_names, label_column
from linreg_cli.reading.csv.rows import LONG_CELLS, RowRules
from linreg_cli.reading.csv.stretches import Stretch, stretches
from linreg_cli.reading.csv.total_rows.blocks import (
    SUMMED_COLUMNS,
    ledger_of,
    totals_in_other_columns,
    with_every_subtotal,
)
from linreg_cli.reading.csv.total_rows.groups import MOST_CELLS
from linreg_cli.reading.csv.total_rows.ledger import MOST_ROWS, Ledger
from linreg_cli.reading.csv.total_rows.verdict import (
    certain_totals,
    find_totals,
    left_out_note,
    what_to_ask,
)
from linreg_cli.reading.labels import RowName
from linreg_cli.reading.names import Names
from linreg_cli.reading.relay import Relay
from linreg_cli.reading.source import (
    Block,
    Dialect,
    Mapper,
    R,
    Request,
    Source,
    Storage,
    refuse_bad_cells,
    take_na_for_gaps,
)
from linreg_cli.wording import quoted

EVIDENCE_COLUMNS = 500  # that may settle the decimal mark, beside the used ones


class CsvSource(Source):
    place = "line"

    def __init__(
        self,
        file: text.TextFile,
        options: Reading,
        wanted: Sequence[str],
        files: int = 1,
        share: float = 1,
    ) -> None:
        """It is one of so many `files`, and may keep this `share` of the usual sample."""
        self.file, self.name, self.options = file, file.name, options
        self.layout = layout = find_layout(file, options, wanted, share)
        where = f"{file.name}, line {layout.header_line}" if layout.header_line else file.name
        self.names, self.notes = Names(layout.names, where), [*file.notes, *layout.notes]
        self.storage = Storage.FILE if file.is_file else Storage.STREAM
        self.cells = TextColumns(self, options, layout.sep)
        dropped = DroppedLines(options.dropped_lines, may_add=files == 1)
        self._rules = RowRules(
            file.name, layout, self.cells.gaps, skip_footer=options.skip_footer, dropped=dropped
        )
        self._has_long_cells = False

    def column(self, position: int) -> ColumnType:
        unit = self.layout.units[position]
        stated = "" if self.cells.gaps.in_numbers(unit) else unit
        return replace(self.cells.type_of(position), stated_unit=stated)

    def expect(self, habits: Mapping[int, Habit]) -> None:
        self.cells.expect(habits)

    def settle(self, positions: Iterable[int]) -> None:
        self.cells.settle(positions)

    def name_dates_in_iso(self, position: int) -> Format:
        return self.cells.name_dates_in_iso(position)

    def dialect(self) -> Dialect:
        return Dialect(self.layout.sep, self.cells.decimal_mark(), self.layout.header_line)

    def progress(self) -> tuple[int, int | None]:
        return self.file.bytes_read, self.file.size

    def learned(self) -> tuple[dict[int, str], bool, int]:
        return self.cells.later_marks, self._has_long_cells, self.file.bytes_read

    def learn(self, learned: tuple[dict[int, str], bool, int]) -> None:
        self.cells.later_marks, self._has_long_cells, self.file.bytes_read = learned

    def close(self) -> None:
        self.file.close()

    def map_blocks(
        self, request: Request, work: Callable[[Block], R], mapper: Mapper
    ) -> Iterator[R]:
        parser, cutter = self._parser(request), self._cutter()
        above = Relay((0, 0))  # the blocks and the rows above a stretch
        whole, last = WholeFile(), list[Stretch]()

        def read(stretch: Stretch) -> tuple[Block, Evidence] | None:
            if (raw := cutter.cut(stretch)) is None:
                above.hand_on(stretch.turn, above.take(stretch.turn))
                return None
            records, notes = self._rules.data_rows(raw, keep_empty=request.every_row)
            blocks, rows = above.take(stretch.turn)
            above.hand_on(stretch.turn, (blocks + 1, rows + len(records)))
            block, evidence = self._parse(parser, raw, records, notes)
            block.index, block.first_row = blocks, rows
            return block, evidence

        def finish(block: Block) -> R:
            if not request.lenient:
                refuse_bad_cells(self, block.bad)
            if not self.options.keep_na:
                take_na_for_gaps(block)
            return work(block)

        def read_and_work(stretch: Stretch) -> tuple[Evidence, R] | None:
            return (done[1], finish(done[0])) if (done := read(stretch)) else None

        all_but_last = _all_but_last(self._stretches(request), last)
        done = mapper(read_and_work, all_but_last, [cutter.relay, above])
        for evidence, result in filter(None, done):
            whole.add_ledger(evidence.ledger)
            self._review(evidence, whole, parser)
            yield result

        # Only the whole file shows which rows are totals, so its last block waits for the others.
        block, evidence = cast(tuple[Block, Evidence], read(last[0]))
        whole.add_ledger(evidence.ledger)
        if whole.ledger:
            block, evidence = self._without_totals(block, evidence, whole.ledger, parser)
        self._review(evidence, whole, parser, block.bad)
        block.notes, block.bad = list(whole.notes), whole.bad | block.bad
        yield finish(block)

    def cells_in_order(self, position: int) -> Sequence[str]:
        return [row[position] for row in self.layout.sample]

    def row_names(self, lines: Sequence[int]) -> dict[int, RowName]:
        column = label_column(self.layout)
        if column is None and not self._has_long_cells:
            return {}
        return find_row_names(self._cuts(only_looking=True), self.layout, column, np.array(lines))

    def _review(
        self,
        evidence: Evidence,
        whole: WholeFile,
        parser: BlockParser,
        own: Mapping[int, BadCell] = {},
    ) -> None:
        """Hold a block to those before it. It may have bad cells of its `own` still to refuse."""
        whole.notes |= dict.fromkeys(evidence.notes)
        self._has_long_cells |= LONG_CELLS in evidence.notes
        bad = whole.dashes.add(evidence.dashes)
        for at, (mark, cell) in evidence.marks.items():
            if self.cells.later_marks.setdefault(at, mark) != mark:
                bad[at] = cell
            whole.notes |= dict.fromkeys(self._late_note(at, mark, parser.formats[at].decimal))
        if not parser.request.lenient:
            refuse_bad_cells(self, bad | dict(own))
        whole.bad = bad | whole.bad

    def _parse(
        self, parser: BlockParser, raw: Cut, records: Records, notes: list[str]
    ) -> tuple[Block, Evidence]:
        block, evidence = parsed(parser, records, notes)
        if block.bad:
            self._rules.explain_bad_cells(raw, (cell.line for cell in block.bad.values()))
        if not self.options.keep_totals and self.options.skip_footer != 0:
            first = raw.first_line == self.layout.data_line
            evidence.ledger = ledger_of(block, parser, first=first, last=raw.last)
        return block, evidence

    def _without_totals(
        self, block: Block, evidence: Evidence, ledger: Ledger, parser: BlockParser
    ) -> tuple[Block, Evidence]:
        """The last block, once the whole file has shown which rows are totals."""
        request, records, notes = parser.request, cast(Records, block.originals), evidence.notes
        totals = find_totals(ledger, records.sep)
        if ledger.rows == len(records) <= MOST_ROWS and not request.every_row:
            others = self._other_numbers(records, parser)
            totals = sorted(totals + totals_in_other_columns(block, parser, others, totals))
        left_out = certain_totals(totals, records, for_output=request.every_row)
        removed = set(ledger.entries.line[ledger.entries.removed].tolist())
        doubtful = [row for row in totals if row not in left_out]
        if any(row.is_complete for row in doubtful) and not request.every_row:
            every = with_every_subtotal(
                totals, self._every_block(block, ledger, parser), ledger, parser
            )
            if asked := what_to_ask(totals, every, left_out, ledger, self._rules.dropped):
                if not request.lenient:
                    raise DataError(f"{self.name}, {asked}")
                notes.append(f"On {asked}")
        if not left_out:
            return block, evidence
        kept = ~np.isin(records.lines, [row.line for row in left_out])
        below = records.lines > left_out[-1].line
        if removed.issuperset(row.line for row in left_out) and not below.any():
            return block, evidence  # they count as filtered
        if np.isnan(block.numbers[:, below]).all():  # remarks below closing totals
            kept &= ~below
        # Parsed again, since a label may have been a bad cell.
        rest, evidence = parsed(parser, records.keep(kept), [*notes, left_out_note(left_out)])
        rest.index, rest.first_row = block.index, block.first_row
        return rest, evidence

    def _every_block(self, last: Block, ledger: Ledger, parser: BlockParser) -> Iterator[Block]:
        """None at all, if they cannot be read again or would not fit in memory."""
        if len(last) == ledger.rows:
            yield last
        elif self.file.is_file and ledger.rows * len(last.numbers) < MOST_CELLS:
            for raw in self._cuts():
                yield self._parse(parser, raw, *self._rules.data_rows(raw, keep_empty=False))[0]

    def _other_numbers(self, records: Records, parser: BlockParser) -> Floats:
        """Of the first few columns that the model does not use."""
        unused = (at for at in self.number_columns() if at not in parser.formats)
        numeric = (at for at in unused if self.cells.profile(at).kind == NUMBER)
        request = Request(list(islice(numeric, SUMMED_COLUMNS)))
        if not request.numbers or not records:
            return np.empty((0, len(records)))
        return self._parser(request).parse(records)[0].numbers

    def _parser(self, request: Request) -> BlockParser:
        return BlockParser.of(
            self.cells, self.names, request, self.layout.width, self.layout.sample
        )

    def _late_note(self, position: int, decimal: str, settled: str | None) -> list[str]:
        """On marks that the column's first cells did not have."""
        if self.options.decimal or (decimal == "." and not settled):
            return []
        other = MARK_NAMES[".,".replace(decimal, "")]
        how = f"a {other} between thousands" if settled else "a decimal comma"
        return [f"Read {quoted(self.names.columns[position])} with {how} (--decimal)."]

    def _cutter(self) -> Cutter:
        return Cutter(self.file, self.layout.sep, self.layout.data_line, self.layout.data_offset)

    def _cuts(self, only_looking: bool = False) -> Iterator[Cut]:
        every = self._stretches(Request(range(self.layout.width)), only_looking)
        return filter(None, map(self._cutter().cut, every))

    def _stretches(self, request: Request, only_looking: bool = False) -> Iterator[Stretch]:
        content = self.file.text(only_looking)
        size_from = partial(stretch_size, content, text.CHUNK_BYTES, self.layout.width, request)
        footer = footer_bytes(self.layout, self.options.skip_footer)
        return stretches(content, size_from, self.layout.sep, footer)

    def first_cells(self, position: int) -> Counter[str]:
        return Counter(row[position] for row in self.layout.sample)

    def later_cells(self, positions: list[int]) -> Iterator[list[Counter[str]]]:
        if self.layout.sample_is_whole:
            return
        parser = BlockParser.of(self.cells, self.names, Request(), self.layout.width, [])
        for raw in self._cuts(only_looking=True):
            records = self._rules.data_rows(raw, keep_empty=False)[0]
            if len(records):
                found = [parser.distinct_texts(records, at) for at in positions]
                yield [
                    Counter(dict(zip(texts, np.bincount(codes).tolist(), strict=True)))
                    for codes, texts in found
                ]

    def number_columns(self) -> Iterable[int]:
        first_numbers = sorted(self.layout.numeric)[:EVIDENCE_COLUMNS]
        return (at for at in first_numbers if at < len(self.layout.names))


def _all_but_last(every: Iterator[Stretch], last: list[Stretch]) -> Iterator[Stretch]:
    """The last stretch is put in `last` instead."""
    for stretch in every:
        if stretch.last:
            last.append(stretch)
        else:
            yield stretch
