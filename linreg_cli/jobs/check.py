"""The check job. It fails closed: passing needs data, a converged fit, and every check to hold."""

from collections.abc import Sequence

from linreg_cli.errors import LinregError, UsageError
from linreg_cli.gate.baseline_options import as_baseline
from linreg_cli.gate.compare import SUMMERS
from linreg_cli.gate.config import Check
from linreg_cli.gate.judge import Gate, gate_of, judge, require_testable
from linreg_cli.jobs.fit import run_fit
from linreg_cli.jobs.residual_rows import RowSink
from linreg_cli.model.fit_run import FitRun
from linreg_cli.model.saved.file import load_model
from linreg_cli.results import CheckedRows, CheckResult, Verdict
from linreg_cli.running.passes import Progress
from linreg_cli.structs import struct
from linreg_cli.wording import quoted


@struct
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
            gates.append(gate_of(check))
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


def _run(
    gate: Gate,
    progress: Progress | None,
    keep_trace: bool,
    hue: str | None,
    row_sink: RowSink | None,
) -> tuple[FitRun, list[Verdict], list[str]]:
    """With the baseline's notes."""
    check, rules = gate.check, gate.check.rules
    baseline = None if rules.baseline is None else load_model(rules.baseline)
    options = as_baseline(check.options, baseline) if baseline else check.options
    require_testable(rules.deny, options.modelling)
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
    return run, *judge(gate, run, baseline)
