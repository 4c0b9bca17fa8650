"""Between the model in memory and the schema of its file. Every key is named here, both ways."""

from functools import cache

import numpy as np
from pydantic import TypeAdapter

from linreg_cli.data.arrays import Array
from linreg_cli.encoding.literals import restore_levels
from linreg_cli.fitting.basis import Basis
from linreg_cli.fitting.lines import Lines
from linreg_cli.group_labels import group_label, group_levels
from linreg_cli.model.baseline import Yardsticks
from linreg_cli.model.model import Conventions, Model
from linreg_cli.model.nesting import Nesting
from linreg_cli.model.saved import schema
from linreg_cli.model.saved.absorbed import effects_of, saved_effects
from linreg_cli.model.saved.validate import check_arrays, check_model
from linreg_cli.options import Modelling
from linreg_cli.reading.cells.profiles import Habit
from linreg_cli.reading.dataset import Measure
from linreg_cli.results import Summary
from linreg_cli.terms.design import Encoding, Variable
from linreg_cli.terms.parser import parse_expression
from linreg_cli.version import __version__


def to_document(model: Model) -> schema.Document:
    encoding, modelling, conventions = model.encoding, model.modelling, model.conventions
    return schema.Document(
        written_by=f"linreg {__version__}",
        modelling=schema.Modelling(
            y=str(modelling.y),
            x=list(modelling.x),
            no_intercept=modelling.no_intercept,
            weights=modelling.weights,
            by=list(modelling.by),
            absorb=list(modelling.absorb),
            se=modelling.se,
            lags=modelling.lags,
            cluster=list(modelling.cluster),
            level=modelling.level,
            loss=modelling.loss,
            test=tuple(modelling.test),
            ridge=modelling.ridge,
            lasso=modelling.lasso,
            anova=modelling.anova,
            where=list(modelling.where),
        ),
        conventions=schema.Conventions(
            na=conventions.na,
            zero=conventions.zero,
            keep_na=conventions.keep_na,
            keep_percent=conventions.keep_percent,
            merge_levels=conventions.merge_levels,
            keep_levels=conventions.keep_levels,
            match_levels=conventions.match_levels,
            date_format=conventions.date_format,
        ),
        measures={name: _saved_measure(each) for name, each in model.measures.items()},
        encoding=schema.Encoding(
            variables=[*map(_saved_variable, encoding.variables)],
            categories=encoding.categories,
            target=encoding.target,
            weight=encoding.weight,
            by=encoding.by,
            computed_categories=encoding.computed_categories,
            where=_saved_variable(encoding.where) if encoding.where else None,
        ),
        groups=[group_levels(group, len(encoding.by)) for group in model.groups],
        levels=[list(each) for each in model.lines.levels],
        working_columns=model.lines.basis.columns,
        arrays=_saved_arrays(model),
        coefficient_columns=model.coefficient_columns,
        made_columns=model.made_columns,
        derived_ranges=_saved_ranges(model),
        yardsticks=_saved_yardsticks(model.yardsticks) if model.yardsticks else None,
        nesting=_saved_nesting(model.nesting) if model.nesting else None,
        absorbed=saved_effects(model.lines.effects),
        fit=model.summary,
    )


def to_model(saved: schema.Document) -> Model:
    """A ValueError says what in the file does not hold together."""
    encoding = _encoding(saved.encoding, [each.column for each in saved.absorbed])
    ranges = saved.derived_ranges
    check_arrays(saved, numbers=len(encoding.numbers))
    arrays, modelling, conventions = saved.arrays, saved.modelling, saved.conventions
    model = Model(
        summary=_summaries().validate_python(saved.fit),
        modelling=Modelling(
            y=modelling.y,
            x=modelling.x,
            no_intercept=modelling.no_intercept,
            weights=modelling.weights,
            by=modelling.by,
            absorb=modelling.absorb,
            where=modelling.where,
            se=modelling.se,  # type: ignore[arg-type]  # Modelling checks it
            lags=modelling.lags,
            cluster=modelling.cluster,
            level=modelling.level,
            loss=modelling.loss,  # type: ignore[arg-type]
            test=modelling.test,
            ridge=modelling.ridge,
            lasso=modelling.lasso,
            anova=modelling.anova,
        ),
        conventions=Conventions(
            na=conventions.na,
            zero=conventions.zero,
            keep_na=conventions.keep_na,
            keep_percent=conventions.keep_percent,
            merge_levels=conventions.merge_levels,
            keep_levels=conventions.keep_levels,
            match_levels=conventions.match_levels,
            date_format=conventions.date_format,
        ),
        measures={name: _measure(each) for name, each in saved.measures.items()},
        encoding=encoding,
        groups=[*map(group_label, saved.groups)],
        lines=_lines(saved),
        low=_floats(arrays.low),
        high=_floats(arrays.high),
        derived_low=_floats(ranges.low) if ranges else None,
        derived_high=_floats(ranges.high) if ranges else None,
        residual_sd=_floats(arrays.residual_sd),
        df=_floats(arrays.df),
        mean_row=_floats(arrays.mean_row),
        drift_root=_floats(arrays.drift_root),
        bases=_floats(arrays.bases).astype(np.int64),
        coefficient_columns=saved.coefficient_columns,
        made_columns=saved.made_columns,
        nesting=_nesting(saved.nesting) if saved.nesting else None,
        yardsticks=_yardsticks(saved.yardsticks) if saved.yardsticks else None,
    )
    check_model(model)
    return model


