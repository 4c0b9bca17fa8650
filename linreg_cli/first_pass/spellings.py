"""After the first pass, which adds up each spelling apart: join those that are one level."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from linreg_cli.data.known_labels import Labels
from linreg_cli.encoding.encoder import group_respeller
from linreg_cli.encoding.plan import Plan
from linreg_cli.encoding.precedent import Precedent
from linreg_cli.errors import DataError
from linreg_cli.first_pass.totals import FirstPass
from linreg_cli.reading.cells.spellings import KnownLevels, Naming, Respell, shown
from linreg_cli.reading.dataset import Dataset
from linreg_cli.wording import quoted


def join_spellings(
    first: FirstPass,
    spellings: Mapping[str, Mapping[str, int]],
    plan: Plan,
    dataset: Dataset,
    precedent: Precedent | None,
) -> Plan:
    """Renames the totals' levels, and returns the plan that reads later passes the same way."""
    known = precedent.respell if precedent else {}
    keeps_apart = dataset.options.keep_levels or bool(precedent and not precedent.matches_levels)
    notes, warnings, names, labels = [], [], {}, {}
    absorbed = plan.design.encoding.absorbed
    for column in plan.encoder.texts:
        counts = spellings.get(column, {})
        are_numbers = dataset.holds_numbers(column) and not dataset.options.keep_levels
        if column in known:
            naming = _onto_baseline(counts, known[column], keeps_apart)
        else:
            naming = Naming.of(counts, are_numbers)
        if keeps_apart and naming.merged:
            warnings.append(_kept_apart(column, naming.merged))
            naming = Naming()
        if question := naming.question():
            if precedent is None and not keeps_apart:
                raise DataError(f"{dataset.name}, column {quoted(column)}: {question}")
            if not dataset.options.keep_levels:  # the baseline's reading holds, so do not ask
                warnings.append(_kept_apart(column, naming.in_doubt))
        notes += naming.notes(column)
        if naming.names:
            names[column] = Naming(naming.names)
        if column in (*absorbed, *plan.encoder.clusters):
            levels = dict.fromkeys(map(naming, counts)) if naming.names else counts
            labels[column] = Labels(sorted(levels) if column in absorbed else list(levels))

    encoding, bases = plan.design.encoding, dict(plan.design.bases)
    if names:
        by_position = {
            at: names[column] for at, column in enumerate(encoding.categories) if column in names
        }
        first.rename(by_position, group_respeller(encoding.by, names))
    if not keeps_apart:
        for at, base in bases.items():
            name = encoding.categories[at]
            are_numbers = name in encoding.computed_categories or dataset.holds_numbers(name)
            bases[at] = KnownLevels(sorted(first.levels[at]), are_numbers)(base)
    return replace(
        plan,
        design=replace(plan.design, bases=bases),
        encoder=replace(plan.encoder, respell=names, labels=labels, counts_spellings=False),
        notes=[*plan.notes, *notes],
        warnings=[*plan.warnings, *warnings],
    )


def _onto_baseline(counts: Mapping[str, int], known: Respell, keeps_apart: bool) -> Naming:
    """The baseline's levels keep their names, however the new data spells them most."""
    levels: Counter[str] = Counter()
    matched = {spelling: known(spelling) for spelling in counts}
    for spelling, level in matched.items():
        levels[level] += counts[spelling]
    new = Naming() if keeps_apart else Naming.of(levels)
    names = {spelling: new(level) for spelling, level in matched.items() if new(level) != spelling}
    return replace(new, names=names)


def _kept_apart(column: str, sets: list[list[str]]) -> str:
    return f"In {quoted(column)}, these levels look alike but were kept apart: {shown(sets)}."
