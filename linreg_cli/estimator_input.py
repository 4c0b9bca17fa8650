"""The estimator's arrays, checked. scikit-learn's own tests look for some of these words."""

import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from linreg_cli.data.arrays import Floats
from linreg_cli.errors import DataError

MOST_SPARSE_CELLS = 250_000_000  # a fit fills in the zeros, at 8 bytes each
RESHAPE = "Reshape your data: X.reshape(-1, 1) for one predictor, or X.reshape(1, -1) for one row."


class NotNumbersError(DataError, TypeError):
    """An array holds something other than real numbers."""


def scikit_learns(name: str, otherwise: type[Exception]) -> Any:
    """Its exception or warning, where it is loaded. Only then can a caller be catching that."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)


def column_names(X: Any) -> list[Any]:
    """Of any library's frame. In pyarrow, `columns` holds the values."""
    return list(X.column_names if hasattr(X, "column_names") else getattr(X, "columns", ()))


def matrix(X: Any, may_be_flat: bool) -> Any:
    """Floats, or a sparse matrix of them. A flat X is one predictor."""
    if issparse(X):
        features = X.tocsr(copy=True)
        features.data = _numbers(features.data, "X")
    else:
        features = _numbers(X, "X")
    shape = features.shape
    if len(shape) not in (1, 2) or (len(shape) == 1 and not may_be_flat):
        raise DataError(f"X must have rows and columns, not the shape {shape}. {RESHAPE}")
    if 0 in shape:
        lacking = "feature(s)" if shape[0] else "sample(s)"
        raise DataError(f"X has 0 {lacking} (shape={shape}) while a minimum of 1 is required.")
    return features.reshape((shape[0], -1))


def dense(features: Any) -> Floats:
    if not issparse(features):
        return features
    rows, columns = features.shape
    if rows * columns > MOST_SPARSE_CELLS:
        raise DataError(
            f"A sparse X may have {MOST_SPARSE_CELLS:,} cells, not {rows:,} by {columns:,}. "
            "Give the categories to linreg_cli.fit as they are, in x or absorb."
        )
    return features.toarray()


def target_and_weights(y: ArrayLike | None, weights: ArrayLike | None, rows: int) -> list[Floats]:
    if y is None:
        raise DataError("LinearRegression requires y to be passed, but the target y is None.")
    named = {"y": y, "sample_weight": np.ones(rows) if weights is None else weights}
    vectors = [_numbers(values, name) for name, values in named.items()]
    for name, vector in zip(named, vectors, strict=True):
        if vector.shape not in ((rows,), (rows, 1)):
            raise DataError(f"{name} must have X's {rows} rows, not the shape {vector.shape}.")
    if vectors[0].ndim == 2:
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Use np.ravel(y).",
            scikit_learns("DataConversionWarning", UserWarning),
            stacklevel=3,
        )
    return [vector.ravel() for vector in vectors]


def _numbers(values: ArrayLike, name: str) -> Floats:
    wrong = f"{name} must hold real numbers. For text and dates, use linreg_cli.fit."
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError(f"The rows of {name} must have the same length.") from None
    if array.dtype.kind == "c":
        raise NotNumbersError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "biufO":
        raise NotNumbersError(wrong)
    try:
        numbers = array.astype(float, copy=False)
    except (ValueError, TypeError) as error:
        raise NotNumbersError(f"{wrong} ({error})") from None
    if not np.isfinite(numbers).all():
        raise DataError(f"{name} holds NaN or inf. Remove or fill them.")
    return numbers
