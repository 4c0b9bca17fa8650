"""A chart's axis: where each value lies along it, and its ticks.

The drawing libraries see only positions from 0 to 1, so 1e300 and timestamps cannot upset them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from linreg_cli.data.arrays import Floats
from linreg_cli.reading.cells.dates import date_text
from linreg_cli.structs import struct

Kind = Literal["linear", "log", "whole", "log_whole", "date", "names"]
Ticks = list[tuple[float, str]]

MARGIN = 0.05
RESOLUTION = 1e-13  # a narrower range than this, for its size, is rounding noise
TINY = 1e-300
DAY = 86_400
CALENDAR_STEPS = (  # numpy's unit, how many of it, and about how many seconds that unit is
    *(("s", step, 1) for step in (1, 5, 15, 30)),
    *(("m", step, 60) for step in (1, 5, 15, 30)),
    *(("m", 60 * hours, 60) for hours in (1, 3, 6, 12)),
    *(("D", step, DAY) for step in (1, 2, 7, 14)),
    *(("M", step, 30 * DAY) for step in (1, 2, 3, 6)),
    *(("Y", step, 365 * DAY) for step in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000)),
)


@struct
class Ruler:
    label: str
    low: float  # this and `high` are logarithms for the log kinds
    high: float
    kind: Kind = "linear"
    names: Sequence[str] = ()

    @staticmethod
    def around(
        label: str, *values: ArrayLike, kind: Kind = "linear", pad: float = MARGIN
    ) -> "Ruler":
        every = _warped(np.concatenate([np.ravel(each) for each in values]), kind)
        known = every[np.isfinite(every)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        size = max(abs(low), abs(high))
        margin = high * pad - low * pad
        if high - low <= max(RESOLUTION * size, TINY):
            margin = 1 if kind != "linear" or size < 10 * TINY else size / 10
        return Ruler(label, low - margin, high + margin, kind=kind)

    @staticmethod
    def of_names(label: str, names: Sequence[str]) -> "Ruler":
        """For the vertical axis, with the first name at the top."""
        return Ruler(label, len(names) - 0.45, -0.55, kind="names", names=names)

    def spanning(self, span: float) -> "Ruler":
        middle = self.low / 2 + self.high / 2
        return replace(self, low=middle - span / 2, high=middle + span / 2)

    def position(self, values: ArrayLike) -> Floats:
        """NaN where there is no position, and never far outside the chart."""
        with np.errstate(all="ignore"):
            positions = (_warped(values, self.kind) - self.low) / (self.high - self.low)
        return np.where(np.isfinite(positions), positions.clip(-50, 50), np.nan)

    def ticks(self, most: int, letters: float = math.inf) -> Ticks:
        """Positions and labels: at most `most`, which side by side take at most `letters`."""
        ticks: Ticks = []
        for values in self._ever_sparser(most):
            positions = self.position([value for value, _ in values]).tolist()
            found = [
                (at, text) for at, (_, text) in zip(positions, values, strict=True) if 0 <= at <= 1
            ]
            if not found:
                break
            ticks = found
            gap = np.abs(np.diff([at for at, _ in ticks])).min(initial=1)
            if len(ticks) <= most and max(len(text) for _, text in ticks) + 2 <= gap * letters:
                return ticks
        return ticks[:1]

    def _ever_sparser(self, most: int) -> Iterator[Ticks]:
        low, high = self.low, self.high
        if self.kind == "names":
            every = math.ceil(len(self.names) / most)
            yield [(at, self.names[at]) for at in range(0, len(self.names), every)]
        elif self.kind == "date":
            yield from _dates(low, high, most)
        elif self.kind == "log_whole":
            for every in range(1, 9):
                yield [(0, "0"), *((10**at, f"{10**at:,}") for at in range(every, 10, every))]
        elif self.kind == "log":
            if high - low < 2.5:
                powers = range(math.floor(low), min(308, math.ceil(high)))
                yield [
                    (m * 10.0**at, _plain_exponent(f"{m * 10.0**at:.4g}"))
                    for at in powers
                    for m in (1, 3)
                ]
            for decades in _round_steps(max(1, (high - low) / (most + 1))):
                exponents = _multiples(decades, max(low, -307), min(high, 308))
                yield [(10.0**at, _plain_exponent(f"{10.0**at:.4g}")) for at in exponents]
        else:
            least = max((high - low) / (most + 1), 1 if self.kind == "whole" else 0)
            for step in _round_steps(least):
                yield _numbers(_multiples(step, low, high), step)


def _warped(values: ArrayLike, kind: Kind) -> Floats:
    numbers = np.asarray(values, float)
    if kind == "log_whole":
        numbers = numbers + 1  # so that 0 has a logarithm
    with np.errstate(all="ignore"):
        return np.log10(numbers) if kind.startswith("log") else numbers


def _round_steps(least: float) -> Iterator[float]:
    for power in range(math.floor(math.log10(least)), 308):
        yield from (step for m in (1, 2, 5) if (step := m * 10.0**power) >= least)


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _numbers(values: list[float], step: float) -> Ticks:
    """With just the digits that tell them apart."""
    largest, last = max([step, *map(abs, values)]), math.floor(math.log10(step) + 1e-9)
    if largest < 1e-4 or (largest >= 1e7 and last >= 5) or largest >= 1e15:
        digits = math.floor(math.log10(largest) + 1e-9) - last
        return [(each, _plain_exponent(f"{each:.{digits}e}") if each else "0") for each in values]
    thousands = "," if largest >= 1e4 else ""
    return [(each, f"{each:{thousands}.{max(0, -last)}f}") for each in values]


def _plain_exponent(text: str) -> str:
    digits, mark, exponent = text.partition("e")
    return f"{digits}e{int(exponent)}" if mark else text


def _dates(low: float, high: float, most: int) -> Iterator[Ticks]:
    for unit, step, seconds in CALENDAR_STEPS:
        if (high - low) * DAY > (most + 1) * step * seconds:
            continue
        ends = np.array([low * DAY, high * DAY], np.int64).astype("datetime64[s]")
        first, last = ends.astype(f"datetime64[{unit}]").astype(int)
        moments = np.arange(first - first % step, last + 1, step).astype(f"datetime64[{unit}]")
        days = moments.astype("datetime64[s]").astype(float) / DAY
        texts = [str(each).replace("T", " ") for each in moments]
        if seconds < DAY:  # the label of the axis names the day
            texts = [text[11:] if text[11:] != "00:00" else text[5:10] for text in texts]
        yield [*zip(days.tolist(), texts, strict=True)]


def date_label(name: str, days: Floats) -> str:
    """Over a short span the ticks are times of day, so the label names the day."""
    return name if np.ptp(days) > 7 else f"{name} (from {date_text(float(days.min()))[:10]})"
