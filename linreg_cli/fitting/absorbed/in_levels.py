"""The rows that are left once those that are alone in a level are dropped."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from linreg_cli.encoding.batches import Batch, Batches
from linreg_cli.fitting.absorbed.levels import AbsorbedLevels
from linreg_cli.running.passes import T
from linreg_cli.structs import struct


@struct
class InLevels:
    """The batches, without the rows that are outside these levels."""

    batches: Batches
    levels: AbsorbedLevels
    index: Mapping[str, int]  # each group's fit

    def reduce(self, work: Callable[[Batch], Any], start: Callable[[], T]) -> T:
        return self.batches.reduce(partial(_on_those_inside, self.levels, self.index, work), start)


def _on_those_inside(
    levels: AbsorbedLevels, index: Mapping[str, int], work: Callable[[Batch], Any], batch: Batch
) -> Any:
    rows = batch.rows
    inside = levels.of(rows, rows.group.lookup(index)).min(axis=0) >= 0
    if inside.all():
        return work(batch)
    rows = rows.take(inside)  # its texts keep their labels, which have just been looked up
    return work(replace(batch, rows=replace(replace(rows, texts={}).compact(), texts=rows.texts)))
