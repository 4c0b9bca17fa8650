"""Why a fit should not be believed: each finding gives the evidence, and what to type next."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from linreg_cli.core import diagnostics, patterns
from linreg_cli.core.arrays import Flags
from linreg_cli.core.diagnostics import Symptom
from linreg_cli.jobs.fitting.analysis import Analysis, analyse_rows
from linreg_cli.jobs.fitting.solution import Solution
from linreg_cli.jobs.results import FINDING_CODES, Finding
from linreg_cli.wording import counted, listed, number, p_value, quoted, typed

Found = Iterator[tuple[int, str]]  # which fit, and the message
STILL_THERE = 0.02  # the p for a symptom once the suspect rows are set aside
ENOUGH_TO_RETEST = 200  # sampled rows


def findings(analysis: Analysis, places: Sequence[str]) -> list[list[Finding]]:
    """For each fit. `places` has, for each file, what stands before a line's number."""
    solution = analysis.solution
    sentinels = _find_sentinels(analysis)
    found = {
        "influential": _influential(analysis, places),
        "sentinel": _sentinel(solution, sentinels),
        "not_converged": _not_converged(solution),
        "aliased": _aliased(solution),
        "collinear": _collinear(solution),
        **_residual_patterns(analysis, sentinels),
    }
    each: list[list[Finding]] = [[] for _ in solution.groups]
    for code in FINDING_CODES:
        for fit, message in found[code]:
            each[fit].append(Finding(code, message))
    return each


def _influential(analysis: Analysis, places: Sequence[str]) -> Found:
    solution, sample = analysis.solution, analysis.sample
    if not sample.ruling.any():
        return
    rows, owners = sample.rows.take(sample.ruling), sample.fits[sample.ruling]
    measures = analysis.inspector.measures(rows, owners)
    fits, firsts = np.unique(owners, return_index=True)
    without = solution.without(analysis.inspection.ruling, fits.tolist())
    before, after = solution.best.coefficients[fits].rounded(), without.coefficients.rounded()
    emptied = without.xtx.diagonal().ints == 0
    names = solution.model.names
    for at, (fit, own) in enumerate(
        zip(fits.tolist(), np.split(np.arange(len(rows)), firsts[1:]), strict=True)
    ):
        noun = places[0].rpartition(" ")[2]
        lines = [
            f"{places[rows.file[i]]} {rows.line[i]}" if len(places) > 1 else str(rows.line[i])
            for i in own
        ]
        one = len(own) == 1
        who = f"{noun.capitalize()}{'' if one else 's'} " * (len(places) == 1) + listed(lines, 10)
        cook = measures.cook[own].max()
        evidence = "leverage 1" if np.isnan(cook) else f"Cook's distance {number(cook, 3)}"
        if cook <= 1:
            evidence = (
                f"a residual of {np.abs(measures.standardised[own]).max():.1f} standard deviations"
            )
        lost = solution.best.kept[fit] & ~without.kept[at]
        effects = []
        if not (lost & ~emptied[at]).any():  # otherwise the rest would change their meaning too
            moved = np.abs(after - before)[at, :, 0] / solution.best.unit_errors[fit]
            most = sorted(np.flatnonzero(without.kept[at]), key=lambda j: -moved[j])[:4]
            effects = [
                f"{names[j]} is {number(after[at, j, 0], 4)} (not {number(before[at, j, 0], 4)})"
                for j in sorted(most)
            ]
        if lost.any():
            effects.append(
                f"{listed([names[j] for j in np.flatnonzero(lost)], 4)} cannot be estimated"
            )
        them = "it" if one else "them"
        yield (
            fit,
            (
                f"{who} {'rules' if one else 'rule'} this fit ({evidence}). Without {them}, "
                f"{listed(effects)}. Check {them} for a mistake, and see {them} with --plot."
            ),
        )


def _find_sentinels(analysis: Analysis) -> list[patterns.Sentinel]:
    sums, sample = analysis.inspection.evidence.sums, analysis.sample
    raw = len(analysis.solution.design.encoding.numbers)
    ends = zip(analysis.solution.extents, (sums["at_low"], sums["at_high"]), strict=True)
    return [
        each
        for extreme, counts in ends
        for each in patterns.sentinels(
            sample.rows.values[:raw], sample.fits, extreme[:, :raw], counts[:, :raw]
        )
    ]


def _sentinel(solution: Solution, sentinels: list[patterns.Sentinel]) -> Found:
    for each in sentinels:
        name, value = solution.design.encoding.variables[each.variable].name, number(each.value, 15)
        yield (
            each.fit,
            (
                f"{quoted(name)} is {value} on {counted(each.count, 'row')}, far from its other values "
                f"({number(each.others[0], 4)} to {number(each.others[1], 4)}). If that is a code for "
                f"a missing value, add --na {value}."
            ),
        )


