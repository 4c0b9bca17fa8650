"""The fitted rows with their residuals, as CSV or as a DataFrame."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from linreg_cli.data.rows import Coded
from linreg_cli.jobs.residual_rows import Cells, Dates, Headings
from linreg_cli.render.cells import date_cells, moments, number_rows
from linreg_cli.render.formats import beside, csv_line, renamings


def _named(headings: Headings) -> tuple[list[str], list[str]]:
    """The header, in which the data's columns keep their names; and a warning for each clash."""
    usual, places = [*headings.places, *headings.figures], len(headings.places)
    ours = beside(headings.data, usual)
    return [*ours[:places], *headings.data, *ours[places:]], renamings(usual, ours)


class ResidualCsv:
    def __init__(self, write: Callable[[bytes], object], verbatim: bool) -> None:
        self._write, self._verbatim = write, verbatim
        self.warnings: list[str] = []

    def start(self, headings: Headings) -> None:
        header, self.warnings = _named(headings)
        self._write(self._encoded(header) + b"\n")

    def prepare(self, columns: list[Cells]) -> bytes:
        if all(isinstance(each, np.ndarray) and len(each) for each in columns):
            return number_rows(np.array(columns), whole=True) + b"\n"
        stretches: list[list[bytes]] = []  # each has a piece of every row
        for are_numbers, run in groupby(columns, key=lambda each: isinstance(each, np.ndarray)):
            if are_numbers:
                stretches.append(number_rows(np.array(list(run)), whole=True).splitlines())
            else:
                stretches += map(self._texts, run)
        return b"\n".join([*map(b",".join, zip(*stretches, strict=True)), b""])

    def take(self, prepared: bytes) -> None:
        self._write(prepared)

    def _texts(self, cells: Any) -> list[bytes]:
        if isinstance(cells, Dates):
            return date_cells(cells.days)
        labels = np.array([*(self._encoded([label]) for label in cells.labels), b""], object)
        return labels[cells.codes].tolist()

    def _encoded(self, cells: list[str]) -> bytes:
        """A file's name may not be UTF-8."""
        return csv_line(cells, verbatim=self._verbatim).encode(errors="backslashreplace")


class ResidualFrame:
    def __init__(self) -> None:
        self._blocks: list[list[Any]] = []

    def start(self, headings: Headings) -> None:
        self._header, _ = _named(headings)
        self._place = self._header[len(headings.places) - 1]

    def prepare(self, columns: list[Cells]) -> list[Any]:
        return list(map(_as_array, columns))

    def take(self, prepared: list[Any]) -> None:
        self._blocks.append(prepared)

    def frame(self, index: pd.Index | None) -> pd.DataFrame:
        """`index` is that of the fitted frame, if there was one."""
        columns = map(np.concatenate, zip(*self._blocks, strict=True))
        frame = pd.DataFrame(dict(zip(self._header, columns, strict=True)))
        frame = frame.astype({self._place: int})
        return frame if index is None else frame.set_axis(index.take(frame[self._place].to_numpy()))


def _as_array(cells: Cells) -> Any:
    if isinstance(cells, Coded):
        return np.array([*cells.labels, None], object)[cells.codes]
    return moments(cells.days) if isinstance(cells, Dates) else cells
