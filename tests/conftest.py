import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
import threadpoolctl
from hypothesis import settings

from linreg_cli.cli.main import main
from linreg_cli.reading.csv import stretches, text

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def estimates(self):
        return {each["term"]: each["estimate"] for each in self.json["coefficients"]}


def run_linreg(*arguments, stdin=b"", code=0):
    """The command, in this process. It must end with `code`, unless that is None."""
    out, err, kept = (*(io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2)), sys.stdin)
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
    try:
        with redirect_stdout(out), redirect_stderr(err):
            exit_code = main([str(each) for each in arguments])
    finally:
        sys.stdin = kept
    done = Run(exit_code, *(each.detach().getvalue().decode() for each in (out, err)))
    assert code in (None, done.code), done.err
    return done


@pytest.fixture(scope="session")
def linreg():
    return run_linreg


@pytest.fixture(scope="session")
def iris():
    return ROOT / "sample_data" / "iris.csv"


@pytest.fixture(scope="session")
def data():
    return ROOT / "tests" / "data"


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file, and gives its path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_blocks(monkeypatch):
    """Cuts files into blocks of about 512 bytes, so that a small one crosses many edges."""
    monkeypatch.setattr(text, "CHUNK_BYTES", 512)
    monkeypatch.setattr(stretches, "FOOT_BYTES", 256)


@pytest.fixture(autouse=True, scope="session")
def _one_blas_thread():
    """On the references' small matrices, more threads only wait for each other."""
    with threadpoolctl.threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _plain_terminal(monkeypatch):
    for name in ("COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LINREG_DEBUG", "1")
