"""A run's verdicts, from a check's assertions, denied findings and baseline."""

from collections.abc import Iterator, Sequence
from typing import Any

from linreg_cli.errors import UsageError
from linreg_cli.findings.collect import RULES
from linreg_cli.fitting.huber.fit import HUBER_FINDINGS
from linreg_cli.fitting.penalised.fit import PENALISED_FINDINGS
from linreg_cli.fitting.ways import ABSORBED_FINDINGS
from linreg_cli.gate.compare import compare
from linreg_cli.gate.config import Check
from linreg_cli.gate.quantities import Condition, parse_condition
from linreg_cli.group_labels import group_levels
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.model import Model
from linreg_cli.options import Modelling
from linreg_cli.results import FailedGroup, Fit, Verdict, each_fit
from linreg_cli.structs import struct
from linreg_cli.wording import listed, nearest, number, quoted


@struct
class Gate:
    check: Check
    conditions: list[tuple[Condition, bool]]  # and whether it is asserted


def gate_of(check: Check) -> Gate:
    rules = check.rules
    if not (rules.assert_ or rules.warn or rules.deny or rules.baseline):
        raise UsageError(
            "There is nothing to check. Add --assert 'r2 >= 0.6', --warn, --deny or --baseline."
        )
    for code in rules.deny:
        if code not in RULES:
            raise UsageError(
                f"{quoted(code)} is not a finding's code.{nearest(code, RULES)} "
                f"They are {listed([*RULES])}."
            )
    asserted = [(parse_condition(text), True) for text in rules.assert_]
    return Gate(check, asserted + [(parse_condition(text), False) for text in rules.warn])


def require_testable(denied: Sequence[str], modelling: Modelling) -> None:
    option, tested = "--absorb", [*(ABSORBED_FINDINGS if modelling.absorb else RULES)]
    if modelling.loss == "huber":
        option, tested = "--loss huber", [code for code in RULES if code in HUBER_FINDINGS]
    if modelling.is_penalised:
        option, tested = "a penalty", [*PENALISED_FINDINGS]
    for code in denied:
        if code not in tested:
            raise UsageError(
                f"A fit with {option} is not tested for {quoted(code)}, so leave it out of --deny. "
                f"It is tested for {listed(tested)}."
            )


def judge(gate: Gate, run: FitRun, baseline: Model | None) -> tuple[list[Verdict], list[str]]:
    """With the baseline's notes."""
    check, rules = gate.check, gate.check.rules
    summary = run.summary
    for condition, _ in gate.conditions:
        condition.require_terms(summary)
    found = [(label, each) for label, fit in each_fit(summary) for each in _verdicts(gate, fit)]
    if summary.rows.read > sum(fit.rows.read for _, fit in each_fit(summary)):
        # Rows with no group belong to no fit, so only the whole table's counts show them.
        counting = [each for each in gate.conditions if each[0].counts_dropped_rows]
        found += [(None, _compared(*each, summary)) for each in counting]
    notes = []
    if baseline:
        compared = compare(baseline, run, rules)
        found, notes = found + compared.verdicts, compared.notes
    by = run.plan.by
    for label, verdict in found:
        verdict.name = check.name
        if label is not None:
            verdict.group = dict(zip(by, group_levels(label, len(by)), strict=True))
    return [verdict for _, verdict in found], notes


def _verdicts(gate: Gate, fit: Fit | FailedGroup) -> Iterator[Verdict]:
    if isinstance(fit, FailedGroup):
        if gate.check.rules.baseline is None:  # a baseline knows whether the group matters
            yield Verdict("the group can be fitted", "fail", None, fit.error)
        for condition, asserted in gate.conditions:
            yield Verdict(condition.text, "fail" if asserted else "warn", None)
        yield from (Verdict(f"no {code}", "fail", None) for code in gate.check.rules.deny)
        return
    if not fit.descent.converged:
        yield Verdict("descent converged", "fail", None, _messages(fit, "not_converged")[0])
    for condition, asserted in gate.conditions:
        yield _compared(condition, asserted, fit)
    for code in gate.check.rules.deny:
        messages = _messages(fit, code)
        if (fit.metrics["df"] or 0) < RULES[code].least_df:
            yield Verdict(f"no {code}", "fail", None, "There are too few rows to test for it.")
        else:
            yield Verdict(
                f"no {code}",
                "fail" if messages else "pass",
                len(messages),
                " ".join(messages) or None,
            )


def _compared(condition: Condition, asserted: bool, fit: Any) -> Verdict:
    holds, values = condition.holds(fit), [each.of(fit) for each in condition.figures]
    message = f"The values are {listed([*map(number, values)])}." if len(values) > 1 else None
    if holds is None:
        validates = any(each.name.startswith("val_") for each in condition.quantities)
        mend = ": add --holdout or --cv" if validates and not fit.validation else " for this fit"
        message = f"The value is undefined{mend}."
    if holds:
        return Verdict(condition.text, "pass", values[0], message)
    return Verdict(condition.text, "fail" if asserted else "warn", values[0], message)


def _messages(fit: Fit, code: str) -> list[str]:
    return [finding.message for finding in fit.findings if finding.code == code]
