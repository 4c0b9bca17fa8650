"""Rows of floats in a temporary file that has no name to leave behind."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.reading.csv.text import temporary_space


class ScratchTable:
    def __init__(self, file: IO[bytes], width: int) -> None:
        self._file, self.width = file, width
        self._row_bytes = width * np.dtype(float).itemsize

    def append(self, rows: Floats) -> int:
        """Returns the index of the first."""
        with temporary_space():
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(rows.tobytes())
            self._file.flush()
        return offset // self._row_bytes

    def read(self, ranges: Sequence[range]) -> Floats:
        content = bytearray()
        for rows in ranges:
            self._file.seek(rows.start * self._row_bytes)
            content += self._file.read(len(rows) * self._row_bytes)
        return np.frombuffer(content).reshape(-1, self.width)


@contextmanager
def scratch_table(width: int) -> Iterator[ScratchTable]:
    with ExitStack() as stack:
        with temporary_space():
            file = stack.enter_context(TemporaryFile())
        yield ScratchTable(file, width)
