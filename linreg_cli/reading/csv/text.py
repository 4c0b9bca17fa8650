"""A path, archive or pipe as UTF-8 text."""

import codecs
import io
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np

from linreg_cli.errors import DataError
from linreg_cli.reading.csv.archives import DAMAGE, is_archive, unpacked
from linreg_cli.reading.csv.lines import LineRange, emptied
from linreg_cli.reading.csv.stamp import Stamp
from linreg_cli.reading.csv.stretches import Streamed, Text
from linreg_cli.reading.foreign import refuse_foreign
from linreg_cli.wording import printable

CHUNK_BYTES = 1 << 20


def undecodable(name: str, line: int, encoding: str) -> DataError:
    return DataError(
        f"{name}, line {line}: these bytes are not {encoding} text. Name the file's encoding, "
        "such as --encoding cp1252 or --encoding utf-16"
    )


def require_text(data: bytes, name: str, first_line: int) -> None:
    """A crash leaves NUL bytes in place of lost text, and parsers end a cell at the first."""
    if np.frombuffer(data, np.int8).min(initial=1) > 0:  # plain ASCII
        return
    if (at := data.find(b"\0")) >= 0:
        line = first_line + data.count(b"\n", 0, at)
        raise DataError(
            f"{name}, line {line}: this line holds NUL bytes, so the file is damaged or is not "
            "text. Copy or export it again, or delete the line."
        )
    try:
        data.decode()
    except UnicodeDecodeError as error:
        raise undecodable(name, first_line + data.count(b"\n", 0, error.start), "UTF-8") from None


@contextmanager
def temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"Cannot write a temporary file: {error.strerror}. Free some space on the disk of "
            f"{tempfile.tempdir or 'the temporary folder'}, or point TMPDIR at a larger one."
        ) from None


