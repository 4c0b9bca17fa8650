"""Finished results. Their fields are the keys of the JSON; None is an undefined value."""

from dataclasses import field
from typing import Literal

from linreg_cli.group_labels import group_label
from linreg_cli.structs import struct

RESULT_FORMAT = 1
METRICS = ("r2", "adj_r2", "mse", "rmse", "mae", "r", "residual_sd", "df", "f", "f_p", "aic", "bic")
DIAGNOSTICS = ("reset_p", "breusch_pagan_p", "jarque_bera_p", "durbin_watson", "max_cook")
ERRORS = ("r2", "mse", "rmse", "mae")

Figures = dict[str, int | float | None]


@struct(frozen=False)
class RowCounts:
    read: int
    used: int
    dropped: int
    held_out: int
    dropped_by: dict[str, int]  # a row may count under several columns
    filtered: int = field(default=0, kw_only=True)  # by --where

    @property
    def selected(self) -> int:
        """The rows that the filter left, of which the dropped are a share."""
        return self.read - self.filtered


@struct(frozen=False)
class Coefficient:
    term: str
    estimate: float | None
    std_error: float | None
    t: float | None
    p: float | None
    ci_low: float | None
    ci_high: float | None
    vif: float | None


@struct(frozen=False)
class JointTest:
    term: str
    f: float | None
    df: int
    p: float | None


@struct(frozen=False, kw_only=True)
class HypothesisTest:
    test: str
    f: float | None
    df: int
    p: float | None
    estimate: float | None  # of one equation: its left side less its right
    std_error: float | None
    ci_low: float | None
    ci_high: float | None
    note: str | None  # why it is undefined, or has fewer df than equations


@struct
class AbsorbedColumn:
    column: str
    levels: int


@struct(frozen=False)
class AnovaRow:
    term: str
    ss: float | None
    df: int
    f: float | None
    p: float | None


@struct(frozen=False, kw_only=True)
class Method:
    intercept: bool  # without one, R² is uncentred
    weights: str | None
    se: str
    lags: int | None
    cluster: str | None
    clusters: int | None  # of two columns, the fewer
    clusters_by_column: dict[str, int] = field(default_factory=dict)
    level: float
    where: str | None = None
    loss: str = "squared"
    absorbed: list[AbsorbedColumn] = field(default_factory=list)

    @property
    def has_intercept_row(self) -> bool:
        return self.intercept and not self.absorbed


@struct(frozen=False)
class RaceRun:
    learning_rate: float
    epochs: int
    mse: float | None  # None if it diverged
    converged: bool
    diverged: bool


@struct(frozen=False)
class DescentRun:
    scale: str
    learning_rate: float
    epochs: int
    converged: bool
    momentum: float = 0.0
    batch_size: int | None = None
    shuffled: bool | None = None  # of the batches
    runs: list[RaceRun] = field(default_factory=list)  # of a race, in the order typed


@struct(frozen=False, kw_only=True)
class Penalty:
    ridge: float
    lasso: float
    chosen: list[str]  # those of the two that cross-validation chose
    folds: int | None  # that chose them


@struct(frozen=False)
class Validated:
    method: str
    rows: int
    skipped: int
    r2: float | None
    mse: float | None
    rmse: float | None
    mae: float | None


@struct(frozen=False, kw_only=True)
class DistrustedRow:
    file: str | None  # if there are several
    line: int
    label: str | None
    residual: float
    weight: float  # Huber's, below 1


@struct(frozen=False, kw_only=True)
class Huber:
    threshold: float | None  # the residual past which a row of the mean weight counts for less
    downweighted: int  # rows
    least_trusted: list[DistrustedRow]


@struct(frozen=False)
class Finding:
    code: str
    message: str


