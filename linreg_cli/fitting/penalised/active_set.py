"""From near a penalised optimum to its last digit, with proof that it is the optimum.

Once it is known which coefficients are not zero (the active set), and their signs, the lasso's
penalty is linear. With W the total weight and S the columns' SDs, the optimum then solves

    (X'X + W ridge S^2) b = X'y - W lasso S sign(b)

which exact descent does, however tangled the columns. It is the optimum of the whole problem if
the signs hold, and no other column has |x'(y - X b)| > W lasso s: the Karush-Kuhn-Tucker
conditions. If not, the set is mended, as by Osborne, Presnell and Turlach (2000).
"""

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, reciprocal
from linreg_cli.exact.moments import Moments
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.optimum import Optimum, find_optimum
from linreg_cli.fitting.penalised.proximal import varying
from linreg_cli.structs import struct

TIE = 1e-12  # the SDs are rounded, so two columns that pull this nearly alike are level
ROUNDS_A_COLUMN, LEAST_ROUNDS = 4, 50


@struct(kw_only=True)
class Objective:
    moments: Moments
    kept: Flags  # fit, column
    lasso: Floats  # for each fit
    ridge: Floats
    sds: Floats  # fit, column

    @staticmethod
    def of(moments: Moments, kept: Flags, lasso: Floats, ridge: Floats) -> "Objective":
        sds = np.where(varying(moments), moments.deviations[:, :-1], 0)
        return Objective(moments=moments, kept=kept, lasso=lasso, ridge=ridge, sds=sds)

    def of_fits(self, fits: Ints) -> "Objective":
        return Objective(
            moments=Moments(self.moments.matrix[fits]),
            kept=self.kept[fits],
            lasso=self.lasso[fits],
            ridge=self.ridge[fits],
            sds=self.sds[fits],
        )

    @property
    def has_corner(self) -> Flags:
        """Fit, column: its penalty has a corner at zero, where the coefficient can rest."""
        return self.kept & (self.lasso[:, None] > 0) & (self.sds > 0)

    def given(self, signs: Floats) -> Moments:
        """Moments whose least squares is the optimum, if the coefficients have these signs."""
        weighted = self.moments.total_weight[:, None] * self.sds
        curvatures = weighted * self.sds * self.ridge[:, None]
        pulls = weighted * signs * self.lasso[:, None]
        on_diagonal, on_target = np.zeros((2, *self.moments.matrix.ints.shape), object)
        at = np.arange(signs.shape[1])
        on_diagonal[:, at, at], on_target[:, at, -1] = -curvatures.ints, pulls.ints
        ridged = self.moments.matrix - Exact(on_diagonal, curvatures.denominator)
        return Moments(ridged - Exact(on_target, pulls.denominator))

    def pulls(self, coefficients: Exact) -> Floats:
        """Fit, column: x'(y - X b) / (W lasso s), which may not pass 1 where b is zero."""
        moments = self.moments
        limits = moments.total_weight[:, None] * self.sds * self.lasso[:, None]
        return np.nan_to_num((moments.xty - moments.xtx @ coefficients)[:, :, 0].over(limits))


def finish(objective: Objective, start: Floats) -> tuple[Optimum, Flags]:
    """From coefficients (fit, column): the optimum, and which fits met its conditions."""
    fits, width = start.shape
    position = np.where(objective.has_corner, start, 0)
    signs, pending = np.sign(position), np.arange(fits)
    for _ in range(LEAST_ROUNDS + ROUNDS_A_COLUMN * width):
        own = objective if len(pending) == fits else objective.of_fits(pending)
        optimum = _solve(own, signs[pending])
        goals, pulls = optimum.coefficients.rounded()[:, :, 0], own.pulls(optimum.coefficients)
        corners, mended = own.has_corner, np.zeros(len(pending), bool)
        for at, fit in enumerate(pending.tolist()):
            guess = _Guess(position[fit], signs[fit])
            mended[at] = (
                guess.drop_dependent(optimum.whitening.null_space[at], own.sds[at])
                or guess.move_toward(np.where(corners[at], goals[at], 0))
                or guess.admit(np.where(corners[at], pulls[at], 0))
            )
        if not len(pending := pending[mended]):
            break
    if own is not objective:
        optimum = _solve(objective, signs)
    met = (optimum.whitening.kept == _active(objective, signs)).all(axis=1)
    met[pending] = False
    return optimum, met


def _active(objective: Objective, signs: Floats) -> Flags:
    return objective.kept & ((signs != 0) | ~objective.has_corner)


def _solve(objective: Objective, signs: Floats) -> Optimum:
    return find_optimum(objective.given(signs), _active(objective, signs))


@struct(frozen=False)
class _Guess:
    """One fit's slopes and signs, changed in place. Each method says whether the set changed.

    No move raises the objective, so the search ends.
    """

    position: Floats
    signs: Floats

    def drop_dependent(self, null_space: Floats, sds: Floats) -> bool:
        """Along a null direction only the penalty changes: go its way until a slope is zero."""
        directions = np.where(self.signs[:, None] != 0, null_space, 0).T
        dependent = np.flatnonzero(directions.any(axis=1))
        for at in dependent:
            direction = directions[at]
            changes = self.signs * sds * direction  # of the penalty
            if not changes.any():
                continue
            is_level = abs(changes.sum()) <= TIE * np.abs(changes).sum()
            rise = changes[at] if is_level and changes[at] else changes.sum()  # the later gives way
            zeroed = self._advance(-direction if rise > 0 else direction)
            directions = directions - np.outer(directions[:, zeroed] / direction[zeroed], direction)
            directions[:, zeroed] = 0
        return len(dependent) > 0

    def move_toward(self, goal: Floats) -> bool:
        """All the way, unless a slope would change its sign."""
        if (self.signs * goal < 0).any():
            self._advance(goal - self.position)
            return True
        self.position[:] = goal
        return False

    def admit(self, pulls: Floats) -> bool:
        """The column at zero that breaks its condition most."""
        excess = np.where(self.signs == 0, np.abs(pulls), 0)
        worst = excess.argmax()
        if excess[worst] <= 1 + TIE:
            return False
        self.signs[worst] = np.sign(pulls[worst])
        return True

    def _advance(self, direction: Floats) -> int:
        """As far as the first slope to reach zero, which leaves the set."""
        closing = self.signs * direction < 0
        room = np.where(closing, np.abs(self.position) * reciprocal(np.abs(direction)), np.inf)
        first = int(room.argmin())
        self.position += room[first] * direction
        self.position[first] = self.signs[first] = 0
        return first
