"""Faults that leave the fitted line as it was."""

import numpy as np
import pandas as pd
import pytest

from linreg_cli import fit


def sample(seed, rows=300):
    """`idle` and `spare` have no effect, so the line cannot vouch for them."""
    random = np.random.default_rng(seed)
    x, idle, spare = random.uniform([0, 10, 100], [10, 50, 140], (rows, 3)).T
    y = 100 + x + random.normal(0, 3, rows)
    return pd.DataFrame({"x": x, "idle": idle, "spare": spare, "y": y})


@pytest.fixture
def faults(linreg, tmp_path):
    def run(new, *arguments, old=None, **model):
        fit(sample(0) if old is None else old, y="y", **model).save(path := tmp_path / "m.json")
        command = "check", "-", "--baseline", path, "--format", "json", *arguments
        done = linreg(*command, stdin=new.to_csv(index=False), code=None)
        failed = {each["check"] for each in done.json["checks"] if each["status"] == "fail"}
        assert done.code == bool(failed)
        return failed

    return run


NEW = sample(1)
FIFTH = NEW.index % 5 == 0
TWINS = "chance that two rows are the same"
BROKEN = {
    "swapped": (NEW.assign(idle=NEW.spare, spare=NEW.idle), "share of spare out of range"),
    "negated": (NEW.assign(idle=-NEW.idle), "share of idle out of range"),
    "some in other units": (
        NEW.assign(idle=NEW.idle.mask(FIFTH, NEW.idle / 100)),
        "share of idle out of range",
    ),
    "squeezed": (NEW.assign(idle=30 + NEW.idle / 10), "spread of idle"),
    "filled": (NEW.assign(idle=NEW.idle.mask(FIFTH, 30)), "lead of the commonest idle"),
    "loaded twice": (pd.concat([NEW, NEW]), TWINS),
    "few rows, many times": (NEW[:25].sample(300, replace=True, random_state=0), TWINS),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_changed_column_fails(faults, fault):
    frame, check = BROKEN[fault]
    assert check in faults(frame)


def test_it_can_be_allowed(faults):
    assert not faults(BROKEN["filled"][0], "--allow", "values")


def test_targets_filled_from_the_line_fail(faults):
    assert faults(NEW.assign(y=100 + NEW.x)) == {"scatter about the line"}


SOUND = {
    "a resample": sample(0).sample(900, replace=True, random_state=0),
    "a clock that runs on": NEW.assign(idle=NEW.idle + 45),
    "a sure predictor that moves along the line": NEW.assign(x=NEW.x - 9, y=NEW.y - 9),
    "the head of a sorted file": NEW.sort_values("idle")[:60],
}


@pytest.mark.parametrize("change", SOUND)
def test_a_sound_change_passes(faults, change):
    assert not faults(SOUND[change])


@pytest.mark.parametrize("rows", [1, 3, 7])
def test_a_group_that_is_small_by_chance_passes(faults, rows):
    old = sample(0).assign(g=np.where(np.arange(300) < 20, "small", "large"))
    new = NEW[:60].assign(g=np.where(np.arange(60) < rows, "small", "large"))
    assert not faults(new, old=old, x="x", by="g")


def test_a_group_that_has_shrunk_fails(faults):
    old = sample(0).assign(g=np.where(np.arange(300) < 50, "small", "large"))
    new = NEW.assign(g=np.where(NEW.index < 8, "small", "large"))
    assert faults(new, old=old, x="x", by="g") == {"enough rows"}
