"""Parsed blocks, kept for the residual pass: reading them back costs far less than parsing."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import numpy as np
import orjson

from linreg_cli.core.arrays import Array
from linreg_cli.core.rows import Coded
from linreg_cli.reading.table import Block

MEMORY_BYTES = 16 << 20
DISK_SHARE = 0.5  # of the free space, for data that could be parsed again instead


class Spill:
    """The first blocks stay in memory. The rest go to a file that has no name to leave behind."""

    def __init__(self, optional: bool) -> None:
        self._optional = optional
        self._kept: list[Block] = []
        self._file: IO[bytes] | None = None
        self._bytes, self._room = 0, float("inf")
        self.is_whole = True

    def add(self, block: Block) -> None:
        arrays = [block.numbers, block.lines, *(text.codes for text in block.texts)]
        self._bytes += sum(array.nbytes for array in arrays)
        self._bytes += 64 * sum(len(text.labels) for text in block.texts)
        if self._bytes <= MEMORY_BYTES:
            self._kept.append(block)
        elif self.is_whole:
            try:
                self._write(block, arrays)
            except OSError:
                if not self._optional:
                    raise
                self._room = 0
            if self._bytes > self._room:
                self.close()

    def _write(self, block: Block, arrays: list[Array]) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            if self._optional:
                self._room = DISK_SHARE * shutil.disk_usage(tempfile.gettempdir()).free
        labels = [text.labels for text in block.texts]
        place = [block.file, block.first_row, block.rows_before]
        self._file.write(orjson.dumps([block.numbers.shape, labels, place]) + b"\n")
        for array in arrays:
            self._file.write(np.ascontiguousarray(array).data)
        self._file.flush()

    def __iter__(self) -> Iterator[Block]:
        yield from self._kept
        if (file := self._file) is not None:
            file.seek(0)
            for line in iter(file.readline, b""):
                shape, labels, place = orjson.loads(line)
                numbers, ints = np.empty(shape), np.empty((1 + len(labels), shape[1]), np.int64)
                for array in (numbers, ints):
                    file.readinto(array.data)  # type: ignore[attr-defined]
                yield Block(numbers, list(map(Coded, ints[1:], labels)), ints[0], *place)

    def close(self) -> None:
        self._kept, self.is_whole = [], False
        if self._file is not None:
            with suppress(OSError):  # on a full disk, closing tries the failed write again
                self._file.close()
