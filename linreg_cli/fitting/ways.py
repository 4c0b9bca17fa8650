"""The ways to fit, and which of them the options ask for."""

from linreg_cli.encoding.batches import Batches
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.least_squares import fit_least_squares
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.schedule import Schedule
from linreg_cli.options import FitOptions


def fit_as_asked(
    problem: Problem, batches: Batches, options: FitOptions, keep_trace: bool
) -> Estimate:
    """A way that needs more than the moments makes its own passes over the `batches`."""
    return fit_least_squares(problem, Schedule.of(options.descent, keep_trace))
