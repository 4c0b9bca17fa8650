"""Arrays that run over fits, as finished results: one for each group."""

from collections.abc import Sequence
from functools import cache
from itertools import compress, count, islice, repeat
from typing import Any

import numpy as np

from linreg_cli import results
from linreg_cli.data.arrays import Array
from linreg_cli.data.memory import give_back_free_memory
from linreg_cli.encoding.account import Account
from linreg_cli.findings.case import Case
from linreg_cli.findings.collect import findings_of
from linreg_cli.fitting.estimate import Estimate, Runner
from linreg_cli.group_labels import group_label, group_levels
from linreg_cli.inference import diagnostics
from linreg_cli.inference.coefficients import reported_coefficients
from linreg_cli.inference.covariance import Covariance
from linreg_cli.inference.fitted import Fitted
from linreg_cli.inference.hypotheses import term_sum_of_squares, term_test
from linreg_cli.inference.linear_hypotheses import Hypothesis, contrast, hypothesis_test
from linreg_cli.inference.metrics import AbsoluteErrors, metrics
from linreg_cli.model.huber_summary import huber_results
from linreg_cli.options import FitOptions, Modelling, Validation
from linreg_cli.residual_pass.prediction_errors import PredictionErrors
from linreg_cli.terms.design import BoundTerm, Encoding, Levels, Powers, categories_of
from linreg_cli.wording import counted, listed

MANY_GROUPS = 10_000


def defined(values: Array) -> Any:
    """As lists, with None for what is not finite, and no negative zero."""
    is_finite = np.isfinite(values)
    return (
        values + 0 if is_finite.all() else np.where(is_finite, values + 0, np.array(None))
    ).tolist()


def by_fit(figures: dict[str, Array]) -> list[results.Figures]:
    return [
        dict(zip(figures, each, strict=True))
        for each in zip(*map(defined, figures.values()), strict=True)
    ]


def summarise(
    case: Case,
    account: Account,
    options: FitOptions,
    hypotheses: list[Hypothesis],
    notes: list[str],
    warnings: list[str],
) -> results.Summary:
    """Without --by, the fit must not have failed."""
    problem, failures, by = case.fitted.problem, case.fitted.estimate.failures, options.modelling.by
    target = problem.encoding.variables[problem.encoding.target].name
    fields, total = _fields(case, options, hypotheses), account.of_all()
    if not by:
        own = {name: each[0] for name, each in fields.items()}
        return results.Fit(target=target, rows=total, notes=notes, warnings=warnings, **own)
    groups: list[results.GroupFit | results.FailedGroup] = []
    for at, rows in enumerate(account.of_groups(problem.groups)):
        group = dict(zip(by, group_levels(problem.groups[at], len(by)), strict=True))
        if at in failures:
            groups.append(results.FailedGroup(group=group, error=failures[at], rows=rows))
        else:
            own = {name: each[at] for name, each in fields.items()}
            groups.append(results.GroupFit(group=group, target=target, rows=rows, **own))
    return results.GroupedFit(
        target=target, by=group_label(by), rows=total, groups=groups, notes=notes, warnings=warnings
    )


def _fields(case: Case, options: FitOptions, hypotheses: list[Hypothesis]) -> dict[str, list[Any]]:
    """Each of a result's fields, for every fit."""
    fitted = case.fitted
    estimate, totals = fitted.estimate, fitted.totals
    # These come first, so that their large arrays are gone before the many small results come.
    findings = findings_of(case)
    figures = metrics(estimate, fitted.covariance, totals[AbsoluteErrors])
    if len(findings) > MANY_GROUPS:
        give_back_free_memory()
    return {
        "findings": findings,
        "metrics": by_fit(figures),
        "diagnostics": by_fit(diagnostics.statistics(estimate, totals)),
        "coefficients": _coefficients(estimate, fitted.covariance, options.modelling.level),
        "bases": _bases(fitted),
        "joint_tests": _joint_tests(fitted),
        "tests": _tests(fitted, hypotheses, options.modelling.level),
        "anova": _anova(fitted, fitted.problem.design.terms if options.modelling.anova else []),
        "method": _methods(fitted, options.modelling),
        "penalty": _penalties(fitted, options.modelling),
        "descent": _descents(fitted),
        "validation": _validations(fitted, options.validation),
        "huber": huber_results(case),
    }


