"""Writes the cookbook's simulated files, beside this script: python sample_data/simulate.py

Each function states the truth that its recipe should find.
"""

from pathlib import Path

import numpy as np
import pandas as pd


def experiment(random: np.random.Generator) -> pd.DataFrame:
    """Variant B adds 2 to a customer's spend."""
    variant, before = random.choice(["A", "B"], 300), random.uniform(20, 80, 300)
    spend = 10 + 0.8 * before + 2 * (variant == "B") + random.normal(0, 5, 300)
    return pd.DataFrame({"variant": variant, "spend_before": before, "spend": spend}).round(2)


def stores(random: np.random.Generator) -> pd.DataFrame:
    """A refit, in half of the stores after month 4, adds 5 to sales. Busy stores got it."""
    store, month = np.repeat(np.arange(40), 8), np.tile(np.arange(1, 9), 40)
    treated, after = (store >= 20).astype(int), (month > 4).astype(int)
    usual = random.normal(100, 8, 40)[store] + 15 * treated + 1.5 * month
    sales = usual + 5 * treated * after + random.normal(0, 3, 320)
    columns = {"store": store + 1, "month": month, "treated": treated, "after": after}
    return pd.DataFrame(columns | {"sales": sales.round(1)})


def demand(random: np.random.Generator) -> pd.DataFrame:
    """The price is set at random, and its elasticity is -1.4."""
    price = random.uniform(4, 12, 80).round(2)
    units = 9000 * price**-1.4 * np.exp(random.normal(0, 0.1, 80))
    return pd.DataFrame({"price": price, "units": units.round().astype(int)})


def firms(random: np.random.Generator) -> pd.DataFrame:
    """An hour of training adds 0.5 to output. Better firms also train more."""
    firm, year = np.repeat(np.arange(50), 6), np.tile(np.arange(2019, 2025), 50)
    quality = random.normal(0, 1, 50)[firm]
    training = 20 + 4 * quality + random.normal(0, 3, 300)
    output = 60 + 0.5 * training + 8 * quality + 1.2 * (year - 2019) + random.normal(0, 2, 300)
    columns = {"firm": firm + 1, "year": year, "training": training, "output": output}
    return pd.DataFrame(columns).round(1)


def visits(random: np.random.Generator) -> pd.DataFrame:
    """Monthly visits grow by 120 a year, and peak in July."""
    day = pd.date_range("2019-01-01", periods=72, freq="MS")
    season = -300 * np.cos(2 * np.pi * (day.month - 1) / 12)
    count = 2000 + 10 * np.arange(72) + season + random.normal(0, 40, 72)
    return pd.DataFrame({"day": day, "visits": np.rint(count).astype(int)})


def standards(random: np.random.Generator) -> pd.DataFrame:
    """Absorbance is 0.02 + 0.08 for each unit of concentration."""
    concentration = np.repeat([0, 2, 4, 6, 8, 10], 3)
    absorbance = 0.02 + 0.08 * concentration + random.normal(0, 0.005, 18)
    return pd.DataFrame({"concentration": concentration, "absorbance": absorbance.round(3)})


def disk(random: np.random.Generator) -> pd.DataFrame:
    """The disk fills by 2 GB a day, so it holds 1,000 GB on 2025-10-28."""
    used = 400 + 2 * np.arange(90) + random.normal(0, 6, 90)
    return pd.DataFrame({"day": pd.date_range("2025-01-01", periods=90), "used_gb": used.round(1)})


if __name__ == "__main__":
    for seed, make in enumerate([experiment, stores, demand, firms, visits, standards, disk]):
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        make(np.random.default_rng(seed)).to_csv(path, index=False, lineterminator="\n")
