import base64
import html
import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from linreg_cli import UsageError, fit
from linreg_cli.options.commands import ALLOWABLE
from linreg_cli.render.explanation.verdicts import CHANGES

IRIS = ("--y", "petal_width", "--x", "sepal_length")
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
BROWSER = next(filter(None, map(shutil.which, BROWSERS)), None)
BROWSER_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
# The report allows no script, so a page around it does the measuring.
MEASURER = """<!DOCTYPE html><meta charset="utf-8">
<iframe width="360" srcdoc="REPORT"></iframe><iframe width="1200" srcdoc="REPORT"></iframe>
<script>
onload = () => document.body.textContent = JSON.stringify([frames[0], frames[1]].map(frame => {
  const page = frame.document, images = [...page.images];
  return {
    heading: page.querySelector("h1").textContent,
    scripts: page.scripts.length,
    fetched: frame.performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    cut: [...page.querySelectorAll(".table, td")].filter(
      box => box.scrollWidth > box.clientWidth + 1).length,
    broken: [...page.querySelectorAll("span")].filter(
      span => span.getClientRects().length > 1).length,
    drawn: images.filter(image => image.naturalWidth > 0 && image.width > 280).length,
    columns: new Set(images.map(image => image.offsetLeft)).size,
  };
}));
</script>"""


@pytest.fixture
def report(linreg, tmp_path):
    def report(*arguments, code=0):
        linreg(*arguments, "--report", tmp_path / "r.html", code=code)
        return (tmp_path / "r.html").read_text("utf-8")

    return report


@pytest.fixture
def hostile(write):
    rows = "".join(f"{at},{at * at % 7},{'ab'[at % 2]}\x1b{'w' * 90}\n" for at in range(20))
    path = write(f"<script>x</script>,$y^$,kind\n{rows}")
    return "fit", path, "--y", "$y^$", "--x", "<script>x</script>", "--x", "kind"


def words(page):
    body = re.sub("</?span[^>]*>", "", page.partition("<body>")[2])
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def pictures(page):
    return [base64.b64decode(each).decode() for each in re.findall('base64,([^"]*)', page)]


def test_it_tells_the_whole_fit_and_its_command_makes_it_again(
    report, linreg, iris, write, tmp_path
):
    path = write(iris.read_text() + "5.0,3.0,1.0,,setosa\n", "my iris.csv")
    page = report("fit", path, *IRIS)
    for expected in (  # the figures are those of iris_line in references/from_r.json
        "petal_width = -3.20022 + 0.752918 × sepal_length",
        f"Data: {path}",
        "151 read, 150 used, 1 dropped (petal_width: 1)",
        "curvature: The residuals bend",
        "sepal_length 0.752918 0.04353",
        "Durbin-Watson",
    ):
        assert expected in words(page)
    titles = ["The fit", "Residuals", "Normal Q-Q", "Influence"]
    assert all(title in svg for title, svg in zip(titles, pictures(page), strict=True))
    assert all(each.startswith("data:") for each in re.findall('(?:src|href)="([^"]*)', page))
    assert "url(" not in page and "@import" not in page

    (tmp_path / "r.html").unlink()
    linreg(*shlex.split(words(page).partition("To reproduce it")[2].partition("Made by")[0])[1:])
    assert (tmp_path / "r.html").read_text("utf-8") == page


def test_the_answer_leads_and_the_descent_and_advice_go_last(report, linreg, iris):
    page = report("fit", iris, *IRIS, "--epochs", 50, "--panels", "loss,fit", "--title", "<b>Q3")
    text = words(page)
    told = linreg("fit", iris, *IRIS, "--explain").out.partition("petal_width = ")[0]
    assert " ".join(told.replace("\n- ", " ").split()) in text
    order = ["<b>Q3", "What goes", "Whether to", "Pictures", "Coefficients", "Descent:", "Try add"]
    assert sorted(order, key=text.index) == order and "<b>" not in page
    assert "The fit" in pictures(page)[0] and "MSE by epoch" in pictures(page)[1]
    assert '<span style="white-space: nowrap">-3.20022</span>' in page


def test_a_title_needs_a_report(linreg, iris):
    assert "Add --report" in linreg("fit", iris, *IRIS, "--title", "Q3", code=2).err


@pytest.mark.parametrize("name", ["x.pdf", "x.PNG", "x.svg", "x.gif"])
def test_a_report_does_not_take_a_pictures_name(linreg, iris, tmp_path, name):
    path = tmp_path / name
    assert "--plot-file" in linreg("fit", iris, *IRIS, "--report", path, code=2).err
    with pytest.raises(UsageError, match=r"end its name in \.html.*savefig"):
        fit(iris, "petal_width", "sepal_length").report(path)
    assert not path.exists()


