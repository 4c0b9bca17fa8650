"""Threads and forked workers change no result, and leave nothing behind."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from samples import random_frame
from threadpoolctl import threadpool_info, threadpool_limits

from linreg_cli import fit
from linreg_cli.reading import frame
from linreg_cli.running import forking, passes, spill
from linreg_cli.running.workers import LocalWorkers, local_workers

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")


@pytest.fixture
def forked(monkeypatch):
    monkeypatch.setattr(forking, "allowed", True)


def test_results_do_not_depend_on_the_threads(write, small_blocks):
    path = write(random_frame(2).to_csv(index=False))
    one, three = (fit(path, "y", "x*a", se="hac", cv=3, jobs=n).to_dict() for n in (1, 3))
    assert one == three


@pytest.fixture
def spilled(monkeypatch):
    """Everything goes to the disk. Gives the turns in which blocks are kept."""
    turns, put = [], spill.Spill.put

    def record(self, turn, packed):
        turns.append(turn)
        return put(self, turn, packed)

    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    monkeypatch.setattr(spill.Spill, "put", record)
    return turns


def test_a_frames_blocks_take_the_spills_files_in_turn(write, spilled, monkeypatch):
    """Two threads that shared a file would move each other's place in it."""
    monkeypatch.setattr(frame, "BLOCK_VALUES", 0)
    rows = random_frame(2)
    path = write(rows.to_csv(index=False))
    fit([rows.sample(7000, replace=True, random_state=0), path], "y", "x", se="hc3", jobs=1)
    assert spilled == [0, 1, 2, 3, 0]


def test_a_row_longer_than_a_block_skips_none_of_the_spills_files(write, spilled, small_blocks):
    rows = [f"{at},{at % 7},{'a' * (2000 if at % 100 == 50 else 1)}\n" for at in range(600)]
    fit(write("x,y,note\n" + "".join(rows)), "y", "x", se="hc3", jobs=1)
    assert len(spilled) > 10
    assert spilled == list(range(len(spilled)))


@linux_only
@pytest.mark.parametrize(
    ("lack", "advice"),
    [("EMFILE", "ulimit -n"), ("ENOMEM", "Out of memory"), ("EAGAIN", "--jobs 1")],
)
def test_a_limit_of_the_system_is_no_bug(linreg, write, small_blocks, monkeypatch, lack, advice):
    def refuse(*_):
        raise OSError(getattr(errno, lack), lack)

    monkeypatch.setattr(forking, "allowed", True)
    monkeypatch.setattr(os, "fork", refuse)
    path = write(random_frame(2).to_csv(index=False))
    assert advice in linreg("fit", path, "--y", "y", "--x", "x", "--jobs", 2, code=5).err


def test_pandas_may_run_out_of_memory(linreg, write, monkeypatch):
    def refuse(*_, **__):
        raise pd.errors.ParserError("Error tokenizing data. C error: out of memory")

    path = write(random_frame(2).to_csv(index=False))
    monkeypatch.setattr(pd, "read_csv", refuse)
    assert "Out of memory" in linreg("fit", path, "--y", "y", "--x", "x", code=5).err


def test_a_library_does_not_fork_its_caller():
    assert set(LocalWorkers(2).map(lambda _: os.getpid(), range(9))) == {os.getpid()}