def _coefficients(
    estimate: Estimate, covariance: Covariance, level: float
) -> list[list[results.Coefficient]]:
    terms, figures = reported_coefficients(estimate, covariance, level)
    in_turn = map(results.Coefficient, terms, *map(defined, figures))
    widths = estimate.problem.reported.sum(axis=1)
    return [list(islice(in_turn, width)) for width in widths.tolist()]


def _bases(fitted: Fitted) -> list[dict[str, str]]:
    """Only where some term leaves the base out. A lone level is never left out."""
    problem, columns = fitted.problem, fitted.problem.columns
    factors = (factor for term in problem.design.terms for factor in term)
    dropping = sorted({f.category for f in factors if isinstance(f, Levels) and f.drops_base})
    return [
        {
            problem.encoding.categories[at]: columns.levels[at][bases[at]]
            for at in dropping
            if columns.seen[at][fit].sum() > 1
        }
        for fit, bases in enumerate(columns.bases.tolist())
    ]


def _joint_tests(fitted: Fitted) -> list[list[results.JointTest]]:
    """One for each term that gives a category several coefficients."""
    problem = fitted.problem
    tests: list[list[results.JointTest]] = [[] for _ in problem.groups]
    if fitted.estimate.errors_withheld:
        return tests
    for term in filter(categories_of, problem.design.terms):
        if sum(source is term for source in problem.columns.terms) > 1:
            name = term_name(term, problem.encoding)
            figures = map(defined, term_test(fitted.estimate, fitted.covariance, term))
            for own, f, df, p in zip(tests, *figures, strict=True):
                if df > 1:
                    own.append(results.JointTest(name, f, df, p))
    return tests


def _tests(
    fitted: Fitted, hypotheses: list[Hypothesis], level: float
) -> list[list[results.HypothesisTest]]:
    estimate, covariance = fitted.estimate, fitted.covariance
    tests: list[list[results.HypothesisTest]] = [[] for _ in fitted.problem.groups]
    for hypothesis in hypotheses:
        test = hypothesis_test(estimate, covariance, hypothesis)._asdict()
        figures: list[Any] = by_fit(test | contrast(estimate, covariance, hypothesis, level))
        for fit, (own, lacking) in enumerate(
            zip(figures, hypothesis.lacking(estimate), strict=True)
        ):
            note = None
            if lacking.any():
                names = [*compress(fitted.problem.columns.names, lacking)]
                note = f"no estimate of {listed(names)}"
            elif np.isnan(covariance.sd[fit]):
                note = "the fit has no standard errors"
            elif covariance.sd[fit] == 0:
                note = "the fit is exact"
            elif own["f"] is None:
                note = "its covariance is singular"
            elif hypothesis.redundant:
                note = f"{counted(hypothesis.redundant, 'redundant equation')} left out"
            tests[fit].append(results.HypothesisTest(test=hypothesis.text, note=note, **own))
    return tests


def _anova(fitted: Fitted, terms: Sequence[BoundTerm]) -> list[list[results.AnovaRow]]:
    problem = fitted.problem
    tables: list[list[results.AnovaRow]] = [[] for _ in problem.groups]
    for term in (term for term in terms if any(term is each for each in problem.columns.terms)):
        name = term_name(term, problem.encoding)
        squares = term_sum_of_squares(fitted.estimate, term)
        if fitted.estimate.huber:  # its F is a Wald test, and splits no sum of squares
            squares = np.full_like(squares, np.nan)
        figures = map(defined, (squares, *term_test(fitted.estimate, fitted.covariance, term)))
        for table, ss, f, df, p in zip(tables, *figures, strict=True):
            table.append(results.AnovaRow(term=name, ss=ss, df=df, f=f, p=p))
    return tables