def _saved_measure(measure: Measure) -> schema.Measure:
    habit = measure.habit
    return schema.Measure(
        kind=measure.kind,
        unit=measure.unit,
        stated_unit=measure.stated_unit,
        habit=schema.Habit(
            kind=habit.kind,
            decimal=habit.decimal,
            marks=habit.marks,
            order=habit.order,
            first_year=habit.first_year,
        ),
    )


def _measure(saved: schema.Measure) -> Measure:
    habit = saved.habit
    return Measure(
        kind=saved.kind,
        unit=saved.unit,
        stated_unit=saved.stated_unit,
        habit=Habit(
            kind=habit.kind,
            decimal=habit.decimal,
            marks=habit.marks,
            order=habit.order,
            first_year=habit.first_year,
        ),
    )


def _saved_variable(variable: Variable) -> schema.Variable:
    return schema.Variable(expression=str(variable.expression), name=variable.name)


def _variable(saved: schema.Variable) -> Variable:
    return Variable(restore_levels(parse_expression(saved.expression)), saved.name)


def _saved_ranges(model: Model) -> schema.Ranges | None:
    if model.derived_low is None or model.derived_high is None:
        return None
    return schema.Ranges(low=model.derived_low.tolist(), high=model.derived_high.tolist())


def _encoding(saved: schema.Encoding, absorbed: list[str]) -> Encoding:
    return Encoding(
        variables=[*map(_variable, saved.variables)],
        categories=saved.categories,
        target=saved.target,
        weight=saved.weight,
        by=saved.by,
        absorbed=absorbed,
        computed_categories=saved.computed_categories,
        where=_variable(saved.where) if saved.where else None,
    )


def _saved_arrays(model: Model) -> schema.Arrays:
    lines = model.lines
    return schema.Arrays(
        centre=lines.basis.centre.tolist(),
        coefficients=lines.coefficients.tolist(),
        covariance_root=np.asarray(lines.covariance_root).tolist(),
        null_space=lines.null_space.tolist(),
        null_is_a_level=lines.null_is_a_level.tolist(),
        seen=np.hstack([np.empty((len(model.groups), 0), bool), *lines.seen]).tolist(),
        low=model.low.tolist(),
        high=model.high.tolist(),
        residual_sd=model.residual_sd.tolist(),
        df=model.df.tolist(),
        mean_row=model.mean_row.tolist(),
        drift_root=model.drift_root.tolist(),
        bases=model.bases.tolist(),
    )


def _saved_yardsticks(yardsticks: Yardsticks) -> schema.Yardsticks:
    return schema.Yardsticks(
        sampled_rows=yardsticks.sampled_rows.tolist(),
        target_sd=yardsticks.target_sd.tolist(),
        largest_residual=yardsticks.largest_residual.tolist(),
        residual_tail=yardsticks.residual_tail.tolist(),
        twin_chance=yardsticks.twin_chance.tolist(),
        column_tails=yardsticks.column_tails.tolist(),
        column_spreads=yardsticks.column_spreads.tolist(),
        column_leads=yardsticks.column_leads.tolist(),
    )


def _yardsticks(saved: schema.Yardsticks) -> Yardsticks:
    return Yardsticks(
        sampled_rows=_floats(saved.sampled_rows),
        target_sd=_floats(saved.target_sd),
        largest_residual=_floats(saved.largest_residual),
        residual_tail=_floats(saved.residual_tail),
        twin_chance=_floats(saved.twin_chance),
        column_tails=_floats(saved.column_tails),
        column_spreads=_floats(saved.column_spreads),
        column_leads=_floats(saved.column_leads),
    )


def _saved_nesting(nesting: Nesting) -> schema.Nesting:
    root, shares = nesting.covariance_root, nesting.between_shares
    return schema.Nesting(
        fingerprint=nesting.fingerprint.tolist(),
        rss=nesting.rss.tolist(),
        covariance_root=None if root is None else root.tolist(),
        between_shares=None if shares is None else shares.tolist(),
    )


def _nesting(saved: schema.Nesting) -> Nesting:
    root, shares = saved.covariance_root, saved.between_shares
    return Nesting(
        fingerprint=_floats(saved.fingerprint),
        rss=_floats(saved.rss),
        covariance_root=None if root is None else _floats(root),
        between_shares=None if shares is None else _floats(shares),
    )


def _lines(saved: schema.Document) -> Lines:
    arrays = saved.arrays
    category_ends = np.cumsum([len(levels) for levels in saved.levels], dtype=int)
    return Lines(
        basis=Basis(saved.working_columns, _floats(arrays.centre)),
        target=saved.encoding.target,
        coefficients=_floats(arrays.coefficients),
        null_space=_floats(arrays.null_space),
        null_is_a_level=_floats(arrays.null_is_a_level) != 0,
        levels=saved.levels,
        seen=np.split(_floats(arrays.seen) != 0, category_ends, axis=1)[:-1],
        covariance_root=_floats(arrays.covariance_root),
        effects=effects_of(saved),
    )


@cache
def _summaries() -> TypeAdapter[Summary]:
    return TypeAdapter(Summary)


def _floats(array: schema.Array) -> Array:
    return np.array(array, float)  # null becomes NaN
