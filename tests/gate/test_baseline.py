import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from linreg_cli import fit


def sample(seed, rows=300, slope=2, offset=0, levels="abc"):
    random = np.random.default_rng(seed)
    x, g = random.normal(1000, 1, rows), random.choice(list(levels), rows)
    y = 50 + offset + slope * (x - 1000) + 10 * (g != "a") + random.normal(size=rows)
    return pd.DataFrame({"x": x, "g": g, "y": y})


@pytest.fixture
def against_baseline(linreg, tmp_path):
    def run(new, *arguments, code=0, **options):
        fit(sample(0), y="y", **(options or {"x": "x,g"})).save(model := tmp_path / "model.json")
        command = "check", "-", "--baseline", model, "--format", "json", *arguments
        return linreg(*command, stdin=new.to_csv(index=False), code=code)

    return run


def failed(run):
    return [each["check"] for each in run.json["checks"] if each["status"] == "fail"]


def kinds(run):
    return {each["kind"] for each in run.json["checks"] if each["status"] != "pass"}


def with_cell(frame, column, value):
    return frame.assign(**{column: frame[column].mask(frame.index == 7, value)})


def test_drift_needs_both_size_and_certainty(against_baseline):
    assert "drift of x <= 10%" in failed(against_baseline(sample(1, slope=3), code=1))
    assert not kinds(against_baseline(sample(1, slope=3), "--max-drift", "80%"))
    assert not kinds(against_baseline(sample(1, rows=20, slope=2.3), "--max-drift", "1%"))


def test_a_slopes_limit_is_what_moves_predictions_by_the_share(against_baseline):
    """The slopes are numpy's least squares."""
    old, new = sample(0), sample(1, slope=3)
    run = against_baseline(new, "--max-drift", "50%")
    [slope] = [each for each in run.json["checks"] if each["check"] == "drift of x <= 50%"]
    was, now = (
        np.linalg.lstsq(np.c_[f.x - 1000, pd.get_dummies(f.g, dtype=float)], f.y)[0][0]
        for f in (old, new)
    )
    limit = 0.5 * old.y.std(ddof=0) / np.sqrt(((new.x - old.x.mean()) ** 2).mean())
    figures = [slope[key] for key in ("old", "new", "change", "limit")]
    assert figures == pytest.approx([was, now, now - was, limit])


