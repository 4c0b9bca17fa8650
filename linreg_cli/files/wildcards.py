"""Wildcards in files' names, where no shell has expanded them: on Windows, or in a config."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path


def expanded(names: Sequence[str], folder: Path | None = None) -> list[str]:
    """Each pattern's matches in `folder`, sorted. A pattern adds no file that is already there.

    A name stays as it is if a file has it, or if nothing matches, so that reading it fails.
    """

    def placed(name: str) -> str:
        return name if folder is None else str(folder / name)

    found: list[str] = []
    taken = {os.path.normpath(placed(name)) for name in names}
    for name in names:
        is_literal = "\0" in name or os.path.lexists(placed(name))
        matches = [] if is_literal else glob.glob(name, root_dir=folder, recursive=True)
        files = [path for path in map(placed, sorted(matches)) if not os.path.isdir(path)]
        if not files:
            found.append(placed(name))
        for path in files:
            if os.path.normpath(path) not in taken:
                taken.add(os.path.normpath(path))
                found.append(path)
    return found
