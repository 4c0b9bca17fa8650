"""What each column of a source holds, good or bad."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from linreg_cli.data.extents import Extents
from linreg_cli.data.rows import Coded
from linreg_cli.reading.cells.gaps import may_be_a_code
from linreg_cli.reading.cells.profiles import TEXT
from linreg_cli.reading.cells.spellings import Naming
from linreg_cli.reading.source import Block, Request, Source
from linreg_cli.results import ColumnFacts

MOST_LEVELS = 10_000  # past this many, only the levels already seen are counted
COMMONEST = 3


class _Levels:
    """What a text column holds, a block at a time."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.gaps, self.is_whole = 0, True
        self.first_na: int | None = None  # a line
        self.naming = Naming()

    def add(self, text: Coded, first_na: int | None) -> None:
        gaps, found = int(np.count_nonzero(text.codes < 0)), text.counts().by_label()
        self.gaps, self.first_na = self.gaps + gaps, self.first_na or first_na
        known = found.keys() & self.counts.keys()
        self.is_whole &= len(self.counts) + len(found) - len(known) <= MOST_LEVELS
        if self.is_whole or not self.counts:
            self.counts.update(found)
        else:
            self.counts.update({label: found[label] for label in known})

    def merge_spellings(self) -> None:
        self.naming = Naming.of(self.counts)
        for spelling, name in self.naming.names.items():
            self.counts[name] += self.counts.pop(spelling)

    def fill_in(self, facts: ColumnFacts, place: str) -> None:
        facts.first_bad_cell = facts.first_bad_cell or self.naming.question()
        facts.gaps, facts.commonest = self.gaps, dict(self.counts.most_common(COMMONEST))
        facts.distinct = len(self.counts) if self.is_whole else None
        if self.first_na and not facts.first_bad_cell and may_be_a_code(self.counts):
            facts.first_bad_cell = (
                f"{place} {self.first_na}: 'NA' may be a level or a gap. "
                "Add --keep-na for a level, or --na NA for a gap."
            )


def _fill_in(facts: ColumnFacts, extents: Extents, column: int, good_rows: int) -> None:
    facts.gaps = good_rows - int(extents.count[column])
    if extents.count[column]:
        facts.min, facts.max = float(extents.low[column]), float(extents.high[column])
        facts.mean = float(extents.mean[column])


class Census:
    """Every column of a file, added up block by block."""

    def __init__(self, source: Source) -> None:
        positions = range(len(source.names.columns))
        source.settle(positions)
        texts = [at for at in positions if source.column(at).kind == TEXT]
        self.levels = {at: _Levels() for at in texts}
        numbers = [at for at in positions if at not in self.levels]
        self.source, self.request = source, Request(numbers, texts, words_only=texts, lenient=True)
        self.extents, self.rows = Extents.of(np.empty((len(numbers), 0))), 0
        self.bad_cells: Counter[int] = Counter()
        self.first_bad: dict[int, str] = {}
        self.notes: dict[tuple[int, str], None] = {}

    def add(self, block: Block, extents: Extents) -> None:
        self.extents, self.rows = self.extents.merged(extents), self.rows + len(block)
        for at, (levels, text) in enumerate(zip(self.levels.values(), block.texts, strict=True)):
            levels.add(text, block.first_na.get(at))
        for at, bad in block.bad.items():
            self.first_bad.setdefault(at, f"{self.source.place} {bad.line}: {bad.problem}")
            self.bad_cells[at] += bad.count
        self.notes |= {(0, note): None for note in block.notes}

    def columns(self) -> Iterator[ColumnFacts]:
        numbers = {at: column for column, at in enumerate(self.request.numbers)}
        for at, name in enumerate(self.source.names.columns):
            form = self.source.column(at)
            facts = ColumnFacts(name, form.kind, form.unit or form.stated_unit or None, 0)
            facts.first_bad_cell = self.first_bad.get(at)
            if at in numbers:
                _fill_in(facts, self.extents, numbers[at], self.rows - self.bad_cells[at])
            else:
                self.levels[at].fill_in(facts, self.source.place)
            yield facts
