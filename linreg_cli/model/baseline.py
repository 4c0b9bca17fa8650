"""What a later fit is measured against for drift: the mean row, and noise that is not flattered."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Floats, reciprocal
from linreg_cli.inference.covariance import Uncertainty
from linreg_cli.inference.fitted import Analysis
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE, examine


def mean_row(analysis: Analysis) -> Floats:
    """In working columns: each variable at its mean, and each level at its share of the sample."""
    sample, columns = analysis.sample, analysis.solution.basis.columns
    count = len(analysis.solution.groups)
    levels = {cell: at for at, (monomial, cell) in enumerate(columns) if not monomial}
    means = np.zeros((count, len(columns) + 1))  # the last takes the cells that have no column
    for categories in {tuple(category for category, _ in cell) for cell in levels}:
        codes, cells = sample.rows.cells(categories)
        np.add.at(means, (sample.fits, np.array([levels.get(c, -1) for c in cells])[codes]), 1)
    return means[:, :-1] * reciprocal(means[:, :1])


def cautious(analysis: Analysis, spread: Uncertainty) -> Uncertainty:
    """Classic errors, raised to the sample's HC3 errors in each direction where those are larger.

    With unequal variance or heavy tails, classic errors would take noise for drift.
    """
    if spread.root is not None:
        return spread
    sample, inspector = analysis.sample, analysis.inspector
    plan, width = replace(inspector.plan, errors="hc3"), analysis.solution.best.kept.shape[1]
    middle = np.zeros((len(spread.sd), width, width))
    usable, certain = sample.measures.leverage <= FULL_LEVERAGE, sample.measures.stands_out
    for rows, chance in ((certain, np.ones(len(middle))), (~certain, inspector.sample_share)):
        if (rows := rows & usable).any():
            evidence, _ = examine(sample.rows.take(rows), sample.fits[rows], plan)
            middle[evidence.fits] += evidence.sums["scores"] / chance[evidence.fits, None, None]
    values, vectors = np.linalg.eigh(np.nan_to_num(middle, posinf=0, neginf=0))
    return replace(spread, root=vectors * np.sqrt(values.clip(1))[:, None, :])
