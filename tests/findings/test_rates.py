"""The rates that docs/findings.md states, on fewer fits than its tables."""

import runpy
from pathlib import Path

import pytest

RATES = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "finding_rates.py")
MOST_FALSE, LEAST_CAUGHT, FITS = 0.03, 0.95, 100
SMALL = {name: each for name, each in RATES["SOUND"].items() if each.rows <= 200}


@pytest.mark.parametrize("name", SMALL)
def test_false_findings_are_rare(name):
    rates = RATES["rates"](SMALL[name], FITS)
    false = {code: rates[code] for code in rates.keys() - SMALL[name].true_findings}
    assert max(false.values()) <= MOST_FALSE, false


@pytest.mark.parametrize("name", RATES["WANDERING"])
def test_wandering_is_taken_for_nothing_else(name):
    rates = RATES["rates"](RATES["WANDERING"][name], FITS)
    assert max(rates[code] for code in RATES["MIMICKED"]) <= MOST_FALSE, rates


@pytest.mark.parametrize(
    ("fault", "population"),
    [
        *((fault, RATES["FAULTY"][1]) for fault in RATES["FAULTS"]),
        (RATES["fan"], RATES["FAULTY"][2]),
        (RATES["typo"], RATES["FAULTY"][2]),
    ],
)
def test_planted_faults_are_caught(fault, population):
    code, _ = RATES["FAULTS"][fault]
    assert RATES["rates"](population, FITS, fault)[code] >= LEAST_CAUGHT


@pytest.mark.parametrize(("at", "least"), [(0, 0.85), (1, LEAST_CAUGHT)])
def test_a_slipped_decimal_point_is_caught_in_few_rows(at, least):
    population = RATES["SMALL_AND_SKEWED"][at]
    assert RATES["rates"](population, 2 * FITS, RATES["slipped_point"])["influential"] >= least
