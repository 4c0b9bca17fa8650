"""The residuals bend with one more power of a predictor, or of the fitted values."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.findings.bends import (
    Curves,
    bend_in,
    bend_in_all_rows,
    may_be_bent,
    pairs_to_try,
    powers_to_try,
)
from linreg_cli.findings.case import Case, Caveat, Rule
from linreg_cli.findings.remedies import as_options, terms_that_help, with_log_target
from linreg_cli.findings.row_order import ALIKE, is_sorted_by_target
from linreg_cli.findings.symptom import Evidence, Symptom, Test, is_thin
from linreg_cli.findings.trial import Trial
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.diagnostics import neighbours_correlations
from linreg_cli.residual_pass.sample import Sampler
from linreg_cli.residual_pass.totals import Summer
from linreg_cli.wording import p_value, sentence

FEW_FITS, FEW_COLUMNS = 20, 100  # past either, sums cost less than a trial of every fit
SMALL_SHARE = 0.1  # of the rows: a trial of so few costs less, up to MOST_COLUMNS
MOST_COLUMNS = 500  # a trial's cost grows as their cube
NO_CURE = "No power, log or interaction that was tried mends it. See its shape with --plot."
TOO_FEW_SAMPLED = "Fit this group alone, to have terms tried on all of its rows."


def _summers(estimate: Estimate) -> list[Summer]:
    """The sample alone serves a few fits, however many rows they have."""
    problem, (fits, columns) = estimate.problem, estimate.kept.shape
    share = Sampler.of(estimate, seed=0).share
    most_columns = MOST_COLUMNS if share.max() < SMALL_SHARE else FEW_COLUMNS
    trial_is_cheaper = fits <= FEW_FITS and columns <= most_columns
    if trial_is_cheaper and not is_thin(problem, share).any():
        return []
    highest = problem.design.highest_powers()
    # Beside so many columns, the variables' products add little to the pass.
    pairs = pairs_to_try(highest) if columns > MOST_COLUMNS else []
    return [partial(Curves.of, powers_to_try(highest), pairs)]


def _find(case: Case) -> Iterator[tuple[int, str]]:
    fitted, df, evidence = case.fitted, case.fitted.estimate.df, Evidence(case)
    doubted, shares = evidence.can_be_tested, None
    if curves := fitted.totals.get(Curves):  # the scaled residuals' squares add up to df
        shares = np.nan_to_num(curves.explained / df[:, None], posinf=0).clip(0, 1)
        doubted = doubted & (may_be_bent(shares, df) | evidence.has_suspects)
    for fit in np.flatnonzero(doubted).tolist():
        in_order = not is_sorted_by_target(fitted, fit, evidence.sample(fit))
        test = partial(bend_in, in_order=in_order)
        if seen := evidence.confirmed(fit, test):
            symptom, trial = seen
            advice = _advice(case, trial, test, symptom)
        elif shares is not None and (missed := _missed_by_the_sample(case, evidence, fit, shares)):
            symptom, advice = missed, TOO_FEW_SAMPLED
        else:
            continue
        where = symptom.where(fitted.problem, otherwise="the predictors together")
        message = (
            f"The residuals bend with {where}: a curve would explain {symptom.size:.0%} of "
            f"their variance ({p_value(symptom.p)}). {advice}"
        )
        yield fit, message


def _missed_by_the_sample(
    case: Case, evidence: Evidence, fit: int, shares: Floats
) -> Symptom | None:
    """The sums cannot set rows aside, or allow for wandering beyond what the curve makes."""
    if not evidence.is_thin[fit] or evidence.has_suspects[fit]:
        return None
    wandering = neighbours_correlations(case.fitted.totals)[fit] - shares[fit].max()
    if wandering >= ALIKE or (trial := evidence.trial(fit)) is None:
        return None
    symptom = bend_in_all_rows(trial, shares[fit], case.fitted.estimate.df[fit])
    return symptom if symptom.found else None


def _advice(case: Case, trial: Trial, test: Test, symptom: Symptom) -> str:
    """The changes that clear it; failing those, the one that shrinks it most."""
    terms, left = terms_that_help(case, trial, test, symptom)
    changes = [(f"adding {as_options(case, terms)}", left)] if terms else []
    if logged := with_log_target(case, trial, test):
        changes.append(logged)
    if cures := [option for option, left in changes if not left.found]:
        return sentence(f"Try {' or '.join(cures)}")
    option, left = min(changes, key=lambda change: change[1].size, default=("", symptom))
    if left.size >= symptom.size:
        return NO_CURE
    return sentence(f"Nothing that was tried clears it. To cut it to {left.size:.0%}, try {option}")


RULE = Rule(
    "curvature",
    _find,
    _summers,
    least_df=2,
    caveat=Caveat(
        "the fit misses a bend, so predictions are too high in places and too low in others"
    ),
)
