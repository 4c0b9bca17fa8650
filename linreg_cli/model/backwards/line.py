"""Where a straight line reaches the target, with Fieller's interval, in closed form."""

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.model.backwards.inversion import Inversion, MissAndMargin, Solutions

FAR = 1e20  # fitted ranges, over which the rise dwarfs the rounding of any target


def on_a_line(inversion: Inversion) -> Solutions:
    rows, low, width = inversion.rows, inversion.low, inversion.width
    at_low = inversion.miss(low, rows)
    slope = (inversion.miss(low + FAR * width, rows) - at_low) / (FAR * width)
    rough = low - at_low / slope
    solution = rough - inversion.miss(rough, rows) / slope  # mends the rounding
    solution[at_low == 0] = low[at_low == 0]  # as on a flat line at the target

    def within_limits(x: Floats) -> Floats:
        least, most = inversion.limits
        return np.where((least < x) & (x < most), x, np.nan)

    found = Solutions.none(len(rows))
    found.solution = within_limits(solution)
    if inversion.miss_and_margin:
        step = np.maximum(width, np.abs(solution - low))
        found.bounds = within_limits(_fieller(inversion.miss_and_margin, solution, step))
    return found


def _fieller(miss_and_margin: MissAndMargin, solution: Floats, step: Floats) -> Floats:
    """Side, row. NaN where the slope may be zero.

    At d steps from the solution, margin² - miss² is c + 2 b d - a d², which three points determine.
    The bounds are its roots.
    """
    rows = np.arange(len(solution))
    misses, margins = zip(
        *(miss_and_margin(solution + d * step, rows) for d in (-1, 0, 1)), strict=True
    )
    rise = (misses[2] - misses[0]) / 2
    before, c, after = np.square(np.array(margins) / rise)  # in rises, so that none overflows
    a, b = 1 - ((before + after) / 2 - c), (after - before) / 4
    far = b + np.copysign(np.sqrt(b * b + a * c), b)  # the form that cancels no digits
    roots = np.sort([far / a, np.where(c > 0, -c / far, 0)], axis=0)
    return np.where(a > 0, solution + roots * step, np.nan)
