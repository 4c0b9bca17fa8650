"""The check job. It fails closed: passing needs data, a converged fit, and every check to hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from linreg_cli.errors import LinregError, UsageError
from linreg_cli.findings.collect import RULES
from linreg_cli.fitting.ways import ABSORBED_FINDINGS
from linreg_cli.gate.compare import SUMMERS, compare
from linreg_cli.gate.config import Check
from linreg_cli.gate.quantities import Condition, parse_condition
from linreg_cli.group_labels import group_levels
from linreg_cli.jobs.fit import run_fit
from linreg_cli.jobs.residual_rows import RowSink
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.model import Model
from linreg_cli.model.saved.file import load_model
from linreg_cli.options import FitOptions, Modelling, flag
from linreg_cli.reading.names import loose
from linreg_cli.results import CheckedRows, CheckResult, FailedGroup, Fit, Verdict, each_fit
from linreg_cli.running.passes import Progress
from linreg_cli.wording import listed, nearest, number, quoted

MAY_DIFFER_FROM_BASELINE = ("se", "lags", "cluster", "level", "test", "anova")


@dataclass(frozen=True)
class _Gate:
    check: Check
    conditions: list[tuple[Condition, bool]]  # and whether it is asserted


@dataclass(frozen=True)
class Checked:
    result: CheckResult
    runs: dict[str | None, FitRun]  # by the check's name
    errors: list[LinregError]  # of checks that could not run; the others still did


def run_checks(
    checks: Sequence[Check],
    progress: Progress | None = None,
    keep_trace: bool = False,
    hue: str | None = None,
    row_sink: RowSink | None = None,
) -> Checked:
    gates = []
    for check in checks:  # a misspelt rule stops us before any read
        try:
            gates.append(_gate(check))
        except UsageError as error:
            raise _named(check, error) from None
    checked = Checked(result := CheckResult(passed=False, checks=[], notes=[], warnings=[]), {}, [])
    for gate in gates:
        name = gate.check.name
        try:
            run, verdicts, notes = _run(gate, progress, keep_trace, hue, row_sink)
        except LinregError as error:
            if name is None and isinstance(error, UsageError):
                raise
            checked.errors.append(_named(gate.check, error))
            result.checks.append(Verdict("the check can run", "fail", None, str(error), name=name))
            continue
        checked.runs[name], prefix = run, f"{name}: " if name else ""
        result.checks += verdicts
        result.notes += [prefix + note for note in (*notes, *run.notes)]
        result.rows.append(CheckedRows(**vars(run.summary.rows), name=name))
        result.warnings += [prefix + warning for warning in run.warnings]
    result.passed = all(verdict.status != "fail" for verdict in result.checks)
    return checked


def _named(check: Check, error: LinregError) -> LinregError:
    return type(error)(f"Check {quoted(check.name)}: {error}") if check.name else error


def _gate(check: Check) -> _Gate:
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
    return _Gate(check, asserted + [(parse_condition(text), False) for text in rules.warn])


def _run(
    gate: _Gate,
    progress: Progress | None,
    keep_trace: bool,
    hue: str | None,
    row_sink: RowSink | None,
) -> tuple[FitRun, list[Verdict], list[str]]:
    """With the baseline's notes."""
    check, rules = gate.check, gate.check.rules
    baseline = None if rules.baseline is None else load_model(rules.baseline)
    options = _as_baseline(check.options, baseline) if baseline else check.options
    for code in rules.deny if options.modelling.absorb else ():
        if code not in ABSORBED_FINDINGS:
            raise UsageError(
                f"A fit with --absorb is not tested for {quoted(code)}, so leave it out of --deny. "
                f"It is tested for {listed([*ABSORBED_FINDINGS])}."
            )
    run = run_fit(
        check.data,
        options,
        progress,
        keep_trace,
        hue,
        baseline,
        SUMMERS if baseline else (),
        row_sink,
    )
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
    return run, [verdict for _, verdict in found], notes


def _as_baseline(options: FitOptions, baseline: Model) -> FitOptions:
    given, default, changes = options.modelling, Modelling(), {}
    for name in (each.name for each in fields(Modelling)):
        value = getattr(given, name)
        known = (getattr(default, name), getattr(baseline.modelling, name))
        if _as_compared(value) not in map(_as_compared, known):
            if name not in MAY_DIFFER_FROM_BASELINE:
                raise UsageError(
                    f"--baseline refits that model's own terms, so leave out {flag(name)}."
                )
            changes[name] = value
    if changes.keys() & {"se", "lags", "cluster"}:
        changes |= {"se": given.se, "lags": given.lags, "cluster": given.cluster}
    reading = baseline.conventions.added_to(options.reading)
    return replace(options, reading=reading, modelling=replace(baseline.modelling, **changes))


def _as_compared(value: object) -> list[str]:
    """An option that repeats is the same as its comma list."""
    text = ",".join(value) if isinstance(value, tuple) else str(value)
    return [*map(loose, text.split(","))]


def _verdicts(gate: _Gate, fit: Fit | FailedGroup) -> Iterator[Verdict]:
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
