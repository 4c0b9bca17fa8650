"""From a block's columns to a model's rows: the one encoding that every job replays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property, partial

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.data.groups import combine
from linreg_cli.data.known_labels import Labels
from linreg_cli.data.rows import Coded, Origin, Rows
from linreg_cli.encoding import packing
from linreg_cli.encoding.account import Account, Counted, Fate
from linreg_cli.encoding.batches import Batch
from linreg_cli.encoding.folds import is_held_out
from linreg_cli.encoding.scope import RowScope
from linreg_cli.encoding.undefined import Refusal
from linreg_cli.encoding.where import RowFilter
from linreg_cli.errors import DataError
from linreg_cli.group_labels import renamed_group
from linreg_cli.options import Reading, Validation
from linreg_cli.reading.cells.spellings import Respell
from linreg_cli.reading.dataset import Dataset
from linreg_cli.reading.source import Block, Request
from linreg_cli.running.passes import Input
from linreg_cli.running.spill import Packed
from linreg_cli.structs import struct
from linreg_cli.terms.design import Encoding, compared_columns
from linreg_cli.wording import quoted


@struct(kw_only=True)
class Encoder:
    encoding: Encoding
    numbers: Sequence[str]  # the columns of numbers to read; a prediction needs only some
    line_prefixes: Sequence[str]  # for each file, what stands before a line's number
    reading: Reading
    compared: Sequence[str] = ()  # the columns to read for their quoted levels
    spare: frozenset[str] = frozenset()  # those of them that a row can do without
    filters: bool = False  # whether the encoding's filter holds
    takes_where: bool = False  # whether the command has that option, to advise
    clusters: Sequence[str] = ()
    hue: str | None = None
    optional: frozenset[str] = frozenset()  # columns whose gaps drop no row
    validation: Validation = field(default_factory=Validation)
    respell: Mapping[str, Respell] = field(default_factory=dict)  # by column
    counts_spellings: bool = False
    labels: Mapping[str, Labels] = field(default_factory=dict)  # of clusters and absorbed columns
    needs_target: bool = True  # if not, it may be undefined, as log(y) is at 0

    @staticmethod
    def of(encoding: Encoding, dataset: Dataset) -> "Encoder":
        return Encoder(
            encoding=encoding,
            numbers=[*encoding.filter_numbers, *encoding.numbers],
            compared=compared_columns(encoding.expressions),
            filters=True,
            line_prefixes=[f"{source.name}, {source.place}" for source in dataset.sources],
            reading=dataset.options,
        )

    @cached_property
    def texts(self) -> list[str]:
        """The columns to read as levels."""
        named = [*self.encoding.category_columns, *self._carried, *self.encoding.by, *self.compared]
        return list(dict.fromkeys(named))

    @cached_property
    def _carried(self) -> list[str]:
        """Those that go with the rows by name."""
        of_terms = [
            each for each in compared_columns(self.encoding.variables) if each in self.compared
        ]
        named = (*self.clusters, self.hue, *self.encoding.absorbed, *of_terms)
        return [name for name in named if name is not None]

    @cached_property
    def row_filter(self) -> RowFilter | None:
        if not self.filters or self.encoding.where is None:
            return None
        return RowFilter(
            condition=self.encoding.where.expression,
            numbers=self.numbers,
            texts=self.texts,
            reading=self.reading,
        )

    def labels_of(self, columns: Iterable[str]) -> dict[str, Labels]:
        """After the first pass."""
        return {column: self.labels[column] for column in columns}

    def inputs(
        self,
        dataset: Dataset,
        every_row: bool = False,
        words_only: Iterable[str] = (),
        still_empty: Iterable[str] = (),
    ) -> list[Input]:
        """What to ask of each file, which has its own positions. See `Request`."""
        inputs = []
        for file, source in enumerate(dataset.sources):
            position = source.names.position
            request = Request(
                numbers=[*map(position, self.numbers)],
                texts=[*map(position, self.texts)],
                words_only=[*map(position, words_only)],
                still_empty=[position(name) for name in still_empty if name in source.names],
                rough=[position(name) for name in self.optional if name == self.hue],
                every_row=every_row,
                positions=self.validation.splits_rows,
                removes=self.row_filter.removes if self.row_filter else None,
            )
            inputs.append(Input(source, request, file))
        return inputs

    def __call__(self, block: Block) -> Batch:
        """The rows to fit or score."""
        removed, filtered = self._filter(block)
        rows, usable, dropped = self.all_rows(block, removed)
        if (weight := self.encoding.weight) is not None and not rows.values[weight].all():
            weightless = usable & (rows.values[weight] == 0)
            dropped[f"a zero weight ({self.encoding.variables[weight].name})"] = weightless
            usable = usable & ~weightless
        fates: dict[Counted, Flags] = {Fate.READ: np.ones(len(block), bool), Fate.USED: usable}
        held_out = None
        if (share := self.validation.holdout) is not None:
            positions = rows.origin.position + block.rows_before
            held = usable & is_held_out(positions, share, self.validation.seed)
            held_out, usable = rows.take(held), usable & ~held
            fates |= {Fate.USED: usable, Fate.HELD_OUT: held}
        groups = rows.group
        if removed is not None and filtered is not None:
            fates[Fate.FILTERED] = filtered
            dropped = {reason: flags & ~filtered for reason, flags in dropped.items()}
            if self.encoding.by:  # a row that is both removed and dropped brings in no group
                groups = Coded(np.where(removed & ~filtered, -1, groups.codes), groups.labels)
        fates.update(dropped.items())

        account = self._account(block)
        account.count(groups, fates)
        used = rows if usable.all() else rows.take(usable).compact()
        batch = Batch(used, account, held_out, block.rows_before)
        if used.values is block.numbers:
            batch.extents = block.extents
        return batch

    def pack(self, batch: Batch) -> Packed:
        return packing.pack(batch)

    def unpack(self, packed: Packed) -> Batch:
        batch = packing.unpack(packed)
        if self.respell:  # they were packed before their spellings were joined
            batch.rows = self._respelt(batch.rows)
            batch.held_out = batch.held_out and self._respelt(batch.held_out)
        return batch

    def _respelt(self, rows: Rows) -> Rows:
        def respelt(column: str | None, text: Coded) -> Coded:
            return text.renamed(self.respell[column]) if column and column in self.respell else text

        by = group_respeller(self.encoding.by, self.respell)
        return replace(
            rows,
            categories=tuple(map(respelt, self.encoding.categories, rows.categories)),
            group=rows.group.renamed(by) if by else rows.group,
            texts={column: respelt(column, text) for column, text in rows.texts.items()},
        )

    def _filter(self, block: Block) -> tuple[Flags, Flags] | tuple[None, None]:
        """The rows that the filter removes, and of those the ones with no gap in its columns."""
        if self.row_filter is None or (where := self.encoding.where) is None:
            return None, None
        scope = self.row_filter.scope(block)
        holds, complete = where.expression.evaluate(scope), ~scope.lacks_input(where.expression)
        if (undefined := complete & np.isnan(holds)).any():
            raise self._refusal(scope, _origin(block)).undefined([(where, undefined)])
        removed = holds == 0
        return removed, removed & complete

    def all_rows(
        self, block: Block, removed: Flags | None = None
    ) -> tuple[Rows, Flags, dict[str, Flags]]:
        """Every row; which are complete and not `removed`; and the gaps, by column."""
        gaps = self._gaps(block)
        kept = np.ones(len(block), bool) if removed is None else ~removed
        complete = kept & ~np.any([*gaps.values()], axis=0) if gaps else kept
        if self.reading.missing == "error" and (kept & ~complete).any():
            row = int((kept & ~complete).argmax())
            name = min(name for name, flags in gaps.items() if flags[row])
            raise DataError(
                f"{self.line_prefixes[block.file]} {block.lines[row]}, column {quoted(name)}: the "
                "value is missing. Fill it in, or add --missing drop to leave such rows out."
            )
        texts = dict(zip(self.texts, block.texts, strict=True))
        rows = Rows(
            values=self._in_the_models_order(block.numbers),
            categories=(),
            group=combine([texts[name] for name in self.encoding.by], len(block)),
            origin=_origin(block),
            texts={name: texts[name] for name in self._carried},
        )
        rows = self.derive(rows, complete)
        for name, variable in self.encoding.computed_categories.items():
            texts[name] = Coded.of_numbers(np.where(complete, rows.values[variable], np.nan))
        rows = replace(rows, categories=tuple(texts[name] for name in self.encoding.categories))
        return self._respelt(rows) if self.respell else rows, complete, gaps

    def _in_the_models_order(self, numbers: Floats) -> Floats:
        """With NaN for a column that was not read."""
        wanted = self.encoding.numbers
        if self.numbers == wanted:
            return numbers
        if self.row_filter:  # its own columns come first
            return numbers[len(self.numbers) - len(wanted) :]
        values = np.full((len(wanted), numbers.shape[1]), np.nan)
        values[[wanted.index(name) for name in self.numbers]] = numbers
        return values

    def _gaps(self, block: Block) -> dict[str, Flags]:
        has_any = np.flatnonzero(block.extents.count < len(block)).tolist()
        found = {self.numbers[at]: np.isnan(block.numbers[at]) for at in has_any}
        for name, text in zip(self.texts, block.texts, strict=True):
            found[name] = found.get(name, False) | (text.codes < 0)
        optional = self.optional | self.spare
        return {name: gaps for name, gaps in found.items() if name not in optional and gaps.any()}

    def _account(self, block: Block) -> Account:
        prefix = self.line_prefixes[block.file]
        account = Account(
            notes=dict.fromkeys((block.file, note) for note in block.notes),
            first_na={self.texts[at]: f"{prefix} {line}" for at, line in block.first_na.items()},
        )
        if self.counts_spellings:
            account.spellings = dict(zip(self.texts, map(Coded.counts, block.texts), strict=True))
        return account

    def derive(self, rows: Rows, usable: Flags) -> Rows:
        """With the variables that are computed from the columns."""
        encoding, numbers = self.encoding, self.encoding.numbers
        scope = RowScope.of(rows, encoding, self.reading)
        made, undefined = [], []
        for variable in encoding.variables[len(numbers) :]:
            made.append(variable.expression.evaluate(scope))
            if not self.needs_target and variable is encoding.variables[encoding.target]:
                continue
            if (wrong := usable & np.isnan(made[-1])).any():
                wrong &= ~scope.lacks_input(variable.expression)
                undefined += [(variable, wrong)] if wrong.any() else []
        if undefined:
            raise self._refusal(scope, rows.origin).undefined(undefined)
        if made:
            rows = replace(rows, values=np.vstack([rows.values, *made]))
        if encoding.weight is not None:
            negative = usable & (rows.values[encoding.weight] < 0)
            if negative.any():
                weight = encoding.variables[encoding.weight]
                raise self._refusal(scope, rows.origin).negative_weight(weight, negative)
        return rows

    def _refusal(self, scope: RowScope, origin: Origin) -> Refusal:
        return Refusal(
            scope=scope,
            origin=origin,
            line_prefixes=self.line_prefixes,
            where=self.encoding.where,
            takes_where=self.takes_where,
        )


def group_respeller(by: Sequence[str], respell: Mapping[str, Respell]) -> Respell | None:
    """For a group's label, if any of its columns is respelt."""
    if respell.keys().isdisjoint(by):
        return None
    return partial(renamed_group, [respell.get(column, str) for column in by])


def _origin(block: Block) -> Origin:
    return Origin(
        file=np.full(len(block), block.file),
        line=block.lines,
        position=np.arange(block.first_row, block.first_row + len(block)),
    )
