"""An estimator that scikit-learn can use, and that does not need scikit-learn."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linreg_cli.data.arrays import Floats
from linreg_cli.errors import DataError, LinregError, UsageError
from linreg_cli.jobs.fit import run_descent
from linreg_cli.options import Descent, FitOptions, Modelling, Reading, Validation
from linreg_cli.residual_pass.prediction_errors import PredictionErrors

PARAMETERS: tuple[str, ...] = ("learning_rate", "epochs", "scale", "fit_intercept")
PARAMETERS += ("momentum", "batch_size", "shuffle", "seed", "ridge", "lasso", "loss")


class NotFittedError(LinregError, ValueError, AttributeError):
    """`predict` or `score` came before `fit`."""


class LinearRegression:
    """Linear regression by gradient descent.

    With no `learning_rate`, it reaches least squares without tuning. With one, it runs the
    textbook rule on the raw columns, unless `scale` names other coordinates. Several rates race.
    `shuffle` and `seed` order the rows of a `batch_size`.

    `ridge` and `lasso` penalise the standardised slopes; "auto" chooses by cross-validation.
    `loss="huber"` gives wild targets less weight.
    """

    intercept_: float
    coef_: Floats  # 0 for a column that repeats others
    loss_history_: Floats  # the MSE at the start, and after each epoch
    learning_rate_: float  # the one that was used: of several, the winner
    ridge_: float  # the penalties that were used
    lasso_: float
    n_iter_: int
    converged_: bool
    n_features_in_: int

    def __init__(
        self,
        learning_rate: float | Sequence[float] | None = None,
        epochs: int | None = None,
        scale: Literal["none", "standard", "whiten"] | None = None,
        fit_intercept: bool = True,
        momentum: float | None = None,
        batch_size: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        ridge: float | Literal["auto"] = 0.0,
        lasso: float | Literal["auto"] = 0.0,
        loss: Literal["squared", "huber"] = "squared",
    ) -> None:
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.momentum = momentum
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.seed = seed
        self.ridge = ridge
        self.lasso = lasso
        self.loss = loss

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        features = _matrix(X)
        names = [f"x{at}" for at in range(features.shape[1])]
        table = np.column_stack([features, *_target_and_weights(y, sample_weight, len(features))])
        weights = None if sample_weight is None else "sample_weight"
        options = FitOptions(
            Reading(missing="error"),
            Modelling(
                "y",
                names,
                no_intercept=not self.fit_intercept,
                weights=weights,
                ridge=str(self.ridge or 0),
                lasso=str(self.lasso or 0),
                loss=self.loss,
            ),
            validation=Validation(seed=self.seed),
            descent=Descent(
                learning_rate=self.learning_rate,  # type: ignore[arg-type]
                epochs=self.epochs,
                scale=self.scale,
                momentum=self.momentum,
                batch_size=self.batch_size,
                no_shuffle=not self.shuffle,
            ),
        )
        frame = pd.DataFrame(table, columns=[*names, "y", "sample_weight"], copy=False)
        estimate = run_descent(frame, options)
        run = estimate.descent
        assert run.trace is not None
        estimates = estimate.coefficients.rounded()[0, :, 0]
        self.intercept_, self.coef_ = float(estimates[0]), estimates[1:]
        used = estimate.penalties
        self.ridge_, self.lasso_ = (used.ridge.item(), used.lasso.item()) if used else (0.0, 0.0)
        self.loss_history_ = run.trace.mse[:, 0]
        self.learning_rate_ = float(run.rate[0])
        self.n_iter_, self.converged_ = run.epochs, bool(run.converged[0])
        self.n_features_in_ = len(names)
        vars(self).pop("feature_names_in_", None)
        self._columns = _column_names(X)
        if self._columns and all(isinstance(name, str) for name in self._columns):
            self.feature_names_in_ = np.array(self._columns, object)
        if not self.converged_:
            cure = "Raise epochs"
            if run.batches and run.batches.noise_dominates[0]:
                cure = "The batches' noise keeps it away: lower learning_rate, raise batch_size"
            warnings.warn(
                f"Descent has not reached the optimum after {self.n_iter_:,} epochs. "
                f"{cure}, or leave learning_rate, scale, momentum and batch_size unset.",
                stacklevel=2,
            )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "coef_"):
            raise NotFittedError("This LinearRegression is not fitted yet: call fit first.")
        fitted, given = getattr(self, "_columns", None), _column_names(X)
        if fitted and given and given != fitted:
            raise DataError(f"X must have the columns that were fitted, in order: {fitted}.")
        features = _matrix(X)
        if features.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {features.shape[1]} features, but the fit had {self.n_features_in_}."
            )
        return features @ self.coef_ + self.intercept_

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² about the mean of `y`, as scikit-learn has it."""
        predicted = self.predict(X)
        target, weights = _target_and_weights(y, sample_weight, len(predicted))
        errors = PredictionErrors.of(
            np.zeros(len(target), int), 1, target, target - predicted, weights
        )
        if not errors.sd[0]:  # R² is undefined, and a search needs a number
            return float(not errors.rmse[0])
        return float(errors.metrics(centred=True)["r2"][0])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PARAMETERS}

    def set_params(self, **parameters: Any) -> Self:
        for name in parameters.keys() - {*PARAMETERS}:
            raise UsageError(f"LinearRegression has no parameter {name!r}; it has {PARAMETERS}.")
        vars(self).update(parameters)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags  # only scikit-learn calls this

        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())

    def __repr__(self) -> str:
        defaults = LinearRegression().get_params()
        changed = (f"{k}={v!r}" for k, v in self.get_params().items() if np.any(v != defaults[k]))
        return f"LinearRegression({', '.join(changed)})"


def _column_names(X: Any) -> list[Any]:
    """Of any library's frame. In pyarrow, `columns` holds the values."""
    return list(X.column_names if hasattr(X, "column_names") else getattr(X, "columns", ()))


def _numbers(values: ArrayLike, name: str) -> Floats:
    array = np.asarray(values)
    wrong = DataError(f"{name} must hold real numbers. For text and dates, use linreg_cli.fit.")
    if array.dtype.kind not in "biufO":
        raise wrong
    try:
        numbers = array.astype(float, copy=False)
    except (ValueError, TypeError):
        raise wrong from None
    if not np.isfinite(numbers).all():
        raise DataError(f"{name} holds NaN or inf. Remove or fill them.")
    return numbers


def _matrix(X: ArrayLike) -> Floats:
    """A flat X is one predictor."""
    features = _numbers(X, "X")
    if features.ndim not in (1, 2) or not features.size:
        raise DataError(f"X must have rows and columns, not the shape {features.shape}.")
    return features.reshape(len(features), -1)


def _target_and_weights(y: ArrayLike, weights: ArrayLike | None, rows: int) -> list[Floats]:
    named = {"y": y, "sample_weight": np.ones(rows) if weights is None else weights}
    vectors = [_numbers(values, name) for name, values in named.items()]
    for name, vector in zip(named, vectors, strict=True):
        if vector.shape not in ((rows,), (rows, 1)):
            raise DataError(f"{name} must have X's {rows} rows, not the shape {vector.shape}.")
    return [vector.ravel() for vector in vectors]
