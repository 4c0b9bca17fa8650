"""The examples in --help run from a clone, as an 80-column terminal shows them."""

import re
import shlex
import shutil

import pytest

from linreg_cli.cli.main import make_app


@pytest.mark.parametrize("command", ["", *(each.name for each in make_app().registered_commands)])
def test_examples_run_from_a_clone(linreg, iris, tmp_path, monkeypatch, command):
    shutil.copytree(iris.parent, tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    shown = linreg(*command.split(), "--help").out
    epilog = re.split(r"Examples.*:|Start with:", shown)[1].replace("Then:", "")
    examples = [
        shlex.split(re.sub(r"> [\w.]+ *$", "", line))
        for line in epilog.splitlines()
        if line.strip()
    ]
    assert examples
    for program, *arguments in examples:
        assert program == "linreg"
        linreg(*arguments)
