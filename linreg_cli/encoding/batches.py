"""A model's rows, a block at a time: what every pass works on."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from linreg_cli.data.arrays import Ints
from linreg_cli.data.extents import Extents
from linreg_cli.data.rows import Rows
from linreg_cli.encoding.account import Account, Fate
from linreg_cli.encoding.folds import fold_of
from linreg_cli.exact.digits import Scaled
from linreg_cli.options import Validation
from linreg_cli.running.passes import Codec, Passes, T
from linreg_cli.structs import struct


@struct(frozen=False)
class Batch:
    """A block's usable rows, and an account of the others.

    What several steps need to know of the rows is found once, unless it is known already.
    """

    rows: Rows
    account: Account
    held_out: Rows | None = None
    rows_before: int = 0  # in the files before its own

    @cached_property
    def extents(self) -> Extents:
        return Extents.of(self.rows.values)

    @cached_property
    def scaled(self) -> Scaled:
        return Scaled.of(self.rows.values, np.maximum(self.extents.high, -self.extents.low))

    @cached_property
    def decimal_places(self) -> Ints:
        """Of each variable, as the moments take them."""
        return self.scaled.places

    def folds(self, rows: Rows, validation: Validation) -> Ints:
        """For some of its rows."""
        return fold_of(rows.origin.position + self.rows_before, validation.folds, validation.seed)


class Batches(Protocol):
    def reduce(self, work: Callable[[Batch], Any], start: Callable[[], T]) -> T:
        """One pass: apply `work` to each batch, and add the results to a total, in order."""


@struct
class EncodedBlocks:
    passes: Passes
    encoder: Codec

    def reduce(self, work: Callable[[Batch], Any], start: Callable[[], T]) -> T:
        return self.passes.reduce(self.encoder, work, start)


@struct
class RowsInMemory:
    rows: Rows

    def reduce(self, work: Callable[[Batch], Any], start: Callable[[], T]) -> T:
        rows, account = self.rows.compact(), Account()
        account.count(rows.group, {Fate.USED: np.ones(len(rows), bool)})
        total = start()
        total.add(work(Batch(rows, account)))
        return total
