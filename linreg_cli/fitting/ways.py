"""The ways to fit, and which of them the options ask for. The rarer ones load late."""

from dataclasses import replace

from linreg_cli.encoding.batches import Batches, EncodedBlocks
from linreg_cli.encoding.plan import Plan
from linreg_cli.encoding.precedent import Precedent
from linreg_cli.first_pass.totals import FirstPass
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.least_squares import fit_least_squares
from linreg_cli.fitting.problem import Problem, pose_problem
from linreg_cli.fitting.schedule import Schedule
from linreg_cli.options import FitOptions
from linreg_cli.running.passes import Passes, Progress

# The others judge by fitting the sample again, which has too few of each absorbed level's rows.
ABSORBED_FINDINGS = ("sentinel", "not_converged", "aliased", "collinear")


def pose_as_asked(
    plan: Plan, first: FirstPass, passes: Passes, precedent: Precedent | None
) -> tuple[Problem, Batches]:
    """With the rows that it is about: absorbing effects can drop some."""
    batches = EncodedBlocks(passes, plan.encoder)
    preferred = precedent.bases if precedent else {}
    if plan.design.encoding.absorbed:
        from linreg_cli.fitting.absorbed.within import pose_within

        return pose_within(plan, first, batches, preferred)
    return pose_problem(plan.design, first, preferred), batches


def fit_as_asked(
    problem: Problem,
    batches: Batches,
    options: FitOptions,
    keep_trace: bool,
    progress: Progress | None = None,
) -> Estimate:
    """A way that needs more than the moments makes its own passes over the `batches`."""
    estimate = _fit(problem, batches, options, keep_trace, progress)
    if problem.absorbed:
        estimate = replace(estimate, findings=frozenset(ABSORBED_FINDINGS))
    if options.validation.holdout is not None and estimate.descent.trace:
        from linreg_cli.fitting.validation_curve import with_validation_curve

        return with_validation_curve(estimate, batches)
    return estimate


def _fit(
    problem: Problem,
    batches: Batches,
    options: FitOptions,
    keep_trace: bool,
    progress: Progress | None,
) -> Estimate:
    if options.modelling.is_penalised:
        from linreg_cli.fitting.penalised.fit import fit_penalised

        validates = options.validation.cv is not None
        return fit_penalised(problem, options.modelling, validates, keep_trace)
    if options.modelling.loss == "huber":
        from linreg_cli.fitting.huber.fit import fit_huber

        return fit_huber(problem, batches, options, keep_trace)
    schedule = Schedule.of(options.descent, keep_trace)
    if options.descent.batch_size is not None:
        from linreg_cli.fitting.mini_batches.fit import fit_in_mini_batches

        return fit_in_mini_batches(problem, batches, options, schedule, progress)
    return fit_least_squares(problem, schedule)
