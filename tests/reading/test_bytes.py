"""No stored byte is passed over: archives, NUL bytes, and files that change."""

import bz2
import gzip
import io
import lzma
import os
import platform
import tracemalloc
import zipfile

import pytest

from linreg_cli import DataError
from linreg_cli.reading.csv import archives
from linreg_cli.reading.csv.text import TextFile

PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
ROWS = b"".join(b"%d,%d\n" % (at * 37 % 101, at * 53 % 89) for at in range(300))
FIRST = b"x,y\n" + ROWS


def text_of(path):
    return b"".join(TextFile(str(path), "utf-8").chunks())


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize("piece", [1, 7, 1 << 16])
def test_every_stream_is_read(write, monkeypatch, kind, piece):
    monkeypatch.setattr(archives, "PIECE_BYTES", piece)
    packed = b"".join(map(PACKERS[kind], [FIRST, b"", ROWS]))
    assert text_of(write(packed, f"a.csv.{kind}")) == FIRST + ROWS


@pytest.mark.parametrize(
    ("kind", "between", "after"), [("xz", 4, 0), ("xz", 200_000, 8), ("gz", 0, 511)]
)
def test_valid_padding_loses_no_row(write, kind, between, after):
    packed = PACKERS[kind](FIRST) + bytes(between) + PACKERS[kind](ROWS) + bytes(after)
    assert text_of(write(packed, f"a.csv.{kind}")) == FIRST + ROWS


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize(
    "spoil",
    [
        lambda stream: b"?" + stream[1:],
        lambda stream: stream[:40] + b"????" + stream[44:],
        lambda stream: stream[:-1],
        lambda stream: stream[:1],
        lambda stream: stream + b"1,2\n",
        lambda stream: bytes(3) + stream,
    ],
)
def test_a_damaged_later_stream_is_refused(linreg, write, kind, spoil):
    path = write(PACKERS[kind](FIRST) + spoil(PACKERS[kind](ROWS)), f"a.csv.{kind}")
    assert "cut off or damaged" in linreg("fit", path, "--y", "y", code=3).err


@pytest.mark.parametrize("kind", ["gz", "bz2"])
def test_unpacking_holds_only_a_piece(kind):
    stored = io.BytesIO(PACKERS[kind](b"1" * 10_000_000))
    tracemalloc.start()
    assert archives.unpacked(stored, f"a.{kind}").read(10) == b"1" * 10
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"x\0,y\n" + ROWS, 1),
        (b"x,y\n1,2" + bytes(512) + b"7\n" + ROWS, 2),
        (FIRST + b"1,2\x007\n" + ROWS, 302),
        (FIRST.replace(b"\n", b"\r") + bytes(9), 302),
    ],
    ids=["header", "run", "number", "end"],
)
def test_nul_bytes_are_refused_by_line(linreg, write, small_blocks, content, line):
    error = linreg("fit", write(content), "--y", "y", code=3).err
    assert f"line {line}: this line holds NUL" in error


def test_a_dropped_line_may_hold_nul_bytes(linreg, write):
    path = write(FIRST + b"1,2\x007\n" + ROWS)
    run = linreg("fit", path, "--y", "y", "--drop-lines", 302, "--format", "json")
    assert run.json["rows"]["used"] == 600


def grow(path):
    path.write_bytes(FIRST + ROWS)


def rewrite(path):
    path.write_bytes(FIRST.replace(b"1", b"2"))
    os.utime(path, (1, 1))


def swap(path):
    other, status = path.with_name("other"), path.stat()
    other.write_bytes(FIRST.replace(b"1", b"2"))
    os.utime(other, ns=(status.st_atime_ns, status.st_mtime_ns))
    other.replace(path)


@pytest.mark.parametrize("change", [grow, rewrite, swap])
def test_a_change_is_noticed_within_a_pass_and_by_the_next(write, small_blocks, change):
    path = write(FIRST)
    file = TextFile(str(path), "utf-8")
    begun = file.chunks()
    next(begun)
    change(path)
    for chunks in (begun, file.chunks()):
        with pytest.raises(DataError, match="changed while"):
            list(chunks)


def test_another_machine_may_have_a_true_copy(write, monkeypatch):
    path = write(FIRST)
    file = TextFile(str(path), "utf-8")
    monkeypatch.setattr(platform, "node", lambda: "elsewhere")
    swap(path)
    assert len(b"".join(file.chunks())) == len(FIRST)
    rewrite(path)
    with pytest.raises(DataError, match="on elsewhere"):
        list(file.chunks())


def test_a_zip_whose_member_is_damaged(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", FIRST)
    content = bytearray(path.read_bytes())
    content[content.index(b"data.csv") + len("data.csv")] = 0xFF  # no such kind of deflate block
    path.write_bytes(content)
    with pytest.raises(DataError, match="damaged"):
        list(TextFile(str(path), "utf-8").chunks())
