"""The model file's keys, as docs/formats.md describes them.

These classes are the file, and know nothing of the model in memory. A key that is added with a
default needs no new format; any other change to a released format needs a migration.
"""

from dataclasses import dataclass, field
from typing import Any

MODEL_FORMAT = 2
KIND = "linreg model"

Powers = tuple[tuple[int, int], ...]  # (variable, power)
Levels = tuple[tuple[int, str], ...]  # (category, level)
Array = list[Any]  # nested lists, whose shapes are checked on conversion


@dataclass(kw_only=True)
class Modelling:
    """The options as typed, under their flags' names."""

    y: str
    x: list[str]
    no_intercept: bool
    weights: str | None
    by: list[str]
    se: str | None
    lags: int | None
    cluster: list[str]
    level: float
    loss: str | None = None
    test: tuple[str, ...] = ()
    anova: bool = False
    ridge: str | None = None
    lasso: str | None = None
    absorb: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Conventions:
    na: list[str]
    zero: list[str]
    keep_na: bool
    keep_percent: bool
    merge_levels: bool
    keep_levels: bool
    match_levels: bool
    date_format: str | None


@dataclass(kw_only=True)
class Habit:
    kind: str | None = None
    decimal: str | None = None
    marks: str = ""
    order: str | None = None
    first_year: int | None = None


@dataclass(kw_only=True)
class Measure:
    kind: str
    unit: str
    stated_unit: str
    habit: Habit


@dataclass(kw_only=True)
class Variable:
    expression: str  # canonical text
    name: str


@dataclass(kw_only=True)
class Encoding:
    variables: list[Variable]
    categories: list[str]
    target: int
    weight: int | None
    by: list[str]
    computed_categories: dict[str, int] = field(default_factory=dict)
    where: Variable | None = None


@dataclass(kw_only=True)
class Arrays:
    centre: Array
    coefficients: Array
    covariance_root: Array
    null_space: Array
    null_is_a_level: Array
    seen: Array
    low: Array
    high: Array
    residual_sd: Array
    df: Array
    mean_row: Array
    drift_root: Array
    bases: Array


@dataclass(kw_only=True)
class Yardsticks:
    sampled_rows: Array
    target_sd: Array
    largest_residual: Array
    residual_tail: Array
    twin_chance: Array
    column_tails: Array
    column_spreads: Array
    column_leads: Array


@dataclass(kw_only=True)
class Nesting:
    fingerprint: Array
    rss: Array
    covariance_root: Array | None
    between_shares: Array | None = None


@dataclass(kw_only=True)
class Absorbed:
    """One column's effects. Each array has an entry for each level of each group."""

    column: str
    labels: list[str]
    keys: list[int]  # the group's number x the count of labels + the label's number, rising
    values: list[list[float]]  # what it adds to a prediction, and then to each null direction
    slack: list[float]


@dataclass(kw_only=True)
class Ranges:
    low: Array
    high: Array


@dataclass(kw_only=True)
class Document:
    format: int = MODEL_FORMAT
    kind: str = KIND
    written_by: str
    modelling: Modelling
    conventions: Conventions
    measures: dict[str, Measure]
    encoding: Encoding
    groups: list[list[str]]  # for each group, its level of each `by` column
    levels: list[list[str]]
    working_columns: list[tuple[Powers, Levels]]
    arrays: Arrays
    coefficient_columns: dict[str, int] | None = None
    made_columns: dict[str, list[str]] | None = None
    derived_ranges: Ranges | None = None
    yardsticks: Yardsticks | None = None
    nesting: Nesting | None = None
    absorbed: list[Absorbed] = field(default_factory=list)
    fit: Any  # the fit's JSON, which is a public format with a number of its own
