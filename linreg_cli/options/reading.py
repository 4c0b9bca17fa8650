"""How a file is read."""

import codecs
import re
import reprlib
from collections.abc import Sequence
from typing import Literal

from linreg_cli.errors import UsageError
from linreg_cli.options.group import Group, option, require
from linreg_cli.structs import struct

SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}
SEPARATOR_NAMES |= {"space": " ", "spaces": " "}
LINE_LIST = "lines from 1 up, such as 2,9,120-135,400-"
TO_THE_END = 2**62


@struct
class Reading(Group):
    sep: str | None = option(None, "The separator: one character, 'tab' or 'space'.", "CHAR")
    decimal: Literal[".", ","] | None = option(None, "The decimal mark: '.' or ','.", "MARK")
    encoding: str = option("utf-8", "The text's encoding, such as cp1252 or utf-16.", "NAME")
    sheet: str | None = option(
        None, "A workbook's sheet. The default is the first with a value.", "NAME"
    )
    skip_rows: int | None = option(None, "The number of lines above the header.", "N")
    skip_footer: int | None = option(
        None, "The number of closing rows (totals, notes) to leave out; 0 keeps all.", "N"
    )
    drop_lines: Sequence[str] = option(
        (), "Leave out these lines, such as 2,9,120-135,400-.", "LIST"
    )
    keep_totals: bool = option(False, "Fit rows that look like totals or means of the others.")
    no_header: bool = option(False, "There is no header: the columns are c1, c2, ...")
    units_row: Literal["yes", "no"] | None = option(
        None, "Whether the row below the header holds units.", "yes|no"
    )
    row_names: Literal["yes", "no"] | None = option(
        None, "Whether each row starts with a name that the header lacks.", "yes|no"
    )
    na: Sequence[str] = option((), "A text or number that marks a gap. Repeats.", "TOKEN")
    zero: Sequence[str] = option(
        (), "A text that means 0 in a column of numbers. Repeats.", "TOKEN"
    )
    keep_na: bool = option(False, "In a text column, NA is a level and not a gap.")
    keep_percent: bool = option(False, "Read 12% as 12 and not as 0.12.")
    merge_levels: bool = option(False, "Ignore letter case and a closing full stop in levels.")
    keep_levels: bool = option(False, "Keep every spelling of a level apart.")
    missing: Literal["drop", "error"] = option(
        "drop", "What to do with a row that has a gap in a used column.", "drop|error"
    )
    date_format: str | None = option(None, "How dates are written, such as %d/%m/%Y.", "FORMAT")

    def _check(self) -> None:
        self._at_least(0, "skip_rows", "skip_footer")
        for first, last in self.dropped_lines:
            require(1 <= first <= last, "drop_lines", ",".join(self.drop_lines), LINE_LIST)
        if self.merge_levels and self.keep_levels:
            raise UsageError("Choose one of --merge-levels and --keep-levels.")
        if self.sep is not None:
            sep = SEPARATOR_NAMES.get(self.sep.lower(), self.sep)
            usable = len(sep) == 1 and sep.isascii() and not sep.isalnum() and sep not in '"\r\n\0'
            require(usable, "sep", self.sep, "one ASCII sign, 'tab' or 'space'")
            self._set("sep", sep)
        try:
            "".encode(self.encoding)
        except (LookupError, UnicodeError):
            require(False, "encoding", self.encoding, "a text encoding such as cp1252 or utf-16")
        self._set("encoding", codecs.lookup(self.encoding).name)
        for token in self.zero:
            require(token not in self.na, "zero", token, "a text that --na does not name")
        pattern = self.date_format
        require(pattern is None or "%" in pattern, "date_format", pattern, "like %d/%m/%Y")

    @property
    def dropped_lines(self) -> list[tuple[int, int]]:
        """The first and last line of each range, in order."""
        ranges = []
        for piece in (piece for each in self.drop_lines for piece in each.split(",")):
            match = re.fullmatch(r" *([0-9]{1,18}) *(?:(-) *([0-9]{0,18}) *)?", piece)
            if match is None:
                raise UsageError(f"--drop-lines must be {LINE_LIST}, not {reprlib.repr(piece)}.")
            first, is_range, last = match.groups()
            ranges.append((int(first), int(last or TO_THE_END) if is_range else int(first)))
        return sorted(ranges)
