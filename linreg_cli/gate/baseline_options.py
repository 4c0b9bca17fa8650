"""The options that refit a baseline's model on new data."""

from dataclasses import fields, replace

from linreg_cli.errors import UsageError
from linreg_cli.model.model import Model
from linreg_cli.options import FitOptions, Modelling, flag
from linreg_cli.reading.names import loose

MAY_DIFFER_FROM_BASELINE = ("se", "lags", "cluster", "level", "test", "anova")


def as_baseline(options: FitOptions, baseline: Model) -> FitOptions:
    given, default, changes = options.modelling, Modelling(), {}
    saved = replace(baseline.modelling, loss=baseline.modelling.loss or "squared")
    for name in (each.name for each in fields(Modelling)):
        value = getattr(given, name)
        known = [getattr(default, name), getattr(saved, name)]
        if name in given.zero_penalties:
            known = known[1:]
        if _as_compared(value) not in map(_as_compared, known):
            if name not in MAY_DIFFER_FROM_BASELINE:
                raise UsageError(
                    f"--baseline refits that model's own terms, so leave out {flag(name)}."
                )
            changes[name] = value
    if changes.keys() & {"se", "lags", "cluster"}:
        changes |= {"se": given.se, "lags": given.lags, "cluster": given.cluster}
    reading = baseline.conventions.added_to(options.reading)
    return replace(options, reading=reading, modelling=replace(baseline.modelling, **changes))


def _as_compared(value: object) -> list[str]:
    """An option that repeats is the same as its comma list."""
    text = ",".join(value) if isinstance(value, tuple) else str(value)
    return [*map(loose, text.split(","))]
