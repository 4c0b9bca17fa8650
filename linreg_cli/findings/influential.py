"""Findings about particular rows. Each function yields a fit's index and a message."""

from collections.abc import Iterator, Sequence

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.fitting.problem import Solution
from linreg_cli.inference.diagnostics import OUTLIER_T
from linreg_cli.inference.fitted import Analysis
from linreg_cli.wording import counted, listed, number, quoted

COEFFICIENTS_SHOWN = 4


def influential(analysis: Analysis, places: Sequence[str]) -> Iterator[tuple[int, str]]:
    solution, sample = analysis.solution, analysis.sample
    if not sample.ruling.any():
        return
    rows, owners = sample.rows.take(sample.ruling), sample.fits[sample.ruling]
    cook = sample.measures.cook[sample.ruling]
    fits, firsts = np.unique(owners, return_index=True)
    without = solution.without(sample.ruling_moments(solution.design), fits.tolist())
    before = solution.best.coefficients[fits].rounded()[:, :, 0]
    after = np.where(without.kept, without.coefficients.rounded()[:, :, 0], np.nan)
    emptied = without.xtx.diagonal().ints == 0
    for at, own in enumerate(np.split(np.arange(len(rows)), firsts[1:])):
        fit, (rules, them) = int(fits[at]), ("rules", "it") if len(own) == 1 else ("rule", "them")
        who = _lines(rows.file[own].tolist(), rows.line[own].tolist(), places)
        evidence = _evidence(cook[own])
        effects = _effects(solution, fit, before[at], after[at], emptied[at])
        message = (
            f"{who} {rules} this fit ({evidence}). Without {them}, {effects}. "
            f"Check {them} for a mistake, and see {them} with --plot."
        )
        yield fit, message


def _lines(files: list[int], lines: list[int], places: Sequence[str]) -> str:
    if len(places) > 1:
        return listed([f"{places[file]} {line}" for file, line in zip(files, lines, strict=True)])
    noun = places[0].rpartition(" ")[2].capitalize()
    return f"{noun}{'s' * (len(lines) > 1)} {listed([*map(str, lines)], 10)}"


def _evidence(cook: Floats) -> str:
    if np.isnan(cook).any():
        return "leverage 1"
    if cook.max() > 1:
        return f"Cook's distance {number(cook.max(), 3)}"
    return f"over {OUTLIER_T} standard deviations from the other rows' line"


def _effects(solution: Solution, fit: int, before: Floats, after: Floats, emptied: Flags) -> str:
    """The coefficients that move most, and those that only these rows determine."""
    names, kept = solution.model.names, solution.best.kept[fit]
    lost = kept & np.isnan(after)
    effects = []
    if emptied[lost].all():  # otherwise the others would take over a lost column's part
        moved = np.abs(after - before) / solution.best.unit_errors[fit]
        most = sorted(np.flatnonzero(kept & (moved > 0)), key=lambda at: -moved[at])
        for at in sorted(most[:COEFFICIENTS_SHOWN]):
            now, was = number(after[at], 4), number(before[at], 4)
            effects += [f"{names[at]} is {now} (not {was})"] * (now != was)
    if lost.any():
        effects.append(f"{listed([names[at] for at in np.flatnonzero(lost)])} cannot be estimated")
    return listed(effects) or "the coefficients stay as they are"


def sentinel(analysis: Analysis) -> Iterator[tuple[int, str]]:
    variables = analysis.solution.design.encoding.variables
    for each in analysis.sentinels:
        value = number(each.value, 15)
        rows = "several rows" if each.count is None else counted(each.count, "row")
        message = (
            f"{quoted(variables[each.variable].name)} is {value} on {rows}, far from the bulk of "
            f"its values ({number(each.others[0], 4)} to {number(each.others[1], 4)}). If that is "
            f"a code for a missing value, add --na {value} to make it a gap."
        )
        yield each.fit, message
