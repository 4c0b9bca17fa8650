"""Find coordinates in which the columns are orthonormal, and the columns that repeat others."""

from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, diagonal, pairs, reciprocal
from linreg_cli.exact.rational import Exact, binary_unit

ALIASED = 1e-14  # a column's residual, as a share of the terms that cancel to give it
NEAR_IDENTITY = 1e-10
UNRESOLVED = 1e-12  # a squared residual that one round in float64 cannot tell from zero
MOST_ROUNDS = 100
EMPTY = 1e30  # the weight of a column that was always zero: any value breaks its tie


@dataclass(frozen=True)
class Whitening:
    basis: Exact  # T, upper triangular, with zeros for the columns that are not kept
    gram: Exact  # T.T @ G @ T, nearly the identity
    polish: Floats  # P, upper triangular, for which T @ P is orthonormal to the last digit
    kept: Flags
    ties: Floats  # for each aliased column, a combination that is zero on every row


def whiten(gram: Exact, wanted: Flags) -> Whitening:
    """Factorise in float64, apply that to the exact moments, and repeat until it has worked."""
    identity = np.eye(wanted.shape[1])
    sizes = gram.diagonal().sqrt()
    kept = wanted & (sizes > 0)
    ties = EMPTY * identity * (wanted & ~kept)[:, None, :]
    basis, current = None, gram.where(pairs(kept))
    for _ in range(MOST_ROUNDS):
        cosines, lengths = current.normalised()
        weights = identity * kept[:, None, :] if basis is None else basis.rounded()
        cancelled = (np.abs(weights) * sizes[:, :, None]).sum(axis=1)
        aliased = _safe_to_drop(kept & (lengths <= ALIASED * cancelled), weights, cosines)
        if basis is not None and aliased.any():
            ties += weights * (aliased * reciprocal(cancelled))[:, None, :]
            kept = kept & ~aliased
            basis = basis.where(pairs(kept))
        elif basis is not None and _is_identity(cosines, lengths, kept):
            error = current.rounded() - identity * kept[:, None, :]
            polish = identity - np.triu(error, 1) - identity * error / 2
            return Whitening(basis, current, polish, kept, ties)
        else:
            step = _short(_orthonormalise(cosines) * kept[:, None, :], lengths)
            basis = step if basis is None else basis @ step
        current = basis.transposed @ (gram @ basis)
    raise ArithmeticError("whitening did not settle")


def _is_identity(cosines: Floats, lengths: Floats, kept: Flags) -> bool:
    orthogonal = np.abs(np.triu(cosines, 1)).max() < NEAR_IDENTITY
    return bool(orthogonal and np.abs(lengths - kept).max() < NEAR_IDENTITY)


def _safe_to_drop(suspects: Flags, weights: Floats, cosines: Floats) -> Flags:
    """A suspect waits while it leans on an earlier column that is itself in doubt."""
    if not suspects.any():
        return suspects
    in_doubt = suspects | (np.square(np.triu(cosines, 1)).sum(axis=1) > 0.25)
    return suspects & ~((np.triu(weights, 1) != 0) & in_doubt[:, :, None]).any(axis=1)


def _orthonormalise(cosines: Floats) -> Floats:
    """Gram-Schmidt in column order. Later columns do not lean on one that is lost in rounding."""
    result, trusted = np.zeros_like(cosines), np.zeros_like(cosines)
    squares = diagonal(cosines)
    for j in range(cosines.shape[1]):
        earlier = trusted[:, :j, :j]
        shares = cosines[:, None, j, :j] @ earlier
        left = squares[:, j] - np.square(shares).sum(axis=(1, 2))
        resolved = left > UNRESOLVED
        result[:, :j, j] = -(earlier @ shares.mT)[:, :, 0]
        result[:, j, j] = 1
        result[:, : j + 1, j] /= np.sqrt(np.where(resolved, left, 1))[:, None]
        trusted[:, : j + 1, j] = result[:, : j + 1, j] * resolved[:, None]
    return result


def _short(step: Floats, lengths: Floats) -> Exact:
    """`step / lengths`, without the bits too small to matter, which lengthen every product."""
    unit = binary_unit(lengths)
    near_one = step / np.where(lengths > 0, lengths * unit, 1)[:, :, None]
    return Exact.of(np.ldexp(np.rint(np.ldexp(near_one, 52)), -52)) * unit[:, :, None]
