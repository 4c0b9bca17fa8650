"""Gradient descent. Every coefficient that linreg reports comes from this loop.

Many fits descend side by side, so theta and its gradient have the shape (fits, columns, 1).
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.exact.rational import Exact

Matrix = TypeVar("Matrix", Floats, Exact)
Theta = TypeVar("Theta", bound=Any)  # floats can be taken from it, and `np.asarray` rounds it
StepRule = Callable[[Floats, Floats], Floats]  # from theta and its gradient, what to take off theta


def descend(
    theta: Theta,
    gradients: Iterable[Callable[[Theta], Floats | Exact]],
    step_rule: StepRule,
    tolerance: float | None,
    record: Callable[[Floats], None] | None = None,
    patience: int = 1,
) -> tuple[Theta, int]:
    """Step downhill from `theta`; return where that ends, and after how many steps.

    There is a step for each of the `gradients`, until `patience` steps in a row are within
    `tolerance` of no move at all. With no tolerance, every step is taken.
    """
    steps = idle = 0
    for gradient in gradients:
        position = np.asarray(theta)
        step = step_rule(position, np.asarray(gradient(theta)))
        is_idle = tolerance is not None and _is_negligible(step, position, tolerance)
        idle = idle + 1 if is_idle else 0
        if idle == patience:
            break
        theta = theta - step
        steps += 1
        if record:
            record(np.asarray(theta))
    return theta, steps


def least_squares_gradient(xtx: Matrix, xty: Matrix) -> Callable[[Matrix], Matrix]:
    """The gradient of |X theta - y|^2 / 2 is X'X theta - X'y, which needs no rows.

    With both divided by n, it is that of half the MSE. It is exact if they are.
    """
    return lambda theta: xtx @ theta - xty


def plain_steps(rate: Floats | float) -> StepRule:
    return lambda _theta, gradient: rate * gradient


def momentum_steps(rate: Floats | float, momentum: float) -> StepRule:
    """Polyak's heavy ball, which keeps a share of its velocity. It stands still where it turns."""
    velocity: Floats | float = 0.0

    def step(_theta: Floats, gradient: Floats) -> Floats:
        nonlocal velocity
        velocity = momentum * velocity + gradient
        return rate * velocity

    return step if momentum else plain_steps(rate)


def _is_negligible(step: Floats, theta: Floats, tolerance: float) -> bool:
    """Whether, in every fit, max |step| <= tolerance * max |theta|."""
    if abs(step.item(0)) > tolerance * sum(map(abs, theta[0, :, 0].tolist())):
        return False  # a cheap early answer: the first fit's first coefficient still moves
    return bool((np.abs(step).max(axis=1) <= tolerance * np.abs(theta).max(axis=1)).all())
