"""Linear regression on CSV files and DataFrames: streamed, exact, and plain about a bad fit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linreg_cli.errors import ClusterError, DataError, LinregError, NoFitError, UsageError
from linreg_cli.version import __version__ as __version__

if TYPE_CHECKING:
    from linreg_cli.api import ComparisonResult, FitResult, compare, fit, load
    from linreg_cli.estimator import LinearRegression

__all__ = [
    "ClusterError",
    "ComparisonResult",
    "DataError",
    "FitResult",
    "LinearRegression",
    "LinregError",
    "NoFitError",
    "UsageError",
    "compare",
    "fit",
    "load",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that `linreg --help` loads no pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "estimator" if name == "LinearRegression" else "api"
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return __all__
