"""The digits of a model's numeric columns.

Each such column is a monomial in the variables, such as 1, x, x^2 or x*z, written as (variable,
power) pairs. It is multiplied out in digits, since x^2 as a float would already be rounded.
"""

import numpy as np

from linreg_cli.data.arrays import Floats, as_index
from linreg_cli.data.rows import Monomial
from linreg_cli.exact.digits import Digits, Scaled, split
from linreg_cli.structs import struct

# (monomial, decimal places, position): a 1 in this digit is worth BASE**position / 10**places
DigitLabel = tuple[Monomial, int, int]
_Band = tuple[list[Monomial], Digits]  # monomials with equally many digits, and those digits
ONE: Monomial = ()


@struct
class DigitMatrix:
    """Every digit of every monomial."""

    digits: Floats  # (labels, rows)
    labels: list[DigitLabel]


def degree(monomial: Monomial) -> int:
    return sum(power for _, power in monomial)


def digit_matrices(
    values: Scaled, monomials: list[Monomial], weight: int | None
) -> tuple[DigitMatrix, DigitMatrix]:
    """The digits of X and of WX. Without a weight, they are the same object.

    X is the constant and the `monomials` of the variables' `values`. `weight` is the variable
    that is W's diagonal.
    """
    variable_bands = [
        ([_alone(variable) for variable in variables.tolist()], digits)
        for variables, digits in split(values)
    ]
    known: dict[Monomial, Digits] = {}  # the factors for products, if there are any to make
    if weight is not None or any(degree(monomial) > 1 for monomial in monomials):
        for names, digits in variable_bands:
            known |= {name: digits[at : at + 1] for at, name in enumerate(names)}

    bands: list[_Band] = [([ONE], Digits.ones(values.values.shape[1]))]
    remaining = set(monomials) - {ONE}
    for names, digits in variable_bands:
        if used := [at for at, name in enumerate(names) if name in remaining]:
            bands.append(([names[at] for at in used], digits[as_index(used)]))
            remaining.difference_update(names)
    bands += [([monomial], _product(monomial, known)) for monomial in sorted(remaining)]

    plain = _stacked(bands)
    if weight is None:
        return plain, plain
    return plain, _stacked([(names, digits * known[_alone(weight)]) for names, digits in bands])


def _alone(variable: int) -> Monomial:
    return ((variable, 1),)


def _product(monomial: Monomial, known: dict[Monomial, Digits]) -> Digits:
    """One factor at a time. Each step is kept in `known`, so that x^3 builds on x^2."""
    if monomial not in known:
        *others, (variable, power) = monomial
        rest = (*others, (variable, power - 1)) if power > 1 else tuple(others)
        known[monomial] = _product(rest, known) * known[_alone(variable)]
    return known[monomial]


def _stacked(bands: list[_Band]) -> DigitMatrix:
    labels = [
        (monomial, places, lowest + digit)
        for monomials, band in bands
        for digit in range(len(band.digits))
        for monomial, places, lowest in zip(
            monomials, band.places.tolist(), band.lowest.tolist(), strict=True
        )
    ]
    digits = np.concatenate([digit for _, band in bands for digit in band.digits])
    return DigitMatrix(digits, labels)
