"""Windows' ways, imitated on any system."""

import io
import os
import shutil
import subprocess
import sys

import pytest

from linreg_cli.errors import UsageError
from linreg_cli.files.outputs import check_outputs
from linreg_cli.render import terminal
from linreg_cli.render.document import Paragraph

# The command, where a write to standard output fails as one to a closed pipe does on Windows.
CLOSED_PIPE = """
import errno, io, sys

class FileIO(io.FileIO):
    def write(self, content):
        if self.fileno() == 1:
            raise OSError(errno.EINVAL, "Invalid argument")
        return super().write(content)

real, io.FileIO = io.FileIO, FileIO
from linreg_cli.files import descriptors
io.FileIO, descriptors.ON_WINDOWS = real, True
from linreg_cli.__main__ import run
run()
"""


def test_wildcards_are_expanded_in_data_and_not_in_terms(linreg, iris, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.csv", "b.csv", "sepal_length and species"):
        shutil.copy(iris, name)
    fit = ["fit", "*.csv", "--y", "petal_width", "--x", "sepal_length*species"]
    assert linreg(*fit, "--get", "rows").out == "300\n"
    assert "input b.csv" in linreg(*fit, "--save", "b.csv", code=2).err


@pytest.mark.parametrize("is_old", [False, True])
def test_an_old_console_gets_no_colour_codes(monkeypatch, is_old):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "detect_legacy_windows", lambda: is_old)
    assert ("\x1b" not in terminal.as_text([Paragraph("a", "fail")], Terminal())) == is_old


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "-", "--y", "y"]], ids=" ".join)
def test_a_closed_pipe_ends_quietly(arguments):
    command = [sys.executable, "-c", CLOSED_PIPE, *arguments]
    done = subprocess.run(command, input=b"x,y\n1,2\n2,3\n3,5\n", capture_output=True)
    assert (done.returncode, done.stderr) == (141, b"")


def test_files_without_inodes_are_told_apart_by_name(write, monkeypatch):
    data, old, real = write("x,y\n"), write("{}", "model.json"), os.stat

    def without_inode(*arguments, **keywords):
        mode, _, _, *rest = real(*arguments, **keywords)
        return os.stat_result((mode, 0, 0, *rest))

    monkeypatch.setattr(os, "stat", without_inode)
    check_outputs({"--save": old}, [data])
    with pytest.raises(UsageError, match="write over the input"):
        check_outputs({"--save": f"{data.parent}/./{data.name}"}, [data])
