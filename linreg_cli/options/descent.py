"""How descent takes its steps."""

import math
from collections.abc import Sequence
from typing import Literal

from linreg_cli.errors import UsageError
from linreg_cli.options.group import Group, option, require
from linreg_cli.structs import struct

DEFAULT_EPOCHS = 10_000
MOST_RATES = 12  # in a race
HUBER_EPOCHS = 500  # each is a pass over the rows, and a handful is usual


@struct
class Descent(Group):
    learning_rate: Sequence[float | str] = option(
        (),
        "The step size. Alone, it runs the textbook rule. Several race: 0.001,0.01,0.05.",
        "A",
        "--learning-rate",
        "--lr",
    )
    epochs: int | None = option(
        None,
        f"The most passes over the rows. Default: {DEFAULT_EPOCHS}; with --batch-size, up to 1000.",
        "N",
    )
    scale: Literal["none", "standard", "whiten"] | None = option(
        None,
        "The coordinates to descend in. Default: none with a --learning-rate, otherwise whiten.",
        "none|standard|whiten",
    )
    momentum: float | None = option(
        None, "The share of each step that carries over to the next, such as 0.9.", "B"
    )
    batch_size: int | None = option(None, "Step after every N rows, shuffled by --seed.", "N")
    no_shuffle: bool = option(False, "Take the batches in file order.")

    def _check(self) -> None:
        self._at_least(1, "epochs", "batch_size")
        count, momentum = len(self.rates), self.momentum
        require(count <= MOST_RATES, "learning_rate", count, f"at most {MOST_RATES} rates")
        require(momentum is None or 0 <= momentum < 1, "momentum", momentum, "from 0 to below 1")
        if self.no_shuffle and self.batch_size is None:
            raise UsageError("--no-shuffle needs --batch-size N as well.")

    @property
    def rates(self) -> tuple[float, ...]:
        return tuple(_rate(text) for each in self.learning_rate for text in str(each).split(","))


def _rate(text: str) -> float:
    try:
        rate = float(text)
    except ValueError:
        rate = math.nan
    require(0 < rate < math.inf, "learning_rate", text, "a number above 0")
    return rate
