"""How much of a file a worker takes at a time.

Each block has a cost in time for itself and for each column, so it should be as large as a
worker's memory allows. The costs in memory were measured on the benchmarks' files.
"""

from linreg_cli.reading.csv.layout import Layout
from linreg_cli.reading.source import Request

WORKER_BYTES = 38 << 20
ROW_BYTES, CELL_BYTES, USED_CELL_BYTES = 100, 16, 60  # beside two copies of the row's text
LEAST_ROWS = 4000  # or a wide table's time would go on its columns
MOST_CHUNKS = 8
MEASURED_ROWS = 20
LONGEST_FOOTER = 16 << 20


def chunks_in_a_stretch(layout: Layout, request: Request) -> int:
    """Of 1 MiB, going by the length of the first rows."""
    length, used = _row_length(layout), len(request.numbers) + len(request.texts)
    cost = 2 * length + ROW_BYTES + CELL_BYTES * layout.width + USED_CELL_BYTES * used
    count = min(round(max(LEAST_ROWS, WORKER_BYTES / cost) * length / 2**20), MOST_CHUNKS)
    if request.every_row:  # each row's text is then held several times over
        count //= 2
    return max(1, count)


def footer_bytes(layout: Layout, lines: int | None) -> int:
    """Ample room in the last stretch for the lines of --skip-footer."""
    return min(LONGEST_FOOTER, int(2 * (lines or 0) * _row_length(layout)))


def _row_length(layout: Layout) -> float:
    first = layout.sample[:MEASURED_ROWS]
    return sum(len(cell) + 1 for row in first for cell in row) / max(1, len(first))
