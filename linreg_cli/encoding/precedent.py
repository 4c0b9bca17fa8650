"""What a saved model has settled, for a refit that must read its data the same way."""

from collections.abc import Mapping

from linreg_cli.reading.cells.spellings import Respell
from linreg_cli.reading.dataset import Measure
from linreg_cli.structs import struct

Bases = Mapping[tuple[str, int], str]  # the base level, by group and category


@struct(kw_only=True)
class Precedent:
    measures: dict[str, Measure]
    categories: list[str]
    compared: list[str]  # the columns that are read only as text, for a quoted level
    bases: Bases
    respell: Mapping[str, Respell]  # by column: from the data's spellings to the model's
    matches_levels: bool  # whether other spellings of a level are taken for it
