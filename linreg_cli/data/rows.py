"""Encoded rows, and the vocabulary for the columns that a model builds from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field

import numpy as np

from linreg_cli.data.arrays import Array, Floats, Ints, pick, sort_order
from linreg_cli.data.labels import LabelCounts, Numbering, chosen
from linreg_cli.structs import struct

Monomial = tuple[tuple[int, int], ...]  # (variable, power) pairs, multiplied
Cell = tuple[tuple[int, str], ...]  # (category, level) pairs, all of which a row must have
Column = tuple[Monomial, Cell]  # the monomial on the cell's rows, and zero on the others
CONSTANT: Column = ((), ())


@struct
class Coded:
    """A text column: each row's index into `labels`, or -1 for a gap."""

    codes: Ints
    labels: Sequence[str]

    @staticmethod
    def constant(rows: int) -> "Coded":
        return Coded(np.zeros(rows, np.int64), [""])

    @staticmethod
    def of_numbers(values: Floats) -> "Coded":
        """Each distinct number is a level, and NaN is a gap."""
        distinct = np.unique(values[~np.isnan(values)]) + 0.0  # no negative zero
        codes = np.where(np.isnan(values), -1, distinct.searchsorted(values))
        return Coded(codes, [repr(each).removesuffix(".0") for each in distinct.tolist()])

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
        return Coded(new[self.codes], chosen(self.labels, used))

    def counts(self) -> LabelCounts:
        counts = np.bincount(self.codes + 1, minlength=len(self.labels) + 1)
        return LabelCounts(self.labels, counts[1:])

    def lookup(self, index: Mapping[str, int]) -> Ints:
        """Each row's entry in `index`, or -1."""
        if isinstance(index, Numbering):
            return np.append(index.find(self.labels), -1)[self.codes]
        return np.array([*(index.get(label, -1) for label in self.labels), -1])[self.codes]


@struct
class Origin:
    """Where each row came from."""

    file: Ints
    line: Ints
    position: Ints  # among the data rows of its file

    def take(self, rows: Array | slice) -> "Origin":
        return Origin(self.file[rows], self.line[rows], self.position[rows])

    @staticmethod
    def joined(parts: Sequence["Origin"]) -> "Origin":
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return Origin(*map(np.concatenate, fields))


@struct(kw_only=True)
class Rows:
    values: Floats  # variable, row
    categories: tuple[Coded, ...]
    group: Coded
    origin: Origin
    texts: Mapping[str, Coded] = field(default_factory=dict)  # by column: all other levels

    def __len__(self) -> int:
        return self.values.shape[1]

    def take(self, rows: Array | slice) -> "Rows":
        if isinstance(rows, slice):
            if range(len(self))[rows] == range(len(self)):
                return self
        elif rows.dtype == bool:
            rows = np.flatnonzero(rows)  # once, and not for each array
        values, origin = pick(self.values, rows), self.origin.take(rows)
        return self._recoded(lambda text: text.take(rows), values, origin)

    def compact(self) -> "Rows":
        """Without the labels that no row has."""
        return self._recoded(Coded.compact, self.values, self.origin)

    def _recoded(self, change: Callable[[Coded], Coded], values: Floats, origin: Origin) -> "Rows":
        return Rows(
            values=values,
            categories=tuple(map(change, self.categories)),
            group=change(self.group),
            origin=origin,
            texts={name: change(text) for name, text in self.texts.items()},
        )

    def weights(self, variable: int | None) -> Floats:
        return np.ones(len(self)) if variable is None else self.values[variable]

    def by_fit(self, index: Mapping[str, int]) -> tuple["Rows", Ints]:
        """Sorted by their groups' entries in `index`, and otherwise in order; with the entries."""
        if len(self.group.labels) == 1:  # usable rows have no gap in their group
            return self, np.full(len(self), index.get(self.group.labels[0], -1))
        fits = self.group.lookup(index)
        order = sort_order(fits)
        return self.take(order), fits[order]

    def cells(self, categories: tuple[int, ...]) -> tuple[Ints, list[Cell]]:
        """Each row's combination of levels, as an index into the combinations that occur."""
        codes: Ints = np.zeros(len(self), np.int64)
        cells: list[Cell] = [()]
        for category in categories:
            text = self.categories[category]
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
        categories = zip(*(part.categories for part in parts), strict=True)
        return Rows(
            values=np.concatenate([part.values for part in parts], axis=1),
            categories=tuple(map(Coded.joined, categories)),
            group=Coded.joined([part.group for part in parts]),
            origin=Origin.joined([part.origin for part in parts]),
            texts={name: Coded.joined([p.texts[name] for p in parts]) for name in parts[0].texts},
        )


def chunks(rows: int, most: int) -> Iterator[slice]:
    """Near-equal slices of at most `most` rows."""
    size = -(-rows // max(1, -(-rows // most)))
    return (slice(start, start + size) for start in range(0, rows, max(size, 1)))
