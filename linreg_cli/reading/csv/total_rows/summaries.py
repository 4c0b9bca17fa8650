"""Rows at either end of a table that hold its columns' sums, means and other statistics."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from linreg_cli.data.arrays import Flags, Floats
from linreg_cli.reading.csv.total_rows.chance import CERTAIN, DOUBTFUL
from linreg_cli.reading.csv.total_rows.ledger import EDGE, Ledger
from linreg_cli.reading.csv.total_rows.sums import chance_of_sum
from linreg_cli.reading.csv.total_rows.table import Remembered
from linreg_cli.structs import struct

COMPUTED = ("mean", "sd", "population sd")
COARSEST = 0.02  # of an unlabelled statistic: the most that its rounding may be
EXPECTED = 0.02  # a factor on the odds, for what blocks of statistics have and data seldom does
UNEXPLAINED = 10  # a factor on the odds, for each row of the block that no statistic matches
ANY_STATISTIC = 100  # a factor for an unlabelled mean, which lies just where most data does


@struct
class Summary:
    entries: list[int]
    odds: float
    is_certain: bool


def find_summary(table: Remembered) -> Summary | None:
    """The block of first or last rows that the statistics of all the others explain best."""
    everything = list(range(len(table)))
    sizes = range(1, min(EDGE, len(table) - 2) + 1)
    blocks = [block for size in sizes for block in (everything[-size:], everything[:size])]
    found = filter(None, (_explain(table, block) for block in _worth_explaining(table, blocks)))
    best = min(found, key=lambda summary: summary.odds, default=None)
    return best if best and best.odds < DOUBTFUL else None


def _worth_explaining(table: Remembered, blocks: list[list[int]]) -> Iterator[list[int]]:
    """Only a label, or a row that is near the sums, means or SDs throughout, is any evidence."""
    entries = np.array([block + [-1] * (EDGE - len(block)) for block in blocks])
    is_real = entries >= 0  # block, row
    gone = np.where(is_real, table.figures[:, entries], np.nan)  # column, block, row
    _, statistics = _from_sums(table.ledger, gone.swapaxes(0, 1))
    misses = np.abs(gone - np.array([*statistics.values()]).mT[..., None])
    slack = 2 * table.rounding(slice(None), table.ledger.rows)[:, entries]
    is_near = ((misses <= slack).any(axis=0) | ~np.isfinite(gone)).all(axis=0)
    return compress(blocks, (is_real & (is_near | table.says_statistic[entries])).any(axis=1))


def _explain(table: Remembered, block: list[int]) -> Summary | None:
    statistics = _statistics(table.ledger, block)
    named = _name_rows(table, block, statistics)
    odds, evidence, labelled_sum = 1.0, 0, False
    for entry, (name, columns) in zip(block, named, strict=True):
        is_labelled = bool(table.says_statistic[entry])
        if name == "sum":
            parts = [other for other in range(len(table)) if other not in block]
            odds *= chance_of_sum(table, entry, statistics[name], columns, parts)
            evidence, labelled_sum = evidence + 2, bool(table.says_sum[entry])
        elif name in COMPUTED or (name == "50%" and table.label[entry].lower() == "median"):
            chance = table.chance(entry, statistics[name], columns, block)
            chance *= ANY_STATISTIC * table.label_factor(entry, table.says_statistic)
            odds *= min(chance, UNEXPLAINED)
            evidence += 2
        elif name:  # a count, an extreme or a quartile, which rows of data often are
            odds *= EXPECTED if is_labelled else 1
            evidence += is_labelled
        else:
            odds *= 0.5 if is_labelled else UNEXPLAINED
    names = [name for name, _ in named]
    if "min" in names and "max" in names:
        odds *= EXPECTED
    elif not set(names) & set(COMPUTED):
        # Beside a lone sum, take no row on trust: leaving it out may just mend a sum that is off.
        innermost = 0 if block[0] else -1
        if names[innermost] != "sum" and not table.says_statistic[block[innermost]]:
            return None
    # One row called Max is a person; and many rows below a sum are data below a subtotal.
    unexplained = names.count(None)
    if evidence < 2 or unexplained > min(len(block) - unexplained + 1, len(table) / 4):
        return None
    return Summary(block, odds, not unexplained and (odds < CERTAIN or labelled_sum))


def _name_rows(
    table: Remembered, block: list[int], statistics: dict[str, Floats]
) -> list[tuple[str | None, Flags]]:
    """The statistic that each row holds, if any, and in which columns. None is named twice."""
    rows = slice(block[0], block[-1] + 1)
    figures = table.figures[:, rows]
    # A 1 is no SD of 1.4; a label allows a little more.
    coarsest = np.where(table.says_statistic[rows], 5, 1) * COARSEST * np.abs(figures)
    slack = np.minimum(table.rounding(rows), coarsest)
    names, present = list(statistics), np.isfinite(figures)
    misses = np.abs(figures - np.array([*statistics.values()])[:, :, None])  # name, column, row
    matches = (misses <= slack) | ~present
    sums = misses[names.index("sum")] <= table.rounding(rows, table.ledger.rows)
    summed = sums & (figures != 0)
    # Among totals, a rate has its mean.
    is_totals = summed.any(axis=0) & (sums | matches[names.index("mean")]).all(axis=0)
    named: list[tuple[str | None, Flags]] = []
    for at, fits in enumerate(np.all(matches, axis=1).T.tolist()):
        taken = [name for name, _ in named]
        if is_totals[at] and "sum" not in taken:
            named.append(("sum", summed[:, at]))
        else:
            fitting = (name for name in compress(names, fits) if name not in (*taken, "sum"))
            named.append((next(fitting, None), present[:, at]))
    return named


def _statistics(ledger: Ledger, block: list[int]) -> dict[str, Floats]:
    """Of each column, over the rows that are not in the block. The sum comes first."""
    removed: Flags = np.zeros(len(ledger.entries.line), bool)
    removed[block] = True
    gone, figures = ledger.entries.figures[:, removed], ledger.entries.figures[:, ~removed]
    count, statistics = _from_sums(ledger, gone)
    low, high = np.fmin.reduce(figures, axis=1), np.fmax.reduce(figures, axis=1)
    is_whole = len(removed) == ledger.rows
    if not is_whole:
        low, high = np.fmin(low, ledger.low), np.fmax(high, ledger.high)
    statistics |= {"count": count, "min": low, "max": high}
    if is_whole:
        ordered, columns = np.sort(figures, axis=1), np.arange(len(figures))
        for share in (0.25, 0.5, 0.75):
            at = (share * (count - 1)).clip(0)
            below, above = (ordered[columns, side(at).astype(int)] for side in (np.floor, np.ceil))
            statistics[f"{share:.0%}"] = below + (above - below) * (at % 1)
    return statistics


def _from_sums(ledger: Ledger, gone: Floats) -> tuple[Floats, dict[str, Floats]]:
    """Each column's count and statistics, without the figures that are `gone` (column, row)."""
    count = ledger.count - np.isfinite(gone).sum(axis=-1)
    total = ledger.total - np.nansum(gone, axis=-1)
    deviations = ledger.squares - np.nansum(gone**2, axis=-1) - total**2 / count
    return count, {
        "sum": total,
        "mean": total / count,
        "sd": np.sqrt(deviations / (count - 1)),
        "population sd": np.sqrt(deviations / count),
    }