class TextFile:
    """It can be read many times: a pipe remembers what was only looked at."""

    def __init__(
        self,
        path: str,
        encoding: str,
        content: bytes | None = None,
        dropped: Sequence[LineRange] = (),
    ) -> None:
        self.name = "standard input" if path == "-" else printable(path)
        self.encoding, self._content, self._dropped = encoding, content, dropped
        self.is_file = content is None and path != "-" and os.path.isfile(path)
        # A worker has another working folder, and another /dev/stdin.
        self.path = os.path.realpath(path) if self.is_file else path
        self._stamp = Stamp.of(path) if self.is_file else None
        self.size = self._stamp.size if self._stamp else len(content) if content else None
        self.bytes_read, self._given_path = 0, path
        self.notes: list[str] = []  # known once it has been opened
        self._pipe: tuple[IO[bytes], IO[bytes], IO[bytes]] | None = None
        self._open_files: ExitStack | None = None

    def close(self) -> None:
        if self._open_files:
            self._open_files.close()

    def chunks(self, only_looking: bool = False) -> Iterator[bytes]:
        """In order, with every line ending in a line feed."""
        chunks = _chunks_with_line_feeds(self._text_chunks(only_looking))
        return emptied(chunks, self._dropped) if self._dropped else chunks

    def text(self, only_looking: bool = False) -> Text:
        """To divide among workers, who turn its CRLF or CR into line feeds."""
        if self._dropped:
            return Streamed(self.chunks(only_looking))
        if self._stamp and self.size and self.encoding == "utf-8" and not is_archive(self.name):
            return _Stored(self, self.size, only_looking)
        return Streamed(self._text_chunks(only_looking))

    def read(self, part: range) -> bytes:
        """Of a plain file."""
        with self._reading(), open(self.path, "rb") as file:
            file.seek(part.start)
            return self._read_unchanged(file, len(part))

    def _text_chunks(self, only_looking: bool) -> Iterator[bytes]:
        chunks = self._as_utf8(self._raw_chunks(only_looking))
        if first := next(chunks, b""):
            self._refuse_other_formats(first)
            yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks

    def _refuse_other_formats(self, start: bytes) -> None:
        is_plain_file = self.is_file and not is_archive(self.name)
        refuse_foreign(start, self.name, self._given_path if is_plain_file else None)
        first = start[:64]  # wide encodings scatter their NUL bytes; damage leaves runs
        is_wide = first.count(b"\0") > len(first) // 4 and bytes(8) not in first
        if is_wide or first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise undecodable(self.name, 1, self.encoding)

    def _as_utf8(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        if self.encoding == "utf-8":
            yield from chunks
            return
        line = 1
        try:
            for text in codecs.iterdecode(chunks, self.encoding):
                line += text.count("\n")
                yield text.encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            raise undecodable(self.name, line, self.encoding) from None

    def _raw_chunks(self, only_looking: bool) -> Iterator[bytes]:
        with self._reading(), ExitStack() as files:
            if self.is_file or self._content is not None:
                raw, stream = self._open(files)
                while chunk := self._read_unchanged(stream, CHUNK_BYTES):
                    self.bytes_read = 0 if only_looking else raw.tell()
                    yield chunk
            else:
                yield from self._pipe_chunks(only_looking)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            if isinstance(error, OSError) and error.strerror:
                raise DataError(f"Cannot read {self.name}: {error.strerror}.") from None
            raise DataError(
                f"{self.name} is cut off or damaged ({error}). Copy or compress it again."
            ) from None

    def _read_unchanged(self, stream: IO[bytes], size: int) -> bytes:
        try:
            return stream.read(size)
        finally:  # a change is also the better reason for what looks like damage
            if self._stamp:
                self._stamp.require_unchanged(self.path, self.name)

    def _pipe_chunks(self, only_looking: bool) -> Iterator[bytes]:
        if self._pipe is None:
            self._open_files = files = ExitStack()
            seen = files.enter_context(tempfile.SpooledTemporaryFile(4 * CHUNK_BYTES))  # noqa: SIM115
            self._pipe = *self._open(files), seen
        _, stream, remembered = self._pipe
        remembered.seek(0)
        yield from iter(lambda: remembered.read(CHUNK_BYTES), b"")
        while chunk := _fill_chunk(stream):
            self.bytes_read += len(chunk)
            if only_looking:
                with temporary_space():
                    remembered.write(chunk)
                    remembered.flush()
            yield chunk

    def _open(self, files: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
        """The stream as stored, and the same unpacked."""
        raw: IO[bytes]
        if self._content is not None:
            raw = io.BytesIO(self._content)
            return raw, raw
        if self.path == "-":
            raw = sys.stdin.buffer if sys.stdin else io.BytesIO()
        else:
            raw = files.enter_context(open(self.path, "rb"))  # noqa: SIM115
        if self.name.lower().endswith(".zip"):
            from linreg_cli.reading.csv.zipped import only_table  # zipfile is slow to load

            table, member, self.notes = only_table(raw, self._given_path)
            return raw, unpacked(files.enter_context(table), member)
        return raw, unpacked(raw, self.name)


class _Stored:
    """A plain file's text, which each worker can read for itself."""

    def __init__(self, file: TextFile, size: int, only_looking: bool) -> None:
        self._file, self._only_looking = file, only_looking
        self._mark = len(codecs.BOM_UTF8) if file.read(range(3)) == codecs.BOM_UTF8 else 0
        self._length = size - self._mark

    def reach(self, end: int) -> int:
        end = min(end, self._length)
        self._file.bytes_read = 0 if self._only_looking else self._mark + end
        return end

    def look(self, start: int, end: int) -> bytes:
        return self._file.read(self.take(start, end))

    def take(self, start: int, end: int) -> range:
        return range(self._mark + start, self._mark + end)


def _fill_chunk(pipe: Any) -> bytes:
    """Piece by piece: one long read would not heed Ctrl-C until the writer sent more."""
    pieces, wanted = [], CHUNK_BYTES
    while wanted and (piece := pipe.read1(wanted)):
        pieces.append(piece)
        wanted -= len(piece)
    return b"".join(pieces)


def _chunks_with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        chunk = held + chunk
        held = b"\r" if chunk.endswith(b"\r") else b""  # its line feed may come next
        yield with_line_feeds(chunk.removesuffix(held))
    if held:
        yield b"\n"


def with_line_feeds(chunk: bytes) -> bytes:
    if b"\r" not in chunk:
        return chunk
    text = np.frombuffer(chunk, np.uint8)
    if text[-1] == 13 or ((text[:-1] == 13) & (text[1:] != 10)).any():
        return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return chunk.replace(b"\r", b"")  # the same, several times faster
