"""--where: the filter as typed, and the rows of a block that it removes."""

from collections.abc import Sequence

import numpy as np

from linreg_cli.data.arrays import Flags
from linreg_cli.encoding.scope import RowScope
from linreg_cli.options import Reading
from linreg_cli.reading.source import Block
from linreg_cli.structs import struct
from linreg_cli.terms.design import Variable
from linreg_cli.terms.syntax import bracketed, parse_value
from linreg_cli.terms.tokens import IsColumn
from linreg_cli.terms.tree import Expression, Precedence


def parse_filter(texts: Sequence[str], is_column: IsColumn) -> Variable | None:
    """Several are joined by `and`."""
    if not texts:
        return None
    parts = [Variable(parse_value(text, is_column, "filter")[0], text.strip()) for text in texts]
    joined = parts[0].name if len(parts) == 1 else " and ".join(map(as_conjunct, parts))
    return Variable(parse_value(joined, is_column, "filter")[0], joined)


def as_conjunct(where: Variable) -> str:
    """Its text, fit to stand beside `and`."""
    return bracketed(where.expression, where.name, Precedence.AND)


@struct(kw_only=True)
class RowFilter:
    condition: Expression
    numbers: Sequence[str]  # a block's columns
    texts: Sequence[str]
    reading: Reading

    def scope(self, block: Block) -> RowScope:
        texts = dict(zip(self.texts, block.texts, strict=True))
        return RowScope(
            names=self.numbers, numbers=block.numbers, texts=texts, reading=self.reading
        )

    @np.errstate(all="ignore")
    def removes(self, block: Block) -> Flags:
        """The rows where the condition is false, whatever their gaps or bad cells stand for."""
        return self.condition.evaluate(self.scope(block)) == 0
