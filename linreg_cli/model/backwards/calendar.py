"""The first date on which a model with steps, such as a weekly pattern, reaches the target.

The dates are tried in order from the fitted data's first. The interval runs from the first date on
which its near end reaches the target to the first on which its far end does.
"""

from functools import partial

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.model.backwards.inversion import Inversion, MissAndMargin, Solutions
from linreg_cli.model.backwards.roots import Curve, scan

STEPS_AT_ONCE = 1_000
STEPS_AHEAD = 90_000  # past the fitted range: over 200 years of days, or 10 of hours
DAYS_A_WEEK, HOURS_A_DAY = 7, 24


def first_dates(inversion: Inversion, is_hourly: bool) -> Solutions:
    rows, steps_a_day = inversion.rows, HOURS_A_DAY if is_hourly else 1
    start = inversion.miss(inversion.low, rows)
    towards = np.where(start > 0, -1, 1)  # whether the prediction has to fall or rise
    first = partial(_first_not_negative, inversion, steps_a_day)

    def past(x: Floats, at: Ints) -> Floats:
        return towards[at] * inversion.miss(x, at)

    def end_past(both: MissAndMargin, side: int, x: Floats, at: Ints) -> Floats:
        miss, margin = both(x, at)
        return towards[at] * miss + side * margin

    found = Solutions.none(len(rows))
    found.solution, found.is_unseen = first(past, rows[np.isfinite(start)])
    if both := inversion.miss_and_margin:
        solved = rows[np.isfinite(found.solution)]
        found.bounds = np.array(
            [first(partial(end_past, both, side), solved)[0] for side in (1, -1)]
        )
    return found


def _first_not_negative(
    inversion: Inversion, steps_a_day: int, curve: Curve, pending: Ints
) -> tuple[Floats, Flags]:
    """Each pending row's date; and whether a whole week with no prediction came first.

    Shorter gaps, such as the weekends of working days' data, are passed over.
    """
    dates, is_unseen = np.full(len(inversion.low), np.nan), np.zeros(len(inversion.low), bool)
    week = DAYS_A_WEEK * steps_a_day
    step = np.ceil(np.round(inversion.low * steps_a_day, 6))
    last = np.minimum(inversion.high * steps_a_day + STEPS_AHEAD, inversion.limits[1] * steps_a_day)
    while len(pending):
        steps = np.minimum(step[pending, None] + np.arange(STEPS_AT_ONCE), last[pending, None] // 1)
        values = scan(curve, steps / steps_a_day, pending)
        gaps = np.isnan(values).cumsum(axis=1)
        stops = values >= 0
        stops[:, week:] |= gaps[:, week:] - gaps[:, :-week] == week
        has_stopped, at = stops.any(axis=1), (np.arange(len(pending)), stops.argmax(axis=1))
        has_reached = values[at] >= 0
        dates[pending[has_reached]] = steps[at][has_reached] / steps_a_day
        is_unseen[pending] = has_stopped & ~has_reached
        step += STEPS_AT_ONCE - week  # they overlap, so that no gap is cut in two
        pending = pending[~has_stopped & (step[pending] <= last[pending])]
    return dates, is_unseen
