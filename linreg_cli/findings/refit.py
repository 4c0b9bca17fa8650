"""Fit some of the sample's rows again, to see what the others did."""

from dataclasses import replace

from linreg_cli.data.rows import Rows
from linreg_cli.encoding.batches import RowsInMemory
from linreg_cli.first_pass.totals import add_up
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.least_squares import fit_least_squares
from linreg_cli.fitting.problem import pose_problem
from linreg_cli.fitting.schedule import Schedule
from linreg_cli.options import Validation
from linreg_cli.terms.design import Design


def refit(rows: Rows, design: Design) -> Estimate:
    """Plain least squares, with whichever groups and base levels these rows have."""
    first = add_up(RowsInMemory(rows), design, Validation())
    return fit_least_squares(pose_problem(replace(design, bases={}), first, {}), Schedule())
