"""Finding a column by the name that the user typed."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from linreg_cli.errors import DataError
from linreg_cli.wording import listed, nearest, quoted


@lru_cache(maxsize=8192)
def loose(name: str) -> str:
    """Without what people vary: case, outer spaces, Unicode form, and space against underscore."""
    folded = unicodedata.normalize("NFKC", name).casefold().replace("\ufeff", "")
    return " ".join(folded.replace("_", " ").split())


def names_listed_in(lists: Sequence[str]) -> set[str]:
    """What might be a column's name in these comma lists, before any header is known."""
    return {name for text in lists for name in (text, *map(str.strip, text.split(","))) if name}


class Names:
    def __init__(self, header: Sequence[str], where: str) -> None:
        """A column that the header leaves unnamed is called c1, c2, ... by its position."""
        self.header, self._where = list(header), where
        self.columns = [name or f"c{at + 1}" for at, name in enumerate(header)]
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        for position, name in enumerate(self.columns):
            self._exact.setdefault(name, []).append(position)
            self._loose.setdefault(loose(name), []).append(position)

    def __contains__(self, name: str) -> bool:
        return loose(name) in self._loose

    def split(self, lists: Sequence[str]) -> list[str]:
        """The names in an option that repeats or takes a comma list: as typed, and each once.

        The longest name of the header wins, so a name may hold a comma.
        """
        found: dict[int, str] = {}
        for pieces in (text.split(",") for text in lists):
            while pieces:
                counts = range(len(pieces), 0, -1)
                count = next((n for n in counts if ",".join(pieces[:n]) in self), 1)
                name, pieces = ",".join(pieces[:count]), pieces[count:]
                name = name if name in self._exact else name.strip()
                found.setdefault(self.position(name), name)
        return list(found.values())

    def position(self, name: str) -> int:
        found = self._exact.get(name) or self._loose.get(loose(name), [])
        if len(found) > 1:
            raise DataError(
                f"{self._where}: {quoted(name)} names more than one column "
                f"(numbers {listed([str(at + 1) for at in found])}). Rename all but one."
            )
        if not found:
            known = f" Its columns are {listed([quoted(each) for each in self.columns], 12)}."
            raise DataError(
                f"{self._where}: there is no column {quoted(name)}."
                f"{nearest(name, self.columns) or known}"
            )
        return found[0]
