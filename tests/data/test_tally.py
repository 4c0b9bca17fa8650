"""A tally of many labels, against plain counting."""

import pickle
from collections import Counter

import numpy as np

from linreg_cli.data.labels import ByteLabels
from linreg_cli.data.tally import Piece, Tally


def test_bytes_and_strings_name_the_same_entries():
    random, tally, expected = np.random.default_rng(0), Tally(2, np.int64), Counter()
    for block in range(12):
        names = [f"till {each}" for each in random.choice(3000, 900, replace=False)]
        labels = names if block % 5 == 4 else ByteLabels(np.array(names, "S16"))
        kinds = random.permutation(["a", "b", "c"])[:2].tolist()
        values = random.integers(100, size=(900, 2))
        own = Tally(2, np.int64)
        own.add(Piece([labels, kinds], values))
        tally.add(pickle.loads(pickle.dumps(own)).piece())  # as from a worker
        for (row, column), value in np.ndenumerate(values):
            expected[names[row], kinds[column]] += value
    names = [f"till {each}" for each in range(3001)]
    assert tally.rows(names).tolist() == [
        [expected[name, kind] for kind in tally.axes[1]] for name in names
    ]