@struct(frozen=False, kw_only=True)
class Fit:
    format: int = RESULT_FORMAT
    target: str
    rows: RowCounts
    coefficients: list[Coefficient]
    bases: dict[str, str] = field(default_factory=dict)  # the level that each category leaves out
    joint_tests: list[JointTest]
    tests: list[HypothesisTest] = field(default_factory=list)
    anova: list[AnovaRow] = field(default_factory=list)
    metrics: Figures
    method: Method
    penalty: Penalty | None = None
    descent: DescentRun
    validation: Validated | None
    huber: Huber | None = None
    diagnostics: Figures
    findings: list[Finding]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@struct(frozen=False, kw_only=True)
class GroupFit(Fit):
    group: dict[str, str]
    status: Literal["ok"] = "ok"


@struct(frozen=False, kw_only=True)
class FailedGroup:
    group: dict[str, str]
    status: Literal["failed"] = "failed"
    error: str
    rows: RowCounts


@struct(frozen=False, kw_only=True)
class GroupedFit:
    format: int = RESULT_FORMAT
    target: str
    by: str  # several columns are joined as a group's levels are in its label
    rows: RowCounts
    groups: list[GroupFit | FailedGroup]
    notes: list[str]
    warnings: list[str]


Summary = Fit | GroupedFit


def each_fit(summary: Summary) -> list[tuple[str | None, Fit | FailedGroup]]:
    """With its group's label, which is None without --by."""
    if isinstance(summary, Fit):
        return [(None, summary)]
    return [(group_label([*each.group.values()]), each) for each in summary.groups]


def by_columns(summary: Summary) -> list[str]:
    return [] if isinstance(summary, Fit) else list(summary.groups[0].group)


def good_fits(summary: Summary) -> list[tuple[str | None, Fit]]:
    return [(label, fit) for label, fit in each_fit(summary) if isinstance(fit, Fit)]


@struct(frozen=False, kw_only=True)
class NamedFit(Fit):
    name: str


@struct(frozen=False, kw_only=True)
class NestedTest:
    smaller: str
    larger: str
    f: float | None
    df: int
    p: float | None
    se: str  # the larger's kind of errors, which the test uses


@struct(frozen=False, kw_only=True)
class Comparison:
    format: int = RESULT_FORMAT
    models: list[NamedFit]
    nested: list[NestedTest]
    notes: list[str]
    warnings: list[str]


@struct(frozen=False, kw_only=True)
class Score:
    format: int = RESULT_FORMAT
    target: str
    rows: RowCounts
    metrics: Figures
    intercept: bool
    notes: list[str]
    warnings: list[str]


@struct(frozen=False)
class Verdict:
    check: str
    status: Literal["pass", "warn", "fail"]
    value: int | float | None
    message: str | None = None
    group: dict[str, str] | None = None
    name: str | None = None  # of the config file's check that it belongs to
    kind: str | None = None  # of a check against a baseline, as --allow names it
    old: int | float | None = None
    new: int | float | None = None
    change: int | float | None = None
    limit: int | float | None = None  # the change past which it fails


@struct(frozen=False)
class CheckedRows(RowCounts):
    name: str | None  # of the config file's check


@struct(frozen=False, kw_only=True)
class CheckResult:
    format: int = RESULT_FORMAT
    passed: bool
    checks: list[Verdict]
    rows: list[CheckedRows] = field(default_factory=list)  # for each check that ran
    notes: list[str]
    warnings: list[str]


@struct(frozen=False)
class ColumnFacts:
    name: str
    kind: str
    unit: str | None
    gaps: int
    min: float | None = None  # a date is in days since 1970-01-01
    max: float | None = None
    mean: float | None = None
    distinct: int | None = None  # None for numbers, and past the count that is kept
    commonest: dict[str, int] = field(default_factory=dict)
    first_bad_cell: str | None = None


@struct(frozen=False, kw_only=True)
class FileFacts:
    format: int = RESULT_FORMAT
    file: str
    separator: str | None
    header_line: int | None
    rows: int
    columns: list[ColumnFacts]
    notes: list[str]
