"""A pattern in the residuals, which counts only if it stays when the suspect rows are set aside."""

from collections.abc import Callable

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.findings.case import CLEAR, Case
from linreg_cli.findings.sentinel import rows_with
from linreg_cli.findings.trial import Trial, fairly_drawn
from linreg_cli.fitting.problem import Problem
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.structs import struct
from linreg_cli.wording import quoted, sentence

STILL_THERE = 0.02  # the p for a symptom once the suspect rows are set aside
AMPLE = 1000  # sampled rows, which show any symptom that is large enough to report
UNSURE = "The rows named above may be the cause: deal with them first."


@struct(kw_only=True)
class Symptom:
    p: float
    size: float
    is_large: bool
    clear: float = CLEAR  # what its p must be below
    along: int | None = None  # the variable that shows it best

    @property
    def found(self) -> bool:
        return self.p < self.clear and self.is_large

    def where(self, problem: Problem, otherwise: str) -> str:
        """The name of the variable that shows it, if one does."""
        if self.along is None:
            return otherwise
        return quoted(problem.encoding.variables[self.along].name)


ABSENT = Symptom(p=1, size=0, is_large=False)
Test = Callable[[Trial], Symptom]


class Evidence:
    """The sample's rows that stand fairly for each fit, and which of them are suspect."""

    def __init__(self, case: Case) -> None:
        self._fitted = fitted = case.fitted
        count = len(fitted.problem.groups)
        self._bounds = np.searchsorted(fitted.sample.fits, np.arange(count + 1))
        self._suspect = case.influential | rows_with(case.sentinels, fitted.sample)
        self.fair = fairly_drawn(fitted)
        self.has_suspects = np.bincount(fitted.sample.fits[self._suspect], minlength=count) > 0
        self.is_thin = is_thin(fitted.problem, fitted.sample_share)
        self.can_be_tested = (fitted.estimate.df >= 2) & (fitted.estimate.rank > 0)

    def sample(self, fit: int) -> Sample:
        return self._fitted.sample.take(slice(*self._bounds[fit : fit + 2]))

    def trial(self, fit: int, with_suspects: bool = False) -> Trial | None:
        """None where too few rows are left."""
        own = np.arange(*self._bounds[fit : fit + 2])
        chosen = own[self.fair[own] & (with_suspects | ~self._suspect[own])]
        if len(chosen) == 0:
            return None
        trial = Trial.of(self._fitted, fit, chosen)
        return trial if trial.df >= 2 and trial.rss > 0 else None

    def confirmed(self, fit: int, test: Test) -> tuple[Symptom, Trial] | None:
        """Without the suspect rows, it must be clear; or fairly so, if it is clear with them."""
        if (trial := self.trial(fit)) is None:
            return None
        symptom = test(trial)
        if symptom.found:
            return symptom, trial
        if self.has_suspects[fit] and symptom.p < STILL_THERE and symptom.is_large:
            whole = self.trial(fit, with_suspects=True)
            if whole and (with_them := test(whole)).found:
                return with_them, whole
        return None


def is_thin(problem: Problem, share: Floats) -> Flags:
    """For each fit: whether its sample may miss what all of its rows would show."""
    return (share < 1) & (share * problem.rows < AMPLE)


def after_any_curve(case: Case, fit: int, cure: str) -> str:
    """A missed curve leaves residuals that are uneven, and like their neighbours."""
    is_bent = ("curvature", fit) in case.found
    return sentence(
        f"{'Mend the curvature first; if this stays, try' if is_bent else 'Try'} {cure}"
    )
