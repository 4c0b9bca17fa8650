"""What a model file must satisfy beyond its keys' types. Each failure raises Damaged."""

import numpy as np

from linreg_cli.data.rows import CONSTANT
from linreg_cli.model.model import Model
from linreg_cli.model.nesting import first_column
from linreg_cli.model.saved import schema
from linreg_cli.options import Reading
from linreg_cli.results import DIAGNOSTICS, METRICS, GroupedFit, good_fits

MOST_DEGREE = 1000
MAY_BE_UNDEFINED = ("covariance_root", "drift_root", "residual_sd", "df")


class Damaged(ValueError):
    """Its message is fit to show."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Damaged(problem)


def check_arrays(saved: schema.Document, numbers: int) -> None:
    """`numbers` is how many of its variables are columns."""
    arrays = {name: np.array(array, float) for name, array in vars(saved.arrays).items()}
    groups, working = len(saved.groups), len(saved.working_columns)
    levels = [len(each) for each in saved.levels]
    nullity = len(arrays["null_is_a_level"])
    width = np.atleast_3d(arrays["covariance_root"]).shape[-1]
    shapes = {
        "centre": (groups, len(saved.encoding.variables)),
        "coefficients": (groups, working),
        "covariance_root": (groups, working, width),
        "null_space": (groups, working, nullity),
        "null_is_a_level": (nullity,),
        "seen": (groups, sum(levels)),
        "low": (groups, numbers),
        "high": (groups, numbers),
        "residual_sd": (groups,),
        "df": (groups,),
        "mean_row": (groups, working),
        "drift_root": (groups, working, width),
        "bases": (groups, len(levels)),
    }
    for name, shape in shapes.items():
        require(arrays[name].shape == shape, f"arrays.{name} must have the shape {shape}")
        is_defined = np.isfinite(arrays[name]).all()
        require(is_defined or name in MAY_BE_UNDEFINED, f"arrays.{name} must hold numbers")
    for name, array in vars(saved.derived_ranges).items() if saved.derived_ranges else ():
        values, shape = np.array(array, float), (groups, len(saved.encoding.variables) - numbers)
        require(values.shape == shape, f"derived_ranges.{name} must have the shape {shape}")
        require(np.isfinite(values).all(), f"derived_ranges.{name} must hold numbers")
    has_levels = all(len(each) == len(saved.encoding.by) and all(each) for each in saved.groups)
    require(has_levels, "each of its groups needs a level of each `by` column")
    bases = arrays["bases"]
    require(((bases >= 0) & (bases < levels)).all(), "arrays.bases must name levels")
    for name, array in vars(saved.yardsticks).items() if saved.yardsticks else ():
        values, shape = (
            np.array(array, float),
            (groups, numbers) if name.startswith("column_") else (groups,),
        )
        require(values.shape == shape, f"yardsticks.{name} must have the shape {shape}")
        require((values >= 0).all(), f"yardsticks.{name} must hold numbers, none negative")


def check_model(model: Model) -> None:
    model.conventions.added_to(Reading())  # the options check their own values
    _check_encoding(model)
    _check_working_columns(model)
    _check_fit(model)
    _check_nesting(model)


def _check_nesting(model: Model) -> None:
    if (nesting := model.nesting) is None:
        return
    fit = good_fits(model.summary)[0][1]
    width = len(fit.coefficients) + first_column(fit)
    root, problem = nesting.covariance_root, "its nesting does not match its fit"
    require(nesting.fingerprint.shape == (width + 1, width + 1), problem)
    require(nesting.rss.shape == (2,) and np.isfinite(nesting.rss).all(), problem)
    require(root is None or root.shape == (width, width), problem)
    shares, factors = nesting.between_shares, len(fit.method.absorbed)
    require(shares is None or shares.shape == (factors, width + 1), problem)


def _check_encoding(model: Model) -> None:
    encoding = model.encoding
    variables, numbers = encoding.variables, encoding.numbers
    columns_come_first = all(each.is_column for each in variables[: len(numbers)])
    require(
        columns_come_first and [*encoding.filter_numbers, *numbers] == list(model.measures),
        "its variables must start with the columns in measures",
    )
    for variable in variables:
        columns = variable.expression.columns()
        require(set(numbers).issuperset(columns), "a variable's column is unknown")
    for variable in encoding.expressions:
        reads = variable.expression.columns() or variable.expression.level_columns()
        require(reads, "a variable or the filter names no column")
    for name, at in encoding.computed_categories.items():
        require(name in encoding.categories and 0 <= at < len(variables), "a category is unknown")
    for name, roots in (model.made_columns or {}).items():
        require(set(numbers).issuperset([name, *roots]), "its made_columns name what is not there")
    roles = [encoding.target] if encoding.weight is None else [encoding.target, encoding.weight]
    require(all(0 <= at < len(variables) for at in roles), "its target or weight is no variable")
    require(len(encoding.categories) == len(model.lines.levels), "each category needs its levels")


def _check_working_columns(model: Model) -> None:
    columns, variables = model.lines.basis.columns, range(len(model.encoding.variables))
    known = {(at, level) for at, levels in enumerate(model.lines.levels) for level in levels}
    require(
        columns[:1] == [CONSTANT] and len(set(columns)) == len(columns),
        "its working columns must start with the constant, and differ",
    )
    for monomial, cell in columns:
        has_powers = all(at in variables and 0 < power <= MOST_DEGREE for at, power in monomial)
        require(has_powers and known.issuperset(cell), "its working columns name what is not there")


def _check_fit(model: Model) -> None:
    summary, problem = model.summary, "its fit does not match its groups"
    require(isinstance(summary, GroupedFit) == bool(model.encoding.by), problem)
    if isinstance(summary, GroupedFit):
        require(all(len(each.group) == len(model.encoding.by) for each in summary.groups), problem)
    fits = good_fits(summary)
    require(fits and [label or "" for label, _ in fits] == model.groups, problem)
    for _, fit in fits:
        has_figures = fit.metrics.keys() >= {*METRICS} and fit.diagnostics.keys() >= {*DIAGNOSTICS}
        require(has_figures and fit.coefficients, "its fit lacks coefficients or metrics")
        if (places := model.coefficient_columns) is not None:
            working = range(len(model.lines.basis.columns))
            are_placed = all(places.get(each.term, -1) in working for each in fit.coefficients)
            require(are_placed, "its coefficient_columns do not match its fit")
