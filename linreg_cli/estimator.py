"""An estimator that scikit-learn can use, and that does not need scikit-learn."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linreg_cli.data.arrays import Floats
from linreg_cli.encoding.limits import MOST_COLUMNS
from linreg_cli.errors import DataError, LinregError, UsageError
from linreg_cli.estimator_input import (
    column_names,
    dense,
    matrix,
    scikit_learns,
    target_and_weights,
)
from linreg_cli.jobs.fit import run_descent
from linreg_cli.options import Descent, FitOptions, Modelling, Reading, Validation
from linreg_cli.residual_pass.prediction_errors import PredictionErrors
from linreg_cli.wording import counted

PARAMETERS: tuple[str, ...] = ("learning_rate", "epochs", "scale", "fit_intercept")
PARAMETERS += ("momentum", "batch_size", "shuffle", "seed", "ridge", "lasso", "loss")


class NotFittedError(LinregError, ValueError, AttributeError):
    """`predict` or `score` came before `fit`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _not_fitted, ()  # a search's workers send errors back, and its class may be new


def _not_fitted() -> NotFittedError:
    kind: Any = NotFittedError
    if (theirs := scikit_learns("NotFittedError", kind)) is not kind:
        kind = type(kind.__name__, (kind, theirs), {})
    return kind("This LinearRegression is not fitted yet: call fit first.")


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
        # scikit-learn wants a flat array refused. A Series or a list is plainly one column.
        features = dense(matrix(X, may_be_flat=not isinstance(X, np.ndarray)))
        names = [f"x{at}" for at in range(features.shape[1])]
        table = np.column_stack([features, *target_and_weights(y, sample_weight, len(features))])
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
        table = _with_enough_rows(table, options)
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
        self._columns = column_names(X)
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
            raise _not_fitted()
        fitted, given = getattr(self, "_columns", None), column_names(X)
        if fitted and given and given != fitted:
            raise DataError(f"X must have the columns that were fitted, in order: {fitted}.")
        features = matrix(X, may_be_flat=self.n_features_in_ == 1)
        if features.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {features.shape[1]} features, but LinearRegression is expecting "
                f"{self.n_features_in_} features as input."
            )
        return features @ self.coef_ + self.intercept_

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² about the mean of `y`, as scikit-learn has it."""
        predicted = self.predict(X)
        target, weights = target_and_weights(y, sample_weight, len(predicted))
        if len(target) < 2:
            warnings.warn(
                "R² is undefined for one row. To leave one out, use "
                'scoring="neg_mean_squared_error".',
                scikit_learns("UndefinedMetricWarning", UserWarning),
                stacklevel=2,
            )
            return math.nan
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

    # The next five serve only scikit-learn, so they may import it.

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """With metadata routing: whether `fit` takes the weights, or under which name."""
        return self._request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """As `set_fit_request`, for `score`."""
        return self._request("score", sample_weight)

    def _request(self, method: str, alias: bool | str | None) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise UsageError("First call sklearn.set_config(enable_metadata_routing=True).")
        request = self.get_metadata_routing()
        getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request = request  # the name under which `clone` copies it
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.score):  # weights that nobody asked for are an error
            method.add_request(param="sample_weight", alias=None)
        return request

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(sparse=True),
        )

    def __repr__(self) -> str:
        defaults = LinearRegression().get_params()
        changed = (f"{k}={v!r}" for k, v in self.get_params().items() if np.any(v != defaults[k]))
        return f"LinearRegression({', '.join(changed)})"


def _with_enough_rows(table: Floats, options: FitOptions) -> Floats:
    """`table` has X, y and the weights. One-hot columns can outnumber the rows of a small fold.

    Repeating every row leaves least squares as it is, and shows the spare columns as aliased.
    """
    modelling = options.modelling
    rows, needed = np.count_nonzero(table[:, -1]), len(modelling.x) + (not modelling.no_intercept)
    if not 0 < rows < needed <= MOST_COLUMNS or modelling.is_penalised:
        return table
    if modelling.loss == "huber" or options.descent.batch_size is not None:
        return table  # repeats would change these fits, so they are refused
    warnings.warn(
        f"{counted(int(rows), 'row')} cannot determine {needed:,} coefficients, so each column "
        'that adds nothing to the earlier ones gets 0. Add rows, or use ridge="auto".',
        stacklevel=3,
    )
    return np.tile(table[table[:, -1] != 0], (math.ceil(needed / rows), 1))
