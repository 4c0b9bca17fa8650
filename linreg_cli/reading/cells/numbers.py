"""Numbers as people write them: `1.250,65`, `($12.50)`, `-3 kg`, `12%`."""

import io
import re
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from linreg_cli.data.arrays import Array, Floats, Ints
from linreg_cli.reading.cells.shapes import LONGEST_VALUE
from linreg_cli.structs import struct

CURRENCY = r"[A-Z]{0,2}[$¢-¥₠-⃀฿]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|Rs\.?"
UNIT = r"(?:[a-z]+/)?(?:[ckm]?m|ft|in)9|(?:[^\W\d_]|[%‰°℃℉/²³·]){1,12}\.?"
NUMBER = re.compile(
    rf"""\s*+ (?P<sign>[-+−–(])? \s*+ (?P<before>{CURRENCY})? \s*+ (?P<inner_sign>[-+−–(])? \s*+
    (?P<body>[.,]?[09](?:[09.,'’ \u00a0\u202f\u2009]*[09])?\.?) (?P<exponent>[eE][-+−]?[09]+)?
    (?!(?:st|nd|rd|th|[eE])\b) \s*+ (?P<close>\))? \s*+
    (?P<after>{CURRENCY}|{UNIT})? \s*+ (?P<outer_close>\))? \s*+""",
    re.VERBOSE,
)
BODY = {
    decimal: re.compile(
        rf"(?:[09]*|(?P<grouped>9{{1,3}}(?P<mark>[{other}'’ \u00a0\u202f\u2009])[09]{{3}}"
        rf"(?:(?P=mark)[09]{{3}})*|99?(?:{other}[09]9)+{other}[09]99))(?:[{decimal}][09]*)?"
    )
    for decimal, other in ((".", ","), (",", r"\."))
}
DROP, COPY = 0, 1  # in a template; any other byte stands for itself


@struct
class Numeral:
    """What one shape says."""

    shape: str
    decimals: frozenset[str]  # the decimal marks under which it is well formed
    negative: bool
    digits: tuple[int, int]  # the span from its first digit to the end of its exponent
    unit_span: tuple[int, int]

    @cached_property
    def marks(self) -> str:
        return re.sub("[^.,]", "", self.shape[slice(*self.digits)])

    @property
    def ambiguous(self) -> bool:
        return len(self.decimals) == 2 and bool(self.marks)

    @property
    def settles(self) -> bool:
        """Whether only one decimal mark can explain it."""
        return len(self.decimals) == 1

    @cached_property
    def plain(self) -> bool:
        """Whether pandas reads it as it stands, given the decimal mark."""
        return re.fullmatch(r" *[-+]?[09]*[.,]?[09]*([eE][-+]?[09]+)? *", self.shape) is not None

    @property
    def signed(self) -> bool:
        return self.negative or "+" in self.shape[: self.digits[0]]

    def unit(self, cell: str) -> str:
        return cell[slice(*self.unit_span)]

    def template(self, decimal: str, width: int) -> bytes:
        """For a sign and then each byte of such a cell: what a plain number has there."""
        body = bytearray()
        for at, character in enumerate(self.shape):
            action = DROP
            if self.digits[0] <= at < self.digits[1]:
                action = COPY if character in "09eE+-" else DROP
                action = {decimal: ord("."), "−": ord("-")}.get(character, action)
            body += bytes([action]).ljust(len(character.encode()), bytes([DROP]))
        return (b"-" if self.negative else b"+") + bytes(body).ljust(width, bytes([DROP]))


def is_currency(unit: str) -> bool:
    return re.fullmatch(CURRENCY, unit) is not None


@lru_cache(maxsize=4096)
def numeral(shape: str) -> Numeral | None:
    match = NUMBER.fullmatch(shape) if len(shape) < LONGEST_VALUE else None
    if match is None or (match["sign"] and match["inner_sign"]):
        return None
    sign = match["sign"] or match["inner_sign"]
    if bool(match["close"]) + bool(match["outer_close"]) != (sign == "("):
        return None
    if match["before"] and match["after"]:
        return None
    forms = {decimal: pattern.fullmatch(match["body"]) for decimal, pattern in BODY.items()}
    decimals = {
        d for d, form in forms.items() if form and not (form["grouped"] and match["exponent"])
    }
    digits = match.start("body"), max(match.end("body"), match.end("exponent"))
    unit = max(match.span("before"), match.span("after"), (0, 0))
    negative = sign not in (None, "+")
    return (
        Numeral(shape, frozenset(decimals), negative=negative, digits=digits, unit_span=unit)
        if decimals
        else None
    )


def values_of(
    matrix: Array, codes: Ints, numerals: list[Numeral | None], decimal: str, percent: bool
) -> Floats:
    """Rewrite the cells as plain numbers, and let pandas round them. NaN where there is none."""
    width = matrix.shape[1]
    templates = np.zeros((len(numerals), width + 5), np.uint8)
    scale_after = np.zeros(len(numerals), bool)
    for code, each in enumerate(numerals):
        text = b"NA"
        if each is not None:
            text = each.template(decimal, width)
            scale_after[code] = percent and "e" in each.shape.lower()
            text += b"e-2" if percent and not scale_after[code] else b""  # rounds once, not twice
        templates[code, : len(text)] = np.frombuffer(text, np.uint8)
    templates[:, -1] = ord("\n")
    plain = templates.take(codes, axis=0)
    cells = plain[:, 1 : width + 1]
    cells += (cells == COPY) * (matrix - np.uint8(COPY))  # a masked copy, but ten times as fast
    text = plain.tobytes().translate(None, bytes([DROP]))
    values = pd.read_csv(io.BytesIO(text), header=None, dtype=float, low_memory=False)[0].to_numpy()
    return np.where(scale_after[codes], values / 100, values)
