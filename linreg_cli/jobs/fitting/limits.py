"""The sizes past which a fit is refused, as soon as they show, so that memory stays bounded."""

from collections.abc import Sequence

from linreg_cli.errors import DataError
from linreg_cli.terms.columns import count_columns
from linreg_cli.terms.design import Design
from linreg_cli.wording import quoted

MOST_COLUMNS = 2000
MOST_COLUMNS_WITH_BASES = 5000
MOST_GROUPS = 100_000
MOST_MOMENTS = 5_000_000  # groups x folds x (columns + 1)^2


def check_size(design: Design, levels: Sequence[int], groups: int, folds: int) -> None:
    encoding = design.encoding
    stored = count_columns(design, levels, with_bases=True)
    if count_columns(design, levels) > MOST_COLUMNS or stored > MOST_COLUMNS_WITH_BASES:
        limit = (
            f"the limit of {MOST_COLUMNS:,} columns ({MOST_COLUMNS_WITH_BASES:,} with base levels)"
        )
        if max(levels, default=1) == 1:
            raise DataError(f"The model would pass {limit}. Name fewer predictors with --x.")
        count, name = max(zip(levels, encoding.categories, strict=True))
        raise DataError(
            f"Column {quoted(name)} has {count:,} levels or more, which takes the model past "
            f"{limit}. If it is an ID, leave it out of --x, or use it with --cluster."
        )
    by = f"Column {quoted(encoding.by)} has {groups:,} groups or more" if encoding.by else ""
    if groups > MOST_GROUPS:
        raise DataError(f"{by}, past the limit of {MOST_GROUPS:,}. Use a coarser --by column.")
    if groups * folds > 1 and groups * folds * (stored + 1) ** 2 > MOST_MOMENTS:
        raise DataError(
            f"{by or f'There are {folds:,} folds'}. With {stored:,} model columns, that passes the "
            f"memory limit: groups x folds x (columns + 1)^2 may be at most {MOST_MOMENTS:,}. "
            "Use fewer groups, folds or predictors; --cv loo needs no folds."
        )