def test_a_wide_table_goes_on_below_with_each_error_by_its_estimate(report, iris):
    page = report("fit", iris, "--y", "petal_width", "--by", "species", "--panels", "fit")
    heads = [re.findall("<th[^>]*>(.*?)</th>", each) for each in re.findall("<thead>(.*)", page)]
    assert len(heads) > 1 and max(map(len, heads)) <= 8
    assert all(each[0] == "species" and each[1] != "± SE" for each in heads)


def test_names_stay_text(report, hostile):
    page = report(*hostile, "--panels", "fit")
    assert "<script" not in page + pictures(page)[0] and "\x1b" not in page
    assert "What goes with $y^$" in words(page) and "kind[b\\x1b" in words(page)


def test_names_stay_text_in_sentences(linreg, hostile):
    assert "\x1b" not in linreg(*hostile, "--explain").out
    markdown = linreg(*hostile, "--explain", "--format", "markdown").out
    assert "<script" not in markdown and markdown.startswith("### What goes with \\$y^\\$")


def test_a_diverging_run_has_a_report(report, iris):
    page = report("fit", iris, *IRIS, "--lr", 0.06, "--panels", "loss", code=4)
    assert "largest stable rate here is 0.0558" in words(page)  # R: largest_stable_rate
    assert "150 read" in words(page) and "MSE by epoch" in pictures(page)[0]


def test_groups_that_fail_are_named(report, iris, write):
    path = write(iris.read_text() + "5.0,3.0,1.0,0.2,lonely\n")
    text = words(report("fit", path, *IRIS, "--by", "species", "--panels", "fit"))
    assert "Finding: failed lonely: 1 usable row" in text
    assert "In 1 of 4 groups (lonely), no fit could be made." in text
    assert "Left out: 1 group that could not be fitted." in text


def test_verdicts_lead_and_each_check_has_its_section(report, iris, write):
    config = "".join(
        f"[checks.{name}]\ndata = {json.dumps(str(iris))}\ny = 'petal_width'\nx = '{x}'\n"
        "assert = 'r2 > 0.9'\n"
        for name, x in (("sepals", "sepal_length"), ("petals", "petal_length"))
    )
    page = report("check", "--config", write(config, "checks.toml"), "--panels", "fit", code=1)
    assert words(page).startswith("Linear regression Checks failed FAILED: 1 of 2 checks")
    assert re.findall("<h2>(.*)</h2>", page) == [
        "sepals: petal_width against sepal_length",
        "petals: petal_width against petal_length",
        "The checks in full",
    ]
    assert len(pictures(page)) == 2


def test_a_failed_check_opens_in_plain_words_and_ends_with_the_advice(report, iris):
    rules = ["--assert", "r2 > 0.9", "--warn", "mae < rmse / 2", "--deny", "unequal_variance"]
    model = ["--y", "petal_width", "--x", "petal_length", "--where", "petal_length > 0"]
    rules += ["--assert", "rows > 200", "--assert", "val_r2 > 0"]
    text = words(report("check", iris, *model, *rules, "--panels", "fit", code=1))
    opening, _, rest = text.partition("What goes with")
    assert "The number of rows used is 150, which breaks the rule rows > 200." in opening
    assert "Failed: The model misses by more for some rows than for others" in opening
    assert "The rule val_r2 > 0 could not be tested." in opening
    assert "Warning: The rule mae < rmse / 2 does not hold." in opening
    assert "--" not in opening and "--se hc3" in rest.partition("The checks in full")[2]


def test_each_change_from_a_baseline_has_plain_words():
    assert CHANGES.keys() == set(ALLOWABLE)


def test_columns_that_a_formula_ties_have_no_effect_drawn(report, write):
    rows = "".join(f"{at},{at * at},{at * 7 % 11},{at * 5 % 13}\n" for at in range(30))
    page = report("fit", write(f"age,agesq,z,y\n{rows}"), "--y", "y", "--panels", "effects")
    assert re.findall("Partial effect of (\\w+)", page) == ["z"]


@pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome on the PATH")
def test_a_browser_shows_it_on_a_phone_and_a_desktop(report, hostile, write, tmp_path):
    around = write(MEASURER.replace("REPORT", html.escape(report(*hostile))), "around.html")
    flags = [*BROWSER_FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # it refuses to start as root otherwise
    command = [BROWSER, *flags, "--dump-dom", around.as_uri()]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout.decode()
    phone, desktop = json.loads(words(shown))
    expected = {"heading": "$y^$ against <script>x</script>", "drawn": 5}
    expected |= {"scripts": 0, "fetched": 0, "overflow": 0, "cut": 0, "broken": 0}
    assert phone == expected | {"columns": 1}
    assert desktop == expected | {"columns": 2}
