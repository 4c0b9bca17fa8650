"""How often each finding fires on sound data, and on data with its fault.

Usage: python benchmarks/finding_rates.py [FITS]
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

from linreg_cli import fit

CODES = ("curvature", "collinear", "influential", "unequal_variance", "autocorrelated", "sentinel")
SIZES = {30: 1, 100: 1, 1_000: 1, 100_000: 0.05, 2_000_000: 0.01}  # rows: share of the fits


NOISES = {
    "normal": lambda random, rows: random.normal(size=rows),
    "t, 5 df": lambda random, rows: random.standard_t(5, rows),
    "exponential": lambda random, rows: random.exponential(size=rows),
}


def sound(random, rows, predictors, noise="normal"):
    """A line with noise. x0 runs in row order, so that every test is live."""
    frame = pd.DataFrame({f"x{at}": random.normal(size=rows) for at in range(predictors)})
    frame["x0"] = np.sort(random.uniform(0, 10, rows))
    frame["y"] = frame.sum(axis=1) + NOISES[noise](random, rows)
    return frame


def curvature(random, frame):
    frame["y"] += 0.06 * (frame["x0"] - 5) ** 2


def collinear(random, frame):
    frame["twin"] = frame["x0"] + random.normal(0, 0.5, len(frame))


def influential(random, frame):
    frame.loc[random.integers(len(frame)), "y"] += 15


def unequal_variance(random, frame):
    noise = random.normal(size=len(frame)) * (1 + 0.4 * frame["x0"])
    frame["y"] = frame.drop(columns="y").sum(axis=1) + noise


def autocorrelated(random, frame):
    noise = pd.Series(random.normal(size=len(frame) + 50)).ewm(alpha=0.6).mean().to_numpy()[50:]
    frame["y"] = frame.drop(columns="y").sum(axis=1) + noise


def sentinel(random, frame):
    frame.loc[random.choice(len(frame), 3, replace=False), "y"] = -999


FAULTS = {
    curvature: "a bend of 1.5 noise SDs from the middle to the ends",
    collinear: "a second predictor with a correlation of 0.985",
    influential: "one target off by 15 noise SDs",
    unequal_variance: "noise that grows fivefold along a predictor",
    autocorrelated: "neighbouring noise with a correlation of 0.4",
    sentinel: "three targets of -999",
}


def codes_of(frame):
    return {finding.code for finding in fit(frame, y="y").findings}


def false_alarms(rows, predictors, fits, noise="normal"):
    random = np.random.default_rng([rows, predictors])
    frames = (sound(random, rows, predictors, noise) for _ in range(fits))
    fired = Counter(code for frame in frames for code in codes_of(frame))
    return {code: fired[code] / fits for code in CODES}


def detections(fault, predictors, fits):
    random, found = np.random.default_rng(predictors), 0
    for _ in range(fits):
        fault(random, frame := sound(random, 200, predictors))
        found += fault.__name__ in codes_of(frame)
    return found / fits


def table(header, rows):
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        cells = (format(cell, {float: ".1%", int: ",", str: ""}[type(cell)]) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


def main(fits):
    cases = [
        (rows, each, max(1, round(fits * share)), "normal")
        for rows, share in SIZES.items()
        for each in (1, 4)
    ]
    cases += [(200, 4, fits, noise) for noise in NOISES if noise != "normal"]
    table(
        ["Rows", "Predictors", "Fits", "Noise", *(f"`{code}`" for code in CODES)],
        ([*case, *false_alarms(*case).values()] for case in cases),
    )
    table(
        ["Code", "Fault, in 200 rows", "1 predictor", "4 predictors"],
        (
            [f"`{fault.__name__}`", what, *(detections(fault, each, fits // 2) for each in (1, 4))]
            for fault, what in FAULTS.items()
        ),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
