"""What a later fit is measured against for drift: the mean row, and noise that is not flattered."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Floats, reciprocal
from linreg_cli.encoding.account import Account
from linreg_cli.encoding.batches import Batch
from linreg_cli.inference.covariance import Covariance, root_of
from linreg_cli.inference.fitted import Fitted
from linreg_cli.inference.sandwich import RowScores
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE, Projection
from linreg_cli.residual_pass.run import SumResiduals


def mean_row(fitted: Fitted) -> Floats:
    """In working columns: each variable at its mean, and each level at its share of the sample."""
    sample, columns = fitted.sample, fitted.problem.basis.columns
    levels = {cell: at for at, (monomial, cell) in enumerate(columns) if not monomial}
    counts = np.zeros((len(fitted.problem.groups), len(columns) + 1))  # the last: for other cells
    for categories in {tuple(category for category, _ in cell) for cell in levels}:
        codes, cells = sample.rows.cells(categories)
        np.add.at(counts, (sample.fits, np.array([levels.get(c, -1) for c in cells])[codes]), 1)
    return counts[:, :-1] * reciprocal(counts[:, :1])


def conservative_covariance(fitted: Fitted) -> Covariance:
    """The classic one, raised to the sample's HC3 in each direction where that is larger.

    With unequal variance or heavy tails, classic errors would take noise for drift.
    """
    if fitted.covariance.root is not None:
        return fitted.covariance
    sample, (fits, width) = fitted.sample, fitted.estimate.kept.shape
    add_up = SumResiduals(Projection.of(fitted.estimate), fitted.problem.index, [RowScores.hc3])
    middle = np.zeros((fits, width, width))
    strata = (sample.stands_out, np.ones(fits)), (~sample.stands_out, fitted.sample_share)
    for rows, chance in strata:
        if (rows := rows & (sample.leverage <= FULL_LEVERAGE)).any():
            scores = add_up(Batch(sample.rows.take(rows), Account()))[RowScores]
            middle[scores.fits] += scores.products / chance[scores.fits, None, None]
    root = root_of(np.nan_to_num(middle, posinf=0, neginf=0), least=1)
    return replace(fitted.covariance, root=root)
