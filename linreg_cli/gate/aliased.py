"""Has a predictor become constant, or a copy of others?"""

from collections.abc import Iterator

from linreg_cli.data.rows import Monomial
from linreg_cli.gate.evidence import Pair
from linreg_cli.results import Verdict


def check_aliased(pair: Pair) -> Iterator[Verdict]:
    columns = pair.columns
    estimated = {each.term for each in pair.old.fit.coefficients if each.estimate is not None}
    for each in pair.new.fit.coefficients:
        monomial, cell = columns[each.term]
        is_lost = each.estimate is None and each.term in estimated
        if is_lost and not cell and not _is_constant_by_chance(pair, monomial):
            fault = "It is aliased in this data: constant, or made of other terms."
            yield Verdict(f"{each.term} can be estimated", "fail", None, fault, kind="drift")


def _is_constant_by_chance(pair: Pair, monomial: Monomial) -> bool:
    """As a rare 0/1 flag is, in a small sample."""
    old, new = pair.old, pair.new
    was, now = old.ranges, new.ranges
    for at in (at for variable, _ in monomial for at in old.encoding.sources(variable)):
        low, high = was.low[at], was.high[at]
        value = now.low[at]
        if value == now.high[at] and value in (low, high):
            share_elsewhere = abs(was.middle[at] - value) / (high - low)
            if (old.rows / (old.rows + new.rows)) ** (share_elsewhere * old.rows) > pair.tails:
                return True
    return False
