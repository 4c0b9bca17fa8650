"""After the first pass: hold each quoted level against the spellings that its column has."""

from collections.abc import Iterator, Mapping

from linreg_cli.encoding.scope import spellings_meant
from linreg_cli.errors import DataError
from linreg_cli.reading.cells.spellings import Naming
from linreg_cli.reading.dataset import Dataset
from linreg_cli.terms.columns import sorted_levels
from linreg_cli.terms.design import Encoding
from linreg_cli.terms.tree import IsLevel
from linreg_cli.wording import listed, nearest, quoted

MOST_TO_SEARCH = 2000  # spellings, for the nearest one


def check_quoted_levels(
    encoding: Encoding, spellings: Mapping[str, Mapping[str, int]], dataset: Dataset
) -> list[str]:
    """Returns a warning for each level that never occurs."""
    warnings = []
    for column, level in dict.fromkeys(_quoted_levels(encoding)):
        counts = spellings.get(column, {})
        meant = spellings_meant([level], counts, dataset.options)
        if len(meant) > 1:  # a block cannot see that the whole column holds ids
            naming = Naming.of(counts)
            if len(set(map(naming, meant))) > 1 and not naming.in_doubt:
                raise DataError(
                    f"{dataset.name}, column {quoted(column)}: {quoted(level)} may mean "
                    f"{listed([*map(quoted, sorted(meant))], last='or')}, which are different "
                    "levels. Add --keep-levels to match the exact spelling."
                )
        if counts and not meant:
            near = nearest(level, counts) if len(counts) <= MOST_TO_SEARCH else ""
            near = near or f" Its levels are {listed([*map(quoted, sorted_levels(counts))])}."
            warnings.append(f"Column {quoted(column)} has no level {quoted(level)}.{near}")
    return warnings


def _quoted_levels(encoding: Encoding) -> Iterator[tuple[str, str]]:
    for variable in encoding.expressions:
        for node in variable.expression.walk():
            if isinstance(node, IsLevel):
                yield from ((node.column, level) for level in node.levels)
