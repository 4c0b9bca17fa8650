"""Parsed blocks, kept for the residual pass: reading them back costs far less than parsing."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import orjson

from linreg_cli.data.arrays import Array, Floats
from linreg_cli.data.rows import Coded
from linreg_cli.exact.digits import BINARY, POWERS_OF_TEN, decimal_places
from linreg_cli.reading.source import Block

MEMORY_BYTES = 16 << 20
DISK_SHARE = 0.5  # of the free space, for data that could be parsed again instead


class Spill:
    """The first blocks stay in memory. The rest go to a file that has no name to leave behind."""

    def __init__(self, optional: bool) -> None:
        self._optional = optional
        self._kept: list[Block] = []
        self._file: io.BufferedRandom | None = None
        self._held, self._room = 0, float("inf")
        self.is_whole = True

    def add(self, block: Block) -> None:
        labels = sum(len(text.labels) for text in block.texts)
        self._held += block.numbers.nbytes + 8 * len(block) * (1 + len(block.texts)) + 64 * labels
        if self._held <= MEMORY_BYTES:
            self._kept.append(block)
        elif self.is_whole:
            try:
                full = self._write(block) > self._room
            except OSError:
                if not self._optional:
                    raise
                full = True
            if full:
                self.close()

    def _write(self, block: Block) -> int:
        """A line of JSON, then the arrays. Returns the file's size."""
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            if self._optional:
                self._room = DISK_SHARE * shutil.disk_usage(tempfile.gettempdir()).free
        numbers, scale = _packed(block.numbers)
        first_line = int(block.lines[0]) if len(block) else 0
        codes = np.array(
            [block.lines - first_line, *(each.codes for each in block.texts)], np.int32
        )
        labels = [text.labels for text in block.texts]
        place = [block.file, block.first_row, block.rows_before]
        self._file.write(orjson.dumps([numbers.shape, scale, first_line, labels, place]) + b"\n")
        for array in (numbers, codes):
            self._file.write(np.ascontiguousarray(array).data)
        self._file.flush()
        return self._file.tell()

    def __iter__(self) -> Iterator[Block]:
        yield from self._kept
        if (file := self._file) is not None:
            file.seek(0)
            for line in iter(file.readline, b""):
                shape, scale, first_line, labels, place = orjson.loads(line)
                numbers = np.empty(shape, np.int32 if scale else float)
                packed_codes = np.empty((1 + len(labels), shape[1]), np.int32)
                for array in (numbers, packed_codes):
                    file.readinto(array.data)
                lines, *codes = packed_codes.astype(np.int64)
                numbers = numbers / np.array(scale) if scale else numbers
                yield Block(numbers, list(map(Coded, codes, labels)), lines + first_line, *place)

    def close(self) -> None:
        self._kept, self.is_whole = [], False
        if self._file is not None:
            with suppress(OSError):  # on a full disk, closing tries the failed write again
                self._file.close()


@np.errstate(all="ignore")
def _packed(numbers: Floats) -> tuple[Array, list[list[float]] | None]:
    """Short decimals fit in half the space, as whole numbers over a scale for each column."""
    if numbers.size and BINARY not in (places := decimal_places(numbers[:, :64])):
        scale = POWERS_OF_TEN[places, None]
        scaled = numbers * scale
        whole = np.rint(scaled, out=scaled).astype(np.int32)
        if (np.divide(whole, scale, out=scaled) == numbers).all():
            return whole, scale.tolist()
    return numbers, None
