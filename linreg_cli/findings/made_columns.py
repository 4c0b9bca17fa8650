"""Columns that the file's author worked out from others, such as `agesq` or `a_times_b`.

They are known by their rows and not by their names. Each column is tried as a square, cube or
logarithm of one of its nearest columns, and as the product of two.
"""

from itertools import combinations

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, pairs
from linreg_cli.inference.fitted import Fitted

ROWS_TRIED, ROOTS_TRIED = 500, 4
LEFT_BY_ROUNDING = 0.01  # of what a straight line leaves unexplained
EXACTLY = 1e-16
LEAST_VIF = 1.5  # below it, a product is of centred columns, whose slopes hold at the means


def precision_of(correlations: Floats, used: Flags) -> Floats:
    """Fit, column, column: the inverse of the correlations. Its diagonal has the VIFs."""
    among, at = np.where(pairs(used), correlations, 0), np.arange(used.shape[1])
    among[:, at, at] = 1 + 1e-12  # keeps it invertible, and so caps a VIF near 1e12
    return np.linalg.inv(among)


def links_of(precision: Floats) -> Floats:
    """The size of the partial correlation of each two columns of one fit."""
    roots = np.sqrt(np.diag(precision))
    links = np.abs(precision) / np.outer(roots, roots)
    np.fill_diagonal(links, 0)
    return links


@np.errstate(all="ignore")
def made_columns(fitted: Fitted) -> dict[str, list[str]]:
    """Among the columns of numbers that the terms read: each made one, and what it is made of."""
    encoding = fitted.problem.encoding
    variables = {at for monomial, _ in fitted.problem.columns.columns for at, _ in monomial}
    columns = sorted({source for at in variables for source in encoding.sources(at)})
    raw = fitted.sample.rows.values[columns]
    if len(columns) < 2 or not raw.size:
        return {}
    values = _standardised(_some_rows(raw))
    correlations = values @ values.T / values.shape[1]
    (precision,) = precision_of(correlations[None], values[None].std(axis=2) > 0)
    links, suspects = links_of(precision), np.flatnonzero(np.diag(precision) > LEAST_VIF).tolist()
    names = [encoding.variables[at].name for at in columns]
    return {
        names[at]: [names[root] for root in sorted(roots)]
        for at, roots in made_among(raw, {at: links[at] for at in suspects}).items()
    }


@np.errstate(all="ignore")
def made_among(raw: Floats, links: dict[int, Floats]) -> dict[int, tuple[int, ...]]:
    """`raw` goes by column and row. `links` has the suspects, and each one's links to the rest."""
    raw = _some_rows(raw)
    values, logarithms = _standardised(raw), _standardised(np.log(raw))
    made: dict[int, tuple[int, ...]] = {}
    for at in sorted(links, reverse=True):
        # A made column is no root, so that its own root is not taken to be made of it.
        others = [each for each in np.argsort(-links[at]).tolist() if each != at]
        nearest = [each for each in others if each not in made][:ROOTS_TRIED]
        forms: list[tuple[tuple[int, ...], list[Floats]]] = []
        for a in nearest:
            square = values[a] * values[a]
            forms += [((a,), [square, square * values[a]]), ((a,), [logarithms[a]])]
        forms += [((a, b), [values[a] * values[b]]) for a, b in combinations(nearest, 2)]
        for roots, bent in forms:
            if _is_made_of(values[at], [values[root] for root in roots], bent):
                made[at] = roots
                break
    return made


def _some_rows(raw: Floats) -> Floats:
    return raw[:, :: -(-raw.shape[1] // ROWS_TRIED)]


def _standardised(raw: Floats) -> Floats:
    """Zeros for a column that is constant, or has an undefined value."""
    values = (raw - raw.mean(axis=1)[:, None]) / raw.std(axis=1)[:, None]
    return np.where(np.isfinite(values).all(axis=1)[:, None], values, 0)


def _is_made_of(column: Floats, straight: list[Floats], bent: list[Floats]) -> bool:
    """Whether the bent parts explain what the straight ones leave. The column has unit variance."""

    def unexplained(parts: list[Floats]) -> float:
        design = np.column_stack([np.ones(len(column)), *parts])
        return np.square(column - design @ np.linalg.lstsq(design, column)[0]).mean()

    left = unexplained(straight)
    if left < EXACTLY or len(column) < 2 + len(straight) + len(bent):
        return False
    can_be_rounded = len(np.unique(column)) >= 12  # fewer values are easily matched by chance
    return (
        unexplained([*straight, *bent]) < (LEFT_BY_ROUNDING if can_be_rounded else EXACTLY) * left
    )
