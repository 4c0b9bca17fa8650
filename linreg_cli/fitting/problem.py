"""What every way to fit is given: each group's columns, and their exact cross-products."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.data.extents import Extents
from linreg_cli.data.labels import Numbering
from linreg_cli.data.rows import CONSTANT, Column
from linreg_cli.encoding.precedent import Bases
from linreg_cli.errors import DataError
from linreg_cli.exact.moments import Moments, side_by_side
from linreg_cli.exact.rational import MODERATE, Exact
from linreg_cli.first_pass.totals import FirstPass, fold_keys
from linreg_cli.fitting.absorbed.effects import Absorbed
from linreg_cli.fitting.basis import Basis
from linreg_cli.structs import struct
from linreg_cli.terms.columns import ModelColumns, model_columns, sorted_groups, sorted_levels
from linreg_cli.terms.design import Design, Encoding
from linreg_cli.wording import listed, nearest, quoted

LARGEST_EXPONENT = 280  # floats end at 1e308, and descent needs room on both sides


@struct(kw_only=True)
class Problem:
    """One fit for each group, side by side: the first axis of every array runs over them."""

    design: Design
    groups: list[str]
    rows: Ints
    columns: ModelColumns
    moments: Moments
    by_fold: Exact  # the same: group, fold, column, column
    extents: Extents  # group, variable
    impossible: dict[int, str]  # why some groups cannot be fitted in any way
    centre: Floats | None = None  # group, variable: of the working columns, if not the means
    absorbed: Absorbed | None = None  # if so, the moments are of the columns less their effects

    @property
    def encoding(self) -> Encoding:
        return self.design.encoding

    @property
    def folds(self) -> int:
        return self.by_fold.ints.shape[1]

    @property
    def whole_moments(self) -> Moments:
        """Before any absorbed effects were taken out."""
        return self.absorbed.whole if self.absorbed else self.moments

    @property
    def absorbed_df(self) -> Ints:
        """What the effects take, beside the constant's one."""
        return self.absorbed.df if self.absorbed else np.zeros_like(self.rows)

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """Each variable's lowest and highest value, in all the groups."""
        return self.extents.low.min(axis=0), self.extents.high.max(axis=0)

    @cached_property
    def reported(self) -> Flags:
        """Fit, column. Beside absorbed effects, the constant is fitted but means nothing."""
        reported = self.columns.wanted.copy()
        if self.absorbed:
            reported[:, 0] = False
        return reported

    @cached_property
    def index(self) -> Numbering:
        return Numbering.of_texts(self.groups)

    @cached_property
    def basis(self) -> Basis:
        centre = self.extents.mean if self.centre is None else self.centre
        return Basis.about(np.nan_to_num(centre, posinf=0, neginf=0), self.columns.columns)

    def without_folds(self) -> "Problem":
        return replace(self, by_fold=self.moments.matrix[:, None])

    def basis_for(self, fits: int) -> Basis:
        """There may be several fits to each group, such as one for each fold."""
        each = fits // len(self.groups)
        if each == 1:
            return self.basis
        return Basis(self.basis.columns, self.basis.centre.repeat(each, axis=0))

    def training_moments(self) -> Moments:
        """For each group and then each fold, those of the other folds: the total less that one."""
        return side_by_side(self.moments.matrix[:, None] - self.by_fold)


def pose_problem(design: Design, first: FirstPass, preferred: Bases) -> Problem:
    """`preferred` has a baseline's base levels, which hold wherever the rows have them."""
    groups = sorted_groups(first.account.groups, len(design.encoding.by))
    keys = fold_keys(groups, first.folds)
    columns, impossible = _choose_columns(design, first, groups, preferred)
    both = with_target(columns, design.encoding)
    flat = first.digit_sums.cross(keys, both, both)
    by_fold = Exact(flat.ints.reshape(len(groups), first.folds, len(both), -1), flat.denominator)
    moments = Moments(flat if first.folds == 1 else by_fold.sum(axis=1))
    target = design.encoding.variables[design.encoding.target]
    _refuse_extremes(moments, [*columns.names, target.name])
    return Problem(
        design=design,
        groups=groups,
        rows=first.account.used(groups),
        columns=columns,
        moments=moments,
        by_fold=by_fold,
        extents=first.extents.of(groups),
        impossible=impossible,
    )


def with_target(columns: ModelColumns, encoding: Encoding) -> list[Column]:
    return [*columns.columns, (((encoding.target, 1),), ())]


def _choose_columns(
    design: Design, first: FirstPass, groups: list[str], preferred: Bases
) -> tuple[ModelColumns, dict[int, str]]:
    """From the levels that each group has; and the groups that lack a base that was named."""
    keys = fold_keys(groups, first.folds)
    levels = [sorted_levels(each) for each in first.levels]
    seen, bases, impossible = [], np.zeros((len(groups), len(levels)), np.int64), {}
    for at, own in enumerate(levels):
        weights = first.digit_sums.cross(keys, [CONSTANT], [((), ((at, level),)) for level in own])
        seen.append(present := (weights.ints != 0).reshape(len(groups), -1, len(own)).any(axis=1))
        bases[:, at] = present.argmax(axis=1)
        named, index = design.bases.get(at), {level: code for code, level in enumerate(own)}
        if named is None and not preferred:
            continue
        if named is not None and named not in index and not preferred:
            raise _no_such_base(design.encoding.categories[at], named, own)
        for fit, group in enumerate(groups):
            base = preferred.get((group, at), named)
            if base in index and present[fit, index[base]]:
                bases[fit, at] = index[base]
            elif named is not None and not preferred:
                impossible[fit] = f"No row has the base level {quoted(named)}. Choose another base."
    return model_columns(design, levels, seen, bases), impossible


def _no_such_base(column: str, base: str, levels: list[str]) -> DataError:
    known = nearest(base, levels) or f" Its levels are {listed([*map(quoted, levels)])}."
    return DataError(f"Column {quoted(column)} has no level {quoted(base)} to be the base.{known}")


def _refuse_extremes(moments: Moments, names: list[str]) -> None:
    lengths = moments.lengths
    if 1 / MODERATE < lengths.min() <= lengths.max() < MODERATE:
        return
    slopes = lengths[:, -1:] / lengths  # about the size of a coefficient
    extreme = (moments.matrix.diagonal().ints != 0) & ~_is_in_range(lengths)
    extreme |= (lengths > 0) & (lengths[:, -1:] > 0) & ~_is_in_range(slopes)
    if extreme.any():
        name = names[np.flatnonzero(extreme.any(axis=0))[-1]]
        raise DataError(
            f"The values of {quoted(name)}, or its coefficient, lie outside the range that can be "
            f"fitted, 1e-{LARGEST_EXPONENT} to 1e{LARGEST_EXPONENT}. Change their unit."
        )


def _is_in_range(sizes: np.ndarray) -> np.ndarray:
    return np.abs(np.log10(sizes)) < LARGEST_EXPONENT
