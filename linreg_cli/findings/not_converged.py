"""Descent stopped short of the optimum."""

import math
from collections.abc import Iterator

import numpy as np

from linreg_cli.findings.case import Case, Caveat, Rule
from linreg_cli.fitting.estimate import DescentRecord
from linreg_cli.options import HUBER_EPOCHS
from linreg_cli.wording import counted, listed, number

PRACTICAL_EPOCHS = 1e8


def _find(case: Case) -> Iterator[tuple[int, str]]:
    problem, estimate = case.fitted.problem, case.fitted.estimate
    run, weight = estimate.descent, problem.moments.total_weight
    if run.converged.all():
        return
    if estimate.huber:
        message = (
            f"After {counted(run.epochs, 'epoch')}, descent is short of Huber's line, so standard "
            "errors, p-values and intervals are withheld. Check the least trusted rows for "
            f"mistakes, or add --epochs {max(HUBER_EPOCHS, 10 * run.epochs)} to go on."
        )
        yield from ((fit, message) for fit in np.flatnonzero(~run.converged).tolist())
        return
    reached, optimum = estimate.coefficients.rounded()[:, :, 0], estimate.optimum.rounded()[:, :, 0]
    mse, least = estimate.rss.over(weight), estimate.optimal_rss.over(weight)
    worst = np.nan_to_num(np.abs(reached - optimum) / estimate.whitening.unit_errors).argmax(axis=1)
    for fit in np.flatnonzero(~run.converged & ~estimate.failed).tolist():
        at = worst[fit]
        message = (
            f"After {counted(run.epochs, 'epoch')}, descent is short of the best line: "
            f"{problem.columns.names[at]} is {number(reached[fit, at], 8)} where the optimum is "
            f"{number(optimum[fit, at], 8)}, and the MSE is {number(mse[fit])} against "
            f"{number(least[fit])}, so standard errors, p-values and intervals are withheld. "
            f"{_advice(run, fit)}"
        )
        yield fit, message


def _advice(run: DescentRecord, fit: int) -> str:
    given = ["--learning-rate", "--epochs"]
    if run.momentum:
        given.append("--momentum")
    if run.batches:
        given.append("--batch-size")
        if not run.batches.shuffled:
            given.append("--no-shuffle")
    default = f"--scale whiten with no {listed(given, last='or')}."
    needed = max(run.epochs_needed[fit] * 1.1, run.epochs + 1)
    if run.batches is None:
        swings = run.swings is not None and run.swings[fit]
        why = "Its momentum swings it past the optimum and back. " if swings else ""
        return f"{why}{_more_epochs(needed, PRACTICAL_EPOCHS)} {default}"
    if run.batches.noise_dominates[fit]:
        return (
            "The noise of the batches keeps it away, not a lack of epochs: each batch pulls "
            "towards its own best line. A lower --learning-rate or a larger --batch-size comes "
            f"nearer. To arrive, use {default}"
        )
    goal = " to come as near as the batches allow" if run.batches.is_noisy[fit] else ""
    return f"{_more_epochs(needed, run.batches.most_epochs, goal)} {default}"


def _more_epochs(needed: float, most: float, goal: str = "") -> str:
    if needed > most:
        many = "over 1e15" if needed > 1e15 else f"about {needed:.2g}"
        return f"It would need {many} epochs{goal}, so use"
    unit = 10 ** max(0, int(math.log10(needed)) - 1)
    epochs = min(math.ceil(needed / unit) * unit, int(most))
    return f"It needs about {epochs:,} epochs{goal}: add --epochs {epochs} or use"


RULE = Rule(
    "not_converged",
    _find,
    caveat=Caveat("descent stopped short of the best line, so predictions may be off"),
)
