"""What a finding is given to judge, and what it is made of."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field

from linreg_cli.data.arrays import Flags
from linreg_cli.findings.row_names import RowNames
from linreg_cli.findings.row_order import Runs
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.fitted import Fitted
from linreg_cli.reading.dataset import Measure
from linreg_cli.residual_pass.totals import Summer
from linreg_cli.structs import struct

CLEAR = 0.002  # a finding's p must be below this; it must also be large enough to matter


@struct(kw_only=True)
class Sentinel:
    """A value that seems to be a code for a gap."""

    fit: int
    variable: int
    value: float
    count: int | None  # None where only the sample was counted
    others: tuple[float, float]  # the range of the other values


@struct(kw_only=True)
class Case:
    fitted: Fitted
    row_names: RowNames  # for the influential rows, and those that Huber's fit trusted least
    measures: Mapping[str, Measure]  # of the columns of numbers, where there are sentinels
    sentinels: Sequence[Sentinel]
    influential: Flags  # for each row of the sample
    dates: frozenset[str] = frozenset()  # the columns of numbers that were read from dates
    implied_predictors: Sequence[str] = ()  # those taken because there was no --x
    in_runs: Runs | None = None
    can_use_huber: bool = False  # with the options as they are
    found: set[tuple[str, int]] = field(default_factory=set)  # so far: each code with its fit


@struct
class Caveat:
    """What a saved finding means for predictions: `predict` and `score` repeat it."""

    text: str
    only_for_intervals: bool = False


@struct
class Rule:
    code: str
    find: Callable[[Case], Iterator[tuple[int, str]]]  # each fit that has it, with a message
    summers: Callable[[Estimate], list[Summer]] = lambda _: []  # its totals in the residual pass
    least_df: int = 0  # with fewer degrees of freedom, it cannot be tested for
    caveat: Caveat | None = None
