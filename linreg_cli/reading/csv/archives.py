"""Compressed files, unpacked a piece at a time. Every stored byte must belong to a sound stream.

A file may hold many streams in a row. Python's file classes take a damaged later one, or xz's
padding, for the end of the data, and so lose rows without a word.
"""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from linreg_cli.structs import struct

PIECE_BYTES = 1 << 16
ZSTD_BYTES = 1 << 10  # which unpack to 32 MiB at most
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, OSError)  # bz2 raises the last


class _GzipDecompressor:
    """zlib-ng's, which is faster than zlib's, with the interface of bz2's and lzma's."""

    def __init__(self) -> None:
        from zlib_ng import zlib_ng

        self._error: Any = zlib_ng.error
        self._zlib = zlib_ng.decompressobj(wbits=16 + zlib_ng.MAX_WBITS)
        self.needs_input, self.eof, self.unused_data = True, False, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        try:
            piece = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        except self._error as error:
            raise EOFError(error) from None
        self.needs_input = len(piece) < max_length
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        return piece


class _ZstdDecompressor:
    """The same for zstandard's. It has no limit on its output, so it is fed little at a time."""

    def __init__(self) -> None:
        import zstandard

        self._zstd, self._error = zstandard.ZstdDecompressor().decompressobj(), zstandard.ZstdError
        self.needs_input, self.eof, self.unused_data = True, False, b""
        self._held = memoryview(b"")

    def decompress(self, data: bytes, max_length: int) -> bytes:
        held = memoryview(data) if data else self._held
        try:
            piece = self._zstd.decompress(held[:ZSTD_BYTES])
        except self._error as error:
            raise EOFError(error) from None
        self._held = held[ZSTD_BYTES:]
        self.needs_input, self.eof = not self._held, self._zstd.eof
        if self.eof:
            self.unused_data = self._zstd.unused_data + self._held
        return piece


@struct
class _Format:
    decompressor: Callable[[], Any]
    allows_padding: Callable[[int, bool], bool]  # so many zeros after a stream; was it the last?


FORMATS = {
    ".gz": _Format(_GzipDecompressor, lambda zeros, last: last),  # as gzip itself does
    ".bz2": _Format(bz2.BZ2Decompressor, lambda zeros, last: False),
    ".xz": _Format(lzma.LZMADecompressor, lambda zeros, last: zeros % 4 == 0),
    ".zst": _Format(_ZstdDecompressor, lambda zeros, last: False),
}


def is_archive(name: str) -> bool:
    return Path(name).suffix.lower() in (*FORMATS, ".zip")


def unpacked(stored: IO[bytes], name: str) -> IO[bytes]:
    """`stored` itself, unless its name is an archive's. Reading may raise any of `DAMAGE`."""
    packing = FORMATS.get(Path(name).suffix.lower())
    return as_file(_pieces(stored, packing)) if packing else stored


def as_file(pieces: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Joined(pieces))


def _pieces(stored: Any, packing: _Format) -> Iterator[bytes]:
    data = stored.read1(PIECE_BYTES)
    while data:
        stream = packing.decompressor()
        yield stream.decompress(data, PIECE_BYTES)
        while not stream.eof:
            data = b""
            if stream.needs_input and not (data := stored.read1(PIECE_BYTES)):
                raise EOFError("it ends inside a compressed stream")
            yield stream.decompress(data, PIECE_BYTES)
        zeros, data = _after_zeros(stream.unused_data, stored)
        if zeros and not packing.allows_padding(zeros, not data):
            raise EOFError("zero bytes stand where a compressed stream should start")


def _after_zeros(data: bytes, stored: Any) -> tuple[int, bytes]:
    """How many zero bytes come next, and the first bytes after them."""
    zeros = 0
    while not (rest := data.lstrip(b"\0")):
        zeros += len(data)
        if not (data := stored.read1(PIECE_BYTES)):
            break
    return zeros + len(data) - len(rest), rest


class _Joined(io.RawIOBase):
    """Pieces of any size, read as a file."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._held = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        held = self._held or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(held))
        buffer[:count], self._held = held[:count], held[count:]
        return count
