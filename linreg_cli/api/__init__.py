"""linreg from Python. These call the same jobs as the commands do."""

from linreg_cli.api.comparing import ComparisonResult, compare
from linreg_cli.api.fit_result import FitResult
from linreg_cli.api.fitting import fit, load

__all__ = ["ComparisonResult", "FitResult", "compare", "fit", "load"]
