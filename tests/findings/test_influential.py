import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from linreg_cli import fit


def sound(rows=200, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": np.sort(random.uniform(1, 10, rows)), "z": random.normal(size=rows)})
    return frame.assign(y=frame.x + frame.z + random.normal(size=rows)).round(4)


def with_wild(*rows):
    frame = sound()
    frame.loc[list(rows), "y"] += 40
    return frame


def named(frame):
    return frame.assign(name=[f"site {at}" for at in frame.index])


def said(data, **options):
    findings = fit(data, y="y", **{"x": ["x", "z"], **options}).findings
    return next((each.message for each in findings if each.code == "influential"), "")


def share_flagged(noise, spoil=lambda frame, row: frame, rows=200, fits=100):
    """Skewed predictors, and a level with one row. Each group is a fit."""
    random, size = np.random.default_rng(1), rows * fits
    group, row = np.divmod(np.arange(size), rows)
    x, z = random.lognormal(size=(2, size))
    level = np.where(row == 7, "rare", np.where(row % 2, "a", "b"))
    frame = pd.DataFrame({"x": x, "z": z, "level": level, "y": x + z + noise(random, x)})
    groups = fit(spoil(frame, row).assign(g=group), y="y", x=["x", "z", "level"], by="g").groups
    return np.mean([any(f.code == "influential" for f in g.findings) for g in groups.values()])


@pytest.mark.parametrize(
    "noise",
    [
        lambda random, x: random.standard_t(4, len(x)),
        lambda random, x: random.exponential(size=len(x)),
        lambda random, x: x * random.normal(size=len(x)),
    ],
)
def test_sound_but_awkward_data_is_seldom_flagged(noise):
    assert share_flagged(noise, rows=60, fits=300) <= 0.03


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame, row: frame.assign(y=frame.y + 16 * (row == 5)),
        lambda frame, row: frame.assign(y=frame.y + 16 * (row < 4)),
        lambda frame, row: frame.assign(x=frame.x.mask(row == 5, frame.x * 100)),
    ],
)
def test_planted_rows_are_caught(spoil):
    assert share_flagged(lambda random, x: random.normal(size=len(x)), spoil) >= 0.95


def test_the_ends_of_a_good_calibration_are_sound():
    x = np.array([1, 2, 5, 10, 20, 50, 100])
    assert not said(pd.DataFrame({"x": x, "y": 2 * x + [0.1, -0.2, 0, 0.3, -0.1, 0.4, -1]}), x="x")


def test_a_level_with_one_row_is_sound():
    frame = sound().assign(level=["rare", *"ab" * 99, "a"], dummy=[0] * 199 + [1])
    assert not said(frame, x=["x", "z", "level", "dummy"])


def test_a_wild_row_in_a_rare_level_is_named_alone():
    frame = with_wild(1).assign(level=["rare"] * 4 + [*"ab" * 98])
    assert said(frame, x=["x", "z", "level"]).startswith("Row 1 lies")


def test_a_rare_outcome_is_no_outlier():
    assert not said(sound().assign(y=lambda f: (f.index % 40 == 0).astype(int)))


def test_it_gives_the_line_and_the_fit_without_it(write, small_blocks):
    frame = named(sound())
    frame.loc[150, "x"] = 999999999.9
    without = smf.ols("y ~ x + z", frame.drop(150)).fit().params
    message = said(write(frame.to_csv(index=False)))
    assert message.startswith("Line 152 ('site 150') ")
    assert f"x is {without['x']:.4g} " in message


@pytest.mark.parametrize("column", ["x", "y"])
def test_several_typos_do_not_mask_each_other(write, column):
    frame, typos = sound(), [100, 120, 140, 160, 180, 190]
    frame.loc[typos, column] *= 10
    message = said(write(frame.to_csv(index=False)))
    assert message.startswith("Lines 102, 122, 142, 162, 182 and 192 lie")
    assert f"x is {smf.ols('y ~ x + z', frame.drop(typos)).fit().params['x']:.4g} " in message


def test_the_advice_leaves_out_a_piped_row_of_two_lines(linreg):
    frame = named(with_wild(50))
    frame.loc[50, "name"] = "two\nlines\x1b[2J"
    command = ["fit", "-", "--y", "y", "--x", "x,z", "--format", "json"]
    text = frame.to_csv(index=False)
    message = linreg(*command, "--drop-lines", "3", stdin=text).json["findings"][0]["message"]
    assert message.startswith(r"Line 52 ('two\nlines\x1b[2J') ")
    after = linreg(*command, *re.search(r"--drop-lines \S+", message)[0].split(), stdin=text)
    expected = smf.ols("y ~ x + z", frame.drop([1, 50])).fit().params["x"]
    assert after.estimates["x"] == pytest.approx(expected)
    assert after.json["findings"] == []


def test_several_files_are_named_and_get_no_drop_lines(write):
    frames = {"a.csv": sound(seed=1), "b.csv": with_wild(5)}
    message = said([write(named(each).to_csv(index=False), name) for name, each in frames.items()])
    assert "b.csv, line 7 ('site 5') lies" in message
    assert "--drop-lines" not in message


def test_a_frame_is_labelled_by_a_column_or_its_index():
    frame = with_wild(5)
    assert said(frame.assign(kind=[*"ab" * 100])).startswith("Row 5 lies")
    assert said(named(frame)).startswith("Row 5 ('site 5') lies")
    assert said(named(frame).set_index("name")).startswith("Row 5 ('site 5') lies")
    assert said(frame[2:]).startswith("Row 3 ('5') lies")
