import errno
import os
import socket
import tempfile
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from distributed import LocalCluster

from linreg_cli import __version__, fit
from linreg_cli.reading.csv import text as sources
from linreg_cli.running import cluster, passes, spill

MODELS = [
    ["--x", "x,g", "--cv", 5, "--se", "hac"],
    ["--x", "poly(x,2)", "--by", "g", "--holdout", 0.2, "--weights", "w", "--se", "hc3"],
    ["--x", "x", "--cluster", "g", "--cv", "loo"],
    ["--x", "x", "--absorb", "g,id", "--cluster", "g", "--holdout", 0.2],
]


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    x, g = random.normal(size=rows), random.choice(list("abcd"), rows)
    y = x + x * x + random.normal(size=rows) + 80 * (np.arange(rows) == 7) * (seed == 1)
    w, ids = random.uniform(1, 2, rows), [f"n{each}" for each in random.integers(90, size=rows)]
    return pd.DataFrame({"x": x, "g": g, "w": w, "y": y, "id": ids})


@pytest.fixture
def parts(write, small_blocks):
    return [write(table(90, seed).to_csv(index=False), f"part-{seed}.csv") for seed in range(3)]


@pytest.fixture(scope="module")
def dask():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **settings) as running:
        yield running


@pytest.mark.parametrize("model", MODELS)
def test_results_are_identical_on_any_threads_and_on_dask(linreg, parts, dask, model):
    command = "fit", *parts, "--y", "y", *model, "--format", "json"
    alone = linreg(*command, "--jobs", 1).out
    assert '"std_error": 0.' in alone
    assert linreg(*command, "--jobs", 5).out == alone
    assert linreg(*command, "--scheduler", dask.scheduler_address).out == alone


def test_parquet_and_workbooks_give_on_dask_what_csv_gives_here(linreg, parts, dask, tmp_path):
    frames = [pd.read_csv(part).round(6) for part in parts[:2]]
    texts = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for frame, path in zip(frames, texts, strict=True):
        frame.to_csv(path, index=False)
    frames[0].to_parquet(parquet := tmp_path / "first.parquet", row_group_size=30)
    frames[1].to_excel(workbook := tmp_path / "second.xlsx", index=False, engine="xlsxwriter")
    model = "--y", "y", "--x", "x,g", "--holdout", 0.2, "--format", "json"
    found = linreg("fit", parquet, workbook, *model, "--scheduler", dask.scheduler_address)
    assert found.estimates == linreg("fit", *texts, *model).estimates


def test_a_search_for_a_penalty_is_identical_on_dask(linreg, parts, dask):
    options = "--x", "x,g", "--lasso", "auto", "--holdout", 0.2, "--format", "json"
    command = "fit", *parts, "--y", "y", *options
    assert linreg(*command, "--scheduler", dask.scheduler_address).out == linreg(*command).out


def test_score_on_dask_is_that_of_one_machine(linreg, parts, dask, tmp_path):
    model = tmp_path / "model.json"
    linreg("fit", parts[0], "--y", "y", "--x", "x,g", "--save", model)
    parts[2].write_text(parts[2].read_text() + "1,unseen,1,1,n0\n,a,1,1,n0\n")
    command = "score", model, *parts[1:], "--format", "json"
    found = linreg(*command, "--scheduler", dask.scheduler_address).json
    assert found == linreg(*command).json
    assert (found["rows"]["used"], found["rows"]["dropped"]) == (180, 2)

    held_out = pd.concat([table(90, 1), table(90, 2)])
    errors = held_out.y - smf.ols("y ~ x + g", table(90)).fit().predict(held_out)
    assert found["metrics"]["mse"] == pytest.approx((errors**2).mean())


def test_a_bad_cell_on_dask_names_its_line(linreg, parts, dask):
    parts[2].write_text(parts[2].read_text() + "1,a,1,oops\n1,a,1,1\n")
    run = linreg("fit", *parts, "--y", "y", "--scheduler", dask.scheduler_address, code=3)
    assert "part-2.csv, line 92" in run.err


def test_a_lost_worker_costs_only_time(linreg, write):
    paths = [write(table(3000, seed).to_csv(index=False), f"{seed}.csv") for seed in range(8)]
    command = "fit", *paths, "--y", "y", "--se", "hc1", "--format", "json"
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as running:
        lost = []

        def kill_a_busy_worker():
            while not (busy := [w for w in running.scheduler.workers.values() if w.processing]):
                threading.Event().wait(0.005)
            lost.append(busy[0].name)
            os.kill(running.workers[busy[0].name].pid, 9)

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        assert (
            linreg(*command, "--scheduler", running.scheduler_address).out == linreg(*command).out
        )
    assert lost


