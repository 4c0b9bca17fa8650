"""The part of a result that only Huber's fit has."""

import numpy as np

from linreg_cli import results
from linreg_cli.findings.case import Case
from linreg_cli.fitting.huber.sums import K
from linreg_cli.inference.huber import LeastTrusted


def huber_results(case: Case) -> list[results.Huber | None]:
    problem, huber = case.fitted.problem, case.fitted.estimate.huber
    if huber is None:
        return [None] * len(problem.groups)
    worst, names = case.fitted.totals[LeastTrusted], case.row_names
    listed: list[list[results.DistrustedRow]] = [[] for _ in problem.groups]
    weights = K * huber.scale[worst.fits] / worst.size
    for at, (file, line, name) in enumerate(names.each(worst.origin)):
        source, _ = names.sources[file]
        listed[worst.fits[at]].append(
            results.DistrustedRow(
                file=source if len(names.sources) > 1 else None,
                line=line,
                label=name.label or None,
                residual=float(worst.residual[at]),
                weight=float(weights[at]),
            )
        )
    mean_weight = problem.moments.total_weight.rounded() / problem.rows
    thresholds = (K * huber.scale / np.sqrt(mean_weight)).tolist()
    return [
        results.Huber(
            threshold=threshold if np.isfinite(threshold) else None,
            downweighted=count,
            least_trusted=rows,
        )
        for threshold, count, rows in zip(thresholds, worst.counts.tolist(), listed, strict=True)
    ]
