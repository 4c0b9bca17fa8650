"""The remembered rows, with how precisely each was typed and how it is labelled."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints
from linreg_cli.reading.csv.records import split_cells
from linreg_cli.reading.csv.total_rows.chance import chance_of_match
from linreg_cli.reading.csv.total_rows.ledger import Ledger
from linreg_cli.structs import struct

# A label never makes a total: it only lets less precise arithmetic count.
LABELLED, MENTIONED, HOLLOW = 1e-4, 0.005, 0.05  # factors on the odds
SUM_LABEL = re.compile(
    r"(\w+ )?((sub-?|grand)?tota(ls?|le|al|ux|lt|les)|(gesamt|zwischen)?summe|(ins)?gesamt)( \d+)?|"
    r"sum[as]?|somm?[ae]|all|overall|razem|итого|всего|合计|合計|总计|Σ",
    re.IGNORECASE,
)
SUM_MENTION = re.compile(r"(^|[,;\t|])[\s\"*]*(Grand |Sub-?)?(Totals?|TOTALS?)\b")  # opens any cell
STATISTIC_LABEL = re.compile(
    r"mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|m[eé]dia|gemiddelde|平均|Ø|"
    r"n|count|min(imum)?|max(imum)?|median|s\.?[de]|st(d|\.? ?dev).*|var(iance)?|range|\d\d%",
    re.IGNORECASE,
)
LABEL_BYTES = 200  # of a row's start
PLACES = 10.0 ** np.arange(13)


@struct
class Remembered:
    ledger: Ledger
    label: np.ndarray  # each entry's first filled cell
    hollow: Flags  # it leaves a cell empty that the others fill, or has no number where they do

    @staticmethod
    def of(ledger: Ledger, sep: str) -> "Remembered":
        starts = (text[:LABEL_BYTES].decode(errors="ignore") for text in ledger.entries.text)
        rows = [[*map(str.strip, split_cells(start, sep))] for start in starts]
        labels = np.array([next(filter(None, row), "").strip("*:. ") for row in rows], object)
        hollow = _lacks_the_usual(_filled(rows)) | _lacks_the_usual(
            np.isfinite(ledger.entries.figures)
        )
        table = Remembered(ledger, labels, hollow)
        return table.without(np.flatnonzero(np.isnan(ledger.entries.figures).all(axis=0)))

    def __len__(self) -> int:
        return len(self.label)

    def without(self, entries: Sequence[int] | Ints) -> "Remembered":
        if not len(entries):
            return self
        removed = np.isin(np.arange(len(self)), entries)
        return Remembered(self.ledger.without(removed), self.label[~removed], self.hollow[~removed])

    @property
    def figures(self) -> Floats:
        return self.ledger.entries.figures

    @cached_property
    def says_sum(self) -> Flags:
        return np.array([SUM_LABEL.fullmatch(label) is not None for label in self.label], bool)

    @cached_property
    def says_statistic(self) -> Flags:
        """Not where the word recurs, as `Average` does in a column of ratings."""
        once = {label for label, count in Counter(self.label).items() if count == 1}
        named = {label for label in once if STATISTIC_LABEL.fullmatch(label)}
        return np.array([label in named for label in self.label], bool)

    @cached_property
    def mentions_sum(self) -> Flags:
        """`Total (all shops)`; but also `Total Recall`. Not where most rows do."""
        starts = (text[:LABEL_BYTES].decode(errors="ignore") for text in self.ledger.entries.text)
        found = np.array([*map(_mentions_sum, starts)], bool)
        return found & (2 * found.sum() <= len(self))

    @cached_property
    def is_marked(self) -> Flags:
        """Something other than its figures hints at a total."""
        return self.says_sum | self.mentions_sum | self.hollow

    def label_factor(self, entry: int, labelled: Flags) -> float:
        if labelled[entry]:
            return LABELLED
        if self.mentions_sum[entry]:
            return MENTIONED
        return HOLLOW if self.hollow[entry] else 1

    @cached_property
    def last_digit(self) -> Floats:
        """The worth of each figure's last decimal; 1 for a whole number."""
        figures = np.nan_to_num(self.figures)[:, :, None]
        fits = np.rint(figures * PLACES) / PLACES == figures
        return np.where(fits.any(axis=2), 1 / PLACES[fits.argmax(axis=2)], 0)

    @cached_property
    def usual_digit(self) -> Floats:
        """That of each column."""
        return np.sort(self.last_digit, axis=1)[:, len(self) // 3]

    @cached_property
    def step(self) -> Floats:
        """What each column's usual figures are all multiples of, such as 1000 or 0.25."""
        digit = self.usual_digit[:, None]
        whole = np.rint(np.nan_to_num(self.figures) / digit)
        usual = (self.last_digit >= digit) & (np.abs(whole) < 2**62)
        multiple = np.gcd.reduce(np.where(usual, whole, 0).astype(np.int64), axis=1)
        # Counts that were standardised have endless decimals, but still repeat, a step apart.
        gaps = np.diff(np.sort(self.figures, axis=1), axis=1)
        is_scaled = (self.usual_digit == 0) & ((gaps == 0).mean(axis=1) > 0.25)
        smallest = gaps.min(axis=1, where=gaps > 0, initial=np.inf)
        return np.where(is_scaled, smallest, self.usual_digit * multiple)

    def rounding(self, entry: int | slice, parts: float | Floats = 0) -> Floats:
        """How far a figure may be off for its own rounding, and that of the parts in a sum."""
        figures = np.abs(self.figures[:, entry].T)
        of_parts = np.minimum(self.usual_digit / 2 * np.sqrt(parts), figures / 100)
        return (self.last_digit[:, entry].T / 2 + of_parts + 1e-9 * figures).T

    def windows(self, entry: int, expected: Floats) -> Floats:
        """How wide a target each figure has hit: by its miss, or by how coarse the column is."""
        own, figures = self.last_digit[:, entry], self.figures[:, entry]
        coarseness = np.where(own < self.usual_digit, own, self.step)
        return np.fmax(2 * np.abs(figures - expected), coarseness + 1e-12 * np.abs(figures))

    def chance(self, entry: int, expected: Floats, columns: Flags, apart: Sequence[int]) -> float:
        """That a row like all but those `apart` comes as near to `expected` in these columns."""
        others = np.delete(self.figures[columns], [entry, *apart], axis=1)
        others = others[:, np.isfinite(others).all(axis=0)]
        figures = self.figures[columns, entry]
        chance = chance_of_match(figures, self.windows(entry, expected)[columns], others)
        # Two of an item cost twice the price of one, on many rows of a list of sales.
        twins = (others == figures[:, None]).all(axis=0).sum()
        return max(chance, twins / len(self))


def _mentions_sum(start: str) -> bool:
    return "T" in start and SUM_MENTION.search(start) is not None  # the first test is far quicker


def _filled(rows: list[list[str]]) -> Flags:
    """Column, row. Past its end, a row that was cut short counts as filled."""
    filled = np.ones((max(map(len, rows), default=0), len(rows)), bool)
    for at, row in enumerate(rows):
        if "" in row or "-" in row:
            filled[: len(row), at] = [cell not in ("", "-") for cell in row]
    return filled


def _lacks_the_usual(has: Flags) -> Flags:
    is_usual = 4 * has.sum(axis=1) >= 3 * has.shape[1]
    return ~has[is_usual].all(axis=0)
