"""Every finding, in the order that they are shown."""

import numpy as np

from linreg_cli.data.rows import Origin
from linreg_cli.encoding.plan import Plan
from linreg_cli.findings import (
    aliased,
    autocorrelated,
    collinear,
    curvature,
    influential,
    not_converged,
    sentinel,
    unequal_variance,
)
from linreg_cli.findings.case import Case, Rule
from linreg_cli.findings.row_names import RowNames
from linreg_cli.findings.row_order import column_in_runs
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.fitted import Fitted
from linreg_cli.inference.huber import LeastTrusted
from linreg_cli.options import FitOptions
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.reading.dataset import Dataset
from linreg_cli.residual_pass.totals import Summer
from linreg_cli.results import Finding

RULES = {
    rule.code: rule
    for rule in (
        influential.RULE,
        sentinel.RULE,
        not_converged.RULE,
        aliased.RULE,
        collinear.RULE,
        curvature.RULE,
        unequal_variance.RULE,
        autocorrelated.RULE,
    )
}


def summers(estimate: Estimate) -> list[Summer]:
    return [summer for rule in _rules_for(estimate) for summer in rule.summers(estimate)]


def _rules_for(estimate: Estimate) -> list[Rule]:
    return [rule for code, rule in RULES.items() if estimate.can_have(code)]


def open_case(fitted: Fitted, dataset: Dataset, plan: Plan, options: FitOptions) -> Case:
    """Suspect rows are found first, since one of them can set off several tests."""
    can_have = fitted.estimate.can_have
    sentinels = sentinel.find_sentinels(fitted) if can_have("sentinel") else []
    rows = np.zeros(len(fitted.sample.fits), bool)
    if can_have("influential"):
        rows = influential.influential_rows(fitted, sentinels)
    named = [fitted.sample.rows.origin.take(rows)]
    if least_trusted := fitted.totals.get(LeastTrusted):
        named.append(least_trusted.origin)
    names = RowNames.of(dataset, Origin.joined(named))
    measures = dataset.measures(fitted.problem.encoding.numbers) if sentinels else {}
    return Case(
        fitted=fitted,
        row_names=names,
        measures=measures,
        sentinels=sentinels,
        influential=rows,
        dates=frozenset(name for name, each in plan.measures.items() if each.kind == DATE),
        implied_predictors=plan.predictors if plan.chose_predictors else (),
        can_use_huber=not options.against_huber(),
        in_runs=column_in_runs(fitted, dataset.first) if can_have("autocorrelated") else None,
    )


def findings_of(case: Case) -> list[list[Finding]]:
    """For each fit."""
    each: list[list[Finding]] = [[] for _ in case.fitted.problem.groups]
    for rule in _rules_for(case.fitted.estimate):
        for fit, message in rule.find(case):
            each[fit].append(Finding(rule.code, message))
            case.found.add((rule.code, fit))
    return each
