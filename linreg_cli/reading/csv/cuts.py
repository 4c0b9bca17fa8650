"""From a stretch of text to whole records with line numbers. This runs on the workers.

Each worker scans its stretch as if a record began there, which is nearly always so. It then waits
only to hear from the worker before it where that one left off.
"""

from typing import NamedTuple

from linreg_cli.reading.csv.records import LONGEST_RECORD, Cut, too_long, unclosed
from linreg_cli.reading.csv.scan import Scan
from linreg_cli.reading.csv.stretches import Stretch
from linreg_cli.reading.csv.text import TextFile, with_line_feeds
from linreg_cli.reading.relay import Relay


class _Place(NamedTuple):
    """Where the stretches so far left off."""

    line: int
    to_skip: int = 0  # bytes above the data
    unfinished: bytes = b""  # a record that goes on in the next stretch


class Cutter:
    """For one reading of a file, from its first row of data."""

    def __init__(self, file: TextFile, sep: str, data_line: int, data_offset: int) -> None:
        self._file, self._sep = file, sep
        self.relay = Relay(_Place(data_line, data_offset), most_bytes=2 * LONGEST_RECORD)

    def cut(self, stretch: Stretch) -> Cut | None:
        """The records that end in this stretch, if any do."""
        content = stretch.content
        text = with_line_feeds(self._file.read(content) if isinstance(content, range) else content)
        # The first stretch has the header, so a scan from its start would be wasted.
        found = self._whole_records(text, stretch.last) if stretch.turn else None

        place = self.relay.take(stretch.turn)
        if found is None or place.to_skip or place.unfinished:
            found = self._whole_records(place.unfinished + text[place.to_skip :], stretch.last)
        block, rest = found
        block.first_line, block.ended = place.line, text.endswith(b"\n")
        line = place.line + block.scan.line_feeds.total
        if len(rest) > (0 if stretch.last else LONGEST_RECORD):
            self._refuse(rest, line)
        self.relay.hand_on(stretch.turn, _Place(line, max(0, place.to_skip - len(text)), rest))
        return block if block.scan.data else None

    def _whole_records(self, data: bytes, last: bool) -> tuple[Cut, bytes]:
        """Those that end in `data`, and the unfinished one after them."""
        if last and not data.endswith(b"\n"):
            data += b"\n"
        scan = Scan(data, self._sep)
        length = int(scan.ends[-1]) + 1 if len(scan.ends) else 0
        if length < len(data):
            scan = Scan(data[:length], self._sep)
        return Cut(scan, last), data[length:]

    def _refuse(self, unfinished: bytes, line: int) -> None:
        opens, closes = Scan(unfinished, self._sep).spans
        if len(opens) > len(closes):
            raise unclosed(self._file.name, line + unfinished.count(b"\n", 0, opens[-1]))
        raise too_long(self._file.name, line)
