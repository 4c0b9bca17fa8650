"""The sizes past which a fit is refused, as soon as they show, so that memory stays bounded."""

from collections.abc import Sequence

import numpy as np

from linreg_cli.data.arrays import Ints
from linreg_cli.errors import DataError
from linreg_cli.terms.columns import count_columns
from linreg_cli.terms.design import Design
from linreg_cli.wording import listed, quoted, typed

MOST_COLUMNS = 2000
MOST_COLUMNS_WITH_BASES = 5000
MOST_GROUPS = 100_000
MOST_MOMENTS = 5_000_000  # groups x folds x (columns + 1)^2
MOST_DIGIT_SUMS = 20_000_000  # groups x folds x (the 23-bit digits of a model's row)^2
DIGIT_SUMS_OF_A_MOMENT = 40  # more than two plain columns need
MOST_LAGGED_OF_A_FIT = 2_000_000  # lags x columns
MOST_LAGGED = 20_000_000  # the same, over all groups
MOST_CLUSTER_SUMS = 20_000_000  # clusters x (columns + CLUSTER_NAME_COLUMNS)
CLUSTER_NAME_COLUMNS = 5  # a cluster's name takes as much memory as this many columns
MOST_ABSORBED_LEVELS = 1_000_000  # of a column, over all groups
MOST_ABSORBED_SUMS = 30_000_000  # levels x columns
MOST_LEVEL_PAIRS = 50_000_000


def check_size(design: Design, levels: Sequence[int], groups: int, folds: int) -> None:
    encoding = design.encoding
    stored = count_columns(design, levels, with_bases=True)
    too_many = stored > MOST_COLUMNS and count_columns(design, levels) > MOST_COLUMNS
    if too_many or stored > MOST_COLUMNS_WITH_BASES:
        limit = (
            f"the limit of {MOST_COLUMNS:,} columns ({MOST_COLUMNS_WITH_BASES:,} with base levels)"
        )
        if max(levels, default=1) == 1:
            raise DataError(f"The model would pass {limit}. Name fewer predictors with --x.")
        count, name = max(zip(levels, encoding.categories, strict=True))
        raise DataError(
            f"Column {quoted(name)} has {count:,} levels or more, which takes the model past "
            f"{limit}. To fit its effects without showing them, leave it out of --x and add "
            f"{typed('--absorb', name)}"
        )
    columns = listed([*map(quoted, encoding.by)])
    subject = f"Columns {columns} have" if len(encoding.by) > 1 else f"Column {columns} has"
    by = f"{subject} {groups:,} groups or more" if encoding.by else ""
    if groups > MOST_GROUPS:
        raise DataError(f"{by}, past the limit of {MOST_GROUPS:,}. Use a coarser column for --by.")
    if groups * folds > 1 and groups * folds * (stored + 1) ** 2 > MOST_MOMENTS:
        raise DataError(
            f"{by or f'There are {folds:,} folds'}. With {stored:,} model columns, that passes the "
            f"memory limit: groups x folds x (columns + 1)^2 may be at most {MOST_MOMENTS:,}. "
            "Use fewer groups, folds or predictors; --cv loo needs no folds."
        )


def check_digits(design: Design, keys: int, sums: int) -> None:
    """Exact sums cost by the digit, and x^20 has twenty times those of x."""
    if keys * sums <= MOST_DIGIT_SUMS:
        return
    powers = design.highest_powers().values()
    mostly_plain = sum(powers) <= 2 * len(powers)
    if keys == 1 and mostly_plain and sums <= DIGIT_SUMS_OF_A_MOMENT * MOST_COLUMNS**2:
        return  # it is large by its columns, which have their own limit
    fits = f" for {keys:,} groups or folds" if keys > 1 else ""
    raise DataError(
        f"This model's exact arithmetic{fits} needs {keys * sums:,} sums or more, past the memory "
        f"limit of {MOST_DIGIT_SUMS:,}. Use lower powers, fewer groups, folds or predictors, or "
        "numbers rounded to fewer figures."
    )


def check_lags(lags: Ints, rows: Ints, columns: int) -> None:
    """Each fit holds the scores of as many rows as it has lags."""
    held = np.minimum(lags, rows) * columns
    if held.max() > MOST_LAGGED_OF_A_FIT or held.sum() > MOST_LAGGED:
        most = min(MOST_LAGGED_OF_A_FIT, MOST_LAGGED // len(rows)) // columns
        raise DataError(
            f"With {columns:,} model columns, {lags.max():,} lags pass the memory limit: lags x "
            f"columns may be at most {MOST_LAGGED_OF_A_FIT:,}, and {MOST_LAGGED:,} over all "
            f"groups. Use --lags {most} or fewer."
        )


def check_clusters(clusters: int, columns: int) -> None:
    most = MOST_CLUSTER_SUMS // (columns + CLUSTER_NAME_COLUMNS)
    if clusters > most:
        raise DataError(
            f"There are more than {most:,} clusters, the memory limit with {columns:,} model "
            "columns (with two ways, each pair counts). "
            "Use coarser clusters or fewer predictors. If each row is its own cluster, "
            "--se hc1 in place of --cluster gives the same errors."
        )


def check_absorbed_levels(column: str, levels: int) -> None:
    if levels > MOST_ABSORBED_LEVELS:
        raise DataError(
            f"Column {quoted(column)} has more than {MOST_ABSORBED_LEVELS:,} levels, the limit for "
            "--absorb. A level counts once for each group of --by. Use a coarser column."
        )


def check_absorbed_sums(levels: int, columns: int) -> None:
    if levels * columns > MOST_ABSORBED_SUMS:
        raise DataError(
            f"With {columns:,} model columns, {levels:,} absorbed levels pass the memory limit: "
            f"levels x columns may be at most {MOST_ABSORBED_SUMS:,}. Use fewer predictors, or "
            "move a category from --x to --absorb."
        )


def check_level_pairs(pairs: int) -> None:
    if pairs > MOST_LEVEL_PAIRS:
        raise DataError(
            f"The absorbed levels meet in more than {MOST_LEVEL_PAIRS:,} pairs, the memory limit. "
            "Give --absorb fewer columns, or coarser ones."
        )
