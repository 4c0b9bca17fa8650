"""The finished moments of a model's columns, and what follows from them alone."""

from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Floats, reciprocal
from linreg_cli.exact.rational import Exact
from linreg_cli.structs import struct

EXACT_ZERO = 1e-36  # of the target's length: what descent leaves of a true zero


@struct
class Moments:
    """Z.T @ W @ Z for Z = [X y], where X's first column is 1 and W holds the weights."""

    matrix: Exact  # fit, column, column
    # Where Z was computed: fit, source, column. Z @ v is off by at most sum(abs(noise @ v)).
    noise: Floats | None = None

    @cached_property
    def xtx(self) -> Exact:
        return self.matrix[:, :-1, :-1]

    @property
    def noise_of_x(self) -> Floats | None:
        return None if self.noise is None else self.noise[:, :, :-1]

    @cached_property
    def xty(self) -> Exact:
        return self.matrix[:, :-1, -1:]

    @cached_property
    def yty(self) -> Exact:
        return self.matrix[:, -1, -1]

    @cached_property
    def total_weight(self) -> Exact:
        """Without weights, the number of rows."""
        return self.matrix[:, 0, 0]

    @cached_property
    def lengths(self) -> Floats:
        """Fit, column of Z: the root of its sum of squares."""
        return self.matrix.diagonal().sqrt()

    @cached_property
    def means(self) -> Floats:
        return np.nan_to_num(self.matrix[:, 0].over(self.total_weight[:, None]))

    def centred(self, columns: list[int] | slice) -> Exact:
        """Their cross-products about the means, times n so as not to divide: n Z'Z - (Z'1)(1'Z)."""
        sums, products = self.matrix[:, 0, columns], self.matrix[:, columns][:, :, columns]
        return products * self.total_weight[:, None, None] - sums[:, :, None] * sums[:, None, :]

    @cached_property
    def centred_squares(self) -> Exact:
        """Fit, column: the diagonal of `centred`."""
        sums = self.matrix[:, 0]
        return self.matrix.diagonal() * self.total_weight[:, None] - sums * sums

    @cached_property
    def correlations(self) -> Floats:
        return self.correlations_of(slice(None))

    def correlations_of(self, columns: list[int] | slice) -> Floats:
        return self.centred(columns).normalised()[0]

    @cached_property
    def deviations(self) -> Floats:
        """The columns' standard deviations, with the divisor n."""
        return self.centred_squares.sqrt() * reciprocal(self.total_weight.rounded())[:, None]

    @property
    def centred_lengths(self) -> Floats:
        """As `lengths`, but about each column's mean."""
        return self.deviations * self.total_weight.sqrt()[:, None]

    def rss_at(self, coefficients: Exact) -> Exact:
        """The residual sum of squares of any b (fit, column, 1): y'y - b'(2 X'y - X'X b)."""
        explained = coefficients.transposed @ (self.xty * 2.0 - self.xtx @ coefficients)
        rss = self.yty - explained[:, 0, 0]
        least = EXACT_ZERO * self.lengths[:, -1]
        if self.noise is not None:
            off = self.noise[:, :, -1:] - self.noise[:, :, :-1] @ coefficients.rounded()
            least = least + np.abs(off).sum(axis=(1, 2))
        return rss.where(rss.sqrt() > least)


def side_by_side(by_fold: Exact) -> Moments:
    """Each fold of each fit as a fit of its own."""
    return Moments(Exact(np.concatenate(by_fold.ints), by_fold.denominator))
