"""The test for a curve: would one more power of a predictor, or of the fitted values, help?"""

from itertools import combinations

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints, as_index
from linreg_cli.findings.case import CLEAR
from linreg_cli.findings.row_order import neighbours_correlation
from linreg_cli.findings.symptom import ABSENT, STILL_THERE, Symptom
from linreg_cli.findings.trial import Trial, orthonormal, within_one
from linreg_cli.fitting.basis import integer_power
from linreg_cli.inference.added_columns import AddedColumns
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE, Residuals
from linreg_cli.structs import struct

LARGE = 0.05  # a share of the residual variance
FEW_VARIABLES = 16  # with more, only the next power of each is tried
FEW_TO_PAIR = 6  # with more variables, their products are left to the fitted values' square
OF_THE_FITTED = 2  # the first bends: the square and the cube of the fitted values
MOST_TESTED = 3  # of the bends, the largest
WANDER = 20  # a fitted curve takes up to this, over the rows, off a random walk's correlation

Powers = dict[int, list[int]]  # for each power, the variables to try it on
Pairs = list[tuple[int, int]]  # of variables, whose product is tried


def powers_to_try(highest: dict[int, int]) -> Powers:
    powers: Powers = {}
    for extra in (1, 2) if len(highest) <= FEW_VARIABLES else (1,):
        for variable, power in sorted(highest.items()):
            powers.setdefault(power + extra, []).append(variable)
    return dict(sorted(powers.items()))


def pairs_to_try(highest: dict[int, int]) -> Pairs:
    return list(combinations(highest, 2)) if len(highest) <= FEW_TO_PAIR else []


def _bends(powers: Powers, pairs: Pairs, fitted: Floats, variables: Floats) -> Floats:
    """Bend, row. The arguments are centred, and scaled so that their powers cannot overflow."""
    columns = np.empty((OF_THE_FITTED + sum(map(len, powers.values())) + len(pairs), len(fitted)))
    np.multiply(np.square(fitted, out=columns[0]), fitted, out=columns[1])
    at = OF_THE_FITTED
    for power, chosen in powers.items():
        values = variables[as_index(chosen)]
        np.multiply(integer_power(values, power - 1), values, out=columns[at : at + len(values)])
        at += len(values)
    for column, (one, other) in zip(columns[at:], pairs, strict=True):
        np.multiply(variables[one], variables[other], out=column)
    return columns


@struct(frozen=False)
class Curves(AddedColumns):
    """The bends' sums over every row."""

    @staticmethod
    def of(powers: Powers, pairs: Pairs, residuals: Residuals) -> "Curves":
        scaled = residuals.rows.values - residuals.centre
        scaled *= residuals.segments.spread(residuals.projection.inverse_range)
        columns = _bends(powers, pairs, residuals.unit_fitted, scaled)
        if residuals.relative_weight is not None:
            columns *= np.sqrt(residuals.relative_weight)
        return Curves.of_columns(residuals, columns)


def classic_f(share: Floats, df: Ints | int) -> Floats:
    """For a column that explains this share of the residual variance."""
    return share / (1 - share).clip(0) * (df - 1)


def p_of_best(f: Floats, df: Ints | int, tried: int) -> Floats:
    """With Bonferroni's allowance for the number tried."""
    return np.minimum(special.fdtrc(1, df - 1, f) * tried, 1)


def bend_in(trial: Trial, in_order: bool) -> Symptom:
    """A bend must pass the classic F test, and those that allow for uneven and wandering noise.

    Without `in_order`, the order of the rows says nothing of their noise.
    """
    if trial.df < 2 or trial.rss == 0:
        return ABSENT
    bends, along = _new_bends(trial)
    shares = np.square(bends @ trial.residuals) / trial.rss
    # A predictor says more than the fitted values, where it does nearly as well.
    merit = np.where([each is None for each in along], shares / 2, shares)
    tested = []
    for at in np.argsort(-merit, kind="stable")[:MOST_TESTED]:
        f = classic_f(shares[at], trial.df)
        if p_of_best(f, trial.df, len(bends)) < STILL_THERE:
            f = np.fmin(f, _f_with_uneven_noise(trial, bends[at]))
            f = np.fmin(f, _f_with_wandering_noise(trial, bends[at])) if in_order else f
        p = float(p_of_best(f, trial.df, len(bends)))
        tested.append(Symptom(p=p, size=shares[at], is_large=shares[at] >= LARGE, along=along[at]))
        if tested[-1].found:
            return tested[-1]
    return min(tested, key=lambda symptom: symptom.p)


def bend_in_all_rows(trial: Trial, shares: Floats, df: int) -> Symptom:
    """For a thin sample. The `shares` are of every row; the sample says how uneven the noise is."""
    bends, along = _new_bends(trial)
    at = int(shares.argmax())
    in_sample = classic_f(np.square(bends[at] @ trial.residuals) / trial.rss, trial.df)
    discount = np.fmin(1, _f_with_uneven_noise(trial, bends[at]) / in_sample)
    p = float(p_of_best(classic_f(shares[at], df) * discount, trial.df, len(bends)))
    return Symptom(p=p, size=shares[at], is_large=shares[at] >= LARGE, along=along[at])


def may_be_bent(shares: Floats, df: Ints) -> Flags:
    """For each fit, by the classic test alone. `shares` is fit, bend."""
    best = shares.max(axis=1)
    return (best >= LARGE) & (p_of_best(classic_f(best, df), df, shares.shape[1]) < CLEAR)


def _new_bends(trial: Trial) -> tuple[Floats, list[int | None]]:
    """What is new in each bend, and its variable if it has just one. Products come last."""
    powers, pairs = powers_to_try(trial.powers), pairs_to_try(trial.powers)
    bends = _bends(powers, pairs, within_one(trial.fitted_values), within_one(trial.rows.values))
    variables = [variable for each in powers.values() for variable in each]
    along = [*[None] * OF_THE_FITTED, *variables, *[None] * len(pairs)]
    return trial.new_in(bends), along


def _f_with_uneven_noise(trial: Trial, bend: Floats) -> float:
    """The square of its t with HC3 errors (MacKinnon and White, 1985).

    Those trust a far row's own residual, which may be small by luck. So the noise is also taken
    from a line through all the residuals' sizes, and the larger error counts.
    """
    slope = bend @ trial.residuals
    leverage = np.minimum(trial.leverage + bend**2, FULL_LEVERAGE)
    sizes = np.abs(trial.residuals - slope * bend) / np.sqrt(1 - leverage)
    own = bend * sizes / np.sqrt(1 - leverage)
    smooth = bend * (trial.basis @ sizes @ trial.basis) * np.sqrt(np.pi / 2)
    return slope**2 / max(own @ own, smooth @ smooth)


def _f_with_wandering_noise(trial: Trial, bend: Floats) -> float:
    """Its F once each row has lost r times the row before (Cochrane and Orcutt, 1949).

    r is the correlation of neighbours that the bend leaves, so a true curve does not excuse itself.
    """
    left = trial.residuals - (bend @ trial.residuals) * bend
    r = min(neighbours_correlation(left) * (1 + WANDER / len(left)), 1)
    if not r > 0 or trial.df < 3:
        return np.inf
    columns = np.vstack([trial.basis, bend, trial.residuals])
    changes = columns[:, 1:] - r * columns[:, :-1]
    model = orthonormal(changes[:-2])
    new, residuals = changes[-2:] - changes[-2:] @ model.T @ model
    share = (new @ residuals) ** 2 / (new @ new) / (residuals @ residuals)
    return float(classic_f(share, trial.df - 1))
