"""The first pass: the moments of each group and fold, with their ranges, levels and row counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

import numpy as np

from linreg_cli.data.rows import Cell, Rows
from linreg_cli.data.segments import Segments
from linreg_cli.data.tally import Piece, Tally
from linreg_cli.encoding.encoder import Batch
from linreg_cli.encoding.limits import MOST_COLUMNS, check_digits, check_size
from linreg_cli.exact.digits import decimal_places
from linreg_cli.exact.moments import BlockMoments, Moments, block_moments
from linreg_cli.options import Validation
from linreg_cli.reading.cells.spellings import Respell
from linreg_cli.residual_pass.validation import fold_of
from linreg_cli.terms.design import Design


@dataclass
class Account:
    """What became of the rows that were read."""

    counts: Tally = field(default_factory=lambda: Tally(2, np.int64))
    notes: dict[tuple[int, str], None] = field(default_factory=dict)
    first_na: dict[int, str] = field(default_factory=dict)

    def add(self, batch: Batch) -> None:
        self.counts.add(batch.counts)
        self.notes |= dict.fromkeys(batch.notes)
        self.first_na = batch.first_na | self.first_na

    def merge(self, later: "Account") -> None:
        self.counts.add(later.counts.piece())
        self.notes |= later.notes
        self.first_na = later.first_na | self.first_na


@dataclass(frozen=True)
class Part:
    batch: Batch  # without its rows
    levels: list[list[str]]
    moments: BlockMoments
    extents: list[Piece]


def survey_batch(batch: Batch, design: Design, validation: Validation) -> Part:
    rows, folds = batch.rows.by_group(), validation.folds
    levels = [text.labels for text in rows.texts]
    categories = len(design.encoding.categories)
    groups = rows.group.labels
    check_size(design, [*map(len, levels[:categories])], len(groups), folds)
    emptied = replace(batch, rows=rows.take(np.empty(0, int)), held_out=None)
    if not len(rows):
        return Part(emptied, [[] for _ in levels], [], [])

    keys = rows.group.codes * folds
    if folds > 1:
        keys += fold_of(rows.position + batch.rows_before, folds, validation.seed)
    labels = [(group, fold) for group in groups for fold in range(folds)]
    places = decimal_places(rows.values)
    weight, admit = design.encoding.weight, partial(check_digits, design)
    moments = block_moments(rows, design.parts(), weight, places, keys, labels, admit)
    return Part(emptied, levels, moments, _extents(rows))


def _extents(rows: Rows) -> list[Piece]:
    segments = Segments(rows.group.codes)
    axes = [[rows.group.labels[key] for key in segments.keys.tolist()], range(len(rows.values))]
    operations = (np.minimum, np.maximum, np.add)
    return [Piece.whole(axes, segments.reduce(each, rows.values)) for each in operations]


class Survey:
    def __init__(self, design: Design, folds: int) -> None:
        self._design, self._folds = design, folds
        self.account, self.moments = Account(), Moments(partial(check_digits, design))
        self.low, self.high = (
            Tally(2, float, np.minimum, np.inf),
            Tally(2, float, np.maximum, -np.inf),
        )
        self.sums = Tally(2)
        self.levels: dict[int, set[str]] = {}  # of each text; of clusters, only the first ones
        self._spellings: dict[str, dict[str, int]] = {}

    def add(self, part: Part) -> None:
        self.account.add(part.batch)
        self._add_spellings(part.batch.spellings)
        self._add_extents(dict(enumerate(part.levels)), part.extents)
        self.moments.add(part.moments)

    def merge(self, later: "Survey") -> None:
        self.account.merge(later.account)
        self._add_spellings(later._spellings)
        self._add_extents(
            later.levels, [each.piece() for each in (later.low, later.high, later.sums)]
        )
        self.moments.merge(later.moments)

    def take_spellings(self) -> dict[str, dict[str, int]]:
        """Each column's, with their counts. Those of clusters are too many to keep."""
        spellings, self._spellings = self._spellings, {}
        return spellings

    def rename(self, texts: Mapping[int, Respell], by: Respell | None) -> None:
        """Levels or groups that take the same name become one."""

        def group(label: str) -> str:
            return by(label) if by and label else label

        def cell(old: Cell) -> Cell:
            return tuple((at, texts[at](level) if at in texts else level) for at, level in old)

        for at in texts.keys() & self.levels.keys():
            self.levels[at] = set(map(texts[at], self.levels[at]))
        for tally in (self.account.counts, self.low, self.high, self.sums):
            tally.rename(0, group)
        self.moments.rename(lambda key: (group(key[0]), key[1]), cell)

    def _add_spellings(self, later: dict[str, dict[str, int]]) -> None:
        for column, counts in later.items():
            known = self._spellings.setdefault(column, {})
            totals = {each: known[each] + counts[each] for each in counts.keys() & known.keys()}
            known.update(counts)
            known.update(totals)

    def _add_extents(
        self, levels: dict[int, list[str]] | dict[int, set[str]], extents: list[Piece]
    ) -> None:
        for at, labels in levels.items():
            known = self.levels.setdefault(at, set())
            known.update(islice(labels, 0 if len(known) > MOST_COLUMNS else MOST_COLUMNS + 1))
        categories = range(len(self._design.encoding.categories))
        groups = len(self.account.counts.axes[0]) - 1
        check_size(
            self._design, [len(self.levels.get(at, ())) for at in categories], groups, self._folds
        )
        for tally, piece in zip((self.low, self.high, self.sums), extents, strict=False):
            tally.add(piece)
