"""The second pass: residual sums, validation errors, the rows that rule a fit, and a sample."""

from dataclasses import dataclass, field, replace

import numpy as np

from linreg_cli.core import diagnostics
from linreg_cli.core.arrays import Flags, Floats, Ints, reciprocal, scramble, sort_order
from linreg_cli.core.digits import decimal_places
from linreg_cli.core.inference import residual_sd
from linreg_cli.core.line import Lines, working_coefficients
from linreg_cli.core.moments import BlockMoments, Moments, Parts, block_moments
from linreg_cli.core.residuals import Evidence, Plan, RowMeasures, examine
from linreg_cli.core.robust import default_lags
from linreg_cli.core.rows import Rows
from linreg_cli.core.validation import Errors, fold_of
from linreg_cli.jobs.batches import Batch
from linreg_cli.jobs.fitting.solution import Solution
from linreg_cli.options import Modelling, Validation

SAMPLE_ROWS, SAMPLE_VALUES, LEAST_GROUP_SAMPLE = 20_000, 1_000_000, 40
FEW_VARIABLES = 16  # with more, only the next power of each is tried


def residual_plan(solution: Solution, modelling: Modelling) -> Plan:
    best, design, basis = solution.best, solution.design, solution.basis
    encoding, df = design.encoding, solution.rows - solution.rank
    optimum = reached = solution.lines.coefficients
    if solution.reached is not best.coefficients:
        optimum = working_coefficients(
            basis, solution.model.columns, best.coefficients, encoding.target
        )
    measurable = diagnostics.measurable(best) & (df > 0) & best.kept.any(axis=1)
    highest = design.highest_powers()
    curves: dict[int, list[int]] = {}
    for extra in (1, 2) if len(highest) <= FEW_VARIABLES else (1,):
        for variable, power in sorted(highest.items()):
            curves.setdefault(power + extra, []).append(variable)
    lags = (
        default_lags(solution.rows) if modelling.lags is None else np.full(len(df), modelling.lags)
    )
    return Plan(
        basis,
        encoding.target,
        encoding.weight,
        best.total_weight.rounded() * reciprocal(solution.rows),
        design.intercept,
        np.concatenate([solution.whitening, optimum[:, :, None], reached[:, :, None]], axis=2),
        np.where(measurable, 1 / residual_sd(best.rss, df), 0),
        solution.rank,
        diagnostics.outlier_limit(solution.rows, df),
        *solution.extents,
        dict(sorted(curves.items())),
        modelling.errors,
        lags,
        len(encoding.categories) if modelling.cluster is not None else None,
    )


def sorted_by_fit(rows: Rows, index: dict[str, int]) -> tuple[Rows, Ints]:
    fits = rows.group.lookup(index)
    order = sort_order(fits)
    return rows.take(order), fits[order]


@dataclass
class Part:
    evidence: Evidence | None = None
    errors: Errors | None = None
    kept: list[tuple[Rows, Flags]] = field(default_factory=list)  # and which of them rule the fit
    ruling: BlockMoments = field(default_factory=list)


@dataclass(frozen=True)
class Inspector:
    """All that a worker needs to inspect a batch."""

    plan: Plan
    index: dict[str, int]
    parts: Parts
    sample_share: Floats
    validation: Validation
    validated: Lines | None  # the lines that predict the held-out rows, or the folds

    @staticmethod
    def of(solution: Solution, modelling: Modelling, validation: Validation) -> "Inspector":
        budget = min(SAMPLE_ROWS, SAMPLE_VALUES // len(solution.design.encoding.variables))
        quota = np.maximum(LEAST_GROUP_SAMPLE, budget * solution.rows / solution.rows.sum())
        validated = None
        if validation.folds > 1:
            validated = solution.fold_fits[0]
        elif validation.holdout is not None:
            validated = solution.lines
        plan, parts = residual_plan(solution, modelling), solution.design.parts()
        share = (quota * reciprocal(solution.rows) * (1 + 1e-9)).clip(max=1)
        return Inspector(plan, solution.index, parts, share, validation, validated)

    def __call__(self, batch: Batch) -> Part:
        part = Part()
        if batch.held_out is not None and len(batch.held_out):
            fits = batch.held_out.group.lookup(self.index)
            part.errors = self._validate(batch.held_out, fits, fits)
        if not len(batch.rows):
            return part
        rows, fits = sorted_by_fit(batch.rows, self.index)
        part.evidence, measures = examine(rows, fits, self.plan)
        folds, seed = self.validation.folds, self.validation.seed
        if folds > 1:
            fold = fold_of(rows.position + batch.rows_before, folds, seed)
            part.errors = self._validate(rows, fits, fits * folds + fold)
        elif self.validation.cv == "loo":
            part.errors = self._errors(rows, fits, measures.left_out)

        draws = scramble(rows.position, seed + 1 + int(rows.file[0]))
        kept = measures.influential | (draws <= self.sample_share[fits] * 2.0**63)
        if kept.any():
            part.kept.append((rows.take(kept).compact(), measures.influential[kept]))
        if measures.influential.any():
            # Written as the whole block was, so that taking them away again is exact.
            ruling, places = rows.take(measures.influential), decimal_places(rows.values)
            keys, labels = ruling.group.codes, ruling.group.labels
            part.ruling = block_moments(ruling, self.parts, self.plan.weight, places, keys, labels)
        return part

    def _validate(self, rows: Rows, fits: Ints, lines: Ints) -> Errors:
        assert self.validated is not None
        found = self.validated.evaluate(rows, lines)
        errors = rows.values[self.plan.target] - found.fitted
        return self._errors(rows, fits, np.where(found.unseen | found.untied, np.nan, errors))

    def _errors(self, rows: Rows, fits: Ints, errors: Floats) -> Errors:
        weights = rows.weights(self.plan.weight)
        return Errors.of(fits, len(self.index), rows.values[self.plan.target], errors, weights)

    def measures(self, sample: Rows, fits: Ints) -> RowMeasures:
        return examine(sample, fits, replace(self.plan, errors="classic"))[1]


class Inspection:
    def __init__(self, fits: int) -> None:
        self.evidence, self.errors = Evidence(np.arange(fits)), Errors.empty(fits)
        self.ruling = Moments()
        self._kept: list[tuple[Rows, Flags]] = []

    def add(self, part: Part) -> None:
        if part.evidence:
            self.evidence.add(part.evidence)
        if part.errors:
            self.errors.add(part.errors)
        self._kept += part.kept
        self.ruling.add(part.ruling)

    def merge(self, later: "Inspection") -> None:
        self.add(Part(later.evidence, later.errors, later._kept))
        self.ruling.merge(later.ruling)

    def sample(self, index: dict[str, int]) -> "Sample":
        rows = Rows.joined([rows for rows, _ in self._kept])
        fits = rows.group.lookup(index)
        order = sort_order(fits)
        return Sample(
            rows.take(order), fits[order], np.concatenate([f for _, f in self._kept])[order]
        )


@dataclass(frozen=True)
class Sample:
    """Some rows of each fit, in order, with all that rule it. For a small file, every row."""

    rows: Rows
    fits: Ints
    ruling: Flags
