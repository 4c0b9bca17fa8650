"""Arrays that are kept for later passes: reading them back costs far less than parsing again."""

import io
import os
import shutil
import tempfile
from contextlib import suppress
from typing import Any

import numpy as np
import orjson

from linreg_cli.data.arrays import Array
from linreg_cli.reading.csv.text import temporary_space
from linreg_cli.structs import struct

MEMORY_BYTES = 16 << 20
DISK_SHARE = 0.5  # of the free space, for data that could be parsed again instead


@struct
class Packed:
    header: Any  # that JSON can hold
    arrays: list[Array]


@struct
class OnDisk:
    file: int
    offset: int


Ticket = Packed | OnDisk


class Spill:
    """The first few stay in memory. The rest go to files that have no name to leave behind.

    Workers write and read for themselves. Blocks take the files in turn, and there are as many
    files as blocks under way, so no two workers use one file at once.
    """

    def __init__(self, files: int, optional: bool) -> None:
        self._optional, self._owner, self._held = optional, os.getpid(), 0
        self._files: list[io.BufferedRandom] = []
        self._room, self._failure = float("inf"), None
        try:  # now, so that forked workers inherit them
            self._files = [tempfile.TemporaryFile() for _ in range(files)]  # noqa: SIM115
            if optional:
                self._room = DISK_SHARE * shutil.disk_usage(tempfile.gettempdir()).free / files
        except OSError as error:
            self._failure = error

    def put(self, turn: int, packed: Packed) -> Ticket | None:
        """None where there is no room, if that is allowed."""
        header = orjson.dumps([packed.header, [(a.shape, a.dtype.str) for a in packed.arrays]])
        self._held += 8 * len(header) + sum(array.nbytes for array in packed.arrays)
        if self._held <= MEMORY_BYTES and os.getpid() == self._owner:
            return packed
        with temporary_space():
            try:
                return self._write(turn, header, packed.arrays)
            except OSError:
                if not self._optional:
                    raise
        return None

    def _write(self, turn: int, header: bytes, arrays: list[Array]) -> OnDisk | None:
        if self._failure:
            raise self._failure
        at = turn % len(self._files)
        with self._open(at) as file:
            offset = file.seek(0, os.SEEK_END)
            if offset >= self._room:
                return None
            file.write(header + b"\n")
            for array in arrays:
                file.write(np.ascontiguousarray(array).data)
        return OnDisk(at, offset)

    def get(self, ticket: Ticket) -> Packed:
        if isinstance(ticket, Packed):
            return ticket
        with self._open(ticket.file) as file:
            file.seek(ticket.offset)
            header, forms = orjson.loads(file.readline())
            arrays = [np.empty(shape, dtype) for shape, dtype in forms]
            for array in arrays:
                file.readinto(array.data)
        return Packed(header, arrays)

    def _open(self, at: int) -> io.BufferedRandom:
        """With a fresh buffer, since another process may have moved in the file."""
        return open(self._files[at].fileno(), "r+b", closefd=False)

    def close(self) -> None:
        for file in self._files:
            with suppress(OSError):
                file.close()
