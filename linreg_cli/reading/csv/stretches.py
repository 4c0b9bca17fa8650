"""Divide a file's text among the workers. Of a plain file, only a little at each edge is read."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from linreg_cli.reading.csv.records import LONGEST_RECORD

FOOT_BYTES = 64 << 10  # the last stretch has at least this much, so that it holds the whole foot


class Stretch(NamedTuple):
    """Some of the text, with its line ends as they were saved."""

    turn: int
    content: bytes | range  # or where it lies in the file, for its worker to read
    last: bool = False


class Text(Protocol):
    """A file or a stream, as far as `stretches` needs it. Positions count bytes."""

    def reach(self, end: int) -> int:
        """Read ahead to `end`. Returns that, or its length if it is shorter."""

    def look(self, start: int, end: int) -> bytes: ...

    def take(self, start: int, end: int) -> bytes | range:
        """A stretch's content. Nothing before `end` will be looked at again."""


class Streamed:
    """A text that can only be read in order."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._end = chunks, 0
        self._held: dict[int, bytes] = {}  # by position; one growing buffer would fragment memory

    def reach(self, end: int) -> int:
        while self._end < end and (chunk := next(self._chunks, None)) is not None:
            self._held[self._end] = chunk
            self._end += len(chunk)
        return min(end, self._end)

    def look(self, start: int, end: int) -> bytes:
        return b"".join(
            memoryview(chunk)[max(0, start - at) : end - at]
            for at, chunk in self._held.items()
            if at < end
        )

    def take(self, start: int, end: int) -> bytes:
        taken = self.look(start, end)
        self._held = {at: chunk for at, chunk in self._held.items() if at + len(chunk) > end}
        return taken


def stretches(
    text: Text, size_from: Callable[[int], int], sep: str, footer: int = 0
) -> Iterator[Stretch]:
    """Each has about the size that `size_from` gives for its position.

    The edges depend on the bytes alone, not on where they come from. The last stretch has to wait
    for all the others, so it is kept short, unless it is the only one.
    It has at least `footer` bytes.
    """
    blank = b' \t\r\n"' + sep.encode()
    turn = start = end = 0
    goes_on = True
    while goes_on:
        size = size_from(end)
        wanted, foot = end + size, max(FOOT_BYTES, size // 16, footer)
        end = text.reach(wanted)
        goes_on = end == wanted
        if goes_on or turn:
            edge = _line_end(text, start, _content_end(text, start, end, blank) - foot)
            if edge > start:
                yield Stretch(turn, text.take(start, edge))
                turn, start = turn + 1, edge
    yield Stretch(turn, text.take(start, end), last=True)


def _content_end(text: Text, start: int, end: int, blank: bytes) -> int:
    """Where the blank bytes before `end` begin. Empty rows may follow the foot by the million."""
    near = max(start, end - 256)
    if (tail := text.look(near, end).rstrip(blank)) or end - start >= LONGEST_RECORD:
        return near + len(tail)
    return start + len(text.look(start, end).rstrip(blank))


def _line_end(text: Text, start: int, end: int) -> int:
    """Just after the last line feed before `end`; if none is near, anywhere but inside a CRLF."""
    near = max(start, end - FOOT_BYTES)
    tail = text.look(near, max(near, end))
    return near + (tail.rfind(b"\n") + 1 or len(tail.rstrip(b"\r")))
