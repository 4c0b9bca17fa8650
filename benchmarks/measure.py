"""Time whole processes and take their peak memory.

A child's `ru_maxrss` starts at its parent's, even across exec. So nothing that run.py imports may
load numpy or read a large file: data is generated in a process of its own.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from commands import Command

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float
    answer: float


@dataclass(frozen=True)
class Failure:
    message: str


Outcome = Measurement | Failure


def measure_in_turn(commands: list[Command], folder: Path, repeat: int) -> dict[Command, Outcome]:
    """Taking turns spreads any drift in the machine's speed over all of the commands."""
    runs: dict[Command, list[Measurement]] = {command: [] for command in commands}
    failures: dict[Command, Outcome] = {}
    for _ in range(1 + repeat):
        for command in commands:
            if command in failures:
                continue
            outcome = measure(command, folder)
            if isinstance(outcome, Failure):
                failures[command] = outcome
            else:
                runs[command].append(outcome)
    # The first run only warms the file cache and compiles bytecode.
    return {command: failures.get(command) or summarise(runs[command][1:]) for command in commands}


def summarise(runs: list[Measurement]) -> Measurement:
    seconds = statistics.median(run.seconds for run in runs)
    return Measurement(seconds, max(run.peak_mb for run in runs), runs[-1].answer)


def measure(command: Command, folder: Path) -> Outcome:
    with ExitStack() as stack:
        output = stack.enter_context(tempfile.TemporaryFile())
        errors = stack.enter_context(tempfile.TemporaryFile())
        source = subprocess.DEVNULL
        if command.piped:
            # A real pipe: a redirected file could be sought in, or read twice.
            cat = subprocess.Popen(["cat", command.piped], cwd=folder, stdout=subprocess.PIPE)
            source = stack.enter_context(cat).stdout

        start = time.perf_counter()
        process = subprocess.Popen(
            command.arguments, cwd=folder, stdin=source, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)  # unlike getrusage, this one child's usage
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)

        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            return Failure(f"exit {process.returncode}\n{errors.read().decode(errors='replace')}")
        try:
            answer = float(command.answer(output))
        except (LookupError, TypeError, ValueError) as error:
            return Failure(f"no answer in its output: {error!r}")
        return Measurement(seconds, usage.ru_maxrss * MAXRSS_BYTES / 1e6, answer)
