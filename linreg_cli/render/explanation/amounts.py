"""Amounts in a sentence: few digits, in the column's own units."""

import math

import numpy as np

from linreg_cli.explaining.moves import measure_of, runs_from_0_to_1
from linreg_cli.explaining.predictors import is_condition, logarithm_of
from linreg_cli.model.model import Model
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.reading.dataset import Measure
from linreg_cli.render.cells import date_cells
from linreg_cli.results import Fit
from linreg_cli.structs import struct
from linreg_cli.terms.tree import Call

DIGITS, MOST_DIGITS = 3, 8
BEFORE_THE_NUMBER = ("$", "£", "€", "¥", "₹")
POINTS = "percentage points"
LOG_BASES = {"log2": 2, "log10": 10}


def rounded(value: float, like: float | None = None, digits: int = DIGITS) -> str:
    """To the place where `like` has so many digits, but never to a false zero."""
    if value == 0 or not math.isfinite(value):
        return "0" if value == 0 else "an unbounded amount"
    if not 1e-6 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    size = like if like and math.isfinite(like) else value
    places = digits - 1 - math.floor(math.log10(abs(size)))
    places = max(places, -math.floor(math.log10(abs(value))))
    return f"{round(value, places):,.{max(places, 0)}f}"


def digits_for(estimate: float, margin: float) -> int:
    """Enough to tell the ends of its interval from it."""
    if not (0 < margin < abs(estimate) < math.inf):
        return DIGITS
    needed = 1 + math.floor(math.log10(abs(estimate))) - math.floor(math.log10(margin))
    return min(MOST_DIGITS, max(DIGITS, needed))


def with_unit(figure: str, unit: str) -> str:
    if unit in BEFORE_THE_NUMBER:
        return f"-{unit}{figure[1:]}" if figure.startswith("-") else unit + figure
    if unit == POINTS and figure == "1":
        return "1 percentage point"
    return f"{figure}{unit}" if unit in ("", "%") else f"{figure} {unit}"


def unit_of_change(measure: Measure) -> tuple[str, float]:
    """The unit of a difference, and how many of it make 1 as the column is read."""
    if measure.kind == DATE:
        return "days", 1
    unit = measure.unit or measure.stated_unit
    if unit in ("%", "% kept"):
        return POINTS, 100 if measure.unit == "%" else 1
    return unit, 1


def value_text(value: float, measure: Measure) -> str:
    """A value of a column, not a difference."""
    if measure.kind == DATE:
        return date_cells(np.array([value], float))[0].decode()
    unit, factor = unit_of_change(measure)
    value = value * factor + 0
    figure = f"{value:,.14g}" if abs(value) >= 10_000 else f"{value:.14g}"  # a year has no comma
    return with_unit(figure, "%" if unit == POINTS else unit)


@struct(kw_only=True)
class Target:
    """How a difference on the fitted scale is told."""

    name: str
    unit: str = ""
    factor: float = 1
    log_base: float | None = None
    is_chance: bool = False

    def ratio(self, difference: float) -> float:
        return 1 + self.change(difference) / 100

    def change(self, difference: float) -> float:
        if self.log_base is None:
            return difference * self.factor
        with np.errstate(over="ignore"):
            return float(100 * np.expm1(difference * math.log(self.log_base)))


def target_of(model: Model, at: int, fit: Fit) -> Target:
    variable = model.encoding.variables[model.encoding.target]
    expression = variable.expression
    if (name := logarithm_of(expression)) and isinstance(expression, Call):
        return Target(name=name, unit="%", log_base=LOG_BASES.get(expression.function, math.e))
    if is_condition(expression) or _is_zero_or_one(model, at, fit):
        event = variable.name if is_condition(expression) else f"{variable.name} = 1"
        return Target(name=f"the chance of {event}", unit=POINTS, factor=100, is_chance=True)
    unit, factor = unit_of_change(measure_of(model, model.encoding.target))
    return Target(name=variable.name, unit=unit, factor=factor)


def _is_zero_or_one(model: Model, at: int, fit: Fit) -> bool:
    """Of values from 0 to 1, only 0 and 1 have squares as large as themselves."""
    target, r2, mse = model.encoding.target, fit.metrics["r2"], fit.metrics["mse"]
    if not runs_from_0_to_1(model, target) or fit.huber:
        return False
    mean, sampled = model.lines.basis.centre[at, target], model.yardsticks
    if fit.method.weights and sampled:  # the mean is unweighted, as only the sample's SD is
        tolerance = 1e-9 if sampled.sampled_rows[at] == fit.rows.used else 0.02
        return math.isclose(sampled.target_sd[at] ** 2, mean * (1 - mean), rel_tol=tolerance)
    if r2 is None or mse is None or r2 == 1:
        return False
    mean_square = mse / (1 - r2) + (mean**2 if fit.method.intercept else 0)
    return math.isclose(mean_square, mean, rel_tol=1e-9)
