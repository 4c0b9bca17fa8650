"""linreg predict"""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from linreg_cli.cli.groups import Data, SavedModel, Writing
from linreg_cli.cli.output import remark, shown_safely, working, write
from linreg_cli.cli.process import after_imports
from linreg_cli.errors import UsageError
from linreg_cli.options import Group, Predicting, Reading, Threads, option
from linreg_cli.structs import struct
from linreg_cli.wording import counted, listed

EXAMPLES = (
    "fit sample_data/sensor.csv --y reading --save model.json",
    "predict model.json --at reference=20",
    "predict model.json sample_data/sensor.csv --interval prediction",
    "predict model.json --at reading=20 --solve reference",
)


@struct
class RowsToPredict(Group):
    at: Sequence[str] = option(
        (), "A value, in place of DATA. Repeat a name for a grid.", "NAME=VALUE"
    )
    output: str | None = option(None, "Write to this file, not to standard output.", "FILE")


def command(
    model: SavedModel,
    rows: RowsToPredict,
    predicting: Predicting,
    writing: Writing,
    reading: Reading,
    threads: Threads,
    data: Data = None,
) -> None:
    """Write the data's rows back as CSV, with predictions."""
    from linreg_cli.files.outputs import check_outputs, whole_file
    from linreg_cli.jobs.predict import open_predictions, refuse_typed_lists, typed_rows
    from linreg_cli.model.prediction import STATUSES
    from linreg_cli.model.saved.file import load_model
    from linreg_cli.render.formats import renamings
    from linreg_cli.render.predictions import PredictionWriter

    if bool(data) == bool(rows.at):
        raise UsageError("Give either DATA, or --at NAME=VALUE for each predictor.")
    check_outputs({"--output": rows.output}, [model, *(data or [])])
    if rows.at:
        reading = replace(
            reading,
            sep=",",
            skip_rows=0,
            skip_footer=0,
            drop_lines=(),
            units_row="no",
            no_header=False,
            keep_totals=True,
        )
    source = typed_rows(rows.at, predicting) if rows.at else data or []
    saved = load_model(model)
    refuse_typed_lists(rows.at, saved, reading)
    after_imports()  # a Parquet file needs pyarrow, which is held back until then
    with ExitStack() as stack:
        run = stack.enter_context(open_predictions(saved, source, reading, predicting))
        writer = PredictionWriter(run.dataset.sources, run.predictor, writing.verbatim)
        file = stack.enter_context(whole_file(rows.output)) if rows.output else None
        progress = stack.enter_context(working(writing.quiet or (not file and sys.stdout.isatty())))
        # The header waits for the first rows, so that an early error prints nothing.
        header = writer.header()
        for block in run.blocks(writer.rows, threads.jobs, progress):
            for content in (header, block):
                if file:
                    file.write(content)
                else:
                    write(shown_safely(content))
            header = b""

    renamed = renamings(run.predictor.columns, writer.added)
    counts = zip(STATUSES, run.counts.tolist(), strict=True)
    statuses = listed([f"{count:,} {status}" for status, count in counts if count])
    count = counted(int(run.counts.sum()), "row")
    total = f"{count}: {statuses}." if statuses else f"{count}."
    remark(writing.quiet, [*run.notes, total], [*renamed, *run.warnings])
