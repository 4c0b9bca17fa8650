"""Chains of functions and powers, such as `log(x)^2`, and the way back along a target's chain."""

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.terms.functions import FUNCTIONS
from linreg_cli.terms.tree import Arithmetic, Call, Column, Expression, Number

Step = str | float  # a function's name, or a power


def unchain(expression: Expression) -> tuple[list[Step], Expression]:
    """The steps, from the outermost in, and what they are applied to."""
    match expression:
        case Call(function, inner):
            step: Step = function
        case Arithmetic("^", inner, Number(power)):
            step = power
        case _:
            return [], expression
    steps, core = unchain(inner)
    return [step, *steps], core


def undone(target: Expression) -> tuple[list[Step], Expression]:
    """The steps that a prediction undoes, and what it is then a prediction of.

    A chain on one column is undone to that column. Arithmetic defines a quantity of the user's own
    (a rate, a distance, a figure in thousands), so there only an outer logarithm is undone.
    """
    steps, core = unchain(target)
    functions = [FUNCTIONS[step] for step in steps if isinstance(step, str)]
    if isinstance(core, Column) and all(function.inverse for function in functions):
        return steps, core
    if isinstance(target, Call) and FUNCTIONS[target.function].is_logarithm:
        return [target.function], target.argument
    return [], target


def undo(target: Expression, values: Floats) -> Floats:
    """A value that a step could not have given is first moved to the nearest that it could."""
    for step in undone(target)[0]:
        if isinstance(step, str):
            inverse = FUNCTIONS[step].inverse
            assert inverse is not None
            values = inverse(values)
        elif step % 2 == 1:
            values = np.copysign(np.abs(values) ** (1 / step), values)
        else:
            values = values.clip(0) ** (1 / step)
    return values
