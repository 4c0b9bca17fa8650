"""The covariance of a model's coefficients, from that of its working columns."""

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.errors import UsageError
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.basis import Basis
from linreg_cli.model.model import Model
from linreg_cli.results import good_fits


def coefficient_covariances(model: Model) -> list[Floats]:
    """For each fit: coefficient, coefficient. NaN where a coefficient has no standard error.

    Working columns are powers about a centre c. Expanding them about -c gives the raw columns.
    """
    basis, places, roots = model.lines.basis, model.coefficient_columns, model.lines.covariance_root
    if places is None or roots is None:
        raise UsageError("This model was saved without its covariance. Fit it, and save it again.")
    defined = Exact.of(np.where(np.isfinite(roots), roots, 0))
    raw_roots = Basis(basis.columns, -basis.centre).to_working(basis.columns, defined).rounded()
    found = []
    for (_, fit), raw_root in zip(good_fits(model.summary), raw_roots, strict=True):
        root = raw_root[[places[each.term] for each in fit.coefficients]]
        has_error = np.array([each.std_error is not None for each in fit.coefficients])
        found.append(np.where(np.outer(has_error, has_error), root @ root.T, np.nan))
    return found
