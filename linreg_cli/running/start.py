"""Choose where the passes run."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from linreg_cli.errors import UsageError
from linreg_cli.options import Workers
from linreg_cli.reading.source import Storage
from linreg_cli.running.cluster import ClusterPasses, connect
from linreg_cli.running.passes import Input, LocalPasses, Passes, Progress
from linreg_cli.running.spill import Spill
from linreg_cli.running.workers import local_workers


@contextmanager
def start_passes(
    inputs: Sequence[Input],
    workers: Workers,
    progress: Progress | None = None,
    twice: bool = False,
    needs_positions: bool = False,
) -> Iterator[Passes]:
    storages = {each.source.storage for each in inputs}
    with local_workers(workers.jobs) as local:
        if workers.scheduler is not None:
            if storages != {Storage.FILE}:
                name = next(i.source.name for i in inputs if i.source.storage != Storage.FILE)
                raise UsageError(f"--scheduler needs files that its workers can open, not {name}.")
            with connect(workers.scheduler) as client:
                yield ClusterPasses(client, inputs, needs_positions and len(inputs) > 1, progress)
        elif twice and storages != {Storage.MEMORY}:
            with closing(Spill(local.window, optional=Storage.STREAM not in storages)) as spill:
                yield LocalPasses(inputs, local, progress, spill)
        else:
            yield LocalPasses(inputs, local, progress)
