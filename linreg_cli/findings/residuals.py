"""Findings about the pattern of the residuals. Each method yields a fit's index and a message."""

from collections.abc import Iterator

import numpy as np

from linreg_cli.data.arrays import Flags, Ints
from linreg_cli.findings.sentinel import in_row_order
from linreg_cli.inference import diagnostics
from linreg_cli.inference.diagnostics import Symptom
from linreg_cli.inference.fitted import Analysis, analyse_rows
from linreg_cli.wording import number, p_value, quote_name, quoted, sentence, typed

STILL_THERE = 0.02  # the p for a symptom once the suspect rows are set aside
ENOUGH_TO_RETEST = 200  # sampled rows


class ResidualPatterns:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._solution = analysis, analysis.solution
        self._encoding = analysis.solution.design.encoding
        self._predictors = list(analysis.solution.design.highest_powers())
        self._symptoms, self._curve = _symptoms(analysis)
        self._bend, self._fan, self._serial = self._symptoms
        errors, sample = analysis.inspector.plan.errors, analysis.sample
        # A symptom is no finding once its cure has been taken.
        self._fan.found[:] &= errors == "classic"
        self._serial.found[:] &= errors not in ("hac", "cluster") and bool(self._predictors)
        if self._serial.found.any():
            values = sample.rows.values[self._predictors]
            self._ordered = in_row_order(values, sample.fits, len(self._solution.groups))
            self._serial.found[:] &= self._ordered.any(axis=1)
        self._unsure = np.zeros(len(self._solution.groups), bool)
        if any(symptom.found.any() for symptom in self._symptoms):
            self._retest_without(self._suspect_rows())

    def curvature(self) -> Iterator[tuple[int, str]]:
        curves = self._analysis.inspector.plan.curves
        tried = [(variable, power) for power, variables in curves.items() for variable in variables]
        for fit, size, p in _each(self._bend):
            where, cure = "the fitted values", self._interaction()
            if self._curve[fit] >= 0:
                at, power = tried[self._curve[fit]]
                variable = self._encoding.variables[at]
                where = quoted(variable.name)
                cure = f"Try {typed('--x', f'poly({variable.term},{power})')}"
                cure += self._or_a_log(fit, "--x", at)
            evidence = f"a curve would explain {size:.0%} of their variance ({p})"
            advice = self._advice(fit, cure + self._or_a_log(fit, "--y", self._encoding.target))
            yield fit, f"The residuals bend with {where}: {evidence}. {advice}"

    def unequal_variance(self) -> Iterator[tuple[int, str]]:
        for fit, size, p in _each(self._fan):
            message = (
                f"The residuals' variance changes with the predictors, typically by {size:.0%} "
                f"(Breusch-Pagan {p}), so standard errors and intervals are wrong. "
            )
            cure = "--se hc3" + self._or_a_log(fit, "--y", self._encoding.target)
            yield fit, message + self._advice(fit, self._after_any_curve(fit, cure))

    def autocorrelated(self) -> Iterator[tuple[int, str]]:
        for fit, size, _ in _each(self._serial):
            name = self._encoding.variables[self._predictors[self._ordered[fit].argmax()]].name
            message = (
                f"{quoted(name)} runs in row order, and neighbouring residuals have a correlation "
                f"of {size:.2f} (Durbin-Watson {number(2 - 2 * size, 3)}), so standard errors are "
                f"too {'small' if size > 0 else 'large'}. "
            )
            yield fit, message + self._advice(fit, self._after_any_curve(fit, "--se hac"))

    def _after_any_curve(self, fit: int, cure: str) -> str:
        """A missed curve leaves residuals that are uneven, and like their neighbours."""
        first = "Mend the curvature first; if this stays, try" if self._bend.found[fit] else "Try"
        return f"{first} {cure}"

    def _advice(self, fit: int, cure: str) -> str:
        if self._unsure[fit]:
            return "The rows named above may be the cause: deal with them first."
        return sentence(cure)

    def _interaction(self) -> str:
        encoding = self._encoding
        terms = [encoding.variables[at].term for at in self._predictors]
        terms += map(quote_name, encoding.categories)
        if len(terms) < 2:
            return "Try a higher power of the predictor"
        return f"Try an interaction, such as {typed('--x', f'{terms[0]}*{terms[-1]}')}"

    def _or_a_log(self, fit: int, flag: str, at: int) -> str:
        variable = self._encoding.variables[at]
        possible = not variable.steps and self._solution.extents[0][fit, at] > 0
        return f" or {typed(flag, f'log({variable.term})')}" if possible else ""

    def _suspect_rows(self) -> Flags:
        sample = self._analysis.sample
        suspect = sample.ruling.copy()
        for each in self._analysis.sentinels:
            own = slice(*np.searchsorted(sample.fits, [each.fit, each.fit + 1]))
            suspect[own] |= sample.rows.values[each.variable, own] == each.value
        return suspect

    def _retest_without(self, suspect: Flags) -> None:
        """Withdraw each symptom that goes when these rows go, unless the sample is too thin."""
        solution, sample = self._solution, self._analysis.sample
        count = len(solution.groups)
        doubted = np.bincount(sample.fits[suspect], minlength=count) > 0
        doubted &= np.any([symptom.found for symptom in self._symptoms], axis=0)
        sampled = np.bincount(sample.fits, minlength=count)
        self._unsure = doubted & (sampled < solution.rows) & (sampled < ENOUGH_TO_RETEST)
        doubted &= ~self._unsure
        stands = np.tile(~doubted, (len(self._symptoms), 1))
        if (rest := doubted[sample.fits] & ~suspect).any():
            again = analyse_rows(sample.rows.take(rest), solution.design)
            fits = [solution.index[group] for group in again.solution.groups]
            for flags, was, now in zip(stands, self._symptoms, _symptoms(again)[0], strict=True):
                large = np.abs(now.size) >= np.abs(was.size[fits]) / 2
                flags[fits] = now.found | ((now.p < STILL_THERE) & large)
        for symptom, flags in zip(self._symptoms, stands, strict=True):
            symptom.found[:] &= flags


def _symptoms(analysis: Analysis) -> tuple[list[Symptom], Ints]:
    """Curvature, unequal variance and autocorrelation; and which curve fits best."""
    evidence, solution = analysis.inspection.evidence, analysis.solution
    bend, curve = diagnostics.curvature(evidence, solution.rows - solution.rank)
    tests = diagnostics.unequal_variance, diagnostics.autocorrelation
    return [bend, *(test(evidence, solution.rows, solution.rank) for test in tests)], curve


def _each(symptom: Symptom) -> Iterator[tuple[int, float, str]]:
    for fit in np.flatnonzero(symptom.found).tolist():
        yield fit, symptom.size[fit], p_value(symptom.p[fit])