def test_an_unreachable_scheduler_is_a_clear_error(linreg, parts, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and never listened on
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert address in linreg("fit", *parts, "--y", "y", "--scheduler", address, code=5).err


def test_a_cluster_cannot_read_our_pipe(linreg, dask):
    command = "fit", "-", "--y", "y", "--scheduler", dask.scheduler_address
    assert "standard input" in linreg(*command, stdin="x,y\n1,2\n", code=2).err


@pytest.mark.parametrize("share", [0.5, 0])
def test_spilled_or_reread_blocks_give_the_same_result(linreg, parts, monkeypatch, share):
    command = "fit", *parts, "--y", "y", *MODELS[0], "--format", "json"
    in_memory = linreg(*command).out
    monkeypatch.setattr(spill, "MEMORY_BYTES", 2000)
    monkeypatch.setattr(spill, "DISK_SHARE", share)
    assert linreg(*command).out == in_memory


def test_a_full_disk(linreg, parts, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    expected = linreg("fit", parts[0], "--y", "y").out
    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert linreg("fit", parts[0], "--y", "y").out == expected  # a file is read again instead
    assert "TMPDIR" in linreg("fit", "-", "--y", "y", stdin=parts[0].read_text(), code=3).err


def test_memory_is_flat_in_rows(write, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 1 << 18)
    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    header, _, body = table(40_000).round(3).to_csv(index=False).partition("\n")
    peaks = []
    for copies in (2, 20):
        path = write(f"{header}\n{body * copies}")
        tracemalloc.start()
        assert fit(path, y="y", x="x,g", jobs=1).rows.used == 40_000 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]


def test_a_worker_with_another_version_is_refused(linreg, parts, dask, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "99.0")
    run = linreg("fit", *parts, "--y", "y", "--scheduler", dask.scheduler_address, code=5)
    assert f"has linreg {__version__}. Install linreg 99.0" in run.err


def test_a_worker_without_linreg_is_named(linreg, parts):
    def uninstall():
        import sys

        for name in [name for name in sys.modules if name.startswith("linreg_cli.")]:
            del sys.modules[name]
        sys.modules["linreg_cli"] = None

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
    with LocalCluster(n_workers=1, **settings) as running, running.get_client() as client:
        client.run(uninstall)
        run = linreg("fit", *parts, "--y", "y", "--scheduler", running.scheduler_address, code=5)
    assert "has no linreg. Install" in run.err


@pytest.fixture
def changed_after_a_pass(parts, monkeypatch):
    """Once called, the second file is rewritten as soon as a pass has ended."""
    reduce = passes.LocalPasses.reduce

    def reduce_and_change(*arguments):
        total = reduce(*arguments)
        parts[1].write_text(table(80, seed=9).to_csv(index=False))
        return total

    return lambda: monkeypatch.setattr(passes.LocalPasses, "reduce", reduce_and_change)


def test_a_changed_file_that_must_be_read_again_is_refused(
    linreg, parts, changed_after_a_pass, monkeypatch, tmp_path
):
    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    monkeypatch.setattr(spill, "DISK_SHARE", 0)
    changed_after_a_pass()
    run = linreg("fit", *parts, "--y", "y", "--save", tmp_path / "model.json", code=3)
    assert "part-1.csv changed while" in run.err
    assert not run.out and not (tmp_path / "model.json").exists()


def test_a_change_after_the_rows_were_kept_does_no_harm(linreg, parts, changed_after_a_pass):
    command = "fit", *parts, "--y", "y", "--se", "hc3", "--format", "json"
    before = linreg(*command).json
    changed_after_a_pass()
    assert linreg(*command).json == before


def test_a_file_that_changes_between_passes_on_dask(linreg, parts, dask, monkeypatch):
    reduce = cluster.ClusterPasses.reduce

    def reduce_and_change(*arguments):
        total = reduce(*arguments)
        parts[1].write_text(parts[1].read_text().replace("1", "2"))
        return total

    monkeypatch.setattr(cluster.ClusterPasses, "reduce", reduce_and_change)
    run = linreg("fit", *parts, "--y", "y", "--scheduler", dask.scheduler_address, code=3)
    assert "part-1.csv changed while" in run.err
