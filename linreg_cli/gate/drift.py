"""Has a refitted model moved from its baseline, by more than allowed and more than noise?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np

from linreg_cli.data.arrays import Floats, row_lengths
from linreg_cli.data.rows import Column
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.basis import Basis
from linreg_cli.inference.coefficients import t_quantile
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.model import Model
from linreg_cli.results import Fit, Verdict, each_fit, good_fits
from linreg_cli.wording import listed, number, quoted

FALSE_ALARMS = 0.01  # shared among all the coefficients of all the groups
MORE_SCATTER = 3
WILD_ROWS = ("influential", "sentinel")
ROUNDING = 1e-10
AT_THE_MEAN = "the prediction at the baseline's mean"


@dataclass(frozen=True)
class _Side:
    model: Model
    at: int
    fit: Fit

    @property
    def estimates(self) -> dict[str, float | None]:
        return {each.term: each.estimate for each in self.fit.coefficients}

    @cached_property
    def levels(self) -> list[set[str]]:
        each = zip(self.model.lines.levels, self.model.lines.seen, strict=True)
        return [set(compress(levels, seen[self.at])) for levels, seen in each]

    def base(self, category: int) -> str:
        return self.model.lines.levels[category][self.model.bases[self.at, category]]

    def about(self, centre: Floats) -> dict[Column, Floats]:
        """For each working column about this centre: its coefficient, then a root of its noise."""
        lines, at = self.model.lines, self.at
        basis = Basis.about((centre - lines.basis.centre[at])[None], lines.basis.columns)
        own = np.column_stack([lines.coefficients[at], np.nan_to_num(self.model.drift_root[at])])
        carried = basis.carry(lines.basis.columns, Exact.of(own[None])).rounded()[0]
        carried[0, 0] += lines.basis.centre[at, lines.target]
        carried[:, 1:] += 0 * self.model.residual_sd[at]  # NaN where errors are withheld
        return dict(zip(basis.columns, carried, strict=True))

    def has(self, column: Column) -> bool:
        return all(level in self.levels[category] for category, level in column[1])


@np.errstate(all="ignore")
def drift(baseline: Model, run: FitRun, share: float) -> list[tuple[str | None, Verdict]]:
    """Each verdict with its group."""
    refit, model = run.model, run.fitted.problem.columns
    columns = dict(zip(model.names[1:], model.columns[1:], strict=True))
    old, new = _sides(baseline), _sides(refit)
    present = dict(each_fit(refit.summary))
    tests = sum(len(s.fit.coefficients) + (not s.fit.method.intercept) for s in old.values())
    found: list[tuple[str | None, Verdict]] = []
    for label, side in old.items():
        if label in new:
            verdicts = _compare(side, new[label], columns, share, FALSE_ALARMS / tests)
            found += [(label, verdict) for verdict in verdicts]
        elif label not in present:
            found.append((label, Verdict("same groups", "warn", None, "This group has vanished.")))
    for label in (label for label in new if label not in old):
        found.append((label, Verdict("same groups", "warn", None, "This group is new.")))
    if not old.keys() & new.keys():
        found.append((None, Verdict("drift", "fail", None, "The baseline has none of the groups.")))
    return found


def _sides(model: Model) -> dict[str | None, _Side]:
    fits = enumerate(good_fits(model.summary))
    return {label: _Side(model, at, fit) for at, (label, fit) in fits}


def _compare(
    old: _Side, new: _Side, columns: dict[str, Column], share: float, tails: float
) -> Iterator[Verdict]:
    levels = list(_changed_levels(old, new))
    yield from levels
    if any(verdict.status == "fail" for verdict in levels):
        return
    yield from _changed_scatter(old, new)
    before, after = old.estimates, new.estimates
    terms = []
    for term in (term for term in before if term in after and term in columns):
        if before[term] is not None and after[term] is not None:
            terms.append(term)
        elif before[term] is not None:
            yield Verdict(_title(term, share), "fail", None, "It is aliased in this data.")
        elif after[term] is not None:
            yield Verdict(_title(term, share), "warn", None, "It was aliased in the baseline.")

    # Raw coefficients describe the line at zero, which may be so far from the data that neither
    # an offset nor a new slope shows. So both fits are written about the baseline's mean.
    lines = old.model.lines
    shares = zip(lines.basis.columns, old.model.mean_row[old.at], strict=True)
    mean = {column: weight for column, weight in shares if weight and new.has(column)}
    sides = []
    for working in (side.about(lines.basis.centre[old.at]) for side in (old, new)):
        at_the_mean = sum(mean[column] * working[column] for column in working if column in mean)
        sides.append(np.array([at_the_mean, *(working[columns[term]] for term in terms)]))
    (was, old_error), (now, new_error) = ((each[:, 0], row_lengths(each[:, 1:])) for each in sides)
    noise = _welch_margin(old_error, old.model.df[old.at], new_error, new.model.df[new.at], tails)
    # The share of a log would depend on the target's unit.
    target = old.model.encoding.variables[lines.target]
    was[0], now[0], bound = target.undo(
        np.r_[was[0], now[0], was[0] + np.copysign(noise[0], now[0] - was[0])]
    )
    noise[0] = noise[0] if target.is_column else abs(bound - was[0])
    for name, *figures in zip([AT_THE_MEAN, *terms], was, now, noise, strict=True):
        yield _judge(_title(name, share), share, *figures)


def _welch_margin(
    error_a: Floats, df_a: float, error_b: Floats, df_b: float, tails: float
) -> Floats:
    """How far two independent estimates may differ by chance, by Welch's t."""
    error = np.hypot(error_a, error_b)
    df = 1 / ((error_a / error) ** 4 / df_a + (error_b / error) ** 4 / df_b)
    return np.where(error == 0, 0, t_quantile(df, tails) * error)


