"""Is a clearly higher share of the rows dropped?"""

import math

from linreg_cli.gate.evidence import judged, normal_quantile
from linreg_cli.results import RowCounts, Verdict
from linreg_cli.wording import listed, quoted

LEAST_RISE = 0.05


def check_dropped(old: RowCounts, new: RowCounts, tails: float) -> Verdict:
    """Chance is that of the two-proportion z test, with a continuity correction."""
    was, now = old.dropped / old.selected, new.dropped / new.selected
    pooled = (old.dropped + new.dropped) / (old.selected + new.selected)
    inverse_rows = 1 / old.selected + 1 / new.selected
    chance = normal_quantile(tails) * math.sqrt(pooled * (1 - pooled) * inverse_rows)
    causes = [f"{quoted(name)} ({count:,})" for name, count in new.dropped_by.items()]
    return judged(
        "share of rows dropped",
        "dropped",
        old=was,
        new=now,
        limit=max(LEAST_RISE, chance + inverse_rows / 2),
        fault=f"{new.dropped:,} of {new.selected:,} rows ({now:.1%}) were dropped, for "
        f"{listed(causes)}. The baseline dropped {was:.1%}.",
    )
