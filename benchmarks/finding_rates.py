"""How often each finding fires on sound data, and on data with its fault.

Usage: python benchmarks/finding_rates.py [FITS]
"""

import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linreg_cli import fit
from linreg_cli.residual_pass.sample import MOST_ROWS

CODES = ("curvature", "collinear", "influential", "unequal_variance", "autocorrelated", "sentinel")


@dataclass(frozen=True)
class Population:
    """A line with noise. x0 runs in row order, where a missed curve looks most like wandering."""

    rows: int = 200
    predictors: int = 4
    skewed: bool = False
    noise: str = "normal"
    uneven: bool = False
    rare_levels: bool = False

    def draw(self, random):
        draw_x = random.lognormal if self.skewed else random.normal
        frame = pd.DataFrame({f"x{at}": draw_x(size=self.rows) for at in range(self.predictors)})
        frame["x0"] = np.sort(frame["x0"] if self.skewed else random.uniform(0, 10, self.rows))
        noise = NOISES[self.noise](random, self.rows)
        frame["y"] = frame.sum(axis=1) + noise * (1 + 0.4 * frame["x0"] if self.uneven else 1)
        if self.rare_levels:
            frame["kind"] = random.choice([*"abcde"], self.rows, p=[0.6, 0.3, 0.08, 0.015, 0.005])
        return frame

    @property
    def true_findings(self):
        return {"unequal_variance"} if self.uneven else set()


def wandering(random, rows, correlation):
    noise = pd.Series(random.normal(size=rows + 100)).ewm(alpha=1 - correlation, adjust=False)
    return noise.mean().to_numpy()[100:] / (1 - correlation)


NOISES = {
    "normal": lambda random, rows: random.normal(size=rows),
    "t": lambda random, rows: random.standard_t(5, rows),
    "exponential": lambda random, rows: random.exponential(size=rows),
    "wandering": lambda random, rows: wandering(random, rows, 0.8),
    "random walk": lambda random, rows: random.normal(size=rows).cumsum(),
}
SOUND = {
    "30 rows, 1 predictor": Population(rows=30, predictors=1),
    "30 rows": Population(rows=30),
    "Plain": Population(),
    "25 predictors": Population(predictors=25),
    "2,000 rows": Population(rows=2000),
    "Skewed predictors": Population(skewed=True),
    "Heavy tails": Population(noise="t"),
    "Skewed noise": Population(noise="exponential"),
    "Unequal variance": Population(uneven=True),
    "Rare levels": Population(rare_levels=True),
    "Skewed predictors, heavy tails, rare levels": Population(
        skewed=True, noise="t", rare_levels=True
    ),
    "The same, with unequal variance": Population(
        skewed=True, noise="t", rare_levels=True, uneven=True
    ),
}
MIMICKED = ("curvature", "unequal_variance")  # by noise that wanders
WANDERING = {
    "Neighbours correlate by 0.8": Population(predictors=1, noise="wandering"),
    "A random walk": Population(predictors=1, noise="random walk"),
}


def with_noise(frame, noise):
    return frame.assign(y=frame.filter(like="x").sum(axis=1) + noise)


def bend(random, frame):
    return frame.assign(y=frame.y + 0.06 * (frame.x0 - 5) ** 2)


def twin(random, frame):
    return frame.assign(twin=frame.x0 + random.normal(0, 0.1, len(frame)))


def typo(random, frame):
    return frame.assign(y=frame.y + 15 * (frame.index == random.integers(len(frame))))


def slipped_point(random, frame):
    return frame.assign(
        x1=frame.x1.mask(frame.index == random.integers(len(frame)), frame.x1 * 100)
    )


def fan(random, frame):
    return with_noise(frame, random.normal(size=len(frame)) * (1 + 0.4 * frame.x0))


def bow_tie(random, frame):
    return with_noise(frame, random.normal(size=len(frame)) * (1 + 0.8 * abs(frame.x0 - 5)))


def like_neighbours(random, frame):
    shuffled = frame.assign(x0=random.permutation(frame.x0))
    return with_noise(shuffled, wandering(random, len(frame), 0.45))


def gap_codes(random, frame):
    return frame.assign(y=frame.y.mask(random.permutation(len(frame)) < 3, -999))


FAULTS = {
    bend: ("curvature", "a bend of 1.5 noise SDs from the middle to the ends"),
    twin: ("collinear", "a second predictor with a correlation of 0.999"),
    typo: ("influential", "one target off by 15 noise SDs"),
    fan: ("unequal_variance", "noise that grows fivefold along a predictor"),
    bow_tie: ("unequal_variance", "noise that grows fivefold from the middle to both ends"),
    like_neighbours: ("autocorrelated", "neighbours that correlate by 0.45, and no time predictor"),
    gap_codes: ("sentinel", "three targets of -999"),
}
FAULTY = (Population(predictors=1), Population(), Population(rows=300, predictors=25))
SMALL_AND_SKEWED = tuple(Population(rows=rows, skewed=True) for rows in (30, 60, 200))


def rates(population, fits, fault=lambda random, frame: frame):
    """For each code. A call fits as many groups as its sample holds whole, each as if alone."""
    random, fired = np.random.default_rng([population.rows, population.predictors]), Counter()
    at_once = max(1, MOST_ROWS // population.rows)
    for start in range(0, fits, at_once):
        numbers = range(start, min(fits, start + at_once))
        frame = pd.concat(fault(random, population.draw(random)).assign(n=n) for n in numbers)
        groups = fit(frame, y="y", x=[*frame.columns.drop(["y", "n"])], by="n").groups
        fired.update(code for each in groups.values() for code in {f.code for f in each.findings})
    return {code: fired[code] / fits for code in CODES}


def table(header, rows):
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        cells = (cell if isinstance(cell, str) else f"{cell:.1%}" for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


def false_rates(population, fits):
    found = rates(population, fits)
    return ["true" if code in population.true_findings else found[code] for code in CODES]


def caught(fault, fits):
    code, what = FAULTS[fault]
    each = (rates(population, fits, fault)[code] for population in FAULTY)
    return [f"`{code}`", what, *each]


def main(fits):
    table(
        ["Sound data", *(f"`{code}`" for code in CODES)],
        ([name, *false_rates(population, fits)] for name, population in SOUND.items()),
    )
    table(
        ["Noise about a straight trend", *(f"`{code}`" for code in MIMICKED)],
        ([name, *map(rates(each, fits).get, MIMICKED)] for name, each in WANDERING.items()),
    )
    table(
        ["Code", "Fault", "1 predictor", "4 predictors", "25 predictors, 300 rows"],
        (caught(fault, fits) for fault in FAULTS),
    )
    slips = (rates(each, fits, slipped_point)["influential"] for each in SMALL_AND_SKEWED)
    table(
        ["Code", "Fault", *(f"{each.rows} rows" for each in SMALL_AND_SKEWED)],
        [["`influential`", "one value of a skewed predictor multiplied by 100", *slips]],
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
