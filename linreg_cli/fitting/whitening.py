"""Find coordinates in which the columns are orthonormal, and the columns that repeat others.

For G = X'X, we want an upper triangular T with T'G T = I: the inverse of G's Cholesky factor.
Float64 finds it only roughly where the columns are nearly dependent. So the rough T is applied to
the exact G, and the result, which is far better conditioned, is factorised again. A few rounds
give the identity to ten digits. It is Cholesky QR with reorthogonalisation, done on the moments.

Most data is tame: T is small, so few digits cancel in T'G T. Floats with some spare digits then
find it as well as fractions would, in far less time. A column that simply repeats others leaves
the rest tame, and only its own remainder is found with fractions.

Every array's first axis runs over fits.
"""

from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, diagonal, pairs, reciprocal, row_lengths
from linreg_cli.exact.long_floats import long_product
from linreg_cli.exact.rational import Exact, binary_unit, is_moderate
from linreg_cli.structs import keyword_struct

ALIASED = 1e-14  # a column's residual, as a share of the terms that cancel to give it
NEAR_IDENTITY = 1e-10
UNRESOLVED = 1e-12  # a squared residual that one round in float64 cannot tell from zero
MOST_ROUNDS = 100
TAME_BITS = 30  # that may cancel in T'G T. Half as many cancel in a product with T alone
SPARE_BITS = 6
TAME_ROUNDS, TAME_ERROR = 3, 1e-4  # each round squares the error
IN_DOUBT = 0.25  # a column's squared cosines with earlier ones, while it is far from orthogonal
# A column of zeros has no scale. With a huge weight in the null space, any other value in a new
# row makes that row inestimable.
EMPTY = 1e30


@keyword_struct
class Whitening:
    transform: Exact  # T: fit, column, column; with zeros for the columns that are not kept
    rounded: Floats  # T, in floats
    is_tame: bool = False
    polish: Floats  # P, upper triangular, for which X T P is orthonormal to the last digit
    kept: Flags  # fit, column
    null_space: Floats  # as T: for each aliased column, a combination that is zero on every row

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
    null_space = EMPTY * _identity_on(wanted & ~kept)
    if is_moderate(sizes) and (tame := _whiten_tame(gram, kept, sizes, noise, null_space)):
        return tame
    transform, current = None, gram.where(pairs(kept))  # T, and T'G T
    for _ in range(MOST_ROUNDS):
        cosines, lengths = current.normalised()
        rounded_t = _identity_on(kept) if transform is None else transform.rounded()
        cancelled = _cancelled(rounded_t, sizes, noise)
        aliased = _safe_to_drop(kept & (lengths <= ALIASED * cancelled), rounded_t, cosines)
        if transform is not None and aliased.any():  # drop them
            null_space += rounded_t * np.where(aliased, reciprocal(cancelled), 0)[:, None, :]
            kept = kept & ~aliased
            transform = transform.where(pairs(kept))
        elif transform is not None and _is_identity(cosines, lengths, kept):  # done
            polish = _first_order_root(current.rounded() - _identity_on(kept))
            return Whitening(
                transform=transform,
                rounded=rounded_t,
                polish=polish,
                kept=kept,
                null_space=null_space,
            )
        else:  # refine T
            step = _shortened(np.where(kept[:, None, :], _gram_schmidt(cosines)[0], 0), lengths)
            transform = step if transform is None else transform @ step
        current = transform.transposed @ (gram @ transform)
    raise ArithmeticError("whitening did not settle")


