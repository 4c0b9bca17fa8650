"""Absorbed effects, to and from their part of the model file."""

import numpy as np

from linreg_cli.data.known_labels import Labels
from linreg_cli.fitting.absorbed.effects import Effects
from linreg_cli.fitting.absorbed.levels import AbsorbedFactor, AbsorbedLevels
from linreg_cli.model.saved import schema
from linreg_cli.model.saved.validate import require


def saved_effects(effects: Effects | None) -> list[schema.Absorbed]:
    if effects is None:
        return []
    return [
        schema.Absorbed(
            column=factor.column,
            labels=list(factor.labels.names),
            keys=factor.keys.tolist(),
            values=effects.values[:, span].tolist(),
            slack=effects.slack[span].tolist(),
        )
        for factor, span in zip(effects.levels.factors, effects.levels.spans, strict=True)
    ]


def effects_of(saved: schema.Document) -> Effects | None:
    require(
        bool(saved.absorbed) == bool(saved.modelling.absorb), "its absorbed effects are missing"
    )
    if not saved.absorbed:
        return None
    for each in saved.absorbed:
        keys, shape = each.keys, (1 + len(saved.arrays.null_is_a_level), len(each.keys))
        in_range = keys and keys[0] >= 0 and keys[-1] < len(saved.groups) * len(each.labels)
        require(in_range and keys == sorted(set(keys)), "absorbed.keys must name levels, in order")
        has_shape = np.shape(each.values) == shape and len(each.slack) == len(keys)
        require(has_shape, "absorbed.values and absorbed.slack need an entry for each key")
    factors = [AbsorbedFactor(e.column, Labels(e.labels), np.array(e.keys)) for e in saved.absorbed]
    return Effects(
        levels=AbsorbedLevels(factors),
        values=np.hstack([each.values for each in saved.absorbed]),
        slack=np.hstack([each.slack for each in saved.absorbed]),
    )
