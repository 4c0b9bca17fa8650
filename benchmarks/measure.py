"""Time whole commands, and take the peak memory of all their processes.

A child's `ru_maxrss` starts at its parent's, even across exec. So nothing that run.py imports may
load numpy or read a large file: data is generated in a process of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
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


def measure_each(commands: list[Command], folder: Path, repeat: int) -> dict[Command, Outcome]:
    """A command's runs come one after another, so that each finds the memory that the last freed.

    A virtual machine soon gives idle memory back, and faulting it in can double a peer's time.
    """
    return {command: measure_repeatedly(command, folder, repeat) for command in commands}


def measure_repeatedly(command: Command, folder: Path, repeat: int) -> Outcome:
    runs = []
    for turn in range(1 + repeat):
        outcome = measure(command, folder, watch_memory=turn == 0)
        if isinstance(outcome, Failure):
            return outcome
        runs.append(outcome)
    return summarise(runs)


def summarise(runs: list[Measurement]) -> Measurement:
    """The first run warms the file cache, and is slowed by watching its memory.

    Of the others the best counts, since page faults slow the large peers at random.
    """
    seconds = min(run.seconds for run in runs[1:])
    return Measurement(seconds, max(run.peak_mb for run in runs), runs[-1].answer)


def peak_of_all(pid: int) -> int:
    """Bytes, summed over a process and its workers, with each shared page counted once (PSS)."""
    peak, process = 0, psutil.Process(pid)
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            with suppress(psutil.NoSuchProcess):  # a worker has just ended
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.01)
    return peak


def measure(command: Command, folder: Path, watch_memory: bool = False) -> Outcome:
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
        # Only on Linux does linreg fork, and only there is PSS known.
        shared = peak_of_all(process.pid) if watch_memory and sys.platform == "linux" else 0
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
        return Measurement(seconds, max(usage.ru_maxrss * MAXRSS_BYTES, shared) / 1e6, answer)
