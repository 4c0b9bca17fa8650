"""The columns job: how a file is read, and what each column holds, good or bad."""

from dataclasses import replace

import numpy as np

from linreg_cli.data.extents import Extents
from linreg_cli.options import Reading
from linreg_cli.reading.census import Census
from linreg_cli.reading.dataset import Dataset
from linreg_cli.reading.source import Block
from linreg_cli.results import FileFacts
from linreg_cli.running.passes import Input, LocalPasses, Progress
from linreg_cli.running.workers import local_workers


def _without_numbers(block: Block) -> tuple[Block, Extents]:
    return replace(block, numbers=np.empty((0, 0)), originals=None), block.extents


@np.errstate(all="ignore")
def describe_file(
    path: str, reading: Reading, jobs: int | None, progress: Progress | None = None
) -> FileFacts:
    with Dataset(path, reading) as dataset, local_workers(jobs) as workers:
        source = dataset.first
        census = Census(source)
        passes = LocalPasses([Input(source, census.request, 0)], workers, progress)
        for _, (block, extents) in passes.map(_without_numbers):
            census.add(block, extents)
    notes = dataset.notes(
        census.request.numbers, census.notes, (census.extents.low, census.extents.high)
    )
    if not reading.keep_levels:
        for at, levels in census.levels.items():
            levels.merge_spellings()
            notes += levels.naming.notes(source.names.columns[at])
    return FileFacts(
        file=source.name,
        separator=source.dialect().sep,
        header_line=source.dialect().header_line,
        rows=census.rows,
        columns=list(census.columns()),
        notes=notes,
    )
