"""The columns job: how a file is read, and what each column holds, good or bad."""

from collections import Counter

import numpy as np

from linreg_cli.core.arrays import Floats
from linreg_cli.jobs.results import ColumnFacts, FileFacts
from linreg_cli.options import Reading
from linreg_cli.reading.csv_table import CsvTable
from linreg_cli.reading.dataset import Dataset, may_be_a_code
from linreg_cli.reading.profiles import TEXT
from linreg_cli.reading.table import Block, Request
from linreg_cli.running.passes import Input, LocalPasses, Progress
from linreg_cli.running.threads import thread_map

MOST_LEVELS = 10_000  # past this many, only the levels already seen are counted
COMMONEST = 3


class _Levels:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.gaps, self.is_whole = 0, True

    def add(self, labels: list[str], counts: list[int]) -> None:
        self.gaps += counts[0]
        found = dict(zip(labels, counts[1:], strict=True))
        known = found.keys() & self.counts.keys()
        self.is_whole &= len(self.counts) + len(found) - len(known) <= MOST_LEVELS
        if self.is_whole or not self.counts:
            self.counts.update(found)
        else:
            self.counts.update({label: found[label] for label in known})


def _extents(block: Block) -> tuple[Block, Floats]:
    values = block.numbers
    low = np.fmin.reduce(values, axis=1, initial=np.inf)
    high = np.fmax.reduce(values, axis=1, initial=-np.inf)
    present = ~np.isnan(values)
    return block, np.array([low, high, values.sum(axis=1, where=present), present.sum(axis=1)])


@np.errstate(all="ignore")
def describe_file(
    path: str, reading: Reading, jobs: int | None, progress: Progress | None = None
) -> FileFacts:
    with Dataset(path, reading) as dataset, thread_map(jobs) as mapper:
        table = dataset.first
        assert isinstance(table, CsvTable)
        positions = range(len(table.header))
        table.settle(positions)
        texts = [at for at in positions if table.format(at).kind == TEXT]
        numbers = [at for at in positions if at not in texts]
        request = Request(numbers, texts, words_only=texts, lenient=True)
        levels = {at: _Levels() for at in texts}
        low, high, total, count = np.array([[np.inf], [-np.inf], [0], [0]]).repeat(len(numbers), 1)
        rows, bad_cells, first_na = 0, np.zeros(len(positions), int), {}
        first_bad: dict[int, tuple[int, str]] = {}
        notes: dict[tuple[int, str], None] = {}
        blocks = LocalPasses([Input(table, request, 0)], mapper, progress).blocks()
        for block, extents in mapper(_extents, blocks):
            low, high = np.minimum(low, extents[0]), np.maximum(high, extents[1])
            total, count, rows = total + extents[2], count + extents[3], rows + len(block)
            for at, text in zip(texts, block.texts, strict=True):
                counts = np.bincount(text.codes + 1, minlength=len(text.labels) + 1)
                levels[at].add(text.labels, counts.tolist())
            for at, bad in block.bad.items():
                first_bad.setdefault(at, (bad.line, bad.problem))
                bad_cells[at] += bad.count
            first_na = block.first_na | first_na
            notes |= {(0, note): None for note in block.notes}

    columns = []
    for at, name in enumerate(table.names.columns):
        form = table.format(at)
        facts = ColumnFacts(name, form.kind, form.unit or table.stated_unit(at) or None, 0)
        if at in levels:
            own = levels[at]
            facts.gaps, facts.commonest = own.gaps, dict(own.counts.most_common(COMMONEST))
            facts.distinct = len(own.counts) if own.is_whole else None
            if texts.index(at) in first_na and may_be_a_code(own.counts):
                doubt = (
                    "'NA' may be a level or a gap. Add --keep-na for a level, or --na NA for a gap."
                )
                first_bad.setdefault(at, (first_na[texts.index(at)], doubt))
        else:
            row = numbers.index(at)
            facts.gaps = int(rows - count[row] - bad_cells[at])
            if count[row]:
                facts.min, facts.max = float(low[row]), float(high[row])
                facts.mean = float(np.clip(total[row] / count[row], low[row], high[row]))
        if at in first_bad:
            facts.first_bad_cell = "line {}: {}".format(*first_bad[at])
        columns.append(facts)
    return FileFacts(
        file=table.name,
        separator=table.sep,
        header_line=table.layout.header_line,
        rows=rows,
        columns=columns,
        notes=dataset.notes(numbers, notes),
    )
