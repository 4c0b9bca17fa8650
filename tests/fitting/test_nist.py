"""NIST's certified regressions, at default settings."""

import json
from pathlib import Path

import pandas as pd
import pytest

from linreg_cli import fit

NIST = Path(__file__).parents[1] / "data" / "nist"
CERTIFIED = json.loads((NIST / "certified.json").read_text())


def agrees(found, certified):
    """To 14 digits. A certified zero must be zero."""
    return found == pytest.approx([float(each) for each in certified], rel=1e-14, abs=0)


def fitted(name, source):
    facts = CERTIFIED[name]
    x = facts["predictors"] if facts["degree"] == 1 else f"poly(x,{facts['degree']})"
    return fit(source, "y", x, no_intercept=not facts["intercept"])


@pytest.mark.parametrize("name", CERTIFIED)
def test_fourteen_digits(name):
    facts, result = CERTIFIED[name], fitted(name, NIST / f"{name}.csv")
    assert agrees(result.coefficients.estimate.tolist(), facts["estimates"])
    assert agrees(result.coefficients.std_error.tolist(), facts["std_errors"])
    for metric in ("residual_sd", "r2"):
        assert agrees([result.metrics[metric]], [facts[metric]])


@pytest.mark.parametrize("name", ["Filip", "Longley", "Wampler5"])
def test_order_and_pieces_cost_no_digits(name):
    frame = pd.read_csv(NIST / f"{name}.csv").sample(frac=1, random_state=0)
    result = fitted(name, [frame[:3], frame[3:11], frame[11:]])
    assert agrees(result.coefficients.estimate.tolist(), CERTIFIED[name]["estimates"])
