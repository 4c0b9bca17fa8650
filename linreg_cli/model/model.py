"""A fitted model: all that predicting, scoring and drift checks need, and none of the rows."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.data.rows import Rows
from linreg_cli.encoding.encoder import Encoder
from linreg_cli.encoding.precedent import Precedent
from linreg_cli.encoding.scope import RowScope
from linreg_cli.fitting.lines import Lines
from linreg_cli.group_labels import group_levels
from linreg_cli.model.baseline import Yardsticks
from linreg_cli.model.nesting import Nesting
from linreg_cli.options import Modelling, Reading
from linreg_cli.reading.cells.spellings import KnownLevels, Respell, unpadded
from linreg_cli.reading.dataset import Data, Dataset, Measure
from linreg_cli.reading.date_levels import spell_as
from linreg_cli.results import Summary
from linreg_cli.structs import struct
from linreg_cli.terms.design import Encoding, compared_columns


@struct
class Conventions:
    """The reading options that say what values mean, and so hold for new data too."""

    na: list[str]
    keep_na: bool
    keep_percent: bool
    merge_levels: bool
    date_format: str | None
    keep_levels: bool = False
    match_levels: bool = False  # whether other spellings of a level are taken for it
    zero: list[str] = field(default_factory=list)

    @staticmethod
    def of(reading: Reading) -> "Conventions":
        switches = reading.keep_na, reading.keep_percent, reading.merge_levels
        return Conventions(
            list(reading.na),
            *switches,
            reading.date_format,
            keep_levels=reading.keep_levels,
            match_levels=not reading.keep_levels,
            zero=list(reading.zero),
        )

    def added_to(self, reading: Reading) -> Reading:
        return replace(
            reading,
            na=[*(token for token in self.na if token not in reading.zero), *reading.na],
            zero=[*(token for token in self.zero if token not in reading.na), *reading.zero],
            keep_na=self.keep_na or reading.keep_na,
            keep_percent=self.keep_percent,
            merge_levels=self.merge_levels,
            keep_levels=self.keep_levels or (reading.keep_levels and not self.merge_levels),
            date_format=reading.date_format or self.date_format,
        )


@struct
class Model:
    """Arrays have an entry for each group that could be fitted. Without --by, there is one."""

    summary: Summary
    modelling: Modelling
    conventions: Conventions
    measures: dict[str, Measure]
    encoding: Encoding
    groups: list[str]
    lines: Lines
    low: Floats  # group, column of numbers
    high: Floats
    residual_sd: Floats  # NaN where intervals are withheld
    df: Floats  # of the intervals
    mean_row: Floats  # group, working column
    drift_root: Floats  # as the lines' covariance_root, but never below the robust errors
    bases: Ints  # group, category
    derived_low: Floats | None = None  # group, computed variable; format 1 has none
    derived_high: Floats | None = None
    yardsticks: Yardsticks | None = None  # format 1 has none
    coefficient_columns: dict[str, int] | None = None  # by term: its place in the working columns
    nesting: Nesting | None = None  # nor has a model with groups
    made_columns: dict[str, list[str]] | None = None  # and what of; format 1 does not say

    @cached_property
    def index(self) -> dict[str, int]:
        return {group: at for at, group in enumerate(self.groups)}

    @cached_property
    def _in_columns(self) -> list[int]:
        """The variables that the model's columns are powers of."""
        return sorted({at for monomial, _ in self.lines.basis.columns for at, _ in monomial})

    @property
    def predicting(self) -> list[int]:
        """The variables that a prediction is made from."""
        return [*self._in_columns, *self.encoding.computed_categories.values()]

    @cached_property
    def predictors(self) -> list[int]:
        """The columns of numbers that a prediction is made from."""
        return sorted({source for at in self.predicting for source in self.encoding.sources(at)})

    @cached_property
    def ranges(self) -> dict[int, tuple[Floats, Floats]]:
        """For each variable whose range bounds a prediction: each group's least and greatest."""
        if self.derived_low is None or self.derived_high is None:
            return {at: (self.low[:, at], self.high[:, at]) for at in self.predictors}
        low = np.hstack([self.low, self.derived_low])
        high = np.hstack([self.high, self.derived_high])
        return {at: (low[:, at], high[:, at]) for at in self._in_columns}

    @property
    def text_columns(self) -> list[str]:
        """Those that a prediction needs."""
        encoding = self.encoding
        compared = compared_columns(encoding.variables[at] for at in self.predicting)
        named = [*encoding.category_columns, *encoding.by, *encoding.absorbed, *compared]
        return list(dict.fromkeys(named))

    def scope(self, rows: Rows) -> RowScope:
        return RowScope.of(rows, self.encoding, self._reading)

    @cached_property
    def _reading(self) -> Reading:
        return self.conventions.added_to(Reading())

    def open(self, data: Data, reading: Reading) -> Dataset:
        wanted = [*self.encoding.numbers, *self.text_columns]
        return Dataset(data, self.conventions.added_to(reading), wanted)

    def encoder(self, dataset: Dataset, numbers: Sequence[str], texts: Sequence[str]) -> Encoder:
        """That reads these columns as the fit did, on every row."""
        return replace(
            self._encoder(dataset, numbers),
            compared=[name for name in compared_columns(self.encoding.variables) if name in texts],
            spare=frozenset(texts).difference(self.text_columns, numbers),
            filters=False,
        )

    def scoring_encoder(self, dataset: Dataset) -> Encoder:
        """That reads the target too, on the rows that the fit's filter keeps."""
        return self._encoder(dataset, [*self.encoding.filter_numbers, *self.encoding.numbers])

    def _encoder(self, dataset: Dataset, numbers: Sequence[str]) -> Encoder:
        dataset.settle(numbers, self.measures)
        dataset.hold_to({name: self.measures[name] for name in numbers})
        encoder = Encoder.of(self.encoding, dataset)
        return replace(encoder, numbers=numbers, respell=self._respellers(dataset))

    def precedent(self, dataset: Dataset) -> Precedent:
        compared = compared_columns(self.encoding.expressions)
        return Precedent(
            measures=self.measures,
            categories=self.encoding.categories,
            compared=[name for name in compared if name not in self.measures],
            bases={
                (group, at): levels[base]
                for group, bases in zip(self.groups, self.bases, strict=True)
                for at, (levels, base) in enumerate(zip(self.lines.levels, bases, strict=True))
            },
            respell=self._respellers(dataset),
            matches_levels=self.conventions.match_levels,
        )

    def _respellers(self, dataset: Dataset) -> dict[str, Respell]:
        """For each column of levels: from the data's spellings to the model's."""
        if dataset.options.keep_levels:
            return {}
        encoding = self.encoding
        each = zip(encoding.categories, self.lines.levels, strict=True)
        columns = {name: own for name, own in each if name not in encoding.computed_categories}
        groups = (group_levels(group, len(encoding.by)) for group in self.groups)
        for name, levels in zip(encoding.by, zip(*groups, strict=True), strict=True):
            columns[name] = list(dict.fromkeys(levels))
        for factor in self.lines.effects.levels.factors if self.lines.effects else ():
            columns[factor.column] = factor.labels.names
        numeric = [name for name in columns if dataset.holds_numbers(name)]
        if not self.conventions.match_levels:
            return dict.fromkeys(numeric, unpadded)
        for name, own in columns.items():
            spell_as(dataset, name, own)
        return {name: KnownLevels(levels, name in numeric) for name, levels in columns.items()}
