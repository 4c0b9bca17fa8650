"""The changes in a predictor that are worth quoting."""

import math

import numpy as np

from linreg_cli.explaining.predictors import ExplainedColumn, Shape
from linreg_cli.model.model import Model
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.reading.dataset import Measure
from linreg_cli.structs import struct
from linreg_cli.terms.functions import FUNCTIONS
from linreg_cli.terms.tree import Call

DAYS_IN = {"year": 365.25, "day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86400}
WIDEST_FOR_ONE = 500  # over a wider range, one unit is too small a step to picture
PLAIN = Measure("number")


@struct
class Move:
    """From one value of a predictor to another. With a `step`, any such pair gives the same."""

    start: float | str
    end: float | str
    step: float | None = None  # in its units; for a logarithm, as a share


def measure_of(model: Model, variable: int) -> Measure:
    own = model.encoding.variables[variable]
    return model.measures.get(own.expression.columns()[0], PLAIN) if own.is_column else PLAIN


def range_of(model: Model, variable: int, fit: int | slice = slice(None)) -> tuple[float, float]:
    """NaN for a computed variable of format 1."""
    numbers = model.low.shape[1]
    if variable < numbers:
        return float(model.low[fit, variable].min()), float(model.high[fit, variable].max())
    if model.derived_low is None or model.derived_high is None:
        return math.nan, math.nan
    at = variable - numbers
    return float(model.derived_low[fit, at].min()), float(model.derived_high[fit, at].max())


def runs_from_0_to_1(model: Model, variable: int) -> bool:
    return range_of(model, variable) == (0, 1) and measure_of(model, variable).unit != "%"


def moves_of(model: Model, fit: int, predictor: ExplainedColumn) -> list[Move]:
    """Empty where it does not vary. All groups take the same step, so that they can be compared."""
    at = predictor.at
    if predictor.shape is Shape.LEVELS:
        levels, base = model.lines.levels[at], model.bases[fit, at]
        seen = np.flatnonzero(model.lines.seen[at][fit]).tolist()
        return [Move(levels[base], levels[each]) for each in seen if each != base]
    low, high = range_of(model, at, fit)
    if low == high:
        return []
    least, greatest = range_of(model, at)
    mean, expression = model.lines.basis.centre[fit, at], model.encoding.variables[at].expression
    if predictor.shape is Shape.LOG:
        assert isinstance(expression, Call)
        name = "log" if expression.function == "log1p" else expression.function
        tenth, hundredth = FUNCTIONS[name].apply(np.array([1.1, 1.01]))
        if greatest - least < tenth:
            return [Move(mean, mean + hundredth, step=0.01)]
        return [Move(mean, mean + tenth, step=0.1)]
    if predictor.shape is Shape.FLAG or ((low, high) == (0, 1) and _is_switch(model, predictor)):
        return [Move(0.0, 1.0)]
    if predictor.shape is Shape.LINE:
        step = _step(greatest - least, measure_of(model, at))
        return [Move(mean, mean + step, step=step)]
    below, middle, above = _about(mean, low, high, measure_of(model, at))
    return [Move(*pair) for pair in ((below, middle), (middle, above)) if pair[0] < pair[1]]


def typical_value(model: Model, fit: int, variable: int) -> float:
    """A round one near its mean, or near the centre that Huber's fit took."""
    mean, (low, high) = model.lines.basis.centre[fit, variable], range_of(model, variable, fit)
    return _about(mean, low, high, measure_of(model, variable))[1]


def _is_switch(model: Model, predictor: ExplainedColumn) -> bool:
    return predictor.shape is Shape.LINE and runs_from_0_to_1(model, predictor.at)


def _step(span: float, measure: Measure) -> float:
    if measure.kind == DATE:
        return next((days for days in DAYS_IN.values() if span >= 2 * days), DAYS_IN["second"])
    one = 0.01 if measure.unit == "%" else 1.0
    if one <= span < WIDEST_FOR_ONE * one or not math.isfinite(span):
        return one
    return 10.0 ** math.floor(math.log10(span / 5))


def _about(mean: float, low: float, high: float, measure: Measure) -> list[float]:
    """Three round values about the mean, which stay clear of a long tail."""
    reach = min(mean - low, high - mean) / 2
    if not reach > 0:
        return [low, low, high]
    digits = -math.floor(math.log10(reach))
    is_whole = low.is_integer() and high.is_integer() and high - low >= 2
    if is_whole or (measure.kind == DATE and reach >= 1):
        digits, reach = min(digits, 0), max(reach, 1)
    middle, reach = round(float(mean), digits), round(float(reach), digits)
    return [min(max(round(middle + side * reach, digits), low), high) for side in (-1, 0, 1)]
