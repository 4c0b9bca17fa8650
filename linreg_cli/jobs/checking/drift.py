"""Has a refitted model moved from its baseline, by more than allowed and more than noise?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from linreg_cli.core.arrays import Floats, row_lengths
from linreg_cli.core.diagnostics import drift_margin
from linreg_cli.jobs.model import Model
from linreg_cli.jobs.results import Fit, Verdict, each_fit, good_fits
from linreg_cli.terms.columns import INTERCEPT
from linreg_cli.wording import listed, number, quoted

FALSE_ALARMS = 0.01  # shared among all the coefficients of all the groups
AT_THE_MEAN = "the prediction at the baseline's mean"


@dataclass(frozen=True)
class _Side:
    model: Model
    at: int
    fit: Fit

    @property
    def estimates(self) -> dict[str, float | None]:
        return {each.term: each.estimate for each in self.fit.coefficients}

    def levels(self, category: int) -> list[str]:
        lines = self.model.lines
        return list(compress(lines.levels[category], lines.seen[category][self.at]))

    def base(self, category: int) -> str:
        return self.model.lines.levels[category][self.model.bases[self.at, category]]

    def combine(self, terms: list[str], weights: Floats) -> tuple[Floats, Floats]:
        """Weighted sums of these coefficients, and their standard errors."""
        estimates, index = self.estimates, {term: at for at, term in enumerate(self.model.terms)}
        root = self.model.term_error_root[self.at, [index[term] for term in terms]]
        return weights @ np.array([estimates[term] for term in terms]), row_lengths(weights @ root)


@np.errstate(all="ignore")
def drift(baseline: Model, refit: Model, share: float) -> Iterator[tuple[str | None, Verdict]]:
    """Each verdict with its group."""
    old, new = (
        {label: _Side(model, at, fit) for at, (label, fit) in enumerate(good_fits(model.summary))}
        for model in (baseline, refit)
    )
    present = dict(each_fit(refit.summary))
    tests = sum(
        len(side.fit.coefficients) + (not side.fit.method.intercept) for side in old.values()
    )
    for label, side in old.items():
        if label in new:
            yield from (
                (label, each) for each in _compare(side, new[label], share, FALSE_ALARMS / tests)
            )
        elif label not in present:
            yield (
                label,
                Verdict("same groups", "warn", None, "This group has vanished: it has no rows."),
            )
    for label in new:
        if label not in old:
            yield (
                label,
                Verdict("same groups", "warn", None, "This group is new: it has no baseline."),
            )
    if not old.keys() & new.keys():
        yield None, Verdict("drift", "fail", None, "No group is in both the baseline and the data.")


def _compare(old: _Side, new: _Side, share: float, tails: float) -> Iterator[Verdict]:
    for at, name in enumerate(old.model.encoding.categories):
        was, now = old.levels(at), new.levels(at)
        changes = {"Vanished": sorted({*was} - {*now}), "New": sorted({*now} - {*was})}
        said = " ".join(
            f"{how}: {listed([*map(quoted, which)])}." for how, which in changes.items() if which
        )
        if old.base(at) != new.base(at):
            said += (
                f" The others are measured from {quoted(old.base(at))}, so drift cannot be judged."
            )
            yield Verdict(f"same levels of {name}", "fail", None, said)
            return
        if said:
            yield Verdict(f"same levels of {name}", "warn", None, said)

    before, after = old.estimates, new.estimates
    shared = [term for term, value in before.items() if value is not None and term in after]
    for term in shared:
        if after[term] is None:
            yield Verdict(_title(term, share), "fail", None, "It is aliased in this data.")
    terms = [term for term in shared if after[term] is not None]
    if not terms:
        yield Verdict("drift", "fail", None, "No coefficient is in both the baseline and the data.")
        return
    # A raw intercept lies far from the data, where its noise would hide any offset.
    means = dict(zip(old.model.terms, old.model.term_means[old.at], strict=True))
    slopes = [at for at, term in enumerate(terms) if term != INTERCEPT]
    weights = np.vstack([[means[term] for term in terms], np.eye(len(terms))[slopes]])
    (was_at, old_error), (now_at, new_error) = (
        old.combine(terms, weights),
        new.combine(terms, weights),
    )
    margins = drift_margin(old_error, old.model.df[old.at], new_error, new.model.df[new.at], tails)
    names = [AT_THE_MEAN, *(terms[at] for at in slopes)]
    for name, first, second, noise in zip(names, was_at, now_at, margins, strict=True):
        yield _judge(name, first, second, noise, share)


def _title(name: str, share: float) -> str:
    return f"drift of {name} <= {share * 100:g}%"


def _judge(name: str, was: float, now: float, noise: float, share: float) -> Verdict:
    moved, allowed = abs(now - was), max(share, 1e-12) * abs(was)
    value = float(moved / abs(was)) if was else None if moved else 0.0
    change = f"From {number(was)} to {number(now)}"
    if not np.isfinite(noise):
        problem = "a fit has no standard errors, so noise cannot be told from drift"
        return Verdict(_title(name, share), "fail", value, f"{change}; {problem}.")
    if moved > max(allowed, noise):
        return Verdict(
            _title(name, share), "fail", value, f"{change}; noise explains only {number(noise, 3)}."
        )
    if noise > allowed and share:
        problem = f"the sample is too small to see a drift of {share * 100:g}%"
        return Verdict(
            _title(name, share),
            "warn",
            value,
            f"{change}; {problem}: noise alone may move it by {number(noise, 3)}.",
        )
    return Verdict(_title(name, share), "pass", value, f"{change}.")
