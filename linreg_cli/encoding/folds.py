"""Which rows are held out, or in which fold. Only the seed and a row's position decide."""

import numpy as np

from linreg_cli.data.arrays import Flags, Ints, scramble


def fold_of(positions: Ints, folds: int, seed: int) -> Ints:
    """Each run of `folds` rows is dealt out to all the folds, from a random first one."""
    runs = positions // folds
    first = runs.min()
    shifts = scramble(np.arange(first, runs.max() + 1), seed) % folds
    dealt = positions + shifts[runs - first]
    return dealt - dealt // folds * folds  # numpy divides far faster than it takes remainders


def is_held_out(positions: Ints, share: float, seed: int) -> Flags:
    """One row at random from each run of 1 / share rows."""
    rows = 10**6
    held = max(1, round(share * rows))
    run = positions * held // rows
    first, end = -(-run * rows // held), -(-(run + 1) * rows // held)
    return positions == first + scramble(run, seed) % (end - first)
