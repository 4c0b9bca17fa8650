"""Named checks in a TOML file, or under `[tool.linreg]` in pyproject.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from linreg_cli.errors import DataError, UsageError
from linreg_cli.files.wildcards import expanded
from linreg_cli.options import FIT_GROUPS, FitOptions, Rules, Workers, flag, sort_keywords
from linreg_cli.structs import struct
from linreg_cli.wording import listed, nearest, quoted

GROUPS = (*FIT_GROUPS, Rules)
FIELDS = {flag(each.name)[2:]: each for group in GROUPS for each in fields(group)}
ALIASES = {"lr": "learning-rate"}
NUMBER_OR_TEXT = ("cv", "max-drift", "na", "zero", "drop-lines", "ridge", "lasso", "learning-rate")
TOML_KINDS: dict[
    type, tuple[tuple[type, ...], str]
] = {  # by an option's type; the others take text
    bool: ((bool,), "true or false, without quotes"),
    int: ((int,), "a whole number, without quotes"),
    float: ((int, float), "a number, without quotes"),
}


@struct
class Check:
    name: str | None
    data: list[str]
    options: FitOptions
    rules: Rules


def read_config(
    path: Path, workers: Workers, only: Sequence[str] = (), data: Sequence[str] = ()
) -> list[Check]:
    """All its checks, or `only` some, which then read any `data` in place of their own.

    `workers` holds for the checks that do not set their own.
    """
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise UsageError(f"{path} nests its lists or tables too deeply. Flatten them.") from None
    tools = document.get("tool")
    in_tool = path.name == "pyproject.toml" or (isinstance(tools, dict) and "linreg" in tools)
    if in_tool:
        document = tools.get("linreg", {}) if isinstance(tools, dict) else {}
    form = f"Give each check a table such as [{'tool.linreg.' if in_tool else ''}checks.NAME]."
    checks = document.get("checks") if isinstance(document, dict) else None
    for key in sorted(document.keys() - {"checks"}) if isinstance(document, dict) else ():
        raise UsageError(f"{path}: unknown key {quoted(key)}. {form}")
    if (
        not checks
        or not isinstance(checks, dict)
        or not all(isinstance(t, dict) for t in checks.values())
    ):
        raise UsageError(f"{path} has no checks. {form}")
    found = []
    for name in _chosen([*checks], only, data, path):
        try:
            found.append(_check(name, checks[name], path.parent, workers, data))
        except UsageError as error:
            raise UsageError(f"{path}, check {quoted(name)}: {error}") from None
    return found


def _chosen(names: list[str], only: Sequence[str], data: Sequence[str], path: Path) -> list[str]:
    its_checks = f"It has {listed([*map(quoted, names)])}."
    for name in only:
        if name not in names:
            raise UsageError(f"{path} has no check {quoted(name)}. {its_checks}")
    if data and not only:
        raise UsageError(f"Add --only NAME for each check of {path} to run on DATA. {its_checks}")
    chosen = [name for name in names if name in only or not only]
    if "-" in data and len(chosen) > 1:
        raise UsageError("Standard input can be read only once. Save it, or run a single check.")
    return chosen


def _check(
    name: str, table: dict[str, Any], folder: Path, workers: Workers, data: Sequence[str]
) -> Check:
    settings = {ALIASES.get(key, key.replace("_", "-")): value for key, value in table.items()}
    if len(settings) < len(table):
        raise UsageError("a key is given twice, in two spellings.")
    own_data = settings.pop("data", None)
    keywords = dict(_setting(key, value) for key, value in settings.items())
    files = [*data] or _files(own_data, folder)
    if "baseline" in keywords:
        keywords["baseline"] = str(folder / keywords["baseline"])
    *groups, rules = sort_keywords(vars(workers) | keywords, GROUPS)
    return Check(name, files, FitOptions(*groups), rules)


def _files(data: Any, folder: Path) -> list[str]:
    data = [data] if isinstance(data, str) else data
    if not data or not isinstance(data, list) or not all(isinstance(each, str) for each in data):
        raise UsageError('it needs data = "FILE", or a list of files.')
    if any("\0" in each for each in data):
        raise UsageError("a file's name in data holds a NUL byte. Remove it.")
    return expanded(data, folder)


def _setting(key: str, value: Any) -> tuple[str, Any]:
    """Only its TOML type is checked here. The option's group checks its value."""
    if key not in FIELDS:
        raise UsageError(f"unknown key {quoted(key)}.{nearest(key, [*FIELDS, 'data'])}")
    field = FIELDS[key]
    kind: Any = (get_args(field.type) or [field.type])[0]
    accepted, wanted = TOML_KINDS.get(kind, ((str,), "text in quotes"))
    if key in NUMBER_OR_TEXT:
        accepted, wanted = (str, int, float), "a number, or text in quotes"
    if isinstance(value, list) and field.default != ():
        raise UsageError(f"{key} takes one value, not a list.")
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, list | dict):
            raise UsageError(f"{key} takes no table, and no list inside a list.")
        if isinstance(each, int) and each.bit_length() > 64:
            raise UsageError(f"{key} is too large for a whole number of TOML, which has 64 bits.")
        if type(each) not in accepted:
            typed = quoted(each) if isinstance(each, str) else str(each).lower()
            raise UsageError(f"{key} must be {wanted}, not {typed}.")
    return field.name, value
