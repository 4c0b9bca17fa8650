"""From a block's columns to a model's rows: the one encoding that every job replays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.rows import Coded, Rows
from linreg_cli.data.tally import Piece
from linreg_cli.errors import DataError
from linreg_cli.options import Validation
from linreg_cli.reading.cells.profiles import NUMBER
from linreg_cli.reading.cells.spellings import Respell, count_spellings
from linreg_cli.reading.dataset import Dataset
from linreg_cli.reading.source import Block, Request
from linreg_cli.residual_pass.validation import is_held_out
from linreg_cli.running.passes import Input
from linreg_cli.terms import functions
from linreg_cli.terms.design import Encoding
from linreg_cli.wording import number, printable, quoted

READ, USED, HELD_OUT = range(3)  # what is counted, beside the gaps of each column by name


def inputs_for(
    dataset: Dataset,
    every_row: bool = False,
    still_empty: Sequence[str] = (),
    **columns: Iterable[str],
) -> list[Input]:
    """`columns` has the fields of a request, by name: each file has its own positions."""
    inputs = []
    for file, source in enumerate(dataset.sources):
        positions: dict[str, Any] = {
            role: [source.names.position(name) for name in names] for role, names in columns.items()
        }
        watched = [source.names.position(name) for name in still_empty if name in source.names]
        request = Request(every_row=every_row, still_empty=watched, **positions)
        inputs.append(Input(source, request, file))
    return inputs


def holds_numbers(dataset: Dataset, column: str) -> bool:
    return any(each.column(each.names.position(column)).kind == NUMBER for each in dataset.sources)


@dataclass(frozen=True)
class Batch:
    """A block's usable rows, and an account of the others."""

    rows: Rows
    held_out: Rows | None
    counts: Piece  # by group, where None is no group, and by what is counted
    rows_before: int = 0
    notes: list[tuple[int, str]] = field(default_factory=list)
    first_na: dict[int, str] = field(default_factory=dict)  # for each text that has one: where
    spellings: dict[str, dict[str, int]] = field(default_factory=dict)  # by column, on all rows

    @staticmethod
    def of(rows: Rows) -> "Batch":
        counts = np.bincount(rows.group.codes, minlength=len(rows.group.labels))
        return Batch(rows, None, Piece.whole([rows.group.labels, [USED]], counts[:, None]))


