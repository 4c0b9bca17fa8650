import numpy as np
import pandas as pd
import pytest

from linreg_cli import fit

X = np.linspace(1, 10, 300)
NOISE = np.random.default_rng(0).normal(size=300)
BENT = pd.DataFrame({"x": X, "y": X**2 + NOISE}).sample(frac=1, random_state=0)
WANDERING = pd.DataFrame({"x": X, "y": X + np.convolve(NOISE, [1, 0.7, 0.4], "same")})


def test_autocorrelation_bears_only_on_intervals(linreg, tmp_path):
    fit(WANDERING, y="y").save(model := tmp_path / "model.json")
    assert "Warning" not in linreg("predict", model, "--at", "x=3").err
    said = linreg("predict", model, "--at", "x=3", "--interval", "mean").err
    assert said.count("Warning: The model has the finding autocorrelated: ") == 1


def test_score_summarises_the_groups(linreg, write, tmp_path):
    frame = pd.concat([BENT.assign(g="a"), BENT.assign(g="b"), WANDERING.assign(g="c")])
    fit(frame, y="y", by="g").save(model := tmp_path / "model.json")
    done = linreg("score", model, write(frame.to_csv(index=False)), "--format", "json")
    (warning,) = done.json["warnings"]
    assert "curvature in 2 of 3 groups ('a' and 'b'): " in warning
    assert warning in done.err


@pytest.mark.parametrize("method", ["predict", "score"])
def test_python_warns_at_the_call(method):
    with pytest.warns(UserWarning, match="curvature") as caught:
        getattr(fit(BENT, y="y"), method)(BENT)
    assert [each.filename for each in caught] == [__file__]
