"""One block of a CSV file, from bytes to typed columns. This runs on the worker threads."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from linreg_cli.core.arrays import Array, Floats, Ints
from linreg_cli.core.rows import Coded
from linreg_cli.reading import gaps
from linreg_cli.reading.cells import BadCell, numbers_among_words, read_levels, read_values
from linreg_cli.reading.numbers import numeral
from linreg_cli.reading.profiles import NUMBER, Format
from linreg_cli.reading.records import Records
from linreg_cli.reading.shapes import LONGEST_VALUE, byte_matrix, distinct, shape_of
from linreg_cli.reading.table import Block, Request, Table
from linreg_cli.wording import quoted


@dataclass(frozen=True)
class Parser:
    table: Table
    request: Request
    formats: Mapping[int, Format]
    width: int
    cell_bytes: Mapping[int, int]  # room enough for a column's cells, going by the first ones
    gap_spellings: list[str]
    decimal: str  # of the columns that pandas reads as numbers
    direct: frozenset[int] = field(default_factory=frozenset)

    @staticmethod
    def of(table: Table, request: Request, width: int, sample: list[list[str]]) -> "Parser":
        textual = [*request.texts, *request.still_empty]
        formats = {at: table.format(at) for at in (*request.numbers, *textual)}
        plain = [at for at in request.numbers if formats[at].kind == NUMBER and formats[at].plain]
        marks = Counter(formats[at].decimal for at in plain if at not in textual)
        decimal = "," if marks[","] > marks["."] and table.sep != "," else "."
        direct = frozenset(at for at in plain if formats[at].decimal in (decimal, None)) - {
            *textual
        }
        spellings = {*gaps.COMMON, *table.gaps.words}
        spellings = spellings.union(*(table.profile(at).gap_spellings for at in direct))
        longest = {
            at: max((len(row[at].encode()) for row in sample), default=0)
            for at in formats.keys() - direct
        }
        room = {at: min(LONGEST_VALUE, (size + 12) // 8 * 8) for at, size in longest.items()}
        return Parser(table, request, formats, width, room, sorted(spellings), decimal, direct)

    def parse(self, records: Records) -> tuple[Block, dict[int, tuple[str, BadCell]]]:
        """The block, and the decimal marks that it alone settled."""
        request = self.request
        if not len(records):
            nothing = Coded(records.lines, [])
            return Block(
                np.empty((len(request.numbers), 0)), [nothing] * len(request.texts), records.lines
            ), {}
        frame = self._read(records, list(self.formats), self.cell_bytes)
        numbers = np.empty((len(request.numbers), len(records)))
        bad: dict[int, BadCell | None] = {}
        marks = {}
        awkward = self._copy_numbers(frame, numbers, records)
        cells = self._cells(records, frame, [request.numbers[row] for row in awkward])
        for row in awkward:
            at = request.numbers[row]
            name, table = self.table.names.columns[at], self.table
            read = read_values(cells[at], name, self.formats[at], table.options, table.gaps)
            numbers[row], bad[at] = read.values, read.bad
            if read.mark:
                marks[at] = read.mark

        levels = {}
        for at in dict.fromkeys([*request.texts, *request.still_empty]):
            codes, texts = self.distinct_texts(records, at, frame[at].to_numpy())
            levels[at] = read_levels(
                codes, texts, self.formats[at], self.table.options, self.table.gaps
            )
        for at in request.words_only:
            bad[at] = numbers_among_words(levels[at], self.table.names.columns[at])
        for at in request.still_empty:
            bad[at] = _first_number(levels[at].codes, levels[at].labels)

        block = Block(numbers, [levels[at] for at in request.texts], records.lines)
        block.bad = {at: cell.among(records.lines) for at, cell in bad.items() if cell}
        return block, marks

    def distinct_texts(
        self, records: Records, at: int, cells: Array | None = None
    ) -> tuple[Ints, list[str]]:
        if cells is None:
            cells = self._read(records, [at], {at: LONGEST_VALUE})[at].to_numpy()
        if _may_be_cut_short(cells):
            codes, texts = pd.factorize(
                self._read(records, [at], {}, dtype=object, na_filter=False)[at]
            )
            return codes, texts.tolist()
        codes, examples = distinct(byte_matrix(cells))
        return codes, [cell.decode() for cell in cells[examples].tolist()]

    def _copy_numbers(self, frame: pd.DataFrame, numbers: Floats, records: Records) -> list[int]:
        """Take the columns that pandas has read rightly; return the rows of those it has not."""
        positions = self.request.numbers
        kinds = dict(zip(frame.columns, (dtype.kind for dtype in frame.dtypes), strict=True))
        unmarked = b"." not in records.data
        taken = [
            row
            for row, at in enumerate(positions)
            if at in self.direct
            and (
                kinds[at] in "iu"
                or (
                    kinds[at] == "f"
                    and (self.formats[at].decimal or (unmarked and self.decimal == "."))
                )
            )
        ]
        columns = dict(zip(frame.columns, frame._iter_column_arrays(), strict=True))
        for row in taken:
            numbers[row] = columns[positions[row]]
        if self.table.gaps.values:
            numbers[np.isin(numbers, self.table.gaps.values)] = np.nan
        infinite = np.isinf(numbers).any(axis=1)
        return sorted({*range(len(positions))} - {row for row in taken if not infinite[row]})

    def _cells(
        self, records: Records, frame: pd.DataFrame, positions: list[int]
    ) -> dict[int, Array]:
        cells = {at: frame[at].to_numpy() for at in positions if at not in self.direct}
        again = [at for at in positions if at not in cells or _may_be_cut_short(cells[at])]
        if again:
            frame = self._read(records, again, dict.fromkeys(again, LONGEST_VALUE))
            cells |= {at: frame[at].to_numpy() for at in again}
        return cells

    def _read(
        self, records: Records, positions: Sequence[int], cell_bytes: Mapping[int, int], **more: Any
    ) -> pd.DataFrame:
        """The records have been counted, so pandas may skip columns without hiding a bad row."""
        settings = {"dtype": {at: f"S{size}" for at, size in cell_bytes.items()} or None} | more
        return pd.read_csv(
            io.BytesIO(records.data),
            sep=records.sep,
            header=None,
            names=range(self.width),
            usecols=positions if len(positions) < self.width else None,
            index_col=False,
            decimal=self.decimal,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=self.gap_spellings,
            low_memory=False,
            **settings,
        )


def _may_be_cut_short(cells: Array) -> bool:
    return bool(
        np.ascontiguousarray(cells).view(np.uint8)[cells.itemsize - 1 :: cells.itemsize].any()
    )


def _first_number(codes: Ints, labels: list[str]) -> BadCell | None:
    numeric = np.isin(codes, [at for at, label in enumerate(labels) if numeral(shape_of(label))])
    if not numeric.any():
        return None
    return BadCell(
        row := int(numeric.argmax()),
        f"{quoted(labels[codes[row]])} is a number, but the column began empty, so it was not "
        "chosen as a predictor. Name the predictors with --x.",
    )
