"""The rates that the docs state, on a small run of benchmarks/gate_rates.py."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from linreg_cli.jobs.fit import run_fit

rates = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/gate_rates.py"))


def test_sound_data_passes_quietly():
    fails, warns = np.mean([rates.outcomes(each, 8)[0] for each in rates.SOUND.values()], axis=0)
    assert fails <= 0.05
    assert warns == 0


def test_each_fault_is_caught():
    for name in rates.FAULTY:
        caught = rates.outcomes(rates.SOUND[name], 2, [*rates.FAULTS.values()])[:, 0]
        assert dict(zip(rates.FAULTS, caught, strict=True)) == dict.fromkeys(rates.FAULTS, 1)


def test_a_million_heavy_tailed_rows_pass_unless_one_is_wild():
    random, population = np.random.default_rng(0), rates.Population(skewed=True, heavy=True)
    baseline = run_fit(population.draw(random, 500), population.options).model
    sound = population.draw(random, 1_000_000)
    failures = [
        {each.kind for each in rates.verdicts(baseline, population, frame) if each.status != "pass"}
        for frame in (sound, rates.with_cell(sound, "y", 9999))
    ]
    assert failures == [set(), {"wild"}]
