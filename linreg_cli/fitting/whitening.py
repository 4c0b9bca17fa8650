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
EMPTY = 1e30  # the null-space weight of a column that was always zero, so that any value shows


@dataclass(frozen=True, kw_only=True)
class Whitening:
    basis: Exact  # T: fit, column, column; with zeros for the columns that are not kept
    gram: Exact  # T'G T, nearly the identity
    polish: Floats  # P, upper triangular, for which X T P is orthonormal to the last digit
    kept: Flags  # fit, column
    null_space: Floats  # as T: for each aliased column, a combination that is zero on every row

    @cached_property
    def inverse_root(self) -> Floats:
        """R = T P, for which R @ R.T is the inverse of G."""
        return self.basis.rounded() @ self.polish

    @cached_property
    def unit_errors(self) -> Floats:
        """Fit, column: the coefficients' standard errors, were the residual SD 1."""
        return row_lengths(self.inverse_root)

    def coordinates(self, gram: Exact, coefficients: Exact) -> Floats:
        """The theta for which coefficients = R @ theta. It is R'G b, since R'G R = I."""
        return self.polish.mT @ (self.basis.transposed @ (gram @ coefficients)).rounded()


def whiten(gram: Exact, wanted: Flags) -> Whitening:
    """Columns are taken in order, so of those that repeat each other, the later is dropped."""
    sizes = gram.diagonal().sqrt()
    kept = wanted & (sizes > 0)
    null_space = EMPTY * _identity_on(wanted & ~kept)
    basis, current = None, gram.where(pairs(kept))
    for _ in range(MOST_ROUNDS):
        cosines, lengths = current.normalised()
        weights = _identity_on(kept) if basis is None else basis.rounded()
        cancelled = (np.abs(weights) * sizes[:, :, None]).sum(axis=1)
        aliased = _safe_to_drop(kept & (lengths <= ALIASED * cancelled), weights, cosines)
        if basis is not None and aliased.any():
            null_space += weights * np.where(aliased, reciprocal(cancelled), 0)[:, None, :]
            kept = kept & ~aliased
            basis = basis.where(pairs(kept))
        elif basis is not None and _is_identity(cosines, lengths, kept):
            polish = _first_order_root(current.rounded() - _identity_on(kept))
            return Whitening(
                basis=basis, gram=current, polish=polish, kept=kept, null_space=null_space
            )
        else:
            step = _shortened(np.where(kept[:, None, :], _gram_schmidt(cosines), 0), lengths)
            basis = step if basis is None else basis @ step
        current = basis.transposed @ (gram @ basis)
    raise ArithmeticError("whitening did not settle")


def _identity_on(columns: Flags) -> Floats:
    return np.where(columns[:, None, :], np.eye(columns.shape[1]), 0)


def _is_identity(cosines: Floats, lengths: Floats, kept: Flags) -> bool:
    orthogonal = np.abs(np.triu(cosines, 1)).max() < NEAR_IDENTITY
    return bool(orthogonal and np.abs(lengths - kept).max() < NEAR_IDENTITY)


def _first_order_root(error: Floats) -> Floats:
    """The upper triangular P with P'(I + error) P = I, but for terms in error^2."""
    identity = np.eye(error.shape[1])
    return identity - np.triu(error, 1) - identity * error / 2


def _safe_to_drop(suspects: Flags, weights: Floats, cosines: Floats) -> Flags:
    """A suspect waits while it is made from an earlier column that is itself in doubt."""
    if not suspects.any():
        return suspects
    in_doubt = suspects | (np.square(np.triu(cosines, 1)).sum(axis=1) > 0.25)
    return suspects & ~((np.triu(weights, 1) != 0) & in_doubt[:, :, None]).any(axis=1)


def _gram_schmidt(cosines: Floats) -> Floats:
    """Column j of the result makes column j of X, less its projection on those before it.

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
