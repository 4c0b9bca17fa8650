"""Which spellings in a column are one level, and what that level is called."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import field
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from linreg_cli.structs import struct
from linreg_cli.wording import listed, quoted

WIDE = re.compile("[\uff00-\uffef]+")  # full NFKC would also make 10² into 102
CLOSING_STOP = re.compile(r"(?<=[^. ]) ?[.。]$")
NUMBER_OR_CODE = re.compile(r"-?\d+\.\d*[1-9]0+|\d+[eE]\d\d?")  # version 3.10, or id 10E4
LETTERS = re.compile(r"[^\W\d_]+")
CAMEL_CASE = re.compile(r"[A-Z]?[a-z]+([A-Z][a-z]{3,})+")  # McDonald, iPhone
ALLELES = re.compile(r"((.)\2+)+")  # aabb, aaa
TOKEN = re.compile(r"[\w+/=-]+", re.ASCII)
DIGITS_INSIDE = re.compile(r"[A-Za-z]\d+[A-Za-z]")
SHORT_WORDS = re.compile("no|ok|ja|s[ií]|on|up|of|to|in|or|de|mrs?|dr|st")
TIMESTAMP = re.compile(
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?", re.I
)
HASH_LENGTH = 16
MANY_IDS, ID_SAMPLE = 20, 1000
SHOWN = 3

Respell = Callable[[str], str]


class Relation(Enum):
    """Between spellings that have the same key."""

    SAME = auto()
    IN_DOUBT = auto()
    DISTINCT = auto()


def level_key(spelling: str) -> str:
    """Spellings can be one level only if they have the same key. `relation` says if they are."""
    return _tidy(spelling).casefold()


def _tidy(spelling: str) -> str:
    """Without what never carries meaning: width, runs of spaces, a closing stop, a time's form."""
    if not spelling.isascii():
        spelling = WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), spelling)
    spelling = " ".join(spelling.split())
    if ":" in spelling and TIMESTAMP.fullmatch(spelling):
        return _in_utc(spelling)
    return CLOSING_STOP.sub("", spelling) if spelling.endswith((".", "。")) else spelling


def _in_utc(timestamp: str) -> str:
    """As the level of a Parquet file's timestamp is spelt: no zone, and no time at midnight."""
    try:
        moment = datetime.fromisoformat(timestamp.upper().replace("UTC", "Z"))
        if moment.tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return timestamp
    return str(moment).removesuffix(" 00:00:00")


def unpadded(level: str) -> str:
    """3.10 as 3.1, and 1E3 as 1000."""
    if not NUMBER_OR_CODE.fullmatch(level):
        return level
    return level.rstrip("0") if "." in level else format(Decimal(level), "f")


def relation(spellings: Iterable[str]) -> Relation:
    """Letter case means nothing in a word, may mean something in a code, and does in an id."""
    cased = set(map(_tidy, spellings))
    if len(cased) > 1 and any(map(_is_id, cased)):
        return Relation.DISTINCT
    same = all(_are_the_same_words(*pair) for pair in combinations(cased, 2))
    return Relation.SAME if same else Relation.IN_DOUBT


def _are_the_same_words(one: str, other: str) -> bool:
    """A code may change case along with a word, as in `Type A` and `type a`, but not alone."""
    if one.lower() != other.lower() and not (one.isupper() or other.isupper()):
        return False  # Maße and Masse
    runs = zip(LETTERS.findall(one), LETTERS.findall(other), strict=False)
    changed = [run for pair in runs if pair[0] != pair[1] for run in pair]
    return all(map(_has_usual_case, changed)) and any(map(_is_word, changed))


def _has_usual_case(run: str) -> bool:
    return run.isupper() or run[1:] == run[1:].lower() or bool(CAMEL_CASE.fullmatch(run))


def _is_word(run: str) -> bool:
    run = run.lower()
    if SHORT_WORDS.fullmatch(run):
        return True
    can_be_said = not run.isascii() or not set(run).isdisjoint("aeiouy")
    return len(run) > 2 and can_be_said and not ALLELES.fullmatch(run)


def _is_id(spelling: str) -> bool:
    """aB3x, or a hash."""
    if not (TOKEN.fullmatch(spelling) and DIGITS_INSIDE.search(spelling)):
        return False
    return len(spelling) >= HASH_LENGTH or not (spelling.islower() or spelling.isupper())


