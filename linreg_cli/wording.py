"""The small pieces that messages and tables are made of."""

import difflib
import math
import re
import shlex
from collections.abc import Iterable, Sequence

# Control codes, and the invisible marks that hide in, reorder or break a line of text.
UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\ufffe\uffff]"
)
ENDS_IN_A_VALUE = re.compile(r"--[a-z-]+ ('.*'|\S+)$")


def printable(text: str) -> str:
    """Users' text with its control codes spelt out, so that none of them acts."""
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def quoted(text: str) -> str:
    return f"'{printable(text if len(text) <= 80 else text[:77] + '...')}'"


def typed(flag: str, value: str) -> str:
    """An option as it would be typed in a shell.

    People copy it up to the next space, so no punctuation may touch the value: go on with words,
    or close with `sentence`.
    """
    return f"{flag} {shlex.quote(value)}"


def sentence(text: str) -> str:
    """With a full stop, unless it ends in an option's value."""
    return text if ENDS_IN_A_VALUE.search(text) else f"{text}."


def quote_name(name: str) -> str:
    """A column's name as it must stand inside a larger term."""
    return f"`{name}`" if re.search(r"[(),:*^+]", name) else name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 8, last: str = "and") -> str:
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return f" {last} ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def nearest(name: str, candidates: Iterable[str]) -> str:
    """A sentence that offers the closest spellings, or nothing."""
    folded = {candidate.casefold(): candidate for candidate in candidates}
    close = [quoted(folded[match]) for match in difflib.get_close_matches(name.casefold(), folded)]
    return f" Did you mean {listed(close, last='or')}?" if close else ""


def number(value: float | None, digits: int = 6) -> str:
    """`digits` significant digits, with an exponent only for the very large and the very small."""
    if value is None or not math.isfinite(value):
        return "undefined"
    if 10**digits - 1 <= abs(value) < 1e12:
        return f"{value:.0f}"
    return f"{value + 0:.{digits}g}"


def p_value(p: float) -> str:
    return "p < 1e-300" if p < 1e-300 else f"p = {p:.2g}"


def manner_of_descent(momentum: float, batch_size: int | None, shuffled: bool) -> str:
    """What follows the rate, if the steps were not plain ones."""
    text = f", momentum {number(momentum)}" if momentum else ""
    if batch_size and shuffled:
        text += f", shuffled batches of {batch_size:,}"
    elif batch_size:
        text += f", batches of {batch_size:,} in file order"
    return text