NEW = sample(1)
BROKEN = {
    "drift": sample(1, offset=3),
    "scatter": NEW.assign(y=NEW.y + np.where(NEW.index % 2, 3, -3)),
    "wild": with_cell(NEW, "y", NEW.y[7] + 40),
    "dropped": NEW.assign(y=NEW.y.mask(NEW.index % 4 == 0)),
    "levels": sample(1, levels="bc"),
    "few-rows": NEW[:9],
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_failure_names_the_option_that_allows_it(against_baseline, kind):
    run = against_baseline(BROKEN[kind], code=1)
    assert kinds(run) == {kind}
    message = next(each["message"] for each in run.json["checks"] if each["status"] == "fail")
    allowed = against_baseline(BROKEN[kind], *message.split()[-2:])
    assert kinds(allowed) == {kind}


def test_allow_is_a_config_key_and_takes_only_kinds(linreg, write, tmp_path):
    fit(sample(0), y="y").save(tmp_path / "m.json")
    write(BROKEN["dropped"].to_csv(index=False), "d.csv")
    table = '[checks.a]\ndata = "d.csv"\nbaseline = "m.json"\nallow = '
    run = linreg("check", "--config", write(table + '"dropped"', "c.toml"))
    assert "300 read, 225 used, 75 dropped" in run.out
    assert "few-rows" in linreg("check", "--config", write(table + '"all"', "c.toml"), code=2).err


@pytest.mark.parametrize("model", [{"x": "x,g"}, {"x": "x*g"}, {"x": "x", "by": "g"}])
def test_only_common_levels_and_groups_count(against_baseline, model):
    assert not kinds(against_baseline(with_cell(NEW, "g", "0"), **model))
    run = against_baseline(sample(1, levels="abd"), code=1, **model)
    assert kinds(run) == {"groups" if "by" in model else "levels"}
    assert "Gone: 'c'" in run.out
    assert "New: 'd'" in run.out


def test_a_wild_value_cannot_hide_in_a_new_group(against_baseline):
    new = with_cell(with_cell(NEW, "g", "new"), "y", 99999)
    assert failed(against_baseline(new, code=1, x="x", by="g")) == ["highest y"]


def test_a_stuck_predictor_fails_but_a_rare_flag_may_be_absent(linreg, tmp_path):
    old = with_cell(sample(0).assign(flag=0), "flag", 1)
    sound, stuck = NEW.assign(flag=0), NEW.assign(flag=0, x=1000)
    assert [drifts(linreg, tmp_path / "m", old, each, y="y") for each in (sound, stuck)] == [0, 1]


def test_collinear_terms_that_move_together_are_drift(linreg, tmp_path):
    old, new = (
        each.assign(twin=each.x + np.random.default_rng(9).normal(0, 0.01, 300))
        for each in (sample(0), sample(1, slope=4))
    )
    assert drifts(linreg, tmp_path / "m", old, new, y="y", x="x,twin,g") == 1


def test_format_1_is_checked_for_all_that_it_can_be(linreg, tmp_path):
    """A file with no yardsticks is what format 1 becomes when it is opened."""
    fit(sample(0), y="y", x="x,g").save(path := tmp_path / "m.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"yardsticks": None}))
    command = "check", "-", "--baseline", path, "--format", "json"
    assert "format 1" in linreg(*command, stdin=NEW.to_csv(index=False)).json["notes"][0]
    for kind, frame in (BROKEN | {"wild": with_cell(NEW, "y", -999)}).items():
        assert kind in kinds(linreg(*command, stdin=frame.to_csv(index=False), code=1))


@pytest.mark.parametrize("named", [False, True])
def test_the_files_of_a_check_that_cannot_run_say_so(linreg, write, tmp_path, named):
    data, junit, report = write("x,y\n", "d.csv"), tmp_path / "j.xml", tmp_path / "r.html"
    config = write('[checks.a]\ndata = "d.csv"\ny = "y"\nassert = "r2 > 0"', "c.toml")
    check = ["--config", config] if named else [data, "--y", "y", "--assert", "r2 > 0"]
    linreg("check", *check, "--junit", junit, "--report", report, code=3)
    assert len(ElementTree.parse(junit).findall(".//failure")) == 1
    assert "<h1>Checks failed</h1>" in report.read_text()


def test_an_offset_is_drift_however_far_the_intercept(against_baseline):
    assert "mean" in failed(against_baseline(sample(1, offset=9), code=1))[0]


def test_a_baseline_keeps_its_own_terms(against_baseline):
    assert "--x" in against_baseline(sample(1), "--x", "log(x)", code=2).err


def drifts(linreg, path, old, new, *arguments, **model):
    fit(old, **model).save(path)
    rows = new.to_csv(index=False)
    return linreg("check", "-", "--baseline", path, *arguments, stdin=rows, code=None).code


def test_a_new_slope_is_drift_in_a_polynomial_of_years(linreg, tmp_path):
    old, new = (sample(seed).assign(y=lambda f: f.y + (f.x - 1000) ** 2) for seed in (0, 1))
    tilted = new.assign(y=new.y + 3 * (new.x - 1000))
    model = {"y": "y", "x": "poly(x,2),g"}
    assert [drifts(linreg, tmp_path / "m", old, each, **model) for each in (new, tilted)] == [0, 1]


def test_a_log_target_drifts_in_its_own_units(linreg, tmp_path):
    old, new = (sample(seed).assign(y=lambda f: f.y * 1e6) for seed in (0, 1))
    assert drifts(linreg, tmp_path / "m", old, new.assign(y=new.y * 1.5), y="log(y)", x="x") == 1


def test_unequal_variance_is_not_taken_for_drift(linreg, tmp_path):
    def fan(seed):
        random = np.random.default_rng(seed)
        x = random.lognormal(size=300)
        return pd.DataFrame({"x": x, "y": x + x * random.normal(size=300)})

    codes = [drifts(linreg, tmp_path / "m", fan(at), fan(100 + at), y="y") for at in range(40)]
    assert codes.count(0) >= 38


@pytest.mark.parametrize(("saved", "code"), [("0.1", 2), ("0", 0)])
def test_a_penalty_of_zero_is_held_to_the_baselines(linreg, iris, tmp_path, saved, code):
    model = tmp_path / "model.json"
    linreg("fit", iris, "--y", "petal_width", "--ridge", saved, "--save", model)
    linreg("check", iris, "--baseline", model, "--ridge", 0, code=code)


def test_a_category_that_absorbed_effects_determine_is_no_new_level(against_baseline):
    assert failed(against_baseline(sample(0), x="x,g", absorb="g")) == []


def test_a_baseline_without_residuals_says_so(linreg, write, tmp_path):
    path, model = write("x,y\n1,2\n2,5\n"), tmp_path / "model.json"
    linreg("fit", path, "--y", "y", "--save", model)
    more = "x,y\n" + "".join(f"{n % 3},{n % 5}\n" for n in range(30))
    run = linreg("check", "-", "--baseline", model, "--format", "json", stdin=more, code=1)
    messages = {each["check"]: each["message"] for each in run.json["checks"]}
    assert "no residuals to judge by" in messages["largest residual"]


def test_a_target_of_zeros_passes_its_own_baseline(linreg, write, tmp_path):
    path, model = write(sample(0).assign(y=0).to_csv(index=False)), tmp_path / "model.json"
    linreg("fit", path, "--y", "y", "--save", model)
    assert failed(linreg("check", path, "--baseline", model, "--format", "json")) == []


def test_a_failure_says_if_the_baseline_never_saw_some_rows(linreg, write, tmp_path):
    frame, model = sample(0), tmp_path / "model.json"
    fitted = fit(frame, "y", "x,g", holdout=0.2, residuals=True).residuals.index
    frame.loc[frame.index.difference(fitted)[0], "y"] = 99999
    path = write(frame.to_csv(index=False))
    fit(path, "y", "x,g", holdout=0.2).save(model)
    run = linreg("check", path, "--baseline", model, "--format", "json", code=1)
    assert "never saw the 60 rows that --holdout kept aside" in run.json["notes"][0]
    fit(path, "y", "x,g").save(model)
    linreg("check", path, "--baseline", model)
