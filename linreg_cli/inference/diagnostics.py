"""The textbook tests of a linear fit's assumptions, as R's lmtest has them. Each has its sums."""

import numpy as np
from scipy import special

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference import reset
from linreg_cli.inference.added_columns import left_over
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.totals import Summer, SumsByFit, Totals
from linreg_cli.results import DIAGNOSTICS
from linreg_cli.structs import struct


def summers(estimate: Estimate) -> list[Summer]:
    if estimate.huber or estimate.penalties:
        return []
    return [
        ResidualPowers.of,
        reset.summer(estimate),
        BreuschPagan.of,
        DurbinWatson.of,
        LargestCook.of,
    ]


def statistics(estimate: Estimate, totals: Totals) -> dict[str, Floats]:
    if estimate.huber or estimate.penalties:  # they are tests of the residuals of least squares
        return dict.fromkeys(DIAGNOSTICS, np.full(len(estimate.df), np.nan))
    powers = totals[ResidualPowers]
    tests = {
        "reset_p": reset.p_values(estimate, totals, powers.second),
        "breusch_pagan_p": totals[BreuschPagan].test(powers, estimate.rank)[0],
        "jarque_bera_p": powers.jarque_bera_p(),
        "durbin_watson": totals[DurbinWatson].squared_steps / powers.second,
        "max_cook": totals[LargestCook].cook,
    }
    if estimate.problem.absorbed:  # these would have to fit the effects to other columns too
        tests |= dict.fromkeys(["reset_p", "breusch_pagan_p"], np.full(len(estimate.df), np.nan))
    return {name: np.where(powers.second > 0, values, np.nan) for name, values in tests.items()}


def neighbours_correlations(totals: Totals) -> Floats:
    """Of each fit's residuals: 1 - DW / 2."""
    return 1 - totals[DurbinWatson].squared_steps / totals[ResidualPowers].second / 2


@struct(frozen=False)
class ResidualPowers(SumsByFit):
    """The sums of e^0 to e^4."""

    rows: Floats
    first: Floats
    second: Floats
    third: Floats
    fourth: Floats

    @staticmethod
    def of(residuals: Residuals) -> "ResidualPowers":
        segments, squared = residuals.segments, residuals.squared
        return ResidualPowers(
            fits=segments.keys,
            rows=segments.sizes.astype(float),
            first=segments.sum(residuals.scaled),
            second=segments.sum(squared),
            third=segments.sum(squared * residuals.scaled),
            fourth=segments.sum_of_squares(squared),
        )

    def jarque_bera_p(self) -> Floats:
        """n (skew^2 + (kurtosis - 3)^2 / 4) / 6 is chi-squared on 2 degrees of freedom."""
        sums = self.first, self.second, self.third, self.fourth
        mean, second, third, fourth = (each / self.rows for each in sums)
        variance = second - mean**2
        skew = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
        kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2
        return np.exp(-self.rows * (skew**2 + (kurtosis - 3) ** 2 / 4) / 12)


@struct(frozen=False)
class BreuschPagan(SumsByFit):
    """Koenker's form: n R² of the squared residuals on the model's columns is chi-squared."""

    projections: Floats  # fit, column, 2: W'1 and W'e^2

    @staticmethod
    def of(residuals: Residuals) -> "BreuschPagan":
        segments, columns = residuals.segments, np.ones((2, len(residuals.fits)))
        columns[1] = residuals.squared
        return BreuschPagan(segments.keys, residuals.whitened.cross(columns))

    def test(
        self, powers: ResidualPowers, rank: Ints, add_constant: bool = False
    ) -> tuple[Floats, Floats]:
        """Its p; and how far the fitted variance swings about its mean, as a share of that.

        lmtest takes the columns as they are. With weights or no intercept they lack a constant.
        """
        rows, of_ones = powers.rows, self.projections[..., 0]
        variance = powers.second / rows
        slopes = self.projections[..., 1] - variance[:, None] * of_ones
        explained, df = np.square(slopes).sum(axis=1), rank - 1
        if add_constant:
            lacking = left_over(rows, of_ones)
            explained += np.square(np.vecdot(slopes, of_ones)) / lacking
            df = df + np.isfinite(lacking)
        total = powers.fourth - rows * variance**2
        statistic = np.where((df > 0) & (total > 1e-12 * rows), rows * explained / total, np.nan)
        return special.chdtrc(df, statistic), np.sqrt(explained / rows) / variance


@struct(frozen=False)
class DurbinWatson(SumsByFit):
    """Its statistic is the sum of (e_t - e_(t-1))^2 over that of e_t^2."""

    squared_steps: Floats
    first: Floats  # the residuals at the two ends, for the steps between blocks
    last: Floats

    @staticmethod
    def of(residuals: Residuals) -> "DurbinWatson":
        segments, scaled = residuals.segments, residuals.scaled
        steps = np.empty(len(scaled))
        np.subtract(scaled[1:], scaled[:-1], out=steps[1:])
        steps[segments.starts] = 0
        first, last = scaled[segments.starts], scaled[segments.ends - 1]
        return DurbinWatson(segments.keys, segments.sum_of_squares(steps), first, last)

    def add(self, later: "DurbinWatson") -> None:
        is_same = np.array_equal(later.fits, self.fits)  # far sooner than `isin`
        goes_on = is_same or np.isin(later.fits, self.fits)
        at = self.make_room(later.fits)
        step = np.where(goes_on, later.first - self.last[at], 0)
        self.squared_steps[at] += later.squared_steps + step**2
        self.first[at], self.last[at] = np.where(goes_on, self.first[at], later.first), later.last


@struct(frozen=False)
class LargestCook(SumsByFit):
    combine = np.maximum
    cook: Floats

    @staticmethod
    def of(residuals: Residuals) -> "LargestCook":
        if ceiling := residuals.ceiling:  # NaN, as at full leverage, rules no row out
            likeliest = np.arange(len(ceiling.cook)) == ceiling.cook.argmax()
            to_beat = residuals.take(likeliest).cook
            residuals = residuals.take(likeliest | ~(ceiling.cook < to_beat))
        segments = residuals.segments
        return LargestCook(segments.keys, segments.reduce(np.maximum, residuals.cook))
