"""A column repeats earlier ones, and was dropped."""

from collections.abc import Iterator

import numpy as np

from linreg_cli.findings.case import Case, Rule
from linreg_cli.wording import listed

NEGLIGIBLE_SHARE = 1e-11  # of a null vector: what rounding leaves on a column with no part in it


def _find(case: Case) -> Iterator[tuple[int, str]]:
    problem, estimate = case.fitted.problem, case.fitted.estimate
    names = problem.columns.names
    dropped = problem.columns.wanted & ~estimate.kept & ~estimate.failed[:, None]
    if not dropped.any():
        return
    shares = np.abs(estimate.whitening.null_space) * problem.moments.lengths[:, :-1, None]
    for fit in np.flatnonzero(dropped.any(axis=1)).tolist():
        reasons = []
        for at in np.flatnonzero(dropped[fit]).tolist():
            parts = np.flatnonzero(shares[fit, :at, at] > NEGLIGIBLE_SHARE).tolist()
            reason = f"a combination of {listed([names[part] for part in parts], 5)}"
            if parts in ([], [0]):
                reason = "constant" if parts else "zero on every row"
            reasons.append(f"{names[at]} is {reason}")
        if len(reasons) == 1:
            yield fit, f"{reasons[0]}, so it was dropped and has no estimate. Leave it out of --x."
        else:
            dropping = f"{len(reasons):,} columns were dropped and have no estimate"
            yield fit, f"{dropping}: {'; '.join(reasons[:5])}. Leave them out of --x."


RULE = Rule("aliased", _find)
