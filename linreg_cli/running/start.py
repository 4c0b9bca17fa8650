"""Choose where the passes run."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from linreg_cli.errors import UsageError
from linreg_cli.options import Scale
from linreg_cli.reading.csv_table import CsvTable
from linreg_cli.running.cluster import ClusterPasses, connect
from linreg_cli.running.passes import Input, LocalPasses, Passes, Progress
from linreg_cli.running.spill import Spill
from linreg_cli.running.threads import thread_map


@contextmanager
def start_passes(
    inputs: Sequence[Input],
    scale: Scale,
    progress: Progress | None = None,
    twice: bool = False,
    needs_positions: bool = False,
) -> Iterator[Passes]:
    tables = [each.table for each in inputs]
    on_disk = [isinstance(table, CsvTable) and table.rereadable for table in tables]
    with thread_map(scale.jobs) as mapper:
        if scale.scheduler is not None:
            if not all(on_disk):
                name = tables[on_disk.index(False)].name
                raise UsageError(f"--scheduler needs files that its workers can open, not {name}.")
            with connect(scale.scheduler) as client:
                yield ClusterPasses(client, inputs, needs_positions and len(inputs) > 1, progress)
        elif twice and any(isinstance(table, CsvTable) for table in tables):
            with closing(Spill(optional=all(table.rereadable for table in tables))) as spill:
                yield LocalPasses(inputs, mapper, progress, spill)
        else:
            yield LocalPasses(inputs, mapper, progress)
