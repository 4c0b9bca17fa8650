"""linreg columns"""

from typing import Annotated

import typer

from linreg_cli.cli.groups import Output
from linreg_cli.cli.output import print_result, working
from linreg_cli.options import Reading, Threads

EXAMPLES = (
    "columns sample_data/iris.csv",
    "columns sample_data/iris.csv --sep , --decimal . --format json",
)


def command(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A CSV file, or - for standard input.")
    ],
    output: Output,
    reading: Reading,
    threads: Threads,
) -> None:
    """Show how a file is read: its layout, and each column's kind, gaps and range."""
    from linreg_cli.jobs.describe import describe_file
    from linreg_cli.render import formats
    from linreg_cli.render.pages.columns import columns_page

    with working(output.quiet) as progress:
        facts = describe_file(data, reading, threads.jobs, progress)
    print_result(facts, output, columns_page, formats.column_rows)
