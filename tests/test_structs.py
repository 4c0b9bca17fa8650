"""A struct behaves as a dataclass does, from its first call on."""

import pickle
from dataclasses import field, replace

import pytest

from linreg_cli.results import RowCounts
from linreg_cli.structs import struct


def test_the_first_call_and_later_ones_take_the_same_arguments():
    @struct
    class Point:
        x: int
        tags: list = field(default_factory=list)

    first, later = Point(1), Point(x=1)
    assert vars(first) == vars(later) == {"x": 1, "tags": []}
    assert first == later != replace(first, x=2)
    assert first.tags is not later.tags


def test_a_wrong_first_call_is_refused():
    @struct(kw_only=True)
    class Point:
        x: int

    with pytest.raises(TypeError, match="positional"):
        Point(1)
    assert repr(Point(x=1)) == "Point(x=1)"


@pytest.mark.parametrize("parent_first", [True, False])
def test_an_heir_has_its_own_fields_and_its_parents_checks(parent_first):
    @struct(frozen=False)
    class Parent:
        x: int

        def __post_init__(self):
            self.x = abs(self.x)

    @struct(frozen=False)
    class Heir(Parent):
        y: int = 0

    if parent_first:
        Parent(0)
    assert vars(Heir(-1, 2)) == {"x": 1, "y": 2}
    assert vars(Parent(-3)) == {"x": 3}


def test_only_a_frozen_struct_has_a_hash():
    @struct
    class Key:
        name: str

    counts = RowCounts(3, 2, 1, 0, {})
    assert {Key("a"): 1}[Key("a")] == 1
    assert pickle.loads(pickle.dumps(counts)) == counts
    with pytest.raises(TypeError, match="unhashable"):
        hash(counts)
