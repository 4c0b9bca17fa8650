"""Which epochs to draw, and the rulers of the charts that run over them."""

import numpy as np

from linreg_cli.data.arrays import Floats, Ints
from linreg_cli.render.pictures.ruler import Ruler

EVERY_EPOCH_UP_TO = 300
LONG_RUN = 100  # epochs; after more, the first few would vanish on an even axis
BLOWN_UP = 30  # times the first MSE; later epochs would shrink the start to a dot


def drawn_epochs(mse: Floats, until_blown_up: bool = False) -> Ints:
    """Of `mse` (epoch, fit): the early ones, then ever fewer, in pairs so that a zigzag shows."""
    last = len(mse) - 1
    if until_blown_up and (blown := (mse / BLOWN_UP > mse[0]).any(axis=1)).any():
        last = int(blown.argmax())
    later = np.geomspace(1, max(1, last), EVERY_EPOCH_UP_TO).astype(int) // 2 * 2
    return np.unique(np.r_[np.arange(EVERY_EPOCH_UP_TO), later, later + 1, last].clip(max=last))


def epoch_ruler(last: int, diverged: bool = False) -> Ruler:
    if last > LONG_RUN and not diverged:
        return Ruler.around("epoch (log scale)", [0, last], kind="log_whole")
    return Ruler.around("epoch", [0, last], kind="whole")


def mse_ruler(mse: Floats, least: Floats | float) -> Ruler:
    drawn = np.r_[mse.ravel(), least]
    positive = drawn[(drawn > 0) & np.isfinite(drawn)]
    if len(positive) and positive.max() / 20 > positive.min() and not (mse <= 0).any():
        return Ruler.around("MSE (log scale)", positive, kind="log")
    return Ruler.around("MSE", drawn)
