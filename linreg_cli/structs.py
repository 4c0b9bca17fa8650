"""Dataclasses that load fast, for the hundreds of small values that pass between the steps.

Python compiles up to six methods for each dataclass, and ours would take a quarter of the start.
A struct compiles only `__init__`, when it is first called, and shares the others.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache, partial
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

T = TypeVar("T")


@overload
def struct(cls: type[T], /) -> type[T]: ...
@overload
def struct(*, frozen: bool = True, kw_only: bool = False) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def struct(cls: Any = None, /, *, frozen: bool = True, kw_only: bool = False) -> Any:
    """As `dataclass`, but frozen unless told otherwise. It is mypy that holds it frozen."""
    if cls is None:
        return partial(struct, frozen=frozen, kw_only=kw_only)

    def compile_and_init(self: Any, /, *values: Any, **named: Any) -> None:
        heir = type(cls.__name__, (cls,), {"__doc__": cls.__doc__})  # with the same fields
        cls.__init__ = dataclass(eq=False, repr=False)(heir).__init__  # type: ignore[misc]
        cls.__init__(self, *values, **named)

    cls.__init__, cls.__eq__, cls.__repr__ = compile_and_init, _equal, _repr
    cls.__hash__ = _hash if frozen else None
    cls.__doc__ = cls.__doc__ or cls.__name__  # or one would be worked out from its signature
    return dataclass(init=False, eq=False, repr=False, kw_only=kw_only)(cls)


@cache
def _identity(cls: Any) -> Callable[[Any], Any]:
    """Gets an instance's class and the fields that are compared."""
    return attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))


def _equal(self: Any, other: Any) -> bool:
    identity = _identity(self.__class__)
    return type(other) is type(self) and identity(self) == identity(other)


def _hash(self: Any) -> int:
    return hash(_identity(self.__class__)(self))


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__name__}({', '.join(shown)})"
