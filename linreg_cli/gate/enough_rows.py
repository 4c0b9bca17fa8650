"""Are there enough rows to see a gross change?"""

import math
from collections.abc import Mapping

from linreg_cli.gate.evidence import FALSE_ALARMS, Side, chance_of_so_few, judged
from linreg_cli.gate.levels import common_levels
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.results import FailedGroup, Summary, Verdict, each_fit
from linreg_cli.wording import counted

LEAST_DF = 10  # with fewer, a tripled scatter could be chance
LEAST_GROUP_DF = 3
MOST_UNJUDGED = 0.25  # of the rows, in groups that are small by chance
CHECK, KIND = "enough rows", "few-rows"


def check_group_sizes(
    old: Mapping[str | None, Side], new: Mapping[str | None, Side], summary: Summary
) -> dict[str | None, Verdict]:
    """For each group that has enough rows, or that should have. The rest cannot be judged.

    A small table makes small groups. While they keep their shares, and the table has df to
    spare, each needs fewer, and a few of them may go unjudged.
    """
    fits = {label: fit for label, fit in each_fit(summary) if label in old}
    rows = {label: fit.rows.used for label, fit in fits.items()}
    old_rows, new_rows = sum(side.rows for side in old.values()), sum(rows.values())
    common = common_levels({label or "": side.rows for label, side in old.items()})
    table_has_df = sum(side.df for side in new.values()) >= 2 * LEAST_DF
    verdicts, small_by_chance = {}, []
    for label, fit in fits.items():
        chance = chance_of_so_few(rows[label], old[label].rows, new_rows / (old_rows + new_rows))
        keeps_share = table_has_df and chance > FALSE_ALARMS / len(old)
        if isinstance(fit, FailedGroup):
            verdict = Verdict("the group can be fitted", "fail", None, fit.error, kind=KIND)
        else:
            least_df = LEAST_GROUP_DF if keeps_share and (label or "") in common else LEAST_DF
            verdict = _check_enough_rows(old[label], rows[label], new[label].df, least_df)
        if verdict.status == "pass" or (label or "") in common:
            verdicts[label] = verdict
            if verdict.status == "fail" and keeps_share:
                small_by_chance.append(label)
    if sum(rows[label] for label in small_by_chance) <= MOST_UNJUDGED * new_rows:
        return {label: each for label, each in verdicts.items() if label not in small_by_chance}
    return verdicts


def _check_enough_rows(old: Side, rows: int, df: float, least_df: int) -> Verdict:
    """A shift of the target's whole SD must stand out: t * scatter * sqrt(1/n + 1/n_old) < SD."""
    noise = t_quantile(old.df, FALSE_ALARMS) * old.noise
    room = (old.target_sd / noise) ** 2 - 1 / old.rows if old.target_sd else 1
    if not room > 0:
        fault = (
            f"The baseline has {counted(old.rows, 'row')}, too few for even a gross change to "
            "stand out from its scatter. Save one from more rows."
        )
        return Verdict(CHECK, "fail", rows, fault, kind=KIND, old=old.rows, new=rows)
    coefficients = int(rows - df)
    needed = max(math.ceil(1 / room), coefficients + int(min(least_df, old.df)))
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
