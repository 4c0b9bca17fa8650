"""An array whose axes have labels, and grow as new ones turn up.

A block of rows knows only its own groups and levels. It gives its sums as a `Piece` with its own
labels, and the `Tally` lines them up with those of the other blocks.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from linreg_cli.data.arrays import Array, Ints
from linreg_cli.data.labels import Numbering
from linreg_cli.structs import struct

SLAB_VALUES = 2**19  # added at a time, since adding makes three copies of them


@struct
class Piece:
    """Some entries of a labelled array, to add to a tally.

    `values[i]` belongs, on each axis, to the label `labels[axis][index[axis][i]]`. No two values
    may belong to the same entry. With no index, every combination of labels has a value.
    """

    labels: Sequence[Sequence[Hashable]]  # for each axis
    values: Array
    index: Sequence[Ints] | None = None  # for each axis, an array that broadcasts against `values`


class Tally:
    """Running sums; or with `np.minimum` and a start of infinity, running minima, and so on.

    `axes` maps each label to its index in `values`, in the order in which they turned up.
    """

    def __init__(
        self, axes: int, dtype: Any = float, operation: np.ufunc = np.add, start: float = 0
    ) -> None:
        self.axes = [Numbering() for _ in range(axes)]
        self._operation, self._start = operation, start
        self._store: Array = np.empty((0,) * axes, dtype)

    @property
    def values(self) -> Array:
        return self._store[tuple(map(slice, map(len, self.axes)))]

    def piece(self) -> Piece:
        return Piece([axis.labels for axis in self.axes], self.values)

    def shape_with(self, piece: Piece) -> list[int]:
        """The length that each axis would have after adding it."""
        if not any(self.axes):
            return list(map(len, piece.labels))
        pairs = zip(self.axes, piece.labels, strict=True)
        return [len(axis) + int((axis.find(labels) < 0).sum()) for axis, labels in pairs]

    def add(self, piece: Piece) -> None:
        if not any(self.axes):  # the labels are taken as they are, and none is looked up
            self.axes = list(map(Numbering, piece.labels))
            if piece.index is None:
                self._store = np.array(piece.values, self._store.dtype, order="C")
                return
            places = [np.arange(len(axis)) for axis in self.axes]
        else:
            places = list(map(Numbering.add, self.axes, piece.labels))
        self._make_room()
        if not piece.values.size:
            return
        if piece.index is not None:
            index = [ours[own] for ours, own in zip(places, piece.index, strict=True)]
            self._add_at(index, piece.values)
            return
        first, *others = runs = list(map(_as_run, places))
        if None in others:
            self._add_at(np.ix_(*places), piece.values)
        elif first is None:
            at = (places[0], *others)
            self._store[at] = self._operation(self._store[at], piece.values)
        else:
            view = self._store[tuple(runs)]
            self._operation(view, piece.values, out=view)

    def _add_at(self, index: Sequence[Ints], values: Array) -> None:
        store = self._store.reshape(-1)
        *indices, values = np.broadcast_arrays(*index, values)
        step = max(1, SLAB_VALUES * len(values) // values.size)
        for first in range(0, len(values), step):
            slab = slice(first, first + step)
            flat = np.ravel_multi_index([each[slab] for each in indices], self._store.shape)
            store[flat] = self._operation(store[flat], values[slab])

    def rename(self, axis: int, rename: Callable[[Any], Hashable]) -> None:
        """Entries whose labels become equal are combined."""
        index: dict[Hashable, int] = {}
        new = np.array([index.setdefault(rename(label), len(index)) for label in self.axes[axis]])
        if len(index) < len(new):
            order = np.argsort(new, kind="stable")
            starts = np.searchsorted(new[order], np.arange(len(index)))
            combined = self._operation.reduceat(self.values.take(order, axis), starts, axis)
            self._store = np.ascontiguousarray(combined)
        self.axes[axis] = Numbering(list(index))

    def rows(self, labels: Sequence[Hashable]) -> Array:
        """The entries for these labels of the first axis; the start value for unknown ones."""
        if labels == self.axes[0].labels:
            return self.values.copy()
        found = self.axes[0].find(labels)
        if (found >= 0).all():
            return self.values[found]
        result = np.full((len(found), *self.values.shape[1:]), self._start, self._store.dtype)
        result[found >= 0] = self.values[found[found >= 0]]
        return result

    def _make_room(self) -> None:
        """An axis grows by a quarter at least, so that few new labels cost a copy."""
        old = self._store
        shape = tuple(
            size if len(axis) <= size else max(len(axis), size + size // 4)
            for axis, size in zip(self.axes, old.shape, strict=True)
        )
        if shape != old.shape:
            self._store = np.full(shape, self._start, old.dtype)
            self._store[tuple(map(slice, old.shape))] = old


def _as_run(places: Ints) -> slice | None:
    """A slice where one will do, since it copies nothing."""
    first, last = int(places[0]), int(places[-1])
    is_run = last - first == len(places) - 1 and (places[1:] > places[:-1]).all()
    return slice(first, last + 1) if is_run else None
