"""What the checks against a baseline look at, and how they give a verdict."""

from functools import cached_property

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Floats
from linreg_cli.data.rows import Column
from linreg_cli.fitting.huber.sums import K
from linreg_cli.fitting.lines import Lines
from linreg_cli.inference.fitted import Fitted
from linreg_cli.model.baseline import Yardsticks, level_shares, scatter_of, typical_values
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.model import Model
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.results import Fit, Verdict
from linreg_cli.structs import struct
from linreg_cli.terms.design import Encoding

FALSE_ALARMS = 0.005  # of each kind of check, shared among its groups, terms or levels


@struct(kw_only=True)
class Ranges:
    """For each column of numbers."""

    low: Floats
    middle: Floats
    high: Floats


def centres(model: Model) -> Floats:
    """Each group's mean of each variable."""
    return model.lines.basis.centre


@struct
class Side:
    """One group's fit, in the baseline or in the new data."""

    model: Model
    yardsticks: Yardsticks
    at: int
    fit: Fit

    @property
    def rows(self) -> int:
        return self.fit.rows.used

    @property
    def df(self) -> float:
        return self.fit.metrics["df"] or 0

    @property
    def encoding(self) -> Encoding:
        return self.model.encoding

    @property
    def lines(self) -> Lines:
        return self.model.lines

    @property
    def centre(self) -> Floats:
        """Each variable's mean."""
        return centres(self.model)[self.at]

    @property
    def ranges(self) -> Ranges:
        low, high = self.model.low[self.at], self.model.high[self.at]
        return Ranges(low=low, middle=self.centre[: len(low)], high=high)

    @property
    def target_sd(self) -> float:
        return self.yardsticks.target_sd[self.at]

    @property
    def rounding(self) -> float:
        """A difference in the target that is only the arithmetic's."""
        return 1e-9 * self.target_sd + 1e-13 * abs(self.centre[self.encoding.target])

    @cached_property
    def scatter(self) -> float:
        return np.maximum(scatter_of(self.fit), self.rounding)

    @cached_property
    def noise(self) -> float:
        """As `scatter`; but in Huber's fit his scale, which wild rows do not swell."""
        if self.fit.huber is None:
            return self.scatter
        return np.maximum((self.fit.huber.threshold or 0) / K, self.rounding)

    @cached_property
    def level_counts(self) -> list[dict[str, float]]:
        """For each category: its levels' rows, among those that were sampled."""
        sampled = self.yardsticks.sampled_rows[self.at]
        shares = level_shares(self.lines, self.model.mean_row, self.at)
        return [{level: round(s * sampled) for level, s in each.items()} for each in shares]


@struct(kw_only=True)
class Pair:
    """A group that both have."""

    old: Side
    new: Side
    run: FitRun
    fit_in_run: int  # the run also counts the groups that could not be fitted
    tails: float  # its part of FALSE_ALARMS

    @property
    def fitted(self) -> Fitted:
        return self.run.fitted

    @property
    def columns(self) -> dict[str, Column]:
        """Of the new fit, by their coefficients' names."""
        model = self.fitted.problem.columns
        return dict(zip(model.names, model.columns, strict=True))

    @cached_property
    def sample(self) -> Sample:
        """Of the new rows."""
        sample = self.fitted.sample
        start, end = sample.fits.searchsorted([self.fit_in_run, self.fit_in_run + 1])
        return sample.take(slice(start, end))

    @cached_property
    def values(self) -> Floats:
        """Column of numbers, new row: a fair sample, in the file's order."""
        values = typical_values(self.sample, self.fitted.sample_share[self.fit_in_run])
        return values[: len(self.old.encoding.numbers)]


def judged(
    check: str, kind: str, *, old: float, new: float, limit: float, fault: str, falls: bool = False
) -> Verdict:
    """It fails if the figure rises by more than `limit`; or if it `falls` by more."""
    change = new - old
    holds = (-change if falls else change) <= limit  # never, where a figure is undefined
    return Verdict(
        check=check,
        status="pass" if holds else "fail",
        value=defined(new),
        message=None if holds else fault,
        kind=kind,
        old=defined(old),
        new=defined(new),
        change=defined(change),
        limit=defined(0 - limit if falls else limit),
    )


def defined(figure: float) -> int | float | None:
    if isinstance(figure, int):
        return figure
    return float(figure) if np.isfinite(figure) else None


def normal_quantile(tails: float) -> float:
    """The z that leaves this probability in the two tails together."""
    return -special.ndtri(tails / 2)


def chance_of_so_few(few: float, many: float, part: float) -> float:
    """That a side with this `part` of all rows gets only `few` of some, and the other `many`."""
    return special.bdtr(few, int(few + many), part)


def root_mean_square(values: Floats) -> float:
    """Without overflow."""
    return np.hypot.reduce(values, initial=0) / np.sqrt(len(values))
