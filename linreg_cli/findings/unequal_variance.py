"""The residuals fan out, or form a bow-tie, so classic standard errors are wrong.

The test is Glejser's (1969): do the residuals' sizes follow a column? Sizes mind heavy tails less
than squares do. Im's correction (2000) makes it hold for skewed noise.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Flags, Floats, Ints, pick, reciprocal
from linreg_cli.data.rows import chunks
from linreg_cli.data.segments import Segments
from linreg_cli.findings.bends import classic_f, p_of_best
from linreg_cli.findings.case import CLEAR, Case, Caveat, Rule
from linreg_cli.findings.remedies import with_log_target
from linreg_cli.findings.row_order import is_sorted_by_target, neighbours_correlation
from linreg_cli.findings.symptom import ABSENT, Evidence, Symptom, after_any_curve
from linreg_cli.findings.trial import Trial, orthonormal, raw_residuals
from linreg_cli.inference.diagnostics import BreuschPagan, ResidualPowers
from linreg_cli.inference.fitted import Fitted
from linreg_cli.residual_pass.residuals import FULL_LEVERAGE
from linreg_cli.wording import p_value

LARGE = 0.125  # how far the residuals' size typically swings, as a share of its mean
CLEAR_AMONG_SHAPES = 0.01  # laxer than other findings, so that it sees one predictor among many
FARTHEST = 2.5  # standard deviations: a predictor's long tail counts as lying here
FLAT = 1e-12  # the variance of a shape that only rounding varies
TIE = 0.999**2  # a shape that explains this share of the best one's squares is as good
CACHED_VALUES = 2**16  # worked on at a time


def _centred(values: Floats, segments: Segments) -> Floats:
    return values - segments.for_each_row(segments.sum(values) / segments.sizes[:, None])


def _sizes(standardised: Floats, segments: Segments) -> Floats:
    """Over their fit's mean, less 1."""
    skew = np.repeat(segments.sum(np.sign(standardised)) / segments.sizes, segments.sizes)
    sizes = np.abs(standardised) - skew * standardised
    return sizes / segments.for_each_row(segments.sum(sizes) / segments.sizes) - 1


def _explained(columns: Floats, sizes: Floats, segments: Segments) -> Floats:
    """Shape, fit, column: the sizes' squares that a fan along it explains, and then a bow-tie."""
    rows = segments.sizes[:, None]
    fans = _centred(columns, segments)
    to_unit = reciprocal(np.sqrt(segments.sum_of_squares(fans) / rows))
    fans *= segments.for_each_row(to_unit)
    fans.clip(-FARTHEST, FARTHEST, out=fans)
    about_zero, explained = segments.sum_of_squares(fans), []
    for shape in (fans, np.abs(fans)):
        squares = about_zero - segments.sum(shape) ** 2 / rows
        along = segments.sum(shape * sizes)  # the sizes are centred, so the shape need not be
        explained.append(along**2 / np.where(squares > FLAT * rows, squares, np.inf))
    return np.array(explained)


