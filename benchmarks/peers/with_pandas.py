"""pandas alone: `python with_pandas.py TASK FILE`. The last line is the answer."""

import sys

import pandas as pd


def columns(path):
    summary = pd.read_csv(path).describe(include="all", percentiles=[])
    print(summary.to_string())
    return summary.loc["mean", "discount"]


if __name__ == "__main__":
    task, *paths = sys.argv[1:]
    print(globals()[task](*paths))