def _changed_levels(old: _Side, new: _Side) -> Iterator[Verdict]:
    for at, name in enumerate(old.model.encoding.categories):
        was, now = old.levels[at], new.levels[at]
        changes = {"Vanished": sorted(was - now), "New": sorted(now - was)}
        said = [f"{how}: {listed([*map(quoted, some)])}." for how, some in changes.items() if some]
        rebased = old.base(at) != new.base(at)
        if rebased:
            said.append(f"The base was {quoted(old.base(at))}, so drift cannot be judged.")
        if said:
            status: Literal["fail", "warn"] = "fail" if rebased else "warn"
            yield Verdict(f"same levels of {name}", status, None, " ".join(said))


def _changed_scatter(old: _Side, new: _Side) -> Iterator[Verdict]:
    """More scatter is no drift, but it hides any."""
    was, now = (side.fit.metrics["rmse"] or 0 for side in (old, new))
    if now > MORE_SCATTER * was > 0:
        said = f"The RMSE grew from {number(was)} to {number(now)}, which may hide drift."
        causes = [each.message for each in new.fit.findings if each.code in WILD_ROWS]
        yield Verdict("same scatter", "warn", now / was, " ".join([said, *causes]))


def _title(name: str, share: float) -> str:
    return f"drift of {name} <= {share * 100:g}%"


def _judge(title: str, share: float, was: float, now: float, noise: float) -> Verdict:
    moved, allowed = abs(now - was), max(share, ROUNDING) * abs(was)
    value = float(moved / abs(was)) if was and np.isfinite(moved) else None if moved else 0.0
    change = f"From {number(was)} to {number(now)}"
    if not np.isfinite(noise + moved):
        return Verdict(
            title, "fail", value, f"{change}; with no standard errors, noise is unknown."
        )
    if moved > max(allowed, noise):
        return Verdict(title, "fail", value, f"{change}; noise explains only {number(noise, 3)}.")
    if noise > allowed and share:
        blind = f"the sample is too small or noisy to see a drift of {share * 100:g}%"
        return Verdict(title, "warn", value, f"{change}; {blind}: noise is {number(noise, 3)}.")
    return Verdict(title, "pass", value, f"{change}.")