def _best_shape(
    columns: Floats, sizes: Floats, segments: Segments, worth: float = 1
) -> tuple[Ints, Floats, Floats]:
    """For each fit: the column that the sizes follow best, its p, and their swing.

    `worth` is the share of an independent row's evidence that each row holds.
    """
    rows, at_once = segments.sizes, max(1, CACHED_VALUES // segments.rows)
    parts = [_explained(columns[some], sizes, segments) for some in chunks(len(columns), at_once)]
    each = np.hstack([*np.concatenate(parts, axis=2)])  # fit, shape and column
    # A lone predictor ties with the fitted values, and comes first.
    best = np.argmax(each > TIE * each.max(axis=1, keepdims=True), axis=1)
    explained = each[np.arange(len(each)), best]
    f = classic_f(explained / segments.sum_of_squares(sizes), rows - 1)
    p = np.fmin(p_of_best(f * worth, rows - 1, each.shape[1]), 1)
    return best % len(columns), p, np.sqrt(explained / rows)


def _spread_in(trial: Trial, in_order: bool) -> Symptom:
    """Along the fitted values or one predictor; or along all columns at once, as for levels."""
    free = trial.leverage < FULL_LEVERAGE
    if trial.rss == 0 or not free.any():
        return ABSENT
    rows, predictors = int(free.sum()), [*trial.powers]
    segments = Segments(np.zeros(rows, np.int64))
    sizes = _sizes(trial.residuals[free] / np.sqrt(1 - trial.leverage[free]), segments)
    if sizes @ sizes < 1e-12:
        return ABSENT
    columns = np.vstack([trial.rows.values[predictors], trial.fitted_values])[:, free]
    # Where neighbouring residuals correlate by r, their sizes do by about r^2.
    alike = max(neighbours_correlation(trial.residuals), 0) ** 2 if in_order else 0
    worth = (1 - alike) / (1 + alike)
    (best,), (p,), (swing,) = _best_shape(columns, sizes, segments, worth)
    one = Symptom(
        p=p,
        size=swing,
        is_large=swing >= LARGE,
        clear=CLEAR_AMONG_SHAPES,
        along=[*predictors, None][best],
    )
    if one.found:
        return one
    unweighted = trial.basis * (trial.root_weight.mean() / trial.root_weight)
    model = orthonormal(_centred(unweighted[:, free], segments))
    explained = np.square(model @ sizes).sum()
    size = np.sqrt(explained / rows)
    p_of_all = special.chdtrc(len(model), worth * rows * explained / (sizes @ sizes))
    together = Symptom(p=p_of_all, size=size, is_large=size >= LARGE)
    return together if together.found else one


def _seen_in_the_sample(fitted: Fitted, fair: Flags) -> Flags:
    """For all fits at once, so that only these need a trial."""
    problem, seen = fitted.problem, np.zeros(len(fitted.problem.groups), bool)
    sample = fitted.sample
    usable = np.flatnonzero(fair & np.isfinite(sample.standardised))
    if len(usable):
        variables = [*problem.design.highest_powers(), problem.encoding.target]
        columns = pick(sample.rows.values[variables], usable)
        segments = Segments(sample.fits[usable])
        columns[-1] -= raw_residuals(fitted, sample)[usable]  # which leaves the fitted values
        _, p, swing = _best_shape(columns, _sizes(sample.standardised[usable], segments), segments)
        seen[segments.keys] = (p < CLEAR_AMONG_SHAPES) & (swing >= LARGE)
    return seen


def _find(case: Case) -> Iterator[tuple[int, str]]:
    fitted, totals = case.fitted, case.fitted.totals
    if fitted.covariance.kind != "classic":  # its cure has been taken
        return
    evidence, rank = Evidence(case), fitted.estimate.rank
    p, of_variance = totals[BreuschPagan].test(totals[ResidualPowers], rank, add_constant=True)
    swing = of_variance / 2
    in_all_rows = (p < CLEAR) & (swing >= LARGE)
    doubted = in_all_rows | _seen_in_the_sample(fitted, evidence.fair) | evidence.has_suspects
    for fit in np.flatnonzero(doubted & evidence.can_be_tested).tolist():
        cure, in_order = "--se hc3", not is_sorted_by_target(fitted, fit, evidence.sample(fit))
        test = partial(_spread_in, in_order=in_order)
        if seen := evidence.confirmed(fit, test):
            symptom, trial = seen
            logged = with_log_target(case, trial, test)
            if logged and not logged[1].found and logged[1].size < symptom.size / 2:
                cure += f" or {logged[0]}"
        elif in_all_rows[fit] and evidence.is_thin[fit] and not evidence.has_suspects[fit]:
            symptom = Symptom(p=p[fit], size=swing[fit], is_large=True)
        else:
            continue
        where = symptom.where(fitted.problem, otherwise="the predictors")
        message = (
            f"The residuals' spread changes with {where}, typically by {symptom.size:.0%} "
            f"({p_value(symptom.p)}), so standard errors and intervals are wrong. "
            f"{after_any_curve(case, fit, cure)}"
        )
        yield fit, message


RULE = Rule(
    "unequal_variance",
    _find,
    least_df=2,
    caveat=Caveat(
        "the scatter is uneven, so intervals are too narrow in places and too wide in others",
        only_for_intervals=True,
    ),
)
