"""The analysis as finished results, one for each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linreg_cli import results
from linreg_cli.data.arrays import Array
from linreg_cli.data.tally import Tally
from linreg_cli.encoding.encoder import HELD_OUT, READ, USED
from linreg_cli.findings.collect import findings
from linreg_cli.fitting.problem import Solution
from linreg_cli.inference import covariance as inference
from linreg_cli.inference import diagnostics
from linreg_cli.inference.covariance import Uncertainty
from linreg_cli.inference.fitted import Analysis
from linreg_cli.options import FitOptions
from linreg_cli.terms.design import Levels, categories_of


def defined(values: Array) -> Any:
    """As lists, with None for what is not finite."""
    return np.where(np.isfinite(values), values + 0, np.array(None)).tolist()


def by_fit(figures: dict[str, Array]) -> list[results.Figures]:
    return [
        dict(zip(figures, each, strict=True))
        for each in zip(*map(defined, figures.values()), strict=True)
    ]


def row_counts(counts: Tally, groups: Sequence[str] | None = None) -> list[results.RowCounts]:
    """Of each of these groups, or of all the rows together."""
    table = counts.values.sum(axis=0)[None] if groups is None else counts.rows(groups)
    found = []
    for row in table.tolist():
        counted = dict(zip(counts.axes[1], row, strict=True))
        read, used, held = (counted.pop(what, 0) for what in (READ, USED, HELD_OUT))
        gaps = {name: count for name, count in counted.items() if count}
        found.append(results.RowCounts(read, used, read - used - held, held, gaps))
    return found


def summarise(
    analysis: Analysis,
    spread: Uncertainty,
    options: FitOptions,
    places: Sequence[str],
    notes: list[str],
    warnings: list[str],
) -> results.Summary:
    """Without --by, the fit must not have failed."""
    solution, by = analysis.solution, options.modelling.by
    encoding, counts = solution.design.encoding, solution.survey.account.counts
    target = encoding.variables[encoding.target].name
    parts = _parts(analysis, spread, options, places)
    total = row_counts(counts)[0]
    if by is None:
        fields = {name: each[0] for name, each in parts.items()}
        return results.Fit(target=target, rows=total, notes=notes, warnings=warnings, **fields)
    groups: list[results.GroupFit | results.FailedGroup] = []
    for at, rows in enumerate(row_counts(counts, solution.groups)):
        group, failure = {by: solution.groups[at]}, solution.failures[at]
        if failure is None:
            fields = {name: each[at] for name, each in parts.items()}
            groups.append(results.GroupFit(group=group, target=target, rows=rows, **fields))
        else:
            groups.append(results.FailedGroup(group=group, error=failure, rows=rows))
    return results.GroupedFit(
        target=target, by=by, rows=total, groups=groups, notes=notes, warnings=warnings
    )


def _parts(
    analysis: Analysis, spread: Uncertainty, options: FitOptions, places: Sequence[str]
) -> dict[str, list[Any]]:
    solution, evidence, modelling = (
        analysis.solution,
        analysis.inspection.evidence,
        options.modelling,
    )
    best, model, run = solution.best, solution.model, solution.run
    table = inference.coefficient_table(best, solution.reached, spread, modelling.level)
    single = len(model.columns) == 2 and not model.columns[1][1]
    metrics = inference.metrics(best, solution.reached, solution.rows, spread, evidence, single)
    clusters = (
        [None] * len(solution.groups) if spread.clusters is None else spread.clusters.tolist()
    )
    return {
        "coefficients": [
            [
                results.Coefficient(name, *row)
                for name, row, has in zip(model.names, rows, wanted, strict=True)
                if has
            ]
            for rows, wanted in zip(
                defined(np.stack(list(table.values()), axis=2)), model.wanted.tolist(), strict=True
            )
        ],
        "joint_tests": _joint_tests(solution, spread),
        "metrics": by_fit(metrics),
        "method": [
            results.Method(
                solution.design.intercept,
                modelling.weights,
                modelling.errors,
                lags if modelling.errors == "hac" else None,
                modelling.cluster,
                count,
                modelling.level,
            )
            for lags, count in zip(analysis.inspector.plan.lags.tolist(), clusters, strict=True)
        ],
        "descent": [
            results.DescentRun(solution.schedule.scale, rate, run.epochs, converged)
            for rate, converged in zip(run.rate.tolist(), run.converged.tolist(), strict=True)
        ],
        "validation": _validation(analysis, options),
        "diagnostics": by_fit(diagnostics.statistics(evidence, solution.rows, solution.rank)),
        "findings": findings(analysis, places),
    }


def _joint_tests(solution: Solution, spread: Uncertainty) -> list[list[results.JointTest]]:
    """One for each term that gives a category several coefficients."""
    tests: list[list[results.JointTest]] = [[] for _ in solution.groups]
    variables = solution.design.encoding.variables
    for term in filter(categories_of, solution.design.terms):
        columns = [at for at, source in enumerate(solution.model.terms) if source is term]
        if len(columns) > 1:
            name = ":".join(
                factor.name
                if isinstance(factor, Levels)
                else factor.names[0][1]
                if len(factor.names) == 1
                else f"poly({variables[factor.variable].term},{len(factor.names)})"
                for factor in term
            )
            figures = map(defined, inference.joint_test(solution.best, spread, columns))
            for own, f, df, p in zip(tests, *figures, strict=True):
                own += [results.JointTest(name, f, df, p)] * (df > 1)
    return tests


def _validation(analysis: Analysis, options: FitOptions) -> list[results.Validated | None]:
    solution, errors, validation = analysis.solution, analysis.inspection.errors, options.validation
    if validation.holdout is None and validation.cv is None:
        return [None] * len(solution.groups)
    method, undefined = "holdout", solution.failed
    if validation.folds > 1:
        method, undefined = f"{validation.folds}-fold", solution.fold_fits[1]
    elif validation.cv == "loo":  # the shortcut through leverage holds only at the optimum
        method, undefined = "loo", ~solution.run.converged
    metrics_of_all = errors.metrics(solution.design.intercept).items()
    figures = {name: np.where(undefined, np.nan, each) for name, each in metrics_of_all}
    return [
        results.Validated(method, int(rows), int(skipped), **metrics)
        for rows, skipped, metrics in zip(errors.rows, errors.skipped, by_fit(figures), strict=True)
    ]
