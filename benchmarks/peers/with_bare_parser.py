"""Parsing and little else: `python with_bare_parser.py TASK FILE`.

A worker on each core parses its own ranges of the file, and adds up X'X in floats. That is all:
no command line, no check on any row, no exact sums, no residuals, no errors and no findings.
"""

import ctypes
import gc
import io
import os
import sys
from multiprocessing import get_context

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.modules["pyarrow"] = None  # pandas would load it
gc.disable()
for threshold, size in ((-1, 256 << 20), (-3, 32 << 20)):  # as linreg does, keep freed memory
    ctypes.CDLL(None).mallopt(threshold, size)

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

BLOCK_BYTES = 3 << 20


def ranges(file, block_bytes=BLOCK_BYTES):
    """Of whole lines, from where the file stands."""
    start, size = file.tell(), os.fstat(file.fileno()).st_size
    while start < size:
        file.seek(start + block_bytes)
        file.readline()
        yield start, file.tell() - start
        start = file.tell()


def parse(data, columns):
    """Column, row. The files have no gaps, and looking for them would add a tenth to the time."""
    quickest = {"low_memory": False, "na_filter": False}
    return pd.read_csv(io.BytesIO(data), header=None, usecols=columns, **quickest).to_numpy().T


def cross_products(descriptor, columns, blocks):
    total = 0
    for start, length in blocks:
        values = parse(os.pread(descriptor, length, start), columns)
        values = np.vstack([np.ones(values.shape[1]), values])
        total += values @ values.T
    return total


def slope(path, names=None):
    """The last column is the target."""
    cores = len(os.sched_getaffinity(0))
    with open(path, "rb") as file, get_context("fork").Pool(cores) as pool:
        header = file.readline().decode().strip().split(",")
        columns, blocks = names and [*map(header.index, names)], list(ranges(file))
        shares = [(file.fileno(), columns, blocks[core::cores]) for core in range(cores)]
        moments = sum(pool.starmap(cross_products, shares))
    return np.linalg.solve(moments[:-1, :-1], moments[:-1, -1])[1]


TASKS = {"fit": slope, "one": lambda path: slope(path, ["x1", "y"])}

if __name__ == "__main__":
    task, path = sys.argv[1:]
    print(TASKS[task](path), flush=True)
    os._exit(0)
