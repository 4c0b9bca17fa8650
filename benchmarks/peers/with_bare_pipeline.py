"""linreg's work on the rows, and nothing else: `python with_bare_pipeline.py TASK FILE`.

It has only the steps that touch every row: counting its cells, parsing, exact sums, a temporary
file, and the residuals' sums for the five diagnostics. It is told that the file is plain and has
four decimals. It has no command line, finds no layout, solves in floats, and words no findings.
"""

import os
import sys
import tempfile
from multiprocessing import get_context

from with_bare_parser import np, parse, ranges  # which sets the process up before it loads them

BLOCK_BYTES, SCALE, EXACT_ROWS = 6 << 20, 1e4, 512


def bits(flags):
    packed = np.packbits(flags, bitorder="little")
    return np.append(packed, np.zeros(8 - len(packed) % 8, np.uint8)).view("<u8")


def check_rows(data, width):
    """Rows are longer than 64 bytes here, so that no word of bits holds two of their ends."""
    text = np.frombuffer(data, np.int8)
    assert text.min() > 0 and b'"' not in data and b"\r" not in data
    ends, commas = bits(text == ord("\n")), bits(text == ord(","))
    at = np.flatnonzero(ends != 0)
    later = np.bitwise_count(commas.take(at) >> np.bitwise_count(ends.take(at) - 1))
    counts = np.cumsum(np.bitwise_count(commas), dtype=np.int64).take(at) - later
    assert (np.diff(counts) == width - 1).all()


def with_ones(shape):
    columns = np.empty((1 + shape[0], shape[1]))
    columns[0] = 1
    return columns


def moments_of(values, spill):
    whole = with_ones(values.shape)
    np.rint(np.multiply(values, SCALE, out=whole[1:]), out=whole[1:])
    assert (whole[1:] / SCALE == values).all()
    spill.write(whole[1:].astype(np.int32))
    tiles, rest = divmod(whole.shape[1], EXACT_ROWS)
    tiled = whole[:, rest:].reshape(len(whole), tiles, EXACT_ROWS).swapaxes(0, 1)
    left = whole[:, :rest]
    return (tiled @ tiled.mT).sum(axis=0, dtype=np.int64) + left @ left.T


def residual_sums(shape, spill, mapping):
    stored, whole = np.empty(shape, np.int32), with_ones(shape)
    spill.readinto(stored)
    whole[1:] = stored
    mapped = mapping @ whole
    z, e = mapped[:-1], mapped[-1]
    leverage, fitted, steps = np.einsum("ij,ij->j", z, z), whole[-1] - e, np.diff(e)
    e2, f2 = e * e, fitted * fitted
    f3 = f2 * fitted
    cook = (e2 * leverage / np.square(1 - leverage)).max()
    products = [e2 @ e, e2 @ e2, steps @ steps, f2 @ f2, f2 @ f3, f3 @ f3, e @ f2, e @ f3]
    return np.hstack([np.abs(e).sum(), cook, products, z @ e2, z @ f2, z @ f3])


def work(parent, descriptor, columns, width, blocks):
    moments, shapes = 0, []
    with tempfile.TemporaryFile() as spill:
        for start, length in blocks:
            check_rows(data := os.pread(descriptor, length, start), width)
            moments += moments_of(values := parse(data, columns), spill)
            shapes.append(values.shape)
        parent.send(moments)
        mapping = parent.recv()
        spill.seek(0)
        parent.send([residual_sums(shape, spill, mapping) for shape in shapes])


def slope(path, names=None):
    """The last column is the target."""
    context, workers = get_context("fork"), []
    with open(path, "rb") as file:
        header = file.readline().decode().strip().split(",")
        columns, blocks = names and [*map(header.index, names)], list(ranges(file, BLOCK_BYTES))
        cores = min(len(os.sched_getaffinity(0)), len(blocks))
        for core in range(cores):
            ours, theirs = context.Pipe()
            share = theirs, file.fileno(), columns, len(header), blocks[core::cores]
            context.Process(target=work, args=share, daemon=True).start()
            theirs.close()  # or a worker that failed would be waited for forever
            workers.append(ours)
    import scipy.special  # noqa: F401 - which p values need

    moments = sum(worker.recv() for worker in workers)
    coefficients = np.linalg.solve(moments[:-1, :-1], moments[:-1, -1])
    mapping = np.zeros_like(moments)  # to the whitened columns, and then the residual
    mapping[:-1, :-1] = np.linalg.inv(np.linalg.cholesky(moments[:-1, :-1]))
    mapping[-1] = np.append(-coefficients, 1)
    for worker in workers:
        worker.send(mapping)
    for worker in workers:
        worker.recv()
    return coefficients[1]


TASKS = {"fit": slope, "one": lambda path: slope(path, ["x1", "y"])}

if __name__ == "__main__":
    task, path = sys.argv[1:]
    print(TASKS[task](path), flush=True)
    os._exit(0)
