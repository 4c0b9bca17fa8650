"""Have the predictions moved, by more than is allowed and by more than noise explains?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from linreg_cli.data.rows import Rows
from linreg_cli.fitting.lines import Evaluation
from linreg_cli.gate.effects import TermChange
from linreg_cli.gate.evidence import Pair, Side, defined, judged, root_mean_square
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.results import Verdict
from linreg_cli.wording import number

KIND = "drift"
MOST_EXCUSE = 2  # times the baseline's scatter: new data's own noise counts no further


def check_drift(pair: Pair, effects: list[TermChange], share: float) -> Iterator[Verdict]:
    """Predictions may move by `share` of the SD of the baseline's target."""
    if not all(np.isfinite(side.model.drift_root[side.at]).any() for side in (pair.old, pair.new)):
        fault = "A fit has no standard errors, so drift cannot be told from noise."
        if pair.old.fit.penalty:
            fault = "With no more rows than coefficients, drift cannot be told from noise."
        yield Verdict(_title("all predictions", share), "fail", None, fault, kind=KIND)
        return
    for effect in effects:
        yield _of_effect(pair, effect, share, pair.tails / len(effects))
    yield _of_all_predictions(pair, share)


def _of_effect(pair: Pair, effect: TermChange, share: float, tails: float) -> Verdict:
    old, new = pair.old, pair.new
    # Few rows seldom include the noisiest, so the baseline's noise at their number is a floor.
    floor = effect.old_error * np.sqrt(old.rows / new.rows)
    new_error = max(effect.new_error * _trust(pair), floor)
    noise = t_quantile(_df(pair), tails) * np.hypot(effect.old_error, new_error)
    limit, moved = max(_allowed(old, share) / effect.size, noise), abs(effect.new - effect.old)
    verdict = judged(
        _title(effect.name, share),
        KIND,
        old=effect.old,
        new=effect.new,
        limit=limit,
        falls=effect.new < effect.old,
        fault=f"From {number(effect.old)} to {number(effect.new)}, which "
        f"{_consequence(old, moved * effect.size)}",
    )
    return replace(verdict, value=defined(moved / abs(effect.old)) if moved else 0.0)


def _of_all_predictions(pair: Pair, share: float) -> Verdict:
    """This sees what no one effect shows: many small moves, or those of collinear terms."""
    title = _title("all predictions", share)
    was, now = (_predicted(side, pair.sample.rows) for side in (pair.old, pair.new))
    known = ~was.unseen
    if not known.any():
        fault = "No row has levels that the baseline knows, so drift cannot be judged."
        return Verdict(title, "fail", None, fault, kind=KIND)
    moved = root_mean_square((now.fitted - was.fitted)[known])
    error = root_mean_square(np.hypot(was.error, now.error * _trust(pair))[known])
    # The mean square is a sum of unequal chi-squares, so it has fewer df than coefficients.
    directions = max(1, (pair.new.rows - pair.new.df) / 4)
    noise = error * np.sqrt(special.fdtri(directions, _df(pair), 1 - pair.tails / 2))
    verdict = judged(
        title,
        KIND,
        old=0.0,
        new=moved,
        limit=max(_allowed(pair.old, share), noise),
        fault=f"The new line as a whole {_consequence(pair.old, moved)}",
    )
    return replace(verdict, value=defined(moved / pair.old.target_sd), old=None, new=None)


def _predicted(side: Side, rows: Rows) -> Evaluation:
    """Without absorbed effects, which have no errors to be judged by."""
    lines = replace(side.lines, covariance_root=side.model.drift_root, effects=None)
    if side.lines.effects:  # a column that they alias, such as a person's sex, is no new level
        lines = replace(lines, null_is_a_level=np.zeros_like(lines.null_is_a_level))
    return lines.evaluate(rows, np.full(len(rows), side.at), with_error=True)


def _trust(pair: Pair) -> float:
    """The part of the new fit's noise that the baseline's scatter vouches for."""
    return np.fmin(1, MOST_EXCUSE * pair.old.noise / pair.new.noise)


def _df(pair: Pair) -> float:
    return min(side.model.df[side.at] for side in (pair.old, pair.new))


def _allowed(old: Side, share: float) -> float:
    return max(share * old.target_sd, old.rounding)


def _title(name: str, share: float) -> str:
    return f"drift of {name} <= {share * 100:g}%"


def _consequence(old: Side, moved: float) -> str:
    said = f"moves predictions of {old.fit.target} by {number(moved, 3)}"
    if not old.target_sd:
        return f"{said}."
    return f"{said}, or {number(100 * moved / old.target_sd, 3)}% of its SD in the baseline."
