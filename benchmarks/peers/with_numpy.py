"""Descent over the rows: `python with_numpy.py TASK FILE`. The last line is the answer."""

import sys

import numpy as np
import pandas as pd


def epochs(path):
    data = pd.read_csv(path)
    y = data.pop("y").to_numpy()
    x = np.column_stack([np.ones(len(y)), data])
    theta = np.zeros(x.shape[1])
    for _ in range(10_000):
        gradient = x.T @ (x @ theta - y) / len(y)
        theta -= 0.0001 * gradient
    return theta[0]


if __name__ == "__main__":
    task, *paths = sys.argv[1:]
    print(globals()[task](*paths))
