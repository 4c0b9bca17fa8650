"""Gradient descent. Every coefficient that linreg reports comes from this loop."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.exact.rational import Exact

Matrix = TypeVar("Matrix", Floats, Exact)


def descend(
    xtx: Matrix,
    xty: Matrix,
    rate: Floats,
    epochs: int,
    tolerance: float,
    record: Callable[[Floats], None] | None = None,
) -> tuple[Matrix, int]:
    """Start from zero and step downhill; return where that ends, and after how many epochs.

    `xtx` is X.T @ X / n and `xty` is X.T @ y / n, so the gradient X.T @ (X @ theta - y) / n
    needs no rows. Descent stops early once a step is within `tolerance` of no move at all.
    """
    theta = xty * 0.0
    for epoch in range(epochs):
        gradient = xtx @ theta - xty
        step = rate * np.asarray(gradient)
        if _is_negligible(step, np.asarray(theta), tolerance):
            return theta, epoch
        theta = theta - step
        if record:
            record(np.asarray(theta))
    return theta, epochs


def _is_negligible(step: Floats, theta: Floats, tolerance: float) -> bool:
    """For every fit, beside its largest coefficient."""
    if abs(step.item(0)) > tolerance * sum(map(abs, theta[0, :, 0].tolist())):
        return False  # the usual answer, found faster
    return bool((np.abs(step).max(axis=1) <= tolerance * np.abs(theta).max(axis=1)).all())
