import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest
from samples import IRIS_LINE

from linreg_cli.jobs import fit as fit_job

COMMAND = [sys.executable, "-m", "linreg_cli"]
SIMPLE = "--y", "petal_width", "--x", "sepal_length"
FIGURE = re.compile(r"-?\d[\d.]*(?:e[-+]\d+)?")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and terminals")


def long_file(rows=400_000):
    return "x,y\n" + "".join(f"{at},{2 * at + at % 7}\n" for at in range(rows))


def test_the_table_has_rs_figures(linreg, iris):
    out = linreg("fit", iris, *SIMPLE).out
    intercept, slope = IRIS_LINE["estimates"]
    assert out.startswith(f"petal_width = {intercept:.6g} + {slope:.6g} × sepal_length\n")
    assert f"{IRIS_LINE['std_errors'][1]:.4g}" in out and f"{IRIS_LINE['p'][1]:.1e}" in out
    for name in ("r2", "mae", "aic"):
        assert f"{IRIS_LINE[name]:.6g}" in out
    assert "strong, positive" in out
    assert "150 read, 150 used, 0 dropped" in out
    assert "\x1b" not in out


@pytest.mark.parametrize("width", [30, 50, 80])
@pytest.mark.parametrize("more", [["--x", "sepal_length*species"], ["--by", "species"]])
def test_a_narrow_terminal_loses_no_digit(linreg, iris, monkeypatch, width, more):
    command = "fit", iris, "--y", "petal_width", "--diagnostics", "--cv", 5, *more
    wide = linreg(*command).out
    monkeypatch.setenv("COLUMNS", str(width))
    narrow = linreg(*command).out
    assert max(map(len, narrow.splitlines())) <= width
    assert set(FIGURE.findall(wide)) <= set(FIGURE.findall(narrow))


@pytest.mark.parametrize(
    ("form", "shown"),
    [("table", "[bold]:smile:\\x1b[31m<b>|"), ("markdown", r"\[bold\]:smile:\\x1b\[31m&lt;b>\|")],
)
def test_a_name_is_never_markup(linreg, form, shown):
    rows = "[bold]:smile:\x1b[31m<b>|,y\n1,2\n2,4\n3,7\n"
    out = linreg("fit", "-", "--y", "y", "--format", form, stdin=rows).out
    assert shown in out
    assert "\x1b" not in out


def test_get_prints_bare_values(linreg, iris):
    out = linreg("fit", iris, *SIMPLE, "--get", "rows", "--get", "r2", "--get", "val_r2").out
    rows, r2, undefined = out.splitlines()
    assert (rows, float(r2), undefined) == ("150", pytest.approx(IRIS_LINE["r2"]), "null")


def test_csv_output_sends_findings_to_standard_error(linreg, data):
    command = "fit", data / "anscombe-2.csv", "--y", "y", "--format", "csv"
    assert linreg(*command).out.startswith("term,estimate,std_error,t,p,ci_low,ci_high,vif\n")
    assert "curvature" in linreg(*command).err
    assert linreg(*command, "--quiet").err == ""


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        (["--y", "petal_width", "--wat"], 2, "--wat"),
        ([], 2, "--y"),
        ([*SIMPLE, "--level", "95"], 2, "--level"),
        ([*SIMPLE, "--lr", "nan"], 2, "--learning-rate"),
        ([*SIMPLE, "--epochs", "0"], 2, "--epochs"),
        ([*SIMPLE, "--se", "hc3", "--cluster", "species"], 2, "--cluster"),
        ([*SIMPLE, "--get", "r3"], 2, "r2, adj_r2"),
        (["--y", "petal_width", "--x", "petal_width"], 2, "target"),
        (["--y", "petal_widht"], 3, "'petal_width'"),
        (["--y", "species"], 3, "'setosa'"),
        ([*SIMPLE, "--save", "no/such/folder.json"], 3, "folder"),
        ([*SIMPLE, "--lr", "0.06", "--epochs", "1"], 4, "0.0558"),  # R: largest_stable_rate
    ],
)
def test_exit_codes(linreg, iris, arguments, code, named):
    run = linreg("fit", iris, *arguments, code=code)
    assert named in run.err
    assert (run.out, run.err.count("\n")) == ("", 1)


@pytest.mark.parametrize("error", [KeyError("x"), OSError(5, "x"), EOFError(), MemoryError()])
def test_a_bug_exits_5(linreg, iris, monkeypatch, error):
    def broken(*_):
        raise error

    monkeypatch.setattr(fit_job, "run_fit", broken)
    monkeypatch.delenv("LINREG_DEBUG")
    assert "Traceback" not in linreg("fit", iris, *SIMPLE, code=5).err


