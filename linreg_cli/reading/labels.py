"""What people call a row: its cell in a column of mostly distinct text."""

from collections.abc import Sequence

from linreg_cli.structs import struct

MOSTLY_DISTINCT = 0.8


@struct
class RowName:
    last_line: int  # a quoted cell may run over several
    label: str = ""


def are_labels(cells: Sequence[str]) -> bool:
    return len({cell.strip() for cell in cells} - {""}) > max(1, MOSTLY_DISTINCT * len(cells))