def _not_converged(solution: Solution) -> Found:
    run, best = solution.run, solution.best
    if run.converged.all():
        return
    reached, optimum = solution.reached.rounded()[:, :, 0], best.coefficients.rounded()[:, :, 0]
    mse, least = (rss.over(best.total_weight) for rss in (best.rss_at(solution.reached), best.rss))
    worst = np.nan_to_num(np.abs(reached - optimum) / best.unit_errors).argmax(axis=1)
    for fit in np.flatnonzero(~run.converged & ~solution.failed).tolist():
        j, needed = worst[fit], max(run.epochs_needed[fit] * 1.1, run.epochs + 1)
        unit = 10 ** max(0, int(math.log10(min(needed, 1e300))) - 1)
        epochs = math.ceil(min(needed, 1e300) / unit) * unit
        cure = f"It needs about {epochs:,} epochs: add --epochs {epochs}, or use"
        if needed > 1e8:
            cure = f"It would need {'over 1e15' if needed > 1e15 else f'about {epochs:.2g}'} epochs, so use"
        yield (
            fit,
            (
                f"After {counted(run.epochs, 'epoch')}, descent is short of the best line: "
                f"{solution.model.names[j]} is {number(reached[fit, j], 8)} where the optimum is "
                f"{number(optimum[fit, j], 8)}, and the MSE is {number(mse[fit])} against "
                f"{number(least[fit])}, so standard errors, p-values and intervals are withheld. "
                f"{cure} --scale whiten with no --learning-rate or --epochs."
            ),
        )


def _aliased(solution: Solution) -> Found:
    best, names = solution.best, solution.model.names
    dropped = best.wanted & ~best.kept
    if not dropped.any():
        return
    shares = np.abs(best.whitening.ties) * best.xtx.diagonal().sqrt()[:, :, None]
    for fit in np.flatnonzero(dropped.any(axis=1)).tolist():
        reasons = []
        for j in np.flatnonzero(dropped[fit]).tolist():
            parts = np.flatnonzero(shares[fit, :j, j] > 1e-11).tolist()
            reason = f"is a combination of {listed([names[i] for i in parts], 5)}"
            if parts in ([], [0]):
                reason = "is constant" if parts else "is zero on every row"
            reasons.append(f"{names[j]} {reason}")
        one = len(reasons) == 1
        yield (
            fit,
            (
                f"{'; '.join(reasons[:5])}{f'; and so on for {len(reasons) - 5:,} more' * (len(reasons) > 5)}. "
                f"{'It was' if one else 'They were'} dropped and {'has' if one else 'have'} no estimate. "
                f"Leave {'it' if one else 'them'} out of --x."
            ),
        )


def _collinear(solution: Solution) -> Found:
    """Each data column is tested once, so its own powers, levels and interactions do not count."""
    model, encoding = solution.model, solution.design.encoding
    families: dict[str, list[int]] = {}
    for at, (monomial, cell) in enumerate(model.columns):
        if len(cell) == 1 and not monomial:
            families.setdefault(encoding.categories[cell[0][0]], []).append(at)
        elif len(monomial) == 1 and not cell:
            families.setdefault(encoding.variables[monomial[0][0]].column, [at])
    if len(families) < 2:
        return
    tangled, vifs = diagnostics.tangle(solution.best, solution.rows, list(families.values()))
    names = list(families)
    for fit in np.flatnonzero(tangled.any(axis=1)).tolist():
        worst = sorted(np.flatnonzero(tangled[fit]), key=lambda at: -vifs[fit, at])
        sizes = [number(vif, 3) if vif < 1e10 else "over 1e10" for vif in vifs[fit, worst]]
        described = [
            f"{quoted(names[at])} (VIF {size})" for at, size in zip(worst, sizes, strict=True)
        ]
        yield (
            fit,
            (
                f"The other predictors all but determine {listed(described, 6)}, so their separate "
                f"effects are unreliable, though predictions are not. Try --x without {quoted(names[worst[0]])}."
            ),
        )


def _symptoms(analysis: Analysis) -> dict[str, Symptom]:
    evidence, rows, rank = (
        analysis.inspection.evidence,
        analysis.solution.rows,
        analysis.solution.rank,
    )
    return {
        "curvature": diagnostics.curvature(evidence, rows - rank)[0],
        "unequal_variance": diagnostics.unequal_variance(evidence, rows, rank),
        "autocorrelated": diagnostics.autocorrelation(evidence, rows, rank),
    }