def _are_ids(spellings: Collection[str]) -> bool:
    """Among many random tokens, some look like words by chance."""
    sample = list(islice(spellings, 0, None, len(spellings) // ID_SAMPLE + 1))
    scrambled = sum(
        _is_id(token) or not all(map(_has_usual_case, LETTERS.findall(token)))
        for token in filter(TOKEN.fullmatch, sample)
    )
    # Even of two random letters or digits, over a sixth are like aB.
    return len(set(map(level_key, sample))) >= MANY_IDS and 7 * scrambled > len(sample)


def look_alikes(spellings: Collection[str]) -> list[list[str]]:
    """The sets of spellings that share a key, unless the column holds ids."""
    if _are_ids(spellings) or _plainly_differ(spellings):
        return []
    first: dict[str, str] = {}
    alike: dict[str, list[str]] = {}
    for spelling in spellings:
        key = level_key(spelling)
        if first.setdefault(key, spelling) != spelling:
            alike.setdefault(key, [first[key]]).append(spelling)
    return sorted(map(sorted, alike.values()))


def _plainly_differ(spellings: Collection[str]) -> bool:
    """A quick test, which spares a million labels their keys."""
    text = "|".join(spellings) + "|"
    if not (text.isascii() and text.isprintable()) or ".|" in text or "  " in text:
        return False
    if ":" in text and TIMESTAMP.search(text):
        return False
    if text in (text.lower(), text.upper()):
        return True
    hashes = np.sort(np.fromiter(map(hash, map(str.lower, spellings)), np.int64))
    return bool((hashes[1:] != hashes[:-1]).all())


@struct(frozen=False)
class Naming:
    """What a whole column's spellings come to."""

    names: dict[str, str] = field(default_factory=dict)  # for those that are not their own
    merged: list[list[str]] = field(default_factory=list)  # each with its name first
    in_doubt: list[list[str]] = field(default_factory=list)  # and so left apart

    @staticmethod
    def of(counts: Mapping[str, int], are_numbers: bool = False) -> "Naming":
        """A level takes its commonest spelling, and in a tie the tidiest, then the first sorted."""
        naming = Naming()
        for alike in look_alikes(counts):
            found = relation(alike)
            if found is Relation.SAME:
                alike.sort(key=lambda each: (-counts[each], each != _tidy(each), each.isupper()))
                naming.merged.append(alike)
                naming.names |= dict.fromkeys(alike[1:], alike[0])
            elif found is Relation.IN_DOUBT:
                naming.in_doubt.append(alike)
        if are_numbers and not "".join(counts).isdigit():
            naming._name_numbers(counts)
        return naming

    def _name_numbers(self, spellings: Collection[str]) -> None:
        """2.50 is 2.5, but beside 3.1, 3.10 may be a version."""
        padded: dict[str, list[str]] = {}
        for spelling in filter(NUMBER_OR_CODE.fullmatch, spellings):
            padded.setdefault(unpadded(spelling), []).append(spelling)
        for number, alike in sorted(padded.items()):
            if number in spellings:
                alike.append(number)
            if len(alike) > 1:
                self.in_doubt.append(sorted(alike))
            else:
                self.names[alike[0]] = number

    def __call__(self, spelling: str) -> str:
        return self.names.get(spelling, spelling)

    def notes(self, column: str) -> list[str]:
        if not self.merged:
            return []
        each = [f"{listed([*map(quoted, rest)])} as {quoted(name)}" for name, *rest in self.merged]
        return [f"In {quoted(column)}, read {_some(each)}. --keep-levels keeps spellings apart."]

    def question(self) -> str | None:
        if not self.in_doubt:
            return None
        return (
            f"these may be different levels, or one level spelt in several ways: "
            f"{shown(self.in_doubt)}. Add --keep-levels if they differ, or --merge-levels if not."
        )


def shown(sets: list[list[str]]) -> str:
    return _some([listed([*map(quoted, alike)]) for alike in sets])


def _some(phrases: list[str]) -> str:
    more = [f"and {len(phrases) - SHOWN:,} more"] if len(phrases) > SHOWN else []
    return "; ".join(phrases[:SHOWN] + more)


@struct
class KnownLevels:
    """Finds the level that a spelling means, once the levels are settled."""

    levels: Collection[str]
    are_numbers: bool = False

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for level in self.levels:
            by_key.setdefault(level_key(level), []).append(level)
        return by_key

    @cached_property
    def _hold_ids(self) -> bool:
        return _are_ids(self.levels)

    def __call__(self, spelling: str) -> str:
        """The spelling itself, if it is no level's."""
        alike = self._by_key.get(level_key(spelling), [])
        if spelling in alike:
            return spelling
        if len(alike) == 1 and not self._hold_ids and relation([spelling, *alike]) is Relation.SAME:
            return alike[0]
        return unpadded(spelling) if self.are_numbers else spelling
