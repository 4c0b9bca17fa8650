"""Whether one saved fit is nested in another on the same rows, and the F test between them.

A fit is decided by its moments. So if the moments of one are those of some of the other's columns,
it is that other fit without the remaining columns, whatever the files were called and however
their rows were ordered. The moments are exact, and a model keeps their remainders by a prime.
"""

from fractions import Fraction

import numpy as np

from linreg_cli.data.arrays import Floats, row_lengths
from linreg_cli.inference.fitted import Fitted
from linreg_cli.inference.hypotheses import shortest_solution
from linreg_cli.results import Fit
from linreg_cli.structs import struct

PRIME = 2**53 - 111  # the largest that a float holds exactly
CONSTANT, TARGET = 0, -1
SAME_SHARE = 1e-10  # the order of the rows moves a share by less


@struct(kw_only=True)
class Nesting:
    """What a fit keeps to be compared. Its columns are the constant, the others, and the target."""

    fingerprint: Floats  # column, column: the moments modulo PRIME
    rss: Floats  # two floats that sum to it, since the F test takes a small difference
    covariance_root: Floats | None  # of the coefficients, where their errors are not classic
    between_shares: Floats | None  # absorbed column, column: of the variance, between its levels

    @property
    def exact_rss(self) -> Fraction:
        return sum(map(Fraction, self.rss.tolist()), Fraction(0))


@struct
class SavedFit:
    name: str
    fit: Fit
    nesting: Nesting | None

    @property
    def columns(self) -> dict[str, int]:
        """Each coefficient's place in the fingerprint."""
        first = first_column(self.fit)
        return {each.term: at for at, each in enumerate(self.fit.coefficients, first)}

    @property
    def estimates(self) -> dict[int, float]:
        """By column, but for those that are aliased."""
        pairs = zip(self.columns.values(), self.fit.coefficients, strict=True)
        return {at: each.estimate for at, each in pairs if each.estimate is not None}

    def has_errors(self, columns: list[int]) -> bool:
        first = first_column(self.fit)
        return all(self.fit.coefficients[at - first].std_error for at in columns)

    @property
    def between_shares(self) -> dict[str, Floats]:
        """By absorbed column."""
        if self.nesting is None or self.nesting.between_shares is None:
            return {}
        names = [each.column for each in self.fit.method.absorbed]
        return dict(zip(names, self.nesting.between_shares, strict=True))


def first_column(fit: Fit) -> int:
    """That of its first coefficient. The constant is always there, but not always reported."""
    return 0 if fit.method.has_intercept_row else 1


def added_df(smaller: SavedFit, larger: SavedFit) -> int:
    return int((smaller.fit.metrics["df"] or 0) - (larger.fit.metrics["df"] or 0))


def adds_effects(smaller: SavedFit, larger: SavedFit) -> bool:
    return len(larger.fit.method.absorbed) > len(smaller.fit.method.absorbed)


def nesting_of(fitted: Fitted) -> Nesting | None:
    """For a fit without groups. None if its residual sum of squares is beyond a float."""
    problem, estimate, covariance = fitted.problem, fitted.estimate, fitted.covariance
    moments = problem.whole_moments.matrix
    rss = estimate.optimal_rss.rounded()
    if not (1e-280 < rss[0] < np.inf or estimate.optimal_rss.ints[0] == 0):
        return None
    root = covariance.root_in(estimate.whitening.inverse_root)[0]
    remainders = moments.ints[0] * pow(moments.denominator, -1, PRIME) % PRIME
    return Nesting(
        fingerprint=remainders.astype(float),
        rss=np.append(rss, (estimate.optimal_rss - rss).rounded()),
        covariance_root=None if covariance.root is None else root,
        between_shares=problem.absorbed.between_shares if problem.absorbed else None,
    )


def rows_differ(first: SavedFit, second: SavedFit) -> bool:
    """As far as the count, the target, and the columns and effects that both have can show."""
    if first.fit.rows.used != second.fit.rows.used:
        return True
    if first.nesting is None or second.nesting is None:
        return False
    own, other = first.columns, second.columns
    shared = [(own[name], other[name]) for name in own if name in other]
    return not (
        _agree(first.nesting, second.nesting, shared) and _same_levels(first, second, shared)
    )


def added_columns(smaller: SavedFit, larger: SavedFit) -> list[int] | None:
    """The larger's columns that the smaller lacks; None unless they are nested."""
    if smaller.nesting is None or larger.nesting is None:
        return None
    if any(each not in larger.fit.method.absorbed for each in smaller.fit.method.absorbed):
        return None
    by_name, by_sums = larger.columns, {}
    if larger.fit.method.absorbed:
        by_sums[_sums(larger.nesting, CONSTANT)] = CONSTANT
    for at in reversed(by_name.values()):
        by_sums[_sums(larger.nesting, at)] = at
    shared, estimated = [], smaller.estimates
    for name, at in smaller.columns.items():
        if at in estimated:
            twin = by_name.get(name, by_sums.get(_sums(smaller.nesting, at)))  # it may be respelt
            if twin is None:
                return None
            shared.append((at, twin))
    if rows_differ(smaller, larger) or not _agree(smaller.nesting, larger.nesting, shared):
        return None
    return sorted(larger.estimates.keys() - {twin for _, twin in shared})


def nested_f(smaller: SavedFit, larger: SavedFit, added: list[int]) -> float:
    """That of R's `anova`; with robust errors, the larger's Wald test, as `lmtest::waldtest`."""
    assert smaller.nesting and larger.nesting
    count = added_df(smaller, larger)
    if (root := larger.nesting.covariance_root) is None:
        left, df = larger.nesting.exact_rss, int(larger.fit.metrics["df"] or 0)
        gain = max(Fraction(0), smaller.nesting.exact_rss - left)
        return float(gain * df / (left * count)) if left else np.nan
    errors, estimates = row_lengths(root[None, added])[0], larger.estimates
    if adds_effects(smaller, larger) or len(added) != count or not larger.has_errors(added):
        return np.nan
    gaps = np.array([estimates[at] for at in added]) / errors
    spread = root[added] / errors[:, None]
    z = shortest_solution(spread[None], np.ones((1, count), bool), gaps[None, :, None])
    return float(np.square(z).sum() / count)


def _same_levels(first: SavedFit, second: SavedFit, shared: list[tuple[int, int]]) -> bool:
    """Whether each column that both absorb puts the same rows together."""
    own, other = map(list, zip(*shared, (TARGET, TARGET), strict=True))
    ours, theirs = first.between_shares, second.between_shares
    return all(
        np.abs(ours[name][own] - theirs[name][other]).max() < SAME_SHARE
        for name in ours.keys() & theirs.keys()
    )


def _sums(nesting: Nesting, column: int) -> tuple[int, ...]:
    return tuple(nesting.fingerprint[column, [CONSTANT, column, TARGET]].tolist())


def _agree(first: Nesting, second: Nesting, shared: list[tuple[int, int]]) -> bool:
    own, other = zip((CONSTANT, CONSTANT), *shared, (TARGET, TARGET), strict=True)
    return np.array_equal(
        first.fingerprint[np.ix_(own, own)], second.fingerprint[np.ix_(other, other)]
    )