@dataclass(frozen=True)
class Encoder:
    """A block's texts are the categories, then any cluster, then any hue, then any --by."""

    encoding: Encoding
    places: list[str]  # for each file, what stands before a line's number
    refuse_gaps: bool = False
    cluster: str | None = None
    hue: str | None = None
    validation: Validation = field(default_factory=Validation)
    respell: Mapping[str, Respell] = field(default_factory=dict)  # by column
    counts_spellings: bool = False

    @staticmethod
    def places_in(dataset: Dataset) -> list[str]:
        return [f"{source.name}, {source.place}" for source in dataset.sources]

    @property
    def texts(self) -> list[str]:
        extra = (self.cluster, self.hue, self.encoding.by)
        return [*self.encoding.categories, *(name for name in extra if name is not None)]

    def __call__(self, block: Block) -> Batch:
        gaps = self.gaps(block, block.numbers)
        if self.refuse_gaps:
            self.refuse_first_gap(block, gaps)
        rows = self.all_rows(block, block.numbers)
        groups = rows.group
        usable = ~np.any(list(gaps.values()), axis=0) if gaps else np.ones(len(block), bool)
        rows = self.derive(rows, usable)
        if (weight := self.encoding.weight) is not None and not rows.values[weight].all():
            weightless = usable & (rows.values[weight] == 0)
            gaps[f"a zero weight ({self.encoding.variables[weight].name})"] = weightless
            usable = usable & ~weightless

        held, held_rows = np.zeros(len(block), bool), None
        if self.validation.holdout is not None:
            positions = rows.position + block.rows_before
            held = usable & is_held_out(positions, self.validation.holdout, self.validation.seed)
            held_rows, usable = rows.take(held), usable & ~held
        counted: dict[int | str, Flags] = {
            READ: np.ones(len(block), bool),
            USED: usable,
            HELD_OUT: held,
        }
        counted.update(gaps.items())
        counts = [_count_by_group(groups, flags) for flags in counted.values()]
        return Batch(
            rows if usable.all() else rows.take(usable).compact(),
            held_rows,
            Piece.whole([[None, *groups.labels], list(counted)], np.array(counts).T),
            block.rows_before,
            [(block.file, note) for note in block.notes],
            {at: f"{self.places[block.file]} {line}" for at, line in block.first_na.items()},
            self._spellings(block) if self.counts_spellings else {},
        )

    def _spellings(self, block: Block) -> dict[str, dict[str, int]]:
        return dict(zip(self.texts, map(count_spellings, block.texts), strict=True))

    def all_rows(self, block: Block, numbers: Floats) -> Rows:
        texts = [
            text.renamed(self.respell[name]) if name in self.respell else text
            for name, text in zip(self.texts, block.texts, strict=True)
        ]
        group = Coded.constant(len(block)) if self.encoding.by is None else texts.pop()
        file = np.broadcast_to(np.int64(block.file), len(block))
        positions = np.arange(block.first_row, block.first_row + len(block))
        return Rows(numbers, tuple(texts), group, file, block.lines, positions)

    def gaps(self, block: Block, numbers: Floats, names: Sequence[str] = ()) -> dict[str, Flags]:
        """For each column that has any. A gap in the hue drops no row."""
        names = names or self.encoding.numbers
        found = {
            names[at]: np.isnan(numbers[at])
            for at in np.flatnonzero(np.isnan(numbers.sum(axis=1))).tolist()
        }
        hue = len(self.encoding.categories) + (self.cluster is not None) if self.hue else None
        for at, (name, text) in enumerate(zip(self.texts, block.texts, strict=True)):
            if at != hue:
                found[name] = found.get(name, False) | (text.codes < 0)
        return {name: flags for name, flags in found.items() if flags.any()}

    def refuse_first_gap(self, block: Block, gaps: dict[str, Flags]) -> None:
        if gaps:
            row, name = min((int(flags.argmax()), name) for name, flags in gaps.items())
            raise DataError(
                f"{self.places[block.file]} {block.lines[row]}, column {quoted(name)}: the value "
                "is missing. Fill it in, or add --missing drop to leave such rows out."
            )

    def derive(self, rows: Rows, usable: Flags) -> Rows:
        """With the variables that are functions of a column."""
        encoding = self.encoding
        made = []
        for at, variable in enumerate(encoding.variables):
            if variable.steps:
                source = rows.values[encoding.source(at)]
                made.append(functions.apply(variable.steps, source))
                undefined = usable & np.isnan(made[-1]) & ~np.isnan(source)
                is_log = variable.steps[0] in ("log", "log2", "log10")
                mend = "try log1p, " if is_log and not source[undefined][:1].any() else ""
                problem = f"{printable(variable.name)} has no finite value. Correct it, {mend}or"
                self._refuse(rows, undefined, at, problem)
        if made:
            origin = rows.file, rows.line, rows.position
            rows = Rows(np.vstack([rows.values, *made]), rows.texts, rows.group, *origin)
        if encoding.weight is not None:
            negative = usable & (rows.values[encoding.weight] < 0)
            self._refuse(rows, negative, encoding.weight, "the weight is negative. Correct it, or")
        return rows

    def _refuse(self, rows: Rows, wrong: Flags, variable: int, problem: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            value = number(rows.values[self.encoding.source(variable), row], 15)
            raise DataError(
                f"{self.places[rows.file[row]]} {rows.line[row]}, column "
                f"{quoted(self.encoding.variables[variable].column)}: at {value}, {problem} "
                f"add --na {value} to treat it as a gap."
            )


def _count_by_group(groups: Coded, flags: Flags) -> Ints:
    """First the flagged rows that have no group, then those of each."""
    if groups.labels == [""]:
        return np.array([0, np.count_nonzero(flags)])
    return np.bincount(groups.codes[flags] + 1, minlength=len(groups.labels) + 1)