def _whiten_tame(
    gram: Exact, kept: Flags, sizes: Floats, noise: Floats, null_space: Floats
) -> Whitening | None:
    """The same rounds in floats, on columns scaled to about length 1. None if it is not tame.

    G T is all but lower triangular, so only that product cancels: T'G T's upper triangle is made
    of its upper triangle, which is tiny off the diagonal.
    """
    unit = np.where(kept, binary_unit(sizes), 0)
    high, low = (part * pairs(unit) for part in gram.in_two_floats())
    rough, resolved = _gram_schmidt(high, least_share=2.0**-TAME_BITS)
    suspects, kept = kept & ~resolved, kept & resolved
    scaled = np.where(kept[:, None, :], rough, 0)
    if (ALIASED * _cancelled(scaled * unit[:, :, None], sizes, noise) > 0.5).any():
        return None
    if suspects.any():  # tame only if each is aliased outright
        fits = suspects.any(axis=1)
        relations, lengths = _remainders(gram[fits], rough[fits], unit[fits], kept[fits])
        cancelled = _cancelled(relations, sizes[fits], noise[fits])
        if (lengths > ALIASED * cancelled).any():
            return None
        null_space = null_space.copy()
        null_space[fits] += relations * reciprocal(cancelled)[:, None, :]
    lost_bits = int(np.frexp(np.vecdot(scaled.mT, scaled.mT).max())[1])
    for _ in range(TAME_ROUNDS):
        scaled = _on_grid(scaled)
        upper = np.triu(long_product(high, low, scaled, lost_bits + SPARE_BITS))
        error = np.triu(scaled.mT @ upper) - _identity_on(kept)
        largest, polish = np.abs(error).max(), _first_order_root(error)
        if not largest < TAME_ERROR:
            return None
        if largest < NEAR_IDENTITY:
            transform = scaled * unit[:, :, None]
            return Whitening(
                transform=Exact.of(transform),
                rounded=transform,
                is_tame=True,
                polish=polish,
                kept=kept,
                null_space=null_space,
            )
        scaled = scaled @ polish
    return None


def _remainders(gram: Exact, rough: Floats, unit: Floats, kept: Flags) -> tuple[Floats, Floats]:
    """V, where X @ V[:, j] is column j less its projection on the earlier kept ones; and lengths.

    They are zero for a column that is kept, or has no `unit`. `rough` holds a first V and T, on
    the scaled columns. Each round takes T T'G V from V, with G V exact, since all of it cancels.
    """
    left_out = (unit > 0) & ~kept
    at = np.flatnonzero(left_out.any(axis=0))
    transform, scale = np.where(kept[:, None, :], rough, 0), unit[:, :, None]
    scaled = _on_grid(np.where(left_out[:, None, at], rough[:, :, at], 0))
    is_earlier = np.arange(kept.shape[1])[:, None] < at
    for _ in range(TAME_ROUNDS):
        products = (gram @ Exact.of(scaled * scale)).rounded() * scale
        scaled = _on_grid(scaled - transform @ np.where(is_earlier, transform.mT @ products, 0))
    relations, lengths = np.zeros_like(rough), np.zeros_like(unit)
    relations[:, :, at] = scaled * scale
    exact = Exact.of(scaled * scale)
    squares = exact * (gram @ exact)
    lengths[:, at] = Exact(squares.ints.sum(axis=1), squares.denominator).sqrt()
    return relations, lengths


def _cancelled(transform: Floats, sizes: Floats, noise: Floats) -> Floats:
    of_terms = (sizes[:, None, :] @ np.abs(transform))[:, 0]
    return of_terms + np.abs(noise @ transform).sum(axis=1) / ALIASED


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


def _gram_schmidt(cosines: Floats, least_share: float = 0) -> tuple[Floats, Flags]:
    """X @ result[:, j] is column j less its projection on the earlier ones, scaled to length 1.

    Where that remainder is lost in rounding, it is left unscaled, and later columns ignore it.
    So too if its square is under `least_share` of its terms'. The flags mark the other columns.
    """
    result, trusted = np.zeros_like(cosines), np.zeros_like(cosines)
    squares = diagonal(cosines)
    for j in range(cosines.shape[1]):
        earlier = trusted[:, :j, :j]
        projections = cosines[:, None, j, :j] @ earlier
        remainder = squares[:, j] - np.square(projections).sum(axis=(1, 2))
        result[:, :j, j] = -(earlier @ projections.mT)[:, :, 0]
        result[:, j, j] = 1
        terms = result[:, : j + 1, j]
        resolved = remainder > np.maximum(UNRESOLVED, least_share * np.vecdot(terms, terms))
        result[:, : j + 1, j] /= np.sqrt(np.where(resolved, remainder, 1))[:, None]
        trusted[resolved, : j + 1, j] = result[resolved, : j + 1, j]
    return result, diagonal(trusted) != 0


def _shortened(step: Floats, lengths: Floats) -> Exact:
    """`step / lengths`, on a grid that suits each column."""
    unit = binary_unit(lengths)
    near_one = step / np.where(lengths > 0, lengths * unit, 1)[:, :, None]
    return Exact.of(_on_grid(near_one)) * unit[:, :, None]


def _on_grid(near_one: Floats) -> Floats:
    """Without the bits too small to matter, which lengthen every exact product."""
    return np.rint(near_one * 2.0**52) * 2.0**-52
