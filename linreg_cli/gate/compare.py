"""Does the new data behave like the baseline's? Every check, for every group."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linreg_cli.gate.aliased import check_aliased
from linreg_cli.gate.drift import check_drift
from linreg_cli.gate.dropped import check_dropped
from linreg_cli.gate.effects import shared_effects
from linreg_cli.gate.enough_rows import CHECK as ENOUGH_ROWS
from linreg_cli.gate.enough_rows import KIND as FEW_ROWS
from linreg_cli.gate.enough_rows import check_group_sizes
from linreg_cli.gate.evidence import FALSE_ALARMS, Pair, Side
from linreg_cli.gate.levels import check_levels
from linreg_cli.gate.repeats import check_repeats
from linreg_cli.gate.scatter import check_scatter
from linreg_cli.gate.values import check_columns
from linreg_cli.gate.wild import LargestResidual, check_other_groups, check_residuals, check_values
from linreg_cli.model.baseline import rough_yardsticks
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.model import Model
from linreg_cli.options import Rules
from linreg_cli.results import Summary, Verdict, each_fit, good_fits
from linreg_cli.structs import struct
from linreg_cli.wording import counted, listed, quoted, typed

SUMMERS = (LargestResidual.of,)
FORMAT_1 = (
    "The baseline has model format 1, which keeps little of its residuals and columns. So it "
    "cannot be checked for a moderately wild value, a column's spread, one value that piles up, "
    "or repeated rows. Every other check holds. Fit and save it again to check for all."
)


@struct
class Compared:
    verdicts: list[tuple[str | None, Verdict]]  # each with its group
    notes: list[str]


@np.errstate(all="ignore")
def compare(baseline: Model, run: FitRun, rules: Rules) -> Compared:
    """The run's residual pass must have had SUMMERS."""
    old, new = _sides(baseline), {} if run.has_failed else _sides(run.model)
    notes = [] if baseline.yardsticks else [FORMAT_1]
    found: list[tuple[str | None, Verdict]] = [
        (None, each) for each in _of_whole_table(baseline, run.summary)
    ]
    sizes = check_group_sizes(old, new, run.summary)
    problem, tails = run.fitted.problem, FALSE_ALARMS / len(old)
    unjudged = []
    for label, fit in each_fit(run.summary):
        group, verdicts = label or "", []
        if label in old and label is not None:
            verdicts.append(check_dropped(old[label].fit.rows, fit.rows, tails))
        if label in sizes:
            verdicts.append(sizes[label])
        if label in sizes and label in new and new[label].df:
            at = problem.index[group]
            pair = Pair(old=old[label], new=new[label], run=run, fit_in_run=at, tails=tails)
            verdicts += _of_pair(pair, rules.drift_share)
        elif fit.rows.used:
            unjudged.append(group)
        found += [(label, verdict) for verdict in verdicts]
    if unjudged:
        fits = [problem.index[group] for group in unjudged]
        found += [(None, each) for each in check_other_groups(baseline, run, fits)]
    if unjudged and baseline.encoding.by:
        notes.append(
            "These groups are new or have too few rows, so they were not checked for drift or "
            f"scatter: {listed([*map(quoted, unjudged)])}."
        )
    if not any(verdict.kind in ("drift", FEW_ROWS) for _, verdict in found):
        fault = "No group has enough rows in both the baseline and this data."
        found.append((None, Verdict(ENOUGH_ROWS, "fail", None, fault, kind=FEW_ROWS)))
    held_out = baseline.summary.rows.held_out
    if held_out and any(verdict.status == "fail" for _, verdict in found):
        notes.append(
            f"The baseline never saw the {counted(held_out, 'row')} that --holdout kept aside, so "
            "even its own file can differ from it. For a baseline of all the rows, fit it again "
            "without --holdout."
        )
    return Compared([(label, _excused(verdict, rules)) for label, verdict in found], notes)


def _sides(model: Model) -> dict[str | None, Side]:
    yardsticks = model.yardsticks or rough_yardsticks(
        model.summary, model.encoding, model.high - model.low
    )
    fits = enumerate(good_fits(model.summary))
    return {label: Side(model, yardsticks, at, fit) for at, (label, fit) in fits}


def _of_whole_table(baseline: Model, summary: Summary) -> Iterator[Verdict]:
    yield check_dropped(baseline.summary.rows, summary.rows, FALSE_ALARMS)
    if baseline.encoding.by:
        old, new = (
            {str(label): fit.rows.used for label, fit in each_fit(each) if fit.rows.used}
            for each in (baseline.summary, summary)
        )
        yield from check_levels("groups", ", ".join(baseline.encoding.by), old, new, FALSE_ALARMS)


def _of_pair(pair: Pair, share: float) -> Iterator[Verdict]:
    counts = zip(pair.old.level_counts, pair.new.level_counts, strict=True)
    for column, (old, new) in zip(pair.old.encoding.categories, counts, strict=True):
        yield from check_levels("levels", column, old, new, pair.tails)
    yield from check_values(pair)
    effects = list(shared_effects(pair))
    yield from check_columns(pair, effects)
    yield from check_repeats(pair)
    yield check_residuals(pair)
    yield check_scatter(pair)
    yield from check_aliased(pair)
    yield from check_drift(pair, effects, share)


def _excused(verdict: Verdict, rules: Rules) -> Verdict:
    """A failure says how to allow it, and one that is allowed is a warning."""
    if verdict.status != "fail":
        return verdict
    option = typed("--allow", str(verdict.kind))
    if verdict.kind in rules.allow:
        return replace(verdict, status="warn", message=f"{verdict.message} Allowed by {option}")
    return replace(verdict, message=f"{verdict.message} To accept this, add {option}")
