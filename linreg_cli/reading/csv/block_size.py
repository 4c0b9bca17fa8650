"""How much of a file a worker takes at a time.

Each block has a cost in time for itself and for each column, so it should be as large as a
worker's memory allows. The costs in memory were measured on the benchmarks' files.
"""

from linreg_cli.reading.csv.layout import Layout
from linreg_cli.reading.csv.stretches import Text
from linreg_cli.reading.source import Request

WORKER_BYTES = 38 << 20
COLUMN_BYTES = 100 << 10  # more for each used one, or a wide table's time would go on its columns
ROW_BYTES, CELL_BYTES = 100, 16  # beside two copies of the row's text
NUMBER_BYTES, TEXT_BYTES = 36, 200  # more for a cell that is used
FIRST_CHUNKS, MOST_CHUNKS = 2, 8
MEASURED_BYTES = 8 << 10  # at the end of each chunk
LONGEST_FOOTER, MEASURED_ROWS = 16 << 20, 20


def stretch_size(text: Text, chunk_bytes: int, width: int, request: Request, start: int) -> int:
    """In bytes. It grows by a chunk at a time, for as long as its shortest rows allow.

    Each chunk is measured, since rows may be far shorter further down, and then cost far more.
    The first stretches are short, so that a file of a few MB is shared out, and work starts soon.
    """
    count, allowed = 1, min(FIRST_CHUNKS + start // (4 * chunk_bytes), MOST_CHUNKS)
    while count < allowed and text.reach(end := start + count * chunk_bytes) == end:
        measured = text.look(end - min(MEASURED_BYTES, chunk_bytes), end)
        lines = measured.count(b"\n") or measured.count(b"\r") or 1
        allowed = min(allowed, _chunks_for(len(measured) / lines, width, request))
        if count < allowed:
            count += 1
    return count * chunk_bytes


def _chunks_for(row_length: float, width: int, request: Request) -> int:
    """Of 1 MiB."""
    numbers, texts = len(request.numbers), len(request.texts)
    cost = 2 * row_length + ROW_BYTES + CELL_BYTES * width
    cost += NUMBER_BYTES * numbers + TEXT_BYTES * texts
    rows = (WORKER_BYTES + COLUMN_BYTES * (numbers + texts)) / cost
    count = min(round(rows * row_length / 2**20), MOST_CHUNKS)
    if request.every_row:  # each row's text is then held several times over
        count //= 2
    return count


def footer_bytes(layout: Layout, lines: int | None) -> int:
    """Ample room in the last stretch for the lines of --skip-footer, going by the first rows."""
    first = layout.sample[:MEASURED_ROWS]
    row_length = sum(len(cell) + 1 for row in first for cell in row) / max(1, len(first))
    return min(LONGEST_FOOTER, int(2 * (lines or 0) * row_length))
