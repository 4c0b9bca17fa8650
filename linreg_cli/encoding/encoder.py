"""From a block's columns to a model's rows: the one encoding that every job replays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.data.groups import combine
from linreg_cli.data.rows import Coded, Origin, Rows
from linreg_cli.encoding import packing
from linreg_cli.encoding.account import Account, Counted, Fate
from linreg_cli.encoding.batches import Batch
from linreg_cli.encoding.folds import is_held_out
from linreg_cli.errors import DataError
from linreg_cli.group_labels import renamed_group
from linreg_cli.options import Validation
from linreg_cli.reading.cells.spellings import Respell, count_spellings
from linreg_cli.reading.dataset import Dataset
from linreg_cli.reading.source import Block, Request
from linreg_cli.running.passes import Input
from linreg_cli.running.spill import Packed
from linreg_cli.terms.design import Encoding, Variable
from linreg_cli.terms.tree import Call, Column
from linreg_cli.wording import listed, number, printable, quoted


@dataclass(frozen=True, kw_only=True)
class Encoder:
    encoding: Encoding
    numbers: Sequence[str]  # the columns of numbers to read; a prediction needs only some
    line_prefixes: Sequence[str]  # for each file, what stands before a line's number
    refuse_gaps: bool
    clusters: Sequence[str] = ()
    hue: str | None = None
    optional: frozenset[str] = frozenset()  # columns whose gaps drop no row
    validation: Validation = field(default_factory=Validation)
    respell: Mapping[str, Respell] = field(default_factory=dict)  # by column
    counts_spellings: bool = False

    @staticmethod
    def of(encoding: Encoding, dataset: Dataset) -> "Encoder":
        return Encoder(
            encoding=encoding,
            numbers=encoding.numbers,
            line_prefixes=[f"{source.name}, {source.place}" for source in dataset.sources],
            refuse_gaps=dataset.options.missing == "error",
        )

    @cached_property
    def texts(self) -> list[str]:
        """The columns to read as levels."""
        return list(dict.fromkeys([*self.encoding.categories, *self._carried, *self.encoding.by]))

    @property
    def _carried(self) -> list[str]:
        """Those that go with the rows by name."""
        named = (*self.clusters, self.hue, *self.encoding.absorbed)
        return [name for name in named if name is not None]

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
            )
            inputs.append(Input(source, request, file))
        return inputs

    def __call__(self, block: Block) -> Batch:
        """The rows to fit or score."""
        rows, usable, dropped = self.all_rows(block)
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
        fates.update(dropped.items())

        account = self._account(block)
        account.count(rows.group, fates)
        used = rows if usable.all() else rows.take(usable).compact()
        batch = Batch(used, account, held_out, block.rows_before)
        if used.values is block.numbers:
            batch.extents = block.extents
        return batch

    def pack(self, batch: Batch) -> Packed:
        return packing.pack(batch)

    def unpack(self, packed: Packed, shift: int) -> Batch:
        batch = packing.unpack(packed, shift)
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

    def all_rows(self, block: Block) -> tuple[Rows, Flags, dict[str, Flags]]:
        """Every row; which are complete; and the gaps of each column that has any."""
        gaps = self._gaps(block)
        if gaps and self.refuse_gaps:
            row, name = min((int(flags.argmax()), name) for name, flags in gaps.items())
            raise DataError(
                f"{self.line_prefixes[block.file]} {block.lines[row]}, column {quoted(name)}: the "
                "value is missing. Fill it in, or add --missing drop to leave such rows out."
            )
        complete = ~np.any([np.zeros(len(block), bool), *gaps.values()], axis=0)
        texts = dict(zip(self.texts, block.texts, strict=True))
        rows = Rows(
            values=self._in_the_models_order(block.numbers),
            categories=tuple(texts[name] for name in self.encoding.categories),
            group=combine([texts[name] for name in self.encoding.by], len(block)),
            origin=Origin(
                file=np.broadcast_to(np.int64(block.file), len(block)),
                line=block.lines,
                position=np.arange(block.first_row, block.first_row + len(block)),
            ),
            texts={name: texts[name] for name in self._carried},
        )
        rows = self._respelt(rows) if self.respell else rows
        return self.derive(rows, complete), complete, gaps

    def _in_the_models_order(self, numbers: Floats) -> Floats:
        """With NaN for a column that was not read."""
        wanted = self.encoding.numbers
        if self.numbers == wanted:
            return numbers
        values = np.full((len(wanted), numbers.shape[1]), np.nan)
        values[[wanted.index(name) for name in self.numbers]] = numbers
        return values

    def _gaps(self, block: Block) -> dict[str, Flags]:
        has_any = np.flatnonzero(block.extents.count < len(block)).tolist()
        found = {self.numbers[at]: np.isnan(block.numbers[at]) for at in has_any}
        for name, text in zip(self.texts, block.texts, strict=True):
            found[name] = found.get(name, False) | (text.codes < 0)
        return {
            name: gaps for name, gaps in found.items() if name not in self.optional and gaps.any()
        }

    def _account(self, block: Block) -> Account:
        prefix = self.line_prefixes[block.file]
        account = Account(
            notes=dict.fromkeys((block.file, note) for note in block.notes),
            first_na={self.texts[at]: f"{prefix} {line}" for at, line in block.first_na.items()},
        )
        if self.counts_spellings:
            account.spellings = dict(
                zip(self.texts, map(count_spellings, block.texts), strict=True)
            )
        return account

    def derive(self, rows: Rows, usable: Flags) -> Rows:
        """With the variables that are computed from the columns."""
        encoding = self.encoding
        made = []
        for at in range(len(encoding.numbers), len(encoding.variables)):
            made.append(encoding.compute(at, rows.values))
            sources = rows.values[encoding.sources(at)]
            undefined = usable & np.isnan(made[-1]) & ~np.isnan(sources).any(axis=0)
            if undefined.any():
                variable = encoding.variables[at]
                problem = f"{printable(variable.name)} has no finite value"
                is_log_of_zero = _takes_a_log(variable) and sources[0, undefined.argmax()] == 0
                self._refuse(rows, undefined, at, problem, "try log1p, " if is_log_of_zero else "")
        if made:
            rows = replace(rows, values=np.vstack([rows.values, *made]))
        if encoding.weight is not None:
            negative = usable & (rows.values[encoding.weight] < 0)
            if negative.any():
                self._refuse(rows, negative, encoding.weight, "the weight is negative")
        return rows

    def _refuse(
        self, rows: Rows, wrong: Flags, variable: int, problem: str, cure: str = ""
    ) -> None:
        row, sources = int(wrong.argmax()), self.encoding.sources(variable)
        names = [quoted(self.encoding.numbers[at]) for at in sources]
        values = [number(rows.values[at, row], 15) for at in sources]
        if len(sources) == 1:
            columns, way_out = f"column {names[0]}", f"add --na {values[0]} to treat it as a gap"
        else:
            columns, way_out = f"columns {listed(names)}", "leave the row out"
        raise DataError(
            f"{self.line_prefixes[rows.origin.file[row]]} {rows.origin.line[row]}, {columns}: "
            f"at {listed(values)}, {problem}. Correct it, {cure}or {way_out}."
        )


def group_respeller(by: Sequence[str], respell: Mapping[str, Respell]) -> Respell | None:
    """For a group's label, if any of its columns is respelt."""
    if respell.keys().isdisjoint(by):
        return None
    return partial(renamed_group, [respell.get(column, str) for column in by])


def _takes_a_log(variable: Variable) -> bool:
    """Of its only column, as that was read."""
    first, *others = map(Column, variable.expression.columns())
    logs = {Call(name, first) for name in ("log", "log2", "log10")}
    return not others and not logs.isdisjoint(variable.expression.walk())
