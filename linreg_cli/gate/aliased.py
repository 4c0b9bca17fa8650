"""Has a predictor become constant, or a copy of others?"""

from collections.abc import Iterator

from linreg_cli.data.rows import Monomial
from linreg_cli.gate.evidence import Pair
from linreg_cli.results import Verdict


def check_aliased(pair: Pair) -> Iterator[Verdict]:
    model = pair.run.fitted.problem.columns
    columns = dict(zip(model.names, model.columns, strict=True))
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
    for at in (at for variable, _ in monomial for at in old.model.encoding.sources(variable)):
        low, high = old.model.low[old.at, at], old.model.high[old.at, at]
        value = new.model.low[new.at, at]
        if value == new.model.high[new.at, at] and value in (low, high):
            share_elsewhere = abs(old.model.lines.basis.centre[old.at, at] - value) / (high - low)
            if (old.rows / (old.rows + new.rows)) ** (share_elsewhere * old.rows) > pair.tails:
                return True
    return False
