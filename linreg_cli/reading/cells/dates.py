"""Dates and timestamps, as days since 1970-01-01. A time without a zone is taken as UTC."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from linreg_cli.data.arrays import Array, Floats, Ints
from linreg_cli.errors import UsageError

MONTHS = "january february march april may june july august september october november december"
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"
FEWEST_DIGITS = 3  # as in 1 May 24
POSIX_FIRST_YEAR = 1969  # of the hundred that two digits can name
MARCH_2000 = 11_017  # its first day
MICROSECONDS_A_DAY = 86_400 * 10**6

_DAY, _NAME, _YEAR = (
    r"(?P<day>99?)(?:st|nd|rd|th|\.)?",
    r"(?P<name>[a-z]{3,9})\.?",
    r"(?P<year>9999|99)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:[ t,]+(?P<hour>99?):(?P<minute>99)(?::(?P<second>99)(?:[.,](?P<fraction>9{1,6})9*)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<east>[-+])(?P<zone>99):?(?P<zone_minute>99)?)?)?"
)
FORMS = [
    f" *{_WEEKDAY}{date}{_TIME} *"
    for date in (
        r"(?P<year>9999)([-/.])(?P<month>99?)\2(?P<day>99?)",
        r"(?P<year>9999)-(?P<month>99)",
        r"(?P<month>99?)[/.](?P<year>9999)",
        r"(?P<one>99?)([-/.]) ?(?P<two>99?)\2 ?(?P<year>9999)",
        r"(?P<one>99?)([/.])(?P<two>99?)\2(?P<year>99)",
        f"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        f"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        f"(?P<year>9999)[-/ ]{_NAME}[-/ ]{_DAY}",
        f"{_NAME}[- ](?P<year>9999)",
    )
]


@lru_cache(maxsize=4096)
def date_form(shape: str) -> re.Match[str] | None:
    """Most files have no cell with the digits for one, and so never compile the forms."""
    if shape.isascii() and (shape := shape.replace("0", "9").lower()).count("9") >= FEWEST_DIGITS:
        for form in FORMS:
            match = re.fullmatch(form, shape)
            if match and ("name" not in match.re.groupindex or _month(match["name"])):
                return match
    return None


def needs_order(form: re.Match[str]) -> bool:
    return "one" in form.re.groupindex


def has_short_year(form: re.Match[str]) -> bool:
    return len(form["year"]) == 2


def order_in(pattern: str | None) -> str | None:
    if not pattern or "%d" not in pattern or "%m" not in pattern or pattern.startswith("%Y"):
        return None
    if pattern.startswith("%y"):
        return YEAR_FIRST
    return DAY_FIRST if pattern.index("%d") < pattern.index("%m") else MONTH_FIRST


def part_of(matrix: Array, form: re.Match[str], name: str, default: int = 0) -> Ints:
    """One of the numbers in cells of one shape."""
    if not form.groupdict().get(name):
        return np.full(len(matrix), default)
    value = np.zeros(len(matrix), np.int64)
    for at in range(*form.span(name)):
        value = value * 10 + matrix[:, at] - ord("0")
    return value


def days_from_parts(parts: Iterable[Ints], order: str, short: bool = True) -> Floats:
    """NaN where there is no such date. A `short` year has two digits."""
    one, two, three = parts
    year, month, day = {
        DAY_FIRST: (three, two, one),
        MONTH_FIRST: (three, one, two),
        YEAR_FIRST: (one, two, three),
    }[order]
    if short:
        year = POSIX_FIRST_YEAR + (year - POSIX_FIRST_YEAR) % 100
    months = (year - 1970) * 12 + month - 1
    starts = np.stack([months, months + 1]).astype("datetime64[M]").astype("datetime64[D]")
    first, following = starts.astype(np.int64)
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first) & (year > 0)
    return np.where(valid, first + day - 1, np.nan)


def days_of(matrix: Array, form: re.Match[str], order: str | None) -> Floats:
    """For cells of one shape; NaN where there is no such date, or it needs an order."""
    found = {name: text for name, text in form.groupdict().items() if text}
    number, short = partial(part_of, matrix, form), has_short_year(form)
    if not needs_order(form):
        month = number("month", _month(found.get("name")))
        days = days_from_parts((number("year"), month, number("day", 1)), YEAR_FIRST, short)
    elif order and (short or order != YEAR_FIRST):
        days = days_from_parts(map(number, ("one", "two", "year")), order, short)
    else:
        return np.full(len(matrix), np.nan)
    hour, minute, second = number("hour"), number("minute"), number("second")
    valid = (hour <= (12 if "half" in found else 24)) & (minute < 60) & (second <= 60)
    if "half" in found:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    zone = (number("zone") * 60 + number("zone_minute")) * (-1 if found.get("east") == "-" else 1)
    seconds = ((days * 24 + hour) * 60 + minute - zone) * 60 + second
    fraction = number("fraction") * 10 ** (6 - len(found.get("fraction", "")))
    return np.where(valid, (seconds * 10**6 + fraction) / MICROSECONDS_A_DAY, np.nan)


def years_of(days: Floats) -> Ints:
    whole = np.floor(np.nan_to_num(days)).astype(np.int64)
    return whole.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970


def in_century(days: Floats, first_year: int | None) -> Floats:
    """Move dates that were read as 1969 to 2068 into the hundred years from `first_year`."""
    if first_year is None:
        return np.full(len(days), np.nan)
    if first_year == POSIX_FIRST_YEAR:
        return days
    century = np.where(days < MARCH_2000, 36_524, 36_525)  # 1900 had no leap day
    return np.where(years_of(days) >= first_year + 100, days - century, days)


def days_by_pattern(cells: Array, pattern: str) -> Floats:
    texts = pd.Series([cell.decode(errors="replace").strip() for cell in cells.tolist()])
    try:
        return days_since_1970(pd.to_datetime(texts, format=pattern, errors="coerce", utc=True))
    except (ValueError, re.error) as error:
        raise UsageError(f"--date-format {pattern!r} is not a strftime pattern: {error}") from None


def days_since_1970(times: pd.Series) -> Floats:
    moments = pd.to_datetime(times, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / MICROSECONDS_A_DAY)


def date_text(days: float) -> str:
    moment = np.datetime64(round(days * 86_400), "s")
    return str(moment).replace("T", " ").removesuffix(" 00:00:00")


def iso_level(days: float) -> str:
    """As the level of a Parquet file's date or timestamp is spelt."""
    moment = np.datetime64(round(days * MICROSECONDS_A_DAY), "us").item()
    return str(moment).removesuffix(" 00:00:00")


def _month(name: str | None) -> int:
    months = enumerate(MONTHS.split(), 1)
    return next((at for at, month in months if name in (month, month[:3], month[:4])), 0)