@pytest.mark.parametrize("flag", ["--save", "--history", "--report"])
def test_an_output_never_replaces_an_input(linreg, write, iris, flag):
    path = write(iris.read_bytes())
    os.link(path, alias := path.with_name("alias"))
    assert "write over" in linreg("fit", path, *SIMPLE, flag, alias, code=2).err
    assert path.read_bytes() == iris.read_bytes()


def test_a_failed_write_leaves_the_old_file(linreg, write, iris, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    old = write("old", "model.json")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in linreg("fit", iris, *SIMPLE, "--save", old, code=3).err
    assert [(path.name, path.read_text()) for path in old.parent.iterdir()] == [(old.name, "old")]


@pytest.mark.parametrize("arguments", [["--version"], ["fit", "--help"]])
def test_help_loads_no_numerics(arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "linreg" in done.stdout
    assert "typer" in done.stderr
    assert not re.search("pandas|numpy", done.stderr)


def test_a_plain_fit_loads_only_what_it_needs(iris):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "fit", iris, *SIMPLE]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "pandas" in done.stderr
    assert not re.search(r"pydantic|pyarrow\.lib|matplotlib|scipy\.(sparse|optimize)", done.stderr)


def test_shell_completion():
    asked = {
        "_LINREG_COMPLETE": "complete_bash",
        "COMP_WORDS": "linreg fit --lea",
        "COMP_CWORD": "2",
    }
    done = subprocess.run(COMMAND, env=os.environ | asked, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["--learning-rate"])


@posix_only
def test_a_closed_pipe_ends_quietly(linreg, write):
    path = write(long_file())
    linreg("fit", path, "--y", "y", "--save", model := path.with_name("model.json"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "predict", model, path], **pipes) as process:
        assert process.stdout.readline() == b"x,y,prediction,status\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@posix_only
def test_ctrl_c_leaves_no_file(linreg, tmp_path):
    linreg("fit", "-", "--y", "y", "--save", tmp_path / "model.json", stdin=long_file(10))
    command = [*COMMAND, "predict", "model.json", "-", "--output", "out.csv"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        process.stdin.write(long_file().encode())
        process.stdin.flush()
        assert len(list(tmp_path.iterdir())) == 2  # the draft is being written
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


@posix_only
def test_a_slow_read_shows_progress_on_a_terminal():
    ours, theirs = os.openpty()
    command = [*COMMAND, "fit", "-", "--y", "y", "--format", "json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **pipes) as process:
        process.stdin.write(long_file().encode())  # returns only once reading has begun
        time.sleep(0.8)
        out, _ = process.communicate()
    os.write(theirs, b"end")
    assert b"Reading" in os.read(ours, 65536)
    assert json.loads(out)["rows"]["used"] == 400_000


@posix_only
@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_on_a_terminal(iris, no_color):
    ours, theirs = os.openpty()
    settings = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([*COMMAND, "fit", iris, *SIMPLE], stdout=theirs, env=settings, check=True)
    assert (b"\x1b[" in os.read(ours, 65536)) == (not no_color)


@posix_only
@pytest.mark.parametrize(
    ("arguments", "stream", "code"),
    [(["--help"], "stdout", 141), (["fit", "gone.csv", "--y", "y"], "stderr", 3)],
)
def test_a_closed_pipe_never_looks_like_a_failed_check(arguments, stream, code):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*COMMAND, *arguments], **{stream: writer}).returncode == code


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_standard_output_is_a_file_error(iris):
    with open("/dev/full", "w") as full:
        assert subprocess.run([*COMMAND, "fit", iris, *SIMPLE], stdout=full).returncode == 3


def test_a_file_can_go_to_standard_output(iris, tmp_path):
    with open(tmp_path / "out", "w") as out:
        command = [*COMMAND, "fit", iris, *SIMPLE, "--history", "-", "--get", "rows"]
        subprocess.run(command, stdout=out, check=True)
    lines = (tmp_path / "out").read_text().splitlines()
    assert (lines[0], lines[-1]) == ("epoch,mse,(intercept),sepal_length", "150")


def test_a_typed_value_that_is_not_used_gets_a_warning(linreg, iris, tmp_path):
    model = tmp_path / "model.json"
    linreg("fit", iris, "--y", "petal_width", "--x", "sepal_length,species", "--save", model)
    command = "predict", model, "--at", "Sepal Length=5", "--at", "species=setosa"
    assert "does not use" not in linreg(*command).err
    assert "does not use 'colour'" in linreg(*command, "--at", "colour=red").err
