"""linreg check"""

from collections.abc import Sequence
from pathlib import Path

import typer

from linreg_cli.cli.groups import Data, Files, Output, Pictures
from linreg_cli.cli.output import print_result, working
from linreg_cli.errors import UsageError
from linreg_cli.options import (
    Descent,
    FitOptions,
    Group,
    Modelling,
    Reading,
    Rules,
    Validation,
    Workers,
    option,
)
from linreg_cli.structs import struct

EXAMPLES = (
    "check sample_data/sensor.csv --y reading --assert 'r2 > 0.99'",
    "fit sample_data/sensor.csv --y reading --save model.json",
    "check sample_data/sensor.csv --baseline model.json --junit out.xml",
    "check --config sample_data/checks.toml --format markdown",
)


class CheckFailed(Exception):
    """Raised once the verdicts have been printed."""


@struct
class Checks(Group):
    config: str | None = option(None, "Run the named checks of this TOML file.", "FILE")
    only: Sequence[str] = option(
        (), "Run only this check of the config, on DATA if that is given. Repeats.", "NAME"
    )
    junit: str | None = option(None, "Also write the verdicts as JUnit XML.", "FILE")
    diagnostics: bool = option(False, "Also show the fit, with its test statistics.")


def command(
    context: typer.Context,
    rules: Rules,
    run: Checks,
    modelling: Modelling,
    validation: Validation,
    descent: Descent,
    output: Output,
    files: Files,
    pictures: Pictures,
    reading: Reading,
    workers: Workers,
    data: Data = None,
) -> None:
    """Fit, then pass or fail: the gate for CI. With no DATA, run the checks in pyproject.toml."""
    from linreg_cli.cli.artefacts import Artefacts
    from linreg_cli.files.outputs import write_file
    from linreg_cli.gate.config import Check, read_config
    from linreg_cli.jobs.check import run_checks
    from linreg_cli.render import formats
    from linreg_cli.render.pages.check import check_page
    from linreg_cli.render.pages.fit import fit_page

    options = FitOptions(
        reading=reading,
        modelling=modelling,
        validation=validation,
        descent=descent,
        workers=workers,
    )
    checks, config = [Check(None, data or [], options, rules)], run.config
    has_own = options != FitOptions(workers=workers) or rules != Rules()
    may_use_pyproject = bool(run.only) or not (has_own or data)
    if config is None and may_use_pyproject and Path("pyproject.toml").is_file():
        config = "pyproject.toml"
    if config is not None:
        if has_own or files.save or files.history or files.residuals or pictures.plot_file:
            raise UsageError("With --config, the model and rules come from the file alone.")
        checks = read_config(Path(config), workers, run.only, data or [])
    elif run.only:
        raise UsageError("--only names a check in a config. Add --config FILE.")

    artefacts = Artefacts(files, pictures, output, context.obj)
    inputs = [config, *(path for each in checks for path in (*each.data, each.rules.baseline))]
    artefacts.check_against([*filter(None, inputs)], run.junit)
    with artefacts.residual_rows() as row_sink:
        with working(output.quiet) as progress:
            checked = run_checks(checks, progress, artefacts.need_trace, pictures.hue, row_sink)
        result, runs = checked.result, checked.runs
        artefacts.write(runs, result)
        if run.junit:
            write_file(run.junit, formats.as_junit(result))
        if checked.errors and config is None:  # only now, so that the files keep no earlier pass
            raise checked.errors[0]
    to_unfold = "--format markdown lists them." if output.format == "table" else None
    shown = [each.summary for each in runs.values()] if run.diagnostics else []
    fits = [
        part for each in shown for part in fit_page(each, diagnostics=True, to_unfold=to_unfold)
    ]
    print_result(result, output, lambda _: check_page(result) + fits, formats.check_rows)
    artefacts.draw(beside_table=output.format == "table")
    if checked.errors:
        raise checked.errors[0]
    if not result.passed:
        raise CheckFailed
