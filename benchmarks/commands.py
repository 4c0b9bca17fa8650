"""How to start linreg and each peer, and whether it is installed."""

import functools
import importlib.metadata
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from answers import Answer, last_number

HERE = Path(__file__).resolve().parent
LINREG = shutil.which("linreg", path=Path(sys.executable).parent) or shutil.which("linreg")

BARE_PARSER, BARE_PIPELINE = "the parser alone", "a bare pipeline"

# Each other Python peer is named after the package that it needs.
PEER_SCRIPTS = {
    "statsmodels": "with_statsmodels.py",
    "scikit-learn": "with_sklearn.py",
    "polars-ds": "with_polars_ds.py",
    "pandas": "with_pandas.py",
    "numpy": "with_numpy.py",
    BARE_PARSER: "with_bare_parser.py",
    BARE_PIPELINE: "with_bare_pipeline.py",
}
R_SCRIPTS = {"R": "with_r.R", "fixest": "with_fixest.R"}
DATA_SUFFIXES = (".csv", ".csv.gz", ".npy", ".parquet", ".xlsx")


@dataclass(frozen=True)
class Command:
    """Runs in the data folder, so its arguments name data files without a path."""

    tool: str
    arguments: tuple[str, ...]
    answer: Answer = last_number
    piped: str | None = None  # a data file that reaches standard input through a pipe

    @property
    def data_files(self) -> set[str]:
        words = [*self.arguments, self.piped or ""]
        return {word for word in words if word.endswith(DATA_SUFFIXES)}


def linreg(arguments: str, answer: Answer, piped: str | None = None) -> Command:
    return Command("linreg", (LINREG or "linreg", *shlex.split(arguments)), answer, piped)


def linreg_api(task: str) -> Command:
    return Command("linreg", (sys.executable, str(HERE / "python_api.py"), *task.split()))


def peer(tool: str, task: str, piped: str | None = None) -> Command:
    """`task` is the name of a function in the peer's script, then its data files."""
    if tool in R_SCRIPTS:
        program = ("Rscript", str(HERE / "peers" / R_SCRIPTS[tool]))
    else:
        program = (sys.executable, str(HERE / "peers" / PEER_SCRIPTS[tool]))
    return Command(tool, (*program, *task.split()), piped=piped)


@functools.cache
def version(tool: str) -> str | None:
    """None if the tool is not installed. Imports nothing, to keep this process lean."""
    if tool == "linreg":
        # A linreg that is there but broken is run all the same, so that its error is shown.
        return LINREG and (printed(LINREG, "--version") or "unknown").split()[-1]
    if tool in R_SCRIPTS:
        return shutil.which("Rscript") and printed(*peer(tool, "versions").arguments)
    if tool in (BARE_PARSER, BARE_PIPELINE):
        return version("pandas") if sys.platform == "linux" else None
    try:
        return importlib.metadata.version(tool)
    except importlib.metadata.PackageNotFoundError:
        return None


def printed(*arguments: str) -> str | None:
    process = subprocess.run(arguments, capture_output=True, text=True)
    return process.stdout.strip() if process.returncode == 0 else None
