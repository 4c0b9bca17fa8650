"""The spellings of a missing value, and of a zero that is not written in digits."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.reading.cells.numbers import CURRENCY

COMMON = ("", "NA", "NaN", "nan", "N/A", "n/a", "NULL", "null", "?", ".", "#N/A")
DASH = re.compile(r"\s*(?:[-–—−]|--)\s*")
ACCOUNTING_ZERO = re.compile(
    rf"\s*(?:{CURRENCY}){DASH.pattern}|{DASH.pattern}(?:{CURRENCY})\s*"  # `$ -` and `- €`
)
SPREADSHEET_ERRORS = "N/A|NA|DIV/0!|VALUE!|REF!|NAME\\?|NUM!|NULL!|SPILL!|CALC!|NV|WERT!|#+"
IN_NUMBERS = re.compile(
    rf"|na|n/a|n\.a\.|<na>|-?nan|nat|null|none|\\n|\?|\.\.?|[-–—−]|--|\*+|#(?:{SPREADSHEET_ERRORS})"
    r"|err:\d{3}",
    re.IGNORECASE,
)


class Gaps:
    """The built-in spellings, and the user's tokens, which match by text and by value."""

    def __init__(self, tokens: Sequence[str] = (), zeros: Sequence[str] = ()) -> None:
        self.zeros = {token.strip() for token in zeros}
        self.tokens = {token.strip() for token in tokens}
        self._folded = {token.casefold() for token in self.tokens | self.zeros}
        self.values, self.words = [], set(self.tokens)
        for token in self.tokens:
            if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", token):
                continue  # 1,000 has two values, so it matches only as typed
            with suppress(ValueError):
                self.values.append(float(token.replace(",", ".").replace("−", "-")))
                self.words.remove(token)

    def is_zero(self, cell: str) -> bool:
        return cell.strip() in self.zeros or ACCOUNTING_ZERO.fullmatch(cell) is not None

    def in_numbers(self, cell: str) -> bool:
        """Whether it may stand among numbers in place of one. Ask `is_zero` first."""
        cell = cell.strip()
        return IN_NUMBERS.fullmatch(cell) is not None or cell.casefold() in self._folded

    def without_codes(self, values: Floats) -> Floats:
        """With NaN for the numbers that stand for gaps."""
        return np.where(np.isin(values, self.values), np.nan, values) if self.values else values


def may_be_a_code(levels: Iterable[str]) -> bool:
    """Whether NA could be one of these levels, as it is among EU and APAC."""
    others = [level for level in levels if level != "NA"]
    short = sum(re.fullmatch("[A-Z]{2}", level) is not None for level in others)
    all_codes = all(re.fullmatch("[A-Z]{2,5}", level) for level in others)
    return short > 0 and (all_codes or 2 * short >= len(others))
