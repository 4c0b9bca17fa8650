"""Are the new rows copies of each other? Copies pass for evidence, and are none."""

from collections.abc import Iterator

import numpy as np

from linreg_cli.gate.evidence import Pair, judged
from linreg_cli.gate.values import KIND, MANY_VALUES
from linreg_cli.model.baseline import copies_of_rows, twin_chance
from linreg_cli.results import Verdict
from linreg_cli.wording import counted

LEAST_RATIO = 3


def check_repeats(pair: Pair) -> Iterator[Verdict]:
    """Only faults. A resample of n rows has twins at a chance of 1 / n, and is sound."""
    old, copies = pair.old, copies_of_rows(pair.values)
    was, now = old.yardsticks.twin_chance[old.at], twin_chance(copies)
    if len(copies) < MANY_VALUES:
        return
    times = np.gcd.reduce(copies)
    # No chance gives each of many rows an even number of copies, unless the baseline did too.
    is_multiplied = times > 1 and len(copies) >= 2 * MANY_VALUES and was < now / LEAST_RATIO
    most = was if is_multiplied else LEAST_RATIO * (was + 1 / old.rows + 1 / pair.new.rows)
    if now > most:
        yield judged(
            "chance that two rows are the same",
            KIND,
            old=was,
            new=now,
            limit=most - was,
            fault=f"Only {len(copies):,} of {counted(copies.sum(), 'row')} differ in the model's "
            "numbers. Look for rows that were loaded twice or multiplied by a join.",
        )
