"""What a later fit is measured against: the mean row, honest noise, and the tails."""

from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, reciprocal
from linreg_cli.encoding.account import Account
from linreg_cli.encoding.batches import Batch
from linreg_cli.fitting.lines import Lines
from linreg_cli.inference.covariance import Covariance, root_of
from linreg_cli.inference.fitted import Fitted
from linreg_cli.inference.huber import clipped_scores
from linreg_cli.inference.sandwich import RowScores
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE, Projection
from linreg_cli.residual_pass.run import SumResiduals
from linreg_cli.residual_pass.sample import LEAST_OF_A_GROUP, MOST_ROWS, Sample
from linreg_cli.results import Fit, Summary, good_fits
from linreg_cli.structs import struct
from linreg_cli.terms.design import Encoding

LIGHTEST_TAIL, HEAVIEST_TAIL = 0.25, 0.5
UNKNOWN_TAIL = 1 / 3  # that of t with 3 df


@struct(kw_only=True)
class Yardsticks:
    """For each group that was fitted. A tail's index is the larger, the heavier the tail."""

    sampled_rows: Floats  # that these and the mean row were measured on
    target_sd: Floats
    largest_residual: Floats  # standardised, and then in the target's units
    residual_tail: Floats
    twin_chance: Floats  # that two rows have the same numbers
    column_tails: Floats  # group, column of numbers
    column_spreads: Floats  # see spread_of
    column_leads: Floats  # see commonest


def measure_yardsticks(fitted: Fitted, summary: Summary) -> Yardsticks:
    problem, sample = fitted.problem, fitted.sample
    numbers, target = len(problem.encoding.numbers), problem.encoding.target
    sampled, sds, largest, tails = [], [], [], []
    spreads, leads, twins = [], [], []
    for label, fit in good_fits(summary):
        at = problem.index[label or ""]
        own = sample.take(slice(*sample.fits.searchsorted([at, at + 1])))
        centred = own.rows.values - problem.basis.centre[at, :, None]
        if fit.huber and (threshold := fit.huber.threshold) is not None:
            # Wild targets must not widen the drift that is allowed.
            line = fitted.estimate.lines.evaluate(own.rows, own.fits).fitted
            tamed = own.rows.values[target].clip(line - threshold, line + threshold)
            centred[target] = tamed - problem.basis.centre[at, target]
        shares = np.where(own.stands_out, fitted.sample_share[at], 1)
        misses = np.nan_to_num(np.abs(own.standardised) * scatter_of(fit))
        sampled.append(len(misses))
        sds.append(np.hypot.reduce(centred[target] * np.sqrt(shares / shares.sum()), initial=0))
        largest.append(misses.max(initial=0))
        tails.append(_tail_indices(np.vstack([misses, np.abs(centred[:numbers])])))
        columns = typical_values(own, fitted.sample_share[at])[:numbers]
        spreads.append([spread_of(values) for values in columns])
        leads.append([commonest(values).lead for values in columns])
        twins.append(twin_chance(copies_of_rows(columns)))
    indices = np.reshape(tails, (len(tails), 1 + numbers))
    return Yardsticks(
        sampled_rows=np.array(sampled, float),
        target_sd=np.array(sds),
        largest_residual=np.array(largest),
        residual_tail=indices[:, 0],
        twin_chance=np.array(twins),
        column_tails=indices[:, 1:],
        column_spreads=np.reshape(spreads, (len(tails), numbers)),
        column_leads=np.reshape(leads, (len(tails), numbers)),
    )


def typical_values(sample: Sample, share: float) -> Floats:
    """Of one fit, by variable. A partial sample holds too many of the rows that stand out."""
    is_partial = share < 1 and not sample.stands_out.all()
    return sample.rows.values[:, ~sample.stands_out] if is_partial else sample.rows.values


def spread_of(values: Floats) -> float:
    """From the first decile to the last."""
    ordered, tenth = np.sort(values), len(values) // 10
    return ordered[-1 - tenth] - ordered[tenth]


class Commonest(NamedTuple):
    value: float
    share: float
    lead: float  # of its share over the next commonest value's


def commonest(values: Floats) -> Commonest:
    distinct, counts = np.unique(values, return_counts=True)
    second, first = np.sort(np.append(counts, 0))[-2:] / len(values)
    return Commonest(distinct[counts.argmax()], first, first - second)


def copies_of_rows(columns: Floats) -> Ints:
    """How often each distinct row occurs."""
    rows = np.ascontiguousarray(columns.T)
    return np.unique(rows.view(f"V{rows.itemsize * len(columns)}"), return_counts=True)[1]


def twin_chance(copies: Ints) -> float:
    rows = copies.sum()
    return float(copies @ (copies - 1)) / max(1, rows * (rows - 1))


def rough_yardsticks(summary: Summary, encoding: Encoding, ranges: Floats) -> Yardsticks:
    """For a file that has none: what its metrics imply, and bounds where they imply nothing."""
    fits = [fit for _, fit in good_fits(summary)]
    rows = np.array([fit.rows.used for fit in fits], float)
    rmse, r2 = (np.array([fit.metrics[name] for fit in fits], float) for name in ("rmse", "r2"))
    # R² gives the target's SD only if it is centred and short of 1. A column's range bounds it.
    target_sd = np.nan_to_num(rmse / np.sqrt(1 - r2), nan=np.inf, posinf=np.inf)
    if encoding.variables[encoding.target].is_column:
        target_sd = np.minimum(target_sd, ranges[:, encoding.target] / 2)
    return Yardsticks(
        sampled_rows=np.minimum(rows, np.maximum(LEAST_OF_A_GROUP, MOST_ROWS * rows / rows.sum())),
        target_sd=np.nan_to_num(target_sd, posinf=0),
        largest_residual=np.array([_residual_bound(fit) for fit in fits]),
        residual_tail=np.full(len(fits), UNKNOWN_TAIL),
        twin_chance=np.full(len(fits), np.nan),
        column_tails=np.full(ranges.shape, HEAVIEST_TAIL),
        column_spreads=np.full(ranges.shape, np.nan),
        column_leads=np.full(ranges.shape, np.nan),
    )


