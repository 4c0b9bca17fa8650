"""The functions that a term may apply to a column, and the way back for a target."""

from collections.abc import Callable, Sequence

import numpy as np

from linreg_cli.data.arrays import Floats

Function = Callable[[Floats], Floats]
Steps = Sequence[str | float]

_FORWARD_AND_BACK: dict[str, tuple[Function, Function]] = {
    "log": (np.log, np.exp),
    "log2": (np.log2, np.exp2),
    "log10": (np.log10, lambda values: 10.0**values),
    "log1p": (np.log1p, np.expm1),
    "sqrt": (np.sqrt, lambda values: np.square(values.clip(0))),
    "exp": (np.exp, lambda values: np.log(values.clip(0))),
}


def apply(steps: Steps, values: Floats) -> Floats:
    """Not finite wherever a step is undefined."""
    for step in steps:
        values = _FORWARD_AND_BACK[step][0](values) if isinstance(step, str) else values**step
        values = np.where(np.isfinite(values), values, np.nan)
    return values


def undo(steps: Steps, values: Floats) -> Floats:
    """A value that the step could not have given is first moved to the nearest that it could."""
    for step in reversed(steps):
        if isinstance(step, str):
            values = _FORWARD_AND_BACK[step][1](values)
        elif step % 2 == 1:
            values = np.copysign(np.abs(values) ** (1 / step), values)
        else:
            values = values.clip(0) ** (1 / step)
    return values
