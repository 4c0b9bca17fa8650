"""What goes with a higher or lower target, a sentence for each comparison."""

import math

from linreg_cli.explaining.links import MOST_CASES, Difference, Held, Link
from linreg_cli.explaining.moves import DAYS_IN, Move, measure_of
from linreg_cli.explaining.predictors import ExplainedColumn, Shape
from linreg_cli.model.model import Model
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.render.explanation.amounts import (
    Target,
    digits_for,
    rounded,
    unit_of_change,
    value_text,
    with_unit,
)
from linreg_cli.wording import listed


def link_sentences(model: Model, link: Link, target: Target, group: str | None) -> list[str]:
    name, differences = link.predictor.name, link.differences
    known = [each for each in differences if not math.isnan(each.estimate)]
    if link.is_constant:
        said = [f"nothing can be said of {name}, which does not vary"]
    elif link.predictor.shape is Shape.MADE:
        said = [
            f"no one figure tells the link with {name}: a formula ties these columns, "
            "so one cannot change while the rest stay the same"
        ]
    elif not differences:
        depends = f"depends on {listed(link.partners)}" if link.partners else "is not a steady one"
        said = [f"the link with {name} {depends}, so no one figure tells it"]
    elif not known:
        said = [f"the data cannot tell the link with {name} apart from the rest of the model"]
    elif model.modelling.is_penalised and not any(each.estimate for each in known):
        said = [f"the penalty left out {name}"]
    elif len(differences) > MOST_CASES:
        ends = {
            "highest": max(known, key=lambda each: each.estimate),
            "lowest": min(known, key=lambda each: each.estimate),
        }
        said = [
            f"{_sentence(model, link.predictor, each, target)}; that is the {end} of "
            f"{len(known):,} such comparisons"
            for end, each in ends.items()
        ]
    else:
        said = [_sentence(model, link.predictor, each, target) for each in differences]
    return [in_group(text, group) for text in said]


def in_group(clause: str, group: str | None) -> str:
    """As a sentence. The clause must start with a word of ours, as a name keeps its case."""
    return f"{group}: {clause}." if group else f"{clause[0].upper()}{clause[1:]}."


def _sentence(
    model: Model, predictor: ExplainedColumn, difference: Difference, target: Target
) -> str:
    move = _move_text(model, predictor, difference.move)
    if difference.held:
        move = f"{move}, when {listed([_held_text(model, each) for each in difference.held])}"
    if math.isnan(difference.estimate):
        return f"{move}, the data cannot tell how {target.name} differs"
    estimate, margin = difference.estimate, difference.margin
    change, low, high = (
        target.change(each) for each in (estimate, estimate - margin, estimate + margin)
    )
    if estimate == 0 and not margin > 0:
        if model.modelling.is_penalised:
            return f"{move}, the penalty leaves no difference in {target.name}"
        return f"{move}, the model has no difference in {target.name}"
    if difference.is_unclear:
        like = min(max(-low, high), 10 * min(-low, high))
        lower, higher = (with_unit(rounded(abs(end), like, 2), target.unit) for end in (low, high))
        span = f"from {lower} lower to {higher} higher"
        return f"{move}, there is no clear link: {target.name} may be {span}"
    if target.is_chance and abs(change) > 100:
        return (
            f"{move}, the model puts {target.name} more than 100 {target.unit} "
            f"{'higher' if change > 0 else 'lower'}, which cannot be: a straight line fails here"
        )
    digits = digits_for(change, (high - low) / 2)
    amount = with_unit(rounded(abs(change), digits=digits), target.unit)
    text = f"{move}, {target.name} is {amount} {'higher' if change > 0 else 'lower'}"
    if not margin > 0:
        return text
    unit = "" if target.unit[:1].isalpha() else target.unit  # a word is said once
    ends = [with_unit(rounded(end, change, digits), unit) for end in sorted((abs(low), abs(high)))]
    return text if ends[0] == ends[1] else f"{text} (between {ends[0]} and {ends[1]})"


def _move_text(model: Model, predictor: ExplainedColumn, move: Move) -> str:
    name = predictor.name
    if isinstance(move.start, str) or isinstance(move.end, str):
        return f"where {name} is {move.end} rather than {move.start}"
    if predictor.shape is Shape.FLAG:
        return f"where {name} holds rather than not"
    measure = measure_of(model, predictor.at)
    if move.step is None:
        end, start = value_text(move.end, measure), value_text(move.start, measure)
        return f"where {name} is {end} rather than {start}"
    if predictor.shape is Shape.LOG:
        return f"for each rise of {move.step:.0%} in {name}"
    if measure.kind == DATE:
        period = next(period for period, days in DAYS_IN.items() if days == move.step)
        return f"for each {period} that passes ({name})"
    unit, factor = unit_of_change(measure)
    return f"for each rise of {with_unit(rounded(move.step * factor, digits=1), unit)} in {name}"


def _held_text(model: Model, held: Held) -> str:
    if isinstance(held.value, str):
        return f"{held.name} is {held.value}"
    if held.kind == "condition":
        return f"{held.name} {'holds' if held.value else 'does not hold'}"
    return f"{held.name} is {value_text(held.value, measure_of(model, held.at))}"


def limits_of(link: Link) -> list[str]:
    """Why its figures do not hold everywhere."""
    name, said = link.predictor.name, []
    if link.predictor.shape is Shape.MADE:
        return ["A model with a term such as a*b or a^2, in place of such a column, has figures."]
    if not link.differences:
        return []
    if link.predictor.shape is Shape.CURVE:
        said.append(
            f"The link with {name} may bend, so its figures hold only for the values named."
        )
    if len(link.differences) > MOST_CASES:
        said.append(f"Chance alone spreads the many levels of {name}, so the extremes overstate.")
    if link.partners:
        said.append(f"The model lets the link with {name} vary with {listed(link.partners)}.")
    if link.predictor.has_cycle:
        said.append(f"The figures for {name} leave out its seasons and cycles.")
    return said
