"""A finished run of `fit`, from which its results, its model and its history are made."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.encoding.account import Account
from linreg_cli.encoding.plan import Plan
from linreg_cli.errors import NoFitError
from linreg_cli.findings.case import Case
from linreg_cli.findings.made_columns import made_columns
from linreg_cli.findings.warnings import warnings_for
from linreg_cli.fitting.estimate import Estimate, Trace
from linreg_cli.inference.coefficients import reported_coefficients
from linreg_cli.inference.covariance import classic_covariance
from linreg_cli.inference.fitted import Fitted
from linreg_cli.inference.linear_hypotheses import Hypothesis
from linreg_cli.model.baseline import drift_root, mean_row, measure_yardsticks
from linreg_cli.model.model import Conventions, Model
from linreg_cli.model.nesting import nesting_of
from linreg_cli.model.summary import summarise
from linreg_cli.options import FitOptions, Modelling
from linreg_cli.results import Summary
from linreg_cli.structs import struct
from linreg_cli.wording import quoted


@struct
class History:
    """The descent of each group that ran one."""

    by: list[str]
    groups: list[str]
    terms: list[str]
    trace: Trace  # NaN for a term that a group has no estimate of
    race: list[tuple[float, Trace]]  # each rate's, if there were several


@struct(kw_only=True)
class FitRun:
    """One that diverged has no results, but it still has its history and its picture."""

    options: FitOptions
    plan: Plan
    account: Account
    estimate: Estimate
    examined: Case | Callable[[], Case]  # what the residual pass found, or the pass still to make
    hypotheses: list[Hypothesis]
    notes: list[str]
    output_warnings: list[str]

    @cached_property
    @np.errstate(all="ignore")
    def case(self) -> Case:
        return self.examined if isinstance(self.examined, Case) else self.examined()

    @property
    def fitted(self) -> Fitted:
        return self.case.fitted

    @cached_property
    @np.errstate(all="ignore")
    def warnings(self) -> list[str]:
        of_the_fit = warnings_for(self.fitted, self.options)
        return [*self.plan.warnings, *of_the_fit, *self.output_warnings]

    @np.errstate(all="ignore")
    def coefficients(self) -> tuple[list[str], Floats]:
        """As `reported_coefficients`. Classic errors need no residual pass."""
        estimate, modelling = self.estimate, self.options.modelling
        is_classic = modelling.errors == "classic"
        covariance = classic_covariance(estimate) if is_classic else self.fitted.covariance
        return reported_coefficients(estimate, covariance, modelling.level)

    @property
    def modelling(self) -> Modelling:
        """With the predictors named, and a name in each entry of `by`."""
        return replace(
            self.options.modelling,
            x=self.plan.predictors,
            by=self.plan.by,
            cluster=self.plan.cluster,
        )

    @property
    def has_failed(self) -> bool:
        return len(self.estimate.failures) == len(self.estimate.kept)

    def require_fit(self) -> None:
        if self.has_failed:
            reason, group = self.estimate.failures[0], self.estimate.problem.groups[0]
            if not self.plan.by:
                raise NoFitError(reason)
            raise NoFitError(f"No group can be fitted. In {quoted(group)}: {reason}")

    @cached_property
    @np.errstate(all="ignore")
    def summary(self) -> Summary:
        if not self.plan.by:
            self.require_fit()
        options = replace(self.options, modelling=self.modelling)
        case = replace(self.case, found=set())  # an interrupted try may have left some
        return summarise(case, self.account, options, self.hypotheses, self.notes, self.warnings)

    @cached_property
    @np.errstate(all="ignore")
    def model(self) -> Model:
        fitted, problem, reading = self.fitted, self.fitted.problem, self.options.reading
        good, numbers = ~self.estimate.failed, len(problem.encoding.numbers)
        if any("NA" in labels for labels in (*problem.columns.levels, problem.groups)):
            reading = replace(reading, keep_na=True)
        can_nest = not (self.options.modelling.by or self.estimate.penalties)
        noise = fitted.covariance.sd
        if self.estimate.huber:
            noise = np.where(np.isnan(noise), np.nan, self.estimate.huber.scale)
        places = {column: at for at, column in enumerate(fitted.lines.basis.columns)}
        named = zip(problem.columns.names, problem.columns.columns, strict=True)
        return Model(
            summary=self.summary,
            modelling=self.modelling,
            conventions=Conventions.of(reading),
            measures=self.plan.measures,
            encoding=problem.encoding,
            groups=[problem.groups[at] for at in np.flatnonzero(good)],
            lines=fitted.lines.of_fits(good),
            low=problem.extents.low[good, :numbers],
            high=problem.extents.high[good, :numbers],
            derived_low=problem.extents.low[good, numbers:],
            derived_high=problem.extents.high[good, numbers:],
            residual_sd=noise[good],
            df=fitted.covariance.df[good],
            mean_row=mean_row(fitted)[good],
            drift_root=drift_root(fitted)[good],
            bases=problem.columns.bases[good],
            coefficient_columns={name: places[column] for name, column in named},
            made_columns=made_columns(fitted),
            nesting=nesting_of(fitted) if can_nest else None,
            yardsticks=measure_yardsticks(fitted, self.summary),
        )

    @property
    def history(self) -> History | None:
        problem, trace, kept = self.fitted.problem, self.estimate.descent.trace, self.estimate.kept
        ran = np.asarray(kept.any(axis=1))
        if trace is None or not ran.any():
            return None
        first = 0 if problem.reported[:, 0].any() else 1

        def shown(trace: Trace) -> Trace:
            coefficients = np.where(kept, trace.coefficients, np.nan)[:, :, first:]
            return replace(trace, coefficients=coefficients).of_fits(ran)

        runs = [each.record for each in self.estimate.descent.race]
        return History(
            by=self.plan.by,
            groups=[problem.groups[at] for at in np.flatnonzero(ran)],
            terms=problem.columns.names[first:],
            trace=shown(trace),
            race=[(float(run.rate[ran][0]), shown(run.trace)) for run in runs if run.trace],
        )
