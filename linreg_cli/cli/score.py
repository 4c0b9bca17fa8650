"""linreg score"""

from linreg_cli.cli.groups import Data, Getting, Output, SavedModel
from linreg_cli.cli.output import print_result, remark, working, write_text
from linreg_cli.cli.show import bare_line, parse_figures
from linreg_cli.options import Reading, Workers

EXAMPLES = (
    "fit sample_data/sensor.csv --y reading --save model.json",
    "score model.json sample_data/sensor.csv",
    "score model.json sample_data/sensor.csv --get rmse",
)


def command(
    model: SavedModel,
    data: Data,
    output: Output,
    getting: Getting,
    reading: Reading,
    workers: Workers,
) -> None:
    """Give a saved model's metrics on other data."""
    from linreg_cli.jobs.score import run_score
    from linreg_cli.model.saved.file import load_model
    from linreg_cli.render import formats
    from linreg_cli.render.pages.score import score_page

    figures = parse_figures(getting, output)
    for figure in figures:
        figure.require_in_a_score()
    with working(output.quiet) as progress:
        score = run_score(load_model(model), data or [], reading, workers, progress)
    if figures:
        write_text("".join(bare_line(figure.of_score(score)) for figure in figures))
        remark(output.quiet, score.notes, score.warnings)
    else:
        print_result(score, output, score_page, formats.score_rows)
