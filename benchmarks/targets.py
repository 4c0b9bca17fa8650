"""What linreg must reach, given its own measurement and a rival's."""

from collections.abc import Callable
from dataclasses import dataclass

from measure import Measurement


@dataclass(frozen=True)
class Target:
    figure: Callable[[Measurement, Measurement], float]
    template: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        if self.at_least is not None:
            return f"≥ {self.template.format(f'{self.at_least:g}')}"
        if self.at_most is not None:
            return f"≤ {self.template.format(f'{self.at_most:g}')}"
        return ""

    def is_met(self, figure: float) -> bool | None:
        """None where the figure is only reported."""
        if self.at_least is not None:
            return figure >= self.at_least
        if self.at_most is not None:
            return figure <= self.at_most
        return None


def speed(at_least: float | None = None) -> Target:
    return Target(lambda ours, theirs: theirs.seconds / ours.seconds, "{}x speed", at_least)


def time_ratio(at_most: float) -> Target:
    return Target(lambda ours, theirs: ours.seconds / theirs.seconds, "{}x time", None, at_most)


def memory_ratio(at_most: float) -> Target:
    return Target(lambda ours, theirs: ours.peak_mb / theirs.peak_mb, "{}x memory", None, at_most)


def extra_seconds(at_most: float) -> Target:
    return Target(lambda ours, theirs: ours.seconds - theirs.seconds, "{} s more", None, at_most)


def extra_mb(at_most: float) -> Target:
    return Target(lambda ours, theirs: ours.peak_mb - theirs.peak_mb, "{} MB more", None, at_most)
