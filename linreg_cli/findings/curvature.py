"""The residuals bend with one more power of a predictor, or of the fitted values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Floats, Ints, as_index
from linreg_cli.findings.case import CLEAR, Case, Rule
from linreg_cli.findings.symptom import UNSURE, Symptom, confirmed, or_a_log
from linreg_cli.fitting.basis import integer_power
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.added_columns import AddedColumns
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import Summer, Totals
from linreg_cli.terms.design import Design
from linreg_cli.wording import p_value, quote_name, quoted, sentence, typed

LARGE = 0.05  # a share of the residual variance
FEW_VARIABLES = 16  # with more, only the next power of each is tried
OF_THE_FITTED = 2  # the first added columns: the square and the cube of the fitted values

Powers = dict[int, list[int]]  # for each power, the variables to try it on


@dataclass
class Curves(AddedColumns):
    @staticmethod
    def of(powers: Powers, residuals: Residuals) -> "Curves":
        columns = np.empty((OF_THE_FITTED + sum(map(len, powers.values())), len(residuals.fits)))
        fitted = residuals.unit_fitted
        np.multiply(np.square(fitted, out=columns[0]), fitted, out=columns[1])
        scaled = residuals.centred * residuals.segments.spread(residuals.projection.inverse_range)
        at = OF_THE_FITTED
        for power, variables in powers.items():
            values = scaled[as_index(variables)]
            np.multiply(
                integer_power(values, power - 1), values, out=columns[at : at + len(values)]
            )
            at += len(values)
        if residuals.relative_weight is not None:
            columns *= np.sqrt(residuals.relative_weight)
        return Curves.of_columns(residuals, columns)


def _powers_to_try(design: Design) -> Powers:
    highest = design.highest_powers()
    powers: Powers = {}
    for extra in (1, 2) if len(highest) <= FEW_VARIABLES else (1,):
        for variable, power in sorted(highest.items()):
            powers.setdefault(power + extra, []).append(variable)
    return dict(sorted(powers.items()))


def _summers(estimate: Estimate) -> list[Summer]:
    return [partial(Curves.of, _powers_to_try(estimate.problem.design))]


def _shares(estimate: Estimate, totals: Totals) -> Floats:
    """Fit, curve: of the residual variance. The scaled residuals' squares add up to df."""
    return np.nan_to_num(totals[Curves].explained / estimate.df[:, None], posinf=0).clip(0, 1)


def _best_advice(shares: Floats) -> Ints:
    """A named column makes better advice than the fitted values, and so does a lower power."""
    preference = 1 - 0.1 * np.arange(shares.shape[1]) / shares.shape[1]
    preference[:OF_THE_FITTED] /= 2
    return (shares * preference).argmax(axis=1)


def _test(estimate: Estimate, totals: Totals) -> Symptom:
    """The F test of the best curve, with Bonferroni's allowance for the number tried."""
    shares, df = _shares(estimate, totals), estimate.df - 1
    best = shares.max(axis=1)
    p = (special.fdtrc(1, df, best / (1 - best) * df) * shares.shape[1]).clip(0, 1)
    size = shares[np.arange(len(shares)), _best_advice(shares)]
    return Symptom((p < CLEAR) & (best >= LARGE), p, size)


def _find(case: Case) -> Iterator[tuple[int, str]]:
    problem, estimate, totals = case.fitted.problem, case.fitted.estimate, case.fitted.totals
    symptom, advised = _test(estimate, totals), _best_advice(_shares(estimate, totals))
    tried = [(at, power) for power, each in _powers_to_try(problem.design).items() for at in each]
    for fit, unsure in confirmed(case, symptom, _test, _summers):
        where, cure = "the fitted values", _interaction(problem.design)
        if advised[fit] >= OF_THE_FITTED:
            at, power = tried[advised[fit] - OF_THE_FITTED]
            variable = problem.encoding.variables[at]
            where = quoted(variable.name)
            cure = f"Try {typed('--x', f'poly({variable.term},{power})')}"
            cure += or_a_log(problem, fit, "--x", at)
        cure += or_a_log(problem, fit, "--y", problem.encoding.target)
        message = (
            f"The residuals bend with {where}: a curve would explain {symptom.size[fit]:.0%} of "
            f"their variance ({p_value(symptom.p[fit])}). {UNSURE if unsure else sentence(cure)}"
        )
        yield fit, message


def _interaction(design: Design) -> str:
    encoding = design.encoding
    terms = [encoding.variables[at].term for at in design.highest_powers()]
    terms += map(quote_name, encoding.categories)
    if len(terms) < 2:
        return "Try a higher power of the predictor"
    return f"Try an interaction, such as {typed('--x', f'{terms[0]}*{terms[-1]}')}"


RULE = Rule("curvature", _find, _summers, least_df=2)
