"""Findings that need only the moments. Each function yields a fit's index and a message."""

import math
from collections.abc import Iterator

import numpy as np

from linreg_cli.fitting.problem import Solution
from linreg_cli.inference import diagnostics
from linreg_cli.wording import counted, listed, number, quoted

PRACTICAL_EPOCHS = 1e8
NEGLIGIBLE_SHARE = 1e-11  # of a tie: what rounding leaves on a column that has no part in it


def not_converged(solution: Solution) -> Iterator[tuple[int, str]]:
    run, best = solution.run, solution.best
    if run.converged.all():
        return
    reached, optimum = solution.reached.rounded()[:, :, 0], best.coefficients.rounded()[:, :, 0]
    mse, least = (rss.over(best.total_weight) for rss in (best.rss_at(solution.reached), best.rss))
    worst = np.nan_to_num(np.abs(reached - optimum) / best.unit_errors).argmax(axis=1)
    for fit in np.flatnonzero(~run.converged & ~solution.failed).tolist():
        at = worst[fit]
        message = (
            f"After {counted(run.epochs, 'epoch')}, descent is short of the best line: "
            f"{solution.model.names[at]} is {number(reached[fit, at], 8)} where the optimum is "
            f"{number(optimum[fit, at], 8)}, and the MSE is {number(mse[fit])} against "
            f"{number(least[fit])}, so standard errors, p-values and intervals are withheld. "
            f"{_more_epochs(max(run.epochs_needed[fit] * 1.1, run.epochs + 1))} "
            "--scale whiten with no --learning-rate or --epochs."
        )
        yield fit, message


def _more_epochs(needed: float) -> str:
    if needed > PRACTICAL_EPOCHS:
        many = "over 1e15" if needed > 1e15 else f"about {needed:.2g}"
        return f"It would need {many} epochs, so use"
    unit = 10 ** max(0, int(math.log10(needed)) - 1)
    epochs = math.ceil(needed / unit) * unit
    return f"It needs about {epochs:,} epochs: add --epochs {epochs} or use"


def aliased(solution: Solution) -> Iterator[tuple[int, str]]:
    best, names = solution.best, solution.model.names
    dropped = best.wanted & ~best.kept
    if not dropped.any():
        return
    shares = np.abs(best.whitening.ties) * best.xtx.diagonal().sqrt()[:, :, None]
    for fit in np.flatnonzero(dropped.any(axis=1)).tolist():
        reasons = []
        for at in np.flatnonzero(dropped[fit]).tolist():
            parts = np.flatnonzero(shares[fit, :at, at] > NEGLIGIBLE_SHARE).tolist()
            reason = f"a combination of {listed([names[part] for part in parts], 5)}"
            if parts in ([], [0]):
                reason = "constant" if parts else "zero on every row"
            reasons.append(f"{names[at]} is {reason}")
        if len(reasons) == 1:
            yield fit, f"{reasons[0]}, so it was dropped and has no estimate. Leave it out of --x."
        else:
            dropping = f"{len(reasons):,} columns were dropped and have no estimate"
            yield fit, f"{dropping}: {'; '.join(reasons[:5])}. Leave them out of --x."


def collinear(solution: Solution) -> Iterator[tuple[int, str]]:
    """Each data column is tested once, so its own powers, levels and interactions do not count."""
    encoding = solution.design.encoding
    families: dict[str, list[int]] = {}
    for at, (monomial, cell) in enumerate(solution.model.columns):
        if len(cell) == 1 and not monomial:
            families.setdefault(encoding.categories[cell[0][0]], []).append(at)
        elif len(monomial) == 1 and not cell:
            families.setdefault(encoding.variables[monomial[0][0]].column, [at])
    if len(families) < 2:
        return
    tangled, vifs = diagnostics.tangle(solution.best, solution.rows, list(families.values()))
    names = [quoted(name) for name in families]
    for fit in np.flatnonzero(tangled.any(axis=1)).tolist():
        worst = sorted(np.flatnonzero(tangled[fit]), key=lambda at: -vifs[fit, at])
        sizes = [number(vif, 3) if vif < 1e10 else "over 1e10" for vif in vifs[fit, worst]]
        described = [f"{names[at]} (VIF {size})" for at, size in zip(worst, sizes, strict=True)]
        message = (
            f"The other predictors all but determine {listed(described, 6)}, so the separate "
            f"effects are unreliable, though predictions hold. Try --x without {names[worst[0]]}."
        )
        yield fit, message
