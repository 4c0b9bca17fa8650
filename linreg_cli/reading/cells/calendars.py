"""What a whole column shows of dates such as 24/07/29: which part is the year, and its century."""

from collections.abc import Collection

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.reading.cells.dates import (
    DAY_FIRST,
    MONTH_FIRST,
    POSIX_FIRST_YEAR,
    YEAR_FIRST,
    days_from_parts,
)

YEAR_LAST = "year last"
A_QUARTER, A_YEAR = 92, 366  # days
LONG_PAST = 40  # a run of years that starts at 40 or later starts in the 1900s
SORTED_ON_PURPOSE = 8  # so many dates are not in order by chance


def place_of_year(parts: Ints) -> str | None:
    """YEAR_FIRST, YEAR_LAST or None, from a column's distinct dates (date, 3) in row order."""
    first = days_from_parts(parts.T, YEAR_FIRST)
    readings = [days_from_parts(parts.T, order) for order in (DAY_FIRST, MONTH_FIRST)]
    most = max(np.isfinite(days).sum() for days in readings)
    # A few impossible dates are slips, to be refused, and prove nothing.
    if np.isfinite(first).sum() <= 0.75 * most:
        return YEAR_LAST
    if most <= 0.5 * np.isfinite(first).sum():
        return YEAR_FIRST
    lasts = [days[np.isfinite(days)] for days in readings if np.isfinite(days).sum() == most]
    first = first[np.isfinite(first)]
    last_in_order = any(map(_in_order, lasts))
    if _in_order(first) and not last_in_order:
        step = np.median(np.abs(np.diff(first))) if len(first) > 1 else A_YEAR
        if step <= A_YEAR:
            return YEAR_FIRST if step <= A_QUARTER else None
    if _are_a_year_apart(first) and (_are_month_ends(first) or _are_month_ends(first - 1)):
        return None  # 21/12/31 and 22/12/31 may close two years, as 21/04/01 may open one
    is_closer = 1.2 * min(map(np.ptp, lasts)) < np.ptp(first)
    is_sorted = last_in_order and not _in_order(first) and most >= SORTED_ON_PURPOSE
    return YEAR_LAST if is_closer or is_sorted or _are_month_ends(lasts[0]) else None


def _in_order(days: Floats) -> bool:
    steps = np.diff(days)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _are_a_year_apart(days: Floats) -> bool:
    return len(days) > 1 and bool(np.isin(np.diff(np.sort(days)), (365, 366)).all())


def _are_month_ends(days: Floats) -> bool:
    """31/12/19, 31/12/20 and 31/12/21 close three years, and are not three days of 2031."""
    following = (days.astype(np.int64) + 1).astype("datetime64[D]")
    return bool((following == following.astype("datetime64[M]")).all())


def first_year(years: Collection[int]) -> int | None:
    """The start of the hundred years that hold these two-digit years closest together.

    None if they leave no stretch free, so that nothing shows where the century turns.
    """
    if not any(LONG_PAST <= year < POSIX_FIRST_YEAR % 100 for year in years):
        return POSIX_FIRST_YEAR
    ordered = np.sort([year + 100 if year < POSIX_FIRST_YEAR % 100 else year for year in years])
    stretches = np.diff(ordered, prepend=ordered[-1] - 100)  # free years before each
    at = int(stretches.argmax())
    if stretches[at] <= 2:
        return None
    if ordered[at] < 100 or (at == 0 and ordered[0] < 100 + LONG_PAST):
        return POSIX_FIRST_YEAR
    return 1800 + int(ordered[at]) - (int(stretches[at]) - 1) // 2
