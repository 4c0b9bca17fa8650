"""The residuals fan out, so classic standard errors are wrong."""

from collections.abc import Iterator

from linreg_cli.findings.case import CLEAR, Case, Rule
from linreg_cli.findings.symptom import UNSURE, Symptom, after_any_curve, confirmed, or_a_log
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.diagnostics import BreuschPagan, ResidualPowers
from linreg_cli.residual_pass.totals import Totals
from linreg_cli.wording import p_value

LARGE = 0.25  # how far the variance typically swings, as a share of its mean


def _test(estimate: Estimate, totals: Totals) -> Symptom:
    p, swing = totals[BreuschPagan].test(totals[ResidualPowers], estimate.rank, add_constant=True)
    return Symptom((p < CLEAR) & (swing >= LARGE), p, swing)


def _find(case: Case) -> Iterator[tuple[int, str]]:
    fitted, problem = case.fitted, case.fitted.problem
    if fitted.covariance.kind != "classic":  # its cure has been taken
        return
    symptom = _test(fitted.estimate, fitted.totals)
    for fit, unsure in confirmed(
        case, symptom, _test, lambda _: [ResidualPowers.of, BreuschPagan.of]
    ):
        cure = "--se hc3" + or_a_log(problem, fit, "--y", problem.encoding.target)
        message = (
            f"The residuals' variance changes with the predictors, typically by "
            f"{symptom.size[fit]:.0%} (Breusch-Pagan {p_value(symptom.p[fit])}), so standard "
            f"errors and intervals are wrong. "
            f"{UNSURE if unsure else after_any_curve(case, fit, cure)}"
        )
        yield fit, message


RULE = Rule("unequal_variance", _find, least_df=2)
