"""What is written arrives whole, and harms nothing that was there."""

import os
import signal
import subprocess
import sys
import time

import pytest

from linreg_cli import DataError, fit

LINREG = [sys.executable, "-m", "linreg_cli"]
FIT = ["--y", "petal_width", "--x", "sepal_length"]


@pytest.fixture
def model(iris, tmp_path):
    fit(iris, "petal_width", "sepal_length").save(tmp_path / "m.json")
    return tmp_path / "m.json"


@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd", "/dev/../dev/fd"])
@pytest.mark.parametrize("flag", ["--save", "--history", "--junit"])
@pytest.mark.parametrize("linked", [False, True])
def test_an_open_descriptor_is_appended_to(linreg, iris, write, folder, flag, linked):
    log = write("earlier\n", "log")
    with open(log, "ab") as file:
        name = f"{folder}/{file.fileno()}"
        if linked:
            log.with_name("link").symlink_to(name)
            name = log.with_name("link")
        linreg("check", iris, *FIT, "--assert", "r2 > 0", flag, name)
    earlier, added = log.read_text().split("\n", 1)
    assert earlier == "earlier"
    assert len(added) > 50


def test_a_descriptor_must_be_open_and_no_input(linreg, model):
    assert "Bad file" in linreg("predict", model, "-", "--output", "/dev/fd/987", code=3).err
    with open(model, "ab") as file:
        run = linreg("predict", model, "-", "--output", f"/dev/fd/{file.fileno()}", code=2)
    assert "would write over the input" in run.err


def test_a_read_only_file_stays(linreg, iris, write):
    path = write("kept", "kept.json")
    path.chmod(0o444)
    assert "read-only" in linreg("fit", iris, *FIT, "--save", path, code=3).err
    with pytest.raises(DataError, match="read-only"):
        fit(iris, "petal_width").save(path)
    assert path.read_text() == "kept"


def test_non_blocking_unbuffered_pipes_lose_no_row(model):
    (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()
    for end in (its_input, its_output):
        os.set_blocking(end, False)
    command, unbuffered = [*LINREG, "predict", model, "-"], os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, stdin=its_input, stdout=its_output, env=unbuffered) as process:
        os.close(its_input)
        os.close(its_output)
        with open(our_output, "wb", buffering=0) as rows:
            rows.write(b"sepal_length\n" + b"5.125\n" * 250_000)
            time.sleep(0.2)  # so that it finds the pipe empty
            rows.write(b"6.125\n")
        with open(our_input, "rb") as predictions:
            assert predictions.read().count(b",ok\n") == 250_001
    assert process.returncode == 0


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_leaves_no_draft(model, tmp_path, stop):
    command = [*LINREG, "predict", model, "-", "--output", tmp_path / "out.csv"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)
    ) as process:
        process.stdin.write(b"sepal_length\n" + b"5.125\n" * 2_000_000)
        process.stdin.flush()
        assert list(tmp_path.glob(".linreg-*"))
        process.send_signal(stop)
        assert process.wait() == 130
    assert list(tmp_path.iterdir()) == [model]
