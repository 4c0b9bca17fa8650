"""Take the absorbed effects out of a problem.

By the Frisch-Waugh-Lovell theorem, the slopes of a model with a dummy for each level are those of
its columns less their effects. A pass sums the columns by level, the solver finds the effects,
and another pass takes the moments of what they leave. That pass also sums by level again, which
shows how far off the effects were, and corrects them.

Each column keeps its mean, so the constant stays in the fit, unseen, and the effects average zero.
"""

from dataclasses import replace

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, reciprocal
from linreg_cli.encoding.batches import Batches
from linreg_cli.encoding.limits import check_absorbed_sums
from linreg_cli.encoding.plan import Plan
from linreg_cli.encoding.precedent import Bases
from linreg_cli.errors import NoFitError
from linreg_cli.exact.moments import Moments
from linreg_cli.exact.rational import Exact
from linreg_cli.first_pass.totals import FirstPass, add_up
from linreg_cli.fitting.absorbed.between import between_shares
from linreg_cli.fitting.absorbed.census import LevelCensus, list_levels
from linreg_cli.fitting.absorbed.effects import Absorbed, Effects
from linreg_cli.fitting.absorbed.in_levels import InLevels
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels
from linreg_cli.fitting.absorbed.ranks import Ranks
from linreg_cli.fitting.absorbed.solver import EffectSolver, not_converged
from linreg_cli.fitting.absorbed.sums import LevelSums, sum_what_is_left, take_census
from linreg_cli.fitting.problem import Problem, pose_problem
from linreg_cli.wording import listed, quoted

ALONE = "alone in a level"
SETTLED = 1e-10  # a correction, as a share of what is left of a column; the moments have its square
ROUNDING = 1e-14  # of the column before its effects were taken out
MOST_CORRECTIONS = 5


def pose_within(
    plan: Plan, first: FirstPass, batches: Batches, preferred: Bases
) -> tuple[Problem, Batches]:
    """The problem less its effects, and its rows. Those dropped are counted in `first.account`."""
    problem, absorbed = pose_problem(plan.design, first, preferred), plan.design.encoding.absorbed
    clusters = plan.encoder.labels_of(plan.encoder.clusters)
    levels = list_levels(plan.encoder.labels_of(absorbed), batches, problem.index)
    check_absorbed_sums(len(levels), len(problem.basis.columns))
    raw = take_census(problem, batches, levels, clusters)
    assert raw.census
    left = raw.census.rows_not_alone()
    if not left.all():
        alone = _by_fit(levels, raw.census.rows - left, len(problem.groups)).astype(np.int64)
        if not left.any():
            raise NoFitError(
                f"Every row is alone in its level of {listed([*map(quoted, absorbed)], last='or')}"
                ", or is left alone once such rows are dropped. Give --absorb a coarser column."
            )
        levels = levels.only(left > 0)
        if alone.any():
            batches = InLevels(batches, levels, problem.index)
            first.account.drop_from(problem.groups, alone, ALONE)
            again = add_up(batches, plan.design, plan.encoder.validation)
            again.account = first.account
            problem = pose_problem(plan.design, again, preferred)
        del raw
        raw = take_census(problem, batches, levels, clusters)
    assert raw.census
    return _less_effects(problem, batches, levels, raw, raw.census), batches


def _less_effects(
    problem: Problem, batches: Batches, levels: AbsorbedLevels, raw: LevelSums, census: LevelCensus
) -> Problem:
    fits, (pairs, _) = len(problem.groups), census.pairs.totals()
    solver = EffectSolver(levels, census.weights, pairs)
    effects = solver.solve(raw.sums, raw.lengths)
    for _ in range(MOST_CORRECTIONS):
        left = sum_what_is_left(problem, batches, levels, effects)
        correction = solver.solve(left.sums, left.lengths)
        effects += correction
        error = _length_of(correction, left, levels)
        if (error <= SETTLED * left.lengths + ROUNDING * raw.lengths).all():
            break
    else:
        raise not_converged()

    weight = _by_fit(levels, census.weights, fits)
    means = np.array([_by_fit(levels, sums, fits) for sums in raw.sums]) * reciprocal(weight)
    effects[:, levels.spans[0]] -= means[:, levels.fits[levels.spans[0]]]
    to_model, shares = _to_model(problem), None
    moments = _in_model_columns(to_model, left, means, 2 * error + ROUNDING * raw.lengths)
    if fits == 1:
        change = to_model.rounded()[0, 1:]
        shares = between_shares(levels, raw.sums, census.weights, change, problem.moments)
    slack = solver.slack()
    ranks = Ranks(levels, census.weights, pairs, slack, fits)
    df = ranks.of(np.ones(ranks.counts.shape, bool))
    absorbed = Absorbed(
        effects=Effects(
            levels=levels, values=np.vstack([np.zeros(len(levels)), effects]), slack=slack
        ),
        weights=census.weights,
        counts=ranks.counts.T,
        df=df,
        nested_df=df - ranks.of(~ranks.nested(census.within_one_cluster())),
        whole=problem.moments,
        between_shares=shares,
    )
    return replace(problem, moments=moments, by_fold=moments.matrix[:, None], absorbed=absorbed)


def _by_fit(levels: AbsorbedLevels, values: Floats | Ints, fits: int) -> Floats:
    """The total over the first factor's levels, which hold each row once."""
    span = levels.spans[0]
    return np.bincount(levels.fits[span], values[span], fits).astype(float)


def _length_of(correction: Floats, left: LevelSums, levels: AbsorbedLevels) -> Floats:
    """Column, fit: over the rows. Its square is a' D'WD a, which is a' times the sums."""
    scale = reciprocal(left.lengths)[:, levels.fits]
    products, fits = (correction * scale) * (left.sums * scale), left.lengths.shape[1]
    squares = np.array([np.bincount(levels.fits, each, fits) for each in products])
    return np.sqrt(np.abs(squares)) * left.lengths


def _to_model(problem: Problem) -> Exact:
    """Fit, working column, model column; each with the target last."""
    fits, width = len(problem.groups), len(problem.columns.columns)
    identity = Exact.of(np.tile(np.eye(width, width + 1), (fits, 1, 1)))
    carried = problem.basis.to_working(problem.columns.columns, identity)
    ints = np.concatenate([carried.ints, np.zeros((fits, 1, width + 1), object)], axis=1)
    ints[:, -1, -1] = carried.denominator
    centre = np.zeros(ints.shape)
    centre[:, 0, -1] = problem.basis.centre[:, problem.encoding.target]
    return Exact(ints, carried.denominator) - -centre


def _in_model_columns(to_model: Exact, left: LevelSums, means: Floats, errors: Floats) -> Moments:
    """From the moments of the working columns less their effects, with the means put back.

    `means` and `errors` are (column, fit), without the constant.
    """
    with_means = np.tile(np.eye(len(means) + 1), (means.shape[1], 1, 1))
    with_means[:, 0, 1:] = means.T
    with_means[left.lengths[-1] <= errors[-1], -1, -1] = 0  # the target has only rounding left
    change = Exact.of(with_means) @ to_model
    noise = errors.T[:, :, None] * to_model.rounded()[:, 1:]
    return Moments(change.transposed @ (left.cross_products() @ change), noise)
