"""A dash is a gap, unless its column has negative numbers, in whichever block they lie."""

from dataclasses import field
from itertools import compress

from linreg_cli.reading.cells.values import BadCell
from linreg_cli.reading.source import Block, Request
from linreg_cli.structs import struct


@struct(frozen=False)
class Dashes:
    signed: set[int] = field(default_factory=set)  # positions
    first: dict[int, BadCell] = field(default_factory=dict)

    @staticmethod
    def of(block: Block, request: Request) -> "Dashes":
        return Dashes(set(compress(request.numbers, block.extents.low < 0)), block.dashes)

    def add(self, later: "Dashes") -> dict[int, BadCell]:
        """Returns those that are now known to be bad."""
        self.signed |= later.signed
        self.first = later.first | self.first
        return {at: self.first.pop(at) for at in self.signed & self.first.keys()}
