"""The O(n) recipe, as docs/checks.md prints it, on timings whose growth is known."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")
LARGEST = 64000
GROWTH = {  # and the exit
    "n": (lambda n: n, 0),
    "n log n": (lambda n: n * np.log(n), 0),
    "n^1.5": (lambda n: n**1.5, 1),
    "n^2": (lambda n: n**2, 1),
    "n^3": (lambda n: n**3, 1),
}


def recipe(file):
    return shlex.split(re.search(rf"^linreg check {file} (.*)", PAGE, re.MULTILINE)[1])


def timings(sizes, growth, start_up):
    """The largest size takes a second beside the start-up, with 3% noise."""
    noise = np.exp(np.random.default_rng(0).normal(0, 0.03, len(sizes)))
    return (start_up + growth(sizes) / growth(LARGEST)) * noise


@pytest.mark.parametrize("start_up", [0, 0.2, 0.5])
@pytest.mark.parametrize("name", GROWTH)
def test_it_judges_the_growth_whatever_the_start_up(linreg, name, start_up):
    sizes, (growth, code) = np.tile(LARGEST / 2 ** np.arange(7), 5), GROWTH[name]
    table = pd.DataFrame({"n": sizes, "seconds": timings(sizes, growth, start_up)})
    linreg("check", "-", *recipe("sample_data/timings.csv"), stdin=table.to_csv(), code=code)


def test_five_timings_do_not_hide_a_quadratic(linreg):
    sizes = LARGEST / 2 ** np.arange(5)
    table = pd.DataFrame({"n": sizes, "seconds": timings(sizes, np.square, 0.25)})
    linreg("check", "-", *recipe("sample_data/timings.csv"), stdin=table.to_csv(), code=1)


@pytest.mark.parametrize("name", ["n", "n^2"])
def test_it_reads_hyperfines_columns(linreg, name):
    sizes, (growth, code) = np.arange(8000, LARGEST + 1, 8000), GROWTH[name]
    table = pd.DataFrame({"command": [f"./program {n}" for n in sizes], "parameter_n": sizes})
    table.insert(1, "user", timings(sizes, growth, 0.2))
    linreg("check", "-", *recipe("times.csv"), stdin=table.to_csv(index=False), code=code)
