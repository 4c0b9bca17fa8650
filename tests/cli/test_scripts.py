"""What scripts and CI rely on: bare values, configs, Markdown, and plain words for bad input."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt
from sklearn.metrics import r2_score

from linreg_cli import fit
from linreg_cli.render.document import PageColumn, PageTable, Paragraph
from linreg_cli.render.markdown import as_markdown

FIT = ["-y", "petal_width", "-x", "sepal_length"]
RULE = 'y = "petal_width"\nx = "sepal_length"\n'
TWO_CHECKS = f"""
[checks.loose]\ndata = "none.csv"\n{RULE}assert = "rows == 150"
[checks.tight]\n{RULE}assert = "r2 > 0.99"
"""


@pytest.fixture
def model(linreg, iris, tmp_path):
    linreg("fit", iris, *FIT, "--save", tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.filterwarnings("ignore:The model has the finding")
def test_score_gets_bare_values(linreg, iris, model, write):
    some = pd.read_csv(iris).head(70)
    expected = r2_score(
        some.petal_width, fit(iris, "petal_width", "sepal_length").predict(some).prediction
    )
    path = write(some.to_csv(index=False))
    r2, rows = linreg("score", model, path, "--get", "100*r2", "--get", "rows").out.split()
    assert (float(r2), rows) == (pytest.approx(100 * expected), "70")
    assert "linreg show" in linreg("score", model, path, "--get", "coef(x)", code=2).err
    linreg("score", model, path, "--get", "r2", "--format", "json", code=2)


def test_choices_may_be_in_any_case(linreg, iris, write):
    typed = linreg("fit", iris, *FIT, "--se", "HC1", "--se", "hc1", "--format", "JSON").json
    assert typed["method"]["se"] == "hc1"
    assert fit(iris, "petal_width", "sepal_length", se="Hc1").to_dict() == typed
    config = write(f"[checks.a]\ndata = '{iris}'\n{RULE}se = 'HC3'\ndeny = 'Aliased'", "c.toml")
    linreg("check", "--config", config)


def test_named_checks_run_on_other_data(linreg, iris, write):
    check = ["check", "--config", write(TWO_CHECKS, "c.toml")]
    linreg(*check, iris, "--only", "loose")
    linreg(*check, "-", "--only", "loose", stdin=iris.read_bytes())
    linreg(*check, iris, "--only", "loose", "--only", "tight", code=1)
    assert "none.csv" in linreg(*check, "--only", "loose", code=3).err
    assert "tight" in linreg(*check, iris, "--only", "tihgt", code=2).err
    assert "--only" in linreg(*check, iris, code=2).err
    assert "once" in linreg(*check, "-", "--only", "loose", "--only", "tight", code=2).err


def test_only_needs_a_config(linreg, iris, write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert "--config" in linreg("check", iris, "--only", "loose", code=2).err
    write(TWO_CHECKS.replace("[checks", "[tool.linreg.checks"), "pyproject.toml")
    linreg("check", iris, "--only", "loose")


@pytest.mark.parametrize(
    ("data", "rows"),
    [('"*.csv"', 300), ('"**/*.csv"', 450), ('["*.csv", "a.csv", "a*"]', 300), ('"b[1].csv"', 150)],
)
def test_a_configs_data_takes_wildcards(linreg, iris, tmp_path, data, rows):
    (folder := tmp_path / "odd [name]" / "deep").mkdir(parents=True)
    for name in ("../a.csv", "../b[1].csv", "c.csv"):
        shutil.copy(iris, folder / name)
    config = folder.parent / "c.toml"
    config.write_text(f'[checks.a]\ndata = {data}\n{RULE}assert = "rows == {rows}"')
    linreg("check", "--config", config)


def test_a_wildcard_that_matches_nothing_fails(linreg, write):
    config = write(f'[checks.a]\ndata = "*.tsv"\n{RULE}assert = "r2 > 0"', "c.toml")
    assert "*.tsv" in linreg("check", "--config", config, code=3).err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('anova = "yes"', "anova must be true or false"),
        ("seed = 1.5", "seed must be a whole number"),
        ("level = true", "level must be a number, without quotes, not true"),
        ("weights = 3", "weights must be text in quotes"),
        ('se = ["hc1"]', "se takes one value"),
        ('se = "hc2"', "classic or hc1"),
    ],
)
def test_a_wrong_setting_is_put_in_plain_words(linreg, write, line, words):
    config = write(f'[checks.a]\ndata = "a.csv"\n{line}', "c.toml")
    assert words in linreg("check", "--config", config, code=2).err


@pytest.mark.parametrize("line", ["ridge = 0.1", "lr = [0.001, 0.02]\nepochs = 99999", "cv = 5"])
def test_a_setting_may_be_a_bare_number(linreg, iris, write, line):
    config = write(f"[checks.a]\ndata = '{iris}'\n{RULE}assert = 'r2 > 0.5'\n{line}", "c.toml")
    linreg("check", "--config", config)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda saved: saved["fit"].update(target=[]), "(fit.target has a value that it cannot"),
        (lambda saved: saved["arrays"].pop("df"), "(the key arrays.df is missing)"),
        (lambda saved: saved["modelling"].update(level=2), "between 0 and 1"),
        (lambda saved: saved["arrays"].update(low=[[1], [1, 2]]), "wrong kind or shape"),
    ],
)
def test_a_damaged_model_is_put_in_plain_words(linreg, model, damage, words):
    damage(saved := json.loads(model.read_text()))
    model.write_text(json.dumps(saved))
    assert words in linreg("show", model, code=3).err


@pytest.mark.parametrize(
    "text",
    [
        "@ann",
        "a[@org/b]",
        "#12",
        "o/r#1",
        "GH-7",
        "http://a.b/<i>",
        "www.a.b",
        "`@a`|@b\\",
        "*a@b.c*",
    ],
)
def test_markdown_keeps_what_github_links_in_code_spans(text):
    page = [Paragraph(text, "fail"), PageTable("", [PageColumn(text, [text])])]
    parsed = MarkdownIt().enable("table").parse(as_markdown(page))
    places = [each.children for each in parsed if each.type == "inline"]
    assert ["".join(each.content for each in place) for place in places] == [text] * 3
    outside = [each.content for place in places for each in place if each.type != "code_inline"]
    assert not re.search(r"\w|@|#", "".join(outside))


def test_the_github_recipe_is_a_whole_workflow():
    page = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8")
    recipe = re.search(r"```yaml\n(# \.github.*?)```", page, re.DOTALL)[1]
    workflow = yaml.load(recipe, yaml.BaseLoader)  # which does not read `on` as true
    assert workflow["on"] == ["push", "pull_request"]
    (job,) = workflow["jobs"].values()
    assert job["runs-on"] and all(len({"uses", "run"} & {*step}) == 1 for step in job["steps"])
