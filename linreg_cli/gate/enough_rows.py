"""Are there enough rows to see a gross change?"""

import math

from scipy import special

from linreg_cli.gate.evidence import FALSE_ALARMS, Side, judged
from linreg_cli.results import Verdict
from linreg_cli.wording import counted

LEAST_DF = 10  # with fewer, a tripled scatter could be chance
CHECK, KIND = "enough rows", "few-rows"


def check_enough_rows(old: Side, rows: int, df: float) -> Verdict:
    """A shift of the target's whole SD must stand out: t * scatter * sqrt(1/n + 1/n_old) < SD."""
    noise = -special.stdtrit(old.df, FALSE_ALARMS / 2) * old.scatter
    room = (old.target_sd / noise) ** 2 - 1 / old.rows if old.target_sd else 1
    if not room > 0:
        fault = (
            f"The baseline has {counted(old.rows, 'row')}, too few for even a gross change to "
            "stand out from its scatter. Save one from more rows."
        )
        return Verdict(CHECK, "fail", rows, fault, kind=KIND, old=old.rows, new=rows)
    coefficients = int(rows - df)
    needed = max(math.ceil(1 / room), coefficients + int(min(LEAST_DF, old.df)))
    return judged(
        CHECK,
        KIND,
        old=old.rows,
        new=rows,
        limit=old.rows - needed,
        falls=True,
        fault=f"Even a gross change could hide in {counted(rows, 'row')}. "
        f"At least {needed:,} are needed.",
    )
