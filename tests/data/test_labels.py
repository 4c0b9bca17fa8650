"""Labels kept as bytes get the numbers and counts that a plain dict gives."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from linreg_cli import fit
from linreg_cli.data import labels
from linreg_cli.data.labels import ByteLabels, LabelCounts, Numbering
from linreg_cli.inference import clusters


def blocks(prefix):
    random = np.random.default_rng(0)
    for _ in range(12):
        texts = [f"{prefix}{n}" for n in random.choice(3000, 700, replace=False)]
        yield texts, ByteLabels(np.array(texts, f"S{(len(prefix) + 12) // 8 * 8}"))


@pytest.mark.parametrize("mixer", [labels.MIXER, np.uint64(0)])  # with 0, long labels collide
@pytest.mark.parametrize("prefix", ["", "firm ", "a rather long name, number "])
def test_numbers_follow_the_order_of_appearance(prefix, mixer, monkeypatch):
    monkeypatch.setattr(labels, "MIXER", mixer)
    numbering, expected = Numbering(["é", "x" * 99]), {"é": 0, "x" * 99: 1}
    for texts, cells in blocks(prefix):
        assert numbering.find(cells).tolist() == [expected.get(each, -1) for each in texts]
        numbers = [expected.setdefault(each, len(expected)) for each in texts]
        assert numbering.add(cells).tolist() == numbers


def test_counts():
    total, expected = LabelCounts(["7"], np.array([5])), Counter({"7": 5})
    for texts, cells in blocks(""):
        total.add(LabelCounts(cells, np.arange(len(texts))))
        expected.update({text: count for count, text in enumerate(texts)})
    assert total.by_label() == dict(expected)


@pytest.mark.parametrize("prefix", ["", "firm number "])
def test_many_clusters_with_gaps_over_several_files(prefix, write, monkeypatch):
    monkeypatch.setattr(clusters, "LEAST_WAITING", 500)
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(6000, 2)), columns=["x", "y"])
    ids = random.integers(900, size=len(frame))
    frame["id"] = [f"{prefix}{n}" if n else None for n in ids]
    files = [write(frame[at::3].to_csv(index=False), f"{at}.csv") for at in range(3)]
    theirs = smf.ols("y ~ x", frame[ids > 0]).fit("pinv", "cluster", {"groups": ids[ids > 0]})
    ours = fit(files, y="y", x="x", cluster="id")
    assert ours.coefficients.std_error.tolist() == pytest.approx(theirs.bse.tolist(), rel=1e-11)


def test_two_ways_of_many_clusters_over_many_blocks(write, small_blocks, monkeypatch):
    monkeypatch.setattr(clusters, "MOST_PARTS", 3)
    random = np.random.default_rng(2)
    frame = pd.DataFrame(random.normal(size=(1500, 2)), columns=["x", "y"])
    frame[["firm", "day"]] = random.integers(300, size=(len(frame), 2))
    groups = {"groups": frame[["firm", "day"]].to_numpy()}
    theirs = smf.ols("y ~ x", frame).fit("pinv", "cluster", groups)
    ours = fit(write(frame.to_csv(index=False)), y="y", x="x", cluster="firm,day")
    assert ours.coefficients.std_error.tolist() == pytest.approx(theirs.bse.tolist(), rel=1e-11)
