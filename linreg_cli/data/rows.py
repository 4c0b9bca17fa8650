"""Encoded rows, and the vocabulary for the columns that a model builds from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints, pick, sort_order

Monomial = tuple[tuple[int, int], ...]  # (variable, power) pairs, multiplied
Cell = tuple[tuple[int, str], ...]  # (category, level) pairs, all of which a row must have
Column = tuple[Monomial, Cell]  # the monomial on the cell's rows, and zero on the others
CONSTANT: Column = ((), ())


@dataclass(frozen=True)
class Coded:
    """A text column: each row's index into `labels`, or -1 for a gap."""

    codes: Ints
    labels: list[str]

    @staticmethod
    def constant(rows: int) -> "Coded":
        return Coded(np.zeros(rows, np.int64), [""])

    @staticmethod
    def merged(codes: Ints, labels: Sequence[str | None]) -> "Coded":
        """Equal labels become one level, and None becomes a gap."""
        index: dict[str, int] = {}
        new = [-1 if label is None else index.setdefault(label, len(index)) for label in labels]
        return Coded(np.array([*new, -1])[codes], list(index))

    @staticmethod
    def joined(parts: Sequence["Coded"]) -> "Coded":
        offsets = np.cumsum([0, *(len(part.labels) for part in parts)])
        shifted = zip(parts, offsets, strict=False)
        codes = [np.where(part.codes < 0, -1, part.codes + offset) for part, offset in shifted]
        labels = [label for part in parts for label in part.labels]
        return Coded.merged(np.concatenate(codes), labels)

    def renamed(self, rename: Callable[[str], str]) -> "Coded":
        return Coded.merged(self.codes, [*map(rename, self.labels)])

    def take(self, rows: Array | slice) -> "Coded":
        return Coded(self.codes[rows], self.labels)

    def compact(self) -> "Coded":
        """Without the labels that no row has."""
        used = np.flatnonzero(np.bincount(self.codes + 1, minlength=1)[1:])
        if len(used) == len(self.labels):
            return self
        new = np.full(len(self.labels) + 1, -1)
        new[used] = np.arange(len(used))
        return Coded(new[self.codes], [self.labels[code] for code in used.tolist()])

    def lookup(self, index: Mapping[str, int]) -> Ints:
        """Each row's entry in `index`, or -1."""
        return np.array([*(index.get(label, -1) for label in self.labels), -1])[self.codes]


@dataclass(frozen=True)
class Rows:
    values: Floats  # a row per variable
    texts: tuple[Coded, ...]
    group: Coded
    file: Ints
    line: Ints
    position: Ints  # among the data rows of the file

    def __len__(self) -> int:
        return len(self.line)

    def take(self, rows: Array | slice) -> "Rows":
        texts = tuple(text.take(rows) for text in self.texts)
        origin = self.file[rows], self.line[rows], self.position[rows]
        return Rows(pick(self.values, rows), texts, self.group.take(rows), *origin)

    def compact(self) -> "Rows":
        texts = tuple(text.compact() for text in self.texts)
        return Rows(self.values, texts, self.group.compact(), self.file, self.line, self.position)

    def weights(self, variable: int | None) -> Floats:
        return np.ones(len(self)) if variable is None else self.values[variable]

    def by_group(self) -> "Rows":
        """Sorted by group, and in their own order within one."""
        return self.take(sort_order(self.group.codes))

    def cells(self, categories: tuple[int, ...]) -> tuple[Ints, list[Cell]]:
        """Each row's combination of levels, as an index into the combinations that occur."""
        codes: Ints = np.zeros(len(self), np.int64)
        cells: list[Cell] = [()]
        for category in categories:
            text = self.texts[category]
            width = len(text.labels)
            joint = codes * width + text.codes
            present = np.bincount(joint) > 0
            codes = (np.cumsum(present) - 1)[joint]
            found = (divmod(code, width) for code in np.flatnonzero(present).tolist())
            cells = [(*cells[cell], (category, text.labels[level])) for cell, level in found]
        return codes, cells

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        return Rows(
            np.concatenate([part.values for part in parts], axis=1),
            tuple(map(Coded.joined, zip(*(part.texts for part in parts), strict=True))),
            Coded.joined([part.group for part in parts]),
            np.concatenate([part.file for part in parts]),
            np.concatenate([part.line for part in parts]),
            np.concatenate([part.position for part in parts]),
        )


def chunks(rows: int, most: int) -> Iterator[slice]:
    """Near-equal slices of at most `most` rows."""
    size = -(-rows // max(1, -(-rows // most)))
    return (slice(start, start + size) for start in range(0, rows, max(size, 1)))
