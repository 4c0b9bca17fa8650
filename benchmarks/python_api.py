"""linreg as a library: `python python_api.py TASK FILE`. The last line printed is the answer."""

import sys

import numpy as np
import pandas as pd

from linreg_cli import fit


def slope(result):
    coefficients = result.coefficients
    return coefficients["estimate"][coefficients["term"] == "x1"].item()


def frame(path):
    names = [f"x{number}" for number in range(1, 11)]
    data = pd.DataFrame(np.load(path), columns=[*names, "y"], copy=False)
    result = fit(data, y="y", x=names)
    print(result)
    return slope(result)


def bootstrap(path):
    data = pd.read_csv(path)
    samples = (data.sample(frac=1, replace=True, random_state=seed) for seed in range(1000))
    return np.mean([slope(fit(sample, y="y", x=["x1", "x2", "x3"])) for sample in samples])


if __name__ == "__main__":
    task, *paths = sys.argv[1:]
    print(globals()[task](*paths))
