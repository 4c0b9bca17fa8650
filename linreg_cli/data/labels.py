"""Labels by the hundred thousand, such as IDs, where a Python string for each costs too much."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from linreg_cli.data.arrays import Array, Ints

MANY_LABELS = 256
LONGEST_LABEL = 64  # bytes; `ByteLabels` are shorter
NO_LABEL = b"\xff"  # which is not UTF-8
MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses no bit


class ByteLabels(Sequence[str]):
    """Distinct labels as fixed-width bytes. They become strings only if they are read as such."""

    def __init__(self, cells: Array) -> None:
        self.cells = cells  # their width is a multiple of 8

    @cached_property
    def _strings(self) -> list[str]:
        return [cell.decode() for cell in self.cells.tolist()]

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, at: Any) -> Any:
        return ByteLabels(self.cells[at]) if isinstance(at, slice) else self._strings[at]

    def __iter__(self) -> Iterator[str]:
        return iter(self._strings)

    def __reduce__(self) -> tuple[type, tuple[Array]]:
        return ByteLabels, (self.cells,)

    def __contains__(self, label: object) -> bool:
        return isinstance(label, str) and bool((self.cells == label.encode()).any())

    def hashes(self) -> Array:
        """The same for a label at any width. Labels of up to 8 bytes never share one."""
        words = self.cells.view(np.uint64).reshape(len(self), -1)
        total = words[:, -1]
        for word in words.T[-2::-1]:
            total = (total ^ (total >> np.uint64(29))) * MIXER + word
        return total


def chosen(labels: Sequence[Any], at: Ints) -> Sequence[Any]:
    if isinstance(labels, ByteLabels):
        return ByteLabels(labels.cells[at])
    return [labels[each] for each in at.tolist()]


def factorize(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's code, and the key for each code."""
    return pd.factorize(keys)


class Numbering(Mapping[Any, int]):
    """Gives each label a number, in the order in which they turn up.

    A dict has the last word. Before it, a table of hashes answers for most `ByteLabels` at once.
    """

    def __init__(self, labels: Sequence[Any] = ()) -> None:
        """These are distinct. They cost nothing until some label is looked up."""
        self._first, self._count = labels, len(labels)
        self._table: _HashTable | None = None
        self._missed: list[tuple[Ints, Array]] = []  # the numbers and cells that the table lacks
        self._misses = 0
        if isinstance(labels, ByteLabels):
            self._note_missed(np.arange(len(labels)), labels)

    @staticmethod
    def of_texts(labels: Sequence[str]) -> "Numbering":
        """Ready for look-ups, so that each worker need not make it so."""
        numbering = Numbering(labels)
        numbering.find([])  # which makes the dict
        if len(labels) > MANY_LABELS:
            numbering._table = _HashTable(_cells_of(labels))
        return numbering

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return dict(zip(self._first, range(len(self._first)), strict=True))

    @property
    def labels(self) -> Sequence[Any]:
        return self._first if len(self._first) == self._count else list(self._numbers)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labels)

    def __getitem__(self, label: Any) -> int:
        return self._numbers[label]

    def find(self, labels: Sequence[Any]) -> Ints:
        """-1 for a label that has no number."""
        if not (self._table and isinstance(labels, ByteLabels) and len(labels)):
            return np.fromiter(map(self._numbers.get, labels, repeat(-1)), np.int64, len(labels))
        found = self._table.find(labels)
        missing = np.flatnonzero(found < 0)
        found[missing] = [self._numbers.get(label, -1) for label in chosen(labels, missing)]
        return found

    def add(self, labels: Sequence[Any]) -> Ints:
        """The numbers of these distinct labels. A new one takes the next that is free."""
        if not isinstance(labels, ByteLabels):
            return self._add_to_dict(labels)
        if self._misses > max(MANY_LABELS, len(self) // 8):  # so that making it anew pays
            self._renew_table()
        found = self._table.find(labels) if self._table and labels else np.full(len(labels), -1)
        if len(missing := np.flatnonzero(found < 0)):
            missed = ByteLabels(labels.cells[missing])
            found[missing] = self._add_to_dict(missed)
            self._note_missed(found[missing], missed)
        return found

    def _add_to_dict(self, labels: Sequence[Any]) -> Ints:
        numbers = self._numbers
        try:
            found = list(map(numbers.__getitem__, labels))
        except KeyError:
            found = [numbers.setdefault(label, len(numbers)) for label in labels]
        self._count = len(numbers)
        return np.array(found, np.int64)

    def _note_missed(self, numbers: Ints, labels: ByteLabels) -> None:
        self._missed.append((numbers, labels.cells))
        self._misses += len(labels)

    def _renew_table(self) -> None:
        known = [(np.arange(len(self._table.cells)), self._table.cells)] if self._table else []
        known += self._missed
        cells = np.full(len(self), NO_LABEL, f"S{max(some.itemsize for _, some in known)}")
        for numbers, some in known:
            cells[numbers] = some
        self._table, self._missed, self._misses = _HashTable(cells), [], 0


def _cells_of(labels: Sequence[str]) -> Array:
    if isinstance(labels, ByteLabels):
        return labels.cells
    encoded = [label.encode(errors="replace") for label in labels]
    width = min(LONGEST_LABEL, (max(map(len, encoded)) + 8) // 8 * 8)
    return np.array(encoded, f"S{width}")


class _HashTable:
    """Nine in ten labels have a slot of their own, which is several times faster than pandas."""

    def __init__(self, cells: Array) -> None:
        self.cells, self._hashes = cells, ByteLabels(cells).hashes()
        self._bits = (4 * len(cells)).bit_length()
        # Each slot has one of the labels that fall in it.
        self._slots = np.zeros(2**self._bits, np.int32)
        numbers = np.arange(len(cells))
        self._slots[self._slot_of(self._hashes)] = numbers
        crowded_out = numbers[self._slots[self._slot_of(self._hashes)] != numbers]
        others = pd.Index(self._hashes[crowded_out])
        self._others = others.drop_duplicates()
        self._numbers = np.append(crowded_out[~others.duplicated()], -1)

    def _slot_of(self, hashes: Array) -> Ints:
        return ((hashes * MIXER) >> np.uint64(64 - self._bits)).view(np.int64)

    def find(self, labels: ByteLabels) -> Ints:
        hashes = labels.hashes()
        found = self._slots.take(self._slot_of(hashes)).astype(np.int64)
        rest = np.flatnonzero(self._hashes.take(found) != hashes)
        found[rest] = self._numbers[self._others.get_indexer(pd.Index(hashes[rest]))]
        if max(self.cells.itemsize, labels.cells.itemsize) > 8:
            found[self.cells[found] != labels.cells] = -1
        return found


class LabelCounts:
    """How many rows have each label."""

    def __init__(self, labels: Sequence[str], counts: Ints) -> None:
        self._numbering, self._counts = Numbering(labels), counts

    def __len__(self) -> int:
        return len(self._counts)

    def add(self, later: "LabelCounts") -> None:
        at = self._numbering.add(later._numbering.labels)
        self._counts = np.pad(self._counts, (0, len(self._numbering) - len(self._counts)))
        self._counts[at] += later._counts

    def by_label(self) -> dict[str, int]:
        return dict(zip(self._numbering, self._counts.tolist(), strict=True))
