"""The spellings of a missing value."""

import re
from collections.abc import Sequence
from contextlib import suppress

COMMON = ("", "NA", "NaN", "nan", "N/A", "n/a", "NULL", "null", "?", ".", "-", "#N/A")
SPREADSHEET_ERRORS = "N/A|NA|DIV/0!|VALUE!|REF!|NAME\\?|NUM!|NULL!|SPILL!|CALC!|NV|WERT!|#+"
IN_NUMBERS = re.compile(
    rf"|na|n/a|n\.a\.|<na>|-?nan|nat|null|none|\\n|\?|\.\.?|[-–—]|--|\*+|#(?:{SPREADSHEET_ERRORS})"
    r"|err:\d{3}",
    re.IGNORECASE,
)


class Gaps:
    """The built-in spellings, and the user's tokens, which match by text and by value."""

    def __init__(self, tokens: Sequence[str] = ()) -> None:
        self.tokens = {token.strip() for token in tokens}
        self._folded = {token.casefold() for token in self.tokens}
        self.values, self.words = [], set(self.tokens)
        for token in self.tokens:
            if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", token):
                continue  # 1,000 has two values, so it matches only as typed
            with suppress(ValueError):
                self.values.append(float(token.replace(",", ".").replace("−", "-")))
                self.words.remove(token)

    def in_numbers(self, cell: str) -> bool:
        cell = cell.strip()
        return IN_NUMBERS.fullmatch(cell) is not None or cell.casefold() in self._folded
