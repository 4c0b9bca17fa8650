"""Spellings of a level. The expected result is that of the same rows, spelt one way."""

import json
import random
import string

import pandas as pd
import pytest

from linreg_cli import fit


def widened(word):
    return chr(ord(word[0]) + 0xFEE0) + word[1:]


RESPELT = [str, str.upper, str, str.title, "{}.".format, str, widened]
MODEL = ["--y", "petal_width", "--format", "json"]


@pytest.fixture
def respelt(iris, write):
    frame = pd.read_csv(iris)
    frame["species"] = [RESPELT[(at + 1) % 7](each) for at, each in enumerate(frame.species)]
    return write(frame.to_csv(index=False), "respelt.csv")


def table(levels):
    rows = (f"{g},{at % 7},{at * at % 11}\n" for at, g in enumerate(levels * 6))
    return "g,x,y\n" + "".join(rows)


def fit_table(linreg, levels, *flags, code=0):
    terms = ["--y", "y", "--x", "x,cat(g)", "--format", "json"]
    return linreg("fit", "-", *terms, *flags, stdin=table(levels), code=code)


def figures(result):
    fits = result.get("groups", [result])
    found = (row for each in fits for row in each["coefficients"])
    return [(row["term"], row["estimate"], pytest.approx(row["std_error"])) for row in found]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    "flags",
    [
        ["--x", "petal_length*species", "--cv", "5"],
        ["--x", "cat(species,base=VIRGINICA)"],
        ["--x", "petal_length", "--by", "species", "--jobs", "2"],
        ["--x", "petal_length", "--cluster", "species"],
    ],
)
def test_respelt_iris_gives_the_result_of_iris(linreg, iris, respelt, flags):
    found, clean = (linreg("fit", path, *MODEL, *flags).json for path in (respelt, iris))
    assert figures(found) == figures(clean)
    assert any("as 'setosa'" in note for note in found["notes"])


def test_a_frame_is_read_as_a_file_is(iris, respelt):
    found, clean = (fit(pd.read_csv(path), "petal_width", "species") for path in (respelt, iris))
    pd.testing.assert_frame_equal(found.coefficients, clean.coefficients)


def test_the_commonest_spelling_is_counted_over_all_files(linreg, write):
    paths = write(table(["Elm", "Oak"]), "a.csv"), write(table(["Elm", "oak", "oak"]), "b.csv")
    assert "g[oak]" in linreg("fit", *paths, "--y", "y", "--x", "g", "--format", "json").estimates


@pytest.mark.parametrize(
    "alike",
    [
        ["No", "no", "NO"],
        ["New York", "New  York", "new\u00a0york"],
        ["M", "M.", "Ｍ"],
        ["Type A", "type a"],
        ["McDonald", "MCDONALD"],
        ["Straße", "STRASSE"],
        ["2007", "2007.0"],
    ],
)
def test_one_level(linreg, alike):
    assert list(fit_table(linreg, ["0", *alike]).estimates)[2:] == [f"g[{alike[0]}]"]


@pytest.mark.parametrize(
    "alike",
    [
        ["AA", "Aa", "aa"],
        ["m", "M"],
        ["mW", "MW"],
        ["US", "us"],
        ["AABB", "aabb"],
        ["type AA", "type Aa"],
        ["Maße", "Masse"],
        ["3.1", "3.10"],
        ["1E5", "10E4"],
    ],
)
def test_doubt_is_asked_about_and_both_answers_work(linreg, alike):
    levels = ["0", *alike]
    refusal = fit_table(linreg, levels, code=3).err
    assert "--keep-levels" in refusal and "--merge-levels" in refusal
    assert len(fit_table(linreg, levels, "--keep-levels").estimates) == 2 + len(alike)
    assert len(fit_table(linreg, levels, "--merge-levels").estimates) == 3


@pytest.mark.parametrize("levels", [["aB3x", "Ab3x"], ["10²", "102", "k"]])
def test_different_levels(linreg, levels):
    assert len(fit_table(linreg, levels).estimates) == 1 + len(levels)


def test_random_ids_that_look_like_words_stay_apart(linreg):
    draw = random.Random(1)
    ids = ["".join(draw.choices(string.ascii_letters, k=4)) for _ in range(200)] + ["Male", "male"]
    flags = ["--y", "y", "--x", "x", "--cluster", "g", "--format", "json"]
    assert linreg("fit", "-", *flags, stdin=table(ids)).json["method"]["clusters"] == len(set(ids))


def test_columns_counts_levels(linreg, respelt):
    species = linreg("columns", respelt, "--format", "json").json["columns"][-1]
    assert species["commonest"] == {"setosa": 50, "versicolor": 50, "virginica": 50}


@pytest.mark.parametrize("flags", [["--x", "species"], ["--x", "sepal_width", "--by", "species"]])
def test_a_model_reads_other_spellings(linreg, iris, respelt, tmp_path, write, flags):
    model = tmp_path / "model.json"
    linreg("fit", iris, *MODEL, *flags, "--save", model)
    found, clean = (linreg("score", model, p, "--format", "json").json for p in (respelt, iris))
    assert found["metrics"] == clean["metrics"]
    linreg("check", write(iris.read_text().replace("setosa", "SETOSA")), "--baseline", model)
    assert "unseen_level" not in linreg("predict", model, respelt).out


def test_a_model_without_a_rule_takes_spellings_as_they_are(linreg, tmp_path):
    model = tmp_path / "model.json"
    fit_table(linreg, ["Elm", "Oak"], "--save", model)
    saved = json.loads(model.read_text())
    saved["conventions"]["match_levels"] = False  # as a model of format 1 has it
    model.write_text(json.dumps(saved))
    assert "unseen_level" in linreg("predict", model, "-", stdin="g,x\nelm,1\n").out


def test_a_model_keeps_versions_apart(linreg, tmp_path):
    model = tmp_path / "model.json"
    effects = fit_table(linreg, ["3.1", "3.10"], "--keep-levels", "--save", model).estimates
    lines = linreg("predict", model, "-", stdin="g,x\n3.1,0\n3.10,0\n").out.splitlines()
    first, second = (float(line.split(",")[2]) for line in lines[1:])
    assert second - first == pytest.approx(effects["g[3.10]"])
