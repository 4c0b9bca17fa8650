"""How often `check --baseline` fails or warns on sound data, and how often it catches each fault.

Usage: python benchmarks/gate_rates.py [SAMPLES]
"""

import sys
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from linreg_cli.gate.compare import SUMMERS, compare
from linreg_cli.jobs.fit import run_fit
from linreg_cli.options import FitOptions, Modelling, Rules

SAMPLES_OF_A_BASELINE = 2


@dataclass(frozen=True, kw_only=True)
class Population:
    skewed: bool = False
    heavy: bool = False  # t with 3 df
    fan: bool = False  # noise in proportion to a predictor
    rare: bool = False  # two levels of 0.5% each, the base among them
    rows: int = 500
    new_rows: int = 500
    model: dict = field(default_factory=dict)

    def draw(self, random, rows):
        x = random.lognormal(size=rows) if self.skewed else random.uniform(0, 5, rows)
        rare = 0.005 if self.rare else 0
        level = random.choice(5, rows, p=[rare, 0.4 - rare, 0.3 - rare, 0.3, rare])
        weight = random.uniform(0.2, 5, rows)
        noise = random.standard_t(3, rows) if self.heavy else random.normal(size=rows)
        if self.fan:
            noise *= 0.3 + 0.4 * x
        if "weights" in self.model:
            noise /= np.sqrt(weight)
        z, idle = random.normal(size=(2, rows))
        y = 20 + 2 * x + z + level + noise
        if "y" in self.model:
            y = np.exp(3 + 0.8 * np.log(x) + 0.2 * (z + level + noise))
        levels = np.array([*"abcde"])[level]
        return pd.DataFrame({"x": x, "z": z, "idle": idle, "g": levels, "w": weight, "y": y})

    @property
    def options(self):
        return FitOptions(modelling=Modelling(**{"y": "y", "x": ["x,z,idle,g"]} | self.model))


AWKWARD = {"skewed": True, "heavy": True, "fan": True, "rare": True}
SOUND = {
    "Normal noise": Population(),
    "A skewed predictor": Population(skewed=True),
    "Heavy tails": Population(heavy=True),
    "Unequal variance": Population(fan=True),
    "Rare levels": Population(rare=True),
    "All four": Population(**AWKWARD),
    "All four, 40 new rows": Population(**AWKWARD, new_rows=40),
    "All four, a baseline of 60": Population(**AWKWARD, rows=60),
    "All four, by group": Population(**AWKWARD, model={"x": ["x,z,idle"], "by": "g"}),
    "By group, 60 new rows": Population(
        rare=True, new_rows=60, model={"x": ["x,z,idle"], "by": "g"}
    ),
    "All four, weighted": Population(**AWKWARD, model={"weights": "w"}),
    "Logs": Population(skewed=True, rare=True, model={"y": "log(y)", "x": ["log(x),z,idle,g"]}),
    "An interaction": Population(skewed=True, rare=True, model={"x": ["x*g,z"]}),
}


def with_cell(frame, column, value):
    return frame.assign(**{column: frame[column].mask(frame.index == 7, value)})


FAULTS = {
    "The target in new units": lambda f: f.assign(y=f.y * 100),
    "A predictor in new units": lambda f: f.assign(x=f.x * 2.54),
    "One target of 99999": lambda f: with_cell(f, "y", 99999),
    "One predictor of -999": lambda f: with_cell(f, "x", -999),
    "A shift of 3, and one -999": lambda f: with_cell(f.assign(y=f.y + 3), "y", -999),
    "A slope doubled": lambda f: f.assign(y=f.y + 2 * (f.x - f.x.mean())),
    "Noise of 4 added": lambda f: f.assign(y=f.y + np.where(f.index % 2, 4, -4)),
    "A fifth of the targets empty": lambda f: f.assign(y=f.y.mask(f.index % 5 == 0)),
    "A common level or group gone": lambda f: f[f.g != "c"],
    "A new one in a tenth of the rows": lambda f: f.assign(g=f.g.mask(f.index % 10 == 0, "new")),
    "An idle predictor in new units": lambda f: f.assign(idle=f.idle / 100),
    "An idle predictor half filled with 0": lambda f: f.assign(
        idle=f.idle.mask(f.index % 2 == 0, 0)
    ),
    "Targets filled from the line": lambda f: f.assign(
        y=20 + 2 * f.x + f.z + f.g.map("abcde".index)
    ),
    "Every row twice": lambda f: pd.concat([f, f]),
    "10 rows": lambda f: f[:10],
}
FAULTY = ("Normal noise", "All four", "All four, by group")


def verdicts(baseline, population, frame):
    run = run_fit(frame, population.options, baseline=baseline, summers=SUMMERS)
    return [verdict for _, verdict in compare(baseline, run, Rules()).verdicts]


def outcomes(population, samples, faults=(pd.DataFrame.copy,)):
    """For each fault, the shares of the samples that fail, and that warn."""
    random, counts = np.random.default_rng(12), np.zeros((len(faults), 2))
    for at in range(samples):
        if at % SAMPLES_OF_A_BASELINE == 0:
            baseline = run_fit(population.draw(random, population.rows), population.options).model
        frame = population.draw(random, population.new_rows)
        for count, fault in zip(counts, faults, strict=True):
            statuses = {each.status for each in verdicts(baseline, population, fault(frame))}
            count += ["fail" in statuses, "warn" in statuses]
    return counts / samples


def show(name, shares):
    print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


def main(samples):
    print("| Sound data | Fails | Warns |\n|---|---|---|")
    for name, population in SOUND.items():
        show(name, outcomes(population, samples)[0])
    print(f"\n| Fault | {' | '.join(FAULTY)} |\n|---|{'---|' * len(FAULTY)}")
    caught = [outcomes(SOUND[name], samples // 5, [*FAULTS.values()])[:, 0] for name in FAULTY]
    for name, *shares in zip(FAULTS, *caught, strict=True):
        show(name, shares)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
