"""The other predictors all but determine one, so their separate effects are unreliable."""

from collections.abc import Iterator, Sequence

import numpy as np

from linreg_cli.data.arrays import Floats, diagonal, pairs
from linreg_cli.findings.case import Case, Rule
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.problem import Problem
from linreg_cli.wording import listed, number, quoted

LARGE_VIF = 10


def _families(problem: Problem) -> dict[str, list[int]]:
    """The model columns that stand for each data column: not its powers or interactions."""
    encoding = problem.encoding
    families: dict[str, list[int]] = {}
    for at, (monomial, cell) in enumerate(problem.columns.columns):
        if len(cell) == 1 and not monomial:
            families.setdefault(encoding.categories[cell[0][0]], []).append(at)
        elif len(monomial) == 1 and not cell:
            variable = encoding.variables[monomial[0][0]]
            columns = variable.expression.columns()
            families.setdefault(columns[0] if len(columns) == 1 else variable.name, [at])
    return families


def _vifs(estimate: Estimate, families: Sequence[Sequence[int]]) -> Floats:
    """Fit, family: the largest 1 / (1 - R²) of one of its columns on the other families."""
    columns = [column for family in families for column in family]
    among = estimate.problem.moments.correlations[:, columns][:, :, columns]
    correlations = np.where(pairs(estimate.kept[:, columns]), among, 0)
    at = np.arange(len(columns))
    correlations[:, at, at] = 1 + 1e-12  # keeps it invertible, and so caps a VIF near 1e12
    precision = np.linalg.inv(correlations)
    vifs, start = np.empty((len(precision), len(families))), 0
    for index, family in enumerate(families):
        own = slice(start, start := start + len(family))
        vifs[:, index] = (1 / diagonal(np.linalg.inv(precision[:, own, own]))).max(axis=1)
    return vifs


def _find(case: Case) -> Iterator[tuple[int, str]]:
    problem, estimate = case.fitted.problem, case.fitted.estimate
    families = _families(problem)
    if len(families) < 2:
        return
    vifs = _vifs(estimate, list(families.values()))
    tested = estimate.kept[:, [at for family in families.values() for at in family]].sum(axis=1)
    by_chance = (problem.rows - 1) / (problem.rows - tested - 1).clip(1e-9)  # with few rows
    is_large = vifs > LARGE_VIF * by_chance[:, None] ** 1.5
    names = [quoted(name) for name in families]
    for fit in np.flatnonzero(is_large.any(axis=1)).tolist():
        worst = sorted(np.flatnonzero(is_large[fit]), key=lambda at: -vifs[fit, at])
        sizes = [number(vif, 3) if vif < 1e10 else "over 1e10" for vif in vifs[fit, worst]]
        described = [f"{names[at]} (VIF {size})" for at, size in zip(worst, sizes, strict=True)]
        message = (
            f"The other predictors all but determine {listed(described, 6)}, so the separate "
            f"effects are unreliable, though predictions hold. Try --x without {names[worst[0]]}."
        )
        yield fit, message


RULE = Rule("collinear", _find)
