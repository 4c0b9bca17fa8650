"""A column repeats earlier ones, and was dropped.

Only a whole term can be left out of --x, and only one that no group has an estimate of.
"""

from collections.abc import Iterator

import numpy as np

from linreg_cli.findings.case import Case, Rule
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.terms.design import Levels
from linreg_cli.wording import listed

NEGLIGIBLE_SHARE = 1e-11  # of a null vector: what rounding leaves on a column with no part in it


def _find(case: Case) -> Iterator[tuple[int, str]]:
    problem, estimate = case.fitted.problem, case.fitted.estimate
    names = problem.columns.names
    dropped = problem.columns.wanted & ~estimate.kept & ~estimate.failed[:, None]
    if not dropped.any():
        return
    shares = np.abs(estimate.whitening.null_space) * problem.moments.lengths[:, :-1, None]
    advice = _advice(estimate)
    for fit in np.flatnonzero(dropped.any(axis=1)).tolist():
        reasons = []
        sharing: set[int] = set()
        for at in np.flatnonzero(dropped[fit]).tolist():
            parts = np.flatnonzero(shares[fit, :at, at] > NEGLIGIBLE_SHARE).tolist()
            reason = f"a combination of {listed([names[part] for part in parts], 5)}"
            if parts in ([], [0]):
                reason = "constant" if parts else "zero on every row"
            if problem.absorbed:
                others = [names[part] for part in parts if part][:5]
                reason = f"determined by {listed([*others, 'the absorbed effects'])}"
            sharing.update(part for part in parts if part)
            reasons.append(f"{names[at]} is {reason}")
        message, its = f"{reasons[0]}, so it was dropped and has no estimate.", "its"
        if len(reasons) > 1:
            dropping = f"{len(reasons):,} columns were dropped and have no estimate"
            message, its = f"{dropping}: {'; '.join(reasons[:5])}.", "their"
        if sharing:
            others = [names[at] for at in sorted(sharing)]
            message += f" Any effect of {its} own is counted in {listed(others, 5)}."
        yield fit, f"{message} {advice}"


def _advice(estimate: Estimate) -> str:
    terms = estimate.problem.columns.terms
    needed = {terms[at] for at in np.flatnonzero(estimate.kept.any(axis=0))}
    idle = [
        ":".join(f.name if isinstance(f, Levels) else f.names[0][1] for f in term)
        for term in dict.fromkeys(terms)
        if term and term not in needed
    ]
    if idle and any(needed):
        return f"The fit is the same with an --x that leaves out {listed(idle)}."
    return "Predictions for rows like these hold, and no option needs to change."


RULE = Rule("aliased", _find)
