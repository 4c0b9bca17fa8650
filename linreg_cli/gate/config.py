"""Named checks in a TOML file, or under `[tool.linreg]` in pyproject.toml."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from linreg_cli.errors import DataError, UsageError
from linreg_cli.options import FIT_GROUPS, FitOptions, Rules, Workers, flag, sort_keywords
from linreg_cli.wording import nearest, quoted

GROUPS = (*FIT_GROUPS, Rules)
FIELDS = {flag(each.name)[2:]: each for group in GROUPS for each in fields(group)}
ALIASES = {"lr": "learning-rate"}
NUMBER_OR_TEXT = ("cv", "max-drift", "na", "zero", "drop-lines")


@dataclass(frozen=True)
class Check:
    name: str | None
    data: list[str]
    options: FitOptions
    rules: Rules


def read_config(path: Path, workers: Workers) -> list[Check]:
    """`workers` holds for the checks that do not set their own."""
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
    for name, table in checks.items():
        try:
            found.append(_check(name, table, path.parent, workers))
        except UsageError as error:
            raise UsageError(f"{path}, check {quoted(name)}: {error}") from None
    return found


def _check(name: str, table: dict[str, Any], folder: Path, workers: Workers) -> Check:
    settings = {ALIASES.get(key, key.replace("_", "-")): value for key, value in table.items()}
    if len(settings) < len(table):
        raise UsageError("a key is given twice, in two spellings.")
    data = settings.pop("data", None)
    data = [data] if isinstance(data, str) else data
    keywords = dict(_setting(key, value) for key, value in settings.items())
    if not data or not isinstance(data, list) or not all(isinstance(each, str) for each in data):
        raise UsageError('it needs data = "FILE", or a list of files.')
    if any("\0" in each for each in data):
        raise UsageError("a file's name in data holds a NUL byte. Remove it.")
    if "baseline" in keywords:
        keywords["baseline"] = str(folder / keywords["baseline"])
    *groups, rules = sort_keywords(vars(workers) | keywords, GROUPS)
    return Check(name, [str(folder / each) for each in data], FitOptions(*groups), rules)


def _setting(key: str, value: Any) -> tuple[str, Any]:
    if key not in FIELDS:
        raise UsageError(f"unknown key {quoted(key)}.{nearest(key, [*FIELDS, 'data'])}")
    field = FIELDS[key]
    kind: Any = field.type
    if field.default == () and not isinstance(value, list):
        value = [value]
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, list | dict):
            raise UsageError(f"{key} takes no table, and no list inside a list.")
        if isinstance(each, int) and each.bit_length() > 64:
            raise UsageError(f"{key} is too large for a whole number of TOML, which has 64 bits.")
    if key in NUMBER_OR_TEXT:
        value = [*map(str, value)] if isinstance(value, list) else str(value)
    try:
        return field.name, TypeAdapter(kind).validate_python(value, strict=True)
    except ValidationError as error:
        raise UsageError(f"{key} = {value!r}: {error.errors()[0]['msg']}.") from None
