"""--drop-lines: leaving lines out, and naming the ones to leave out."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from linreg_cli.options import TO_THE_END

LineRange = tuple[int, int]  # its first and its last line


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
    pieces = (
        str(first) if first == last else f"{first}-{'' if last == TO_THE_END else last}"
        for first, last in _merged(ranges)
    )
    return f"--drop-lines {','.join(pieces)}"


def _merged(ranges: Iterable[LineRange]) -> list[LineRange]:
    merged: list[LineRange] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged
