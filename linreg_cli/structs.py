"""Dataclasses that load fast, for the hundreds of small values that pass between the steps.

Python compiles six methods for each frozen dataclass, and ours would take a sixth of the start.
A struct compiles only `__init__`, and shares the others. mypy holds it frozen.
"""

from dataclasses import dataclass, fields
from functools import cache
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def struct(cls: type[T]) -> type[T]:
    return dataclass(eq=False, repr=False)(_with_shared_methods(cls))


@dataclass_transform(frozen_default=True, kw_only_default=True)
def keyword_struct(cls: type[T]) -> type[T]:
    return dataclass(eq=False, repr=False, kw_only=True)(_with_shared_methods(cls))


def _with_shared_methods(cls: Any) -> Any:
    cls.__eq__, cls.__hash__, cls.__repr__ = _equal, _hash, _repr
    cls.__doc__ = cls.__doc__ or cls.__name__  # or one would be worked out from its signature
    return cls


def _values(self: Any) -> tuple[Any, ...]:
    return tuple([getattr(self, name) for name in _compared(self.__class__)])


@cache
def _compared(cls: Any) -> list[str]:
    return [each.name for each in fields(cls) if each.compare]


def _equal(self: Any, other: Any) -> bool:
    return type(other) is type(self) and _values(self) == _values(other)


def _hash(self: Any) -> int:
    return hash(_values(self))


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__name__}({', '.join(shown)})"
