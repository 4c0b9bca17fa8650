"""All the findings of each fit, in the order that they are shown."""

from collections.abc import Sequence

from linreg_cli.findings import coefficients, residuals
from linreg_cli.findings import influential as rows
from linreg_cli.inference.fitted import Analysis
from linreg_cli.results import FINDING_CODES, Finding


def findings(analysis: Analysis, places: Sequence[str]) -> list[list[Finding]]:
    """`places` has, for each file, what stands before a line's number."""
    solution = analysis.solution
    patterns = residuals.ResidualPatterns(analysis)
    found = {
        "influential": rows.influential(analysis, places),
        "sentinel": rows.sentinel(analysis),
        "not_converged": coefficients.not_converged(solution),
        "aliased": coefficients.aliased(solution),
        "collinear": coefficients.collinear(solution),
        "curvature": patterns.curvature(),
        "unequal_variance": patterns.unequal_variance(),
        "autocorrelated": patterns.autocorrelated(),
    }
    each: list[list[Finding]] = [[] for _ in solution.groups]
    for code in FINDING_CODES:
        for fit, message in found[code]:
            each[fit].append(Finding(code, message))
    return each
