"""Is a common level or group gone, or is a common one new?"""

from collections.abc import Iterator, Mapping

from linreg_cli.gate.evidence import chance_of_so_few, judged
from linreg_cli.results import Verdict
from linreg_cli.wording import listed, quoted

COMMON = 0.05
COLLAPSE = 10  # a level with under a tenth of its share is as good as gone

Counts = Mapping[str, float]


def common_levels(counts: Counts) -> list[str]:
    """With 5% of the rows; among many levels, with half of an even share."""
    least = sum(counts.values()) * min(COMMON, 0.5 / len(counts))
    return [level for level, count in counts.items() if count >= least]


def check_levels(
    kind: str, column: str, old: Counts, new: Counts, tails: float
) -> Iterator[Verdict]:
    """`kind` is "levels" or "groups". The figures are shares of the rows."""
    old_rows, new_rows = sum(old.values()), sum(new.values())
    old_part = old_rows / (old_rows + new_rows)

    def was(level: str) -> float:
        return old.get(level, 0) / old_rows

    def now(level: str) -> float:
        return new.get(level, 0) / new_rows

    common = common_levels(old)
    gone = [
        level
        for level in common
        if now(level) < was(level) / COLLAPSE
        and chance_of_so_few(new.get(level, 0), old[level], 1 - old_part) < tails / len(common)
    ]
    arrived = [level for level in new if was(level) < now(level) / COLLAPSE]
    # Levels that the baseline saw once show how often an unseen one turns up (Good and Turing).
    expected = sum(count for level, count in old.items() if count == 1 or level in arrived)
    found = sum(new[level] for level in arrived)
    if found < COMMON * new_rows or chance_of_so_few(expected, found, old_part) >= tails:
        arrived = []

    title = f"same {kind} of {column}"
    if gone:
        before, after = sum(map(was, gone)), sum(map(now, gone))
        fault = f"Gone: {_named(gone)}, from {before:.1%} of the rows to {after:.1%}."
        limit = before - before / COLLAPSE
        yield judged(title, kind, old=before, new=after, limit=limit, falls=True, fault=fault)
    if arrived:
        before, after = sum(map(was, arrived)), sum(map(now, arrived))
        fault = f"New: {_named(arrived)}, from {before:.1%} of the rows to {after:.1%}."
        limit = max(COMMON * (1 - 1e-9), before * COLLAPSE) - before
        yield judged(title, kind, old=before, new=after, limit=limit, fault=fault)
    if not gone and not arrived:
        changes = {"Absent": old.keys() - new.keys(), "New": new.keys() - old.keys()}
        said = [f"{how}, but rare: {_named([*some])}." for how, some in changes.items() if some]
        yield Verdict(title, "pass", None, " ".join(said) or None, kind=kind)


def _named(levels: list[str]) -> str:
    return listed([*map(quoted, sorted(levels))])
