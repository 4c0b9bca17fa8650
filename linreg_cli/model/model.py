"""A fitted model: all that predicting, scoring and drift checks need, and none of the rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.encoding.encoder import holds_numbers
from linreg_cli.encoding.plan import Setup
from linreg_cli.fitting.basis import Basis
from linreg_cli.fitting.lines import Lines
from linreg_cli.inference.covariance import Uncertainty
from linreg_cli.inference.fitted import Analysis
from linreg_cli.model.baseline import cautious, mean_row
from linreg_cli.options import FitOptions, Modelling, Reading
from linreg_cli.reading.cells.spellings import KnownLevels, Respell, unpadded
from linreg_cli.reading.dataset import Dataset, Measure
from linreg_cli.results import Summary
from linreg_cli.terms.design import Encoding


@dataclass(frozen=True)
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


@dataclass(frozen=True)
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
    drift_root: Floats  # as the lines' error_root, but never below the robust errors
    bases: Ints  # group, category

    @cached_property
    def index(self) -> dict[str, int]:
        return {group: at for at, group in enumerate(self.groups)}

    @cached_property
    def predictors(self) -> list[int]:
        """The columns of numbers that a prediction is made from."""
        used = {variable for monomial, _ in self.lines.basis.columns for variable, _ in monomial}
        return sorted({self.encoding.source(variable) for variable in used})

    def respellers(self, dataset: Dataset) -> dict[str, Respell]:
        """For each column of levels: from the data's spellings to the model's."""
        if dataset.options.keep_levels:
            return {}
        columns = dict(zip(self.encoding.categories, self.lines.levels, strict=True))
        if self.encoding.by is not None:
            columns[self.encoding.by] = self.groups
        numeric = [name for name in columns if holds_numbers(dataset, name)]
        if not self.conventions.match_levels:
            return dict.fromkeys(numeric, unpadded)
        return {name: KnownLevels(levels, name in numeric) for name, levels in columns.items()}


def model_of(
    summary: Summary, analysis: Analysis, spread: Uncertainty, setup: Setup, options: FitOptions
) -> Model:
    solution = analysis.solution
    good, lines = ~solution.failed, solution.lines
    encoding = solution.design.encoding
    seen = [flags[good] for flags in lines.seen]
    if any("NA" in labels for labels in (*lines.levels, solution.groups)):
        options = replace(options, reading=replace(options.reading, keep_na=True))
    return Model(
        summary,
        replace(options.modelling, x=setup.predictors),
        Conventions.of(options.reading),
        setup.measures,
        encoding,
        [group for group, fitted in zip(solution.groups, good, strict=True) if fitted],
        replace(
            lines,
            basis=Basis(lines.basis.columns, lines.basis.centre[good]),
            coefficients=lines.coefficients[good],
            ties=lines.ties[good],
            seen=seen,
            error_root=spread.carry(solution.whitening)[good],
        ),
        solution.extents[0][good, : len(encoding.numbers)],
        solution.extents[1][good, : len(encoding.numbers)],
        spread.sd[good],
        np.asarray(spread.df)[good],
        mean_row(analysis)[good],
        cautious(analysis, spread).carry(solution.whitening)[good],
        solution.model.bases[good],
    )
