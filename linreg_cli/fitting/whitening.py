"""Find coordinates in which the columns are orthonormal, and the columns that repeat others.

For G = X'X, we want an upper triangular T with T'G T = I: the inverse of G's Cholesky factor.
Float64 finds it only roughly where the columns are nearly dependent. So the rough T is applied to
the exact G, and the result, which is far better conditioned, is factorised again. A few rounds
give the identity to ten digits. It is Cholesky QR with reorthogonalisation, done on the moments.

Every array's first axis runs over fits.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, diagonal, pairs, reciprocal, row_lengths
from linreg_cli.exact.rational import Exact, binary_unit

ALIASED = 1e-14  # a column's residual, as a share of the terms that cancel to give it
NEAR_IDENTITY = 1e-10
UNRESOLVED = 1e-12  # a squared residual that one round in float64 cannot tell from zero
MOST_ROUNDS = 100
IN_DOUBT = 0.25  # a column's squared cosines with earlier ones, while it is far from orthogonal
# A column of zeros has no scale. With a huge weight in the null space, any other value in a new
# row makes that row inestimable.
EMPTY = 1e30


@dataclass(frozen=True, kw_only=True)
class Whitening:
    transform: Exact  # T: fit, column, column; with zeros for the columns that are not kept
    gram: Exact  # T'G T, nearly the identity
    polish: Floats  # P, upper triangular, for which X T P is orthonormal to the last digit
    kept: Flags  # fit, column
    null_space: Floats  # as T: for each aliased column, a combination that is zero on every row

    @cached_property
    def inverse_root(self) -> Floats:
        """R = T P, for which R @ R.T is the inverse of G."""
        return self.transform.rounded() @ self.polish

    @cached_property
    def unit_errors(self) -> Floats:
        """Fit, column: the coefficients' standard errors, were the residual SD 1."""
        return row_lengths(self.inverse_root)

    def coordinates(self, gram: Exact, coefficients: Exact) -> Floats:
        """The theta for which coefficients = R @ theta. It is R'G b, since R'G R = I."""
        return self.polish.mT @ (self.transform.transposed @ (gram @ coefficients)).rounded()


def whiten(gram: Exact, wanted: Flags, noise: Floats | None = None) -> Whitening:
    """Columns are taken in order, so of those that repeat each other, the later is dropped.

    Column j of X T is sum(T[i, j] * x_i). It is aliased if its length is no more than the rounding
    of those terms, whose size is cancelled[j] = sum(|T[i, j]| * |x_i|). Columns that were computed
    have their `noise` too, as `Moments` describes it.
    """
    sizes = gram.diagonal().sqrt()
    noise = np.zeros((len(sizes), 0, sizes.shape[1])) if noise is None else noise
    kept = wanted & ((sizes > 0) | noise.any(axis=1))
    null_space = EMPTY * _identity_on(wanted & ~kept)
    transform, current = None, gram.where(pairs(kept))  # T, and T'G T
    for _ in range(MOST_ROUNDS):
        cosines, lengths = current.normalised()
        rounded_t = _identity_on(kept) if transform is None else transform.rounded()
        cancelled = (np.abs(rounded_t) * sizes[:, :, None]).sum(axis=1)
        cancelled += np.abs(noise @ rounded_t).sum(axis=1) / ALIASED
        aliased = _safe_to_drop(kept & (lengths <= ALIASED * cancelled), rounded_t, cosines)
        if transform is not None and aliased.any():  # drop them
            null_space += rounded_t * np.where(aliased, reciprocal(cancelled), 0)[:, None, :]
            kept = kept & ~aliased
            transform = transform.where(pairs(kept))
        elif transform is not None and _is_identity(cosines, lengths, kept):  # done
            polish = _first_order_root(current.rounded() - _identity_on(kept))
            return Whitening(
                transform=transform, gram=current, polish=polish, kept=kept, null_space=null_space
            )
        else:  # refine T
            step = _shortened(np.where(kept[:, None, :], _gram_schmidt(cosines), 0), lengths)
            transform = step if transform is None else transform @ step
        current = transform.transposed @ (gram @ transform)
    raise ArithmeticError("whitening did not settle")


def _identity_on(columns: Flags) -> Floats:
    return np.where(columns[:, None, :], np.eye(columns.shape[1]), 0)


def _is_identity(cosines: Floats, lengths: Floats, kept: Flags) -> bool:
    orthogonal = np.abs(np.triu(cosines, 1)).max() < NEAR_IDENTITY
    return bool(orthogonal and np.abs(lengths - np.where(kept, 1, 0)).max() < NEAR_IDENTITY)


def _first_order_root(error: Floats) -> Floats:
    """The upper triangular P with P'(I + error) P = I, but for terms in error^2."""
    identity = np.eye(error.shape[1])
    return identity - np.triu(error, 1) - identity * error / 2


def _safe_to_drop(suspects: Flags, transform: Floats, cosines: Floats) -> Flags:
    """A suspect waits while it is made from an earlier column that is itself in doubt."""
    if not suspects.any():
        return suspects
    in_doubt = suspects | (np.square(np.triu(cosines, 1)).sum(axis=1) > IN_DOUBT)
    return suspects & ~((np.triu(transform, 1) != 0) & in_doubt[:, :, None]).any(axis=1)


def _gram_schmidt(cosines: Floats) -> Floats:
    """X @ result[:, j] is column j less its projection on the earlier ones, scaled to length 1.

    Where that remainder is lost in rounding, it is left unscaled, and later columns ignore it.
    """
    result, trusted = np.zeros_like(cosines), np.zeros_like(cosines)
    squares = diagonal(cosines)
    for j in range(cosines.shape[1]):
        earlier = trusted[:, :j, :j]
        projections = cosines[:, None, j, :j] @ earlier
        remainder = squares[:, j] - np.square(projections).sum(axis=(1, 2))
        resolved = remainder > UNRESOLVED
        result[:, :j, j] = -(earlier @ projections.mT)[:, :, 0]
        result[:, j, j] = 1
        result[:, : j + 1, j] /= np.sqrt(np.where(resolved, remainder, 1))[:, None]
        trusted[resolved, : j + 1, j] = result[resolved, : j + 1, j]
    return result


def _shortened(step: Floats, lengths: Floats) -> Exact:
    """`step / lengths`, without the bits too small to matter, which lengthen every product."""
    unit = binary_unit(lengths)
    near_one = step / np.where(lengths > 0, lengths * unit, 1)[:, :, None]
    return Exact.of(np.ldexp(np.rint(np.ldexp(near_one, 52)), -52)) * unit[:, :, None]
