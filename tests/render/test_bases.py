import pandas as pd
import pytest

from linreg_cli import fit, load

NOTE = "Base level: species[setosa]."


@pytest.mark.parametrize("form", ["table", "markdown", "csv"])
def test_the_base_is_named_beside_the_coefficients(linreg, iris, form):
    done = linreg("fit", iris, "--y", "petal_width", "--x", "species", "--format", form)
    assert NOTE in (done.err if form == "csv" else done.out.replace("\\", ""))


def test_the_report_and_the_plot_name_it(linreg, iris, tmp_path):
    report, plot = tmp_path / "report.html", tmp_path / "plot.svg"
    terms = ["--y", "petal_width", "--x", "species,sepal_length"]
    linreg("fit", iris, *terms, "--report", report, "--plot-file", plot, "--panels", "coefficients")
    assert NOTE in report.read_text()
    assert "species[setosa]" in plot.read_text()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"x": "species"}, {"species": "setosa"}),
        ({"x": "cat(species,base=virginica)"}, {"species": "virginica"}),
        ({"x": "species", "no_intercept": True}, {}),
        ({"x": "sepal_length:species"}, {}),
    ],
)
def test_only_a_level_that_is_left_out_is_a_base(iris, options, expected):
    assert fit(iris, y="petal_width", **options).bases == expected


def test_groups_may_differ_in_their_base():
    frame = pd.DataFrame({"g": [*"ppppqqqqrrrr"], "k": [*"aabbbbcccccc"], "y": range(12)})
    result = fit(frame, y="y", x="k", by="g")
    assert [each.bases for each in result.groups.values()] == [{"k": "a"}, {"k": "b"}, {}]
    assert "Base levels: k[a] in p; k[b] in q." in repr(result)


def test_a_model_of_format_1_has_its_bases(data):
    assert load(data / "model-format-1.json").bases == {"species": "setosa"}