@linux_only
@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")  # other tests leave threads
class TestForkedWorkers:
    def test_items_of_any_size_come_back_in_order(self, forked, monkeypatch):
        monkeypatch.setattr(forking, "MAILBOX_BYTES", 4096)
        sizes = [0, 10, 50_000, 4000, 4096, 3, 900_000, 1]
        work = LocalWorkers(2).map(lambda item: (len(item), os.getpid()), map(bytes, sizes))
        lengths, processes = zip(*work, strict=True)
        assert list(lengths) == sizes
        assert os.getpid() not in processes

    @pytest.mark.parametrize("model", [["--se", "hac", "--cv", 3], ["--holdout", 0.3, "--by", "b"]])
    def test_they_change_no_bit(self, linreg, write, small_blocks, forked, monkeypatch, model):
        monkeypatch.setattr(spill, "MEMORY_BYTES", 2000)
        path = write(random_frame(2).to_csv(index=False))
        command = "fit", path, "--y", "y", "--x", "x,a", *model, "--format", "json"
        assert linreg(*command, "--jobs", 3).out == linreg(*command, "--jobs", 1).out

    def test_small_files_are_read_whole(self, linreg, write, small_blocks, forked, monkeypatch):
        monkeypatch.setattr(spill, "MEMORY_BYTES", 2000)
        files = [write(random_frame(n).to_csv(index=False), f"{n}.csv") for n in range(7)]
        command = "fit", *files, "--y", "y", "--x", "x,a", "--se", "hac", "--format", "json"
        whole = linreg(*command, "--jobs", 2).out
        monkeypatch.setattr(passes, "SMALL", 0)
        assert whole == linreg(*command, "--jobs", 1).out

    def test_many_files_are_looked_at_side_by_side(self, linreg, write, forked):
        """Each has its own layout, and the last shows its decimal point only far down."""
        texts = [f"x,y\n{n},{2 * n + 0.5}\n" for n in range(17)]
        texts += ["Title\ny;x\n" + "2.000,5;1.000\n" * 1200 + "3,5;1,5\n"]
        texts += ["y;x\n" + "2.500;1.000\n" * 1200 + "3.5;1.5\n"]
        files = [write(text, f"{n}.csv") for n, text in enumerate(texts)]
        command = "fit", *files, "--y", "y", "--format", "json"
        shared = linreg(*command, "--jobs", 3).out
        assert [each["estimate"] for each in json.loads(shared)["coefficients"]] == [0.5, 2]
        assert shared == linreg(*command, "--jobs", 1).out
        for at in (9, 11):
            write("x,z\n1,2\n", f"{at}.csv")
        assert "9.csv" in linreg(*command, "--x", "x", "--jobs", 3, code=3).err

    def test_the_first_bad_cell_is_the_one_named(self, linreg, write, small_blocks, forked):
        rows = [f"{i},{i % 7}\n" for i in range(3000)]
        rows[1500] = rows[1700] = "x1,3\n"
        path = write("x,y\n" + "".join(rows))
        assert "line 1502," in linreg("fit", path, "--y", "y", "--x", "x", "--jobs", 3, code=3).err


@pytest.fixture
def waiting_fit(tmp_path):
    """A fit whose workers have started, and which waits for the rest of its input."""
    command = [sys.executable, "-m", "linreg_cli", "fit", "-", "--y", "y", "--jobs", "2"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    rows = b"".join(b"%.9f,%.9f\n" % (i / 7, i % 11 / 3) for i in range(10_000))
    with subprocess.Popen(
        [*command, "--save", "model.json"], cwd=tmp_path, env=temporary(tmp_path), **pipes
    ) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        process.stdin.write(b"x,y\n")
        while len(workers := children.read_text().split()) < 2:
            process.stdin.write(rows)
        yield process, [*map(int, workers)], rows


def temporary(folder):
    return os.environ | {"TMPDIR": str(folder)}


def is_running(process):
    try:
        return "(zombie)" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


@linux_only
@pytest.mark.parametrize(("sent", "code"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGKILL", -9)])
def test_workers_end_with_the_command(waiting_fit, tmp_path, sent, code):
    process, workers, _ = waiting_fit
    process.send_signal(signal.Signals[sent])
    assert process.communicate() == (b"", b"")
    assert process.returncode == code
    deadline = time.monotonic() + 30
    while any(map(is_running, workers)) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not any(map(is_running, workers))
    assert not list(tmp_path.iterdir())


@linux_only
def test_a_killed_worker_is_an_error(waiting_fit, tmp_path):
    process, workers, rows = waiting_fit
    os.kill(workers[0], signal.SIGKILL)
    out, err = process.communicate(rows * 100)
    assert (process.returncode, out) == (5, b"")
    assert b"worker process was killed" in err
    assert not any(map(is_running, workers))
    assert not list(tmp_path.iterdir())


STOPPED_IN_A_FORK = """
import os, runpy, signal
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGTERM))
runpy.run_module("linreg_cli", run_name="__main__")
"""


@linux_only
def test_a_signal_that_comes_while_workers_start_is_not_lost():
    command = [sys.executable, "-c", STOPPED_IN_A_FORK, "fit", "-", "--y", "y", "--jobs", "2"]
    rows = b"".join(b"%.9f,%.9f\n" % (i / 7, i % 11 / 3) for i in range(10_000))
    run = subprocess.run(command, input=b"x,y\n" + rows * 40, capture_output=True, timeout=60)
    assert (run.returncode, run.stdout, run.stderr) == (130, b"", b"")


def test_a_callers_blas_threads_come_back_even_after_an_error():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2):
        with pytest.raises(ZeroDivisionError), local_workers(None):
            assert 1 in threads()
            raise ZeroDivisionError
        assert threads() == {2}