def _residual_bound(fit: Fit) -> float:
    """A standardised residual has r^2 <= df; and where each leverage is at least 1 / n, Cook's
    distance gives r^2 <= D k n."""
    rows, df, cook = fit.rows.used, fit.metrics["df"] or 0, fit.diagnostics["max_cook"]
    square = df
    if cook and fit.method.intercept and not fit.method.weights:
        square = min(df, cook * (rows - df) * rows)
    return scatter_of(fit) * np.sqrt(square)


def scatter_of(fit: Fit) -> float:
    """The residuals' SD at the mean weight, so that the weights' unit does not matter."""
    return (fit.metrics["rmse"] or 0) * np.sqrt(np.divide(fit.rows.used, fit.metrics["df"] or 0))


def _tail_indices(distances: Floats) -> Floats:
    """For each row of the array, Hill's (1975) mean log ratio of the furthest tenth to the next.

    It is raised by its standard error, since a small sample tends to miss the tail.
    """
    count = max(5, distances.shape[1] // 10)
    if distances.shape[1] <= count:
        return np.full(len(distances), HEAVIEST_TAIL)
    furthest = np.sort(distances)[:, -count - 1 :]
    hill = np.log(furthest[:, 1:] / furthest[:, :1]).mean(axis=1) * (1 + count**-0.5)
    return np.nan_to_num(hill, nan=HEAVIEST_TAIL).clip(LIGHTEST_TAIL, HEAVIEST_TAIL)


def level_shares(lines: Lines, mean_rows: Floats, at: int) -> list[dict[str, float]]:
    """For each category, the shares of a group's levels. One with no column has what is left."""
    cells = {
        cell: share
        for (monomial, cell), share in zip(lines.basis.columns, mean_rows[at], strict=True)
        if not monomial
    }
    found = []
    for category, (levels, seen) in enumerate(zip(lines.levels, lines.seen, strict=True)):
        holding = [dict(cell) for cell in cells if category in dict(cell)]
        simplest = min(holding, key=len, default={}).keys()
        shares = dict.fromkeys(compress(levels, seen[at]), 0.0)
        without_column = set(shares)
        for cell in holding:
            if cell.keys() == simplest and cell[category] in shares:
                shares[cell[category]] += cells[tuple(cell.items())]
                without_column.discard(cell[category])
        left = max(0, 1 - sum(shares.values()))
        found.append(shares | {level: left / len(without_column) for level in without_column})
    return found


def mean_row(fitted: Fitted) -> Floats:
    """In working columns: each variable at its mean, and each level at its share of the sample."""
    sample, columns = fitted.sample, fitted.problem.basis.columns
    levels = {cell: at for at, (monomial, cell) in enumerate(columns) if not monomial}
    counts = np.zeros((len(fitted.problem.groups), len(columns) + 1))  # the last: for other cells
    for categories in {tuple(category for category, _ in cell) for cell in levels}:
        codes, cells = sample.rows.cells(categories)
        np.add.at(counts, (sample.fits, np.array([levels.get(c, -1) for c in cells])[codes]), 1)
    return counts[:, :-1] * reciprocal(counts[:, :1])


def drift_root(fitted: Fitted) -> Floats:
    """A root of the coefficients' covariance, in working columns, that errs on the large side.

    A penalised fit has no standard errors, but it varies less than if it kept every column. With
    as many columns as rows that bound is of no use, and it is NaN.
    """
    estimate = fitted.estimate
    if estimate.penalties:
        from linreg_cli.fitting.penalised.fit import whitening_without_selection

        whitening = whitening_without_selection(estimate, estimate.penalties.ridge)
        sd = np.where(fitted.problem.rows > estimate.rank, estimate.residual_sd, np.nan)
        estimate = replace(estimate, whitening=whitening)
        fitted = replace(fitted, estimate=estimate, covariance=replace(fitted.covariance, sd=sd))
    return conservative_covariance(fitted).root_in(estimate.working_whitening)


def conservative_covariance(fitted: Fitted) -> Covariance:
    """The classic one, raised to the sample's HC3 in each direction where that is larger.

    With unequal variance or heavy tails, classic errors would take noise for drift.
    """
    if fitted.covariance.root is not None:
        return fitted.covariance
    sample, (fits, width) = fitted.sample, fitted.estimate.kept.shape
    huber = fitted.estimate.huber
    summer = partial(clipped_scores, huber.scale) if huber else RowScores.hc3
    add_up = SumResiduals(Projection.of(fitted.estimate), fitted.problem.index, [summer])
    middle = np.zeros((fits, width, width))
    strata = (sample.stands_out, np.ones(fits)), (~sample.stands_out, fitted.sample_share)
    for rows, chance in strata:
        if (rows := rows & (sample.leverage <= FULL_LEVERAGE)).any():
            scores = add_up(Batch(sample.rows.take(rows), Account()))[RowScores]
            middle[scores.fits] += scores.products / chance[scores.fits, None, None]
    root = root_of(np.nan_to_num(middle, posinf=0, neginf=0), least=1)
    return replace(fitted.covariance, root=root)
