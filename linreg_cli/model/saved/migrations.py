"""From each released format to the next, on plain JSON.

A migration spells out what its format meant, and uses nothing that a later release may change.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

FUNCTIONS_OF_FORMAT_1 = ("log", "log2", "log10", "log1p", "sqrt", "exp")
ARRAYS_RENAMED_IN_FORMAT_2 = {
    "error_root": "covariance_root",
    "ties": "null_space",
    "tie_is_a_level": "null_is_a_level",
}


def _from_format_1(old: Json) -> Json:
    modelling, encoding = old["modelling"], old["encoding"]
    # Format 1 matched levels by their exact spelling, and read 01/02/03 with the year last.
    conventions = {"zero": [], "keep_levels": False, "match_levels": False}
    habit = {"order": "year last", "first_year": 1969}
    variables = [
        {"expression": _as_text(each["column"], each["steps"]), "name": each["name"]}
        for each in encoding["variables"]
    ]
    return old | {
        "format": 2,
        "modelling": modelling | {key: _as_list(modelling[key]) for key in ("by", "cluster")},
        "conventions": conventions | old["conventions"],
        "measures": {name: {"habit": habit} | each for name, each in old["measures"].items()},
        "encoding": encoding | {"variables": variables, "by": _as_list(encoding["by"])},
        "groups": [[] if encoding["by"] is None else [group] for group in old["groups"]],
        "fit": _with_bases(old),
        "arrays": {
            ARRAYS_RENAMED_IN_FORMAT_2.get(name, name): array
            for name, array in old["arrays"].items()
        },
    }


def _with_bases(old: Json) -> Json:
    """Format 1 has each base's index, but only the terms' names show whether it was left out."""
    fits = [fit for fit in old["fit"].get("groups", [old["fit"]]) if "coefficients" in fit]
    for fit, bases in zip(fits, old["arrays"]["bases"], strict=False):
        terms = {_loose(f":{each['term']}") for each in fit["coefficients"]}
        fit["bases"] = {}
        for name, levels, at in zip(
            old["encoding"]["categories"], old["levels"], bases, strict=False
        ):
            if at in range(len(levels)) and _is_left_out(name, levels, levels[int(at)], terms):
                fit["bases"][name] = levels[int(at)]
    return old["fit"]


def _is_left_out(category: str, levels: list[str], base: str, terms: set[str]) -> bool:
    """Whether another level has a term that the base has no match for."""
    start = _loose(f":{category}[")
    own, others = start + _loose(f"{base}]"), [start + _loose(f"{each}]") for each in levels]
    return any(
        other in term and term.replace(other, own) not in terms
        for term in terms
        if start in term
        for other in others
    )


def _loose(name: str) -> str:
    """A term has its column's name as it was typed."""
    return name.casefold().replace("_", " ").replace("`", "")


def _as_list(column: str | None) -> list[str]:
    return [] if column is None else [column]


def _as_text(column: str, steps: list[str | float]) -> str:
    """A step is a function's name or a power, and the first is applied first."""
    text = "`" + column.replace("`", "``") + "`"
    for step in steps:
        if step in FUNCTIONS_OF_FORMAT_1:
            text = f"{step}({text})"
        elif isinstance(step, str):
            raise ValueError("a variable has an unknown step")
        else:
            text = f"{text}^{step}" if text.endswith(("`", ")")) else f"({text})^{step}"
    return text


MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: _from_format_1}  # by the format that it reads
