"""All the labels of a column of text, once the first pass has seen them."""

from collections.abc import Sequence

import numpy as np

from linreg_cli.data.arrays import Ints
from linreg_cli.data.labels import Numbering
from linreg_cli.data.rows import Coded


class Labels:
    """A label's number is its place in `names`."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._numbering = Numbering.of_texts(names)
        self._latest: tuple[Sequence[str], Ints] = [], np.array([-1])

    def __len__(self) -> int:
        return len(self.names)

    def of(self, text: Coded) -> Ints:
        """Each row's number, or -1. The chunks of a block share their labels, and one look-up."""
        labels, numbers = self._latest
        if labels is not text.labels:
            numbers = np.append(self._numbering.find(text.labels), -1)
            self._latest = text.labels, numbers
        return numbers.take(text.codes)
