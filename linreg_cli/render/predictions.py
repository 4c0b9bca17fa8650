"""The input's rows as they were typed, with the predictions after them."""

from collections.abc import Sequence

import numpy as np

from linreg_cli.model.prediction import STATUSES, Predictions, Predictor
from linreg_cli.reading.csv.scan import ALIGNED
from linreg_cli.reading.names import loose
from linreg_cli.reading.source import Block, Source
from linreg_cli.render.cells import date_cells, number_rows
from linreg_cli.render.formats import beside, csv_line, is_formula


class PredictionWriter:
    """Writes the first file's separator and decimal mark, and every column that any file has."""

    def __init__(self, sources: Sequence[Source], predictor: Predictor, verbatim: bool) -> None:
        dialects = [source.dialect() for source in sources]
        separators = [dialect.sep or "," for dialect in dialects]
        self._sep = "," if separators[0] == ALIGNED else separators[0]
        self._decimal, self._verbatim = dialects[0].decimal, verbatim
        headers = [source.names.columns for source in sources]
        keys = [_column_keys(columns) for columns in headers]
        names: dict[tuple[str, int], str] = {}
        for columns, own in zip(headers, keys, strict=True):
            for key, name in zip(own, columns, strict=True):
                names.setdefault(key, name)
        # For each file, where it has each column of the output.
        self._positions = [
            [own.index(key) if key in own else None for key in names] for own in keys
        ]
        self._in_order = [
            own == list(names) and sep == self._sep
            for sep, own in zip(separators, keys, strict=True)
        ]
        self._names = list(names.values())
        self.added = beside(self._names, predictor.columns)
        self._gives_dates = predictor.gives_dates

    def header(self) -> bytes:
        return (csv_line([*self._names, *self.added], self._sep, self._verbatim) + "\n").encode()

    def rows(self, block: Block, predictions: Predictions) -> bytes:
        originals = block.originals
        if originals is None or not len(block):
            return b""
        rows, redone = originals.csv_rows(self._sep, len(self._names))
        if not self._in_order[block.file]:
            redone[:] = True
        elif not self._verbatim:
            for at in originals.formula_suspects():
                redone[at] |= any(map(is_formula, originals.cells(at)))
        positions = self._positions[block.file]
        for at in np.flatnonzero(redone).tolist():
            cells = originals.cells(at)
            chosen = [None if each is None else cells[each] for each in positions]
            rows[at] = csv_line(chosen, self._sep, self._verbatim).encode()

        sep = self._sep.encode()
        endings = np.array([sep + status.encode() + b"\n" for status in STATUSES], object)
        pieces = [sep] * (4 * len(rows))
        pieces[0::4], pieces[2::4] = rows, self._figures(predictions)
        pieces[3::4] = endings[predictions.status].tolist()
        return b"".join(pieces)

    def _figures(self, predictions: Predictions) -> list[bytes]:
        if self._gives_dates:
            columns = zip(*map(date_cells, predictions.values), strict=True)
            return list(map(self._sep.encode().join, columns))
        text = number_rows(predictions.values)
        if self._sep == self._decimal:
            in_quotes = b'"' + text.replace(b",", b'","').replace(b"\n", b'"\n"') + b'"'
            return in_quotes.replace(b".", b",").split(b"\n")
        marks = bytes.maketrans(b",.", (self._sep + self._decimal).encode())
        return text.translate(marks).split(b"\n")


def _column_keys(names: Sequence[str]) -> list[tuple[str, int]]:
    """Files match by name; a name that repeats matches by its turn."""
    seen: dict[str, int] = {}
    keys = []
    for name in map(loose, names):
        seen[name] = seen.get(name, 0) + 1
        keys.append((name, seen[name]))
    return keys
