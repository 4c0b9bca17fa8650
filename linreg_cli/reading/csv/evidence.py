"""What a parsed block shows that must be held against the file's other blocks."""

from dataclasses import field

from linreg_cli.reading.cells.values import BadCell
from linreg_cli.reading.csv.parse import BlockParser
from linreg_cli.reading.csv.records import Records
from linreg_cli.reading.csv.total_rows.ledger import Ledger
from linreg_cli.reading.dashes import Dashes
from linreg_cli.reading.source import Block, forgiving_removed_rows
from linreg_cli.structs import struct


@struct(frozen=False)
class Evidence:
    """Of one block."""

    notes: list[str]
    marks: dict[int, tuple[str, BadCell]]  # the decimal marks that it alone settled
    dashes: Dashes
    ledger: Ledger | None = None


@struct(frozen=False)
class WholeFile:
    """Of the blocks so far."""

    notes: dict[str, None] = field(default_factory=dict)
    bad: dict[int, BadCell] = field(default_factory=dict)
    dashes: Dashes = field(default_factory=Dashes)
    ledger: Ledger | None = None

    def add_ledger(self, later: Ledger | None) -> None:
        self.ledger = self.ledger.then(later) if self.ledger and later else later


def parsed(parser: BlockParser, records: Records, notes: list[str]) -> tuple[Block, Evidence]:
    block, marks = parser.parse(records)
    block = forgiving_removed_rows(
        block, parser.request, lambda kept: parser.parse(records.keep(kept))[0]
    )
    block.originals = records
    placed = {at: (mark, cell.among(block.lines)) for at, (mark, cell) in marks.items()}
    return block, Evidence(notes, placed, Dashes.of(block, parser.request))
