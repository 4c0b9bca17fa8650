"""--drop-lines: leaving lines out, and naming the ones to leave out."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from linreg_cli.data.arrays import Flags, Ints
from linreg_cli.options import TO_THE_END
from linreg_cli.structs import struct

LineRange = tuple[int, int]  # its first and its last line


@struct
class DroppedLines:
    ranges: Sequence[LineRange]
    may_add: bool  # --drop-lines takes one file only

    def has(self, lines: Ints) -> Flags:
        bounds = [bound for first, last in _merged(self.ranges) for bound in (first, last + 1)]
        return np.searchsorted(bounds, lines, "right") % 2 == 1

    def advice(self, more: Iterable[LineRange]) -> str:
        """How to leave these out too. The flag works in place of an earlier one, or beside it."""
        if self.may_add:
            return f"add {drop_flag([*self.ranges, *more])}"
        return f"delete the file's lines {_as_typed(more)}"


def emptied(chunks: Iterable[bytes], dropped: Sequence[LineRange]) -> Iterator[bytes]:
    """A dropped line keeps its line feed, so that the others keep their numbers."""
    ahead, line = deque(_merged(dropped)), 1  # the line that the next chunk starts in
    for chunk in chunks:
        last_line = line + chunk.count(b"\n") if ahead else line
        if ahead and ahead[0][0] <= last_line:
            lines = chunk.split(b"\n")
            while ahead and ahead[0][0] <= last_line:
                first, last = max(ahead[0][0], line), min(ahead[0][1], last_line)
                lines[first - line : last - line + 1] = [b""] * (last - first + 1)
                if ahead[0][1] >= last_line:
                    break  # it may go on in the next chunk
                ahead.popleft()
            chunk = b"\n".join(lines)
        line = last_line
        yield chunk


def drop_flag(ranges: Iterable[LineRange]) -> str:
    return f"--drop-lines {_as_typed(ranges)}"


def _as_typed(ranges: Iterable[LineRange]) -> str:
    return ",".join(
        str(first) if first == last else f"{first}-{'' if last == TO_THE_END else last}"
        for first, last in _merged(ranges)
    )


def _merged(ranges: Iterable[LineRange]) -> list[LineRange]:
    merged: list[LineRange] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged
