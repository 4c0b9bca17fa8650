"""What the first pass adds up: the moments of each group and fold, and their ranges and levels."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import field
from functools import partial

from linreg_cli.data.arrays import pick, sort_order
from linreg_cli.data.extents import Extents, ExtentsByKey
from linreg_cli.data.rows import Cell
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.account import Account
from linreg_cli.encoding.batches import Batch, Batches
from linreg_cli.encoding.limits import check_absorbed_levels, check_digits, check_size
from linreg_cli.exact.digit_sums import BlockSums, DigitSums, block_sums
from linreg_cli.options import Validation
from linreg_cli.reading.cells.spellings import Respell
from linreg_cli.structs import struct
from linreg_cli.terms.design import Design


def add_up(batches: Batches, design: Design, validation: Validation) -> "FirstPass":
    work = partial(_sum_batch, design, validation)
    return batches.reduce(work, partial(FirstPass, design, validation.folds))


def fold_keys(groups: Sequence[str], folds: int) -> Sequence[Hashable]:
    """The keys of the digit sums. A group that is not split is its own, which is found sooner."""
    return groups if folds == 1 else [(group, fold) for group in groups for fold in range(folds)]


@struct(kw_only=True)
class _BatchSums:
    account: Account
    levels: list[Sequence[str]] = field(default_factory=list)
    digit_sums: BlockSums = field(default_factory=list)
    groups: Sequence[str] = field(default_factory=list)
    extents: Extents | None = None


def _sum_batch(design: Design, validation: Validation, batch: Batch) -> _BatchSums:
    rows, folds = batch.rows, validation.folds
    if not len(rows):
        return _BatchSums(account=batch.account)
    levels, groups = [category.labels for category in rows.categories], rows.group.labels
    check_size(design, [*map(len, levels)], len(groups), folds)

    keys = rows.group.codes
    if folds > 1:
        keys = keys * folds + batch.folds(rows, validation)
    labels = fold_keys(groups, folds)
    weight, check_sums = design.encoding.weight, partial(check_digits, design)
    return _BatchSums(
        account=batch.account,
        levels=levels,
        digit_sums=block_sums(rows, design.parts, weight, batch.scaled, keys, labels, check_sums),
        groups=groups,
        extents=_extents_by_group(batch),
    )


def _extents_by_group(batch: Batch) -> Extents:
    """A batch has no label without a row."""
    rows = batch.rows
    if len(rows.group.labels) == 1:
        return Extents(*(values[None] for values in vars(batch.extents).values()))
    order = sort_order(rows.group.codes)
    return Extents.of_segments(pick(rows.values, order), Segments(rows.group.codes[order]))


class FirstPass:
    def __init__(self, design: Design, folds: int) -> None:
        self._design, self.folds = design, folds
        self.account = Account()
        self.digit_sums = DigitSums(partial(check_digits, design))  # by `fold_keys`
        self.extents = ExtentsByKey()  # of each variable, by group
        self.levels: list[set[str]] = [set() for _ in design.encoding.categories]

    def add(self, sums: _BatchSums) -> None:
        self.account.merge(sums.account)
        if sums.extents is not None:
            self._add_levels(sums.levels)
            self.extents.add(sums.groups, sums.extents)
            self.digit_sums.add(sums.digit_sums)

    def merge(self, later: "FirstPass") -> None:
        self.account.merge(later.account)
        self._add_levels(later.levels)
        self.extents.merge(later.extents)
        self.digit_sums.merge(later.digit_sums)

    def rename(self, categories: Mapping[int, Respell], by: Respell | None) -> None:
        """Levels or groups that take the same name become one."""

        def group(label: str) -> str:
            return by(label) if by and label else label

        def fold_key(key: tuple[str, int]) -> tuple[str, int]:
            return group(key[0]), key[1]

        def cell(old: Cell) -> Cell:
            return tuple((at, categories.get(at, str)(level)) for at, level in old)

        for at, respell in categories.items():
            self.levels[at] = set(map(respell, self.levels[at]))
        self.account.by_group.rename(0, group)
        self.extents.rename(group)
        self.digit_sums.rename(group if self.folds == 1 else fold_key, cell)

    def _add_levels(self, levels: Sequence[Iterable[str]]) -> None:
        for known, labels in zip(self.levels, levels, strict=True):
            known.update(labels)
        for column in self._design.encoding.absorbed:
            check_absorbed_levels(column, len(self.account.spellings.get(column, ())))
        groups = len(self.account.by_group.axes[0])
        check_size(self._design, [*map(len, self.levels)], groups, self.folds)
