"""One block of a CSV file, from bytes to typed columns. This runs on the workers."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from linreg_cli.data.arrays import Array, Floats, Ints
from linreg_cli.data.extents import Extents
from linreg_cli.data.labels import ByteLabels
from linreg_cli.data.rows import Coded
from linreg_cli.reading.cells import gaps
from linreg_cli.reading.cells.columns import TextColumns
from linreg_cli.reading.cells.levels import numbers_among_words, read_levels
from linreg_cli.reading.cells.numbers import numeral
from linreg_cli.reading.cells.profiles import NUMBER, Format
from linreg_cli.reading.cells.shapes import LONGEST_VALUE, byte_matrix, distinct, shape_of
from linreg_cli.reading.cells.values import BadCell, read_values
from linreg_cli.reading.csv.records import Records
from linreg_cli.reading.names import Names
from linreg_cli.reading.source import Block, Request
from linreg_cli.structs import struct
from linreg_cli.wording import quoted

FEW_NUMBERS = 100  # distinct ones in the first rows; more make a measurement


@struct
class BlockParser:
    """pandas reads the `direct` columns as numbers, and gives the others as bytes."""

    columns: TextColumns
    names: Names
    request: Request
    width: int
    formats: Mapping[int, Format]
    direct: frozenset[int]
    decimal: str  # of the direct columns
    gap_spellings: list[str]  # any other sends its block's column the slower way, as bytes
    cell_bytes: Mapping[int, int]  # room enough for a column's cells, going by the first ones

    @staticmethod
    def of(
        columns: TextColumns, names: Names, request: Request, width: int, sample: list[list[str]]
    ) -> "BlockParser":
        textual = {*request.texts, *request.still_empty}
        formats = {at: columns.format(at) for at in sorted({*request.numbers, *textual})}
        plain = [at for at, form in formats.items() if form.plain and at not in textual]
        if any(numeral(shape_of(token)) for token in columns.gaps.zeros):
            plain = []  # pandas would read the token as the number that it looks like
        marks = Counter(formats[at].decimal for at in plain)
        decimal = "," if marks[","] > marks["."] and columns.sep != "," else "."
        direct = frozenset(at for at in plain if formats[at].decimal in (decimal, None))
        spellings = {*gaps.COMMON, *columns.gaps.words}
        spellings.update(*(columns.profile(at).gap_spellings for at in direct))
        # Whether a dash is a gap depends on its column, so pandas is not told of it.
        spellings -= {*filter(gaps.DASH.fullmatch, spellings - columns.gaps.tokens)}
        spellings -= columns.gaps.zeros
        room = {}
        for at in formats.keys() - direct:
            longest = max((len(row[at].encode()) for row in sample), default=0)
            room[at] = min(LONGEST_VALUE, (longest + 12) // 8 * 8)
        return BlockParser(
            columns=columns,
            names=names,
            request=request,
            width=width,
            formats=formats,
            direct=direct,
            decimal=decimal,
            gap_spellings=sorted(spellings),
            cell_bytes=room,
        )

    def parse(self, records: Records) -> tuple[Block, dict[int, tuple[str, BadCell]]]:
        """The block, and the decimal marks that it alone settled."""
        request, columns = self.request, self.columns
        if not len(records):
            numbers = np.empty((len(request.numbers), 0))
            return Block(
                numbers, [Coded(records.lines, [])] * len(request.texts), records.lines
            ), {}
        frame = self._read(records, list(self.formats), self.cell_bytes)
        bad: dict[int, BadCell | None] = {}
        marks, dashes = {}, {}
        numbers, extents, awkward = self._direct_numbers(frame, records)
        cells = self._cells(records, frame, [request.numbers[row] for row in awkward])
        for row in awkward:
            at = request.numbers[row]
            name = self.names.columns[at]
            read = read_values(cells[at], name, self.formats[at], columns.options, columns.gaps)
            numbers[row], bad[at] = read.values, read.bad
            if read.mark:
                marks[at] = read.mark
            if read.dash:
                dashes[at] = read.dash.among(records.lines)

        levels = {
            at: self._levels(records, frame, at) for at in {*request.texts, *request.still_empty}
        }
        for at in request.words_only:
            bad[at] = numbers_among_words(levels[at], self.names.columns[at])
        for at in request.still_empty:
            bad[at] = _first_number(levels[at].codes, levels[at].labels)

        block = Block(numbers, [levels[at] for at in request.texts], records.lines, dashes=dashes)
        if extents and not awkward:
            block.extents = extents
        block.bad = {at: cell.among(records.lines) for at, cell in bad.items() if cell}
        return block, marks

    def _levels(self, records: Records, frame: pd.DataFrame, at: int) -> Coded:
        columns, form = self.columns, self.formats[at]
        if at in self.request.rough and columns.profile(at).distinct[NUMBER] > FEW_NUMBERS:
            cells = self._cells(records, frame, [at])[at]
            return _rounded_levels(
                read_values(cells, "", form, columns.options, columns.gaps).values
            )
        codes, texts = self.distinct_texts(records, at, frame[at].to_numpy())
        return read_levels(codes, texts, form, columns.options, columns.gaps)

    def distinct_texts(
        self, records: Records, at: int, cells: Array | None = None
    ) -> tuple[Ints, Sequence[str]]:
        """Each row's code, and the text for each code."""
        if cells is None:
            cells = self._read(records, [at], {at: LONGEST_VALUE})[at].to_numpy()
        if _may_be_cut_short(cells):
            strings = self._read(records, [at], {}, dtype=object, na_filter=False)[at]
            codes, texts = pd.factorize(strings)
            return codes, texts.tolist()
        codes, examples = distinct(matrix := byte_matrix(cells))
        return codes, ByteLabels(matrix.view(f"S{matrix.shape[1]}")[examples, 0])

    def _direct_numbers(
        self, frame: pd.DataFrame, records: Records
    ) -> tuple[Floats, Extents | None, list[int]]:
        """The numbers that pandas has read rightly, with their extents; and the rows it has not."""
        unmarked = self.decimal == "." and b"." not in records.data
        taken = [
            at
            for at, dtype in zip(self.formats, frame.dtypes.tolist(), strict=True)
            if at in self.direct
            # Until its mark is settled, a column's 1.200 may not be taken for 1.2.
            and dtype.kind in ("iuf" if self.formats[at].decimal or unmarked else "iu")
        ]
        row_of = {at: row for row, at in enumerate(self.request.numbers)}
        numbers = np.empty((len(row_of), len(records)))
        extents = None
        if taken:
            values = (frame if len(taken) == frame.shape[1] else frame[taken]).to_numpy(float).T
            values = self.columns.gaps.without_codes(values)
            if taken == list(row_of) and values.flags.c_contiguous and values.flags.writeable:
                numbers = values
            else:
                numbers[[row_of[at] for at in taken]] = values
            found = Extents.of(values)
            extents = found if taken == list(row_of) else None
            doubtful = (found.low == -np.inf) | (found.high == np.inf)
            for row, at in enumerate(taken):
                if self.formats[at].point_in_doubt and frame[at].dtype.kind == "f":
                    doubtful[row] |= _had_a_point(values[row])
            for at in compress(taken, ~doubtful):
                del row_of[at]
        return numbers, extents, list(row_of.values())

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
            usecols=positions if len(positions) < records.widths.max(initial=self.width) else None,
            index_col=False,
            decimal=self.decimal,
            skipinitialspace=records.padded,  # it costs a quarter of pandas' speed
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=self.gap_spellings,
            low_memory=False,
            nrows=len(records) + 1,  # or pandas first counts the cores, to read in parallel
            **settings,
        )


def _had_a_point(values: Floats) -> bool:
    """Of a column that pandas gave as floats, which gaps among whole numbers also make it do."""
    return bool((np.floor(values) < values).any() or not np.isnan(values).any())


def _rounded_levels(values: Floats) -> Coded:
    """To a hundredth of their range, or finer."""
    spread = np.fmax.reduce(values) - np.fmin.reduce(values)
    places = 2 - int(np.floor(np.log10(spread))) if 0 < spread < np.inf else 6
    codes, levels = pd.factorize(values.round(places))
    return Coded(codes, [repr(level) for level in levels.tolist()])


def _may_be_cut_short(cells: Array) -> bool:
    return bool(
        np.ascontiguousarray(cells).view(np.uint8)[cells.itemsize - 1 :: cells.itemsize].any()
    )


def _first_number(codes: Ints, labels: Sequence[str]) -> BadCell | None:
    numeric = np.isin(codes, [at for at, label in enumerate(labels) if numeral(shape_of(label))])
    if not numeric.any():
        return None
    return BadCell(
        row := int(numeric.argmax()),
        f"{quoted(labels[codes[row]])} is a number, but the column began empty, so it was not "
        "chosen as a predictor. Name the predictors with --x.",
    )