def _residual_patterns(analysis: Analysis, sentinels: list[patterns.Sentinel]) -> dict[str, Found]:
    solution, sample, errors = analysis.solution, analysis.sample, analysis.inspector.plan.errors
    symptoms = _symptoms(analysis)
    if errors != "classic":  # the cure has been taken
        symptoms["unequal_variance"].found[:] = False
    predictors = list(solution.design.highest_powers())
    serial = symptoms["autocorrelated"].found
    serial &= errors not in ("hac", "cluster") and bool(predictors)
    ordered = np.zeros((len(serial), len(predictors)), bool)
    if serial.any():
        ordered = patterns.in_row_order(sample.rows.values[predictors], sample.fits, len(serial))
        serial &= ordered.any(axis=1)
    unsure = _retest(analysis, symptoms, sentinels)

    def each(code: str) -> Iterator[tuple[int, float, str]]:
        symptom = symptoms[code]
        return (
            (fit, symptom.size[fit], p_value(symptom.p[fit]))
            for fit in np.flatnonzero(symptom.found).tolist()
        )

    def advise(code: str, fit: int, evidence: str, cure: str) -> tuple[int, str]:
        first = "The rows named above may be the cause: deal with them first."
        return fit, f"{evidence} {first if unsure[code][fit] else cure}"

    variables = solution.design.encoding.variables
    target = variables[solution.design.encoding.target]
    can_log = (solution.extents[0][:, solution.design.encoding.target] > 0) & (not target.steps)
    log_target = typed("--y", f"log({target.term})")

    def curvature() -> Found:
        curves = [
            (v, power) for power, each in analysis.inspector.plan.curves.items() for v in each
        ]
        which = diagnostics.curvature(analysis.inspection.evidence, solution.rows - solution.rank)[
            1
        ]
        for fit, size, p in each("curvature"):
            where, cure = "the fitted values", "Try an interaction such as --x 'a*b'"
            if which[fit] >= 0:
                variable, power = curves[which[fit]]
                where = quoted(variables[variable].name)
                cure = f"Try {typed('--x', f'poly({variables[variable].term},{power})')}"
            evidence = f"The residuals bend with {where}: a curve would explain {size:.0%} of their variance ({p})."
            yield advise(
                "curvature", fit, evidence, cure + f", or {log_target}" * int(can_log[fit]) + "."
            )

    def unequal_variance() -> Found:
        for fit, size, p in each("unequal_variance"):
            evidence = (
                f"The residuals' variance changes with the predictors, typically by {size:.0%} "
                f"(Breusch-Pagan {p}), so standard errors and intervals are wrong."
            )
            yield advise(
                "unequal_variance",
                fit,
                evidence,
                "Add --se hc3" + f", or try {log_target}" * int(can_log[fit]) + ".",
            )

    def autocorrelated() -> Found:
        for fit, size, _ in each("autocorrelated"):
            name = variables[predictors[ordered[fit].argmax()]].name
            evidence = (
                f"{quoted(name)} runs in row order, and neighbouring residuals have a correlation of "
                f"{size:.2f} (Durbin-Watson {number(2 - 2 * size, 3)}), so standard errors are too "
                f"{'small' if size > 0 else 'large'}."
            )
            bends = (
                "Mend the curvature first; if this remains, add"
                if symptoms["curvature"].found[fit]
                else "Add"
            )
            yield advise("autocorrelated", fit, evidence, f"{bends} --se hac.")

    return {
        "curvature": curvature(),
        "unequal_variance": unequal_variance(),
        "autocorrelated": autocorrelated(),
    }


def _retest(
    analysis: Analysis, symptoms: dict[str, Symptom], sentinels: list[patterns.Sentinel]
) -> dict[str, Flags]:
    """Withdraw the symptoms that go once the ruling and sentinel rows do.

    Returns those on which the sample is too thin to tell.
    """
    solution, sample = analysis.solution, analysis.sample
    count = len(solution.groups)
    unsure = {code: np.zeros(count, bool) for code in symptoms}
    suspect = sample.ruling.copy()
    for each in sentinels:
        own = slice(*np.searchsorted(sample.fits, [each.fit, each.fit + 1]))
        suspect[own] |= sample.rows.values[each.variable, own] == each.value
    doubted = np.bincount(sample.fits[suspect], minlength=count) > 0
    doubted &= np.any([symptom.found for symptom in symptoms.values()], axis=0)
    rest = doubted[sample.fits] & ~suspect
    if not doubted.any():
        return unsure
    sampled = np.bincount(sample.fits, minlength=count)
    thin = (sampled < solution.rows) & (sampled < ENOUGH_TO_RETEST)
    stands = {code: np.zeros(count, bool) for code in symptoms}
    if rest.any():
        again = analyse_rows(sample.rows.take(rest), replace(solution.design, bases={}))
        fits = [solution.index[group] for group in again.solution.groups]
        for code, symptom in _symptoms(again).items():
            large = np.abs(symptom.size) >= np.abs(symptoms[code].size[fits]) / 2
            stands[code][fits] = symptom.found | ((symptom.p < STILL_THERE) & large)
    for code, symptom in symptoms.items():
        unsure[code] = doubted & thin & ~stands[code]
        symptom.found[:] &= ~doubted | stands[code] | thin
    return unsure
