"""Hold measurements to their targets, and write them as Markdown."""

import math
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from commands import Command, version
from measure import Failure, Measurement, Outcome
from workloads import Rival, Workload

LIBRARIES = ["linreg", "numpy", "pandas", "pyarrow", "statsmodels", "scikit-learn", "polars"]
LIBRARIES += ["polars-ds", "R", "fixest"]

HEADER = (
    "| Workload | linreg s | Peak MB | Beside | Its s | Its MB | Measured | Target | Met |\n"
    "|---|--:|--:|---|--:|--:|---|---|---|"
)


class Verdict(NamedTuple):
    measured: str
    target: str = ""
    met: bool | None = None  # None where there is no target, or nothing to hold to it


class Row(NamedTuple):
    beside: str
    theirs: Outcome | None
    verdict: Verdict


def judge(workload: Workload, outcomes: dict[Command, Outcome]) -> Iterator[Row]:
    """A command that has no outcome was skipped, as its tool is not installed."""
    ours = outcomes.get(workload.command)
    if not isinstance(ours, Measurement):
        yield Row("", None, Verdict("linreg failed" if ours else "linreg not installed", met=False))
    elif workload.peak_mb:
        limit = workload.peak_mb
        peak = Verdict(f"{ours.peak_mb:.0f} MB", f"≤ {limit} MB", ours.peak_mb <= limit)
        yield Row("", None, peak)
    elif not workload.rivals:
        yield Row("", None, Verdict(""))  # still a row, for its time and peak
    for rival in workload.rivals:
        theirs = outcomes.get(rival.command)
        for verdict in compare(ours, theirs, rival, workload.tolerance):
            yield Row(rival.name, theirs, verdict)


def compare(
    ours: Outcome | None, theirs: Outcome | None, rival: Rival, tolerance: float
) -> Iterator[Verdict]:
    if theirs is None:
        yield Verdict("skipped: not installed")
    elif isinstance(theirs, Failure):
        yield Verdict("failed", met=False)
    elif not isinstance(ours, Measurement):
        yield Verdict("")
    elif not math.isclose(ours.answer, theirs.answer, rel_tol=tolerance):
        yield Verdict(f"answers differ: {ours.answer} and {theirs.answer}", met=False)
    else:
        for target in rival.targets:
            figure = target.figure(ours, theirs)
            measured = target.template.format(f"{figure:.2f}")
            yield Verdict(measured, str(target), target.is_met(figure))


def markdown(name: str, ours: Outcome | None, rows: list[Row]) -> Iterator[str]:
    lead = [name, *cost(ours)]
    for beside, theirs, (measured, target, met) in rows:
        word = {True: "yes", False: "**no**", None: ""}[met]
        yield f"| {' | '.join([*lead, beside, *cost(theirs), measured, target, word])} |"
        lead = ["", "", ""]


def cost(outcome: Outcome | None) -> list[str]:
    if isinstance(outcome, Measurement):
        return [f"{outcome.seconds:.2f}", f"{outcome.peak_mb:.0f}"]
    return ["", ""]


def environment(repeat: int) -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES if version(name))
    return (
        f"Best time and highest peak of {repeat} after a warm-up. {processor()}, {cores} cores, "
        f"{platform.system()}. Python {platform.python_version()}, {versions}."
    )


def processor() -> str:
    # On Linux, platform.processor() gives only the architecture.
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    return model[1] if model else platform.processor() or platform.machine()
