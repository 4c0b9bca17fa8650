"""A group's label, which holds its level of each --by column: `Adelie, female`."""

import re
from collections.abc import Callable, Sequence

LEVEL_IN_A_LABEL = re.compile(r'"((?:[^"]|"")*)"|([^," ][^,]*)')


def group_label(levels: Sequence[str]) -> str:
    """Among several, a level with a comma is quoted as in CSV, so that no two labels clash."""
    if len(levels) == 1:
        return levels[0]
    return ", ".join(
        '"' + level.replace('"', '""') + '"' if re.search(r'^ |[,"]', level) else level
        for level in levels
    )


def group_levels(label: str, columns: int) -> list[str]:
    if columns == 1:
        return [label]
    return [bare or quoted.replace('""', '"') for quoted, bare in LEVEL_IN_A_LABEL.findall(label)]


def renamed_group(renames: Sequence[Callable[[str], str]], label: str) -> str:
    """With each column's level renamed."""
    levels = group_levels(label, len(renames))
    return group_label([rename(level) for rename, level in zip(renames, levels, strict=True)])