def term_name(term: BoundTerm, encoding: Encoding) -> str:
    def name(factor: Powers | Levels) -> str:
        if isinstance(factor, Levels):
            return factor.name
        if len(factor.names) == 1:
            return factor.names[0][1]
        return f"poly({encoding.variables[factor.variable].term},{len(factor.names)})"

    return ":".join(map(name, term))


def _methods(fitted: Fitted, modelling: Modelling) -> list[results.Method]:
    covariance, problem = fitted.covariance, fitted.problem
    absorbed, where, fits = problem.absorbed, problem.encoding.where, len(problem.groups)

    @cache  # so that groups share one
    def method(
        lags: int | None, clusters: tuple[int, ...], levels: tuple[int, ...]
    ) -> results.Method:
        return results.Method(
            intercept=not modelling.no_intercept,
            weights=modelling.weights,
            se=covariance.kind,
            lags=lags,
            cluster=group_label(modelling.cluster) if modelling.cluster else None,
            clusters=min(clusters, default=None),
            clusters_by_column=dict(zip(modelling.cluster, clusters, strict=True)),
            level=modelling.level,
            loss=modelling.loss or "squared",
            absorbed=list(
                map(results.AbsorbedColumn, absorbed.columns if absorbed else (), levels)
            ),
            where=where.name if where else None,
        )

    def tuples_by_fit(counts: Array | None) -> list[tuple[int, ...]]:
        return [()] * fits if counts is None else list(map(tuple, counts.tolist()))

    lags = [None] * fits if covariance.lags is None else covariance.lags.tolist()
    levels = tuples_by_fit(absorbed.counts if absorbed else None)
    return list(map(method, lags, tuples_by_fit(covariance.clusters_by_way), levels))


def _penalties(fitted: Fitted, modelling: Modelling) -> list[results.Penalty | None]:
    if (penalties := fitted.estimate.penalties) is None:
        return [None] * len(fitted.problem.groups)
    folds = fitted.problem.folds if modelling.searches else None
    return [
        results.Penalty(ridge=ridge, lasso=lasso, chosen=modelling.searches, folds=folds)
        for ridge, lasso in zip(penalties.ridge.tolist(), penalties.lasso.tolist(), strict=True)
    ]


def _descents(fitted: Fitted) -> list[results.DescentRun]:
    run = fitted.estimate.descent

    @cache  # so that groups share one, unless they raced
    def descent(rate: float, converged: bool, racer: int) -> results.DescentRun:
        return results.DescentRun(
            scale=run.scale,
            learning_rate=rate,
            epochs=run.epochs,
            converged=converged,
            momentum=float(run.momentum),
            batch_size=run.batches.size if run.batches else None,
            shuffled=run.batches.shuffled if run.batches else None,
            runs=[_race_run(each, racer) for each in run.race],
        )

    racers = count() if run.race else repeat(0)
    return list(map(descent, run.rate.tolist(), run.converged.tolist(), racers))


def _race_run(runner: Runner, fit: int) -> results.RaceRun:
    run = runner.record
    return results.RaceRun(
        learning_rate=float(run.rate[fit]),
        epochs=run.epochs,
        mse=defined(runner.mse[fit]),
        converged=bool(run.converged[fit]),
        diverged=bool(run.diverged[fit]),
    )


def _validations(fitted: Fitted, validation: Validation) -> list[results.Validated | None]:
    problem, estimate = fitted.problem, fitted.estimate
    if validation.holdout is None and validation.cv is None:
        return [None] * len(problem.groups)
    method, undefined = "holdout", estimate.failed
    if estimate.folds:
        method, undefined = f"{validation.folds}-fold", estimate.folds.diverged
    elif validation.cv == "loo":  # the shortcut through leverage holds only at the optimum
        method, undefined = "loo", ~estimate.descent.converged
    errors = fitted.totals.get(PredictionErrors) or PredictionErrors.empty(len(problem.groups))
    figures = errors.metrics(centred=problem.design.intercept)
    figures = {name: np.where(undefined, np.nan, each) for name, each in figures.items()}
    return [
        results.Validated(method, int(rows), int(skipped), **own)
        for rows, skipped, own in zip(errors.rows, errors.skipped, by_fit(figures), strict=True)
    ]
