"""Find coordinates in which the columns are orthonormal, and the columns that repeat others.

For G = X'X, we want an upper triangular T with T'G T = I: the inverse of G's Cholesky factor.
Float64 finds it only roughly where the columns are nearly dependent. So the rough T is applied to
the exact G, and the result, which is far better conditioned, is factorised again. A few rounds
give the identity to ten digits. It is Cholesky QR with reorthogonalisation, done on the moments.

Most data needs no fractions for this, and takes the quicker way of `tame_whitening`.

Every array's first axis runs over fits.
"""

from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, pairs, reciprocal, row_lengths
from linreg_cli.exact.rational import Exact, binary_unit, is_moderate
from linreg_cli.fitting.gram_schmidt import (
    ALIASED,
    NEAR_IDENTITY,
    cancelled_sizes,
    first_order_root,
    gram_schmidt,
    identity_on,
    on_grid,
)
from linreg_cli.fitting.tame_whitening import whiten_tame
from linreg_cli.structs import struct

MOST_ROUNDS = 100
IN_DOUBT = 0.25  # a column's squared cosines with earlier ones, while it is far from orthogonal
# A column of zeros has no scale. With a huge weight in the null space, any other value in a new
# row makes that row inestimable.
EMPTY = 1e30


@struct(kw_only=True)
class Whitening:
    rounded: Floats  # T: fit, column, column; with zeros for the columns that are not kept
    in_full: Exact | None = None  # T, where floats cannot hold it
    polish: Floats  # P, upper triangular, for which X T P is orthonormal to the last digit
    kept: Flags  # fit, column
    null_space: Floats  # as T: for each aliased column, a combination that is zero on every row

    @property
    def is_tame(self) -> bool:
        return self.in_full is None

    @cached_property
    def transform(self) -> Exact:
        return Exact.of(self.rounded) if self.in_full is None else self.in_full

    @cached_property
    def inverse_root(self) -> Floats:
        """R = T P, for which R @ R.T is the inverse of G."""
        return self.rounded @ self.polish

    @cached_property
    def unit_errors(self) -> Floats:
        """Fit, column: the coefficients' standard errors, were the residual SD 1."""
        return row_lengths(self.inverse_root)

    def step_for(self, gradient: Exact) -> Floats:
        """T' @ gradient, to ten digits or more."""
        if self.is_tame:
            return self.rounded.mT @ gradient.rounded()
        return (self.transform.transposed @ gradient).rounded()

    def on_columns(self, step: Floats) -> Exact:
        """T @ step, to ten digits or more."""
        return Exact.of(self.rounded @ step) if self.is_tame else self.transform @ Exact.of(step)

    def coordinates(self, gram: Exact, coefficients: Exact) -> Floats:
        """The theta for which coefficients = R @ theta. It is R'G b, since R'G R = I."""
        rough = self.step_for(gram @ coefficients)
        if not self.is_tame:
            return self.polish.mT @ rough
        # In floats, a huge early theta, such as the target's mean, leaks into the later ones. So
        # find what is left of b, and then undo P, which being triangular lets nothing through.
        left = self.step_for(gram @ (coefficients - self.transform @ Exact.of(rough)))
        on_t = rough + self.polish @ (self.polish.mT @ left)
        return on_t - (self.polish - np.eye(self.polish.shape[1])) @ on_t


def whiten(gram: Exact, wanted: Flags, noise: Floats | None = None) -> Whitening:
    """Columns are taken in order, so of those that repeat each other, the later is dropped.

    Column j of X T is sum(T[i, j] * x_i). It is aliased if its length is no more than the rounding
    of those terms, whose size is cancelled[j] = sum(|T[i, j]| * |x_i|). Columns that were computed
    have their `noise` too, as `Moments` describes it.
    """
    sizes = gram.diagonal().sqrt()
    noise = np.zeros((len(sizes), 0, sizes.shape[1])) if noise is None else noise
    kept = wanted & ((sizes > 0) | noise.any(axis=1))
    null_space = EMPTY * identity_on(wanted & ~kept)
    if is_moderate(sizes) and (tame := whiten_tame(gram, kept, sizes, noise, null_space)):
        return Whitening(**vars(tame))
    transform, current = None, gram.where(pairs(kept))  # T, and T'G T
    for _ in range(MOST_ROUNDS):
        cosines, lengths = current.normalised()
        rounded_t = identity_on(kept) if transform is None else transform.rounded()
        cancelled = cancelled_sizes(rounded_t, sizes, noise)
        aliased = _safe_to_drop(kept & (lengths <= ALIASED * cancelled), rounded_t, cosines)
        if transform is not None and aliased.any():  # drop them
            null_space += rounded_t * np.where(aliased, reciprocal(cancelled), 0)[:, None, :]
            kept = kept & ~aliased
            transform = transform.where(pairs(kept))
        elif transform is not None and _is_identity(cosines, lengths, kept):  # done
            polish = first_order_root(current.rounded() - identity_on(kept))
            return Whitening(
                in_full=transform,
                rounded=rounded_t,
                polish=polish,
                kept=kept,
                null_space=null_space,
            )
        else:  # refine T
            step = _shortened(np.where(kept[:, None, :], gram_schmidt(cosines)[0], 0), lengths)
            transform = step if transform is None else transform @ step
        current = transform.transposed @ (gram @ transform)
    raise ArithmeticError("whitening did not settle")


def _is_identity(cosines: Floats, lengths: Floats, kept: Flags) -> bool:
    orthogonal = np.abs(np.triu(cosines, 1)).max() < NEAR_IDENTITY
    return bool(orthogonal and np.abs(lengths - np.where(kept, 1, 0)).max() < NEAR_IDENTITY)


def _safe_to_drop(suspects: Flags, transform: Floats, cosines: Floats) -> Flags:
    """A suspect waits while it is made from an earlier column that is itself in doubt."""
    if not suspects.any():
        return suspects
    in_doubt = suspects | (np.square(np.triu(cosines, 1)).sum(axis=1) > IN_DOUBT)
    return suspects & ~((np.triu(transform, 1) != 0) & in_doubt[:, :, None]).any(axis=1)


def _shortened(step: Floats, lengths: Floats) -> Exact:
    """`step / lengths`, on a grid that suits each column."""
    unit = binary_unit(lengths)
    near_one = step / np.where(lengths > 0, lengths * unit, 1)[:, :, None]
    return Exact.of(on_grid(near_one)) * unit[:, :, None]
