"""linreg score"""

from linreg_cli.cli.groups import Data, Output, SavedModel
from linreg_cli.cli.output import print_result, working
from linreg_cli.options import Reading, Workers

EXAMPLES = (
    "fit sample_data/sensor.csv --y reading --save model.json",
    "score model.json sample_data/sensor.csv",
    "score model.json sample_data/sensor.csv --format json",
)


def command(
    model: SavedModel, data: Data, output: Output, reading: Reading, workers: Workers
) -> None:
    """Give a saved model's metrics on other data."""
    from linreg_cli.jobs.score import run_score
    from linreg_cli.model.saved.file import load_model
    from linreg_cli.render import formats
    from linreg_cli.render.pages.score import score_page

    with working(output.quiet) as progress:
        score = run_score(load_model(model), data or [], reading, workers, progress)
    print_result(score, output, score_page, formats.score_rows)
