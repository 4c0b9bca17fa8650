"""linreg fit"""

import typer

from linreg_cli.cli.groups import Data, Files, Output, Pictures, Showing
from linreg_cli.cli.output import working
from linreg_cli.cli.process import keep_until_exit, load_statistics_later
from linreg_cli.cli.show import parse_figures, print_fit
from linreg_cli.options import Descent, FitOptions, Modelling, Reading, Validation, Workers

EXAMPLES = (
    "fit sample_data/iris.csv --y petal_width --x sepal_length",
    "fit sample_data/iris.csv --y 'log(petal_width)' --x species --se hc3",
    "fit sample_data/iris.csv --y petal_width --lr 0.001,0.01 --plot",
)


def command(
    context: typer.Context,
    data: Data,
    modelling: Modelling,
    validation: Validation,
    descent: Descent,
    output: Output,
    showing: Showing,
    files: Files,
    pictures: Pictures,
    reading: Reading,
    workers: Workers,
) -> None:
    """Fit, then print the equation, coefficients, metrics and findings."""
    load_statistics_later()
    from linreg_cli.cli.artefacts import Artefacts
    from linreg_cli.jobs.fit import run_fit

    quantities = parse_figures(showing, output)
    artefacts = Artefacts(files, pictures, output, context.obj)
    artefacts.check_against(data or [])
    options = FitOptions(
        reading=reading,
        modelling=modelling,
        validation=validation,
        descent=descent,
        workers=workers,
    )
    with artefacts.residual_rows() as row_sink:
        with working(output.quiet) as progress:
            trace = artefacts.need_trace
            run = run_fit(data or [], options, progress, trace, pictures.hue, row_sink=row_sink)
        keep_until_exit(run)
        for quantity in quantities:
            quantity.require_terms(run.summary)
        artefacts.write({None: run})
    if not run.has_failed:
        print_fit(run.summary, output, showing, run.model if showing.explain else None)
    artefacts.draw(beside_table=output.format == "table" and not quantities)
    run.require_fit()
