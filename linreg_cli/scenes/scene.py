"""What a picture of a fit shows."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.fitting.estimate import PenaltyPath, Trace
from linreg_cli.results import RowCounts, Summary
from linreg_cli.structs import struct

if TYPE_CHECKING:
    from linreg_cli.model.model import Model

MOST_CURVES = 12


@struct(kw_only=True)
class Points:
    """A seeded sample of the fitted rows that keeps the flagged ones, on the fitted scale."""

    actual: Floats
    fitted: Floats  # by the line that descent reached; by the optimum if it diverged
    residual: Floats
    standardised: Floats  # this and the next three are the optimum's, and NaN where undefined
    normal_quantile: Floats  # where a normal sample would have each standardised residual
    leverage: Floats
    cook: Floats
    flagged: Flags
    weight: Floats
    file: Ints
    line: Ints  # in its file
    series: Ints  # an index into the scene's `series`, or -1


@struct
class Axis:
    """The one predictor to draw against: numbers, dates (in days), or codes into `levels`."""

    name: str
    values: Floats
    is_date: bool = False
    levels: list[str] | None = None


@struct(kw_only=True)
class Curve:
    """A fitted line with its confidence band, which is NaN where it is withheld."""

    label: str  # its group and levels; empty if it is the only one
    series: int  # the series that has the same rows, or -1
    x: Floats
    y: Floats
    low: Floats
    high: Floats
    best: Floats | None  # the optimum's line, if descent stopped short of it


@struct
class Effect:
    """One predictor's partial effect, with a curve for each group."""

    axis: Axis
    curves: list[Curve]
    component: Floats  # for each point: its curve's value


@struct
class Surface:
    """The MSE over the intercept and the one slope."""

    optimum: tuple[float, float]
    least_mse: float
    mean: float  # of the predictor
    variance: float
    standardised_by: tuple[float, float] | None = None  # the mean and SD in the data's units

    def on_plane(self, lines: Floats) -> Floats:
        """From (..., 2) intercepts and slopes in the data's units, to the surface's own."""
        mean, sd = self.standardised_by or (0, 1)
        return lines @ np.array([[1, 0], [mean, sd]])

    def standardised(self) -> "Surface":
        """Over the coefficients of (x - mean) / sd, where it is a round bowl."""
        bowl = replace(self, mean=0, variance=1, standardised_by=(self.mean, self.variance**0.5))
        intercept, slope = bowl.on_plane(np.array(self.optimum)).tolist()
        return replace(bowl, optimum=(intercept, slope))

    def mse(self, intercept: Floats, slope: Floats) -> Floats:
        tilt = slope - self.optimum[1]
        lift = intercept - self.optimum[0] + tilt * self.mean
        return self.least_mse + lift**2 + tilt**2 * self.variance

    def ring(self, excess: float, slopes: tuple[float, float]) -> tuple[Floats, Floats]:
        """Intercepts and slopes, within these, whose MSE is `excess` above the least."""
        reach, turn = np.sqrt(excess / self.variance), np.linspace(0, 2 * np.pi, 241)
        low, high = np.clip(np.subtract(slopes, self.optimum[1]), -reach, reach)
        tilt = low + (high - low) * (1 + np.cos(turn)) / 2
        lift = np.sqrt((excess - tilt**2 * self.variance).clip(0)) * np.sign(np.sin(turn))
        return self.optimum[0] + lift - tilt * self.mean, self.optimum[1] + tilt


@struct
class Lane:
    """One rate's run in a race."""

    rate: float
    path: Trace
    diverged: Flags  # for each group


class Replay(Protocol):
    """The fit as it stood after an epoch."""

    def curves(self, epoch: int) -> list[Floats]:
        """The y of each of the scene's curves."""

    def fitted(self, epoch: int) -> Floats:
        """For each of the scene's points."""


@struct(kw_only=True)
class Trail:
    """The descent of each group that is shown."""

    groups: list[str]
    terms: list[str]
    path: Trace
    optimum: Trace  # where it was heading, with no axis for the epoch
    scale: str
    rate: float | None  # None if the groups differ in it
    manner: str  # any momentum and batches, in words
    race: list[Lane]
    was_chosen: bool  # the user named one of descent's options


@struct(kw_only=True)
class Scene:
    name: str | None  # of a config file's check
    target: str
    summary: Summary | None  # None if descent diverged
    failure: str | None
    model: Callable[[], "Model"]  # made only for the report, and only if there is a summary
    is_huber: bool = False
    files: list[str]
    counts: RowCounts
    rows: int  # that were fitted, of which `points` are all or some
    points: Points
    flagged_left_out: int
    series_name: str | None  # what the colours stand for: --hue, else the groups and levels
    series: list[str]
    axis: Axis | None  # None where there are several predictors
    curves: list[Curve]
    curves_left_out: int
    effects: list[Effect]
    effects_left_out: int
    level: float
    rank: int | None  # None if the groups differ in it
    trail: Trail
    replay: Replay
    surface: Surface | None
    is_penalised: bool = False
    penalty_path: PenaltyPath | None = None

    def residual_at_cook_one(self, leverage: Floats) -> Floats:
        """The standardised residual at which Cook's distance is 1."""
        return np.sqrt((self.rank or np.nan) * (1 - leverage) / leverage)


def commonest(codes: Ints, most: int) -> list[int]:
    """In their own order. A negative code is a gap."""
    distinct, counts = np.unique(codes[codes >= 0], return_counts=True)
    return sorted(distinct[np.argsort(-counts, kind="stable")[:most]].tolist())
