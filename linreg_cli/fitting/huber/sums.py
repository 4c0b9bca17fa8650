"""One pass of Huber's fit: the sums that give its loss's gradient and curvature at a point.

With r a row's residual times the root of its weight, u = r / scale and psi = clip(u, -K, K).
A row is inside if |u| <= K. Its whitened columns are x, so that no sum cancels or overflows.
"""

from collections.abc import Mapping

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, pick
from linreg_cli.data.rows import Rows, chunks
from linreg_cli.data.segments import Segments
from linreg_cli.encoding.batches import Batch
from linreg_cli.fitting.basis import Basis
from linreg_cli.options import Validation
from linreg_cli.structs import struct

K = 1.345  # with normal noise, the fit is then 95% as efficient as least squares
ROUNDING = 2.0**-51  # of a residual, as a share of the terms that cancel to give it
COARSE = 0.01  # rounding past this share of the scale could pass for noise


@struct(frozen=False, kw_only=True)
class HuberSums:
    """Each array's first axis runs over fits."""

    rows: Floats
    inside: Floats  # how many are
    inside_xx: Floats  # fit, column, column
    inside_xu: Floats  # fit, column
    inside_uu: Floats
    outside_xx: Floats  # each row with its weight, K / |u|
    outside_pull: Floats  # fit, column: x psi
    bend: Floats  # the loss at the last point, over its scale, above the tangent plane from here
    telling: Floats  # how many rows inside have a residual, and a target other than zero
    squared_rounding: Floats  # of u, inside
    sharpness: Floats  # 1 / (1 + the rounding of u), inside

    @staticmethod
    def zeros(fits: int, width: int) -> "HuberSums":
        shapes = dict.fromkeys(HuberSums.__annotations__, tuple[int, ...]())
        shapes |= dict.fromkeys(["inside_xu", "outside_pull"], (width,))
        shapes |= dict.fromkeys(["inside_xx", "outside_xx"], (width, width))
        return HuberSums(**{name: np.zeros((fits, *shape)) for name, shape in shapes.items()})

    def add(self, parts: list[tuple[Ints, "HuberSums"]]) -> None:
        """Each part covers only the fits that it names."""
        for fits, part in parts:
            for name, values in vars(self).items():
                values[fits] += getattr(part, name)

    def merge(self, later: "HuberSums") -> None:
        self.add([(np.arange(len(self.rows)), later)])

    def take_over(self, fits: Ints, other: "HuberSums") -> None:
        for name, values in vars(self).items():
            values[fits] = getattr(other, name)[fits]


@struct(kw_only=True)
class Point:
    """For each fit. A row's fitted value is `offset + working columns @ coefficients`."""

    offset: Floats
    coefficients: Floats  # fit, working column
    scale: Floats


@struct(kw_only=True)
class SumHuber:
    """The work on one batch. With folds, a group has a fit for each, to the rows of the others."""

    basis: Basis  # by group
    index: Mapping[str, int]  # of each group
    target: int
    weight: int | None
    validation: Validation
    whitening: Floats  # fit, working column, column
    point: Point
    last: Point
    moving: Ints  # the fits that are still wanted

    def __call__(self, batch: Batch) -> list[tuple[Ints, HuberSums]]:
        if not len(batch.rows):
            return []
        rows, groups = batch.rows.by_fit(self.index)
        folds, parts = self.validation.folds, []
        own_fold = batch.folds(rows, self.validation) if folds > 1 else -1
        is_moving = np.isin(np.arange(len(self.whitening)), self.moving)
        for fold in range(folds):
            fits = groups * folds + fold
            wanted = is_moving[fits] & (own_fold != fold)
            some, fits = (rows, fits) if wanted.all() else (rows.take(wanted), fits[wanted])
            if len(some):
                pieces = chunks(len(some), self.basis.chunk_rows)
                parts += [self._of_chunk(some.take(each), fits[each]) for each in pieces]
        return parts

    def _of_chunk(self, rows: Rows, fits: Ints) -> tuple[Ints, HuberSums]:
        segments, point, last = Segments(fits), self.point, self.last
        centre = Segments(fits // self.validation.folds).spread(self.basis.centre)
        working = self.basis.expand(rows, centre)
        lines = np.stack([point.coefficients, last.coefficients], axis=2)
        mapped = working.times(np.concatenate([self.whitening, lines], axis=2), segments)
        x, (fitted, last_fitted), target = mapped[:-2], mapped[-2:], rows.values[self.target]
        root_weight: Floats | float = 1.0
        if self.weight is not None:
            root_weight = np.sqrt(rows.values[self.weight])
            x *= root_weight
        to_u = root_weight / segments.spread(point.scale)
        centred = target - segments.spread(point.offset)
        u = (centred - fitted) * to_u
        last_u = target - segments.spread(last.offset) - last_fitted
        last_u *= root_weight / segments.spread(last.scale)

        # A residual that is only rounding is zero, or else a perfect fit would never settle.
        terms = np.abs(centred) + abs(working).times(np.abs(lines[:, :, :1]), segments)[0]
        rounding = ROUNDING * terms * to_u
        with_target = rounding + ROUNDING * np.abs(target) * to_u
        is_coarse = with_target > COARSE
        u[is_coarse & (np.abs(u) <= with_target)] = 0
        last_u[np.abs(last_u) * segments.spread(last.scale / point.scale) <= with_target] = 0
        rounding[is_coarse] = np.where(u[is_coarse] == 0, 0, with_target[is_coarse])

        psi, last_psi = u.clip(-K, K), last_u.clip(-K, K)
        inside = psi == u
        outside_xx, outside_pull = _outside(x, u, fits, np.flatnonzero(~inside), segments.keys)
        x_and_u = mapped[:-1]  # u takes the place of `fitted`, so that one product serves for both
        x_and_u[-1] = psi
        x_and_u *= inside.astype(float)
        products = segments.cross(x_and_u, x_and_u)
        return segments.keys, HuberSums(
            rows=segments.sizes.astype(float),
            inside=segments.sum(inside).astype(float),
            inside_xx=products[:, :-1, :-1],
            inside_xu=products[:, :-1, -1],
            inside_uu=products[:, -1, -1],
            outside_xx=outside_xx,
            outside_pull=outside_pull,
            # Zero for a row that stays out on one side, so that a gross one swamps nothing.
            bend=segments.sum((last_psi - psi) * (last_u - (last_psi + psi) / 2)),
            telling=segments.sum(inside & (u != 0) & (target != 0)).astype(float),
            squared_rounding=segments.sum_of_squares(np.where(inside, rounding, 0)),
            sharpness=segments.sum(inside / (1 + with_target)),
        )


def _outside(x: Floats, u: Floats, fits: Ints, outside: Ints, keys: Ints) -> tuple[Floats, Floats]:
    """`outside_xx` and `outside_pull`."""
    products, pull = np.zeros((len(keys), len(x), len(x))), np.zeros((len(keys), len(x)))
    if len(outside):
        segments, x, u = Segments(fits[outside]), pick(x, outside), u[outside]
        at = keys.searchsorted(segments.keys)
        pull[at] = segments.cross(np.copysign(K, u)[None], x)[:, 0]
        x *= np.sqrt(K / np.abs(u))
        products[at] = segments.cross(x, x)
    return products, pull
