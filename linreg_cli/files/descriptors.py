"""Files that are already open: their names, and using them without losing a byte."""

import errno
import io
import os
import re
import select
import sys
from typing import Any

STANDARD_INPUT, STANDARD_OUTPUT = 0, 1
ON_WINDOWS = sys.platform == "win32"
MOST_LINKS = 40  # as many as Linux follows
DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")


class Descriptor(io.FileIO):
    """It waits where a non-blocking pipe is not ready, which Python takes for done, or the end."""

    def __init__(self, number: int, mode: str) -> None:
        super().__init__(number, mode, closefd=False)

    def readinto(self, buffer: Any) -> int:
        while (count := super().readinto(buffer)) is None:
            select.select([self], [], [])
        return count

    def write(self, content: Any) -> int:
        try:
            while (count := super().write(content)) is None:
                select.select([], [self], [])
        except OSError as error:
            if ON_WINDOWS and error.errno == errno.EINVAL:  # its word for a closed pipe
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise
        return count


def writer(number: int) -> io.BufferedWriter:
    """The buffer goes on after a short write."""
    return io.BufferedWriter(Descriptor(number, "wb"))


def named_descriptor(path: str) -> int | str | None:
    """Where a path leads to an open file: its number if it is ours, else its name in /proc."""
    if path == "-":
        return STANDARD_OUTPUT
    for _ in range(MOST_LINKS):  # one at a time: the last link leads on to the file itself
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
        if match := DESCRIPTOR.fullmatch(path):
            is_ours = match["process"] in (None, os.path.basename(os.path.realpath("/proc/self")))
            return int(match["number"]) if is_ours else path
        if not os.path.islink(path):
            break
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return None
