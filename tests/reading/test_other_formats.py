"""Zip and zstd archives are unpacked; other formats are named, with a command that works."""

import pickle
import shutil
import sqlite3
import subprocess
from contextlib import closing
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
import zstandard

from linreg_cli import DataError, fit

TEXT = "x,y\n1,3\n2,5\n4,9\n"
FRAME = pd.DataFrame({"x": [1, 2, 4], "y": [3, 5, 9]})


def zipped(path, members):
    with ZipFile(path, "w", ZIP_DEFLATED) as made:
        for name in members:
            made.writestr(name, TEXT)
    return path


def test_every_zstd_frame_is_read_and_a_damaged_one_refused(write):
    rows = np.random.default_rng(0).integers(10**6, size=(30_000, 2))
    body = zstandard.compress("".join(f"{x},{y}\n" for x, y in rows).encode())
    packed = zstandard.compress(TEXT.encode()) + body + body
    assert fit(write(packed, "a.csv.zst"), "y").rows.used == 60_003
    for damaged in (packed[:-3], packed + b"more"):
        with pytest.raises(DataError, match="cut off or damaged"):
            fit(write(damaged, "b.csv.zst"), "y")


def test_a_zip_may_hold_litter_beside_its_table(tmp_path, write):
    path = zipped(tmp_path / "a.zip", ["__MACOSX/._a.csv", ".DS_Store", "README.txt", "d/a.csv"])
    assert fit(path, "y").rows.used == 3
    with pytest.raises(DataError, match="cut off or damaged"):
        fit(write(path.read_bytes()[:-30], "b.zip"), "y")


def as_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        FRAME.to_sql("my table", database, index=False)


PIPED = {
    "several files": ("unzip", lambda path: zipped(path, ["a [1].csv", "b.csv"])),
    "JSON lines": (
        "jq",
        lambda p: FRAME.assign(z=[[1], {}, None]).to_json(p, orient="records", lines=True),
    ),
    "JSON": ("jq", lambda path: FRAME.to_json(path, orient="records", indent=1)),
    "SQLite": ("sqlite3", as_sqlite),
    "Feather": ("sh", FRAME.to_feather),
    "Stata": ("sh", FRAME.to_stata),
}


@pytest.mark.parametrize("kind", PIPED)
def test_the_printed_command_pipes_it_in(kind, tmp_path, linreg):
    program, make = PIPED[kind]
    make(path := tmp_path / ("it's.zip" if program == "unzip" else "it's data"))
    said = linreg("columns", path, code=3).err
    assert kind in said
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    command = said.rpartition(": ")[2].removesuffix("| linreg columns -\n")
    piped = subprocess.run(command, shell=True, capture_output=True, check=True).stdout
    done = linreg("fit", "-", "--y", "y", "--x", "x", "--format", "json", stdin=piped)
    assert done.estimates == {"(intercept)": 1, "x": 2}


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (pickle.dumps([1]), "pickle"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n", "image"),
        (b"$FL2@(#) SPSS DATA FILE", "SPSS"),
        (b"PAR1\x15\x04", "Parquet"),
        (b'{"x": [1, 2]}', "JSON"),
        (b"<!DOCTYPE html>", "web page"),
    ],
)
def test_others_are_named(start, kind, linreg):
    assert kind in linreg("columns", "-", stdin=start, code=3).err


@pytest.mark.parametrize("title", ['{"sensor": 4}', "PAR1", "ORC", "[[draft]]"])
def test_a_title_is_not_taken_for_a_format(title, write):
    assert fit(write(f"{title}\n{TEXT}", "named.xls"), "y", "x").rows.used == 3
