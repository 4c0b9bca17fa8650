"""The second pass: residual sums, validation errors, and a sample."""

from dataclasses import dataclass, field

import numpy as np

from linreg_cli.data.arrays import Floats, Ints, reciprocal, scramble, sort_order
from linreg_cli.data.rows import Rows
from linreg_cli.encoding.encoder import Batch
from linreg_cli.encoding.limits import check_clusters, check_lags
from linreg_cli.fitting.lines import Lines, working_coefficients
from linreg_cli.fitting.problem import Solution
from linreg_cli.inference import diagnostics
from linreg_cli.inference.covariance import residual_sd
from linreg_cli.inference.sandwich import default_lags
from linreg_cli.options import Modelling, Validation
from linreg_cli.residual_pass.residuals import Evidence, Plan, examine
from linreg_cli.residual_pass.sample import Drawn, keep, sample_shares
from linreg_cli.residual_pass.validation import Errors, fold_of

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
    if modelling.errors == "hac":
        check_lags(lags, solution.rows, len(solution.model.columns))
    return Plan(
        basis,
        encoding.target,
        encoding.weight,
        best.total_weight.rounded() * reciprocal(solution.rows),
        design.intercept,
        np.concatenate([solution.whitening, optimum[:, :, None], reached[:, :, None]], axis=2),
        np.where(measurable, 1 / residual_sd(best.rss, df), 0),
        solution.rows,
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
    drawn: list[Drawn] = field(default_factory=list)


@dataclass(frozen=True)
class Inspector:
    """All that a worker needs to inspect a batch."""

    plan: Plan
    index: dict[str, int]
    sample_share: Floats
    validation: Validation
    validated: Lines | None  # the lines that predict the held-out rows, or the folds

    @staticmethod
    def of(solution: Solution, modelling: Modelling, validation: Validation) -> "Inspector":
        validated = None
        if validation.folds > 1:
            validated = solution.fold_fits[0]
        elif validation.holdout is not None:
            validated = solution.lines
        share = sample_shares(solution.rows, len(solution.design.encoding.variables))
        plan = residual_plan(solution, modelling)
        return Inspector(plan, solution.index, share, validation, validated)

    def __call__(self, batch: Batch) -> Part:
        part = Part()
        if batch.held_out is not None and len(batch.held_out):
            fits = batch.held_out.group.lookup(self.index)
            part.errors = self._validate(batch.held_out, fits, fits)
        if not len(batch.rows):
            return part
        rows, fits = sorted_by_fit(batch.rows, self.index)
        if self.plan.cluster is not None:  # one block alone may pass the limit
            clusters = np.count_nonzero(np.bincount(rows.texts[self.plan.cluster].codes))
            whitened = self.plan.transform[:, :, :-2]
            check_clusters(int(clusters), whitened.shape[2])
        part.evidence, measures = examine(rows, fits, self.plan)
        folds, seed = self.validation.folds, self.validation.seed
        if folds > 1:
            fold = fold_of(rows.position + batch.rows_before, folds, seed)
            part.errors = self._validate(rows, fits, fits * folds + fold)
        elif self.validation.cv == "loo":
            part.errors = self._errors(rows, fits, measures.left_out)

        draws = scramble(rows.position, seed + 1 + int(rows.file[0]))
        drawn = draws <= self.sample_share[fits] * 2.0**63
        if drawn.any() or measures.stands_out.any():
            part.drawn.append(Drawn.of(rows, measures, drawn))
        return part

    def _validate(self, rows: Rows, fits: Ints, lines: Ints) -> Errors:
        assert self.validated is not None
        found = self.validated.evaluate(rows, lines)
        errors = rows.values[self.plan.target] - found.fitted
        return self._errors(rows, fits, np.where(found.unseen | found.untied, np.nan, errors))

    def _errors(self, rows: Rows, fits: Ints, errors: Floats) -> Errors:
        weights = rows.weights(self.plan.weight)
        return Errors.of(fits, len(self.index), rows.values[self.plan.target], errors, weights)


class Inspection:
    def __init__(self, fits: int) -> None:
        self.evidence, self.errors = Evidence(np.arange(fits)), Errors.empty(fits)
        self.drawn: list[Drawn] = []

    def add(self, part: Part) -> None:
        if part.evidence:
            check_clusters(*self.evidence.clusters.shape_with(part.evidence.clusters.piece()))
            self.evidence.add(part.evidence)
        if part.errors:
            self.errors.add(part.errors)
        for drawn in part.drawn:
            keep(self.drawn, drawn)

    def merge(self, later: "Inspection") -> None:
        self.add(Part(later.evidence, later.errors, later.drawn))
