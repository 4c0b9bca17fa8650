"""How an option is declared, and its value checked."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from linreg_cli.errors import UsageError
from linreg_cli.structs import struct
from linreg_cli.wording import nearest

SCALARS: dict[type, tuple[Any, str]] = {
    str: (str | Real, "text, such as a column's name"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
}


def option(default: Any, help: str, metavar: str | None = None, *flags: str) -> Any:
    return field(default=default, metadata={"help": help, "metavar": metavar, "flags": flags})


def flag(name: str) -> str:
    return "--" + name.strip("_").replace("_", "-")


def require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise UsageError(f"{flag(name)} must be {wanted}, not {reprlib.repr(value)}.")


@struct
class Group:
    """Options that are shown together. A repeatable one also takes a single value."""

    def __post_init__(self) -> None:
        given = [each for each in fields(self) if getattr(self, each.name) is not each.default]
        for each in given:
            value, optional = getattr(self, each.name), type(None) in get_args(each.type)
            if value is not None or not optional:
                kind = get_args(each.type)[0] if optional else each.type
                self._set(each.name, converted(each.name, value, kind))
        for each in given:
            _require_text(each.name, getattr(self, each.name), each.metadata.get("metavar"))
        self._check()

    def _check(self) -> None:
        """Refuse values that are out of range."""

    def _set(self, name: str, value: object) -> None:
        """Only while it is being made: to mypy, a group is frozen."""
        setattr(self, name, value)

    def _at_least(self, least: int, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            require(value is None or least <= value < 2**62, name, value, f"{least} or more")

    def _share(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            require(value is None or 0 < value < 1, name, value, "between 0 and 1")


def _require_text(name: str, value: object, metavar: str | None) -> None:
    """Bytes that are not UTF-8 arrive as lone surrogates. Only a file's name may hold them."""
    wrong = "\0" if metavar in ("FILE", "MODEL") else "[\0\ud800-\udfff]"
    for text in value if isinstance(value, tuple) else [value]:
        if isinstance(text, str):
            require(not re.search(wrong, text), name, text, "UTF-8 text without NUL bytes")


def converted(name: str, value: Any, kind: Any) -> Any:
    """From Python, a value may be numpy's own type, or a column's label may be a number."""
    if kind is bool:
        require(getattr(value, "size", 1) == 1 and value in (0, 1), name, value, "True or False")
    elif kind in SCALARS:
        accepted, wanted = SCALARS[kind]
        require(isinstance(value, accepted), name, value, wanted)
    elif get_origin(kind) is Literal:
        choices = get_args(kind)
        is_choice = isinstance(value, str) and value.lower() in choices
        require(is_choice, name, value, " or ".join(choices))
        return str(value).lower()
    else:
        if value is None:
            return ()
        is_single = isinstance(value, str) or not isinstance(value, Iterable)
        return tuple(converted(name, each, str) for each in ([value] if is_single else value))
    return kind(value)


def sort_keywords(keywords: Mapping[str, Any], groups: Sequence[Any]) -> list[Any]:
    """One instance of each group, from the keywords that are its fields."""
    known = _names(*groups)
    for name in keywords.keys() - known:
        raise UsageError(f"There is no option {name!r}.{nearest(name, known)}")
    return [_filled(group, keywords) for group in groups]


def _filled(group: Any, keywords: Mapping[str, Any]) -> Group:
    given = {name: value for name, value in keywords.items() if name in _names(group)}
    return group(**given) if given else _defaults(group)


@cache
def _names(*groups: Any) -> frozenset[str]:
    return frozenset(each.name for group in groups for each in fields(group))


@cache
def _defaults(group: Any) -> Group:
    return group()
