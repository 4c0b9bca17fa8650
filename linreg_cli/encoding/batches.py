"""A model's rows, a block at a time: what every pass works on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from linreg_cli.data.arrays import Ints
from linreg_cli.data.rows import Rows
from linreg_cli.encoding.account import Account, Fate
from linreg_cli.encoding.folds import fold_of
from linreg_cli.exact.digits import decimal_places
from linreg_cli.options import Validation
from linreg_cli.reading.source import Block
from linreg_cli.running.passes import Passes, T


@dataclass(frozen=True)
class Batch:
    """A block's usable rows, and an account of the others."""

    rows: Rows
    account: Account
    held_out: Rows | None = None
    rows_before: int = 0  # in the files before its own

    @cached_property
    def decimal_places(self) -> Ints:
        """Of each variable, as the moments take them."""
        return decimal_places(self.rows.values)

    def folds(self, rows: Rows, validation: Validation) -> Ints:
        """For some of its rows."""
        return fold_of(rows.origin.position + self.rows_before, validation.folds, validation.seed)


class Batches(Protocol):
    def reduce(self, work: Callable[[Batch], Any], start: Callable[[], T]) -> T:
        """One pass: apply `work` to each batch, and add the results to a total, in order."""


@dataclass(frozen=True)
class EncodedBlocks:
    passes: Passes
    encode: Callable[[Block], Batch]

    def reduce(self, work: Callable[[Batch], Any], start: Callable[[], T]) -> T:
        return self.passes.reduce(partial(_encode_and, self.encode, work), start)


def _encode_and(
    encode: Callable[[Block], Batch], work: Callable[[Batch], Any], block: Block
) -> Any:
    return work(encode(block))


@dataclass(frozen=True)
class RowsInMemory:
    rows: Rows

    def reduce(self, work: Callable[[Batch], Any], start: Callable[[], T]) -> T:
        rows, account = self.rows.compact(), Account()
        account.count(rows.group, {Fate.USED: np.ones(len(rows), bool)})
        total = start()
        total.add(work(Batch(rows, account)))
        return total
